"""United States social security numbers, within the ranges that are issued."""

import re
from collections.abc import Iterator

from stoplog.detectors.flat import Span
from stoplog.detectors.personal.surroundings import NumberLabel, in_identifier, stands_alone
from stoplog.detectors.scanning import linear

DIGITS = r"\d{3}-\d\d-\d{4}|\b\d{3} \d\d \d{4}\b|\b\d{9}\b"

_DIGITS = linear(DIGITS)
_ISSUED = re.compile(rb"(?!000|666|9)\d{3}\D?(?!00)\d\d\D?(?!0000)\d{4}")
_SSN = NumberLabel("ssns?|social[ _-]?security")


def find(text: bytes) -> Iterator[Span]:
    """Without its hyphens, a number must be called one."""
    for match in _DIGITS.finditer(text):
        start, end = match.span()
        named = b"-" in match[0] or _SSN.precedes(text, start)
        if named and _ISSUED.match(match[0]) and stands_alone(text, start, end) and not in_identifier(text, start, end):
            yield Span(start, end, "ssn")
