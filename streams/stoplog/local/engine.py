"""The kernel over the local log. It decides as the worker of a single partition does."""

import contextlib
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from stoplog import __version__
from stoplog.client.open_asks import OpenAsks
from stoplog.facts.fetching import Scores, with_slow_facts
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.history.log.archive import record_in
from stoplog.history.log.journal import Journal
from stoplog.history.log.source import Topic
from stoplog.host import places
from stoplog.host.clock import wall_clock
from stoplog.host.obstacles import obstacle_in
from stoplog.kafka.policies import usable
from stoplog.kernel.decide import Inputs, Kernel
from stoplog.kernel.erasures import Erasures
from stoplog.kernel.expiry import Sweeper
from stoplog.kernel.overrides import NO_OVERRIDES
from stoplog.kernel.rows import POSITION, UnreadableRow
from stoplog.kernel.situation import EncodedDecision
from stoplog.local.commits import Commits, create_log
from stoplog.local.notices import Notices
from stoplog.local.rebuilding import replay_into
from stoplog.policy.applied import Applied, Changes, Origin, changes, stored_form
from stoplog.policy.policy import Policy
from stoplog.records.clock import MILLISECOND
from stoplog.records.decisions import Decision, decode_outline
from stoplog.records.intake import names_in
from stoplog.records.log import DUPLICATE, ENGINE, OFFSET, PARTITION, Headers, Record
from stoplog.records.placement import Arrival
from stoplog.storage.follower_store import FollowerStore
from stoplog.storage.opening import UnopenedStore
from stoplog.storage.store import DamagedStore

_SWEPT = 200  # rows of each table at a time
_PAIR: tuple[Topic, ...] = ("events", "decisions")
_Uncommitted = tuple[Record, Record, EncodedDecision]  # an event, and its decision in two forms


class Engine:
    """Threads may share one. After a failure of its files it calls `on_failure`, and must not be used again."""

    def __init__(
        self, folder: Path, most_bytes: float = math.inf, on_failure: Callable[[Exception], None] = lambda error: None
    ) -> None:
        self.folder, self.most_bytes, self._on_failure = folder, most_bytes, on_failure
        self.lock, self.asks, self.notices = threading.RLock(), OpenAsks(10_000), Notices(folder)
        self.listeners: list[deque[tuple[Record, Record]]] = []
        self._uncommitted: list[_Uncommitted] | None = None
        if not (folder / "rows").exists() and not (folder / "log").exists():
            create_log(folder)
        try:
            self._open()
        except (UnopenedStore, DamagedStore) as error:
            if obstacle_in(error, folder):
                raise
            aside = (folder / "rows").rename(self.notices.place_aside(folder / "rows"))
            self.notices.report(f"The engine's damaged store has been moved to {aside}.", is_loss=False)
            self._open()

    def _open(self) -> None:
        self._rows = rows = FollowerStore(self.folder / "rows", cache_bytes=4 << 20)
        try:
            if not rows.store.is_whole():
                raise DamagedStore("some of its files are missing")
            self._commits = Commits(self.folder, rows, self.notices)
            self._kernel = Kernel(rows, rows)
            self._sweeper = Sweeper(self._kernel, rows.store.walk, rows.store.walk)
            if old := rows.get(POSITION):  # where the first format kept its progress
                rows.progress.positions, rows.progress.erased = {0: (old.offset, old.offset)}, old.erased
                rows.progress.watermark = old.watermark
                del rows[POSITION]
            log = Journal(self._commits.log)
            self.applied, self.overrides = usable(log.read("policies", 0)), list(log.read("overrides", 0))
            self._in_force = NO_OVERRIDES.after(self.overrides) if self.overrides else NO_OVERRIDES
            self._erasures = Erasures(self.overrides)
            self._erase()  # it may have been killed in the middle
            self._catch_up()
        except BaseException:
            rows.close()
            raise

    def _catch_up(self) -> None:
        """For a store that is new, or has lost its newest commits."""
        progress, ends = self._rows.progress, self._commits.ends
        first, end = progress.positions.get(0, (0, 0))[0], max(ends["events"], ends["decisions"])
        if first < end:
            self.notices.state("rebuilding", "The engine is rebuilding its state from its log. Try again in a minute.")
            rest = Journal(self._commits.log, start=max(first, self._commits.start))
            missed = replay_into(self._rows, rest)
            ends["events"] = ends["decisions"] = end
            progress.positions[0] = end, end
            text = "The engine's state was damaged or missing, and has been rebuilt from the log."
            if first < self._commits.start:
                text += " Budgets and sessions no longer count what happened before the log's oldest event."
            elif self._erasures.read and not first:
                text += " Budgets no longer count what erased sessions spent."
            text += f" {missed:,} of the log's decisions could not be counted." if missed else ""
            is_loss = not text.endswith("from the log.")
            self.notices.report(text + " Nothing was lost." * (not is_loss), is_loss=is_loss)
            self._commits.commit()
        self.notices.state("rebuilding", None)

    @contextlib.contextmanager
    def _using_files(self, *, locks: bool = True) -> Iterator[None]:
        with self.lock if locks else contextlib.nullcontext():
            try:
                yield
            except (UnreadableRow, OSError) as error:
                if isinstance(error, DamagedStore) and not obstacle_in(error, self.folder):
                    with contextlib.suppress(OSError):  # without this file, the next start puts the store aside
                        (self.folder / "rows/CURRENT").rename(self.folder / places.CONDEMNED)
                self._on_failure(error)
                raise

    def verify_store(self) -> None:
        """Reads all of it, since RocksDB finds damage only where it reads. Calls go on meanwhile."""
        with self._using_files(locks=False):
            deque(self._rows.store.between(b"", b"\xff"), 0)

    def doubt(self, damage: str) -> None:
        """For a reader that has met a damaged line."""
        with self._using_files():
            self._commits.check(("events", "decisions", "policies", "overrides"))

    def journal(self, newest: int | None = None) -> Journal:
        with self._using_files():
            self._commits.check()
            return Journal(self._commits.log, newest)

    def trimmed_asks(self, start: int) -> list[tuple[Record, Record]]:
        """The asks and answers from that offset on which have left the log, and may still matter."""
        with self._using_files():
            events, decisions = (self._commits.copies(each, start, self._commits.start) for each in _PAIR)
            by_offset = dict(events)
            return [(record_in(by_offset[at]), record_in(line)) for at, line in decisions if at in by_offset]

    def ends(self) -> dict[Topic, int]:
        return dict(self._commits.ends)

    def apply(self, policy: Policy, origin: Origin) -> tuple[int, Changes | None]:
        with self._using_files():
            before = self.applied[-1].policy if self.applied else None
            if before is not None and before.digest == policy.digest:
                return self.applied[-1].offset, None
            offset, now = self._commits.ends["policies"], _now()
            self._commits.commit(
                ("policies", Record(0, offset, now, None, [], stored_form(policy, seed=False, origin=origin)))
            )
            self.applied = [*self.applied, Applied(offset, now, policy, False, origin)]
            return offset, changes(before, policy)

    def adopt(self, order: bytes) -> int:
        """Returns the record's offset."""
        with self._using_files():
            record = Record(0, self._in_force.read, _now(), None, [], order)
            self._commits.commit(("overrides", record))
            self.overrides, self._in_force = [*self.overrides, record], self._in_force.after([record])
            self._erasures.take([record])
            self._erase()
            return record.offset

    def heads(self) -> list[tuple[bytes, bytes]]:
        with self._using_files():
            return list(self._rows.heads())

    def trim(self, start: int) -> None:
        with self._using_files():
            self._commits.check()
            self._commits.trim(start, self._may_be_open)
            self._rows.store.purge(0)

    def _may_be_open(self, decision: Record) -> bool:
        is_recent = bool(self.applied) and decision.time >= _now() - self.applied[-1].policy.approval_ttl
        return is_recent and decode_outline(decision.value or b"").concerns_an_ask

    def _erase(self) -> None:
        self._rows.erase(self._erasures, partial(self._commits.erase, self._erasures.hides))

    def decide(self, raw: bytes) -> Decision:
        """There must be a policy. Outside `one_commit`, the decision is on disk when this returns."""
        return with_slow_facts(partial(self._decide, raw))

    def _decide(self, raw: bytes, fetched: Scores) -> Decision:
        session = names_in(raw)[1]
        key = None if session is None else session.encode()
        with self.one_commit() as uncommitted:
            offset, now, progress = self._commits.ends["events"] + len(uncommitted), _now(), self._rows.progress
            facts, arrival = LiveFacts(shares_in(self._rows), wall_clock, fetched), Arrival(key, 0, 1, now)
            inputs = Inputs(self.applied[-1].policy, raw, facts, arrival, progress.watermark, self._in_force)
            answer = self._kernel.decide(inputs)
            progress.positions[0], progress.watermark = (offset + 1, offset + 1), max(progress.watermark, now)
            headers: Headers = [(OFFSET, b"%d" % offset), (PARTITION, b"0"), (ENGINE, __version__.encode())]
            headers += [(DUPLICATE, b"1")] * answer.duplicate
            event, decision = Record(0, offset, now, key, [], raw), Record(0, offset, now, key, headers, answer.encoded)
            uncommitted.append((event, decision, answer))
            return answer.decision

    @contextlib.contextmanager
    def one_commit(self) -> Iterator[list[_Uncommitted]]:
        """What is decided inside is on disk only at the end, so no such decision may be handed out before then."""
        with self.lock:
            if self._uncommitted is not None:
                yield self._uncommitted
                return
            with self._using_files():
                self._uncommitted = decided = list[_Uncommitted]()
                try:
                    yield decided
                except (UnreadableRow, OSError):
                    decided.clear()  # the rows may hold half of a decision, and the process ends
                    raise
                finally:
                    self._uncommitted = None
                    if decided:
                        self._commit(decided)

    def _commit(self, decided: list[_Uncommitted]) -> None:
        self._commits.commit(*(each for pair in decided for each in zip(_PAIR, pair[:2], strict=True)))
        for event, decision, answer in decided:
            if not answer.duplicate and (answer.decision.verdict == "ask" or answer.decision.resolves):
                self.asks.observe(answer.decision)
            for listener in self.listeners:
                listener.append((event, decision))
        if (start := self._commits.start_after_trimming(self.most_bytes)) > self._commits.start:
            self._commits.trim(start, self._may_be_open)

    def sweep(self) -> None:
        with self._using_files():
            self._commits.check()
            self._sweeper.sweep(self._rows.progress.watermark, _SWEPT)
            if self._rows.dirty:
                self._commits.commit()

    def close(self) -> None:
        self.lock.acquire()  # for good: a request that is still under way must not touch the closed store
        self._commits.commit()
        self._rows.close()


def _now() -> int:
    """In whole milliseconds, as a broker's stamps are. It follows a clock that is set back."""
    return wall_clock() // MILLISECOND * MILLISECOND
