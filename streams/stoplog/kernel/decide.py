"""How an event is decided. The numbers in the comments are those of the nine rules in `docs/deciding.md`.

`Kernel.decide` has two halves. Judging reads the policy, the state, the event and the facts, and alters nothing, so
it can be suspended for a slow fact and run again. Advancing then applies an outcome, and cannot fail.
"""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import force_setattr, replace

from stoplog.kernel import asks, ledger, usage
from stoplog.kernel.evaluation import Evaluation, Trail
from stoplog.kernel.rows import Ask, HeldCall, Rows, part
from stoplog.kernel.session import Session
from stoplog.policy.discretion import discreet
from stoplog.policy.policy import Policy
from stoplog.records import limits
from stoplog.records.canonical import canonical, canonical_without_floats, fingerprint, link
from stoplog.records.clock import MINUTE, instant, stamp
from stoplog.records.decisions import VERSION, Decision, Error, Verdict, decode_decision, encode_decision, unjudged
from stoplog.records.events import PRE_PHASES, Approval, Event, Request, ToolCall, Usage
from stoplog.records.intake import InvalidEvent, read_event
from stoplog.records.money import Spend
from stoplog.records.placement import Arrival
from stoplog.rules.context import RuleContext, Subject
from stoplog.rules.kind import quoted
from stoplog.rules.questions import FactRecorder, Facts
from stoplog.rules.state import RuleState

FUTURE_TOLERANCE = 5 * MINUTE

_encode = msgspec.json.Encoder().encode


class EncodedDecision(msgspec.Struct, frozen=True, gc=False):
    decision: Decision
    encoded: bytes
    duplicate: bool = False
    listeners: Sequence[str] = ()  # the reply topics of those who wait for this approval
    is_approval: bool = False


class ProductionVerdict(NamedTuple):
    """What really happened to an event, for a kernel that only says what it would have done."""

    verdict: Verdict = "allow"
    obligations: dict[str, object] | None = None
    resolves: str | None = None


class Kernel:
    """Decides the events of the sessions in `sessions`. `budgets` takes their share of the ledger."""

    def __init__(self, sessions: Rows, budgets: Rows, facts: Facts) -> None:
        self.sessions = sessions
        self.budgets = budgets
        self.facts = facts
        self.watermark = 0  # the highest append time so far, by which rows expire; 0 for events from a file

    def decide(
        self,
        policy: Policy,
        raw: bytes | None,
        arrival: Arrival | None = None,
        outcome: ProductionVerdict | None = None,
        trail: Trail | None = None,
    ) -> EncodedDecision:
        """State advances by the decision, or by `outcome` if one is given. Raises only `Suspended`."""
        if arrival is not None and arrival.received > self.watermark:
            self.watermark = arrival.received
        try:
            event, sent, has_whole = read_event(raw, arrival)
        except InvalidEvent as invalid:  # 8. An invalid event touches no state.
            return _unjudged(invalid.error, invalid.event, invalid.session, policy)

        # 1. The clock.
        facts = FactRecorder(self.facts)
        time, refusal = _time(event, arrival, policy, facts)
        session = Session(self.sessions, part(event.session))
        head = session.head
        expired = head.seq and (time > head.deadline or 0 < head.sweep_at < self.watermark)

        # 2. Resends.
        content = fingerprint(replace(event, time=None), has_whole)
        name = part(event.id)
        if not expired and (first := session.recall(name)) is not None:
            if first.content == content:
                return EncodedDecision(decode_decision(first.decision), bytes(first.decision), duplicate=True)
            message = "This `id` was already used in the session, for an event with other content."
            return _unjudged(Error("id_reused", message), event.id, event.session, policy)

        if event.guardrails and (strangers := [each for each in event.guardrails if each not in policy.names]):
            message = f"The event's `guardrails` names the unknown rule {quoted(strangers[0])}."
            refusal = Error("invalid_event", discreet(message, policy.inputs))
            if outcome is None:
                return _unjudged(refusal, event.id, event.session, policy)
        if expired:
            session.erase()  # judging again would find it just as empty

        ruling = _Ruling(policy, event, session, max(time, session.head.clock), self.watermark, facts, trail)
        ruling.judge(refusal, outcome)
        answer = ruling.write(sent)
        ruling.advance(outcome, answer, self.budgets, arrival.reply_to if arrival else None)
        session.remember(event.id, name, content, answer.encoded)
        session.save()
        return answer


def _unjudged(error: Error, event: str | None, session: str | None, policy: Policy) -> EncodedDecision:
    decision = unjudged(error, event, session, policy.digest)
    return EncodedDecision(decision, encode_decision(decision))


def _time(event: Event, arrival: Arrival | None, policy: Policy, facts: FactRecorder) -> tuple[int, Error | None]:
    """The time that counts, and the refusal of one that is too far from the append time."""
    written = None if event.time is None else instant(event.time)
    if arrival is None:
        return written or 0, None
    received, skew, refusal = arrival.received, policy.max_clock_skew, None
    if written is not None and skew is not None and event.type in PRE_PHASES:
        facts.recorded["received"] = stamp(received)
        if abs(written - received) > skew:
            limit = policy.settings.max_clock_skew
            refusal = Error("clock_skew", f"The event's `time` is more than max_clock_skew ({limit}) from its arrival.")
    if written is None or written > received + FUTURE_TOLERANCE:
        facts.recorded["received"] = stamp(received)
        return received, refusal
    return written, refusal


class _Ruling:
    """One valid, new event on its way to a decision."""

    refusal: Error | None = None  # denies whatever the rules found
    denial: str | None = None  # why an approval is denied without judging its call
    resolves: str | None = None
    ask: Ask | None = None  # the open ask that the event answers or joins
    held: HeldCall | None = None
    measured: tuple[Spend, Spend] | None = None

    def __init__(
        self,
        policy: Policy,
        event: Event,
        session: Session,
        clock: int,
        now: int,
        facts: FactRecorder,
        trail: Trail | None,
    ) -> None:
        self.policy, self.event, self.session, self.clock, self.now = policy, event, session, clock, now
        self.facts, self.trail = facts, trail
        head = session.head
        last = head.subject
        self.subject = Subject(
            last.workspace if event.workspace is None else event.workspace,
            last.agent if event.agent is None else event.agent,
            last.user if event.user is None else event.user,
            last.api_key if event.api_key is None else event.api_key,
            last.model if event.model is None else event.model,
        )
        self.attached = tuple(sorted({*head.attached, *event.guardrails})) if event.guardrails else head.attached
        self.open = asks.unexpired(session, clock, policy.approval_ttl, now) if head.held else []

    # Judging.

    def judge(self, refusal: Error | None, outcome: ProductionVerdict | None) -> None:
        event = self.event
        self.refusal = refusal
        if type(event) is Approval:
            self.evaluation = self.lived = self._judge_approval(event, outcome)
        else:
            self.evaluation = self.lived = self._judge(event, self.subject)  # 3, 4, 5 and 8 are in judging.py.
            if outcome is not None and (outcome.obligations or {}) != self.evaluation.context.obligations:
                self.lived = self._judge_as_rewritten(event, self.subject, outcome)
        if type(event) is Usage:
            self.measured = usage.measure(event, self.lived.context, self.session)  # 9. Money.
        elif type(event) is ToolCall and (self.lived.verdict == "ask" or (outcome and outcome.verdict == "ask")):
            # 7. An ask holds the call, and a repeat joins it.
            call = asks.call_of(event)
            self.ask = next((ask for ask in self.open if ask.call == call), None)
            self.held = asks.pack(event, self.lived)
            if self.ask is None and len(self.open) >= limits.HELD_CALLS and self.evaluation.verdict == "ask":
                message = f"The session already has {limits.HELD_CALLS} calls waiting for approval."
                self.refusal = self.refusal or Error("too_many_asks", message)
        self._size_changes()

    def _start(self, event: Event, subject: Subject, waived: asks.Shown | None = None) -> Evaluation:
        session = self.session
        context = RuleContext(event, self.clock, subject, session, self.policy.settings, self.facts, {}, bool(waived))
        return Evaluation(context, RuleState(session.head.values, session.rule_note), waived or (), self.trail)

    def _judge(self, event: Event, subject: Subject, waived: asks.Shown | None = None) -> Evaluation:
        plan = self.policy.plan(event.type, getattr(event, "tool", None), subject, event.subagent, self.attached)
        return self._start(event, subject, waived).run(plan)

    def _judge_as_rewritten(self, event: Event, subject: Subject, outcome: ProductionVerdict) -> Evaluation:
        """For the state alone, which must follow the action as production rewrote it."""
        plan = self.policy.plan(event.type, getattr(event, "tool", None), subject, event.subagent, self.attached)
        evaluation = self._start(event, subject)
        evaluation.context, evaluation.trail = evaluation.context.rewritten(outcome.obligations or {}), None
        return evaluation.run(plan._replace(rewriters=()))

    def _judge_approval(self, approval: Approval, outcome: ProductionVerdict | None) -> Evaluation:
        """7. A grant judges the call again on the present state, with the asks that were shown waived."""
        ask = asks.named(self.open, approval.ask)
        if ask is None:
            self.resolves = approval.ask
            self.denial = f"The ask {quoted(approval.ask)} is unknown, already answered or expired."
        elif not outcome and ask.signed and not asks.is_authentic(approval, ask, self.policy.settings.approvers):
            self.denial = "This ask needs an approver's valid signature, and it is still open."
        else:
            self.ask, self.resolves = ask, ask.id
            if approval.approved:
                call, self.held = asks.unpack(self.session, ask)
                # Who acts was settled when the call was made; an approval's own `user` cannot change it.
                subject = replace(self.held.subject, model=call.model or self.subject.model)
                if outcome is not None and outcome.verdict == "allow":
                    evaluation = self._judge(call, subject, asks.Shown(ask))
                    same = (outcome.obligations or {}) == evaluation.context.obligations
                    return evaluation if same else self._judge_as_rewritten(call, subject, outcome)
                return self._judge(call, subject, asks.Shown(ask))
            self.denial = "The call was refused by its approver."
        return self._start(approval, self.subject)

    def _size_changes(self) -> None:
        """A record that Kafka refuses would fail the same transaction for ever."""
        changes = self.lived.state.changes
        if (changes and len(_encode((self.session.head.values, changes))) > limits.STATE_BYTES) or (
            self.held is not None and len(self.held.event) > limits.VALUE_BYTES
        ):
            self.refusal = Error("too_large", "The state that this event would write is past the limit of 4 MiB.")
            changes.clear()
            self.held = None

    # The decision.

    def write(self, sent: bytes) -> EncodedDecision:
        answer = self._sealed(sent)
        if len(answer.encoded) > limits.VALUE_BYTES:
            self.refusal = Error("too_large", "The decision would be past the limit of 8 MiB for one record.")
            self.evaluation.hits = ()
            answer = self._sealed(sent)
        return answer

    def _sealed(self, sent: bytes) -> EncodedDecision:
        event, evaluation, head = self.event, self.evaluation, self.session.head
        decision = Decision(
            v=VERSION,
            event=event.id,
            session=event.session,
            seq=head.seq + 1,
            time=stamp(self.clock),
            verdict="allow",
            policy=self.policy.digest,
            facts=self.facts.recorded or None,
        )
        if evaluation.has_findings or self.refusal or self.ask or type(event) is Approval:  # most events have none
            decision = self._with_findings(decision)
        body = canonical(decision) if decision.obligations or decision.facts else canonical_without_floats(decision)
        force_setattr(decision, "digest", link(head.digest, sent, body))
        listeners = self.ask.reply_to if self.ask and self.resolves else ()
        return EncodedDecision(decision, encode_decision(decision), False, listeners, type(event) is Approval)

    def _with_findings(self, allowed: Decision) -> Decision:
        evaluation, ask, inputs = self.evaluation, self.ask, self.policy.inputs
        evaluation.hits = tuple(replace(hit, reason=discreet(hit.reason, inputs)) for hit in evaluation.hits)
        denial = self.refusal.message if self.refusal else self.denial and discreet(self.denial, inputs)
        verdict = "deny" if denial else evaluation.verdict
        joined = ask is not None and ask.newest != ask.id
        return replace(
            allowed,
            verdict=verdict,
            reason=denial or evaluation.reason,
            hits=evaluation.hits,
            shadow_verdict=None if denial or evaluation.shadow_verdict == verdict else evaluation.shadow_verdict,
            obligations=(evaluation.context.obligations or None) if verdict != "deny" else None,
            signed=verdict == "ask" and (evaluation.signed or (ask is not None and ask.signed)),
            resolves=self.resolves,
            joins=ask.id if ask and verdict == "ask" and not self.resolves else None,
            releases=ask.newest if ask and joined and verdict == "allow" and self.resolves else None,
            error=self.refusal or evaluation.error,
        )

    # Advancing.

    def advance(
        self, outcome: ProductionVerdict | None, answer: EncodedDecision, budgets: Rows, reply_to: str | None
    ) -> None:
        """6. State records what happened."""
        event, session, policy, context = self.event, self.session, self.policy, self.lived.context
        head, verdict = session.head, (outcome or answer.decision).verdict
        head.seq += 1
        head.clock, head.digest = self.clock, answer.decision.digest or ""
        head.deadline = self.clock + policy.session_ttl
        head.sweep_at = self.now and self.now + policy.session_ttl
        head.subject, head.attached = self.subject, self.attached
        if head.policy != policy.digest[-16:]:
            head.policy = policy.digest[-16:]
            head.values = {key: value for key, value in head.values.items() if key in policy.state_keys}
            head.state_epochs = {key: value for key, value in head.state_epochs.items() if key in policy.state_keys}

        ran = verdict == "allow" or context.event.type not in PRE_PHASES
        changes = self.lived.state.changes
        if ran and self.resolves and self.held:
            changes = changes + asks.promised(self.held)
        for change in changes:
            if not (ran or change.always):
                continue
            if change.operation == "value":
                head.values[change.rule] = change.value
            elif change.operation == "note":
                session.set_rule_note(change.rule, change.target, change.value)
            else:
                ledger.apply(budgets, change, self.clock, self.now)

        if type(event) is Request:
            head.turn += 1
        elif type(event) is Usage and self.measured:
            usage.record(event, self.measured, context, session, budgets, self.now)
        elif ran and type(context.event) is ToolCall:
            session.record_call(context.event.tool)
        elif ran and "model" in context.obligations:
            head.subject = context.subject
        if head.held or verdict == "ask":
            self._advance_asks(verdict, outcome, reply_to)

    def _advance_asks(self, verdict: Verdict, outcome: ProductionVerdict | None, reply_to: str | None) -> None:
        event, session, ask, still_open = self.event, self.session, self.ask, self.open
        if verdict == "ask" and self.held is not None:
            if type(event) is ToolCall and ask is None:
                sweep_at = self.now and self.now + self.policy.approval_ttl
                ask = Ask(event.id, asks.call_of(event), self.clock, sweep_at, event.id, [], [], False, [])
                still_open = [*still_open, ask]
            elif type(event) is ToolCall and ask is not None:
                asks.join(ask, event.id)
            assert ask is not None
            if reply_to is not None and reply_to not in ask.reply_to:
                ask.reply_to = [*ask.reply_to[1 - limits.CALLERS_PER_ASK :], reply_to]
            asks.show(session, ask, self.held, self.lived, session.head.digest)
        elif self.resolves and ask is not None and (outcome is None or outcome.resolves):
            still_open = [other for other in still_open if other is not ask]
        elif len(still_open) == session.head.held:
            return
        asks.keep(session, still_open)
