"""A shadow's changes, grouped as `diff` groups them. They are read from its topic, beside the log."""

import math
import time
from collections.abc import Iterator

from stoplog.history.log.source import TopicSource
from stoplog.history.trial.changes import ChangeCounts, shift_between
from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read
from stoplog.kafka.topics import topic_id
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import decode_decision
from stoplog.records.log import Record

DECISION = "decision"  # the header with the offset of production's decision
CHANGE = "change"  # the header of a decision that differs from production's: its direction

_MOST_RECORDS, _MOST_CHANGES = 50_000, 5_000  # in one batch


class ShadowChanges:
    """It stores nothing, and counts anew after an erasure or a trim."""

    def __init__(self, connection: Connection, name: str, examples: int) -> None:
        self._connection, self._topic, self._examples = connection, connection.shadows + name, examples
        self._counted_from: object = None
        self._next: dict[int, int] = {}
        self.tally = ChangeCounts(examples)

    def advance(self, seconds: float = math.inf) -> bool:
        """Whether `tally` has all that the shadow had published. It begins no batch after `seconds`."""
        connection, offsets, deadline = self._connection, Offsets(self._connection), time.monotonic() + seconds
        numbers = range(offsets.partitions(self._topic))
        starts, ends = offsets.starts(self._topic, numbers), offsets.ends(self._topic, numbers)
        source = TopicSource(connection)  # taken after the ends, so that it has each event that they cover
        origin = topic_id(offsets.admin, connection, self._topic), starts, source.erasures.read
        if origin != self._counted_from:
            self._counted_from, self._next, self.tally = origin, dict(starts), ChangeCounts(self._examples)
        for number in numbers:
            records = read(connection, self._topic, self._next, {number: ends[number]})
            while self._take_batch(source, number, records):
                if time.monotonic() > deadline:
                    return False
            self._next[number] = ends[number]
        return True

    def _take_batch(self, source: TopicSource, partition: int, records: Iterator[Record]) -> bool:
        """False once there are no more. A batch that fails counts for nothing."""
        batch, changed, last = ChangeCounts(self._examples), dict[int, Record](), None
        for count, last in enumerate(records, 1):
            if not source.erasures.hides("decisions", last):
                batch.compared += 1
                if last.header(CHANGE) is not None:
                    changed[last.answers or 0] = last
            if count == _MOST_RECORDS or len(changed) == _MOST_CHANGES:
                break
        if last is None:
            return False
        if changed:
            _add_changes(batch, source, partition, changed)
        self.tally.merge(batch)
        self._next[partition] = last.offset + 1
        return True


def _add_changes(tally: ChangeCounts, source: TopicSource, partition: int, changed: dict[int, Record]) -> None:
    """`changed` is by the event's offset. The first release did not say where production's decision is."""
    places = [record.number(DECISION) for record in changed.values()]
    known = [place for place in places if place is not None]
    decisions = range(min(known), max(known) + 1) if known == places else range(source.end("decisions", partition))
    near = source.narrowed(partition, range(min(changed), max(changed) + 1), decisions)
    recorded = {each.answers: each.value for each in near.read("decisions", partition) if each.answers in changed}
    for event in near.read("events", partition):
        if production := recorded.get(event.offset):
            before, after = decode_decision(production), decode_decision(changed[event.offset].value or b"")
            if shift := shift_between(before, after):
                tally.add(shift, parse_stamp(after.time or ""), event.value, before, after)
