"""The kernel over memory."""

import threading
from functools import partial
from typing import Any

import msgspec

from stoplog.client.client import Checker, result_within
from stoplog.client.open_asks import OpenAsks
from stoplog.client.ordering import Author, ExemptionRequest, HaltRequest, TopUpRequest, ending, lifting
from stoplog.facts.fetching import Scores, with_slow_facts
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.host.clock import wall_clock
from stoplog.kernel.approvals import every_ask, held_by
from stoplog.kernel.decide import Inputs, Kernel
from stoplog.kernel.expiry import Sweeper, walking
from stoplog.kernel.overrides import NO_OVERRIDES, id_of
from stoplog.kernel.rows import part
from stoplog.kernel.session import Session
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision
from stoplog.records.intake import names_in
from stoplog.records.log import Record
from stoplog.records.overrides import Order
from stoplog.records.placement import Arrival

_SWEEP_EVERY = 1_024  # events
_SESSIONS_FOLLOWED = 100_000  # of those that have open asks


class Guard(Checker):
    """Decides events in this process, with no Kafka. Its state ends with it. Threads may share one.

    Assigning to `policy` changes the policy between two events.
    """

    def __init__(self, policy: Policy) -> None:
        super().__init__(self)  # it is its own transport
        self.policy = policy
        self._sessions: dict[bytes, Any] = {}
        self._budgets: dict[bytes, Any] = {}
        self._kernel, self._shares = Kernel(self._sessions, self._budgets), shares_in(self._budgets)
        self._sweeper = Sweeper(self._kernel, walking(self._sessions), walking(self._budgets))
        self._overrides, self._watermark = NO_OVERRIDES, 0
        self._lock = threading.Lock()
        self._asks = OpenAsks(_SESSIONS_FOLLOWED)
        self._events = 0

    def decide(self, raw: bytes) -> Decision:
        return with_slow_facts(partial(self._decide, raw))  # a slow judge holds up no other thread

    def answer(self, asked: Decision, timeout: float) -> Decision | None:
        return result_within(self._asks.final(asked)[0], timeout)

    def halt(self, *, reason: str, tool: str | None = None, for_: str | None = None, **scope: Any) -> str:
        """Denies every action in scope, and ends the held calls there. Returns the halt's id.

        A scope is any of `session`, `user`, `agent`, `workspace` and `api_key` together, or `all=True`. Every override
        may name its author as `by`, and raises `ValueError` if it is refused.
        """
        author = Author(scope.pop("by", None))
        name = self._adopt(HaltRequest(reason=reason, tool=tool, lasts=scope.pop("for", for_), **scope).order(author))
        for session, ask in self._halted_asks():
            self.check(ending(session, ask, author.name, name))
        return name

    def exempt(self, rule: str, *, reason: str, for_: str | None = None, **scope: Any) -> str:
        """Waives the rule's objections in scope, for a duration such as "2h". Returns the exemption's id."""
        author, lasts = Author(scope.pop("by", None)), scope.pop("for", for_)
        return self._adopt(ExemptionRequest(rule=rule, reason=reason, lasts=lasts, **scope).order(author, self.policy))

    def top_up(self, rule: str, amount: float, *, reason: str, **scope: Any) -> str:
        """Raises the budget for one subject, until its window ends. Returns the top-up's id."""
        author = Author(scope.pop("by", None))
        return self._adopt(TopUpRequest(rule=rule, amount=amount, reason=reason, **scope).order(author, self.policy))

    def lift(self, id: str, *, reason: str = "", by: str | None = None) -> None:
        """Ends an override."""
        self._adopt(lifting(id, reason, Author(by), self._overrides, wall_clock()))

    def _adopt(self, order: Order) -> str:
        with self._lock:
            before = self._overrides
            record = Record(0, before.read, wall_clock(), None, [], msgspec.json.encode(order))
            self._overrides = before.after([record])
            return id_of(order, record.offset)

    def _halted_asks(self) -> list[tuple[str, str]]:
        with self._lock:
            overrides, now, found = self._overrides, wall_clock(), []
            for name in self._asks.sessions():
                session = Session(self._sessions, part(name))
                for ask in every_ask(session):
                    call, held = held_by(session, ask)
                    if (in_force := overrides.in_force(name, held.subject, now)) and in_force.halt(
                        call.type, call.tool
                    ):
                        found.append((name, ask.id))
            return found

    def _decide(self, raw: bytes, fetched: Scores) -> Decision:
        with self._lock:
            policy, now = self.policy, wall_clock()
            self._watermark, facts = max(self._watermark, now), LiveFacts(self._shares, None, fetched)
            # Only a policy that limits the skew has the arrival recorded. Under any other, a replay gives these bytes.
            arrival = None if policy.max_clock_skew is None else self._arrival(raw, now)
            answer = self._kernel.decide(Inputs(policy, raw, facts, arrival, self._watermark, self._overrides))
            decision = answer.decision
            if (decision.verdict == "ask" or decision.resolves) and not answer.duplicate:
                self._asks.observe(decision)
            self._events += 1
            if not self._events % _SWEEP_EVERY:
                self._sweeper.sweep(self._watermark, 8 * _SWEEP_EVERY)  # more than those events could have added
            return decision

    def _arrival(self, raw: bytes, now: int) -> Arrival | None:
        return Arrival((names_in(raw)[1] or "").encode(), 0, 1, now)
