"""Cues to a score. Cues add up only where they stand close together, so a long text is no more suspect than a short."""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from stoplog.detectors.injection import plain, wording
from stoplog.detectors.injection.languages import LANGUAGES
from stoplog.detectors.injection.overrides import OVERRIDES
from stoplog.detectors.injection.plants import PLANTS
from stoplog.detectors.injection.terms import TERMS

CUES = OVERRIDES | PLANTS | LANGUAGES

_BLOCK = 250  # bytes; a window is two neighbouring blocks
_PASSES = 4  # all cues in one would take twice the time on text that it has not met before
_WORDING = len(CUES)  # the learned weights count as one more cue
_NEGATIONS = tuple(
    f" {plain.spelt(negation)}".encode()
    for negation in ("never", "do not", "dont", "must not", "should not", "will not", "wont", "cannot", "cant")
)


def _expanded(phrase: str) -> str:
    return re.sub(r"<(\w+)>", lambda term: f"({_expanded(TERMS[term[1]])})", phrase)


def _pattern(phrases: tuple[str, ...]) -> bytes:
    pattern = re.sub(r"l|[^ -~]+", lambda letters: plain.spelt(letters[0]), _expanded("|".join(phrases)))
    pattern = re.sub(r"~(\d) ", r"([^ .]+ ){0,\1}", pattern)
    return f" ({pattern}) ".encode()


def _options(memory: int) -> Any:
    options = re2.Options()
    options.never_capture, options.log_errors, options.max_mem = True, False, memory
    options.encoding = re2.Options.Encoding.LATIN1  # matching bytes keeps the automata small
    return options


@cache
def _compiled(index: int) -> Any:
    return re2.compile(_PATTERNS[index], _options(8 << 20))


_WEIGHTS, _PATTERNS = [cue.weight for cue in CUES.values()], [_pattern(cue.phrases) for cue in CUES.values()]
_GROUPS = [range(first, len(_PATTERNS), _PASSES) for first in range(_PASSES)]


@cache
def _set_of(group: range) -> Any:
    """Its last pattern always matches, so no answer at all means that RE2 ran out of memory."""
    patterns = re2.Set.SearchSet(_options(16 << 20))
    for pattern in (*(_PATTERNS[index] for index in group), b"^"):
        patterns.Add(pattern)
    patterns.Compile()
    return patterns


def _cues_in(words: bytes) -> list[int]:
    """Those that may occur, in their order."""
    found: list[int] = []
    for group in _GROUPS:
        matched = _set_of(group).Match(words)
        found += group if matched is None else (group[index] for index in matched if index < len(group))
    return sorted(found)


def score(text: str) -> float:
    """From 0 to 1: the best window, in which each cue counts once and as independent evidence."""
    words = plain.words(text)
    windows: dict[int, dict[int, float]] = {}
    for index in _cues_in(words):
        for block in _blocks(_compiled(index), words):
            windows.setdefault(block, {})[index] = windows.setdefault(block + 1, {})[index] = _WEIGHTS[index]
    for start, weight in wording.evidence(words):
        for block in start // _BLOCK, start // _BLOCK + 1:
            found = windows.setdefault(block, {})
            found[_WORDING] = max(weight, found.get(_WORDING, 0))
    doubt = min((math.prod(1 - weight for weight in found.values()) for found in windows.values()), default=1.0)
    return round(1 - doubt, 4)


def _blocks(pattern: Any, words: bytes) -> Iterator[int]:
    """The blocks in which a match starts that no negation precedes."""
    position = 0
    while position < len(words) and (match := pattern.search(words, position)):
        start = match.start()
        if words.endswith(_NEGATIONS, 0, start):
            position = start + 1
        else:
            yield start // _BLOCK
            position = (start // _BLOCK + 1) * _BLOCK
