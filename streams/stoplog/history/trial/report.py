"""A diff as one HTML file."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from stoplog.history.log.source import Period
from stoplog.history.trial.changes import DIRECTIONS, ChangeCounts, Direction
from stoplog.history.trial.nearby_events import contexts, examples_in
from stoplog.history.views.pages import rendered
from stoplog.records.clock import HOUR, moment

_MOST_BARS = 90
_STEPS = {1: "hour", 6: "6 hours", 24: "day", 168: "week", 720: "30 days", 8_760: "365 days"}


class _Bar(NamedTuple):
    label: str
    parts: list[tuple[Direction, int, int]]  # each with its count, and the count below it


class Compared(NamedTuple):
    candidate: str
    baseline: str
    inputs: list[str]
    period: Period
    problems: list[str]  # of inputs that could not be read


def html_report(tally: ChangeCounts, events: Iterable[bytes], compared: Compared) -> str:
    """`events` must hold those of the examples' sessions."""
    step, bars = _bars(tally)
    ends = zip(("from", "before"), compared.period, strict=True)
    limits = [f"{word} {moment(clock):%Y-%m-%d %H:%M}" for word, clock in ends if clock is not None]
    return rendered(
        "trial/report.html",
        tally=tally,
        directions=DIRECTIONS,
        **compared._asdict() | {"period": " and ".join(limits)},
        first=tally.span and f"{moment(tally.span[0] * HOUR):%Y-%m-%d %H:00}",
        last=tally.span and f"{moment((tally.span[1] + 1) * HOUR):%Y-%m-%d %H:00}",
        contexts=contexts(examples_in(tally), events),
        step=_STEPS.get(step, f"{step:,} hours"),
        bars=bars,
        tallest=max((sum(count for _, count, _ in bar.parts) for bar in bars), default=0),
    )


def _bars(tally: ChangeCounts) -> tuple[int, list[_Bar]]:
    first, last = tally.span or (0, -1)
    step = next((step for step in _STEPS if (last - first) // step < _MOST_BARS), (last - first) // _MOST_BARS + 1)
    counts: Counter[tuple[int, Direction]] = Counter()
    for (hour, direction), count in tally.hours.items():
        counts[hour // step, direction] += count
    bars = []
    for index in range(first // step, last // step + 1):
        bar, below = _Bar(f"{moment(index * step * HOUR):%Y-%m-%d{' %H:00' if step < 24 else ''}}", []), 0
        for direction in DIRECTIONS:
            if count := counts[index, direction]:
                bar.parts.append((direction, count, below))
                below += count
        bars.append(bar)
    return step, bars
