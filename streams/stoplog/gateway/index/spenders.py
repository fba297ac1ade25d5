"""Each budget's accounts, and what the budget would say to each spender's next call.

The index has only sums. The verdict is always that of the rule itself, asked now, under the overrides in force.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from stoplog.facts.live import LiveFacts
from stoplog.gateway.index.database import Database, IndexRow, session_key
from stoplog.gateway.index.meter import BudgetRule, Meter, holds, owner_of
from stoplog.kernel.evaluation import run_rules
from stoplog.kernel.overrides import Overrides
from stoplog.kernel.rows import Share, part
from stoplog.kernel.session import Session
from stoplog.policy.plan import Plan, PlannedCheck
from stoplog.policy.policy import Policy
from stoplog.records.calendars import calendar_window
from stoplog.records.decisions import Cost, Hit
from stoplog.records.events import Event, LlmRequest, Request, ToolCall
from stoplog.records.money import Spend
from stoplog.rules.context import RuleContext, Subject
from stoplog.rules.questions import FactRecorder, Suspended, TotalQuestion
from stoplog.rules.state import RuleState

_NAMES = ("workspace", "agent", "user", "api_key")
_SHARED = """select max(session) session, spenders.workspace, spenders.agent, spenders.user, spenders.api_key, subagent,
    model, attached, iif(:is_conditional, tool, null) tool, iif(:is_conditional, labels, null) labels,
    iif(:is_conditional and policy = :policy, hits, null) hits, max(spenders.seen) seen,
    iif(session in (select value from json_each(:named)), session, null) named
    from (select * from spenders where {where} and (ends >= :clock or seen >= :start)) spenders
    left join sessions using (session) group by 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13"""
_IS_CURRENT = " and ".join(f"spenders.{name} = coalesce(sessions.{name}, '')" for name in _NAMES)
_LARGEST_SESSIONS = f"""select spenders.*, model, attached, iif(policy = :policy, hits, null) hits, null named
    from (select * from spenders where {{where}}) spenders join sessions using (session)
    left join (select session, max({{amount}}) spent from totals where session is not null group by 1) using (session)
    where sessions.ends >= :clock and {_IS_CURRENT} order by spent desc, session limit 20000"""


class Spender(NamedTuple):
    """`hit` is the budget's objection to their next call. `session` is given if an override sets it apart."""

    subject: Subject
    session: str | None
    hit: Hit | None
    top_up: float


class BudgetAccount(NamedTuple):
    workspace: str
    who: str
    subagent: str
    spent: float
    spenders: list[Spender]


class Accounts(NamedTuple):
    """At one moment. `where` chooses rows of `spenders`, with `values`."""

    database: Database
    meter: Meter
    policy: Policy
    overrides: Overrides
    clock: int
    where: str
    values: dict[str, Any]

    def of(self, budget: BudgetRule) -> Iterator[BudgetAccount]:
        """Largest first. Each is judged only when it is taken."""
        for (workspace, who, subagent), spent, rows in self._ranked(budget):
            judged = (spender for row in rows if (spender := self._judged(budget, row)))
            if spenders := list(dict.fromkeys(judged)):
                yield BudgetAccount(workspace, who, subagent, spent, spenders)

    def _ranked(self, budget: BudgetRule) -> list[tuple[tuple[str, str, str], float, list[IndexRow]]]:
        window, per, unit, *_, zone = budget.ceiling
        named = [each.override.scope.session for each in self.overrides.standing if each.override.scope.session]
        start = 0 if window == "session" else calendar_window(window, self.clock, zone).start
        values = self.values | {"clock": self.clock, "start": start, "policy": self.policy.digest}
        values |= {"named": msgspec.json.encode(named).decode(), "is_conditional": budget.rule.when is not None}
        query = _LARGEST_SESSIONS if window == "session" else _SHARED
        amount = "tokens" if unit == "tokens" else "cost + estimate"
        accounts: dict[tuple[tuple[str, str, str], bytes | TotalQuestion], list[IndexRow]] = {}
        key: bytes | TotalQuestion
        for row in self.database.rows(query.format(where=self.where, amount=amount), values):
            if window == "session" or per in ("session", "subagent"):
                subagent = row["subagent"] if per == "subagent" else ""
                name, key = (row["workspace"], row["session"], subagent), session_key(row["session"], subagent)
            else:
                who = _subject(row)
                name = row["workspace"], owner_of(who, per), ""
                key = who.spend_question(per, window, self.clock, zone)
            if per != "subagent" or row["subagent"]:
                accounts.setdefault((name, key), []).append(row)
        found = [(name, budget.amount(self._total(key)), rows) for (name, key), rows in accounts.items()]
        active = (each for each in found if each[1] or any(row["seen"] >= start for row in each[2]))
        return sorted(active, key=lambda each: (-each[1], each[0]))

    def _judged(self, budget: BudgetRule, row: IndexRow) -> Spender | None:
        """None if the budget does not apply. Where `when` reads what the index lacks, a hit shows that it held."""
        rule, who, policy, clock = budget.rule, _subject(row), self.policy, self.clock
        event, attached = _next_action(row, rule.phases), tuple(msgspec.json.decode(row["attached"] or "[]"))
        if rule not in policy.plan("request", None, who, event.subagent, attached, clock).in_scope:
            return None
        facts, past = FactRecorder(LiveFacts(self._shares)), self._past(row)
        context = RuleContext(event, clock, who, past, policy.settings, facts, policy.masks)
        in_force = self.overrides.in_force(row["session"], who, clock)
        try:
            if (
                rule.when
                and rule.name not in msgspec.json.decode(row["hits"] or "[]")
                and not holds(rule.when, context)
            ):
                return None
        except Suspended:  # a page asks no model
            return None
        plan = Plan((), (PlannedCheck(replace(rule, when=None), True, False),), (), (), frozenset(), False)
        hits = run_rules(plan, context, RuleState({}, past.rule_entry), in_force=in_force).hits
        top_up = sum(in_force.top_ups(rule, clock).values()) if in_force and budget.ceiling.limit else 0
        return Spender(who, row["named"], next(iter(hits), None), top_up)

    def _total(self, key: bytes | TotalQuestion) -> Cost:
        with self.database.lock:
            return self.meter.total(key) if isinstance(key, bytes) else self.meter.spent(key)

    def _shares(self, key: bytes) -> list[Share]:
        with self.database.lock:
            return self.meter.shares(key)

    def _past(self, row: IndexRow) -> Session:
        past = Session({}, part(row["session"]))
        past.record_spend(_as_spend(self._total(session_key(row["session"], row["subagent"]))), row["subagent"])
        past.head.spend = _as_spend(self._total(session_key(row["session"])))
        return past


def _as_spend(total: Cost) -> Spend:
    return Spend(total.tokens, cost=total.nano_usd, unpriced=total.unpriced, estimate=total.estimate)


def _subject(row: IndexRow) -> Subject:
    return Subject(*(row[name] or None for name in (*_NAMES, "model")))


def _next_action(row: IndexRow, phases: tuple[str, ...]) -> Event:
    """Like the spender's latest, as far as the index knows that."""
    labels = msgspec.json.decode(row["labels"] or "null")
    fields: dict[str, Any] = {"session": row["session"], "subagent": row["subagent"] or None, "labels": labels}
    if "tool_call" in phases:
        return ToolCall(tool=row["tool"] or "", **fields)
    return Request(text="", **fields) if "request" in phases else LlmRequest(text="", **fields)
