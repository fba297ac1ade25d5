"""How two decisions of one event differ, and the tally of such changes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from stoplog.history.trial.candidate import is_unevaluated
from stoplog.history.views.showing import masked, shown, summary
from stoplog.policy.requirements import implies
from stoplog.records.clock import HOUR
from stoplog.records.decisions import STRICTNESS, Decision, Verdict
from stoplog.records.events import UNTIMED
from stoplog.records.intake import fields_of

Direction = Literal["loosened", "tightened", "rewritten", "unevaluated"]
DIRECTIONS: tuple[Direction, ...] = ("loosened", "tightened", "rewritten", "unevaluated")


class Shift(NamedTuple):
    """A group of changes."""

    direction: Direction
    rule: str
    before: Verdict
    after: Verdict

    def may_be(self, direction: str) -> bool:
        """What cannot be told counts as either."""
        if self.direction == "unevaluated":
            return self.before != {"loosened": "allow", "tightened": "deny"}.get(direction)
        return direction in (self.direction, "any") or self.direction == "rewritten"


class Example(Struct, order=True):
    time: str
    session: str
    event: str
    action: str
    was: str | None
    now: str | None
    rewritten: tuple[str, str] | None = None  # what the event was rewritten to, before and now
    is_timed: bool = True  # or else an importer made its time up


class _Marked(Struct, gc=False):
    untimed: object = None


def has_own_time(raw: bytes | None) -> bool:
    """Of a valid event."""
    return raw is None or UNTIMED.encode() not in raw or msgspec.json.decode(raw, type=_Marked).untimed is not True


def shift_between(before: Decision, after: Decision) -> Shift | None:
    verdicts = before.verdict, after.verdict
    if after.error is not None or before.error is not None:
        for decision in (after, before):
            if is_unevaluated(decision):
                return Shift("unevaluated", (decision.error and decision.error.rule) or "", *verdicts)
    if STRICTNESS[after.verdict] > STRICTNESS[before.verdict]:
        return Shift("tightened", _cause(after), *verdicts)
    if before.verdict != after.verdict:
        return Shift("loosened", _cause(before), *verdicts)
    if before.verdict == "ask" and _asks_less(after, before):
        return Shift("loosened", _strictest(before, after), *verdicts)
    if before.verdict == "ask" and _asks_less(before, after):
        return Shift("tightened", _strictest(after, before), *verdicts)
    if before.obligations == after.obligations:
        return None
    old, new = _rewriters(before), _rewriters(after)
    gone, added = [rule for rule in old if rule not in new], [rule for rule in new if rule not in old]
    if bool(gone) != bool(added):
        return Shift("loosened" if gone else "tightened", (gone or added)[0], *verdicts)
    return Shift("rewritten", (added or new)[0], *verdicts)


def _unmatched(one: Decision, other: Decision) -> list[str]:
    """The rules whose requirements in one ask do not follow from those in the other."""
    return [need.rule for need in one.needs if not any(implies(each, need) for each in other.needs)]


def _asks_less(one: Decision, other: Decision) -> bool:
    return one.signed < other.signed or bool(_unmatched(other, one))


def _strictest(stronger: Decision, weaker: Decision) -> str:
    signing = (hit.rule for hit in stronger.hits if hit.counts and hit.verdict == "ask" and hit not in weaker.hits)
    return next(iter(_unmatched(stronger, weaker)), None) or next(signing, _cause(stronger))


def _cause(decision: Decision) -> str:
    rules = (hit.rule for hit in decision.hits if hit.verdict == decision.verdict and hit.counts)
    return next(rules, decision.error.code if decision.error else "")


def _rewriters(decision: Decision) -> list[str]:
    return [hit.rule for hit in decision.hits if hit.verdict == "allow" and hit.mode == "enforce"]


@dataclass
class Group:
    events: int = 0
    sessions: set[str] = field(default_factory=set)
    examples: list[Example] = field(default_factory=list)


class ChangeCounts:
    """It keeps the earliest `examples` changes of each group. Tallies of parts merge to that of the whole."""

    def __init__(self, examples: int) -> None:
        self._most = examples
        self.compared = self.passed_over = self.untimed = 0
        self.groups: dict[Shift, Group] = {}
        self.hours: Counter[tuple[int, Direction]] = Counter()
        self.span: tuple[int, int] | None = None  # the first and the last hour that was compared

    def count(self, clock: int, is_timed: bool) -> None:
        self.compared += 1
        self.untimed += not is_timed
        hour = clock // HOUR
        if is_timed and (self.span is None or not self.span[0] <= hour <= self.span[1]):
            self._widen((hour, hour))

    def add(self, shift: Shift, clock: int, raw: bytes | None, before: Decision, after: Decision) -> None:
        group = self.groups.setdefault(shift, Group())
        group.events += 1
        group.sessions.add(after.session or before.session or "")
        if is_timed := has_own_time(raw):
            self.hours[clock // HOUR, shift.direction] += 1
        example = Example(after.time or "", after.session or "", after.event or "", "", before.reason, after.reason)
        if len(group.examples) < self._most or (self._most and example < group.examples[-1]):
            example.session, example.event = masked([example.session, example.event])
            example.action, example.was, example.now = summary(fields_of(raw)), masked(example.was), masked(example.now)
            example.is_timed = is_timed
            if before.obligations != after.obligations:
                was, now = (shown(each.obligations or "(nothing)", 4_000) for each in (before, after))
                example.rewritten = was, now
            group.examples = sorted([*group.examples, example])[: self._most]

    def merge(self, other: "ChangeCounts") -> None:
        self.compared += other.compared
        self.untimed += other.untimed
        self.passed_over += other.passed_over
        self.hours += other.hours
        if other.span is not None:
            self._widen(other.span)
        for shift, theirs in other.groups.items():
            group = self.groups.setdefault(shift, Group())
            group.events += theirs.events
            group.sessions |= theirs.sessions
            group.examples = sorted(group.examples + theirs.examples)[: self._most]

    def _widen(self, span: tuple[int, int]) -> None:
        first, last = self.span or span
        self.span = min(first, span[0]), max(last, span[1])

    def ranked(self) -> list[tuple[Shift, Group]]:
        return sorted(self.groups.items(), key=lambda g: (DIRECTIONS.index(g[0].direction), -g[1].events, g[0]))

    def described(self, examples: int) -> dict[str, Any]:
        """What the commands print as JSON, and the console shows."""
        groups = [
            shift._asdict()
            | {"events": group.events, "sessions": len(group.sessions), "examples": group.examples[:examples]}
            for shift, group in self.ranked()
        ]
        totals = {"compared": self.compared, "not_compared": self.passed_over, "sessions": self.sessions()}
        return {"groups": groups, "summary": totals | {each: self.events(each) for each in DIRECTIONS}}

    def events(self, direction: Direction) -> int:
        return sum(group.events for shift, group in self.groups.items() if shift.direction == direction)

    def sessions(self) -> int:
        return len(set().union(*(group.sessions for group in self.groups.values())))
