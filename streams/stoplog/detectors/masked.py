"""A placeholder is a finding of its types, and of nothing else."""

import re
from collections.abc import Callable, Iterable

from stoplog.detectors.flat import ENDS, NAMES, Span
from stoplog.detectors.folding import find_folded
from stoplog.detectors.scanning import Finder
from stoplog.text.placeholders import MARK, PLACEHOLDER

MARK_BYTES, PLACEHOLDER_BYTES = MARK.encode(), re.compile(PLACEHOLDER.pattern.encode())


def blanked(text: bytes, filler: bytes = b"x") -> bytes:
    """A row of `x` is no value to any detector, and still one word."""
    return PLACEHOLDER_BYTES.sub(lambda found: filler * len(found[0]), text) if MARK_BYTES in text else text


def find_with_placeholders(find: Finder, name_of: Callable[[str], str | None], text: bytes) -> Iterable[Span]:
    """`name_of` gives this detector's name for a type that a placeholder claims, or None for another detector's."""
    if MARK_BYTES not in text:
        return find_folded(find, text)
    spans, strings, reach = [], text.replace(NAMES, ENDS), 0
    for found in PLACEHOLDER_BYTES.finditer(text):
        for name in filter(None, map(name_of, found["types"].decode().split("_and_"))):
            start, end = found.span()
            # What was found lay in one string, and findings do not overlap. A forged extent is held to that.
            earliest = min(max(start - int(found["before"] or 0), reach), start)
            latest = min(end + int(found["after"] or 0), len(text)) if end > reach else end
            start = max(earliest, strings.rfind(ENDS, earliest, start) + 1)
            end = latest if (stop := strings.find(ENDS, end, latest)) < 0 else stop
            spans.append(Span(_at_character(text, start), _at_character(text, end), name))
            reach = max(reach, end)
    return [*spans, *find_folded(find, blanked(text))]


def _at_character(text: bytes, at: int) -> int:
    while at < len(text) and 0x80 <= text[at] < 0xC0:
        at += 1
    return at
