"""A partition's state in memory, and the commit on which every guarantee rests."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import astuple

from stoplog.facts.fetching import Scores
from stoplog.facts.live import LiveFacts
from stoplog.host.clock import wall_clock
from stoplog.kernel.decide import Inputs, Kernel, overloaded
from stoplog.kernel.erasures import is_persons, sessions_among
from stoplog.kernel.expiry import Sweeper
from stoplog.kernel.overrides import NO_OVERRIDES, Overrides
from stoplog.kernel.rows import (
    ADOPTION,
    ASKS,
    HEAD,
    PARKED,
    POSITION,
    SHARE,
    Adoption,
    Parked,
    PartitionProgress,
    decode_row,
)
from stoplog.kernel.session import Session
from stoplog.kernel.situation import EncodedDecision
from stoplog.policy.applied import Applied
from stoplog.records.limits import KEY_BYTES, ROWS_CLEARED_PER_SWEEP
from stoplog.records.placement import Arrival
from stoplog.storage.cache import CachedRows, Encoded
from stoplog.storage.store import Store

_MOST_SWEPT = 5_000  # rows in one transaction


class Decided(NamedTuple):
    offset: int
    key: bytes | None
    value: bytes
    duplicate: bool
    reply_to: Sequence[str]
    received: int = 0
    was_parked: bool = False
    waiting: int | None = None  # the oldest event that was still parked


class Batch(NamedTuple):
    decisions: list[Decided]
    sessions: Encoded  # the position is its last row
    budgets: Encoded


class Reached(NamedTuple):
    """The offset of a batch's last row in each changelog."""

    sessions: int
    budgets: int | None


class PartitionState:
    """Decides ahead of what is committed. After any failure it must be thrown away: it may be ahead of Kafka."""

    def __init__(self, sessions: Store, budgets: Store, facts: LiveFacts, cache_bytes: int) -> None:
        self._stores = sessions, budgets
        self.sessions = CachedRows(sessions.get, cache_bytes * 3 // 4)
        self.budgets = CachedRows(budgets.get, cache_bytes // 4)
        self.position: PartitionProgress = self.sessions.get(POSITION) or PartitionProgress()
        self._kernel, self.facts, self.overrides = Kernel(self.sessions, self.budgets), facts, NO_OVERRIDES
        self.adopted: int = (self.budgets.get(ADOPTION) or Adoption()).read
        # By offset, oldest first: the highest append time when each was read, by which its rows expire.
        self.parked: dict[int, int] = dict(
            astuple(decode_row(*row)) for row in sessions.scan(PARKED, b"", self.position.parked)
        )
        self.pending: list[Decided] = []
        self.pending_bytes = 0
        self._sweeper = Sweeper(self._kernel, sessions.walk, budgets.walk)

    def adopt(self, overrides: Overrides) -> None:
        """The row is committed after every decision that was made before, so whoever sees it has seen the last."""
        if overrides.read != self.adopted and not overrides.is_stale:
            self.adopted = overrides.read
            self.budgets[ADOPTION] = Adoption(overrides.read)
        self.overrides = overrides

    @property
    def first_undecided(self) -> int:
        return next(iter(self.parked), self.position.offset)

    def decide(
        self, applied: Applied, offset: int, value: bytes | None, arrival: Arrival, fetched: Scores | None = None
    ) -> EncodedDecision:
        """For the next event, or a parked one. It may raise `Suspended` or `TooHeavy`, and has then changed nothing."""
        self._check_order(applied, self.position.offset if offset in self.parked else offset)
        facts = self.facts._replace(fetched=fetched) if fetched else self.facts
        watermark = self.parked.get(offset, self.position.watermark)  # so it meets the rows that it would in its turn
        answer = self._kernel.decide(Inputs(applied.policy, value, facts, arrival, watermark, self.overrides))
        self.record(applied, offset, value, arrival, answer)
        return answer

    def record(
        self, applied: Applied, offset: int, value: bytes | None, arrival: Arrival, answer: EncodedDecision
    ) -> None:
        """A decision whose rows have been written."""
        if was_parked := offset in self.parked:
            self.unpark(offset)
        else:
            self.position.offset, self.position.watermark = offset + 1, max(self.position.watermark, arrival.received)
        self.position.policy = applied.offset
        # A key too long to be a session could push the decision's record past what Kafka takes.
        key = arrival.key if arrival.key is None or len(arrival.key) <= KEY_BYTES else None
        reply_to = answer.listeners if arrival.reply_to is None else (arrival.reply_to, *answer.listeners)
        waiting = self.first_undecided if self.parked else None
        self.pending.append(
            Decided(offset, key, answer.encoded, answer.duplicate, reply_to, arrival.received, was_parked, waiting)
        )
        self.pending_bytes += len(answer.encoded) + len(value or b"")

    def refuse(
        self, applied: Applied, offset: int, value: bytes | None, arrival: Arrival, is_its_own: bool
    ) -> EncodedDecision:
        """The next event, for which there is no room among the parked ones."""
        answer = overloaded(applied.policy, value, is_its_own)
        self.record(applied, offset, value, arrival, answer)
        return answer

    def park(self, offset: int, received: int) -> None:
        """Passes the next event by. The row is committed with the position, so every later owner decides it too."""
        self.parked[offset] = self.position.watermark = max(self.position.watermark, received)
        self.sessions[PARKED + offset.to_bytes(8)] = Parked(offset, self.position.watermark)
        self.position.offset = offset + 1

    def skip(self, offset: int) -> None:
        """The next event, or a parked one, was erased before its turn. It gets no decision, which would name it."""
        if offset in self.parked:
            self.unpark(offset)
        else:
            self.position.offset = offset + 1
            self.sessions[POSITION] = self.position

    def unpark(self, offset: int) -> None:
        del self.parked[offset]
        del self.sessions[PARKED + offset.to_bytes(8)]

    def _check_order(self, applied: Applied, offset: int) -> None:
        if offset < self.position.offset or applied.offset < self.position.policy:
            raise AssertionError(f"offset {offset} under policy {applied.offset} lies behind {self.position}")

    @property
    def has_changes(self) -> bool:
        return bool(self.pending or self.sessions.dirty or self.budgets.dirty)

    async def commit(self, publish: Callable[[Batch], Awaitable[Reached]]) -> tuple[Batch, Reached]:
        """One at a time. Deciding may go on while it waits."""
        # 1. Cut the batch between two events, so that its decisions, rows and position agree.
        self.position.parked = len(self.parked)
        self.sessions[POSITION] = self.position
        batch = Batch(self.pending, self.sessions.cut(), self.budgets.cut())
        self.pending, self.pending_bytes = [], 0
        # 2. Kafka first, all in one transaction.
        reached = await publish(batch)
        # 3. Only then RocksDB, which so never holds what Kafka does not. Recovery mends a crash before or between.
        sessions, budgets = self._stores
        now = wall_clock()
        sessions.write(batch.sessions.items(), reached.sessions, now)
        if reached.budgets is not None:
            budgets.write(batch.budgets.items(), reached.budgets, now)
        return batch, reached

    def erase(self, hashes: Collection[str]) -> Iterator[None]:
        """Deletes those sessions' rows, and yields after each small step. All that it has decided must be committed."""
        after = b""
        while rows := self._stores[0].scan(HEAD, after, _MOST_SWEPT):
            after = rows[-1][0]
            for session in sessions_among(self.sessions, (key for key, _ in rows), hashes):
                while self.sessions.get(HEAD + session.name) is not None:
                    Session(self.sessions, session.name).erase(ROWS_CLEARED_PER_SWEEP)  # a sweep may have come between
                    yield
            yield

    def erase_totals(self, people: Collection[str]) -> Iterator[None]:
        """As `erase`, for those users' own accounts. Their workspaces' totals stay."""
        after = b""
        while people and (rows := self._stores[1].scan(SHARE, after, _MOST_SWEPT)):
            after = rows[-1][0]
            for key in (key for key, _ in rows if is_persons(key, people)):
                del self.budgets[key]
            yield

    def note_erased(self, read: int) -> None:
        self.position.erased = read
        self.sessions[POSITION] = self.position

    def mark_fresh(self) -> None:
        """Notes that the stores are up to date, although nothing has been written to them."""
        for store in self._stores:
            store.write((), store.mark.offset - 1, wall_clock())

    def count_held_calls(self) -> int:
        """As committed, and of at most a thousand sessions."""
        rows = self._stores[0].scan(ASKS, b"", 1_000)
        return sum(len(decode_row(key, value).open) for key, value in rows)

    def sweep(self, most: int) -> None:
        """Looks at the next rows of each table, and deletes what has expired."""
        now = self.parked.get(self.first_undecided, self.position.watermark)
        self._sweeper.sweep(now, most, lambda: len(self.sessions.dirty) > _MOST_SWEPT)
