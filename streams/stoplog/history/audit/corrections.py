"""Whether an older revision's decision differs from today's only in what a later revision lists as changed."""

from functools import lru_cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from stoplog.kernel.evaluation import RuleAsk
from stoplog.kernel.situation import Evaluation
from stoplog.policy.policy import Policy
from stoplog.policy.rule import Rule
from stoplog.records.canonical import canonical
from stoplog.records.decisions import STRICTNESS, Decision, Verdict
from stoplog.records.events import Event
from stoplog.rules.revision import corrections_since

_WORDING = {"revision", "reason", "covers", "error", "digest"}
_PLACE = {"v", "event", "session", "seq", "policy"}
_FROM_FINDINGS = {"verdict", "hits", "shadow_verdict", "obligations", "signed", "facts", "overrides"}
_FROM_ASKS = {"joins", "releases", "recheck", "needs", "granted_by"}
_LIMIT_CODES = ("too_many_asks", "too_large")


class OldSession(Struct):
    """One that an older revision has decided in. Its state may differ from today's until it ends."""

    revision: int  # the oldest
    was_corrected: bool = False
    is_unsettled: bool = False  # it has had something whose change lasts

    def note(self, event: Event) -> None:
        for event_type, name in corrections_since(self.revision).lasting_event_fields:
            self.is_unsettled |= event.type == event_type and getattr(event, name) is not None


def as_it_was_read(raw: bytes | None, revision: int) -> bytes | None:
    """Without the fields that this revision did not know."""
    unknown = corrections_since(revision).new_event_fields
    if raw is None or not any(b'"%s"' % name.partition(".")[0].encode() in raw for name in unknown):
        return raw
    try:
        fields = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return raw
    kind = bytes(fields.get("type", b"")).strip(b'"').decode(errors="replace")
    known = {name: value for name, value in fields.items() if name not in unknown and f"{kind}.{name}" not in unknown}
    return raw if len(known) == len(fields) else msgspec.json.encode(known)


def differences(recorded: Decision, ours: Decision) -> set[str]:
    """The fields that differ in more than their wording, of those that the recorded revision had."""
    names = (
        set(Decision.__struct_fields__) - _WORDING - set(corrections_since(recorded.revision or 1).new_decision_fields)
    )
    return {name for name in names if _meaning(recorded, name) != _meaning(ours, name)}


def _meaning(decision: Decision, name: str) -> object:
    if name == "hits":
        return _hits(decision)
    value = getattr(decision, name)
    return canonical(value) if isinstance(value, dict) else value


def _hits(decision: Decision) -> list[tuple[object, ...]]:
    return list(dict.fromkeys((hit.rule, hit.kind, hit.mode, hit.verdict, hit.waived) for hit in decision.hits))


@lru_cache(maxsize=256)
def _changed_rules(policy: Policy, revision: int) -> dict[tuple[object, ...], Rule]:
    """By how a hit names each."""
    listed = corrections_since(revision)
    return {
        (rule.name, rule.kind_name, rule.mode): rule
        for rule in policy.rules
        if rule.enabled and (rule.kind_name in listed.kinds or not rule.needs.inputs.isdisjoint(listed.inputs))
    }


def is_corrected(recorded: Decision, ours: Decision, evaluation: Evaluation, session: OldSession) -> bool:
    listed, differing = corrections_since(session.revision), differences(recorded, ours)
    if recorded.seq is None:
        error = recorded.error if recorded.verdict == "deny" else None
        return error is not None and any(name in error.message for name in listed.wider_event_fields)
    situation = evaluation.situation
    if situation.clock < situation.session.head.clock:  # older revisions kept a clock that had since been set back
        session.is_unsettled = True
    # No correction makes a signature good.
    is_unproven = evaluation.stays_open is not None and (recorded.resolves or recorded.verdict != "deny")
    if differing & _PLACE or is_unproven or (evaluation.halt and recorded.verdict != "deny"):
        return False
    session.is_unsettled |= not differing.isdisjoint(listed.lasting_decision_fields)
    if session.is_unsettled:
        return True
    changed = _changed_rules(situation.policy, session.revision)
    theirs, own = ([hit for hit in _hits(each) if hit[:3] not in changed] for each in (recorded, ours))
    if not changed or theirs != own or not _follows_from_its_hits(recorded, evaluation):
        return False
    if not any(rule.kind.rewrites() for rule in changed.values()):
        rewritten = None if recorded.verdict == "deny" else evaluation.shown.context.obligations or None
        if canonical(recorded.obligations) != canonical(rewritten):
            return False
    has_other_findings = "hits" in differing or session.was_corrected
    return differing <= (_FROM_FINDINGS | _FROM_ASKS if has_other_findings else {"facts", "obligations"})


def _follows_from_its_hits(recorded: Decision, evaluation: Evaluation) -> bool:
    if evaluation.refusal or (evaluation.error and evaluation.error.code not in _LIMIT_CODES):
        return recorded.verdict == "deny"
    if recorded.error and recorded.error.code in _LIMIT_CODES:
        return recorded.verdict == "deny"
    verdicts: list[Verdict] = ["allow", *(hit.verdict for hit in recorded.hits if hit.counts)]
    return recorded.verdict == max(verdicts, key=STRICTNESS.__getitem__)


def with_recorded_asks(evaluation: Evaluation, recorded: Decision) -> Evaluation:
    """So that the answer to its ask needs the signatures that it needed then."""
    asking = {hit.rule for hit in recorded.hits if hit.verdict == "ask" and hit.waived is None}
    rules = {rule.key: rule for rule in evaluation.situation.policy.rules if rule.name in asking}
    asks = [each for each in evaluation.applied.asks if each.rule in rules]
    for key in rules.keys() - {each.rule for each in asks}:
        asks.append(RuleAsk(key, key, rules[key].mode == "enforce", False, rules[key].requirement, {}))
    applied = replace(evaluation.applied, asks=tuple(asks))
    return replace(evaluation, applied=applied, behind=evaluation.behind if recorded.recheck else None)
