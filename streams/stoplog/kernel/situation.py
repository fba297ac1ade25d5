"""The frozen values that deciding passes from one step to the next."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from stoplog.kernel.evaluation import RuleFindings, Trail, run_rules
from stoplog.kernel.overrides import Overrides, OverridesInForce
from stoplog.kernel.rows import Ask, HeldCall
from stoplog.kernel.session import Session
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision, Error, Verdict
from stoplog.records.events import Event, ToolCall
from stoplog.records.money import Spend
from stoplog.rules.context import RuleContext, Subject
from stoplog.rules.questions import FactRecorder
from stoplog.rules.state import RuleState


class ProductionVerdict(NamedTuple):
    """What really happened to an event, for a kernel that only says what another policy would have done."""

    verdict: Verdict = "allow"
    obligations: dict[str, object] | None = None
    resolves: str | None = None


class Situation(Struct, frozen=True):
    """A valid, new event in its session."""

    policy: Policy
    event: Event
    sent: bytes  # the canonical form of all that was sent
    name: bytes  # of the row that remembers its decision
    content: str  # a resend has the same
    session: Session
    clock: int
    watermark: int
    subject: Subject
    attached: tuple[str, ...]
    facts: FactRecorder
    error: Error | None  # denies it, whatever the rules find
    reply_to: str | None
    production: ProductionVerdict | None
    trail: Trail | None
    overrides: Overrides
    received: int  # the append time, by which overrides end

    def in_force(self, subject: Subject) -> OverridesInForce | None:
        overrides = self.overrides
        return overrides.in_force(self.event.session, subject, self.received) if overrides.standing else None

    def context_of(self, event: Event, subject: Subject, is_granted: bool = False) -> RuleContext:
        policy = self.policy
        return RuleContext(
            event, self.clock, subject, self.session, policy.settings, self.facts, policy.masks, is_granted
        )

    def findings(
        self, event: Event, subject: Subject, waived: Container[str] | None = None, args: dict[str, Any] | None = None
    ) -> tuple[RuleFindings, RuleFindings]:
        """The findings that the decision shows, and those that the state follows.

        They differ only where production rewrote the event otherwise than this policy does. `args` are an
        approver's, and replace the call's before any rule sees it.
        """
        session, production = self.session, self.production
        plan = self.policy.plan(
            event.type, getattr(event, "tool", None), subject, event.subagent, self.attached, self.clock
        )
        context = self.context_of(event, subject, waived is not None)
        if (
            plan.is_empty and args is None and not (production and production.obligations)
        ):  # as for most events that are no calls
            found = RuleFindings(context)
            return found, found
        if args is not None:
            assert type(event) is ToolCall  # its save point was made for the first arguments, and may be old by now
            context = replace(context, event=replace(event, saved=None)).rewritten({"args": args})
        state = RuleState(session.head.values, session.rule_entry)
        in_force = self.in_force(subject) if self.overrides.standing else None
        if production is None:
            found = run_rules(plan, context, state, waived or (), self.trail, None, in_force)
            return found, found
        found = run_rules(plan, context, state, waived or (), self.trail, production.verdict, in_force)
        if (production.obligations or {}) == found.context.obligations:
            return found, found
        as_it_ran, checks = context.rewritten(production.obligations or {}), plan._replace(rewriters=())
        return found, run_rules(checks, as_it_ran, state.blank(), waived or (), None, production.verdict, in_force)


class Evaluation(Struct, frozen=True):
    """All that is known of an event before anything is written."""

    situation: Situation
    shown: RuleFindings
    applied: RuleFindings
    error: Error | None = None  # denies it, whatever the rules found
    refusal: str | None = None  # an approver's no
    resolves: str | None = None
    ask: Ask | None = None  # the open ask that the event answers or joins
    stays_open: Ask | None = None  # the one that it answers, where the answer does not count
    held: HeldCall | None = None
    behind: Ask | None = None  # an open ask about the same thing, for which this call waits
    usage: tuple[Spend, Spend] | None = None  # what it adds, and the highest report of its call
    halt: str | None = None  # the id of the one behind `error`
    proven: str | None = None
    granted_by: Sequence[str] = ()
    covered: Sequence[Ask] = ()  # the other open asks that this grant covers, if it is remembered


class EncodedDecision(Struct, frozen=True, gc=False):
    decision: Decision
    encoded: bytes
    duplicate: bool = False
    listeners: Sequence[str] = ()  # the reply topics of those who wait for this approval
    is_approval: bool = False
