"""Telephone numbers that their country's numbering plan allows."""

import re
from collections.abc import Iterator

from stoplog.detectors.flat import Span
from stoplog.detectors.personal.surroundings import PORTS, NumberLabel, in_identifier, stands_alone
from stoplog.detectors.scanning import linear

_INTERNATIONAL = r"\+[1-9](?:[ .-]?\(\d{1,4}\)|[ .-]?\d){6,17}"
_NORTH_AMERICAN = r"(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d[ .-])[2-9]\d\d[ .-]\d{4}"
_BARE = r"\b1?[2-9]\d\d[2-9]\d{6}\b"
_WITH_TRUNK_ZERO = r"(?:\(0[1-9]\d{0,3}\)|\b0[1-9])(?:[ .-]?\d){7,10}\b"
TRIGGER = rf"\+[1-9][\d ().-]{{6}}|{_NORTH_AMERICAN}|{_BARE}|{_WITH_TRUNK_ZERO}"

_CANDIDATE = linear(f"({_INTERNATIONAL})|({_NORTH_AMERICAN})|({_BARE})|({_WITH_TRUNK_ZERO})")
_TRUNK_ZERO_REGIONS = ("GB", "FR", "DE", "AU", "IN", "JP")
_PHONE = NumberLabel("(?:tele|cell)?phones?|tel|mobile|cell|fax|call|whatsapp|sms")
_NOT_A_NUMBER = re.compile(rb"\+?\d+\.\d+|\+?\d{1,4}-\d\d-\d\d\b.*|\d\d[.-]\d\d[.-]\d{4}\b.*")  # decimals and dates
_GROUP_END = re.compile(rb"\d(?!\d)")
_IN_ROW = re.compile(rb"\d +\Z")
_FEWEST_DIGITS, _MOST_DIGITS = 8, 15

# A look-up takes some 25 microseconds. Past this many in one text, the shape alone counts.
_LOOKUPS = 5_000


def find(text: bytes) -> Iterator[Span]:
    plan = _NumberingPlans()
    for match in _CANDIDATE.finditer(text):
        start = match.start()
        for end, region in _readings(text, match):
            written = text[start:end]
            if (
                stands_alone(text, start, end)
                and not in_identifier(text, start, end)
                and not _NOT_A_NUMBER.fullmatch(written)
                and plan.allows(written, region)
            ):
                yield Span(start, end, "phone")
                break


def _readings(text: bytes, match: re.Match[bytes]) -> Iterator[tuple[int, str | None]]:
    """Where the number may end, and whose it may be. Plain digits are a telephone number only if called one."""
    start, end = match.span()
    if match[1]:  # the digits after a space may be the next thing in the sentence
        for group in reversed(list(_GROUP_END.finditer(text, start, end + 1))):
            if _FEWEST_DIGITS <= len(text[start : group.end()].translate(None, b"+ .-()")) <= _MOST_DIGITS:
                yield group.end(), None
    elif (match[2] and not _in_row(text, match)) or _PHONE.precedes(text, start):
        for region in _TRUNK_ZERO_REGIONS if match[4] else ("US",):
            yield end, region


def _in_row(text: bytes, match: re.Match[bytes]) -> bool:
    """Whether three numbers with only spaces between them are ports, or cells of a table."""
    start, end = match.span()
    return match[0].replace(b" ", b"").isdigit() and bool(
        PORTS.precedes(text, start)
        or _IN_ROW.search(text, max(0, start - 8), start)
        or text[end + 1 : end + 2].isdigit()
    )


class _NumberingPlans:
    def __init__(self) -> None:
        self._known: dict[tuple[bytes, str | None], bool] = {}

    def allows(self, written: bytes, region: str | None) -> bool:
        if (written, region) not in self._known and len(self._known) < _LOOKUPS:
            import phonenumbers  # slow to load, and most text never needs it

            try:
                valid = phonenumbers.is_valid_number(phonenumbers.parse(written.decode(), region))
            except phonenumbers.NumberParseException:
                valid = False
            self._known[written, region] = valid
        return self._known.get((written, region), True)
