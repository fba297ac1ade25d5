"""Writing and reading the overrides topic, and watching the partitions adopt what was written."""

import threading
import time
from functools import cached_property

from confluent_kafka import Producer

from stoplog.kafka.appending import append, appender
from stoplog.kafka.connection import PATIENCE, Connection
from stoplog.kafka.tail import Offsets, Tail, read_whole
from stoplog.kafka.topics import Topics
from stoplog.kernel.rows import ADOPTION, decode_row
from stoplog.records.log import Record


def has_topic(offsets: Offsets) -> bool:
    """For readers of history: a log that 0.1.0 stored has none. It raises for a Kafka user who may not see it."""
    return bool(offsets.connection.partitions(offsets.admin, offsets.connection.overrides))


def records(connection: Connection) -> list[Record]:
    offsets = Offsets(connection)
    return list(read_whole(offsets, connection.overrides, 0)) if has_topic(offsets) else []


class OverridesWriter:
    """Threads may share one. It keeps its connections, so that a gateway's halt waits for none."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._spare: list[Tail] = []

    @cached_property
    def _clients(self) -> tuple[Offsets, Producer, int]:
        offsets = Offsets(self._connection)
        partitions = offsets.partitions(self._connection.events)
        Topics(self._connection).ensure_overrides()
        return offsets, appender(self._connection, self._connection.overrides), partitions

    def write(self, value: bytes, patience: float = PATIENCE) -> tuple[int, list[int]]:
        """The record's offset, and the partitions that have not adopted it in time."""
        budgets = self._connection.changelog("budgets")
        with self._lock:
            offsets, producer, partitions = self._clients
            starts = offsets.ends(budgets, range(partitions))
            tail = self._spare.pop() if self._spare else Tail(self._connection, budgets, {}, fetch_wait_max_ms=10)
            offset = append(self._connection, self._connection.overrides, value, producer)
        # A partition commits its adoption with or after every decision that it made without it.
        tail.move_to(starts)
        left, deadline = set(starts), time.monotonic() + patience
        try:
            while left and time.monotonic() < deadline:
                for record in tail.poll(0.1):
                    if record.key == ADOPTION and record.value and decode_row(ADOPTION, record.value).read > offset:
                        left.discard(record.partition)
        finally:
            tail.move_to({})
            self._spare.append(tail)
        return offset, sorted(left)
