"""Following the log into the index, with the held calls, the policies and the overrides."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from stoplog.client.open_asks import OpenAsk
from stoplog.gateway.index import erasing
from stoplog.gateway.index.adding import DAYS_KEPT, DecisionIndexer, IndexedEvent
from stoplog.gateway.index.asks import AskIndex, EndedAsk
from stoplog.gateway.index.database import Database
from stoplog.gateway.index.meter import BudgetRise, Meter
from stoplog.gateway.log import Follower, Log
from stoplog.gateway.names import ShownNames
from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.views.replays import KeptReplays
from stoplog.host.clock import wall_clock
from stoplog.kafka.connection import PATIENCE, KafkaError, Unreachable
from stoplog.kernel.erasures import Erasures
from stoplog.kernel.overrides import Adopted, Overrides
from stoplog.policy.applied import Applied
from stoplog.policy.policy import Policy
from stoplog.records.clock import DAY, HOUR, MINUTE, SECOND
from stoplog.records.log import Record
from stoplog.records.overrides import Erasure, Halt, order_in

STUCK_AFTER = 60.0  # seconds in which the index has only failed

_BATCH = 500  # events; requests get the lock in between
_LOOK_EVERY = 3.0  # seconds. Only by asking where the log ends does it learn of an outage

log = logging.getLogger("stoplog")


class Listener(Protocol):
    """It is told only of what happens from the watcher's start on."""

    def held(self, ask: OpenAsk, policy: Policy | None) -> None:
        """At each decision that shows the ask."""

    def answered(self, answer: dict[str, Any]) -> None: ...

    def halted(self, halt: Adopted) -> None: ...

    def spent(self, rise: BudgetRise, overrides: Overrides) -> None: ...


class IndexScope(NamedTuple):
    """How much is indexed. The held calls always are. A command that reads Kafka itself needs little."""

    since: int | None = None
    keeps: Callable[[IndexedEvent], bool] = lambda seen: True
    meters: bool = True


class Watcher:
    def __init__(
        self, source: Log, listener: Listener | None = None, folder: Path | None = None, reach: IndexScope | None = None
    ) -> None:
        """With a folder, the index lasts."""
        self.applied: list[Applied] = []
        self.overrides = RecordedOverrides()
        self.names, self._erasures, self.replays = ShownNames(), Erasures(), KeptReplays()
        self.erased = 0  # it rises with each erasure, so that an open page knows to drop what it shows
        self.obstacle: str | None = "waiting for the log"  # why what it shows may be behind
        self.failure: KafkaError | None = None
        self._failing_since: float | None = None
        self._is_damaged = False
        self.opened = threading.Event()  # once it has `database`, `asks` and `meter`
        self._source, self._listener, self._folder, self._reach = source, listener, folder, reach or IndexScope()
        self._began, self._caught_up_to, self._wanted_to = wall_clock(), 0.0, 0.0
        self._pruned_at = self._began - HOUR + MINUTE  # not while the first requests come
        self._moved, self._stopping = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        """Once it has started, this does nothing."""
        if self._thread.ident is None:
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(5)

    def catch_up(self, patience: float | None = PATIENCE) -> bool:
        """Waits until all that has been decided by now is in the index."""
        self._wanted_to = now = time.monotonic()
        with self._moved:
            self._moved.wait_for(lambda: self._caught_up_to >= now or self.failure is not None, patience)
        return self._caught_up_to >= now

    @property
    def lag(self) -> float:
        """Seconds since the newest moment up to which the index has everything, or since its start."""
        return time.monotonic() - self._caught_up_to if self._caught_up_to else (wall_clock() - self._began) / SECOND

    @property
    def is_stuck(self) -> bool:
        return self._failing_since is not None and time.monotonic() - self._failing_since > STUCK_AFTER

    @property
    def policy(self) -> Policy | None:
        return self.applied[-1].policy if self.applied else None

    def held(self) -> list[OpenAsk]:
        if self.policy is None or not self.opened.is_set():
            return []
        with self.database.lock:
            return self.asks.open.unexpired(self.policy.approval_ttl, wall_clock())

    def erase(self, orders: list[Record]) -> None:
        """Given records of the overrides, with no gap after those that it has had."""
        with self.database.lock:
            self._erasures.take(orders)
            erasing.erase(self.database, self.asks, self.meter, self._erasures)
            ends = (each.offset + 1 for each in orders if isinstance(order_in(each.value), Erasure))
            if (erased := max(ends, default=0)) > self.erased:
                self.erased, self.replays = erased, KeptReplays()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                following = self._connect()
                try:
                    self._follow(following)
                finally:
                    following.close()
            except KafkaError as error:
                if self.failure is None:
                    log.warning("%s Waiting for it.", error)
                self._report(error)
                time.sleep(0.5)
            except Exception as error:  # an exception's own words could quote an event
                self._recover(error)
        return self.database.close() if self.opened.is_set() else None

    def _recover(self, error: Exception) -> None:
        """A batch and its positions are one transaction, so the next try reads again just what was lost."""
        cause = getattr(error, "sqlite_errorname", type(error).__name__)
        if self._failing_since is None:
            self._failing_since = time.monotonic()
            log.error("The index cannot follow the log (%s). The gateway keeps trying.", cause)
        self._is_damaged |= type(error) is sqlite3.DatabaseError  # a full disk is its subclass OperationalError
        self._report(Unreachable(f"The index cannot follow the log ({cause}). Check the gateway's disk."))
        self._stopping.wait(0.5)

    def _report(self, failure: KafkaError | None) -> None:
        with self._moved:
            self.failure = failure
            if failure is not None:
                self.obstacle = str(failure)
            self._moved.notify_all()

    def _connect(self) -> Follower:
        self.applied = self._source.policies()
        orders = self._source.overrides()
        if not self.opened.is_set():
            name = self._source.source().extent.topic_id.replace("/", "_") if self._folder else ""
            self.database = Database(self._folder and self._folder / name)
        with self.database.lock:  # after a failure, what is in memory may be ahead of the file
            if self._is_damaged:
                self.database.empty()
                self._is_damaged = False
            self._adder, self.asks = DecisionIndexer(self.database, self._reach.keeps), AskIndex(self.database)
            self.meter = Meter(self.database, self._policy_of)
            self.erase(orders)  # before anything is shown
        self.opened.set()
        asks_since = wall_clock() - (self.policy.approval_ttl if self.policy else 0)
        since = wall_clock() - DAYS_KEPT * DAY if self._reach.since is None else self._reach.since
        with self.database.lock:
            positions = self._adder.positions()
        return self._source.follow(min(since, asks_since), positions)

    def _follow(self, following: Follower) -> None:
        looked_at = 0.0
        self.obstacle = "reading the history"
        self._report(None)
        while not self._stopping.is_set():
            now = time.monotonic()
            if looked_at <= self._caught_up_to and (self._wanted_to > looked_at or now - looked_at > _LOOK_EVERY):
                following.look_ahead()
                looked_at = now
            pairs = following.take()
            self.applied = max(self.applied, following.policies(), key=len)
            self._adopt(following.overrides())
            for start in range(0, len(pairs), _BATCH):
                self._take(pairs[start : start + _BATCH])
            if not following.is_behind:
                self.obstacle, self._caught_up_to, self._failing_since = None, looked_at, None
                self._report(None)
                self._prune()
            elif now - looked_at > _LOOK_EVERY:
                self.obstacle = "reading the history"

    def _adopt(self, records: list[Record]) -> None:
        before = self.overrides.latest
        self.overrides.take(records)
        if self._listener and self.overrides.latest is not before:
            for each in self.overrides.latest.standing:
                if type(each.override) is Halt and each.time >= self._began and each not in before.standing:
                    self._listener.halted(each)
        if self.overrides.latest is not before:
            self.erase(records)

    def _take(self, pairs: list[tuple[Record, Record]]) -> None:
        with self.database.lock, self.database.db:
            shown = [pair for pair in pairs if not self._erasures.hides("events", pair[0])]
            batch = self._adder.add(shown, self.policy.session_ttl if self.policy else 0)
            self._adder.reached(pairs)
            asks = [ask for seen in batch if (ask := self.asks.take(seen)) and seen.record.time >= self._began]
            rises = self.meter.take(batch) if self._reach.meters else []
        self._failing_since = None
        if self._listener:
            for ask in asks:
                if isinstance(ask, EndedAsk):
                    self._listener.answered(ask.described)
                else:
                    self._listener.held(ask, self.policy)
            for rise in rises:
                if rise.seen.record.time >= self._began:
                    self._listener.spent(rise, self.overrides.latest)

    def _policy_of(self, digest: str | None) -> Policy | None:
        if digest not in {each.policy.digest for each in self.applied}:
            self.applied = self._source.policies()
        return next((each.policy for each in self.applied if each.policy.digest == digest), None)

    def _prune(self) -> None:
        now = wall_clock()
        if self._reach.since is None and now - self._pruned_at > HOUR:
            self._pruned_at = now  # first, so that a failure here holds up nothing else
            with self.database.lock, self.database.db:
                self._adder.prune(now)
                self.meter.prune(now)
                self.asks.prune(now - (self.policy.approval_ttl if self.policy else 0) - DAY)
