"""One recorded decision, worked out again from its event, its recorded policy and its recorded facts."""

import json
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from stoplog.facts.recorded import RecordedFacts
from stoplog.history.audit.corrections import as_of
from stoplog.history.log.orders import RecordedOverrides
from stoplog.history.log.source import arrival_of
from stoplog.kernel.decide import OVERLOADED_CODE, Kernel, apply, overloaded, seal
from stoplog.kernel.evaluation import Trail
from stoplog.kernel.overrides import NO_OVERRIDES
from stoplog.kernel.rows import Rows
from stoplog.kernel.situation import EncodedDecision, Evaluation, ProductionVerdict
from stoplog.policy.policy import Policy
from stoplog.records.canonical import canonical, link, parse_canonical
from stoplog.records.decisions import Decision, Error, OverridesRead, decode_decision
from stoplog.records.log import Record
from stoplog.rules.revision import NUMBER

Agreement = Literal["same", "reworded", "differs"]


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

    def __init__(self, rows: Rows, partitions: int, overrides: RecordedOverrides) -> None:
        self._facts, self._partitions, self._overrides = RecordedFacts(), partitions, overrides
        self.kernel = Kernel(rows, _Unwritten(), self._facts)
        self.watermark = 0  # set it before each event: other sessions' events move the time by which rows expire
        self._as_of = cache(as_of)

    def decide(
        self, policy: Policy, event: Record, decision: Record, claim: Claim, trail: Trail | None = None
    ) -> tuple[EncodedDecision | None, Agreement]:
        """As the claimed revision would. Where only the wording differs, the state takes the recorded decision, whose
        digest later links and signatures cover."""
        if claim.error is not None and claim.error.code == OVERLOADED_CODE:
            # How full a worker was cannot be recomputed, but only a denial that judged nothing may say so.
            denials = (overloaded(policy, event.value, is_its_own) for is_its_own in (True, False))
            return next(((denial, "same") for denial in denials if _is_same(denial, decision)), (None, "differs"))
        then = policy if claim.revision == NUMBER else self._as_of(policy, claim.revision)
        evaluation = None if then is None else self._evaluate(then, event, claim, None, trail)
        if evaluation is None:
            return None, "differs"
        sealed = kept = evaluation if isinstance(evaluation, EncodedDecision) else seal(evaluation)
        agreement: Agreement = "same"
        if not _is_same(sealed, decision):
            recorded = _decoded(decision)
            agreement = "reworded" if recorded and _outcome(recorded) == _outcome(sealed.decision) else "differs"
            if recorded and agreement == "reworded":
                kept = EncodedDecision(recorded, decision.value or b"")
        if isinstance(evaluation, Evaluation):
            apply(evaluation, kept, self.kernel.budgets)
        return sealed, agreement

    def agrees_today(self, policy: Policy, event: Record, decision: Record, claim: Claim, advances: bool) -> bool:
        """Whether the recorded outcome comes out with no correction. The state follows what was recorded."""
        if (recorded := _decoded(decision)) is None:
            return False
        production = ProductionVerdict(recorded.verdict, recorded.obligations, recorded.resolves)
        evaluation = self._evaluate(policy, event, claim, production, None)
        if not isinstance(evaluation, Evaluation):
            return True
        sealed = seal(evaluation)
        if advances:
            apply(evaluation, sealed, self.kernel.budgets)
        is_unsigned = sealed.is_approval and recorded.resolves is None  # signatures were checked with the corrections
        return is_unsigned or _verdicts(sealed.decision) == _verdicts(recorded)

    def _evaluate(
        self, policy: Policy, event: Record, claim: Claim, production: ProductionVerdict | None, trail: Trail | None
    ) -> Evaluation | EncodedDecision | None:
        """None if the recorded facts are of a form that no engine wrote."""
        self._facts.recorded, self.kernel.watermark = claim.facts or {}, self.watermark
        # Revision 1 knew no overrides.
        self.kernel.overrides = (
            self._overrides.as_read(claim.overrides, claim.error) if claim.revision > 1 else NO_OVERRIDES
        )
        try:
            return self.kernel.evaluate(policy, event.value, arrival_of(event, self._partitions), production, trail)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            if claim.facts is None:
                raise
            return None


def _decoded(decision: Record) -> Decision | None:
    try:
        return None if _repeats_a_key(decision.value or b"") else decode_decision(decision.value or b"")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None


def _verdicts(decision: Decision) -> object:
    hits = dict.fromkeys((hit.rule, hit.kind, hit.mode, hit.verdict) for hit in decision.hits)
    return decision.verdict, list(hits), canonical(decision.obligations), decision.joins, decision.releases


def _outcome(decision: Decision) -> object:
    """All of a decision but its wording."""
    rest = replace(decision, revision=None, reason=None, hits=(), error=None, digest=None)
    return _verdicts(decision), canonical(rest)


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
