"""A session's open asks, and the calls that they hold."""

import msgspec
from msgspec import Raw

from stoplog.kernel.evaluation import Evaluation
from stoplog.kernel.rows import ASKS, HELD, Ask, Asks, HeldCall, part
from stoplog.kernel.session import Session
from stoplog.records.canonical import fingerprint
from stoplog.records.events import Approval, ToolCall
from stoplog.records.limits import CALLERS_PER_ASK
from stoplog.rules.questions import Account
from stoplog.rules.state import Change


def every_ask(session: Session) -> list[Ask]:
    return session.rows.get(ASKS + session.prefix).open if session.head.held else []


def unexpired(session: Session, clock: int, ttl: int, now: int) -> list[Ask]:
    return [ask for ask in every_ask(session) if clock - ask.asked <= ttl and not is_swept(ask, now)]


def is_swept(ask: Ask, now: int) -> bool:
    return 0 < ask.sweep_at < now


def call_of(event: ToolCall) -> str:
    return fingerprint((event.tool, event.args))


def named(asks: list[Ask], event: str) -> Ask | None:
    """The ask that this event opened or joined."""
    caller = fingerprint(event)
    return next((ask for ask in asks if ask.id == event or caller in ask.callers), None)


def is_authentic(approval: Approval, ask: Ask, approvers: dict[str, str]) -> bool:
    """With `by`, the key must be that approver's, so that the log cannot credit someone else."""
    from stoplog.records.signatures import is_signed  # most processes never load the library behind it

    keys = [key for name, key in approvers.items() if approval.by in (None, name)]
    return approval.signature is not None and is_signed(approval.signature, keys, ask.digests, approval.approved)


def pack(event: ToolCall, evaluation: Evaluation) -> HeldCall:
    return HeldCall(Raw(msgspec.json.encode(event)), evaluation.context.subject, [])


def unpack(session: Session, ask: Ask) -> tuple[ToolCall, HeldCall]:
    held: HeldCall = session.rows.get(HELD + session.prefix + part(ask.call))
    return msgspec.json.decode(held.event, type=ToolCall), held


def promised(held: HeldCall) -> list[Change]:
    """What the asks proposed to raise when they were shown, which may be in a window that has since ended."""
    return [Change("peak", rule, Account(*account), peaks) for rule, account, peaks in held.peaks]


def join(ask: Ask, event: str) -> None:
    ask.newest = event
    ask.callers = [*ask.callers, fingerprint(event)][-CALLERS_PER_ASK:]


def show(session: Session, ask: Ask, held: HeldCall, evaluation: Evaluation, digest: str) -> None:
    """Notes that a decision has shown the evaluation's asks."""
    if unseen := [name for name in map(fingerprint, evaluation.asks) if name not in ask.shown]:
        # A signature given before now must not waive what its signer never saw.
        ask.shown, ask.digests = ask.shown + unseen, []
    ask.digests = [*ask.digests[: CALLERS_PER_ASK - 1], digest]
    ask.signed |= evaluation.signed
    peaks = [(each.rule, each.target, each.value) for each in evaluation.state.changes if each.operation == "peak"]
    raised = [peak for peak in peaks if any(name.startswith(peak[0] + "|") for name in evaluation.asks)]
    session.rows[HELD + session.prefix + part(ask.call)] = HeldCall(held.event, held.subject, raised)


class Shown:
    """The asks that a grant waives."""

    def __init__(self, ask: Ask) -> None:
        self._shown = ask.shown

    def __contains__(self, name: object) -> bool:
        return fingerprint(name) in self._shown


def keep(session: Session, asks: list[Ask]) -> None:
    """Makes these the open asks, and lets go of the calls of all others."""
    calls = {ask.call for ask in asks}
    for ask in every_ask(session):
        if ask.call not in calls:
            del session.rows[HELD + session.prefix + part(ask.call)]
    if asks:
        session.rows[ASKS + session.prefix] = Asks(asks)
    elif session.head.held:
        del session.rows[ASKS + session.prefix]
    session.head.held = len(asks)
