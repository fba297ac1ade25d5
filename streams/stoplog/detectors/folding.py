"""Digits, signs and spaces of other scripts, read as their ASCII twins. Spans still point into the text as it was."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import Finder, triggered_by

_ZEROS = (0x660, 0x6F0, 0x966, 0x9E6, 0xE50, 0xFF10)  # Arabic, Persian, Devanagari, Bengali, Thai, full-width
_TWINS = {chr(zero + digit): str(digit) for zero in _ZEROS for digit in range(10)}
_TWINS |= dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " ") | dict.fromkeys("\u2010\u2011\u2012\u2212", "-")
_TWINS |= {wide: unicodedata.normalize("NFKC", wide) for wide in "\uff1a\uff1d\uff0d\uff20"}
_FOLDED = {character.encode(): twin.encode() for character, twin in _TWINS.items()}
_ANY = "|".join(_TWINS)
_occurs, _SPLITTING = triggered_by([_ANY]), re.compile(f"({_ANY})".encode())
_LEADS = bytes({character[0] for character in _FOLDED})


def find_folded(find: Finder, text: bytes) -> Iterable[Span]:
    if not (any(map(text.__contains__, _LEADS)) and _occurs(text)):
        return find(text)
    pieces = _SPLITTING.split(text)
    saved = [0, *accumulate(len(piece) - 1 for piece in pieces[1::2])]
    pieces[1::2] = map(_FOLDED.__getitem__, pieces[1::2])
    places = list(accumulate(map(len, pieces)))[:-1:2]  # of each twin
    return [span.moved(lambda at: at + saved[bisect_left(places, at)]) for span in find(b"".join(pieces))]
