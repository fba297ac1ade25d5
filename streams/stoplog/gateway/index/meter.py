"""The sums of what decisions say that they cost, and who has acted. None of it depends on the policy."""

from collections.abc import Callable, Iterator
from operator import add
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from stoplog.facts.recorded import RecordedFacts
from stoplog.gateway.index.adding import ADD_ACTIVITY, IndexedEvent
from stoplog.gateway.index.database import Database, session_key
from stoplog.history.views.showing import masked
from stoplog.kernel import ledger, usage
from stoplog.kernel.rows import Share, part
from stoplog.kernel.session import Session
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule
from stoplog.records.calendars import QUARTER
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
        self._unsaved: dict[object, tuple[IndexedEvent, Cost]] = {}  # sums of usage that goes into the same rows

    def take(self, batch: list[IndexedEvent]) -> list[BudgetRise]:
        judged = [seen for seen in batch if seen.decision.seq is not None]
        rises = [rise for seen in judged for rise in self._take(seen)]
        self._save()
        self._db.executemany(_NOTE_SPENDER, self._spenders(judged))
        return rises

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
        if decision.seq == 1:
            self._save()
            self.forget(decision.session or "")
        if seen.fields.get("type") != "usage":
            return
        policy, budgets = self._policy(decision.policy)
        if decision.cost and not budgets:
            return self._add(seen, decision.cost)
        if (context := _context_of(seen, policy)) is None or type(event := context.event) is not Usage:
            return
        self._add(seen, cost := decision.cost or self._unrecorded_cost(event, context))
        in_scope = policy.plan("request", None, seen.subject, event.subagent, seen.attached, seen.clock).in_scope
        for budget in budgets:
            (window, per, *_, zone), rule = budget.ceiling, budget.rule
            if rule in in_scope and (rule.when is None or holds(rule.when, context)):
                assert window != "session" and per != "session" and per != "subagent"
                self._save()
                spent = budget.amount(self.spent(seen.subject.spend_question(per, window, seen.clock, zone)))
                yield BudgetRise(
                    budget, seen, owner_of(seen.subject, per), round(spent - budget.amount(cost), 9), spent
                )

    def _policy(self, digest: str | None) -> tuple[Policy, list[BudgetRule]]:
        """With those of its budgets that span sessions."""
        if digest not in self._policies:
            found = self._policy_of(digest) or Policy.from_mapping({"rules": []})
            own = {"session", "subagent"}
            self._policies[digest] = found, [each for each in budgets_of(found) if own.isdisjoint(each.ceiling[:2])]
        return self._policies[digest]

    def _spenders(self, batch: list[IndexedEvent]) -> Iterator[list[object]]:
        """Only a spender's last event of each type leaves anything in its row."""
        last: dict[tuple[object, ...], IndexedEvent] = {}
        for seen in batch:
            if (kind := seen.fields.get("type")) != "approval":
                key = seen.decision.session, seen.subject, seen.fields.get("subagent"), kind
                last.pop(key, None)
                last[key] = seen
        for seen in last.values():
            fields, who, digest = seen.fields, seen.subject, seen.decision.policy
            names = seen.decision.session, who.workspace, who.agent, who.user, who.api_key, fields.get("subagent")
            latest: list[str | None] = [None] * 3
            if fields.get("type") in PRE_PHASES:
                labels, hits = fields.get("labels"), sorted({hit.rule for hit in seen.decision.hits})
                tool = fields["tool"] if fields["type"] == "tool_call" else None
                latest = [tool, _encode(masked(labels)).decode() if labels else None, _encode(hits).decode()]
            times = seen.clock, seen.clock + self._policy(digest)[0].session_ttl
            yield [*(name or "" for name in names), *times, *latest, digest]

    def _unrecorded_cost(self, event: Usage, context: RuleContext) -> Cost:
        """A decision from before revision 3 has no `cost`, but it has the price that it used."""
        names, session = [event.session, event.call], Session({}, part(event.session))
        if noted := self._db.execute("select highest from calls where (session, call) = (?, ?)", names).fetchone():
            session.set_entry(f"u{event.call}", msgspec.json.decode(noted[0]))
        added, highest = usage.measure(event, context, session)
        if event.call is not None:
            self._db.execute(
                "replace into calls values (?, ?, ?)",
                [*names, msgspec.json.encode(astuple(highest)[:5])],
            )
        return Cost(added.cost, added.tokens, unpriced=added.unpriced)

    def _add(self, seen: IndexedEvent, cost: Cost) -> None:
        key = seen.decision.session, seen.fields.get("subagent"), seen.subject, seen.project, seen.clock // QUARTER
        if key in self._unsaved:
            sums = map(add, astuple(cost)[:3], astuple(before := self._unsaved[key][1]))
            cost = Cost(*sums, cost.unpriced or before.unpriced)  # type: ignore[call-arg]
        self._unsaved[key] = seen, cost

    def _save(self) -> None:
        for seen, cost in self._unsaved.values():
            self._add_to_rows(seen, cost)
        self._unsaved.clear()

    def _add_to_rows(self, seen: IndexedEvent, cost: Cost) -> None:
        session, subagent = seen.decision.session or "", seen.fields.get("subagent") or ""
        who, amounts = seen.subject, (float(cost.nano_usd), float(cost.tokens), float(cost.estimate), cost.unpriced)
        day = stamp(seen.clock)[:10], who.workspace or "", who.user or "", who.agent or ""
        self._db.execute(_ADD_TO_DAY, [*day, cost.nano_usd / DOLLAR, float(cost.tokens), cost.unpriced])
        self._db.execute(ADD_ACTIVITY, [*seen.activity_key, 0, 0, 0, cost.nano_usd / DOLLAR, amounts[1], cost.unpriced])
        accounts, quarter = ledger.spend_accounts(who, seen.clock // DAY), bytes([ledger.quarter_of(seen.clock)])
        shared = [(key, None, ends) for key, ends, _ in accounts]
        shared += [(key + quarter, None, ends) for key, ends, window in accounts if window == "day"]
        own = [(session_key(session, name), session, None) for name in {"", subagent}]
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
