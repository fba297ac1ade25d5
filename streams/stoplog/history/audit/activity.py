"""What happened in the audited stretch, for its summary."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from stoplog.history.audit.recompute import Claim
from stoplog.history.views.showing import author, shown
from stoplog.records.intake import fields_of
from stoplog.records.log import Record

_ASKS_KEPT = 100_000  # most that stay open this long have expired


class Answered(NamedTuple):
    author: str
    answer: str
    tool: str
    rules: str


@dataclass
class Activity:
    decisions: Counter[tuple[str | None, str]] = field(default_factory=Counter)  # by policy and verdict
    answers: Counter[Answered] = field(default_factory=Counter)
    overridden: Counter[str] = field(default_factory=Counter)  # the decisions that each override changed
    first: str = "~"  # as decisions write a time, which sorts before this
    last: str = ""
    _asks: dict[tuple[str | None, str | None], tuple[str, str]] = field(default_factory=dict)

    def note(self, event: Record, decision: Record, claim: Claim, is_resend: bool) -> None:
        if is_resend:
            return
        self.decisions[claim.policy, claim.verdict] += 1
        if time := claim.time:
            self.first, self.last = time if time < self.first else self.first, time if time > self.last else self.last
        if claim.overrides is not None and claim.overrides.applied:
            self.overridden.update(claim.overrides.applied)
        if claim.resolves is not None:
            self._note_answer(fields_of(event.value), fields_of(decision.value), claim)
        elif claim.verdict == "ask":
            hits = fields_of(decision.value).get("hits")
            rules = (hit.get("rule") for hit in hits if isinstance(hit, dict)) if isinstance(hits, list) else ()
            about = shown(fields_of(event.value).get("tool"), 80), ", ".join(dict.fromkeys(map(shown, rules)))
            self._asks[claim.session, claim.event] = about
            if len(self._asks) > _ASKS_KEPT:
                del self._asks[next(iter(self._asks))]

    def _note_answer(self, event: dict[str, object], decision: dict[str, object], claim: Claim) -> None:
        key, proven = (claim.session, claim.resolves), decision.get("proven")
        about = self._asks.get(key) if claim.verdict == "ask" else self._asks.pop(key, None)
        if about is None and claim.error is not None:  # it answered nothing
            return
        answer = "withdrew" if event.get("withdrawn") else "approved" if event.get("approved") else "refused"
        who = author(shown(event.get("by") or "nobody named"), shown(proven) if proven else None)
        self.answers[Answered(who, answer, *(about or ("", "")))] += 1

    def add(self, other: "Activity") -> None:
        self.decisions += other.decisions
        self.answers += other.answers
        self.overridden += other.overridden
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
