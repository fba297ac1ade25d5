"""What the leak detectors share: patterns over bytes, the choice of finders to run, and redaction."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import re2

from stoplog.detectors.flat import ENDS, NAMES, Span

_REDACTION_PASSES = 4

# What may stand before a word: also an escape in quoted JSON, or a terminal's colour code, though they end in a letter.
WORD_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|\[[0-9;]*m)"


Finder = Callable[[bytes], Iterable[Span]]


def _over_bytes() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return options


def linear(pattern: str) -> "re.Pattern[bytes]":
    """An RE2 pattern over bytes. It has the methods of `re`'s, and no types of its own."""
    compiled: re.Pattern[bytes] = re2.compile(pattern.encode(), _over_bytes())
    return compiled


def triggered_by(patterns: Iterable[str]) -> Callable[[bytes], list[int] | None]:
    """Gives the indexes of the short patterns that occur in a text, from one pass."""
    triggers = re2.Set.SearchSet(_over_bytes())
    for pattern in patterns:
        triggers.Add(pattern.encode())
    triggers.Compile()
    match: Callable[[bytes], list[int] | None] = triggers.Match
    return match


class Scanner:
    """Runs only the finders whose trigger, a short pattern, occurs. Most text costs one pass and runs none."""

    def __init__(self, finders: Sequence[tuple[str, Finder]]) -> None:
        self._finders = finders

    @cached_property
    def _triggered(self) -> Callable[[bytes], list[int] | None]:
        return triggered_by(trigger for trigger, _ in self._finders)

    def find(self, text: bytes) -> list[Span]:
        """In the order of the finders. Spans may overlap."""
        triggered = self._triggered(text)
        return [span for index in sorted(triggered) for span in self._finders[index][1](text)] if triggered else []


def merged(spans: Iterable[Span]) -> list[Span]:
    """In text order, with overlapping spans as one, of the type of the one that was given first."""
    joined: list[Span] = []
    first = 0
    for rank, span in sorted(enumerate(spans), key=lambda ranked: ranked[1].start):
        if joined and span.start < (last := joined[-1]).end:
            joined[-1] = Span(last.start, max(last.end, span.end), span.type if rank < first else last.type)
            first = min(first, rank)
        else:
            joined.append(span)
            first = rank
    return joined


def redacted(text: bytes, spans: Iterable[Span], find: Finder, marker: Callable[[str], str]) -> bytes:
    """The text with a marker for each of the spans, and with nothing left for `find` to find."""
    for attempt in range(_REDACTION_PASSES + 1):
        # A marker changes what its neighbours touch, which can bring out another finding. Only a text built for it
        # does so time after time, and that one loses the whole string.
        if attempt == _REDACTION_PASSES:
            spans = _whole_strings(text, merged(spans))
        pieces, done = [], 0
        for span in merged(spans):
            pieces += [text[done : span.start], marker(span.type).encode()]
            done = span.end
        text = b"".join([*pieces, text[done:]])
        if not (spans := list(find(text))):
            break
    return text


def _whole_strings(text: bytes, spans: list[Span]) -> Iterator[Span]:
    plain, end = text.replace(NAMES, ENDS) + ENDS, 0
    for span in spans:
        if span.start >= end:
            start, end = plain.rfind(ENDS, 0, span.start) + 1, plain.find(ENDS, span.end)
            yield Span(start, end, span.type)
