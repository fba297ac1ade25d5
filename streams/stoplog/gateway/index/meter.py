"""The sums of what decisions say that they cost, and who has acted. None of it depends on the policy."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from stoplog.facts.recorded import RecordedFacts
from stoplog.gateway.index.adding import ADD_ACTIVITY, IndexedEvent
from stoplog.gateway.index.database import Database, session_key
from stoplog.history.views.showing import masked
from stoplog.kernel import ledger, usage
from stoplog.kernel.rows import Share, part
from stoplog.kernel.session import Session
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule
from stoplog.records.clock import DAY, stamp
from stoplog.records.decisions import Cost
from stoplog.records.events import PRE_PHASES, Usage
from stoplog.records.intake import InvalidEvent, read_event
from stoplog.records.money import DOLLAR
from stoplog.rules.conditions.trees import Condition
from stoplog.rules.context import Per, RuleContext, Subject
from stoplog.rules.kind import Ceiling
from stoplog.rules.questions import FactRecorder, RuleFailure, TotalQuestion

_ADD_TO_DAY = """insert into spend values (?, ?, ?, ?, ?, ?, ?) on conflict do update
    set cost = cost + ?5, tokens = tokens + ?6, unpriced = unpriced or ?7"""
_ADD_TO_TOTAL = """insert into totals values (?, ?, ?, ?, ?, ?, ?) on conflict do update
    set cost = cost + ?4, tokens = tokens + ?5, estimate = estimate + ?6, unpriced = unpriced or ?7"""
_NOTE_SPENDER = """insert into spenders values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict do update
    set seen = max(seen, ?7), ends = max(ends, ?8), tool = coalesce(?9, tool), labels = iif(?11 is null, labels, ?10),
    hits = coalesce(?11, hits), policy = iif(?11 is null, policy, ?12)"""
_encode = msgspec.json.Encoder().encode


class BudgetRule(NamedTuple):
    rule: Rule
    ceiling: Ceiling

    def amount(self, cost: Cost) -> float:
        """In the budget's own unit."""
        if self.ceiling.unit == "tokens":
            return float(cost.tokens)
        return (cost.nano_usd + cost.estimate * (getattr(self.rule.kind, "on_unpriced", "") == "estimate")) / DOLLAR


def budgets_of(policy: Policy) -> list[BudgetRule]:
    return [BudgetRule(rule, ceiling) for rule in policy.rules if rule.enabled and (ceiling := rule.kind.ceiling())]


class BudgetRise(NamedTuple):
    """What one usage event did to a budget across sessions."""

    budget: BudgetRule
    seen: IndexedEvent
    who: str
    before: float
    after: float


class Meter:
    """Its caller holds the database's lock, and commits."""

    def __init__(self, database: Database, policy_of: Callable[[str | None], Policy | None]) -> None:
        self._db, self._policy_of = database.db, policy_of
        self._policies: dict[str | None, tuple[Policy, list[BudgetRule]]] = {}

    def take(self, batch: list[IndexedEvent]) -> list[BudgetRise]:
        return [rise for seen in batch if seen.decision.seq is not None for rise in self._take(seen)]

    def total(self, key: bytes) -> Cost:
        found = self._db.execute("select cost, tokens, estimate, unpriced from totals where key = ?", [key]).fetchone()
        return Cost(int(found[0]), int(found[1]), int(found[2]), bool(found[3])) if found else Cost(0, 0)

    def shares(self, key: bytes) -> list[Share]:
        """An account as the ledger would have it. A quarter of a day has its day's key, and one byte more."""
        share = Share()
        query = "select key, cost, tokens, estimate, unpriced from totals where key between ? and ?"
        for found, *values in self._db.execute(query, [key, key + b"\xff"]):
            amounts = dict(zip(("cost", "tokens", "estimate", "unpriced"), map(int, values), strict=True))
            if found == key:
                share.sums, share.peaks = amounts, {"unpriced": 1} if amounts.pop("unpriced") else {}
            else:
                ledger.add_to_quarter(share, found[-1], amounts)
        return [share]

    def spent(self, question: TotalQuestion) -> Cost:
        sums, peaks, _ = ledger.total_for(question, self.shares)
        return Cost(sums.get("cost", 0), sums.get("tokens", 0), sums.get("estimate", 0), "unpriced" in peaks)

    def _take(self, seen: IndexedEvent) -> Iterator[BudgetRise]:
        decision = seen.decision
        if decision.policy not in self._policies:
            found = self._policy_of(decision.policy) or Policy.from_mapping({"rules": []})
            self._policies[decision.policy] = found, budgets_of(found)
        policy, budgets = self._policies[decision.policy]
        if decision.seq == 1:
            self.forget(decision.session or "")
        self._note_spender(seen, policy)
        context = _context_of(seen, policy) if seen.fields.get("type") == "usage" else None
        if context is None or type(event := context.event) is not Usage:
            return
        self._add(seen, event, cost := decision.cost or self._unrecorded_cost(event, context))
        in_scope = policy.plan("request", None, seen.subject, event.subagent, seen.attached, seen.clock).in_scope
        for budget in budgets:
            (window, per, *_, zone), rule = budget.ceiling, budget.rule
            if window == "session" or per in ("session", "subagent") or rule not in in_scope:
                continue
            if rule.when is None or holds(rule.when, context):
                spent = budget.amount(self.spent(seen.subject.spend_question(per, window, seen.clock, zone)))
                yield BudgetRise(
                    budget, seen, owner_of(seen.subject, per), round(spent - budget.amount(cost), 9), spent
                )

    def _note_spender(self, seen: IndexedEvent, policy: Policy) -> None:
        fields, who = seen.fields, seen.subject
        if fields.get("type") == "approval":
            return
        names = seen.decision.session, who.workspace, who.agent, who.user, who.api_key, fields.get("subagent")
        latest: list[str | None] = [None] * 3
        if fields.get("type") in PRE_PHASES:
            labels, hits = fields.get("labels"), sorted({hit.rule for hit in seen.decision.hits})
            tool = fields["tool"] if fields["type"] == "tool_call" else None
            latest = [tool, _encode(masked(labels)).decode() if labels else None, _encode(hits).decode()]
        times = seen.clock, seen.clock + policy.session_ttl
        self._db.execute(_NOTE_SPENDER, [*(name or "" for name in names), *times, *latest, seen.decision.policy])

    def _unrecorded_cost(self, event: Usage, context: RuleContext) -> Cost:
        """A decision from before revision 3 has no `cost`, but it has the price that it used."""
        names, session = [event.session, event.call], Session({}, part(event.session))
        if noted := self._db.execute("select highest from calls where (session, call) = (?, ?)", names).fetchone():
            session.set_entry(f"u{event.call}", msgspec.json.decode(noted[0]))
        added, highest = usage.measure(event, context, session)
        if event.call is not None:
            self._db.execute(
                "replace into calls values (?, ?, ?)",
                [*names, msgspec.json.encode(msgspec.structs.astuple(highest)[:5])],
            )
        return Cost(added.cost, added.tokens, unpriced=added.unpriced)

    def _add(self, seen: IndexedEvent, event: Usage, cost: Cost) -> None:
        who, amounts = seen.subject, (float(cost.nano_usd), float(cost.tokens), float(cost.estimate), cost.unpriced)
        day = stamp(seen.clock)[:10], who.workspace or "", who.user or "", who.agent or ""
        self._db.execute(_ADD_TO_DAY, [*day, cost.nano_usd / DOLLAR, float(cost.tokens), cost.unpriced])
        self._db.execute(ADD_ACTIVITY, [*seen.activity_key, 0, 0, 0, cost.nano_usd / DOLLAR, amounts[1], cost.unpriced])
        accounts, quarter = ledger.spend_accounts(who, seen.clock // DAY), bytes([ledger.quarter_of(seen.clock)])
        shared = [(key, None, ends) for key, ends, _ in accounts]
        shared += [(key + quarter, None, ends) for key, ends, window in accounts if window == "day"]
        own = [(session_key(event.session, name), event.session, None) for name in {"", event.subagent or ""}]
        self._db.executemany(_ADD_TO_TOTAL, (total + amounts for total in [*shared, *own]))

    def forget(self, session: str) -> None:
        for table in ("totals", "calls"):
            self._db.execute(f"delete from {table} where session = ?", [session])

    def erase(self, session: str) -> None:
        self.forget(session)
        self._db.execute(
            "update or replace spenders set session = '', tool = null, labels = null where session = ?", [session]
        )

    def prune(self, now: int) -> None:
        """Of sessions that have expired, and of windows that ended long ago."""
        oldest = now - ledger.KEPT_FOR
        for (session,) in self._db.execute("select session from sessions where ends < ? and seen < ?", [now, oldest]):
            self.forget(session)
        self._db.execute("delete from sessions where ends < ? and seen < ?", [now, oldest])
        for table in ("spenders", "totals"):
            self._db.execute(f"delete from {table} where ends < ?", [oldest])


def owner_of(who: Subject, per: Per) -> str:
    return {"principal": who.principal, "agent": who.agent, "workspace": ""}[per] or ""


def _context_of(seen: IndexedEvent, policy: Policy) -> RuleContext | None:
    """The event with the facts that its decision recorded, and without its session's past."""
    try:
        event = read_event(msgspec.json.encode(seen.fields | {"time": seen.decision.time}))[0]
    except InvalidEvent:
        return None
    facts = RecordedFacts(seen.decision.facts or {})
    past = Session({}, part(event.session))
    return RuleContext(event, seen.clock, seen.subject, past, policy.settings, FactRecorder(facts), policy.masks)


def holds(when: Condition, context: RuleContext) -> bool:
    try:
        return when.is_true(context)
    except RuleFailure:
        return False
