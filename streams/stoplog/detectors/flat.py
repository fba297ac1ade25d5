"""One text for all the strings of a JSON value, and the way back.

The strings are UTF-8, joined by two bytes that UTF-8 never holds. So an event is scanned once however many strings it
has, and a key is context for its value.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

NAMES = b"\xfe"  # after a key whose value is a string or a list
ENDS = b"\xff"  # after any other string
_NAMES_A_NUMBER = re.compile(r"(?i)card|social.?security|(?<![a-z])(?:cc|pan|ssn)(?![a-z])|(?<![a-z])cc_?n").search


class Span(NamedTuple):
    """Something found in such a text. It never covers a joining byte."""

    start: int
    end: int
    type: str
    values: tuple[tuple[int, int], ...] | None = None  # the stretches that must be kept secret, if not all of it

    def moved(self, place: Callable[[int], int]) -> "Span":
        values = self.values and tuple((place(start), place(end)) for start, end in self.values)
        return Span(place(self.start), place(self.end), self.type, values)


def flattened(values: Iterable[Any]) -> bytes:
    """Every string of these JSON values, keys too, in document order."""
    pieces: list[bytes] = []
    _flatten(values, pieces)
    return b"".join(pieces)


def _flatten(values: Iterable[Any], pieces: list[bytes]) -> None:
    for value in values:
        if type(value) is str:
            pieces += value.encode(), ENDS
        elif type(value) is list:
            _flatten(value, pieces)
        elif type(value) is dict:
            for key, item in value.items():
                if type(item) is str:
                    pieces += key.encode(), NAMES, item.encode(), ENDS
                elif type(item) is int and _is_read_as_text(key, item):
                    pieces += key.encode(), NAMES, b"%d" % item, ENDS
                else:
                    pieces += key.encode(), NAMES if item and type(item) is list else ENDS
                    _flatten((item,), pieces)


def _is_read_as_text(key: str, number: int) -> bool:
    """A card or social security number that was sent as a number, under a name that says so."""
    return 10**8 <= number < 10**19 and _NAMES_A_NUMBER(key) is not None


def unflattened(values: Iterable[Any], text: bytes) -> list[Any]:
    """The values that were flattened, with the strings of this edited text in place of their own."""
    strings = map(bytes.decode, text.replace(NAMES, ENDS).split(ENDS))
    return [_rebuilt(value, strings) for value in values]


def _rebuilt(value: Any, strings: Iterator[str]) -> Any:
    if type(value) is str:
        return next(strings)
    if type(value) is list:
        return [_rebuilt(item, strings) for item in value]
    if type(value) is not dict:
        return value
    rebuilt: dict[str, Any] = {}
    copies = 1
    for key, item in value.items():
        name = edited = next(strings)
        while name != key and (name in rebuilt or name in value):  # two keys with one marker must both survive
            copies += 1
            name = f"{edited} ({copies})"
        if type(item) is int and _is_read_as_text(key, item):
            rebuilt[name] = item if (text := next(strings)) == str(item) else text
        else:
            rebuilt[name] = _rebuilt(item, strings)
    return rebuilt
