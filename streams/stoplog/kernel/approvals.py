"""Rule 7: a session's open asks, and the calls that they hold. `answers.py` has what ends them."""

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from stoplog.kernel.evaluation import RuleFindings
from stoplog.kernel.rows import ASKS, HELD, Ask, Asks, HeldCall, part
from stoplog.kernel.session import Session
from stoplog.kernel.situation import Evaluation, Situation
from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import Error, Verdict
from stoplog.records.events import ToolCall
from stoplog.records.heavy_work import LIGHT_BYTES, heavy
from stoplog.records.limits import CALLERS_PER_ASK, HELD_CALLS
from stoplog.rules.context import Subject
from stoplog.rules.questions import Account
from stoplog.rules.state import Change

# Holding a call.


def hold(evaluation: Evaluation, call: ToolCall) -> Evaluation:
    """A repeat of a held call joins its ask."""
    situation, error = evaluation.situation, evaluation.error
    waiting, name = open_asks(situation), name_of_call(call, situation.subject)
    ask = next((ask for ask in waiting if ask.call == name), None) or _in_first_form(situation, waiting, call, name)
    if ask is not None and ask.behind:  # no approver sees it, so it is not joined but made anew
        ask = None
    elif ask is not None and held_by(situation.session, ask)[1].changed is not None:
        # The repeat has the first arguments again, so what was shown, signed and granted of the change is void.
        ask = replace(ask, shown=[], digests=[], granted_by=[])
    shared = _shared(evaluation.shown)
    behind = (
        next((each for each in waiting if each.shared == shared and not each.behind), None)
        if shared and not ask
        else None
    )
    is_full = sum(not each.behind for each in waiting) >= HELD_CALLS
    if ask is None and behind is None and is_full and evaluation.shown.verdict == "ask":
        error = error or Error("too_many_asks", f"The session already has {HELD_CALLS} calls waiting for approval.")
    held = HeldCall(Raw(msgspec.json.encode(call)), evaluation.applied.context.subject, [])
    return replace(evaluation, ask=ask, behind=behind, held=held, error=error)


def _shared(findings: RuleFindings) -> list[str]:
    if any(each.is_enforced and not each.is_shared for each in findings.asks):
        return []
    return [fingerprint(each.name) for each in findings.asks if each.is_enforced]


def name_of_call(call: ToolCall, who: Subject) -> str:
    """Who makes a call, and in which directory, is part of what is asked."""
    return fingerprint((call.tool, call.args, call.cwd, who.workspace, who.agent, who.user, who.api_key))


def _in_first_form(situation: Situation, waiting: list[Ask], call: ToolCall, name: str) -> Ask | None:
    """An ask that revision 1 opened is named by tool and arguments alone, and its held call says who made it."""
    first_name = fingerprint((call.tool, call.args))
    for ask in (ask for ask in waiting if ask.call == first_name):
        first, held = held_by(situation.session, ask)
        if name_of_call(first, held.subject) == name:
            return ask
    return None


def held_by(session: Session, ask: Ask) -> tuple[ToolCall, HeldCall]:
    held: HeldCall = session.rows.get(_held_key(session, ask))
    if size_of(held) > LIGHT_BYTES:
        heavy()
    return msgspec.json.decode(held.event, type=ToolCall), held


def size_of(held: HeldCall) -> int:
    return len(held.event) + (0 if held.changed is None else len(msgspec.json.encode(held.changed)))


def changes_on_grant(held: HeldCall) -> list[Change]:
    """What the asks proposed to raise when they were shown, which may be in a window that has since ended."""
    return [Change("peak", rule, Account(*account), peaks) for rule, account, peaks in held.peaks]


# The state.


def apply(evaluation: Evaluation, verdict: Verdict) -> None:
    situation, ask = evaluation.situation, evaluation.ask
    event, session, production, reply_to = situation.event, situation.session, situation.production, situation.reply_to
    still_open = open_asks(situation)
    if verdict == "ask" and evaluation.held is not None:
        if ask is None:
            assert type(event) is ToolCall
            sweep_at = situation.watermark and situation.watermark + situation.policy.approval_ttl
            ask = Ask(
                event.id, name_of_call(event, situation.subject), situation.clock, sweep_at, event.id, [], [], False, []
            )
            if behind := evaluation.behind:
                ask = replace(ask, behind=behind.id)
                still_open = [_listening(each, reply_to) if each is behind else each for each in still_open]
                # The oldest of those that wait unseen makes room.
                unseen = [each for each in still_open if each.behind]
                still_open = [each for each in still_open if each not in unseen[: 1 - HELD_CALLS]]
        elif type(event) is ToolCall:
            ask = replace(ask, newest=event.id, callers=[*ask.callers, fingerprint(event.id)][-CALLERS_PER_ASK:])
        elif evaluation.granted_by:
            ask = replace(ask, granted_by=list(evaluation.granted_by))
        ask = _record_prompt(session, _listening(ask, reply_to), evaluation.held, evaluation.applied)
        still_open = list({each.call: each for each in (*still_open, ask)}.values())
    elif evaluation.resolves and ask is not None and (production is None or production.resolves):
        still_open = [other for other in still_open if other.call != ask.call]
        if verdict == "deny":
            still_open = [other for other in still_open if other.behind != ask.id]
    elif len(still_open) == session.head.held:
        return
    keep(session, still_open)


def _listening(ask: Ask, reply_to: str | None) -> Ask:
    if reply_to is None or reply_to in ask.reply_to:
        return ask
    return replace(ask, reply_to=[*ask.reply_to[1 - CALLERS_PER_ASK :], reply_to])


def _record_prompt(session: Session, ask: Ask, held: HeldCall, findings: RuleFindings) -> Ask:
    """The ask, once the session's newest decision has shown these findings."""
    unseen, asking = unseen_in(findings, ask), {each.rule for each in findings.asks}
    earlier = [] if unseen else ask.digests  # a signature given before now must not waive what its signer never saw
    peaks = [(c.rule, c.target, c.value) for c in findings.changes if c.operation == "peak" and c.rule in asking]
    session.rows[_held_key(session, ask)] = replace(held, peaks=peaks)
    digests = [*earlier[: CALLERS_PER_ASK - 1], session.head.digest]
    return replace(
        ask,
        shown=ask.shown + unseen,
        digests=digests,
        signed=ask.signed or findings.signed,
        shared=_shared(findings),
        rules=list(dict.fromkeys([*ask.rules, *(each.rule for each in findings.asks if each.is_enforced)])),
        granted_by=[] if unseen else ask.granted_by,
        things=list(findings.things) if held.changed is None else [],
    )


def unseen_in(findings: RuleFindings, ask: Ask) -> list[str]:
    return [name for each in findings.asks if (name := fingerprint(each.name)) not in ask.shown]


def every_ask(session: Session) -> list[Ask]:
    return session.rows.get(ASKS + session.prefix).open if session.head.held else []


def is_swept(ask: Ask, watermark: int) -> bool:
    return 0 < ask.sweep_at < watermark


def open_asks(situation: Situation) -> list[Ask]:
    oldest = situation.clock - situation.policy.approval_ttl
    return [
        ask for ask in every_ask(situation.session) if ask.asked >= oldest and not is_swept(ask, situation.watermark)
    ]


def keep(session: Session, asks: list[Ask]) -> None:
    """Makes these the open asks, and lets go of the calls of all others."""
    calls = {ask.call for ask in asks}
    for ask in every_ask(session):
        if ask.call not in calls:
            del session.rows[_held_key(session, ask)]
    if asks:
        session.rows[ASKS + session.prefix] = Asks(asks)
    elif session.head.held:
        del session.rows[ASKS + session.prefix]
    session.head.held = len(asks)


def _held_key(session: Session, ask: Ask) -> bytes:
    return HELD + session.prefix + part(ask.call)
