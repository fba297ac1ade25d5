"""A partition's state in memory, and the commit on which every guarantee rests."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from stoplog.host.clock import wall_clock
from stoplog.kernel import expiry
from stoplog.kernel.decide import Kernel
from stoplog.kernel.overrides import Overrides
from stoplog.kernel.rows import ADOPTION, ASKS, HEAD, POSITION, SHARE, Adoption, Position, decode_row
from stoplog.kernel.situation import EncodedDecision
from stoplog.policy.applied import Applied
from stoplog.records.limits import KEY_BYTES
from stoplog.records.placement import Arrival
from stoplog.rules.questions import Facts
from stoplog.storage.cache import CachedRows, Encoded
from stoplog.storage.store import Store

_MOST_SWEPT = 5_000  # rows in one transaction


class Decided(NamedTuple):
    offset: int
    key: bytes | None
    value: bytes
    duplicate: bool
    reply_to: Sequence[str]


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

    def __init__(self, sessions: Store, budgets: Store, facts: Facts, cache_bytes: int) -> None:
        self._stores = sessions, budgets
        self.sessions = CachedRows(sessions.get, cache_bytes * 3 // 4)
        self.budgets = CachedRows(budgets.get, cache_bytes // 4)
        self.position: Position = self.sessions.get(POSITION) or Position()
        self.kernel = Kernel(self.sessions, self.budgets, facts)
        self.kernel.watermark = self.position.watermark
        self.adopted: int = (self.budgets.get(ADOPTION) or Adoption()).read
        self.pending: list[Decided] = []
        self.pending_bytes = 0
        self._swept = {HEAD: b"", SHARE: b""}

    def adopt(self, overrides: Overrides) -> None:
        """The row is committed after every decision that was made before, so whoever sees it has seen the last."""
        if overrides.read != self.adopted and not overrides.is_stale:
            self.adopted = overrides.read
            self.budgets[ADOPTION] = Adoption(overrides.read)
        self.kernel.overrides = overrides

    def decide(self, applied: Applied, offset: int, value: bytes | None, arrival: Arrival) -> EncodedDecision:
        """May raise `Suspended`, and is then to be called again for the same event."""
        position = self.position
        if offset < position.offset or applied.offset < position.policy:
            raise AssertionError(f"offset {offset} under policy {applied.offset} lies behind {position}")
        answer = self.kernel.decide(applied.policy, value, arrival)
        position.offset, position.policy = offset + 1, applied.offset
        # A key too long to be a session could push the decision's record past what Kafka takes.
        key = arrival.key if arrival.key is None or len(arrival.key) <= KEY_BYTES else None
        reply_to = answer.listeners if arrival.reply_to is None else (arrival.reply_to, *answer.listeners)
        self.pending.append(Decided(offset, key, answer.encoded, answer.duplicate, reply_to))
        self.pending_bytes += len(answer.encoded) + len(value or b"")
        return answer

    @property
    def has_changes(self) -> bool:
        return bool(self.pending or self.sessions.dirty or self.budgets.dirty)

    async def commit(self, publish: Callable[[Batch], Awaitable[Reached]]) -> tuple[Batch, Reached]:
        """One at a time. Deciding may go on while it waits."""
        # 1. Cut the batch between two events, so that its decisions, rows and position agree.
        self.position.watermark = self.kernel.watermark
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
        now = self.kernel.watermark
        for letter, store in zip((HEAD, SHARE), self._stores, strict=True):
            rows = store.scan(letter, self._swept[letter], most)
            self._swept[letter] = rows[-1][0] if len(rows) == most else b""
            for key, value in rows:
                row = decode_row(key, value)  # a first look that leaves the cache alone
                if row.sweep_at < now or (letter == HEAD and (row.held or row.retired)):
                    expiry.sweep(self.kernel, key)
                    if len(self.sessions.dirty) > _MOST_SWEPT:
                        self._swept[letter] = key
                        break
