"""One recorded decision, worked out again from its event, its recorded policy and its recorded facts."""

import json
from typing import Annotated, Any, Literal

import msgspec

from stoplog.facts.recorded import RecordedFacts
from stoplog.history.audit.corrections import OldSession, as_it_was_read, differences, is_corrected, with_recorded_asks
from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.log.source import arrival_of
from stoplog.kernel.decide import OVERLOADED_CODE, Inputs, Kernel, apply, overloaded, seal
from stoplog.kernel.evaluation import Trail
from stoplog.kernel.rows import Rows
from stoplog.kernel.situation import EncodedDecision, Evaluation, ProductionVerdict
from stoplog.policy.policy import Policy
from stoplog.records.canonical import canonical, link, parse_canonical
from stoplog.records.decisions import Decision, Error, OverridesRead, decode_decision
from stoplog.records.log import Record
from stoplog.rules.revision import NUMBER, corrections_since

Agreement = Literal["same", "reworded", "corrected", "differs"]


class Claim(msgspec.Struct, gc=False):
    """What is needed of a recorded decision before it has been compared."""

    event: str | None = None
    session: str | None = None
    seq: int | None = None
    policy: str | None = None
    facts: dict[str, Any] | None = None
    digest: str | None = None
    revision: Annotated[int, msgspec.Meta(ge=1)] = 1
    error: Error | None = None
    overrides: OverridesRead | None = None
    verdict: str = ""
    time: str | None = None
    resolves: str | None = None


_decode_claim = msgspec.json.Decoder(Claim).decode


def claim_in(decision: Record) -> Claim | None:
    try:
        return _decode_claim(decision.value or b"")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None


def links(previous: str, event: Record, decision: Record) -> bool:
    """Whether the decision's digest follows from the one before and the recorded bytes. No engine is needed."""
    try:
        fields = msgspec.json.decode(decision.value or b"")
        digest = fields.pop("digest")
        return bool(digest == link(previous, parse_canonical(event.value or b"")[1], canonical(fields)))
    except (msgspec.MsgspecError, ValueError, RecursionError, KeyError):
        return False


class _Unwritten:
    """The ledger of a recomputation: all that a rule reads of it comes from the recorded facts."""

    def get(self, key: bytes) -> None:
        return None

    def __setitem__(self, key: bytes, row: object) -> None:
        pass

    def __delitem__(self, key: bytes) -> None:
        pass


class Recomputer:
    """For the events of one partition, in order."""

    def __init__(
        self,
        rows: Rows,
        partitions: int,
        overrides: RecordedOverrides,
        budgets: Rows | None = None,
        old_sessions: dict[bytes | None, OldSession] | None = None,
    ) -> None:
        self._kernel = Kernel(rows, _Unwritten() if budgets is None else budgets)
        self._partitions, self._overrides = partitions, overrides
        self._old_sessions = {} if old_sessions is None else old_sessions

    def decide(
        self, policy: Policy, event: Record, decision: Record, claim: Claim, watermark: int, trail: Trail | None = None
    ) -> tuple[EncodedDecision | None, Agreement]:
        """Today's decision, and how the recorded one agrees with it. Unless that is not at all, the state follows the
        recorded one, whose digest later links and signatures cover. Other sessions' events move the `watermark` too."""
        if claim.error is not None and claim.error.code == OVERLOADED_CODE:
            # How full a worker was cannot be recomputed, but only a denial that judged nothing may say so.
            denials = (overloaded(policy, event.value, is_its_own) for is_its_own in (True, False))
            return next(((denial, "same") for denial in denials if _is_same(denial, decision)), (None, "differs"))
        raw = event.value if claim.revision >= NUMBER else as_it_was_read(event.value, claim.revision)
        facts, overrides = RecordedFacts(claim.facts or {}), self._overrides.as_read(claim.overrides, claim.error)
        arrival = arrival_of(event, self._partitions, decision.first_place)
        inputs = Inputs(policy, raw, facts, arrival, watermark, overrides, None, trail)
        evaluation = self._evaluate(inputs, claim)
        if evaluation is None or policy.written["version"] in corrections_since(claim.revision).new_policy_versions:
            return None, "differs"
        ours = kept = evaluation if isinstance(evaluation, EncodedDecision) else seal(evaluation)
        session = self._old_session(event, claim, evaluation)
        agreement: Agreement = "same" if _is_same(ours, decision) else "differs"
        if agreement == "differs" and (recorded := _decoded(decision)):
            if not differences(recorded, ours.decision):
                agreement = "reworded"
            elif (
                session
                and type(evaluation) is Evaluation
                and is_corrected(recorded, ours.decision, evaluation, session)
            ):
                agreement, session.was_corrected = "corrected", True
                evaluation = self._as_recorded(inputs, claim, recorded)
            if agreement != "differs":
                kept = EncodedDecision(recorded, decision.value or b"")
        if isinstance(evaluation, Evaluation):
            apply(evaluation, kept, self._kernel.budgets)
        return ours, agreement

    def _old_session(self, event: Record, claim: Claim, evaluation: Evaluation | EncodedDecision) -> OldSession | None:
        if isinstance(evaluation, EncodedDecision):
            return None
        if claim.seq == 1:
            self._old_sessions.pop(event.key, None)
        if claim.revision >= NUMBER:
            return self._old_sessions.get(event.key)
        session = self._old_sessions.setdefault(event.key, OldSession(claim.revision))
        session.revision = min(session.revision, claim.revision)
        if claim.revision == session.revision:
            session.note(evaluation.situation.event)
        return session

    def _as_recorded(self, inputs: Inputs, claim: Claim, recorded: Decision) -> Evaluation | None:
        production = ProductionVerdict(recorded.verdict, recorded.obligations, recorded.resolves)
        followed = msgspec.structs.replace(inputs, production=production, trail=None)
        evaluation = None if recorded.seq is None else self._evaluate(followed, claim)
        return with_recorded_asks(evaluation, recorded) if isinstance(evaluation, Evaluation) else None

    def _evaluate(self, inputs: Inputs, claim: Claim) -> Evaluation | EncodedDecision | None:
        """None if the recorded facts are of a form that no engine wrote."""
        try:
            return self._kernel.evaluate(inputs)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            if claim.facts is None:
                raise
            return None


def _decoded(decision: Record) -> Decision | None:
    try:
        return None if _repeats_a_key(decision.value or b"") else decode_decision(decision.value or b"")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None


def _is_same(answer: EncodedDecision, decision: Record) -> bool:
    """The digest covers the canonical form, so JSON that was only spaced otherwise is the same decision."""
    if decision.value is None:
        return False
    if answer.encoded == decision.value:
        return True
    return canonical(answer.decision) == parse_canonical(decision.value)[1] and not _repeats_a_key(decision.value)


def _repeats_a_key(text: bytes) -> bool:
    """Another parser might take the first value where ours takes the last."""
    repeats: list[bool] = []
    json.loads(text, object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) < len(pairs)))
    return any(repeats)
