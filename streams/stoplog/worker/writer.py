"""The transaction. Each call blocks."""

import time
from collections.abc import Callable
from typing import Any

import msgspec
from confluent_kafka import KafkaException

from stoplog import __version__
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.tail import Offsets, read_whole
from stoplog.kafka.topics import TABLES, changed_partitions
from stoplog.records.log import DUPLICATE, ENGINE, OFFSET, PARKED, PARTITION, WAITING
from stoplog.storage.cache import Encoded
from stoplog.storage.store import BARRIER
from stoplog.worker.state import Batch, Decided, Reached

# Also how long a killed worker's open transaction can hold up readers if nobody takes over.
_TRANSACTION_SECONDS = 20


class Barrier(msgspec.Struct):
    v: int
    partitions: int


def decision_headers(decided: Decided, partition: int) -> list[tuple[str, Any]]:
    headers = [(OFFSET, b"%d" % decided.offset), (PARTITION, b"%d" % partition), (ENGINE, __version__)]
    if decided.duplicate:
        headers.append((DUPLICATE, b"1"))
    if decided.was_parked:
        headers.append((PARKED, b"1"))
    if decided.waiting is not None:
        headers.append((WAITING, b"%d" % decided.waiting))
    return headers


class PartitionWriter:
    """The only writer of one partition. Creating it fences every earlier one, and settles its open transaction."""

    def __init__(self, connection: Connection, partition: int, is_wanted: Callable[[], bool] = lambda: True) -> None:
        self._partition = partition
        self._decisions = connection.decisions
        self._sessions, self._budgets = map(connection.changelog, TABLES)
        self._producer = connection.producer(
            transactional_id=f"{connection.prefix}-{partition}",
            transaction_timeout_ms=_TRANSACTION_SECONDS * 1_000,
            linger_ms=20,  # committing flushes at once
            retry_backoff_ms=2,  # the broker turns a transaction away while it still finishes the last
            retry_backoff_max_ms=100,
            compression_type="lz4",
        )
        for topic in (self._decisions, self._sessions, self._budgets):
            connection.partitions(self._producer, topic)  # connect first, or the next call waits for a timer
        self._fence(is_wanted)

    def _fence(self, is_wanted: Callable[[], bool]) -> None:
        """In short tries: one that got through after the partition had moved on would fence its next owner."""
        deadline = time.monotonic() + _TRANSACTION_SECONDS
        while is_wanted():
            try:
                return self._producer.init_transactions(0.5)
            except KafkaException as error:
                if not error.args[0].retriable() or time.monotonic() > deadline:
                    del self._producer  # which would go on trying
                    raise
        del self._producer
        raise KafkaError("the partition has moved on")

    def commit(self, batch: Batch) -> Reached:
        producer, partition = self._producer, self._partition
        producer.begin_transaction()
        for decided in batch.decisions:
            self._produce(self._decisions, decided.value, decided.key, headers=decision_headers(decided, partition))
        sessions, budgets = self._rows(self._sessions, batch.sessions), self._rows(self._budgets, batch.budgets)
        producer.commit_transaction(_TRANSACTION_SECONDS)
        return Reached(sessions[0], budgets[0] if budgets else None)

    def _rows(self, topic: str, rows: Encoded) -> list[int]:
        """A list that holds the last row's offset once the transaction is committed."""
        reached: list[int] = []
        if rows:
            *others, (last_key, last_value) = rows.items()
            produce, partition = self._producer.produce, self._partition
            for key, value in others:
                try:
                    produce(topic, value, key, partition)
                except BufferError:
                    self._produce(topic, value, key)
            self._produce(topic, last_value, last_key, on_delivery=lambda _, sent: reached.append(sent.offset()))
        return reached

    def _produce(self, topic: str, value: bytes | None, key: bytes | None, **options: Any) -> None:
        while True:
            try:
                return self._producer.produce(topic, value, key, self._partition, **options)
            except BufferError:
                self._producer.flush(1)


class Barriers:
    """Plain records that show a recovery where to stop: a reader of committed records never sees a commit marker.

    Each also notes the partition count, which is how a later worker can tell that it has changed.
    """

    def __init__(self, connection: Connection, partitions: int) -> None:
        self._connection = connection
        self._value = msgspec.json.encode(Barrier(1, partitions))
        for record in read_whole(Offsets(connection), connection.changelog("budgets"), 0):
            if record.key == BARRIER:
                before = msgspec.json.decode(record.value or b"", type=Barrier).partitions
                if before != partitions:
                    raise KafkaError(changed_partitions(connection, before, partitions))
                break

    def write(self, partition: int) -> list[int]:
        """The barriers' offsets, in the order of the tables."""
        producer = self._connection.producer(enable_idempotence=False, message_timeout_ms=10_000)
        reports: dict[str | None, Any] = {}
        for topic in map(self._connection.changelog, TABLES):
            self._connection.partitions(producer, topic)
            producer.produce(
                topic, self._value, BARRIER, partition, on_delivery=lambda _, sent: reports.update({sent.topic(): sent})
            )
        producer.flush()
        for sent in reports.values():
            if sent.error() is not None:
                raise KafkaException(sent.error())
        return [reports[self._connection.changelog(table)].offset() for table in TABLES]
