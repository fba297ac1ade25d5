"""Spend by day, by session and against each budget: the sums of what decisions say that they cost."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, get_args

import msgspec

from stoplog.facts.recorded import RecordedFacts
from stoplog.gateway.index.adding import IndexedEvent
from stoplog.gateway.index.database import Database, session_key
from stoplog.kernel import ledger, usage
from stoplog.kernel.rows import part
from stoplog.kernel.session import Session
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule
from stoplog.records.canonical import fingerprint
from stoplog.records.clock import Window, stamp
from stoplog.records.decisions import Cost
from stoplog.records.events import Approval, ToolCall, Usage
from stoplog.records.intake import InvalidEvent, read_event
from stoplog.records.money import DOLLAR
from stoplog.rules.conditions.trees import Condition
from stoplog.rules.context import Per, RuleContext
from stoplog.rules.kind import Ceiling
from stoplog.rules.questions import FactRecorder, RuleFailure

_ADD_TO_DAY = """insert into spend values (?, ?, ?, ?, ?, ?, ?) on conflict do update
    set cost = cost + ?5, tokens = tokens + ?6, unpriced = unpriced or ?7"""
_ADD_TO_TOTAL = """insert into totals values (?, ?, ?, ?, ?, ?, ?) on conflict do update
    set cost = cost + ?4, tokens = tokens + ?5, estimate = estimate + ?6, unpriced = unpriced or ?7"""
_SPENDER = "(budget, period, workspace, owner, subagent) = (?, ?, ?, ?, ?)"


class BudgetRule(NamedTuple):
    """`name` stays while only its amounts change, and so do its spenders."""

    name: str
    rule: Rule
    ceiling: Ceiling

    def amount(self, cost: Cost) -> float:
        """In the budget's own unit."""
        if self.ceiling.unit == "tokens":
            return float(cost.tokens)
        return (cost.nano_usd + cost.estimate * (getattr(self.rule.kind, "on_unpriced", "") == "estimate")) / DOLLAR


def budgets_of(policy: Policy) -> list[BudgetRule]:
    found = [(rule, ceiling) for rule in policy.rules if rule.enabled and (ceiling := rule.kind.ceiling())]
    return [
        BudgetRule(
            fingerprint([rule.key, rule.scope, rule.workspace, rule.written.get("when"), ceiling[:3]]), rule, ceiling
        )
        for rule, ceiling in found
    ]


class BudgetRise(NamedTuple):
    """What one usage event did to a daily or monthly budget."""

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

    def _take(self, seen: IndexedEvent) -> Iterator[BudgetRise]:
        decision = seen.decision
        if decision.policy not in self._policies:
            found = self._policy_of(decision.policy) or Policy.from_mapping({"rules": []})
            self._policies[decision.policy] = found, budgets_of(found)
        policy, budgets = self._policies[decision.policy]
        if decision.seq == 1:
            self.forget(decision.session or "")
        if not (budgets or seen.fields.get("type") == "usage") or (context := _context_of(seen, policy)) is None:
            return
        event, cost = context.event, None
        if type(event) is Usage:
            self._add(seen, event, cost := decision.cost or self._unrecorded_cost(event, context))
        attached = tuple(sorted(event.guardrails or ()))
        in_scope = policy.plan("request", None, seen.subject, event.subagent, attached, seen.clock).in_scope
        for budget in budgets:
            ends = seen.clock + policy.session_ttl
            yield from self._note(budget, seen, context, budget.rule in in_scope, cost, ends)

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
        accounts = [who.account(per, window, seen.clock) for per in get_args(Per) for window in get_args(Window)]
        shared = [(ledger.account_key(account), None, account.ends) for account in accounts]
        own = [(session_key(event.session, name), event.session, None) for name in {"", event.subagent or ""}]
        self._db.executemany(_ADD_TO_TOTAL, (total + amounts for total in [*shared, *own]))

    def _note(
        self, budget: BudgetRule, seen: IndexedEvent, context: RuleContext, in_scope: bool, cost: Cost | None, ends: int
    ) -> Iterator[BudgetRise]:
        """Keeps a row for each spender to whom the budget applies, with what the budget last said to them."""
        (window, per, *_), rule, event, decision = budget.ceiling, budget.rule, context.event, seen.decision
        subagent = event.subagent or "" if per == "subagent" else ""
        if window == "session" or per in ("session", "subagent"):
            period, owner, who, total = "", event.session, event.session, session_key(event.session, subagent)
        else:
            account = context.account(per, window)
            (_, owner, period), ends, total = account.owner, account.ends, ledger.account_key(account)
            who = {"principal": seen.subject.principal, "agent": seen.subject.agent, "workspace": ""}[per] or ""
        hit = next((hit for hit in decision.hits if hit.rule == rule.name), None)
        is_judged = event.type in rule.phases
        is_meant = (is_judged or cost is not None) if rule.when is None else is_judged and _holds(rule.when, context)
        applies = hit is not None or (in_scope and is_meant)
        key = [budget.name, period, seen.subject.workspace or "", owner, subagent]
        row = self._db.execute(f"select verdict, reason, overrides from spenders where {_SPENDER}", key).fetchone()
        if (per == "subagent" and not subagent) or not (applies or (row and (cost or rule.when is None))):
            return
        (verdict, reason, overrides), spent = row or ("allow", None, None), budget.amount(self.total(total))
        if cost is not None:
            before, overrides = spent - budget.amount(cost), None
            if verdict == "allow" and any(before < each <= spent for each in budget.ceiling.thresholds):
                verdict = "ask"
            if period:
                yield BudgetRise(budget, seen, who, round(before, 9), spent)
        elif hit or (type(event) in (ToolCall, Approval) and decision.verdict == "allow"):
            verdict, reason = (hit.verdict, hit.reason) if hit else ("allow", None)
            overrides = decision.overrides.read if decision.overrides else 0
        named = [who, event.session, msgspec.json.encode(seen.subject)]
        values = [*key, *named, spent, ends, verdict, reason, overrides]
        self._db.execute(f"replace into spenders values ({', '.join('?' * len(values))})", values)

    def forget(self, session: str) -> None:
        for table in ("totals", "calls"):
            self._db.execute(f"delete from {table} where session = ?", [session])
        self._db.execute("delete from spenders where session = ? and period = ''", [session])

    def erase(self, session: str) -> None:
        self.forget(session)
        self._db.execute("update spenders set session = '' where session = ?", [session])

    def prune(self, now: int) -> None:
        """Of sessions that have expired, and of windows that ended long ago."""
        oldest = now - ledger.KEPT_FOR
        for (session,) in self._db.execute("select session from sessions where ends < ? and seen < ?", [now, oldest]):
            self.forget(session)
        self._db.execute("delete from sessions where ends < ? and seen < ?", [now, oldest])
        for table in ("spenders", "totals"):
            self._db.execute(f"delete from {table} where ends < ?", [oldest])


def _context_of(seen: IndexedEvent, policy: Policy) -> RuleContext | None:
    """The event with the facts that its decision recorded, and without its session's past."""
    try:
        event = read_event(msgspec.json.encode(seen.fields | {"time": seen.decision.time}))[0]
    except InvalidEvent:
        return None
    facts = RecordedFacts(seen.decision.facts or {})
    past = Session({}, part(event.session))
    return RuleContext(event, seen.clock, seen.subject, past, policy.settings, FactRecorder(facts), policy.masks)


def _holds(when: Condition, context: RuleContext) -> bool:
    """Where a condition turns on the session's past, only a hit shows that it held."""
    try:
        return when.is_true(context)
    except RuleFailure:
        return False
