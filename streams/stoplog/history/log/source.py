"""A fixed stretch of history, in the topics or in an archive."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from copy import copy, deepcopy
from datetime import datetime
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

from msgspec import Meta, Struct

from stoplog.history.log.totals import AccountSums, summed
from stoplog.kafka.connection import Connection, KafkaError, Unreachable
from stoplog.kafka.overrides import has_topic
from stoplog.kafka.tail import Offsets, read
from stoplog.kafka.topics import topic_id
from stoplog.kernel.erasures import Erasures
from stoplog.records.clock import instant
from stoplog.records.log import REPLY_TO, FirstPlace, Record
from stoplog.records.placement import Arrival

Topic = Literal["events", "decisions", "policies", "overrides"]
# In this order, every decision has its event, its policy and its overrides.
IN_READING_ORDER: tuple[Topic, ...] = ("decisions", "events", "policies", "overrides")
OnDamage = Callable[[str], None]


class Period(NamedTuple):
    """By the decision clock: from `since` to just before `until`."""

    since: int | None = None
    until: int | None = None

    def has(self, clock: int) -> bool:
        return (self.since is None or clock >= self.since) and (self.until is None or clock < self.until)


class Selection(Struct, frozen=True, omit_defaults=True):
    """The sessions that had an event in the period, and never named another workspace than this one."""

    since: Annotated[datetime, Meta(tz=True)] | None = None
    until: Annotated[datetime, Meta(tz=True)] | None = None
    workspace: str | None = None

    @property
    def period(self) -> Period:
        return Period(*(None if end is None else instant(end) for end in (self.since, self.until)))

    def __str__(self) -> str:
        ends = {"from": self.since, "before": self.until}
        period = " and ".join(f"{word} {time:%Y-%m-%d %H:%M:%S}" for word, time in ends.items() if time)
        parts = [self.workspace and f"of the workspace {self.workspace}", period and f"with an event {period} UTC"]
        return " ".join(["the sessions", *filter(None, parts)])


class Source(ABC):
    """It can be handed to another process."""

    partitions: int
    forgets = True  # whether retention may delete what was once in it
    choice: Selection | None = None  # where it has only some sessions

    @abstractmethod
    def stored(
        self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0
    ) -> Iterator[Record]:
        """Erased records too, while their bytes are there. Only what removes them may look."""

    @abstractmethod
    def start(self, topic: Topic, partition: int) -> int:
        """Above 0 where earlier records have been deleted."""

    @abstractmethod
    def end(self, topic: Topic, partition: int) -> int: ...

    @property
    @abstractmethod
    def topic_id(self) -> str:
        """Tells this log from every other."""

    def read(self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0) -> Iterator[Record]:
        """Damage raises `InputError`, unless `on_damage` takes it."""
        records = self.stored(topic, partition, on_damage, start)
        if topic not in ("events", "decisions") or partition not in self.erasures.sessions:
            return records
        return (record for record in records if not self.erasures.hides(topic, record))

    @cached_property
    def erasures(self) -> Erasures:
        return Erasures(self.stored("overrides", 0, lambda damage: None))

    def size(self, partition: int) -> int:
        """The number of events, or a little more."""
        return self.end("events", partition) - self.start("events", partition)

    def losses(self, partition: int) -> Iterator[str]:
        """What it can tell of events that were taken out of it with no order."""
        return iter(())

    def totals(self) -> list[AccountSums] | None:
        """The ledger's sums, if it can tell them."""
        return None


class Extent(Struct):
    """Where each partition of each topic begins and ends, at one moment."""

    topic_id: str  # of the events topic
    starts: dict[Topic, dict[int, int]]
    ends: dict[Topic, dict[int, int]]


class LiveSource(Source):
    """A log that is still growing, as it was at one moment."""

    def __init__(self, extent: Extent) -> None:
        self.extent, self.partitions = extent, len(extent.ends["events"])

    @abstractmethod
    def between(self, topic: Topic, partition: int, start: int, end: int) -> Iterator[Record]: ...

    def stored(
        self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0
    ) -> Iterator[Record]:
        return self.between(topic, partition, max(start, self.start(topic, partition)), self.end(topic, partition))

    @property
    def topic_id(self) -> str:
        return self.extent.topic_id

    def start(self, topic: Topic, partition: int) -> int:
        return self.extent.starts.get(topic, {}).get(partition, 0)

    def end(self, topic: Topic, partition: int) -> int:
        return self.extent.ends.get(topic, {}).get(partition, 0)

    def narrowed(self, partition: int, events: range, decisions: range) -> Self:
        """The same source, with only these offsets of one partition."""
        narrow = copy(self)
        narrow.extent = deepcopy(self.extent)
        wanted: dict[Topic, range] = {"events": events, "decisions": decisions}
        for topic, offsets in wanted.items():
            narrow.extent.starts[topic][partition] = max(offsets.start, self.start(topic, partition))
            narrow.extent.ends[topic][partition] = min(offsets.stop, self.end(topic, partition))
        return narrow


class TopicSource(LiveSource):
    def __init__(self, connection: Connection) -> None:
        self.connection, offsets = connection, Offsets(connection)
        offsets.partitions(connection.events)
        extent = Extent(topic_id(offsets.admin, connection, connection.events), {}, {})
        for topic in IN_READING_ORDER:
            if topic != "overrides" or has_topic(offsets):
                name = getattr(connection, topic)
                numbers = range(offsets.partitions(name))
                extent.ends[topic], extent.starts[topic] = offsets.ends(name, numbers), offsets.starts(name, numbers)
        super().__init__(extent)

    def between(self, topic: Topic, partition: int, start: int, end: int) -> Iterator[Record]:
        return read(self.connection, getattr(self.connection, topic), {partition: start}, {partition: end})

    def totals(self) -> list[AccountSums] | None:
        offsets, topic, numbers = Offsets(self.connection), self.connection.changelog("budgets"), range(self.partitions)
        try:
            offsets.partitions(topic)
        except Unreachable:
            raise
        except KafkaError:  # this Kafka user may read only the log
            return None
        return summed(read(self.connection, topic, offsets.starts(topic, numbers), offsets.ends(topic, numbers)))


def total_size(source: Source) -> int:
    return sum(map(source.size, range(source.partitions)))


def arrival_of(event: Record, partitions: int, first: FirstPlace | None = None) -> Arrival:
    reply_to = event.header(REPLY_TO) if event.headers else None
    listener = None if reply_to is None else reply_to[:250].decode(errors="replace")
    partition, partitions = (first.partition, first.partitions) if first else (event.partition, partitions)
    return Arrival(event.key, partition, partitions, event.time, listener)


def by_append_time(partitions: Iterable[Iterator[Record]]) -> Iterator[Record]:
    """Ties go to the lower partition."""
    return heapq.merge(*partitions, key=lambda record: record.time)
