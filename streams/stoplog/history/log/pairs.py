"""Each event of a partition beside its decision, in bounded memory and whatever has been done to the log.

Pairs come in the order of the decisions. That is the order of the events, but for those that a worker parked. Every
decision that overtakes such an event says so, in its `waiting` header.
"""

import heapq
from collections.abc import Iterator
from typing import Literal, NamedTuple

from stoplog.history.log.source import OnDamage, Source
from stoplog.records.limits import PARKED_EVENTS_PER_WORKER
from stoplog.records.log import PARKED, WAITING, Record

# How far a decision is looked for before its event counts as unanswered.
_WINDOW = 256


class Pair(NamedTuple):
    """`flaw` says why a side is absent, or that a record is out of place."""

    event: Record | None
    decision: Record | None
    flaw: Literal["pending", "deleted", "missing", "extra", "reordered"] | None = None
    watermark: int = 0  # the highest append time up to the event


def pairs(source: Source, partition: int, on_damage: OnDamage | None = None) -> Iterator[Pair]:
    decisions = source.read("decisions", partition, on_damage)
    first_event, may_be_deleted = source.start("events", partition), source.start("decisions", partition) > 0
    ahead: dict[int, tuple[Record, bool]] = {}  # by the offset that each answers
    parked: dict[int, Pair] = {}  # each with the flaw that it has if no decision comes
    last_event = last_answered = watermark = -1

    def behind(decision: Record) -> Iterator[Pair]:
        """For one that answers no event still to come."""
        answers = decision.answers
        if answers in parked:
            yield parked.pop(answers)._replace(decision=decision, flaw=None)
            yield from overdue(decision)
        elif answers is not None and answers < first_event:
            yield Pair(None, decision, "deleted")
        else:
            yield Pair(None, decision, "extra" if answers is None or answers <= last_event else "missing")

    def overdue(decision: Record) -> Iterator[Pair]:
        waiting = decision.number(WAITING)
        while parked and (waiting is None or next(iter(parked)) < waiting or len(parked) > PARKED_EVENTS_PER_WORKER):
            yield parked.pop(next(iter(parked)))

    def is_overtaken(offset: int) -> bool:
        waiting = next(iter(ahead.values()))[0].number(WAITING) if ahead else None
        return waiting is not None and waiting <= offset

    for event in source.read("events", partition, on_damage):
        offset = event.offset
        if offset <= last_event:
            yield Pair(event, None, "extra" if offset == last_event else "reordered")
            continue
        watermark = max(watermark, event.time)
        for answers in [answers for answers in ahead if answers < offset]:
            yield from behind(ahead.pop(answers)[0])
        while offset not in ahead and len(ahead) < _WINDOW and not is_overtaken(offset):
            if (decision := next(decisions, None)) is None:
                break
            answered = decision.answers
            if answered is None or answered < offset:
                yield from behind(decision)
            elif answered in ahead:
                yield Pair(None, decision, "extra")
            else:
                ahead[answered] = decision, answered < last_answered and decision.header(PARKED) is None
                last_answered = answered
        if offset in ahead:
            decision, misplaced = ahead.pop(offset)
            if parked:
                yield from overdue(decision)
            first = decision.first_place
            yield Pair(event, decision, "reordered" if misplaced else None, first.watermark if first else watermark)
            may_be_deleted = may_be_deleted and decision.header(PARKED) is not None
        elif not ahead:
            while parked:
                yield parked.pop(next(iter(parked)))._replace(flaw="pending")
            yield Pair(event, None, "pending", watermark)
        else:
            unanswered = Pair(event, None, "deleted" if may_be_deleted else "missing", watermark)
            if is_overtaken(offset):
                parked[offset] = unanswered
            else:
                yield unanswered
        last_event = offset
    for decision, _ in ahead.values():
        yield from behind(decision)
    for decision in decisions:
        yield from behind(decision)
    yield from (pair._replace(flaw="pending") for pair in parked.values())


def decided(source: Source, *partitions: int) -> Iterator[tuple[Record, Record]]:
    """Only the events that have a decision. Several partitions are merged by append time."""
    each = (((event, decision) for event, decision, *_ in pairs(source, n) if event and decision) for n in partitions)
    return heapq.merge(*each, key=lambda pair: pair[0].time)
