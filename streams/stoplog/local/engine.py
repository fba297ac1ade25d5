"""The kernel over the local log. It decides as the worker of a single partition does."""

import logging
import os
import threading
from collections import deque
from functools import partial
from itertools import islice
from pathlib import Path

from stoplog import __version__
from stoplog.callers.open_asks import OpenAsks
from stoplog.facts.fetching import Scores, with_slow_facts
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.history.log.journal import Journal
from stoplog.history.log.source import Topic
from stoplog.host.clock import wall_clock
from stoplog.kafka.policies import usable
from stoplog.kernel.decide import Kernel
from stoplog.kernel.erasures import Erasures
from stoplog.kernel.expiry import sweep
from stoplog.kernel.overrides import NO_OVERRIDES
from stoplog.kernel.rows import HEAD, POSITION, SHARE, Position
from stoplog.local.commits import Commits
from stoplog.policy.applied import Applied, Changes, Origin, changes, stored_form
from stoplog.policy.policy import Policy
from stoplog.records.clock import MILLISECOND
from stoplog.records.decisions import Decision
from stoplog.records.intake import names_in
from stoplog.records.log import DUPLICATE, ENGINE, OFFSET, PARTITION, Headers, Record
from stoplog.records.placement import Arrival

_SWEPT = 200  # rows of each table at a time

log = logging.getLogger("stoplog")


class Engine:
    """Threads may share one."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.folder, self._commits = folder, Commits(folder, most_bytes)
        self._rows = rows = self._commits.rows
        self._facts = LiveFacts(shares_in(rows), wall_clock)
        self._kernel = Kernel(rows, rows, self._facts)
        self._position: Position = rows.get(POSITION) or Position()
        self._kernel.watermark = self._position.watermark
        self._swept = {HEAD: HEAD, SHARE: SHARE}
        self.lock, self.asks = threading.RLock(), OpenAsks(10_000)
        self.applied = usable(self.journal().read("policies", 0))
        self.overrides = list(self.journal().read("overrides", 0))
        self._kernel.overrides = NO_OVERRIDES.after(self.overrides) if self.overrides else NO_OVERRIDES
        self._erasures = Erasures(self.overrides)
        self._erase()  # it may have been killed in the middle
        self.listeners: list[deque[tuple[Record, Record]]] = []

    def journal(self, newest: int | None = None) -> Journal:
        with self.lock:
            return Journal(self._commits.log, newest)

    def ends(self) -> dict[Topic, int]:
        at = self._position
        return {
            "events": at.offset,
            "decisions": at.offset,
            "policies": at.policy + 1,
            "overrides": len(self.overrides),
        }

    def apply(self, policy: Policy, origin: Origin) -> tuple[int, Changes | None]:
        with self.lock:
            before = self.applied[-1].policy if self.applied else None
            if before is not None and before.digest == policy.digest:
                return self.applied[-1].offset, None
            self._position.policy += 1
            offset, now = self._position.policy, self._now()
            self._commit(
                [("policies", Record(0, offset, now, None, [], stored_form(policy, seed=False, origin=origin)))]
            )
            self.applied = [*self.applied, Applied(offset, now, policy, False, origin)]
            return offset, changes(before, policy)

    def adopt(self, order: bytes) -> int:
        """Returns the record's offset."""
        with self.lock:
            record = Record(0, self._kernel.overrides.read, self._now(), None, [], order)
            self._commit([("overrides", record)])
            self.overrides, self._kernel.overrides = [*self.overrides, record], self._kernel.overrides.after([record])
            self._erasures.take([record])
            self._erase()
            return record.offset

    def heads(self) -> list[tuple[bytes, bytes]]:
        with self.lock:
            return list(self._rows.heads())

    def trim(self, start: int) -> None:
        with self.lock:
            self._commits.remove(self._position.offset, start, self._erasures)

    def _erase(self) -> None:
        erasures = self._erasures
        if erasures.read > self._position.erased:
            self._rows.erase(erasures.state_to_delete(self._position.erased, erasures.read))
            self._commit([])
            self.trim(0)
            self._position.erased = erasures.read
            self._commit([])

    def decide(self, raw: bytes) -> Decision:
        """There must be a policy. The decision is on disk when this returns."""
        return with_slow_facts(partial(self._decide, raw))

    def _decide(self, raw: bytes, fetched: Scores) -> Decision:
        session = names_in(raw)[1]
        key = None if session is None else session.encode()
        with self.lock:
            offset, now, self._facts.fetched = self._position.offset, self._now(), fetched
            answer = self._kernel.decide(self.applied[-1].policy, raw, Arrival(key, 0, 1, now))
            self._position.offset += 1
            headers: Headers = [(OFFSET, b"%d" % offset), (PARTITION, b"0"), (ENGINE, __version__.encode())]
            headers += [(DUPLICATE, b"1")] * answer.duplicate
            event, decision = Record(0, offset, now, key, [], raw), Record(0, offset, now, key, headers, answer.encoded)
            self._commit([("events", event), ("decisions", decision)])
            if not answer.duplicate and (answer.decision.verdict == "ask" or answer.decision.resolves):
                self.asks.observe(answer.decision)
            for listener in self.listeners:
                listener.append((event, decision))
            return answer.decision

    def sweep(self) -> None:
        with self.lock:
            for letter, after in self._swept.items():
                keys = [key for key in islice(self._rows.db.keys(from_key=after), _SWEPT) if type(key) is bytes]
                self._swept[letter] = keys[-1] if len(keys) == _SWEPT and keys[-1][:1] == letter else letter
                for key in keys:
                    sweep(self._kernel, key)
            if self._rows.dirty:
                self._commit([])

    def close(self) -> None:
        self.lock.acquire()  # for good: a request that is still under way must not touch the closed store
        self._commits.close()

    def _now(self) -> int:
        """In whole milliseconds and never backwards, as a broker's stamps are."""
        return max(wall_clock() // MILLISECOND * MILLISECOND, self._kernel.watermark)

    def _commit(self, records: list[tuple[Topic, Record]]) -> None:
        self._position.watermark = self._kernel.watermark
        self._rows[POSITION] = self._position
        try:
            self._commits.commit(records)
        except Exception as error:  # RocksDB raises nothing narrower
            log.error("The engine ends, since it cannot write: %s", error)
            os._exit(1)
