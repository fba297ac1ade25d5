"""Running a plan's rules on one event, and combining what they find. It alters nothing."""

from collections.abc import Container, Sequence
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from stoplog.kernel.overrides import OverridesInForce
from stoplog.kernel.rows import UnreadableRow
from stoplog.policy.plan import Plan
from stoplog.policy.rule import Rule
from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import STRICTNESS, Error, Hit, Requirement, Verdict
from stoplog.records.events import PRE_PHASES
from stoplog.records.limits import THINGS_REMEMBERED
from stoplog.rules.context import RuleContext
from stoplog.rules.grantable import the_call
from stoplog.rules.kind import Finding, Grantable
from stoplog.rules.questions import RuleFailure, SlowQuestion, Suspended
from stoplog.rules.reason import Reason
from stoplog.rules.state import Change, RuleState


class Trail(dict[str, str]):
    """By rule name: passed, objected, rewrote, skipped, waived, failed, allowed or condition false."""

    def __init__(self) -> None:
        self.memory_reads: list[tuple[str, Any, Any]] = []
        self.matched: list[str] = []
        self.things: dict[str, str] = {}  # what a standing grant would cover, with the words for each


class RuleAsk(Struct, frozen=True, gc=False):
    """One rule's ask. A grant waives it by its `name`."""

    rule: str  # the key of its state
    name: str
    is_enforced: bool
    is_shared: bool
    requirement: Requirement | None
    things: dict[str, Reason | str]  # by fingerprint
    about: Sequence[Grantable] | None = None  # as the rule found it
    may_stand: bool = True  # whether a standing grant can waive it


class RuleFindings(Struct, frozen=True):
    """What the rules found together, and the changes that they propose for the case that the action runs."""

    context: RuleContext  # of the event as it will really run
    changes: list[Change] = []
    verdict: Verdict = "allow"
    shadow_verdict: Verdict = "allow"  # were the shadow rules enforced too
    hits: tuple[Hit, ...] = ()
    error: Error | None = None
    asks: tuple[RuleAsk, ...] = ()
    signed: bool = False
    overrides: tuple[str, ...] = ()  # the ids of those that changed them

    @property
    def reason(self) -> str | None:
        return next((hit.reason for hit in self.hits if hit.verdict == self.verdict and hit.counts), None)

    @property
    def things(self) -> dict[str, Reason | str]:
        """What a remembered grant would cover. That is nothing, unless it would cover every ask."""
        asks = [each for each in self.asks if each.is_enforced]
        things = {name: words for each in asks for name, words in each.things.items()}
        return things if all(each.things for each in asks) and len(things) <= THINGS_REMEMBERED else {}


def run_rules(
    plan: Plan,
    context: RuleContext,
    state: RuleState,
    waived: Container[str] = (),
    trail: Trail | None = None,
    followed: Verdict | None = None,
    in_force: OverridesInForce | None = None,
) -> RuleFindings:
    """Raises `Suspended` with every slow fact that is missing, so that they can be fetched together.

    Observers are told `followed` if it is given, and otherwise the verdict of these rules.
    """
    run = _RuleRun(context, state, waived, trail, in_force)
    shadow_context = run.rewrite(plan) if plan.rewriters else context
    failed_rewrites = run.shadow_verdict
    if plan.checks:
        run.check(plan)
    if shadow_context is not run.context:
        trial = _RuleRun(shadow_context, state.blank(), waived, None, in_force)
        trial.check(plan)
        run.shadow_verdict = _stricter(failed_rewrites, trial.shadow_verdict)
        run.missing += trial.missing
    if plan.writers:
        run.write(plan)
    if plan.observers:
        run.observe(plan, followed)
    if run.missing:
        raise Suspended(list(dict.fromkeys(run.missing)))
    found = RuleFindings(
        run.context,
        state.changes,
        run.verdict,
        run.shadow_verdict,
        run.hits,
        run.error,
        run.asks,
        run.signed,
        run.overrides,
    )
    if trail is not None and run.verdict == "ask" and all(each.may_stand for each in run.asks if each.is_enforced):
        trail.things = {name: run.context.worded(words) for name, words in found.things.items()}
    return found


class _RuleRun(Struct, eq=False):
    """The tally while the rules run."""

    context: RuleContext
    state: RuleState
    waived: Container[str] = ()
    trail: Trail | None = None
    in_force: OverridesInForce | None = None
    verdict: Verdict = "allow"
    shadow_verdict: Verdict = "allow"
    hits: tuple[Hit, ...] = ()
    error: Error | None = None
    asks: tuple[RuleAsk, ...] = ()
    signed: bool = False
    overrides: tuple[str, ...] = ()
    missing: tuple[SlowQuestion, ...] = ()

    def rewrite(self, plan: Plan) -> RuleContext:
        """Applies the enforced rewrites. Returns the context as it would be with the shadow ones too."""
        shadow_context = self.context
        for rule in plan.rewriters:
            if rule.mode == "shadow":
                shadow_context = self._rewritten(rule, shadow_context)
            elif shadow_context is self.context:
                shadow_context = self.context = self._rewritten(rule, shadow_context)
            else:
                self.context = self._rewritten(rule, self.context)
                trial = _RuleRun(shadow_context, self.state)
                shadow_context = trial._rewritten(rule, shadow_context)
                self.missing += trial.missing
        return shadow_context

    def _rewritten(self, rule: Rule, context: RuleContext) -> RuleContext:
        try:
            applies = rule.when is None or rule.when.is_true(context)
            rewrite = rule.kind.rewrite(context) if applies else None
        except Exception as error:
            if finding := self._failure(rule, error):
                self._count(rule, finding)
            return context
        self._mark(rule, "rewrote" if rewrite else "passed" if applies else "condition false")
        if rewrite is None:
            return context
        self.hits += (Hit(rule.name, rule.kind_name, rule.mode, "allow", context.worded(rewrite.reason)),)
        return context.rewritten(rewrite.fields)

    def check(self, plan: Plan) -> None:
        context, state, changes, trail = self.context, self.state, self.state.changes, self.trail
        allowed = allowed_in_shadow = False
        saved: tuple[tuple[Rule, Finding], ...] = ()
        for rule, opens_layer, again in plan.checks:
            kind = rule.kind
            if opens_layer:
                allowed = allowed_in_shadow = False
            skipped = allowed_in_shadow and (allowed or rule.mode == "shadow") and not kind.unskippable
            if trail is not None:
                trail.setdefault(rule.name, "skipped" if skipped else "passed")
            if skipped and not kind.stateful:
                continue
            state.rule, proposed = rule.key, len(changes)
            try:
                if rule.when is not None and not rule.when.is_true(context):
                    self._mark(rule, "condition false")
                    continue
                finding = rule.check.run(context, state)
                if finding is not None:
                    finding = self._as_shown(rule, self._topped_up(rule, finding, proposed))
            except Exception as error:
                del changes[proposed:]
                is_heard = not skipped or isinstance(error, Suspended | MemoryError | UnreadableRow)
                finding = self._failure(rule, error) if is_heard else None
            if again:
                del changes[proposed:]
            if finding is None:
                continue
            if finding.verdict == "ask" and _name_of_ask(rule, finding) in self.waived:
                self._mark(rule, "waived")
            elif skipped:
                # This rule wanted approval, but an allow rule skipped it. Drop its changes, which assume that
                # someone approved.
                if finding.verdict == "ask":
                    del changes[proposed:]
            elif finding.verdict == "allow":
                self._mark(rule, "allowed")
                allowed, allowed_in_shadow = allowed or rule.mode == "enforce", True
            elif finding.is_saved and rule.requirement is None and not finding.signed:
                saved += ((rule, finding),)
            elif self._is_exempt(rule, finding):
                if finding.verdict == "ask":
                    del changes[proposed:]
            else:
                self._count(rule, finding, in_shadow_too=kind.unskippable or not allowed_in_shadow)
        for rule, finding in saved:
            if self.verdict != "ask":
                self._record(rule, finding, "saved")
            elif not self._is_exempt(rule, finding):  # the point may be old by the time that someone answers
                self._count(rule, finding)

    def write(self, plan: Plan) -> None:
        """Where a memory cannot be written, the rules that read it have failed."""
        for key, write, readers in plan.writers:
            self.state.rule = key
            try:
                write(self.context, self.state)
            except (RuleFailure, Suspended) as error:
                for rule in readers:
                    self._count_failure(rule, error)

    def observe(self, plan: Plan, followed: Verdict | None) -> None:
        verdict = followed or self.verdict
        for rule in plan.observers:
            self.state.rule = rule.key
            try:
                rule.kind.observe(self.context, self.state, verdict)
            except Exception as error:
                self._count_failure(rule, error)

    def _topped_up(self, rule: Rule, finding: Finding, proposed: int) -> Finding | None:
        """A budget that denies is asked again, with its higher limit."""
        top_ups = self.in_force and finding.verdict == "deny" and self.in_force.top_ups(rule, self.context.clock)
        if not top_ups or (ceiling := rule.kind.ceiling()) is None or ceiling.limit is None:
            return finding
        del self.state.changes[proposed:]
        again = rule.kind.raised(sum(top_ups.values())).check(self.context, self.state)
        self.overrides += tuple(top_ups) if again != finding else ()
        return again

    def _as_shown(self, rule: Rule, finding: Finding | None) -> Finding | None:
        if finding is None or finding.verdict == "allow":
            return finding
        if finding.verdict == "deny" or self.context.event.type != "tool_call":
            if self.trail is not None:  # the rule's own words may be about to go
                self.trail.matched += rule.kind.matched(self.context, finding)
            return Finding("deny", rule.kind.denial() or finding.reason)
        if rule.skip_ask_when is not None:
            with suppress(RuleFailure):  # a call that the condition cannot read is asked about
                if rule.skip_ask_when.is_true(self.context):
                    return None
        if rule.requirement is not None and rule.requirement.not_requester and not self.context.subject.user:
            return Finding("deny", "This call needs the approval of someone other than its user, and names no `user`.")
        return finding

    def _is_exempt(self, rule: Rule, finding: Finding) -> bool:
        """If so, the objection is recorded as waived."""
        exemption = self.in_force and not finding.signed and self.in_force.exemption(rule)
        if exemption:
            self._record(rule, finding, "exemption")
            self.overrides += (exemption,)
        return bool(exemption)

    def _count_failure(self, rule: Rule, error: Exception) -> None:
        finding = self._failure(rule, error)
        if finding and self.context.event.type != "usage" and not self._is_exempt(rule, finding):
            self._count(rule, finding)

    def _record(
        self, rule: Rule, finding: Finding, waived: Literal["exemption", "grant", "saved"] | None = None
    ) -> None:
        hit = Hit(rule.name, rule.kind_name, rule.mode, finding.verdict, self.context.worded(finding.reason), waived)
        if hit not in self.hits:
            self.hits += (hit,)
        if self.trail is not None and self.trail.get(rule.name) != "failed":
            self._mark(rule, "waived" if waived else "objected")
            self.trail.matched += rule.kind.matched(self.context, finding)

    def _count(self, rule: Rule, finding: Finding, in_shadow_too: bool = True) -> None:
        if finding.verdict == "ask":
            things, is_enforced = _things_of(rule, finding, self.context), rule.mode == "enforce"
            may_stand = rule.is_overridable and not finding.is_grave
            wanted = [thing for thing in things if not self.context.past.is_granted(thing)]
            standing = self.in_force.grants(self.context.event, wanted) if self.in_force and may_stand else ()
            if things and (standing or not wanted):
                self._record(rule, finding, "grant")
                self.overrides += standing
                return
            is_shared = finding.is_shared and rule.requirement is None
            name = _name_of_ask(rule, finding)
            about = finding.about
            self.asks += (RuleAsk(rule.key, name, is_enforced, is_shared, rule.requirement, things, about, may_stand),)
        self._record(rule, finding)
        if in_shadow_too:
            self.shadow_verdict = _stricter(self.shadow_verdict, finding.verdict)
        if rule.mode == "enforce":
            self.verdict = _stricter(self.verdict, finding.verdict)
            self.signed |= finding.signed

    def _failure(self, rule: Rule, error: Exception) -> Finding | None:
        if isinstance(error, Suspended):
            self.missing += tuple(error.questions)
            return None
        if isinstance(error, MemoryError | UnreadableRow):  # a fault of this machine, which a replay would not repeat
            raise error
        # The words of an unforeseen exception could quote the event, so only its type is shown.
        cause = str(error).rstrip(".") if isinstance(error, RuleFailure) else f"it raised {type(error).__name__}"
        message = f"The rule `{rule.name}` could not be evaluated: {cause}."
        denies = rule.denies_on_error or self.context.event.type in PRE_PHASES
        if self.error is None or (denies and rule.mode == "enforce" and self.verdict != "deny"):
            self.error = Error("rule_failed", message, rule.name)
        self._mark(rule, "failed")
        return Finding("deny", message) if denies else None

    def _mark(self, rule: Rule, outcome: str) -> None:
        if self.trail is not None:
            self.trail[rule.name] = outcome


def _stricter(one: Verdict, other: Verdict) -> Verdict:
    return other if STRICTNESS[other] > STRICTNESS[one] else one


def _name_of_ask(rule: Rule, finding: Finding) -> str:
    """An ask that was shown as a shadow, or as open to anyone, is not waived once it is more than that."""
    strength = f"{rule.mode[0]}{'!' if finding.signed else ''}{'?' if rule.requirement else ''}"
    return f"{rule.key}|{strength}|{finding.topic}"


def _things_of(rule: Rule, finding: Finding, context: RuleContext) -> dict[str, Reason | str]:
    if finding.signed or rule.requirement is not None:
        return {}
    about = (the_call(context),) if finding.about is None else finding.about
    return {fingerprint((rule.key, thing.identity)): thing.words for thing in about}
