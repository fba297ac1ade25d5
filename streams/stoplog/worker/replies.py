"""Copying committed decisions to reply topics. A copy may be lost; its client then resends."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import KafkaException

from stoplog.kafka.connection import Connection, KafkaError
from stoplog.records.log import REPLY_TO
from stoplog.worker.state import Decided
from stoplog.worker.writer import decision_headers


class ReplyCopier:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._producer = connection.producer(enable_idempotence=False, message_timeout_ms=5_000)
        self._thread = ThreadPoolExecutor(1, "replies")
        self._topics: set[str] = set()
        self._listed_at = 0.0

    def topic_in(self, headers: list[tuple[str, bytes | None]]) -> str | None:
        """The reply topic that an event names, if it names one of ours."""
        for name, value in headers:
            if name == REPLY_TO and value is not None and len(value) < 250:
                topic = value.decode(errors="replace")
                return topic if topic.startswith(self._connection.replies) else None
        return None

    def copy(self, partition: int, decisions: list[Decided]) -> None:
        if wanted := [decided for decided in decisions if decided.reply_to]:
            self._thread.submit(self._copy, partition, wanted)

    def flush(self) -> None:
        self._thread.shutdown()
        self._producer.flush(0.5)

    def _copy(self, partition: int, decisions: list[Decided]) -> None:
        for decided in decisions:
            for topic in filter(self._exists, dict.fromkeys(decided.reply_to)):
                with contextlib.suppress(BufferError, KafkaException):
                    headers = decision_headers(decided, partition)
                    self._producer.produce(topic, decided.value, decided.key, headers=headers)
        self._producer.poll(0)

    def _exists(self, topic: str) -> bool:
        if topic not in self._topics and time.monotonic() - self._listed_at > 0.5:
            with contextlib.suppress(KafkaError):
                self._topics = set(self._connection.metadata(self._producer, patience=1).topics)
            self._listed_at = time.monotonic()
        return topic in self._topics
