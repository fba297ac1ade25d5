"""One partition of a table in RocksDB: a copy of its changelog up to a recorded offset."""

import threading
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec
from rocksdict import BottommostLevelCompaction, CompactOptions, Rdict, WriteBatch

from stoplog.kernel.rows import POSITION, UnreadableRow, decode_row

BARRIER = b"\0barrier"  # a changelog record that is no row

_MARK, _PURGED = b"\0mark", b"\0purged"
# RocksDB can open a store that has lost its older files, and whose write-ahead log still holds the newest mark. So
# numbered witnesses are written among the rows, often enough for each file to get one, and the last few must be there.
_WITNESS_EVERY = 512 << 10  # bytes; a file holds up to 4 MiB
_WITNESSES = 256


class DamagedStore(UnreadableRow):
    """RocksDB has refused to read or write."""


class Mark(msgspec.Struct):
    """Written in one batch with the rows that it describes."""

    v: int
    topic_id: str
    offset: int  # the next one to apply
    caught_up: int  # a time by which the store has missed no tombstone
    witnesses: int = 0


class Store:
    """Each method may raise `DamagedStore`, and the store is then never trusted again."""

    def __init__(self, db: Rdict, topic_id: str, now: int) -> None:
        self.db = db
        self.is_damaged = self._is_closing = False
        self._purging = threading.Lock()
        stored = self.get(_MARK)
        self.mark = Mark(1, topic_id, 0, now) if stored is None else msgspec.json.decode(stored, type=Mark)
        self._unwitnessed = _WITNESS_EVERY  # opening starts a new file

    def is_whole(self) -> bool:
        numbers = range(self.mark.witnesses)[-_WITNESSES:]
        return all(self.get(_witness_key(number)) == b"%d" % number for number in numbers)

    def is_trusted(self, topic_id: str, tombstones_kept: int, now: int) -> bool:
        """Compaction removes old tombstones, and a store that missed one would keep its row for ever."""
        is_recent = now - self.mark.caught_up <= tombstones_kept // 2
        return self.mark.topic_id == topic_id and is_recent and not self.is_damaged

    def get(self, key: bytes) -> Any:
        try:
            return self.db.get(key)
        except Exception as error:  # RocksDB raises nothing narrower
            raise self._damaged(error) from None

    def write(self, rows: Iterable[tuple[bytes, bytes | None]], offset: int, time: int) -> None:
        """Rows that Kafka has committed, up to and including `offset`."""
        batch, last = batch_of(rows), self.mark
        mark = Mark(1, last.topic_id, offset + 1, max(last.caught_up, time), last.witnesses)
        self._unwitnessed += batch.size_in_bytes() + 200
        if self._unwitnessed > _WITNESS_EVERY:
            batch.put(_witness_key(mark.witnesses), b"%d" % mark.witnesses)
            mark.witnesses, self._unwitnessed = mark.witnesses + 1, 0
        batch.put(_MARK, msgspec.json.encode(mark))
        try:
            self.db.write(batch)
        except Exception as error:
            raise self._damaged(error) from None
        self.mark = mark

    def scan(self, letter: bytes, after: bytes, most: int) -> list[tuple[bytes, bytes]]:
        """Rows of one type, in key order."""
        return list(islice(self.between(after + b"\0" if after else letter, bytes([letter[0] + 1])), most))

    def walk(self, letter: bytes) -> Iterator[tuple[bytes, bytes]]:
        """All rows of one type. It holds no iterator of RocksDB's between two pages, so it may be left waiting."""
        after = b""
        while page := self.scan(letter, after, 100):
            yield from page
            after = page[-1][0]

    def between(self, start: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        try:
            rows = self.db.iter()
            rows.seek(start)
            while rows.valid() and (key := rows.key()) < end:
                yield key, rows.value()
                rows.next()
            rows.status()  # an iterator that meets damage only ends early
        except Exception as error:
            raise self._damaged(error) from None

    def owed_purge(self) -> int:
        """How far the erasures go whose deleted rows may still be in its files, or 0."""
        position = self.get(POSITION)
        erased: int = 0 if position is None else decode_row(POSITION, position).erased
        return erased if erased > self.purged else 0

    @property
    def purged(self) -> int:
        return int(self.get(_PURGED) or 0)

    def purge(self, erased: int) -> None:
        """In a thread of its own."""
        with self._purging:
            try:
                if not self._is_closing:
                    purge(self.db)
                if not self._is_closing:
                    self.db.put(_PURGED, b"%d" % erased)
                    self.db.flush()  # for one more manifest, which no longer lists the files that have gone
            except Exception as error:
                raise self._damaged(error) from None

    def end_purge(self) -> None:
        """Before the store is closed. One that was cut short is owed again."""
        self._is_closing = True
        if self._purging.locked():
            self.db.cancel_all_background(False)
        with self._purging:
            pass

    def _damaged(self, error: Exception) -> DamagedStore:
        self.is_damaged = True
        return DamagedStore(f"its store is damaged or full: {str(error)[:200]}")


def _witness_key(number: int) -> bytes:
    return b"\0witness%d" % (number % _WITNESSES)


def purge(db: Rdict) -> None:
    """Rewrites every file, so that no deleted row is left in one. It takes a while, and other threads may go on."""
    options = CompactOptions()
    options.set_bottommost_level_compaction(BottommostLevelCompaction.force_optimized())
    db.flush()
    db.compact_range(None, None, options)


def batch_of(rows: Iterable[tuple[bytes, bytes | None]]) -> WriteBatch:
    batch = WriteBatch(raw_mode=True)
    put = batch.put
    for key, value in rows:
        if value is None:
            batch.delete(key)
        else:
            put(key, value)
    return batch
