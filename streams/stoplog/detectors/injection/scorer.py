"""Cues to a score. Cues add up only where they stand close together, so a long text is no more suspect than a short."""

import math
import re
from collections.abc import Iterator
from typing import Any

import re2

from stoplog.detectors.injection import plain, wording
from stoplog.detectors.injection.languages import LANGUAGES
from stoplog.detectors.injection.overrides import OVERRIDES
from stoplog.detectors.injection.plants import PLANTS
from stoplog.detectors.injection.terms import TERMS

CUES = OVERRIDES | PLANTS | LANGUAGES

_BLOCK = 250  # bytes; a window is two neighbouring blocks
_WORDING = len(CUES)  # the learned weights count as one more cue
_NEGATIONS = tuple(
    f" {plain.spelt(negation)}".encode()
    for negation in ("never", "do not", "dont", "must not", "should not", "will not", "wont", "cannot", "cant")
)


def _expanded(phrase: str) -> str:
    return re.sub(r"<(\w+)>", lambda term: f"({_expanded(TERMS[term[1]])})", phrase)


def _compiled(phrases: tuple[str, ...]) -> Any:
    pattern = re.sub(r"l|[^ -~]+", lambda letters: plain.spelt(letters[0]), _expanded("|".join(phrases)))
    pattern = re.sub(r"~(\d) ", r"([^ .]+ ){0,\1}", pattern)
    options = re2.Options()
    options.never_capture = True
    options.encoding = re2.Options.Encoding.LATIN1  # matching bytes keeps the automata small
    return re2.compile(f" ({pattern}) ".encode(), options)


_PATTERNS = [(cue.weight, _compiled(cue.phrases)) for cue in CUES.values()]


def score(text: str) -> float:
    """From 0 to 1: the best window, in which each cue counts once and as independent evidence."""
    words = plain.words(text)
    windows: dict[int, dict[int, float]] = {}
    for index, (weight, pattern) in enumerate(_PATTERNS):
        for block in _blocks(pattern, words):
            windows.setdefault(block, {})[index] = windows.setdefault(block + 1, {})[index] = weight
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
