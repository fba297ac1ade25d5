"""Reading the log for a collector: at least once, and on from where it was after a restart.

Its position is kept in the log's own keeping, where `trim` finds it, and moves only past what the collector has taken.
An event need not say again who acts in its session, so the forwarder remembers that in a store of its own. A store
that is lost is filled again from the log, with nothing sent twice.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from stoplog.client.api import Api, Unavailable
from stoplog.history.log.pairs import Pair, pairs
from stoplog.history.log.source import LiveSource
from stoplog.history.views.subjects import subject_after
from stoplog.kernel.erasures import hashed
from stoplog.records.decisions import decode_decision
from stoplog.records.intake import fields_of
from stoplog.records.log import DUPLICATE, LogPosition
from stoplog.rules.context import Subject
from stoplog.storage.follower_store import FollowerStore

if TYPE_CHECKING:
    from stoplog.history.forwarding.otlp import Collector

_BATCH = 500
_ROUND = 10_000  # offsets of one partition. After each such stretch it keeps its position
_NOTE_EVERY = 3_600.0  # seconds. Kafka forgets an offset that has not been committed for a week


class Forwarder:
    def __init__(
        self, name: str, log: Callable[[], LiveSource], api: Api, collector: "Collector", folder: Path, since: int
    ) -> None:
        self._name, self._log, self._api, self._collector, self._since = name, log, api, collector, since
        source = log()
        self._store = FollowerStore(folder / hashed(f"{source.topic_id} {name}".encode())[:32])
        self._progress = self._store.progress
        noted = msgspec.convert(
            api.get("forwarders")["forwarders"].get(name, {}), dict[int, LogPosition], str_keys=True
        )
        self._sent = dict.fromkeys(range(source.partitions), (0, 0)) | self._progress.positions | noted
        self._note()
        self.count = 0

    def round(self) -> bool:
        """Sends some of what is new, and says whether that was all. After a failure it can be called again."""
        source, is_all = self._log(), True
        self._store.erase(source.erasures)
        for partition in range(source.partitions):
            event, decision = self._progress.positions.get(partition, (0, 0))
            decision, end = max(decision, source.start("decisions", partition)), source.end("decisions", partition)
            if decision < end:
                events = range(event, source.end("events", partition))
                decisions = range(decision, min(decision + _ROUND, end))
                stretch = pairs(source.narrowed(partition, events, decisions), partition)
                self._store.follow(source.erasures, stretch, partial(self._forward, partition, events, decisions))
                is_all &= decision + _ROUND >= end
        if time.monotonic() - self._noted_at > _NOTE_EVERY:
            self._note()
        return is_all

    def close(self) -> None:
        self._store.close()

    def _forward(
        self, partition: int, events: range, decisions: range, stretch: Iterator[Pair]
    ) -> dict[int, LogPosition]:
        subjects: dict[bytes, Subject] = {}
        first_undecided, batch = events.stop, list[Pair]()
        for pair in stretch:
            if pair.event is not None and pair.flaw == "pending":
                first_undecided = pair.event.offset
                break
            batch.append(pair)
            if len(batch) == _BATCH:
                self._send(batch, subjects)
                batch = []
        self._send(batch, subjects)
        position = first_undecided, decisions.stop
        if decisions.stop > self._sent[partition][1]:
            self._sent[partition] = position
            self._note()
        self._store.unsaved |= {key: msgspec.json.encode(subject) for key, subject in subjects.items()}
        return {partition: position}

    def _send(self, batch: list[Pair], subjects: dict[bytes, Subject]) -> None:
        count = sum(self._gather(batch, subjects))
        if failure := self._collector.send(count):
            raise Unavailable(f"The collector did not take the decisions. {failure}")
        self.count += count

    def _gather(self, batch: list[Pair], subjects: dict[bytes, Subject]) -> Iterator[bool]:
        """Whether each decision was added. A resend's has gone already."""
        for event, record, *_ in batch:
            if record is None or record.header(DUPLICATE) is not None:
                continue
            try:
                decision = decode_decision(record.value or b"")
            except (msgspec.MsgspecError, ValueError, RecursionError):  # for an audit to report
                continue
            key, fields = hashed(record.key or b"").encode(), fields_of(event.value if event else None)
            before = subjects.get(key) or msgspec.json.decode(self._store.store.get(key) or b"[]", type=Subject)
            who = subject_after(before, fields, decision)
            if decision.seq is not None:
                subjects[key] = who
            if is_due := record.offset >= self._sent[record.partition][1] and record.time >= self._since:
                self._collector.add(fields, record, decision, who)
            yield is_due

    def _note(self) -> None:
        self._api.post("forwarders", {"name": self._name, "positions": self._sent})
        self._noted_at = time.monotonic()
