"""Deciding a partition's events so that a slow one delays only its own session.

An event that needs a model, or is heavy, is parked, and so are its session's later events. Its slow part is done off
the loop. It is then decided under the policy and the overrides of that moment, like any other event.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from stoplog.facts.fetching import Scores, fetch
from stoplog.host.clock import wall_clock
from stoplog.kernel.erasures import Erasures
from stoplog.kernel.overrides import Overrides
from stoplog.kernel.rows import SHARE, decode_row, encode_row
from stoplog.kernel.situation import EncodedDecision
from stoplog.policy.applied import Applied
from stoplog.records import limits
from stoplog.records.heavy_work import TooHeavy, refusing_heavy_work
from stoplog.records.placement import Arrival
from stoplog.rules.questions import JudgeQuestion, LookupQuestion, RuleFailure, SlowQuestion, Suspended
from stoplog.worker.evaluator import Done, Job, Missing, Read
from stoplog.worker.evaluators import EvaluatorLost, Evaluators
from stoplog.worker.state import PartitionState

_TRIES = 3  # in an evaluator, before an event is decided on the loop after all

log = logging.getLogger("stoplog")


class SlowWork:
    """What a worker's partitions share for it, and how much they have parked."""

    def __init__(self) -> None:
        self.evaluators = Evaluators()
        self.events = self.bytes = 0
        self._judges = ThreadPoolExecutor(limits.JUDGE_CALLS, "judge")
        self._classifiers = ThreadPoolExecutor(limits.CLASSIFIER_CALLS, "classifier")
        self._services: dict[str, ThreadPoolExecutor] = {}  # each has its own, so that one that hangs holds up no other

    async def scores(self, questions: list[SlowQuestion]) -> Scores:
        run, now = asyncio.get_running_loop().run_in_executor, time.monotonic()
        calls = (run(self._pool_for(question), fetch, question, now) for question in questions)
        return dict(zip(questions, await asyncio.gather(*calls), strict=True))

    def _pool_for(self, question: SlowQuestion) -> ThreadPoolExecutor:
        if type(question) is not LookupQuestion:
            return self._judges if type(question) is JudgeQuestion else self._classifiers
        if question.lookup not in self._services:
            self._services[question.lookup] = ThreadPoolExecutor(limits.LOOKUP_CALLS, "look-up")
        return self._services[question.lookup]

    def has_room(self, size: int, is_first: bool) -> bool:
        """The last fifth is for sessions that have nothing parked, so that a few cannot shut out the rest."""
        share = 1 if is_first else 0.8
        has_bytes = self.bytes + size <= share * limits.PARKED_BYTES_PER_WORKER
        return has_bytes and self.events < share * limits.PARKED_EVENTS_PER_WORKER


class _ParkedEvent(NamedTuple):
    offset: int
    value: bytes | None
    arrival: Arrival

    @property
    def size(self) -> int:
        return len(self.value or b"")


class _Evaluated(NamedTuple):
    """An evaluator's result, with all that it rests on."""

    done: Done
    policy: str
    overrides: Overrides
    read: dict[Read, object]


class _Queue:
    """One session's parked events. The other fields are about the first of them."""

    def __init__(self, key: bytes | None) -> None:
        self.key, self.events, self.bytes = key, deque[_ParkedEvent](), 0
        self.task: asyncio.Task[_Evaluated | None] | None = None
        self.fetched: Scores = {}
        self.tries, self.is_with_a_model = 0, False


class Parking:
    """For one life of a partition. `wake` is called when `resume` has something to do."""

    def __init__(
        self,
        state: PartitionState,
        erasures: Erasures,
        work: SlowWork,
        wake: Callable[[], None],
        on_decided: Callable[[EncodedDecision], None],
    ) -> None:
        self._state, self._erasures, self._work = state, erasures, work
        self._erasures_seen = erasures.read
        self._wake, self._on_decided = wake, on_decided
        self._queues: dict[bytes | None, _Queue] = {}
        self._unseen = deque(state.parked)  # parked by an earlier owner, and not read again yet
        self._began = wall_clock()
        self.ready: deque[_Queue] = deque()
        self.applied: Applied

    def take(self, offset: int, value: bytes | None, arrival: Arrival) -> bool:
        """False means that it is to be offered again once something has been resumed. Heavy work must be refused."""
        state, cause = self._state, None
        if (self._unseen or offset < state.position.offset) and self._was_read(_ParkedEvent(offset, value, arrival)):
            return True
        if self._erasures.read and self._erasures.covers(arrival.key, arrival.partition, offset):
            state.skip(offset)
            return True
        queue = self._queues.get(arrival.key) if self._queues else None
        if queue is None:
            try:
                self._on_decided(state.decide(self.applied, offset, value, arrival))
                return True
            except (Suspended, TooHeavy) as slow:
                cause = slow
        event = _ParkedEvent(offset, value, arrival)
        is_full = queue is not None and (
            len(queue.events) >= limits.PARKED_EVENTS or queue.bytes + event.size > limits.PARKED_BYTES
        )
        if is_full or not self._work.has_room(event.size, queue is None):
            # A backlog is read faster than it came. Only a model can take so long that waiting would be worse.
            is_with_a_model = queue.is_with_a_model if queue else isinstance(cause, Suspended)
            if arrival.received < self._began and not is_with_a_model:
                return False
            self._on_decided(state.refuse(self.applied, *event, is_full))
            return True
        state.park(offset, arrival.received)
        queue = self._add(event)
        if cause is not None:
            self._start(queue, cause)
        return True

    def resume(self, most: int) -> None:
        """Decides up to so many parked events. Sessions take turns."""
        if (read := self._erasures.read) != self._erasures_seen:
            self._erasures_seen = read
            for queue in self._queues.values():
                if queue.task is not None and self._is_erased(queue):
                    queue.task.cancel()  # which makes the queue ready
        for _ in range(most):
            if not self.ready:
                return
            queue = self.ready.popleft()
            try:
                if self._is_erased(queue):
                    queue.task = None
                    self._state.skip(queue.events[0].offset)
                else:
                    self._on_decided(self._decide_first(queue))
            except (Suspended, TooHeavy) as slow:
                self._start(queue, slow)
                continue
            self._count(queue, -1, queue.events.popleft())
            queue.fetched, queue.tries = {}, 0
            if queue.events:
                self.ready.append(queue)
            else:
                del self._queues[queue.key]

    def close(self) -> None:
        for queue in self._queues.values():
            self._work.events -= len(queue.events)
            self._work.bytes -= queue.bytes
            if queue.task is not None:
                queue.task.cancel()
        self._queues.clear()

    def _is_erased(self, queue: _Queue) -> bool:
        first = queue.events[0]
        return self._erasures.covers(queue.key, first.arrival.partition, first.offset)

    def _was_read(self, event: _ParkedEvent) -> bool:
        """By an earlier owner, who either decided it or parked it."""
        while self._unseen and self._unseen[0] < event.offset:
            log.error("A parked event, at offset %d, was deleted before it was decided.", self._unseen[0])
            self._state.unpark(self._unseen.popleft())
        if self._unseen and self._unseen[0] == event.offset:
            self._unseen.popleft()
            if len((queue := self._add(event)).events) == 1:
                self.ready.append(queue)
        return event.offset < self._state.position.offset

    def _add(self, event: _ParkedEvent) -> _Queue:
        key = event.arrival.key
        queue = self._queues.get(key) or self._queues.setdefault(key, _Queue(key))
        queue.events.append(event)
        self._count(queue, 1, event)
        return queue

    def _count(self, queue: _Queue, sign: int, event: _ParkedEvent) -> None:
        queue.bytes += sign * event.size
        self._work.bytes += sign * event.size
        self._work.events += sign

    def _decide_first(self, queue: _Queue) -> EncodedDecision:
        state, event, task, queue.task = self._state, queue.events[0], queue.task, None
        evaluated = task.result() if task else None
        if evaluated is not None and self._still_holds(evaluated):
            for rows, written in ((state.sessions, evaluated.done.sessions), (state.budgets, evaluated.done.budgets)):
                for key, value in written.items():
                    rows[key] = None if value is None else decode_row(key, value)
            state.record(self.applied, *event, evaluated.done.answer)
            return evaluated.done.answer
        with refusing_heavy_work(queue.tries < _TRIES):
            return state.decide(self.applied, *event, queue.fetched)

    def _still_holds(self, evaluated: _Evaluated) -> bool:
        """Totals may have moved on under an event that only reads them, as they do for one on another worker."""
        return (evaluated.policy, evaluated.overrides) == (
            self.applied.policy.digest,
            self._state.overrides,
        ) and all(
            self._read(asked) == found
            for asked, found in evaluated.read.items()
            if evaluated.done.budgets or not asked.shares
        )

    def _read(self, asked: Read) -> object:
        if asked.shares:
            try:
                return list(map(encode_row, self._state.facts.shares(asked.key)))
            except RuleFailure as failure:
                return str(failure)
        row = (self._state.budgets if asked.key[:1] == SHARE else self._state.sessions).get(asked.key)
        return None if row is None else encode_row(row)

    def _start(self, queue: _Queue, cause: Suspended | TooHeavy) -> None:
        def finish(_: object) -> None:
            self.ready.append(queue)
            self._wake()

        work: Coroutine[Any, Any, _Evaluated | None]
        work = self._fetch(queue, cause.questions) if isinstance(cause, Suspended) else self._evaluate(queue)
        queue.task, queue.is_with_a_model = asyncio.create_task(work), isinstance(cause, Suspended)
        queue.task.add_done_callback(finish)

    async def _fetch(self, queue: _Queue, questions: list[SlowQuestion]) -> None:
        queue.is_with_a_model = True
        queue.fetched |= await self._work.scores(questions)

    async def _evaluate(self, queue: _Queue) -> _Evaluated | None:
        event, read = queue.events[0], dict[Read, object]()
        try:
            async with self._work.evaluators.one() as evaluator:
                policy, overrides = self.applied.policy, self._state.overrides
                job = Job(overrides, self._state.parked[event.offset], event.value, event.arrival, queue.fetched)
                result = await evaluator.run(policy, job, lambda asked: read.setdefault(asked, self._read(asked)))
        except EvaluatorLost as lost:
            log.warning("An evaluator is lost: %s.", lost)
            queue.tries += 1
            return None
        if isinstance(result, Missing):
            await self._fetch(queue, result.questions)
            return None
        queue.tries += 1
        return _Evaluated(result, policy.digest, overrides, read)
