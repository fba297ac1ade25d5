"""Judging: run a plan's rules on an action and combine what they find. It alters nothing."""

from collections.abc import Container

from msgspec import Struct

from stoplog.kernel.rows import UnreadableRow
from stoplog.policy.plan import Plan
from stoplog.policy.rule import Rule
from stoplog.records.decisions import STRICTNESS, Error, Hit, Verdict
from stoplog.records.events import PRE_PHASES
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Finding
from stoplog.rules.questions import RuleFailure, SlowQuestion, Suspended
from stoplog.rules.state import RuleState

Trail = dict[str, str]  # by rule name: passed, objected, rewrote, skipped, waived, failed, exempted or condition false


class Evaluation(Struct, eq=False):
    """The combined findings on one action, and the changes proposed for the case that it runs."""

    context: RuleContext  # as it will really run
    state: RuleState
    waived: Container[str] = ()
    trail: Trail | None = None
    verdict: Verdict = "allow"
    shadow_verdict: Verdict = "allow"  # were the shadow rules enforced too
    hits: tuple[Hit, ...] = ()
    error: Error | None = None
    asks: tuple[str, ...] = ()  # names each ask among the hits, so that a grant can waive it
    signed: bool = False
    missing: tuple[SlowQuestion, ...] = ()

    @property
    def reason(self) -> str | None:
        return next((hit.reason for hit in self.hits if hit.verdict == self.verdict and hit.mode == "enforce"), None)

    @property
    def has_findings(self) -> bool:
        """A shadow rewrite is a hit too, so no verdict of either mode comes without one."""
        return bool(self.hits or self.error)

    def run(self, plan: Plan) -> "Evaluation":
        """Raises `Suspended` with every slow fact that is missing, so that they can be fetched together."""
        imagined = self._rewrite(plan) if plan.rewriters else self.context
        failed_rewrites = self.shadow_verdict
        if plan.checks:
            self._check(plan)
        if imagined is not self.context:
            trial = Evaluation(imagined, self.state.blank(), self.waived)
            trial._check(plan)
            self.shadow_verdict = _stricter(failed_rewrites, trial.shadow_verdict)
            self.missing += trial.missing
        for rule in plan.observers:
            self.state.rule = rule.key
            try:
                rule.kind.observe(self.context, self.state)
            except Exception as error:
                if (finding := self._failure(rule, error)) and self.context.event.type != "usage":
                    self._count(rule, finding)
        if self.missing:
            raise Suspended(list(dict.fromkeys(self.missing)))
        return self

    def _rewrite(self, plan: Plan) -> RuleContext:
        """Applies the enforced rewrites. Returns the action as it would be with the shadow ones too."""
        imagined = self.context
        for rule in plan.rewriters:
            if rule.mode == "shadow":
                imagined = self._rewritten(rule, imagined)
            elif imagined is self.context:
                imagined = self.context = self._rewritten(rule, imagined)
            else:
                self.context = self._rewritten(rule, self.context)
                trial = Evaluation(imagined, self.state)
                imagined = trial._rewritten(rule, imagined)
                self.missing += trial.missing
        return imagined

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
        self.hits += (Hit(rule.name, rule.kind_name, rule.mode, "allow", rewrite.reason),)
        return context.rewritten(rewrite.fields)

    def _check(self, plan: Plan) -> None:
        context, state, changes, trail = self.context, self.state, self.state.changes, self.trail
        exempt = exempt_in_shadow = False
        for rule, opens_layer, again in plan.checks:
            kind = rule.kind
            if opens_layer:
                exempt = exempt_in_shadow = False
            skipped = exempt_in_shadow and (exempt or rule.mode == "shadow") and not kind.unskippable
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
                    finding = self._as_shown(rule, finding)
            except Exception as error:
                del changes[proposed:]
                finding = self._failure(rule, error) if not skipped or isinstance(error, Suspended) else None
            if again:
                del changes[proposed:]
            if finding is None:
                continue
            if finding.verdict == "ask" and _ask_name(rule, finding) in self.waived:
                self._mark(rule, "waived")
            elif skipped:
                if finding.verdict == "ask":  # its proposals stand for a grant that nobody gave
                    del changes[proposed:]
            elif finding.verdict == "allow":
                self._mark(rule, "exempted")
                exempt, exempt_in_shadow = exempt or rule.mode == "enforce", True
            else:
                self._count(rule, finding, in_shadow_too=kind.unskippable or not exempt_in_shadow)

    def _as_shown(self, rule: Rule, finding: Finding) -> Finding:
        if finding.verdict == "deny" or (finding.verdict == "ask" and self.context.event.type != "tool_call"):
            return Finding("deny", rule.kind.reason or finding.reason)
        return finding

    def _count(self, rule: Rule, finding: Finding, in_shadow_too: bool = True) -> None:
        hit = Hit(rule.name, rule.kind_name, rule.mode, finding.verdict, finding.reason)
        if hit not in self.hits:
            self.hits += (hit,)
        if self.trail is not None and self.trail.get(rule.name) != "failed":
            self._mark(rule, "objected")
        if finding.verdict == "ask":
            self.asks += (_ask_name(rule, finding),)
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
            self.error = Error("rule_failed", message)
        self._mark(rule, "failed")
        return Finding("deny", message) if denies else None

    def _mark(self, rule: Rule, outcome: str) -> None:
        if self.trail is not None:
            self.trail[rule.name] = outcome


def _stricter(one: Verdict, other: Verdict) -> Verdict:
    return other if STRICTNESS[other] > STRICTNESS[one] else one


def _ask_name(rule: Rule, finding: Finding) -> str:
    """The mode is part of it: an ask that was only a shadow when it was shown is not waived once it is enforced."""
    return f"{rule.key}|{rule.mode[0]}{'!' if finding.signed else ''}|{finding.topic}"
