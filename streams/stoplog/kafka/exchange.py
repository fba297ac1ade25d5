"""Sending events and pairing each with its decision, by partition and offset."""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from functools import partial
from typing import Any

from confluent_kafka import KafkaException

from stoplog.kafka.connection import Connection, KafkaError, Unreachable
from stoplog.kafka.tail import Offsets, Tail
from stoplog.records.log import MASKED_HEADER, PARTITION, REPLY_TO, Record

_EventPosition = tuple[int, int]


class Exchange:
    """One producer and one reader for any number of threads.

    It connects in the background and keeps trying. `observe` sees, on the reader's thread, every decision that is read.
    """

    def __init__(
        self,
        connection: Connection,
        patience: float,
        reply_to: str | None = None,
        observe: Callable[[Record], None] = lambda record: None,
    ) -> None:
        self.connection = connection
        self.topic = connection.decisions if reply_to is None else connection.reply_topic(reply_to)
        self.ready = threading.Event()
        self.tried = threading.Event()
        self.obstacle: KafkaError = connection.unreachable()  # why it is not ready
        self._headers: Any = [MASKED_HEADER] + [(REPLY_TO, self.topic.encode())] * (reply_to is not None)
        self._observe = observe
        # An event that nobody waits for any more should not reach the log long after.
        self._producer = connection.producer(message_timeout_ms=max(round(patience * 1_000), 1_000))
        self._lock = threading.Lock()
        self._unplaced: Counter[bytes | None] = Counter()  # sent, with no offset known yet
        self._awaited: dict[_EventPosition, Future[bytes]] = {}
        self._early: dict[
            _EventPosition, Record
        ] = {}  # decisions that may have overtaken their events' acknowledgements
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._run, name="stoplog-reader", daemon=True)
        self._reader.start()

    def send(self, raw: bytes, session: str | None, reply: "Future[bytes] | None" = None) -> "Future[bytes]":
        """Only once `ready`. The future takes the decision or a `KafkaError`; cancel it to stop waiting."""
        reply = reply or Future()
        key = None if session is None else session.encode()
        with self._lock:
            self._unplaced[key] += 1
        try:
            placed = partial(self._placed, key, reply)
            self._producer.produce(self.connection.events, raw, key, headers=self._headers, on_delivery=placed)
        except (BufferError, KafkaException) as error:
            self._forget_unplaced(key)
            _settle(reply, Unreachable(f"The event could not be sent: {error}"))
        return reply

    def close(self) -> None:
        self._closing.set()
        if threading.current_thread() is not self._reader:  # the collector may close a client from any thread
            self._reader.join(1)

    def _run(self) -> None:
        tail = self._connect()
        tidied = time.monotonic()
        while tail is not None and not self._closing.is_set():
            try:
                records = tail.poll(0.002 if self._early else 0.1)
            except KafkaError as error:
                self.obstacle, records = error, []
            self._producer.poll(0)
            for record in records:
                self._observe(record)
                self._pair(record)
            if self._early:
                self._early = {place: early for place, early in self._early.items() if early.key in self._unplaced}
            if time.monotonic() - tidied > 5:
                tidied = time.monotonic()
                self._awaited = {place: reply for place, reply in self._awaited.items() if not reply.done()}
        self._producer.purge()
        if tail is not None:
            tail.close()

    def _connect(self) -> Tail | None:
        """The reader's start is fixed before the first send, so no decision can come before it."""
        connection = self.connection
        offsets = Offsets(connection)
        while not self._closing.is_set():
            try:
                count = connection.partitions(offsets.admin, self.topic, 2)
                if not count and self.topic != connection.decisions:
                    name = self.topic.removeprefix(connection.replies)
                    raise KafkaError(f"The topic {self.topic} does not exist. Run `stoplog replies create {name}`.")
                # The producer asks last: it would remember a missing topic for half a minute.
                if not (count and connection.partitions(offsets.admin, connection.events, 2)):
                    raise Unreachable(
                        f"The topics of `{connection.prefix}` do not exist. Start a worker, or check --prefix."
                    )
                connection.partitions(self._producer, connection.events, 2)
                tail = Tail(connection, self.topic, offsets.ends(self.topic, range(count)), enable_partition_eof=False)
            except KafkaError as error:
                self.obstacle = error
                self.tried.set()
                self._closing.wait(0.1)
            else:
                self.obstacle = Unreachable("No worker answered.")
                self.ready.set()
                self.tried.set()
                return tail
        return None

    def _placed(self, key: bytes | None, reply: "Future[bytes]", error: Any, message: Any) -> None:
        self._forget_unplaced(key)
        if error is not None:
            _settle(reply, self.connection.failure("take the event", error))
            return
        place = message.partition(), message.offset()
        self._awaited[place] = reply
        if place in self._early:
            self._pair(self._early.pop(place))

    def _forget_unplaced(self, key: bytes | None) -> None:
        with self._lock:
            self._unplaced[key] -= 1
            if not self._unplaced[key]:
                del self._unplaced[key]

    def _pair(self, record: Record) -> None:
        offset, partition = record.answers, record.header(PARTITION) or b""
        if offset is None or not partition.isdigit():
            return
        place = int(partition), offset
        reply = self._awaited.pop(place, None)
        if reply is not None:
            _settle(reply, record.value or b"")
        elif record.key in self._unplaced:
            self._early[place] = record


def _settle(reply: "Future[bytes]", outcome: bytes | Exception) -> None:
    with contextlib.suppress(InvalidStateError):  # cancelled, or a resend was answered first
        if isinstance(outcome, Exception):
            reply.set_exception(outcome)
        else:
            reply.set_result(outcome)
