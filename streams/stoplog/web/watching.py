"""Following the log for the console: its index, the held calls and the policies."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

import msgspec

from stoplog.callers.open_asks import OpenAsk, OpenAsks
from stoplog.history.trial.candidate import Candidate
from stoplog.history.views.remembered import remembered
from stoplog.history.views.showing import fields_of
from stoplog.host.clock import wall_clock
from stoplog.kafka.connection import KafkaError
from stoplog.kernel.rows import part
from stoplog.kernel.session import Session
from stoplog.policy.applied import Applied
from stoplog.policy.policy import Policy
from stoplog.records.clock import DAY
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.limits import ID_CHARACTERS
from stoplog.records.log import DUPLICATE, Record
from stoplog.records.money import Spend
from stoplog.rules.context import Subject
from stoplog.storage.local_rows import LocalRows
from stoplog.web.index import Index
from stoplog.web.log import Follower, Log

_LOOKS_BACK = 32 * DAY  # so that a month's spend is whole

log = logging.getLogger("stoplog")


class Watcher:
    """`on_held` is told of each call that is held from now on."""

    def __init__(self, source: Log, on_held: Callable[[OpenAsk], None]) -> None:
        self.index = Index()
        self.applied: list[Applied] = []
        self.obstacle: str | None = "waiting for the log"  # why what it shows may be behind
        self._source, self._on_held, self._began = source, on_held, wall_clock()
        self._asks = OpenAsks()
        self._pricers: dict[str | None, Candidate] = {}
        self._rememberers: dict[str | None, Candidate | None] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        """Once it has started, this does nothing."""
        if self._thread.ident is None:
            self._thread.start()

    def held(self) -> list[OpenAsk]:
        with self.index.lock:
            return self._asks.unexpired(self.applied[-1].policy.approval_ttl, wall_clock()) if self.applied else []

    def remembered(self, session: str) -> list[dict[str, Any]]:
        with self.index.lock:
            found = Session(self._memory_rows, part(session[:ID_CHARACTERS]))
            return remembered(self.applied[-1].policy, found) if self.applied else []

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(5)

    def _run(self) -> None:
        with LocalRows() as self._rows, LocalRows() as self._memory_rows:
            told = False
            while not self._stopping.is_set():
                try:
                    following = self._connect()
                except KafkaError as error:
                    if not told:
                        log.warning("%s Waiting for it.", error)
                    told = True
                    time.sleep(0.5)
                    continue
                try:
                    self._follow(following)
                except Exception as error:  # an exception's own words could quote an event
                    cause = str(error) if isinstance(error, KafkaError) else type(error).__name__
                    self.obstacle = f"no longer following the topics: {cause}"
                    log.error("The console is %s", self.obstacle)
                following.close()
                return

    def _connect(self) -> Follower:
        self.applied = self._source.policies()
        ttl = self.applied[-1].policy.approval_ttl if self.applied else 0
        return self._source.follow(wall_clock() - max(_LOOKS_BACK, ttl))

    def _follow(self, following: Follower) -> None:
        while not self._stopping.is_set():
            pairs = following.take()
            self.applied = max(self.applied, following.policies(), key=len)
            for start in range(0, len(pairs), 50):  # requests get the lock in between
                with self.index.lock:
                    for event, record in pairs[start : start + 50]:
                        self._take(event, record, following.partitions)
                    self.index.commit()
                    self._memory_rows.spill()
                self._rows.spill()
            self.obstacle = "reading the history" if following.is_behind and self.obstacle else None

    def _take(self, event: Record, record: Record, partitions: int) -> None:
        if record.header(DUPLICATE) is not None:
            return
        decision, fields = decode_decision(record.value or b""), fields_of(event.value)
        subject = self.index.subject_of(decision.session or "")
        if decision.seq is not None:
            stated = fields | (decision.obligations or {})
            own = () if fields["type"] == "approval" else Subject.__struct_fields__  # an approval is the approver's
            lasting = {name: stated[name] for name in own if stated.get(name) is not None}
            subject = msgspec.structs.replace(subject, **lasting)
        self.index.add(fields, decision, subject)
        if decision.seq is not None and fields["type"] == "usage":
            self.index.add_spend(decision, subject, self._added_by(event, fields | {"model": subject.model}, decision))
        if decision.seq is not None and (rememberer := self._rememberer(decision.policy)):
            rememberer.beside(event, decision, partitions)
        if held := self._asks.observe(decision, record):
            held.event = event.value
            if record.time >= self._began:
                self._on_held(held)

    def _rememberer(self, digest: str | None) -> Candidate | None:
        """The kernel fills the memories again, under a policy that has any."""
        if digest not in self._rememberers:
            if digest not in {each.policy.digest for each in self.applied}:
                self.applied = self._source.policies()
            policy = next((each.policy for each in self.applied if each.policy.digest == digest), None)
            has_any = policy is not None and policy.memories.kept
            self._rememberers[digest] = (
                Candidate(policy, self._memory_rows, {digest: policy}) if policy and has_any else None
            )
        return self._rememberers[digest]

    def _added_by(self, event: Record, usage: dict[str, Any], decision: Decision) -> Spend:
        """The kernel does the sum, under the recorded prices and no rules."""
        if decision.policy not in self._pricers:
            written = next((each.policy.written for each in self.applied if each.policy.digest == decision.policy), {})
            prices = Policy.from_mapping({"rules": [], "models": written.get("models", {}), "session_ttl": "99999d"})
            self._pricers[decision.policy] = Candidate(prices, self._rows)
        name = part(decision.session or "")
        before = Session(self._rows, name).spend
        self._pricers[decision.policy].alone(msgspec.json.encode(usage | {"time": decision.time}), decision.facts)
        after = Session(self._rows, name).spend
        return Spend(input_tokens=after.tokens - before.tokens, cost=after.cost - before.cost)
