"""The new topics, while a restore fills them.

Until `open`, the events topic lets its writer choose the timestamps. That is how restored records keep their append
times, and every release's worker refuses such a topic, so none decides from half of a history.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from stoplog.history.restore.progress import VERSION, RestoreProgress
from stoplog.history.restore.rest import refusal
from stoplog.history.restore.state import ChangelogRow
from stoplog.host.files import InputError
from stoplog.kafka.appending import append
from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read, read_whole
from stoplog.kafka.topics import TABLES, TopicOptions, Topics
from stoplog.records.clock import MILLISECOND
from stoplog.records.log import Record


class Target:
    """Making one writes nothing."""

    def __init__(self, connection: Connection, options: TopicOptions) -> None:
        self.connection, self._topics, self._offsets = connection, Topics(connection, options), Offsets(connection)
        self.changelogs = {table: connection.changelog(table) for table in TABLES}
        self._names = [connection.events, connection.decisions, connection.policies, connection.overrides]
        self._names += self.changelogs.values()
        self.partitions, self.progress = self._topics.partition_count(), self._progress()
        self.is_open = any(name in self._topics.cluster.topics for name in self._names) and not self._topics.is_closed
        if self.progress is None and any(any(ends.values()) for ends in self.ends().values()):
            self.is_open = True
        self._failure: Any = None
        self._producer = connection.producer(
            linger_ms=50,
            compression_type="lz4",
            queue_buffering_max_kbytes=16_384,
            socket_timeout_ms=30_000,
            delivery_report_only_error=True,
        )

    def _progress(self) -> RestoreProgress | None:
        topic = self.connection.restore
        records = list(read_whole(self._offsets, topic, 0)) if topic in self._topics.cluster.topics else []
        try:
            progress = msgspec.json.decode(records[-1].value or b"", type=RestoreProgress) if records else None
        except msgspec.MsgspecError:
            raise refusal(f"{topic} holds a record that this release of `stoplog restore` did not write") from None
        if progress and progress.v > VERSION:
            raise refusal(f"a newer release of stoplog began to restore to {self.connection.prefix}")
        return progress

    def note(self, progress: RestoreProgress) -> None:
        """Creates the topics if need be."""
        self._topics.ensure_closed(self.partitions)
        append(self.connection, self.connection.restore, msgspec.json.encode(progress))

    def open(self) -> None:
        self._topics.open()

    def ends(self) -> dict[str, dict[int, int]]:
        topics = self._topics.cluster.topics
        return {name: self._offsets.ends(name, topics[name].partitions) for name in self._names if name in topics}

    def records(self, topic: str, progress: RestoreProgress) -> Iterable[Record]:
        """Those of finished rounds."""
        ends = progress.written.get(topic, {})
        return read(self.connection, topic, dict.fromkeys(ends, 0), ends)

    def put(self, records: Iterable[tuple[str, Record]]) -> None:
        """Each at its own offset, which goes on from the last. Those that an earlier try has written are skipped."""
        there = self.ends()
        wanted = {topic: dict(ends) for topic, ends in there.items()}
        for topic, record in records:
            partition, end = record.partition, there[topic][record.partition]
            if record.offset >= end:
                time = record.time // MILLISECOND
                self._send(topic, record.value, record.key, partition, timestamp=time, headers=record.headers)
                wanted[topic][partition] = record.offset + 1
            elif record.offset == end - 1:
                found = next(read(self.connection, topic, {partition: record.offset}, {partition: end}), None)
                if found != record:
                    raise self.spoilt(topic)
        self._flush()
        for topic, ends in self.ends().items():
            if ends != wanted[topic]:
                raise self.spoilt(topic)

    def put_rows(self, rows: Iterable[ChangelogRow]) -> None:
        for table, partition, key, value in rows:
            self._send(self.changelogs[table], value, key, partition)
        self._flush()

    def check_ends(self, wanted: dict[str, dict[int, int]]) -> None:
        for topic, ends in self.ends().items():
            expected = wanted.get(topic, {})
            if topic not in self.changelogs.values() and any(end != expected.get(n, 0) for n, end in ends.items()):
                raise self.spoilt(topic)

    def spoilt(self, topic: str) -> InputError:
        return InputError(
            f"The restore cannot go on: something else has written to {topic}. Stop whatever uses the prefix "
            f"{self.connection.prefix}, and restore to a new one."
        )

    def _send(self, topic: str, value: bytes | None, key: bytes | None, partition: int, **options: Any) -> None:
        while True:
            try:
                return self._producer.produce(topic, value, key, partition, on_delivery=self._note, **options)
            except BufferError:
                self._flush()

    def _flush(self) -> None:
        while self._producer.flush(0.2):  # in short waits, between which Ctrl-C is heard
            pass
        if self._failure is not None:
            raise self.connection.failure("take the restored records", self._failure)

    def _note(self, error: Any, message: Any) -> None:
        self._failure = self._failure or error
