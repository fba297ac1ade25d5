"""What a candidate would change: against recorded decisions, or against another policy."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from stoplog.history.log.pairs import decided
from stoplog.history.log.parallel import Tick, by_partition, by_session, ticking
from stoplog.history.log.recorded import RecordedOverrides, RecordedPolicies
from stoplog.history.log.source import Period, Source
from stoplog.history.trial.candidate import Candidate, recorded_decision
from stoplog.history.trial.changes import ChangeCounts, Shift, has_own_time, shift_between
from stoplog.history.trial.replay import spans_sessions
from stoplog.kernel.situation import EncodedDecision
from stoplog.policy.policy import Policy
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import VERSION, Decision
from stoplog.storage.local_rows import LocalRows

_ALLOWED = Decision(v=VERSION, verdict="allow")

_Difference = tuple[Shift, bytes | None, Decision, Decision]
# An event's decision clock and its change, if any; None for one that is not compared.
_Seen = tuple[int, _Difference | None, bool] | None  # its time, what differs, and whether that time is its own


class Comparison(NamedTuple):
    """With no `baseline`, the candidate is held against the recorded decisions, or against allowing everything."""

    candidate: Policy
    baseline: Policy | None = None
    period: Period = Period()
    examples: int = 3


def diff_source(comparison: Comparison, source: Source, jobs: int, tick: Tick) -> ChangeCounts:
    overrides = RecordedOverrides(source.read("overrides", 0))
    work = partial(_diff_partitions, comparison, source, RecordedPolicies(source).by_digest, overrides)
    if spans_sessions(comparison.candidate, comparison.baseline):
        return work(None, tick)
    whole = ChangeCounts(comparison.examples)
    for tally in by_partition(source, work, jobs, tick):
        whole.merge(tally)
    return whole


def diff_lines(comparison: Comparison, lines: Iterable[bytes], jobs: int, tick: Tick) -> ChangeCounts:
    jobs = 1 if spans_sessions(comparison.candidate, comparison.baseline) else jobs
    return _tallied(comparison, ticking(by_session(lines, partial(_diff_share, comparison), jobs), tick))


def _tallied(comparison: Comparison, events: Iterable[_Seen]) -> ChangeCounts:
    tally = ChangeCounts(comparison.examples)
    for seen in events:
        if seen is None:
            tally.passed_over += 1
        elif comparison.period.has(seen[0]):
            clock, change, is_timed = seen
            tally.count(clock, is_timed)
            if change is not None:
                tally.add(change[0], clock, *change[1:])
    return tally


def compare(raw: bytes | None, before: Decision, after: EncodedDecision) -> _Seen:
    """Approvals and resends are not compared."""
    if after.duplicate or after.decision.time is None or after.is_approval:
        return None
    shift = shift_between(before, after.decision)
    change = None if shift is None else (shift, raw, before, after.decision)
    return parse_stamp(after.decision.time), change, has_own_time(raw)


def _diff_partitions(
    comparison: Comparison,
    source: Source,
    production: dict[str | None, Policy],
    overrides: RecordedOverrides,
    number: int | None,
    tick: Tick,
) -> ChangeCounts:
    """Of one partition, or of all by append time."""
    numbers = range(source.partitions) if number is None else [number]
    pairs = decided(source, *numbers)

    def seen(sides: list[Candidate], stores: list[LocalRows]) -> Iterator[_Seen]:
        for event, record in ticking(pairs, tick):
            if (recorded := recorded_decision(record)) is None:
                yield None
                continue
            answers = [side.beside(event, recorded, source.partitions) for side in sides]
            for rows in stores:
                rows.spill()
            yield compare(event.value, answers[1].decision if comparison.baseline else recorded, answers[0])

    with ExitStack() as stack:
        return _tallied(comparison, seen(*_sides(stack, comparison, production, overrides)))


def _diff_share(comparison: Comparison, lines: Iterator[bytes]) -> Iterator[_Seen]:
    with ExitStack() as stack:
        sides, stores = _sides(stack, comparison, {})
        for line in lines:
            answers = [side.alone(line) for side in sides]
            for rows in stores:
                rows.spill()
            yield compare(line, answers[1].decision if comparison.baseline else _ALLOWED, answers[0])


def _sides(
    stack: ExitStack,
    comparison: Comparison,
    production: dict[str | None, Policy],
    overrides: RecordedOverrides | None = None,
) -> tuple[list[Candidate], list[LocalRows]]:
    policies = [policy for policy in (comparison.candidate, comparison.baseline) if policy is not None]
    stores = [stack.enter_context(LocalRows()) for _ in policies]
    return [
        Candidate(policy, rows, production, overrides) for policy, rows in zip(policies, stores, strict=True)
    ], stores
