"""A candidate beside production, on live traffic.

Its only producer writes to its own topic, and to the shadows' notes.
As in a worker, Kafka is written first and RocksDB after it. The topic says how far decisions have been published, so
a store that is behind, or lost, is only warmed again.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from confluent_kafka import KafkaException

from stoplog import __version__
from stoplog.history.audit.recompute import claim_in
from stoplog.history.log.following import Following
from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.log.source import Period
from stoplog.history.trial.candidate import Candidate, recorded_decision
from stoplog.history.trial.changes import DIRECTIONS
from stoplog.history.trial.diff import compare
from stoplog.history.trial.shadow_changes import CHANGE, DECISION
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kafka import overrides, policies
from stoplog.kafka.connection import TOPIC_NAME, Connection
from stoplog.kafka.shadows import VERSION, ShadowCandidate, ShadowProgress, record_for
from stoplog.kafka.tail import Offsets, read
from stoplog.kafka.topics import Topics
from stoplog.kernel.erasures import Erasures
from stoplog.policy.policy import Policy
from stoplog.records.clock import SECOND, parse_stamp
from stoplog.records.log import ENGINE, OFFSET, PARTITION, LogPosition, Record, position_after
from stoplog.storage.follower_store import FollowerStore

_TRANSACTION_SECONDS = 30
_NOTE_WHEN_BUSY, _NOTE_WHEN_IDLE = 2 * SECOND, 15 * SECOND


def shadow(
    connection: Connection,
    policy: Policy,
    name: str,
    data_dir: Path,
    period: Period,
    on_counts: Callable[[dict[str, int], bool], None],
    stopping: threading.Event,
) -> None:
    """Until `stopping` is set. `on_counts` is told the running counts, and whether it has caught up."""
    if not TOPIC_NAME.fullmatch(name):
        raise InputError("A shadow's name may hold only letters, digits, `.`, `_` and `-`.")
    if connection.shadows + name == connection.shadow_notes:
        raise InputError(f"The name {name} is kept for stoplog's own use. Choose another.")
    partitions, topics = Offsets(connection).partitions(connection.events), Topics(connection)
    topic = connection.shadows + name
    topics.ensure_shadow(topic, partitions)
    try:
        with FollowerStore(data_dir / topics.topic_id(topic).replace("/", "_")) as rows:
            _Shadow(connection, policy, topic, rows, period, partitions).run(on_counts, stopping)
    except KafkaException as error:
        raise connection.failure(f"take the decisions for {topic}", error.args[0]) from None


class _Shadow:
    def __init__(
        self, connection: Connection, policy: Policy, topic: str, rows: FollowerStore, period: Period, partitions: int
    ) -> None:
        self._connection, self._topic, self._rows, self._period = connection, topic, rows, period
        self._counts = rows.progress.counts = rows.progress.counts or dict.fromkeys(("compared", *DIRECTIONS), 0)
        self._check_same(policy, [rows.progress.policy or policy.digest], partitions)
        rows.progress.policy, self._partitions = policy.digest, partitions
        self._producer = connection.producer(transactional_id=topic, linger_ms=20, compression_type="lz4")
        connection.partitions(self._producer, topic)
        connection.partitions(self._producer, connection.shadow_notes)
        self._producer.init_transactions(_TRANSACTION_SECONDS)  # fences another shadow of this name
        self._published = self._last_records(partitions)
        self._production: dict[str | None, Policy] = {}
        self._overrides = RecordedOverrides()
        self._erasures = Erasures()
        self._known: set[str | None] = set()
        self._noted: ShadowProgress | None = None
        self._name = topic.removeprefix(connection.shadows)
        self._candidate = Candidate(policy, rows, self._production, self._overrides)

    def _check_same(self, policy: Policy, digests: list[str | None], partitions: int) -> None:
        claims = map(claim_in, self._last_records(partitions).values())
        if any(digest != policy.digest for digest in digests + [claim.policy for claim in claims if claim]):
            raise InputError(f"{self._topic} holds the decisions of another candidate. Give this one a new --name.")

    def _last_records(self, partitions: int) -> dict[int, Record]:
        offsets = Offsets(self._connection)
        last: dict[int, Record] = {}
        starts, ends = offsets.starts(self._topic, range(partitions)), offsets.ends(self._topic, range(partitions))
        reach = 4  # commit markers and aborted records take offsets too
        while ends:
            near = {number: max(starts[number], end - reach) for number, end in ends.items()}
            last |= {record.partition: record for record in read(self._connection, self._topic, near, ends)}
            ends = {number: near[number] for number in ends if number not in last and near[number] > starts[number]}
            reach *= 32
        return last

    def run(self, on_counts: Callable[[dict[str, int], bool], None], stopping: threading.Event) -> None:
        policy = self._candidate.policy
        self._write_note(ShadowCandidate(VERSION, self._name, policy.digest, policy.stored))
        with contextlib.closing(Following(self._connection, self._rows.progress.positions)) as following:
            while not stopping.is_set():
                pairs, orders = following.take(), following.overrides()
                self._overrides.take(orders)
                self._erasures.take(orders)
                self._rows.follow(self._erasures, pairs, self._take)
                self._note_progress(not following.is_behind, has_stopped=False)
                on_counts(self._counts, not following.is_behind)
            self._note_progress(not following.is_behind, has_stopped=True)

    def _note_progress(self, is_caught_up: bool, has_stopped: bool) -> None:
        last, now, positions = self._noted, wall_clock(), self._rows.progress.positions
        has_moved = last is None or (last.positions, last.is_caught_up) != (positions, is_caught_up)
        if last is None or has_stopped or now - last.time > (_NOTE_WHEN_BUSY if has_moved else _NOTE_WHEN_IDLE):
            self._noted = ShadowProgress(VERSION, self._name, now, dict(positions), is_caught_up, has_stopped)
            self._write_note(self._noted)

    def _write_note(self, note: ShadowCandidate | ShadowProgress) -> None:
        self._publish(self._connection.shadow_notes, [record_for(note)])

    def _take(self, shown: Iterator[tuple[Record, Record]]) -> dict[int, LogPosition]:
        pairs = list(shown)
        self._publish(self._topic, [each for pair in pairs if (each := self._decide(*pair))])
        return {pair[0].partition: position_after(*pair) for pair in pairs}

    def _decide(self, event: Record, record: Record) -> dict[str, Any] | None:
        """What to publish, if anything."""
        if (recorded := recorded_decision(record)) is None:
            return None
        if recorded.policy not in self._known:
            self._known.add(recorded.policy)
            self._production |= {each.policy.digest: each.policy for each in policies.history(self._connection)}
        if not self._overrides.has(recorded.overrides):
            self._overrides.take(overrides.records(self._connection))
        answer = self._candidate.beside(event, recorded, self._partitions)
        if not self._period.has(parse_stamp(recorded.time or "")):
            return None
        headers = [(OFFSET, str(event.offset)), (PARTITION, str(event.partition)), (ENGINE, __version__)]
        headers.append((DECISION, str(record.offset)))
        if (seen := compare(event.value, recorded, answer)) is None:
            return None
        self._counts["compared"] += 1
        if seen[1] is not None:
            self._counts[seen[1][0].direction] += 1
            headers.append((CHANGE, seen[1][0].direction))
        if self._is_published(event, record):
            return None
        return {"value": answer.encoded, "key": event.key, "partition": event.partition, "headers": headers}

    def _is_published(self, event: Record, record: Record) -> bool:
        """The first release wrote no `decision` header, and decided in the order of the events."""
        if (last := self._published.get(event.partition)) is None:
            return False
        reached = last.number(DECISION)
        return event.offset <= (last.answers or 0) if reached is None else record.offset <= reached

    def _publish(self, topic: str, records: list[dict[str, Any]]) -> None:
        if records:
            self._producer.begin_transaction()
            for record in records:
                self._producer.produce(topic, **record)
            while True:
                try:
                    return self._producer.commit_transaction(_TRANSACTION_SECONDS)
                except KafkaException as error:
                    if not error.args[0].retriable():
                        raise
        return None
