"""Which sessions a command needs from the live topics. Passing over a record costs a hundredth of indexing it."""

from typing import NamedTuple

from msgspec.structs import replace

from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read
from stoplog.records.clock import HOUR
from stoplog.records.log import Record

SessionKeys = frozenset[bytes | None]  # of sessions' records


class LogEnd(NamedTuple):
    """The events from the offsets `cuts` and the time `since` on, and the sessions that they belong to."""

    keys: SessionKeys
    since: int
    cuts: dict[int, int]

    def has(self, event: Record) -> bool:
        return event.time >= self.since and event.offset >= self.cuts.get(event.partition, 0)


def end_of_log(connection: Connection, events: int) -> LogEnd | None:
    """With at most so many events of each partition. None if that is the whole log."""
    offsets = Offsets(connection)
    numbers = range(offsets.partitions(connection.events))
    starts, ends = offsets.starts(connection.events, numbers), offsets.ends(connection.events, numbers)
    cuts = {number: ends[number] - events for number in numbers if ends[number] - events > starts[number]}
    if not cuts:
        return None
    newest = [replace(each, value=None) for each in read(connection, connection.events, starts | cuts, ends)]
    since = max({each.partition: each.time for each in reversed(newest) if each.partition in cuts}.values(), default=0)
    return LogEnd(frozenset(each.key for each in newest if each.time >= since), since, cuts)


def sessions_that_asked(connection: Connection, since: int) -> SessionKeys:
    offsets, topic = Offsets(connection), connection.decisions
    numbers = range(offsets.partitions(topic))
    starts = offsets.since(topic, numbers, since - HOUR)  # decisions are stamped by the workers' clocks
    asks = read(connection, topic, starts, offsets.ends(topic, numbers), lambda each: b'"ask"' in (each.value() or b""))
    return frozenset(each.key for each in asks)
