"""International bank account numbers: the country's length, and the check modulo 97."""

import re
from collections.abc import Iterator

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import WORD_START, linear

_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_WHOLE = {
    country.encode(): re.compile(rb"\w\w\d\d(?:[ -]?[A-Za-z0-9]){%d}(?!\w)" % (length - 4))
    for length, countries in _COUNTRIES_BY_LENGTH.items()
    for country in countries.split()
}
_AS_NUMBERS = {letter: str(letter - ord("A") + 10) for letter in range(ord("A"), ord("Z") + 1)}

START = rf"{WORD_START}((?i:{b'|'.join(_WHOLE).decode()}))\d\d[ -]?[A-Za-z0-9]{{4}}"

_START = linear(START)


def find(text: bytes) -> Iterator[Span]:
    done = 0
    for start in _START.finditer(text):
        whole = _WHOLE[start[1].upper()].match(text, start.start(1))
        if whole and whole.start() >= done and _checks(whole[0].translate(None, b" -").upper().decode()):
            done = whole.end()
            yield Span(whole.start(), done, "iban")


def _checks(iban: str) -> bool:
    return int((iban[4:] + iban[:4]).translate(_AS_NUMBERS)) % 97 == 1
