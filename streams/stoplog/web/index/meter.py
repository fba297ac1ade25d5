"""Spend and memories, worked out again by the kernel beside the recorded decisions, so they are its own figures."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from stoplog.facts.live import LiveFacts, shares_in
from stoplog.facts.recorded import CandidateFacts
from stoplog.history.log.source import arrival_of
from stoplog.history.views.remembered import remembered
from stoplog.kernel import expiry, ledger
from stoplog.kernel.decide import Kernel, apply, seal
from stoplog.kernel.evaluation import Trail
from stoplog.kernel.rows import REMEMBERED, SHARE, Remembered, part
from stoplog.kernel.session import Session
from stoplog.kernel.situation import Evaluation, ProductionVerdict
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule
from stoplog.records.canonical import fingerprint
from stoplog.records.clock import stamp
from stoplog.records.events import ToolCall
from stoplog.records.limits import MIB
from stoplog.records.money import DOLLAR, Spend
from stoplog.rules.context import RuleContext, Subject
from stoplog.rules.kind import Ceiling, Finding
from stoplog.rules.questions import FactRecorder
from stoplog.rules.state import RuleState
from stoplog.storage.cache import CachedRows
from stoplog.web.index.adding import IndexedEvent
from stoplog.web.index.database import Database

_FORGOTTEN = Remembered(-(2**62), "", "", Raw())


class BudgetRule(NamedTuple):
    """`name` stays while only its amounts change, and so do its spenders."""

    name: str
    rule: Rule
    ceiling: Ceiling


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


class _Rows(CachedRows):
    """Resends never come this far, so no decision is kept to answer one."""

    def get(self, key: bytes) -> Any:
        return _FORGOTTEN if key[:1] == REMEMBERED else super().get(key)

    def __setitem__(self, key: bytes, row: Any) -> None:
        if key[:1] != REMEMBERED:
            super().__setitem__(key, row)

    def __delitem__(self, key: bytes) -> None:
        if key[:1] != REMEMBERED:
            super().__delitem__(key)


class Meter:
    """Its caller holds the database's lock, and commits."""

    def __init__(self, database: Database, policy_of: Callable[[str | None], Policy | None]) -> None:
        self._db, self._policy_of = database.db, policy_of
        self._rows = _Rows(self._stored, 16 * MIB)
        self._facts = CandidateFacts(shares_in(self._rows))
        self._kernel = Kernel(self._rows, self._rows, self._facts)
        self._policies: dict[str | None, tuple[Policy, list[BudgetRule]]] = {}

    def _stored(self, key: bytes) -> bytes | None:
        found: tuple[bytes] | None = self._db.execute("select value from kernel where key = ?", [key]).fetchone()
        return found and found[0]

    def take(self, batch: list[IndexedEvent], partitions: int) -> list[BudgetRise]:
        rises = [rise for seen in batch if seen.decision.seq is not None for rise in self._take(seen, partitions)]
        self._save()
        return rises

    def _save(self) -> None:
        rows = self._rows.cut().items()
        self._db.executemany("replace into kernel values (?, ?)", ((key, row) for key, row in rows if row))
        self._db.executemany("delete from kernel where key = ?", ((key,) for key, row in rows if row is None))

    def _take(self, seen: IndexedEvent, partitions: int) -> Iterator[BudgetRise]:
        decision, name = seen.decision, seen.decision.session or ""
        policy, budgets = self._reduced(decision.policy)
        if decision.seq == 1:
            self.forget(name)
        self._facts.recorded, self._kernel.watermark, trail = decision.facts or {}, 0, Trail()
        production = ProductionVerdict(decision.verdict, decision.obligations, decision.resolves)
        evaluation = self._kernel.evaluate(
            policy, seen.event.value, arrival_of(seen.event, partitions), production, trail
        )
        if not isinstance(evaluation, Evaluation):
            return
        apply(evaluation, seal(evaluation), self._rows)
        added = evaluation.usage and evaluation.usage[0]
        if added:
            who = seen.subject
            self._db.execute(
                "insert into spend values (?, ?, ?, ?, ?, ?, ?) on conflict do update "
                "set cost = cost + ?5, tokens = tokens + ?6, unpriced = unpriced or ?7",
                [
                    *(stamp(seen.clock)[:10], who.workspace or "", who.user or "", who.agent or ""),
                    *(added.cost / DOLLAR, float(added.tokens), added.unpriced),
                ],
            )
        for budget in budgets:
            if added or trail.get(budget.rule.name, "condition false") != "condition false":
                yield from self._note(budget, seen, evaluation, added)

    def _note(
        self, budget: BudgetRule, seen: IndexedEvent, evaluation: Evaluation, added: Spend | None
    ) -> Iterator[BudgetRise]:
        """A `when` is about actions, so usage alone does not show that such a budget applies."""
        situation, (window, per, unit, *_) = evaluation.situation, budget.ceiling
        subject, event, session = evaluation.shown.context.subject, situation.event, situation.session
        subagent = event.subagent or "" if per == "subagent" else ""
        if window == "session" or per in ("session", "subagent"):
            if per == "subagent" and not subagent:
                return
            period, owner, who, ends = "", event.session, event.session, session.head.deadline
            cost, tokens = session.subagent_cost(subagent) if subagent else session.spend.cost, session.spend.tokens
        else:
            account = subject.account(per, window, seen.clock)
            (_, owner, period), ends = account.owner, account.ends
            who = {"principal": subject.principal, "agent": subject.agent, "workspace": ""}[per] or ""
            share = self._rows.get(ledger.account_key(account))
            cost, tokens = (share.sums.get(name, 0) if share else 0 for name in ("cost", "tokens"))
        spent = cost / DOLLAR if unit == "usd" else float(tokens)
        key = [budget.name, period, subject.workspace or "", owner, subagent]
        plan = situation.policy.plan("request", None, subject, event.subagent, situation.attached, seen.clock)
        if not added or (budget.rule.when is None and budget.rule in plan.in_scope):
            values = [*key, who, event.session, msgspec.json.encode(subject), spent, ends]
            self._db.execute("replace into spenders values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        elif not self._db.execute(
            "update spenders set spent = ?, ends = ? "
            "where (budget, period, workspace, owner, subagent) = (?, ?, ?, ?, ?)",
            [spent, ends, *key],
        ).rowcount:
            return
        if added and period:
            yield BudgetRise(
                budget, seen, who, (cost - added.cost) / DOLLAR if unit == "usd" else tokens - added.tokens, spent
            )

    def _reduced(self, digest: str | None) -> tuple[Policy, list[BudgetRule]]:
        """Only its budgets run, unless it has memories, which any rule may read."""
        if digest not in self._policies:
            policy = self._policy_of(digest) or Policy.from_mapping({"rules": []})
            if not policy.memories.kept:
                rules = [rule.written | ({} if rule.kind.ceiling() else {"enabled": False}) for rule in policy.rules]
                policy = Policy.from_mapping(policy.written | {"rules": rules})
            self._policies[digest] = policy, budgets_of(policy)
        return self._policies[digest]

    def forget(self, session: str) -> None:
        if (found := Session(self._rows, part(session))).head.seq:
            found.erase()
            self._db.execute("delete from spenders where session = ? and period = ''", [session])

    def erase(self, session: str) -> None:
        self.forget(session)
        self._db.execute("update spenders set session = '' where session = ?", [session])
        self._save()

    def prune(self, now: int) -> None:
        """Of sessions that have expired, and of windows that ended long ago."""
        oldest = now - ledger.KEPT_FOR
        for (session,) in self._db.execute("select session from sessions where ends < ? and seen < ?", [now, oldest]):
            self.forget(session)
        self._db.execute("delete from sessions where ends < ? and seen < ?", [now, oldest])
        self._db.execute("delete from spenders where ends < ?", [oldest])
        self._kernel.watermark = now
        for (key,) in self._db.execute("select key from kernel where key between ? and ?", [SHARE, SHARE + b"\xff"]):
            expiry.sweep(self._kernel, key)
        self._save()

    # What is asked of it.

    def spend(self, session: str) -> Spend:
        return Session(self._rows, part(session)).spend

    def remembered(self, policy: Policy, session: str) -> list[dict[str, Any]]:
        return remembered(policy, Session(self._rows, part(session)))

    def finding(
        self, policy: Policy, rule: Rule, extra: float, call: ToolCall, subject: Subject, clock: int
    ) -> Finding | None:
        """What the budget, raised by `extra`, would say to this call."""
        session, facts = Session(self._rows, part(call.session)), FactRecorder(LiveFacts(shares_in(self._rows)))
        context = RuleContext(call, clock, subject, session, policy.settings, facts, policy.masks)
        kind = rule.kind.raised(extra) if extra else rule.kind
        return kind.check(context, RuleState(session.head.values, session.rule_entry, rule.key))
