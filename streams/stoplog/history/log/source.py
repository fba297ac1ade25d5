"""A fixed stretch of history, in the topics or in an archive."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, Protocol

from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read
from stoplog.records.log import REPLY_TO, Record
from stoplog.records.placement import Arrival

Topic = Literal["events", "decisions", "policies"]
OnDamage = Callable[[str], None]


class Source(Protocol):
    """It can be handed to another process."""

    partitions: int
    forgets: bool  # whether retention may delete what was once in it

    def read(self, topic: Topic, partition: int, on_damage: OnDamage | None = None) -> Iterator[Record]:
        """Damage raises `InputError`, unless `on_damage` takes it."""

    def start(self, topic: Topic, partition: int) -> int:
        """Above 0 where earlier records have been deleted."""

    def size(self, partition: int) -> int:
        """The number of events, or a little more."""


class TopicSource:
    """The topics as they are at this moment."""

    forgets = True

    def __init__(self, connection: Connection) -> None:
        offsets = Offsets(connection)
        self.connection = connection
        self.partitions = offsets.partitions(connection.events)
        self.starts: dict[Topic, dict[int, int]] = {}
        self.ends: dict[Topic, dict[int, int]] = {}
        topic: Topic
        # In this order, every decision has its event and its policy.
        for topic in ("decisions", "events", "policies"):
            name = getattr(connection, topic)
            numbers = range(offsets.partitions(name))
            self.ends[topic], self.starts[topic] = offsets.ends(name, numbers), offsets.starts(name, numbers)

    def read(self, topic: Topic, partition: int, on_damage: OnDamage | None = None) -> Iterator[Record]:
        return self.read_from(topic, partition, 0)

    def read_from(self, topic: Topic, partition: int, offset: int) -> Iterator[Record]:
        start, end = max(offset, self.start(topic, partition)), self.ends[topic].get(partition, 0)
        return read(self.connection, getattr(self.connection, topic), {partition: start}, {partition: end})

    def start(self, topic: Topic, partition: int) -> int:
        return self.starts[topic].get(partition, 0)

    def size(self, partition: int) -> int:
        return self.ends["events"][partition] - self.start("events", partition)


def total_size(source: Source) -> int:
    return sum(map(source.size, range(source.partitions)))


def arrival_of(event: Record, partitions: int) -> Arrival:
    reply_to = event.header(REPLY_TO) if event.headers else None
    listener = None if reply_to is None else reply_to[:250].decode(errors="replace")
    return Arrival(event.key, event.partition, partitions, event.time, listener)


def by_append_time(partitions: Iterable[Iterator[Record]]) -> Iterator[Record]:
    """Ties go to the lower partition."""
    return heapq.merge(*partitions, key=lambda record: record.time)
