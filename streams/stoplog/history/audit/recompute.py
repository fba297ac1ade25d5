"""One recorded decision, worked out again from its event, its recorded policy and its recorded facts."""

import json
from typing import Any

import msgspec

from stoplog.facts.recorded import RecordedFacts
from stoplog.history.log.source import OnDamage, Source, arrival_of
from stoplog.kernel.decide import EncodedDecision, Kernel
from stoplog.kernel.evaluation import Trail
from stoplog.kernel.rows import Rows
from stoplog.policy.applied import applied_in
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.canonical import canonical, link, parse_canonical
from stoplog.records.log import Record


class Claim(msgspec.Struct, gc=False):
    """What is needed of a recorded decision before it has been compared."""

    event: str | None = None
    session: str | None = None
    seq: int | None = None
    policy: str | None = None
    facts: dict[str, Any] | None = None
    digest: str | None = None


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


class RecordedPolicies:
    """The policies topic. A record that no worker could use is passed over, as they did."""

    def __init__(self, source: Source, on_damage: OnDamage | None = None) -> None:
        self.by_digest: dict[str | None, Policy] = {}
        self.offsets: dict[str | None, list[int]] = {}
        for record in source.read("policies", 0, on_damage):
            try:
                applied = applied_in(record)
            except PolicyError:
                continue
            if applied is not None:
                self.by_digest.setdefault(applied.policy.digest, applied.policy)
                self.offsets.setdefault(applied.policy.digest, []).append(applied.offset)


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

    def __init__(self, rows: Rows, partitions: int) -> None:
        self._facts, self._partitions = RecordedFacts(), partitions
        self.kernel = Kernel(rows, _Unwritten(), self._facts)

    def decide(self, policy: Policy, event: Record, claim: Claim, trail: Trail | None = None) -> EncodedDecision | None:
        """None if the recorded facts are of a form that no engine wrote."""
        self._facts.recorded = claim.facts or {}
        try:
            return self.kernel.decide(policy, event.value, arrival_of(event, self._partitions), trail=trail)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            if claim.facts is None:
                raise
            return None

    def pass_over(self, event: Record) -> None:
        """Another session's event still moves the time by which rows expire."""
        self.kernel.watermark = max(self.kernel.watermark, event.time)


def agrees(answer: EncodedDecision | None, decision: Record) -> bool:
    """The digest covers the canonical form, so JSON that was only spaced otherwise is the same decision."""
    if answer is None or decision.value is None:
        return False
    if answer.encoded == decision.value:
        return True
    return canonical(answer.decision) == parse_canonical(decision.value)[1] and not _repeats_a_key(decision.value)


def _repeats_a_key(text: bytes) -> bool:
    """Another parser might take the first value where ours takes the last."""
    repeats: list[bool] = []
    json.loads(text, object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) < len(pairs)))
    return any(repeats)
