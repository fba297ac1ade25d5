"""Reading topics by assignment: a fixed stretch of one, or all that comes."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from confluent_kafka import IsolationLevel, KafkaException, Message, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from stoplog.kafka.connection import PATIENCE, Connection, KafkaError
from stoplog.records.clock import MILLISECOND
from stoplog.records.log import LogPosition, Record

_STALLED_AFTER = 30.0

Wants = Callable[[Message], bool]  # the others are passed over


def places_of(connection: Connection, positions: dict[int, LogPosition]) -> list[TopicPartition]:
    """Each position's offset in the events, and in the decisions."""
    return [
        TopicPartition(topic, partition, offset)
        for partition, position in positions.items()
        for topic, offset in zip((connection.events, connection.decisions), position, strict=True)
    ]


class Offsets:
    """Asks where a topic's partitions begin and end."""

    def __init__(self, connection: Connection, admin: AdminClient | None = None) -> None:
        self.connection = connection
        self.admin = admin or connection.admin(is_for_offsets=True)

    def partitions(self, topic: str) -> int:
        if count := self.connection.partitions(self.admin, topic):
            return count
        raise KafkaError(f"The topic {topic} does not exist. Check --prefix, or start a worker to create it.")

    def ends(self, topic: str, partitions: Iterable[int], *, committed: bool = True) -> dict[int, int]:
        """With `committed`, before any transaction that is still open."""
        return self._list(topic, partitions, OffsetSpec.latest(), committed)

    def starts(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        return self._list(topic, partitions, OffsetSpec.earliest(), True)

    def since(self, topic: str, partitions: Iterable[int], clock: int) -> dict[int, int]:
        """The first offset at or after the time, or the end."""
        ends = self.ends(topic, partitions)
        found = self._list(topic, ends, OffsetSpec.for_timestamp(max(clock // MILLISECOND, 0)), True)
        return {partition: offset if offset >= 0 else ends[partition] for partition, offset in found.items()}

    def _list(self, topic: str, partitions: Iterable[int], spec: Any, committed: bool) -> dict[int, int]:
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        wanted = {TopicPartition(topic, partition): spec for partition in partitions}

        def listed() -> dict[int, int]:
            found = self.admin.list_offsets(wanted, isolation_level=level, request_timeout=PATIENCE)
            return {place.partition: future.result().offset for place, future in found.items()}

        with contextlib.suppress(KafkaException):
            return listed()
        # An admin client goes on naming a partition's old leader, or its old epoch, until it fetches the metadata.
        self.connection.metadata(self.admin, topic)
        try:
            return listed()
        except KafkaException as error:
            raise self.connection.failure(f"give the offsets of {topic}", error.args[0]) from None


class Tail:
    """Follows committed records. `passed` is the next offset of each partition, past any commit markers."""

    def __init__(
        self, connection: Connection, topic: str, starts: dict[int, int], wants: Wants | None = None, **settings: Any
    ) -> None:
        self.connection, self.topic, self._wants = connection, topic, wants
        self._consumer = connection.consumer(**{"enable_partition_eof": True, "fetch_wait_max_ms": 100} | settings)
        connection.partitions(self._consumer, topic)  # with the leaders known, the first fetch waits for no timer
        self.move_to(starts)

    def move_to(self, starts: dict[int, int]) -> None:
        """With none, it stays connected and fetches nothing."""
        self.passed = dict(starts)
        self._consumer.assign([TopicPartition(self.topic, partition, start) for partition, start in starts.items()])

    def poll(self, timeout: float) -> list[Record]:
        while (first := self._consumer.poll(timeout)) is not None:
            if (records := self._records([first, *self._consumer.consume(1_000, 0)])) or self._wants is None:
                return records
            timeout = 0
        return []

    def _records(self, messages: list[Message]) -> list[Record]:
        records = []
        for message in messages:
            error = message.error()
            if error is None:
                self.passed[message.partition() or 0] = (message.offset() or 0) + 1
                if self._wants is None or self._wants(message):
                    records.append(record_of(message))
            elif error.code() == error._PARTITION_EOF:
                self.passed[message.partition() or 0] = message.offset() or 0
            elif error.code() == error.TOPIC_AUTHORIZATION_FAILED:
                raise KafkaError(f"This Kafka user is not authorised to read the topic {self.topic}.")
        return records

    def has_passed(self, ends: dict[int, int]) -> bool:
        return all(self.passed[partition] >= end for partition, end in ends.items())

    def close(self) -> None:
        self._consumer.close()


def record_of(message: Any) -> Record:
    time = message.timestamp()[1] * MILLISECOND
    return Record(message.partition(), message.offset(), time, message.key(), message.headers() or [], message.value())


def read(
    connection: Connection, topic: str, starts: dict[int, int], ends: dict[int, int], wants: Wants | None = None
) -> Iterator[Record]:
    """The committed records from the starts up to the ends, in order within each partition."""
    ends = {partition: end for partition, end in ends.items() if starts[partition] < end}
    if not ends:
        return
    tail = Tail(connection, topic, {partition: starts[partition] for partition in ends}, wants)
    try:
        waiting_since, passed = time.monotonic(), dict(tail.passed)
        while not tail.has_passed(ends):
            yield from (record for record in tail.poll(0.5) if record.offset < ends[record.partition])
            if passed != tail.passed:
                waiting_since, passed = time.monotonic(), dict(tail.passed)
            elif time.monotonic() - waiting_since > _STALLED_AFTER:
                raise connection.unreachable()
    finally:
        tail.close()


def read_whole(offsets: Offsets, topic: str, partition: int) -> Iterator[Record]:
    return read(offsets.connection, topic, offsets.starts(topic, [partition]), offsets.ends(topic, [partition]))
