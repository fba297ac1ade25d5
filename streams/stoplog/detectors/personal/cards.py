"""Payment card numbers: a printed layout, an issuer's prefix and length, and the Luhn check."""

import re
from collections.abc import Iterator

from stoplog.detectors.flat import Span
from stoplog.detectors.personal.surroundings import PORTS, NumberLabel, in_identifier, stands_alone
from stoplog.detectors.scanning import linear

DIGITS = r"\d{13,}|\d{4,}[ -]\d{4,6}[ -]\d{4,}(?:[ -]\d{1,6}\b)*"

_DIGITS = linear(DIGITS)
_GROUP = re.compile(rb"\d+")
_LAYOUTS = ((4, 4, 4, 4, 3), (4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 1))
_ISSUED = re.compile(
    rb"""4\d{12}(?:\d{3}){0,2}                                          # Visa
    | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
    | 3[47]\d{13}                                                       # American Express
    | 3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?                                # Diners Club
    | 35(?:2[89]|[3-8]\d)\d{12}                                         # JCB
    | (?:6011|64[4-9]\d|65\d\d|62\d\d)\d{12}(?:\d{3})?                  # Discover, UnionPay
    | (?:50(?:18|20|38)|5893|6304|6759|676[1-3])\d{12}(?:\d{2,3})?      # Maestro
    | 220[0-4]\d{12}                                                    # Mir
    """,
    re.VERBOSE,
)
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")
_CARD = NumberLabel("cards?|visa|mastercard|amex|cc|pan|karte|carte|carta|cartão|tarjeta|карт|カード|卡|카드")
_USUAL_PORTS = re.compile(
    rb"[1-9]000|3001|3306|3389|4200|4443|5001|5173|5432|5601|5672|6379|6443|808\d|8443|9090|9092|9200"
)
_LONGEST_ROW = 6  # a card with a year on either side


def find(text: bytes) -> Iterator[Span]:
    for run in _DIGITS.finditer(text):
        groups = [group.span() for group in _GROUP.finditer(text, *run.span())]
        cards = [card for card in _cards_among(text, groups) if not in_identifier(text, card.start, card.end)]
        if cards and (len(groups) == 1 or not _is_list(text, groups, cards) or _CARD.precedes(text, run.start())):
            yield from cards


def _cards_among(text: bytes, groups: list[tuple[int, int]]) -> Iterator[Span]:
    widths = tuple(end - start for start, end in groups)
    done = 0
    for index, (start, _) in enumerate(groups):
        if start < done:
            continue
        for layout in _LAYOUTS if widths[index] == 4 else ((widths[index],),):
            if widths[index : index + len(layout)] == layout:
                end = groups[index + len(layout) - 1][1]
                if _is_card(text[start:end].translate(None, b" -")) and stands_alone(text, start, end):
                    yield Span(start, end, "credit_card")
                    done = end
                    break


def _is_card(digits: bytes) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    return (sum(digits[::-2] + digits[-2::-2].translate(_DOUBLED)) - len(digits) * ord("0")) % 10 == 0


def _is_list(text: bytes, groups: list[tuple[int, int]], cards: list[Span]) -> bool:
    """One row of four-digit numbers in ten passes the check by chance."""
    fours = [text[start:end] for start, end in groups if end - start == 4]
    return (
        len(fours) > max(_LONGEST_ROW, 4 * len(cards) + 1)
        or 2 * sum(1 for four in fours if _USUAL_PORTS.fullmatch(four)) > len(fours) > 2
        or PORTS.precedes(text, groups[0][0])
    )
