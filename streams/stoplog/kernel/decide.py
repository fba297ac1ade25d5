"""How an event is decided, from top to bottom. The numbers are those of the nine rules in `docs/design/deciding.md`.

`evaluate` reads the policy, the state, the event and the facts, and alters no row, so it can be suspended for a slow
fact and run again. `seal` makes the decision and links it into the session's chain. `apply` then advances the state,
and cannot fail.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import force_setattr, replace

from stoplog.kernel import answers, approvals, ledger, usage
from stoplog.kernel.evaluation import Trail
from stoplog.kernel.overrides import NO_OVERRIDES, STALE, Overrides, halted
from stoplog.kernel.rows import Rows, part, recurring_part
from stoplog.kernel.session import Session
from stoplog.kernel.situation import EncodedDecision, Evaluation, ProductionVerdict, Situation
from stoplog.policy.policy import Policy
from stoplog.records import limits
from stoplog.records.canonical import canonical, canonical_without_floats, fingerprint, link
from stoplog.records.clock import MINUTE, instant, stamp
from stoplog.records.decisions import VERSION, Cost, Decision, Error, decode_decision, encode_decision, unjudged
from stoplog.records.events import PRE_PHASES, Approval, Event, Request, ToolCall, Usage
from stoplog.records.intake import InvalidEvent, names_in, read_event
from stoplog.records.placement import Arrival
from stoplog.rules.questions import DeadlineQuestion, FactRecorder, Facts
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.revision import NUMBER

FUTURE_TOLERANCE = 5 * MINUTE
OVERLOADED_CODE = "overloaded"

_LATE = Error("late", "The event's `deadline` passed before it was decided. It was not counted: send it again.")
_ARGS_UNKNOWN = Error("args_unknown", "The call's arguments were not recorded, so no rule could clear it.")
_encode = msgspec.json.Encoder().encode


class Inputs(msgspec.Struct, frozen=True):
    """All that a decision depends on, apart from the rows."""

    policy: Policy
    raw: bytes | None  # the event
    facts: Facts
    arrival: Arrival | None = None  # None for an event from a file
    watermark: int = 0  # the highest append time before this event, by which rows expire
    overrides: Overrides = NO_OVERRIDES
    production: ProductionVerdict | None = None  # what the state follows, in place of the decision
    trail: Trail | None = None  # to be filled with each rule's part


class Kernel(NamedTuple):
    """Decides the events of the sessions in `sessions`. `budgets` takes their share of the ledger."""

    sessions: Rows
    budgets: Rows

    def decide(self, inputs: Inputs) -> EncodedDecision:
        """Raises only `Suspended`, and has then changed nothing."""
        evaluation = self.evaluate(inputs)
        if isinstance(evaluation, EncodedDecision):
            return evaluation
        sealed = seal(evaluation)
        apply(evaluation, sealed, self.budgets)
        return sealed

    def evaluate(self, inputs: Inputs) -> Evaluation | EncodedDecision:
        """A resend and an invalid event have their decision at once, and touch no state (2 and 8)."""
        policy, arrival, production, trail = inputs.policy, inputs.arrival, inputs.production, inputs.trail
        received = arrival.received if arrival else inputs.watermark
        watermark = max(received, inputs.watermark)
        try:
            event, sent, has_whole = read_event(inputs.raw, arrival)
        except InvalidEvent as invalid:
            return _unjudged(invalid.error, invalid.event, invalid.session, policy)

        # 1. The clock.
        facts = FactRecorder(inputs.facts, {}, None if trail is None else trail.memory_reads)
        time, error = _time(event, arrival, policy, facts)
        session = Session(self.sessions, recurring_part(event.session))
        head = session.head
        if head.seq and (time > head.deadline or 0 < head.sweep_at < watermark):
            head = session.start_again()

        # 2. Resends. The time and the disk are what the runtime saw when it sent this copy.
        if type(event) is ToolCall:
            said: Event = replace(
                event,
                time=None,
                deadline=None,
                disk=None,
                clean=None,
                saved=None,
                scripts=None,
                branch=None,
                project=None,
            )
        else:
            said = replace(event, time=None, deadline=None)
        content, name = fingerprint(said, has_whole), part(event.id)
        if (first := session.recall(name)) is not None:
            if first.content == content:
                return EncodedDecision(decode_decision(first.decision), bytes(first.decision), duplicate=True)
            message = "This `id` was already used in the session, for an event with other content."
            return _unjudged(Error("id_reused", message), event.id, event.session, policy)
        if event.deadline and (late := _late(event, inputs.facts, policy)):
            return late

        # Who acts, and under which rules. A session stays with the first project that has a policy of its own.
        if policy.projects:
            policy = policy.of_project(
                head.project_path if head.project_path in policy.projects else event.project_path
            )
        attached = head.attached
        if event.guardrails:
            attached = tuple(sorted({*attached, *event.guardrails}))
            if strangers := [each for each in event.guardrails if each not in policy.names]:
                reason = Reason("The event's `guardrails` names the unknown rule {}.", quoted(strangers[0]))
                error = Error("invalid_event", reason.worded(policy.masks))
                if production is None:
                    return _unjudged(error, event.id, event.session, policy)
        # An approval comes from the approver, so its fields say nothing of who the session is.
        subject = head.subject if type(event) is Approval else head.subject.after(event)

        # A session's clock is this far past an arrival only if the log's own clock was wrong, and has been set back.
        is_set_back = arrival is not None and head.clock > arrival.received + FUTURE_TOLERANCE
        clock, reply_to = time if is_set_back else max(time, head.clock), arrival.reply_to if arrival else None
        situation = Situation(
            policy, event, sent, name, content, session, clock, watermark, subject, attached,
            facts, error, reply_to, production, trail, inputs.overrides, received,
        )  # fmt: skip
        evaluation = _HANDLERS.get(type(event), _evaluate_plainly)(situation, event)
        if event.deadline and (late := _late(event, inputs.facts, policy)):  # judging may have taken long
            return late
        if inputs.overrides is not NO_OVERRIDES:
            evaluation = _under_overrides(evaluation)
        return _within_limits(evaluation) if evaluation.applied.changes or evaluation.held else evaluation


def _unjudged(error: Error, event: str | None, session: str | None, policy: Policy, **more: Any) -> EncodedDecision:
    decision = replace(unjudged(error, event, session, policy.digest), revision=NUMBER, **more)
    return EncodedDecision(decision, encode_decision(decision))


def _late(event: Event, facts: Facts, policy: Policy) -> EncodedDecision | None:
    """An action whose caller has given up and denied it must not count as having run, or open an ask."""
    is_action = event.type in PRE_PHASES or (type(event) is Approval and event.approved)
    if is_action and event.deadline and facts.answer(DeadlineQuestion("late", instant(event.deadline))) is True:
        return _unjudged(_LATE, event.id, event.session, policy, facts={"late": True})
    return None


def overloaded(policy: Policy, raw: bytes | None, is_its_own: bool) -> EncodedDecision:
    """For an event that a worker has no room to park: in its session's share, or at all."""
    cause = "This session has" if is_its_own else "The worker has"
    message = f"{cause} too many events waiting for slow rules. This one was not judged or counted: send it again."
    return _unjudged(Error(OVERLOADED_CODE, message), *names_in(raw), policy)


def _time(event: Event, arrival: Arrival | None, policy: Policy, facts: FactRecorder) -> tuple[int, Error | None]:
    """The time that counts, and the error of one that is too far from the append time."""
    written = None if event.time is None else instant(event.time)
    if arrival is None:
        return written or 0, None
    received, skew, error = arrival.received, policy.max_clock_skew, None
    if written is not None and skew is not None and event.type in PRE_PHASES:
        facts.recorded["received"] = stamp(received)
        if abs(written - received) > skew:
            limit = policy.settings.max_clock_skew
            error = Error("clock_skew", f"The event's `time` is more than max_clock_skew ({limit}) from its arrival.")
    if written is None or written > received + FUTURE_TOLERANCE:
        facts.recorded["received"] = stamp(received)
        return received, error
    return written, error


# A handler for each type of event. Running the rules (3, 4, 5 and 8) is in `evaluation.py`.


def _evaluate_plainly(situation: Situation, event: Event) -> Evaluation:
    shown, applied = situation.findings(event, situation.subject)
    return Evaluation(situation, shown, applied, situation.error)


def _evaluate_usage(situation: Situation, event: Usage) -> Evaluation:
    """9. Money."""
    shown, applied = situation.findings(event, situation.subject)
    measured = usage.measure(event, applied.context, situation.session)
    return Evaluation(situation, shown, applied, situation.error, usage=measured)


def _evaluate_tool_call(situation: Situation, event: ToolCall) -> Evaluation:
    """7. An ask holds its call."""
    shown, applied = situation.findings(event, situation.subject)
    evaluation, production = Evaluation(situation, shown, applied, situation.error), situation.production
    if event.args_unknown and applied.verdict == "allow" and not evaluation.error:
        evaluation = replace(evaluation, error=_ARGS_UNKNOWN)
    is_held = applied.verdict == "ask" or (production is not None and production.verdict == "ask")
    return approvals.hold(evaluation, event) if is_held else evaluation


_HANDLERS: dict[type, Callable[[Situation, Any], Evaluation]] = {
    Usage: _evaluate_usage,
    ToolCall: _evaluate_tool_call,
    Approval: answers.evaluate,
}


def _under_overrides(evaluation: Evaluation) -> Evaluation:
    """A halt denies whatever the rules found. Any answer to a halted call ends its ask, so that its caller is told."""
    situation, ask = evaluation.situation, evaluation.ask or evaluation.stays_open
    event, subject = situation.event, situation.subject
    if ask is not None and type(event) is Approval:
        event, held = approvals.held_by(situation.session, ask)
        subject = held.subject
    in_force = situation.in_force(subject)
    if halt := in_force and in_force.halt(event.type, getattr(event, "tool", None)):
        stopped = replace(evaluation, error=halted(halt, situation.policy.masks), halt=halt.id)
        return replace(stopped, ask=ask, resolves=ask.id) if ask and type(situation.event) is Approval else stopped
    if situation.overrides.is_stale and evaluation.shown.context.event.type in PRE_PHASES:
        return replace(evaluation, error=STALE)
    return evaluation


def _within_limits(evaluation: Evaluation) -> Evaluation:
    """A record that Kafka refuses would fail the same transaction for ever."""
    values, applied, held = evaluation.situation.session.head.values, evaluation.applied, evaluation.held
    fits = not applied.changes or len(_encode((values, applied.changes))) <= limits.STATE_BYTES
    if fits and (held is None or approvals.size_of(held) <= limits.VALUE_BYTES):
        return evaluation
    error = Error("too_large", "The state that this event would write is past the limit of 4 MiB.")
    return replace(evaluation, error=error, applied=replace(applied, changes=[]), held=None)


def seal(evaluation: Evaluation) -> EncodedDecision:
    situation, shown, ask = evaluation.situation, evaluation.shown, evaluation.ask
    event, head = situation.event, situation.session.head
    decision = Decision(
        v=VERSION,
        revision=NUMBER,
        event=event.id,
        session=event.session,
        seq=head.seq + 1,
        time=stamp(situation.clock),
        verdict="allow",
        policy=situation.policy.digest,
        facts=situation.facts.recorded or None,
    )
    if shown.hits or shown.error or evaluation.error or ask:  # most events have none of these
        decision = _with_findings(decision, evaluation)
    if evaluation.usage is not None:
        added = evaluation.usage[0]
        force_setattr(decision, "cost", Cost(added.cost, added.tokens, added.estimate, added.unpriced))
    if situation.overrides.read:
        applied = [evaluation.halt] if evaluation.halt else shown.overrides
        force_setattr(decision, "overrides", situation.overrides.as_recorded(applied))
    body = canonical(decision) if decision.obligations or decision.facts else canonical_without_floats(decision)
    force_setattr(decision, "digest", link(head.digest, situation.sent, body))
    encoded = encode_decision(decision)
    if len(encoded) > limits.VALUE_BYTES and shown.hits:
        error = Error("too_large", "The decision would be past the limit of 8 MiB for one record.")
        return seal(replace(evaluation, error=error, shown=replace(shown, hits=())))
    listeners = ask.reply_to if ask and evaluation.resolves else ()
    if decision.frees:
        listeners = [*listeners, *(topic for each in evaluation.covered for topic in each.reply_to)]
    return EncodedDecision(decision, encoded, False, listeners, type(event) is Approval)


def _with_findings(allowed: Decision, evaluation: Evaluation) -> Decision:
    shown, ask, resolves = evaluation.shown, evaluation.ask, evaluation.resolves
    denial = evaluation.error.message if evaluation.error else evaluation.refusal
    verdict, joined = "deny" if denial else shown.verdict, ask or evaluation.behind
    return replace(
        allowed,
        verdict=verdict,
        reason=denial or shown.reason,
        hits=shown.hits,
        shadow_verdict=None if denial or shown.shadow_verdict == verdict else shown.shadow_verdict,
        obligations=(shown.context.obligations or None) if verdict != "deny" else None,
        signed=verdict == "ask" and (shown.signed or (ask is not None and ask.signed)),
        resolves=resolves,
        joins=joined.id if joined and verdict == "ask" and not resolves else None,
        recheck=verdict == "ask" and evaluation.behind is not None,
        releases=ask.newest if ask and ask.newest != ask.id and verdict == "allow" and resolves else None,
        error=evaluation.error or shown.error,
        **answers.terms(evaluation, verdict),
    )


def apply(evaluation: Evaluation, sealed: EncodedDecision, budgets: Rows) -> None:
    """6. State records what happened."""
    situation, context = evaluation.situation, evaluation.applied.context
    event, session, policy, watermark = situation.event, situation.session, situation.policy, situation.watermark
    head, verdict = session.head, (situation.production or sealed.decision).verdict
    if head.retired:
        session.clear_retired(limits.ROWS_CLEARED_PER_EVENT)
    head.seq += 1
    head.clock, head.digest = situation.clock, sealed.decision.digest or ""
    head.deadline = situation.clock + policy.session_ttl
    head.sweep_at = watermark and watermark + policy.session_ttl
    head.subject, head.attached = situation.subject, situation.attached
    head.project_path = policy.project_path
    if head.policy != policy.digest[-16:]:
        head.policy = policy.digest[-16:]
        head.values = {key: value for key, value in head.values.items() if key in policy.state_keys}
        head.state_epochs = {key: value for key, value in head.state_epochs.items() if key in policy.state_keys}

    ran = verdict == "allow" or context.event.type not in PRE_PHASES
    ran |= evaluation.error is _ARGS_UNKNOWN  # the transcript shows that it ran, and no rule has objected
    changes = evaluation.applied.changes
    if ran and evaluation.held and context.is_granted:
        changes = changes + approvals.changes_on_grant(evaluation.held)
        for thing in evaluation.ask.things if evaluation.ask and type(event) is Approval and event.remember else ():
            session.record_grant(thing)
    for change in changes:
        if not (ran or change.always):
            continue
        if change.operation == "value":
            head.values[change.rule] = change.value
        elif change.operation == "entry":
            session.set_rule_entry(change.rule, change.target, change.value)
        else:
            ledger.apply(budgets, change, situation.clock, watermark)

    if type(event) is Request:
        head.turn += 1
    elif evaluation.usage is not None:
        usage.record(evaluation.usage, context, session, budgets, watermark)
    elif ran and type(context.event) is ToolCall:
        session.record_call(context.event.tool)
    elif ran and "model" in context.obligations:
        head.subject = context.subject
    if head.held or verdict == "ask":
        approvals.apply(evaluation, verdict)
    session.remember(event.id, situation.name, situation.content, sealed.encoded)
    session.save()
