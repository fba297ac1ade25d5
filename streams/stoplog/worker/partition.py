"""An owned partition's life: fence, recover, decide and commit, and after any failure start again."""

import asyncio
import contextlib
import logging
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from confluent_kafka import KafkaException

from stoplog.facts.live import LiveFacts
from stoplog.host.clock import wall_clock
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.topics import TABLES
from stoplog.kernel.rows import UnreadableRow
from stoplog.policy.applied import Applied
from stoplog.records.clock import MILLISECOND
from stoplog.records.heavy_work import refusing_heavy_work
from stoplog.records.limits import MIB
from stoplog.records.log import MASKED_HEADER
from stoplog.records.placement import Arrival
from stoplog.storage.store import DamagedStore
from stoplog.worker.feeds import ChangelogFeed, Feed, FeedKey, Fetched
from stoplog.worker.followers import Ledger, OverridesFollower, Policies
from stoplog.worker.metrics import Metrics
from stoplog.worker.parking import Parking, SlowWork
from stoplog.worker.replies import ReplyCopier
from stoplog.worker.state import Batch, PartitionState, Reached
from stoplog.worker.stores import TrustedStores
from stoplog.worker.writer import Barriers, PartitionWriter

T = TypeVar("T")

STUCK_AFTER = 30.0

_CACHE_BYTES = 48 * MIB  # for all partitions together
_BATCH_EVENTS, _BATCH_BYTES, _BATCH_ROWS = 2_000, 8 * MIB, 20_000
# Between the commits of a partition whose events overlap. Back to back, transactions take the cores from deciding.
_BUSY_PACE = 0.008
_TURN = 128  # events decided before other partitions get the loop
# Long enough for a worker that was paused to learn that it lost the partition, before it fences the new owner.
_RETRY_AFTER = 1.0
_HEARTBEAT = 600.0  # an idle partition writes barriers, so that its standbys can tell that they are up to date

log = logging.getLogger("stoplog")


class WorkerServices(NamedTuple):
    """What all partitions of a worker share."""

    connection: Connection
    partitions: int
    stores: TrustedStores
    barriers: Barriers
    policies: Policies
    overrides: OverridesFollower
    ledger: Ledger
    replies: ReplyCopier
    metrics: Metrics
    slow_work: SlowWork


class Partition:
    def __init__(self, number: int, services: WorkerServices) -> None:
        self.number, self._services = number, services
        self.feeds: dict[FeedKey, Feed] = {}
        self.obstacle: str | None = "recovering"  # why it decides nothing
        self.unrecovered = self.held_calls = self.parked = 0
        self.committed: int | None = None
        self._queue: deque[Sequence[Any]] = deque()
        self._accepted = 0
        self._arrived, self._changed, self._cut = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._committing = self._leaving = False
        self._threads = ThreadPoolExecutor(4, f"partition-{number}")  # its own: a slow broker holds up no other
        self._task = asyncio.create_task(self._live())

    def accept(self, fetched: Fetched) -> None:
        """From the agent. A fetch for an earlier life of the partition is dropped."""
        if fetched.feed in self.feeds.values():
            if fetched.start != self._accepted:
                raise AssertionError(f"partition {self.number} was handed {fetched.start}, not {self._accepted}")
            self._accepted = fetched.records[-1].offset + 1
            self._queue.append(fetched.records)
            self._arrived.set()

    def wake(self) -> None:
        """So that an idle partition adopts a new override too."""
        self._arrived.set()

    async def release(self, patience: float) -> None:
        """Lets what is decided commit. What cannot is safe to abandon: the next owner settles it."""
        self._leaving, self.feeds = True, {}
        deadline = time.monotonic() + patience
        while (self._committing or self._changed.is_set()) and time.monotonic() < deadline:
            await asyncio.sleep(0.002)
        self._task.cancel()
        await asyncio.wait([self._task])
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _live(self) -> None:
        told = None
        while True:
            try:
                writer, state = await self._recover()
                self._services.ledger.live[self.number] = state.budgets
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._decide(state))
                    tasks.create_task(self._commit(state, writer))
                    tasks.create_task(self._tidy(state))
            except Exception as error:
                cause = _cause(error)
                if cause != told or self.obstacle is None:
                    log.warning("Partition %d starts again from what was committed: %s", self.number, cause)
                self.obstacle = told = cause
                self._services.metrics.restarts += 1
            finally:
                self._services.ledger.live.pop(self.number, None)
                self.feeds, self.committed, self._committing = {}, None, False
                self._queue.clear()
                self._changed.clear()
            await asyncio.sleep(_RETRY_AFTER)

    async def _recover(self) -> tuple[PartitionWriter, PartitionState]:
        services, number, began = self._services, self.number, time.monotonic()
        # The fence comes first. After it the changelogs can gain no row but ours, so the barriers mark their ends.
        writer = await self._blocking(PartitionWriter, services.connection, number, lambda: not self._leaving)
        self._fenced_at = time.monotonic()
        barriers = await self._blocking(services.barriers.write, number)
        stores = [services.stores.trusted(table, number, end) for table, end in zip(TABLES, barriers, strict=True)]
        self.obstacle = "recovering"
        self.feeds = {
            (services.connection.changelog(table), number): ChangelogFeed(store)
            for table, store in zip(TABLES, stores, strict=True)
        }
        moved_at = time.monotonic()
        while left := sum(max(end + 1 - store.mark.offset, 0) for store, end in zip(stores, barriers, strict=True)):
            if any(store.is_damaged for store in stores):
                raise DamagedStore("its store failed while it was being filled")
            if left != self.unrecovered:
                self.unrecovered, self.obstacle, moved_at = left, "recovering", time.monotonic()
            elif time.monotonic() - moved_at > STUCK_AFTER and self.obstacle == "recovering":
                self.obstacle = f"its recovery makes no progress, with {left} offsets left"
                log.error("Partition %d is stuck: %s. Its rows are kept.", number, self.obstacle)
            await asyncio.sleep(0.005)
        facts = LiveFacts(services.ledger.shares, wall_clock)
        state = PartitionState(stores[0], stores[1], facts, _CACHE_BYTES // services.partitions)
        self.unrecovered, self.committed = 0, state.position.offset
        self._accepted = state.first_undecided
        self.feeds = {(services.connection.events, number): Feed(lambda: self._accepted, lambda: len(self._queue) < 2)}
        services.metrics.recovered(time.monotonic() - began)
        log.info("Partition %d recovered in %.1f s, at offset %d.", number, time.monotonic() - began, self._accepted)
        return writer, state

    async def _decide(self, state: PartitionState) -> None:
        services = self._services
        parking = Parking(state, services.overrides.erasures, services.slow_work, self.wake, services.metrics.decided)
        records: deque[Any] = deque()
        try:
            while True:
                self._arrived.clear()
                parking.applied = await self._adopt(state)
                if not records and self._queue:
                    records.extend(self._queue.popleft())
                with refusing_heavy_work():
                    parking.resume(_TURN)
                    is_held_up = not self._take_some(parking, records)
                await self._give_way(state)
                if is_held_up and not parking.ready:
                    await asyncio.sleep(0.005)  # the room may be freed by another partition
                elif not (records or self._queue or parking.ready):
                    await self._arrived.wait()
        finally:
            parking.close()

    def _take_some(self, parking: Parking, records: deque[Any]) -> bool:
        services = self._services
        for _ in range(min(len(records), _TURN)):
            record = records[0]
            reply_to = services.replies.topic_in(record.headers) if record.headers else None
            if MASKED_HEADER not in (record.headers or ()):
                services.metrics.look_for_secrets(record.value)
            arrival = Arrival(record.key, self.number, services.partitions, record.timestamp * MILLISECOND, reply_to)
            if not parking.take(record.offset, record.value, arrival):
                return False
            records.popleft()
        return True

    async def _give_way(self, state: PartitionState) -> None:
        """To the other partitions, and to the commit if the batch is full."""
        if state.has_changes:
            self._changed.set()
        await asyncio.sleep(0)
        while (
            self._leaving
            or len(state.pending) > _BATCH_EVENTS
            or state.pending_bytes > _BATCH_BYTES
            or len(state.sessions.dirty) > _BATCH_ROWS
        ):
            self._cut.clear()
            await self._cut.wait()

    async def _adopt(self, state: PartitionState) -> Applied:
        """Takes up the newest overrides and policy. A partition never goes back in either, whoever owned it before."""
        services = self._services
        while True:
            applied, overrides = services.policies.latest, services.overrides.for_partition(self._fenced_at)
            if overrides is not None:
                if services.overrides.erasures.newest(self.number) > max(state.position.erased, state.adopted):
                    await self._erase(state, overrides.read)
                state.adopt(overrides)
            if overrides is None:
                self.obstacle = "catching up with the overrides"
            elif applied is None or applied.offset < state.position.policy:
                self.obstacle = "waiting for a policy" if applied is None else "waiting for the policy that it adopted"
            elif "ledger" in applied.policy.inputs and services.ledger.is_worth_waiting_for():
                self.obstacle = "catching up with the ledger"
            else:
                self.obstacle = None
                return applied
            await asyncio.sleep(0.01)

    async def _erase(self, state: PartitionState, read: int) -> None:
        """Nothing is decided meanwhile, so whoever has to do it again ends no chain that began after it."""
        erasures = self._services.overrides.erasures
        start = max(state.position.erased, state.adopted)
        hashes, people = erasures.state_to_delete(start, read, self.number), erasures.people(start, read)
        if hashes or people:
            self._changed.set()
            while self._committing or state.pending:
                await asyncio.sleep(0.002)
            for _ in chain(state.erase(hashes), state.erase_totals(people)):
                await self._give_way(state)
            state.note_erased(read)

    async def _commit(self, state: PartitionState, writer: PartitionWriter) -> None:
        services, due = self._services, 0.0

        async def publish(batch: Batch) -> Reached:
            self._cut.set()
            return await self._blocking(writer.commit, batch)

        while True:
            await self._changed.wait()
            if (early := due - time.monotonic()) > 0:
                await asyncio.sleep(early)
            began = time.monotonic()
            self._changed.clear()
            if not state.has_changes:
                continue
            self._committing, position = True, state.position.offset
            batch, reached = await state.commit(publish)
            self._committing, self.committed = False, position
            if reached.budgets is not None:
                services.ledger.committed(self.number, reached.budgets, batch.budgets)
            due = began + _BUSY_PACE if len(batch.decisions) + len(state.pending) > 1 else 0
            services.replies.copy(self.number, batch.decisions)
            services.metrics.committed((decided.received for decided in batch.decisions), wall_clock())

    async def _tidy(self, state: PartitionState) -> None:
        """Sweeps faster than events can add rows."""
        position, beaten_at = state.position.offset, time.monotonic()
        while True:
            await asyncio.sleep(0.5)
            if not self._leaving:
                self.wake()  # it notices, while it is idle, that the overrides have gone stale
                state.sweep(min(50 + (state.position.offset - position) // 2, 2_000))
                position, self.held_calls = state.position.offset, state.count_held_calls()
                self.parked = len(state.parked)
                if state.has_changes:
                    self._changed.set()
            if time.monotonic() - beaten_at > _HEARTBEAT:
                beaten_at = time.monotonic()
                with contextlib.suppress(KafkaException, KafkaError):
                    await self._blocking(self._services.barriers.write, self.number)
                    state.mark_fresh()

    def _blocking(self, function: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        return asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


def _cause(error: BaseException) -> str:
    """In words that hold no event content."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, KafkaException):
        return str(error.args[0].str())
    if isinstance(error, KafkaError | UnreadableRow | AssertionError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {place.name}, line {place.lineno}"
