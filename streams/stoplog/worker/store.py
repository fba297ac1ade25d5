"""One partition of a table in RocksDB: a copy of its changelog up to a recorded offset."""

from collections.abc import Iterable
from typing import Any

import msgspec
from rocksdict import Rdict, WriteBatch

BARRIER = b"\0barrier"  # a changelog record that is no row

_MARK = b"\0mark"


class Mark(msgspec.Struct):
    """Written in one batch with the rows that it describes."""

    v: int
    topic_id: str
    offset: int  # the next one to apply
    caught_up: int  # a time by which the store has missed no tombstone


class Store:
    def __init__(self, db: Rdict, topic_id: str, now: int) -> None:
        self.db = db
        self.get: Any = db.get
        stored = db.get(_MARK)
        self.mark = Mark(1, topic_id, 0, now) if stored is None else msgspec.json.decode(stored, type=Mark)

    def is_trusted(self, topic_id: str, tombstones_kept: int, now: int) -> bool:
        """Compaction removes old tombstones, and a store that missed one would keep its row for ever."""
        return self.mark.topic_id == topic_id and now - self.mark.caught_up <= tombstones_kept // 2

    def write(self, rows: Iterable[tuple[bytes, bytes | None]], offset: int, time: int) -> None:
        """Rows that Kafka has committed, up to and including `offset`."""
        batch = batch_of(rows)
        mark = Mark(1, self.mark.topic_id, offset + 1, max(self.mark.caught_up, time))
        batch.put(_MARK, msgspec.json.encode(mark))
        self.db.write(batch)
        self.mark = mark

    def scan(self, letter: bytes, after: bytes, most: int) -> list[tuple[bytes, bytes]]:
        """Rows of one type, in key order."""
        found: list[tuple[bytes, bytes]] = []
        for key, value in self.db.items(from_key=after + b"\0" if after else letter):
            if len(found) == most or not isinstance(key, bytes) or key[:1] != letter:
                break
            found.append((key, value))
        return found


def batch_of(rows: Iterable[tuple[bytes, bytes | None]]) -> WriteBatch:
    batch = WriteBatch(raw_mode=True)
    put = batch.put
    for key, value in rows:
        if value is None:
            batch.delete(key)
        else:
            put(key, value)
    return batch
