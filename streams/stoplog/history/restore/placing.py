"""Where each record goes in the new log. The same archive always gives the same places."""

import heapq
from collections.abc import Iterator

from stoplog.history.log.parallel import Tick, ticking
from stoplog.history.restore.rest import ORDERS, Rest
from stoplog.kafka.connection import Connection
from stoplog.records.clock import MILLISECOND
from stoplog.records.log import FIRST_PLACE, OFFSET, PARKED, PARTITION, WAITING, Headers, Record
from stoplog.records.placement import partition_of

PlacedRecord = tuple[str, Record]  # with its topic

_REPLACED = frozenset({OFFSET, PARTITION, PARKED, WAITING, FIRST_PLACE})


class Placer:
    """`ends` follows what it has placed."""

    def __init__(self, connection: Connection, partitions: int, ends: dict[str, dict[int, int]]) -> None:
        self._connection, self._partitions = connection, partitions
        self.ends = {topic: dict(each) for topic, each in ends.items()}

    def next_in(self, topic: str, time: int, key: bytes | None, headers: Headers, value: bytes | None) -> PlacedRecord:
        is_order = topic in (self._connection.policies, self._connection.overrides)
        partition, ends = 0 if is_order else partition_of(key or b"", self._partitions), self.ends.setdefault(topic, {})
        ends[partition] = (offset := ends.get(partition, 0)) + 1
        return topic, Record(partition, offset, time - time % MILLISECOND, key, headers, value)

    def orders(self, rest: Rest) -> Iterator[PlacedRecord]:
        """They keep their offsets, which digests cover."""
        for role in ORDERS:
            topic = getattr(self._connection, role)
            for record in rest.stored(role, 0):
                if record.offset >= self.ends.get(topic, {}).get(0, 0):
                    yield self.next_in(topic, record.time, record.key, record.headers, record.value)

    def decided(self, rest: Rest, tick: Tick) -> Iterator[PlacedRecord]:
        """By append time. Each event takes its decision's turn, so nothing is parked in the new log."""
        events, decisions = self._connection.events, self._connection.decisions
        ends = self.ends.setdefault(decisions, {})
        merged = heapq.merge(*map(rest.pairs, range(rest.partitions)), key=lambda pair: pair.watermark)
        for event, decision, _, watermark in ticking(merged, tick):
            if event is None or decision is None:
                continue
            yield (placed := self.next_in(events, event.time, event.key, event.headers, event.value))
            partition, offset = placed[1].partition, placed[1].offset
            before = decision.header(FIRST_PLACE) or b"%d %d" % (event.offset, watermark)
            headers: Headers = [(OFFSET, b"%d" % offset), (PARTITION, b"%d" % partition)]
            headers += (each for each in decision.headers if each[0] not in _REPLACED)
            headers.append((FIRST_PLACE, b"%s %d/%d" % (before, event.partition, rest.partitions)))
            ends[partition] = offset + 1
            yield decisions, Record(partition, offset, decision.time, decision.key, headers, decision.value)
