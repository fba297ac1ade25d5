"""Each event of a partition beside its decision, in bounded memory and whatever has been done to the log."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from stoplog.history.log.source import OnDamage, Source
from stoplog.records.log import Record

# How far a decision is looked for before its event counts as unanswered.
_WINDOW = 256


class Pair(NamedTuple):
    """`flaw` says why a side is absent, or that a record is out of place."""

    event: Record | None
    decision: Record | None
    flaw: Literal["pending", "deleted", "missing", "extra", "reordered"] | None = None


def pairs(source: Source, partition: int, on_damage: OnDamage | None = None) -> Iterator[Pair]:
    decisions = source.read("decisions", partition, on_damage)
    first_event, may_be_deleted = source.start("events", partition), source.start("decisions", partition) > 0
    waiting: dict[int, tuple[Record, bool]] = {}  # by the offset that each answers
    last_event = last_answered = -1

    def lone(decision: Record) -> Pair:
        answers = decision.answers
        if answers is not None and answers < first_event:
            return Pair(None, decision, "deleted")
        return Pair(None, decision, "extra" if answers is None or answers <= last_event else "missing")

    for event in source.read("events", partition, on_damage):
        offset = event.offset
        if offset <= last_event:
            yield Pair(event, None, "extra" if offset == last_event else "reordered")
            continue
        for answers in [answers for answers in waiting if answers < offset]:
            yield lone(waiting.pop(answers)[0])
        while offset not in waiting and len(waiting) < _WINDOW and (decision := next(decisions, None)):
            answered = decision.answers
            if answered is None or answered < offset:
                yield lone(decision)
            elif answered in waiting:
                yield Pair(None, decision, "extra")
            else:
                waiting[answered] = decision, answered < last_answered
                last_answered = answered
        if offset in waiting:
            decision, misplaced = waiting.pop(offset)
            yield Pair(event, decision, "reordered" if misplaced else None)
            may_be_deleted = False
        else:
            yield Pair(event, None, "pending" if not waiting else "deleted" if may_be_deleted else "missing")
        last_event = offset
    yield from (lone(decision) for decision, _ in waiting.values())
    yield from map(lone, decisions)


def decided(source: Source, partition: int) -> Iterator[tuple[Record, Record]]:
    """Only the events that have a decision."""
    return ((event, decision) for event, decision, _ in pairs(source, partition) if event and decision)
