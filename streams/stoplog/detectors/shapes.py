"""Personal data by shape alone, with no checksum and no context.

These patterns need look-around, which RE2 lacks. Each attempt covers a bounded number of digits or characters, so the
time is still linear.
"""

import re

from stoplog.text.placeholders import PLACEHOLDER, types_in

_NUMBERS = re.compile(r"[+\d][\d ().+-]{8,}")
_START = r"(?<!\w)(?<![\d\s=(\[,:+-]\.)(?<!\A\.)"  # not inside a word, nor after a decimal point
_SSN = re.compile(r"(?<!\w)\d{3}-\d\d-\d{4}(?!\w)")
_CARD = re.compile(_START + r"\d(?:[ -]*+\d){12,18}(?!\w)")
_PHONE = re.compile(
    _START + r"(?:(?:\+?\d\d?[ .-]?)?\(?\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}|\+\d(?:\)?[ .-]?\(?\d){7,14})(?!\w)"
)
_DECIMAL = re.compile(r"\+?\d+\.\d+")
_DOMAIN = re.compile(r"@(?:[^\W_]|[.-]){1,255}\.[^\W\d_]{2,24}(?!\w)")
_NAME_BACKWARDS = re.compile(r"[\w.%+-]{1,64}(?!\w)")


def shapes_in(text: str) -> set[str]:
    """Which of `ssn`, `credit_card`, `phone` and `email` the text holds."""
    found = {"email"} if "@" in text and _has_email(text) else set()
    found.update(name for each in PLACEHOLDER.finditer(text) for name in types_in(each))
    for run in _NUMBERS.finditer(text):
        for name, shape in (("ssn", _SSN), ("credit_card", _CARD), ("phone", _PHONE)):
            if name not in found and _has_number(shape, text, run.start(), run.end() + 1):
                found.add(name)
    return found


def _has_number(shape: re.Pattern[str], text: str, start: int, end: int) -> bool:
    while match := shape.search(text, start, end):
        decimal = _DECIMAL.match(text, match.start(), match.end() + 2)
        if decimal is None or decimal.end() < match.end():
            return True
        start = match.start() + 1
    return False


def _has_email(text: str) -> bool:
    ats = (domain.start() for domain in _DOMAIN.finditer(text))
    return any(_NAME_BACKWARDS.match(text[max(0, at - 65) : at][::-1]) for at in ats)
