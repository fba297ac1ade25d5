"""Rule 7: whose answer to an ask counts, and what it does."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from stoplog.kernel.approvals import held_by, open_asks, unseen_in
from stoplog.kernel.changed_calls import ask_after_change, masked_and_touched
from stoplog.kernel.evaluation import RuleFindings
from stoplog.kernel.rows import Ask, part
from stoplog.kernel.situation import Evaluation, Situation
from stoplog.policy.requirements import is_met, may_answer
from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import Error, Requirement, Verdict, decode_decision
from stoplog.records.events import Approval
from stoplog.records.limits import NOTE_CHARACTERS
from stoplog.rules.reason import Reason, quoted, unquoted

_UNSIGNED = Error("unsigned_answer", "This ask needs an approver's valid signature, and it is still open.")
_UNPROVEN = Error(
    "unproven_answer",
    "This ask counts only an answer that its author, or a gateway that the policy lists, has signed. It is still open.",
)
_NOT_REMEMBERED = Error(
    "cannot_remember", "A grant of this ask cannot be remembered, so it is still open. Grant it for this call alone."
)


def evaluate(situation: Situation, approval: Approval) -> Evaluation:
    """When a call has its grants, it is checked again on the present state, without the asks that they saw."""
    nothing = RuleFindings(situation.context_of(approval, situation.subject))
    answered = Evaluation(situation, nothing, nothing, situation.error)
    caller = fingerprint(approval.ask)
    ask = next((ask for ask in open_asks(situation) if ask.id == approval.ask or caller in ask.callers), None)
    if ask is None:
        return replace(answered, resolves=approval.ask, error=situation.error or _unknown_ask(situation, approval))
    if approval.withdrawn and not approval.approved:
        if approval.ask != ask.newest:
            return replace(answered, ask=ask, refusal="The call was withdrawn, and a newer repeat of it still waits.")
        return replace(answered, ask=ask, resolves=ask.id, refusal="The call was withdrawn by its runtime.")
    call, held = held_by(situation.session, ask)
    needs, person = [], None
    if situation.production is None:
        # By the policy of this moment, so that whoever has left a group no longer counts.
        needs = _requirements(situation, ask)
        person = _proven(approval, ask, situation)
        flaw = _flaw(approval, ask, needs, person, held.subject.user)
        if flaw := flaw or _flaw_of_change(approval, call.args, situation):
            return replace(answered, stays_open=ask, proven=person, error=situation.error or flaw)
    answered = replace(answered, ask=ask, resolves=ask.id, proven=person)
    if not approval.approved:
        why = Reason(" {}", unquoted(approval.reason, NOTE_CHARACTERS)) if approval.reason else ""
        return replace(answered, refusal=nothing.context.worded(Reason("The call was refused by its approver.{}", why)))
    # Who acts was settled when the call was made, but the session may have moved to another model since.
    subject = replace(held.subject, model=call.model or situation.subject.model)
    args = approval.args
    if args is not None and fingerprint(args) != fingerprint(call.args if held.changed is None else held.changed):
        ask = ask_after_change(situation, ask, call, subject, held, args)
        held, needs = replace(held, changed=args), needs and _requirements(situation, ask)
    granted_by = list(dict.fromkeys([*ask.granted_by, person])) if needs and person and not approval.recheck else []
    waives = not approval.recheck and all(is_met(each, granted_by, held.subject.user) for each in needs)
    shown, applied = situation.findings(call, subject, _WaivedReasons(ask) if waives else None, held.changed)
    covered = _covered_by(ask, situation) if approval.remember else ()
    return replace(answered, ask=ask, shown=shown, applied=applied, held=held, granted_by=granted_by, covered=covered)


def _requirements(situation: Situation, ask: Ask) -> list[Requirement]:
    return [rule.requirement for rule in situation.policy.rules if rule.requirement and rule.key in ask.rules]


def _covered_by(granted: Ask, situation: Situation) -> list[Ask]:
    others = (ask for ask in open_asks(situation) if ask.id != granted.id and ask.things and not ask.behind)
    return [ask for ask in others if all(t in granted.things or situation.session.is_granted(t) for t in ask.things)]


def _flaw_of_change(approval: Approval, args: dict[str, Any], situation: Situation) -> Error | None:
    if approval.args is None or not approval.approved:
        return None
    if approval.remember:
        return _NOT_REMEMBERED
    if approval.recheck:
        return Error("cannot_change", "A recheck cannot change the call's arguments. The ask is still open.")
    if (name := masked_and_touched(args, approval.args)) is None:
        return None
    why = Reason("The change touches a masked value in the argument {}. The ask is still open.", quoted(name))
    return Error("cannot_change", why.worded(situation.policy.masks))


def _flaw(
    approval: Approval, ask: Ask, needs: list[Requirement], person: str | None, requester: str | None
) -> Error | None:
    if ask.signed and (person is None or approval.gateway is not None):
        return _UNSIGNED
    if needs and person is None:
        return _UNPROVEN
    if needs and person is not None and not any(may_answer(each, person, requester) for each in needs):
        is_listed = any(may_answer(each, person, None) for each in needs)
        cause = "made this call, so someone else must answer" if is_listed else "is not among this call's approvers"
        return Error("not_an_approver", f"The answer's author {cause}. The ask is still open.")
    if approval.approved and approval.remember and (approval.recheck or needs or ask.signed or not ask.things):
        return _NOT_REMEMBERED
    return None


def _unknown_ask(situation: Situation, approval: Approval) -> Error:
    first = situation.session.recall(part(approval.ask))
    verdict = None if first is None else decode_decision(first.decision).verdict
    cause = {
        "allow": "never waited: that event was allowed",
        "deny": "never waited: that event was denied, and a denial cannot be approved",
        "ask": "is already answered, or has expired",
        None: "is unknown, already answered or expired",
    }[verdict]
    return Error("unknown_ask", Reason("The ask {} {}.", quoted(approval.ask), cause).worded(situation.policy.masks))


def _proven(approval: Approval, ask: Ask, situation: Situation) -> str | None:
    """The author. With `by`, an approver's key must be that person's, so that the log cannot credit someone else."""
    signature, settings, by = approval.signature, situation.policy.settings, approval.by
    if signature is None:
        return None
    from stoplog.records.signatures import change_to, is_signed  # most processes never load its library

    answer = bool(approval.approved) and (approval.args is None or change_to(approval.args))
    if approval.gateway is not None:
        key = settings.gateways.get(approval.gateway)
        return by if key and by and is_signed(signature, key, ask.digests, answer, by) else None
    keys = ((name, key) for name, key in settings.approvers.items() if by in (None, name))
    return next((name for name, key in keys if is_signed(signature, key, ask.digests, answer)), None)


class _WaivedReasons:
    """The rules' asks that the approver was shown."""

    def __init__(self, ask: Ask) -> None:
        self._shown = ask.shown

    def __contains__(self, name: object) -> bool:
        return fingerprint(name) in self._shown


def terms(evaluation: Evaluation, verdict: Verdict) -> dict[str, Any]:
    """The fields of a decision that say who has answered, who must, and what a remembered grant would cover."""
    shown, ask = evaluation.shown, evaluation.ask
    granted_by: Sequence[str] = evaluation.granted_by
    changed = evaluation.held is not None and evaluation.held.changed is not None
    if verdict != "ask":
        frees = tuple(each.id for each in evaluation.covered) if verdict == "allow" else ()
        return {"proven": evaluation.proven, "granted_by": tuple(granted_by), "changed": changed, "frees": frees}
    granted_by = () if ask is None or unseen_in(shown, ask) else granted_by or ask.granted_by
    needs = (each.requirement for each in shown.asks if each.is_enforced and each.requirement)
    return {
        "proven": evaluation.proven,
        "granted_by": tuple(granted_by),
        "needs": tuple(dict.fromkeys(needs)),
        "covers": () if changed else tuple(dict.fromkeys(map(shown.context.worded, shown.things.values()))),
        "changed": changed,
    }
