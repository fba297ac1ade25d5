"""A call's arguments, reduced to what a baseline compares: types, sizes and hashes.

Only integers come out, never a logarithm in floating point, so every machine measures alike.
"""

from collections import deque
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice
from typing import Any, NamedTuple

STEPS_PER_DOUBLING = 4
MOST_VALUES = 10  # an argument with this many different values has "many"

FORMS = {"boolean": "b", "number": "n", "negative number": "m", "string": "s", "list": "l", "object": "o"}
WITH_LENGTH = ("string", "list")

_FORM_OF = {bool: "boolean", int: "number", float: "number", str: "string", list: "list", dict: "object"}
_LONGEST_PATH = 100


class Measure(NamedTuple):
    """All the values of one form at one path, where the elements of a list share the path `*`."""

    key: str  # a hash of the path, then the form's letter
    path: str  # cut short, for reasons
    form: str
    low: int  # the levels of the smallest and the largest magnitude or length
    high: int
    values: list[str]  # hashes of at most MOST_VALUES different ones; none for a list or an object


def measures(args: dict[str, Any]) -> list[Measure]:
    """Shallow arguments first, and whatever the order of the keys. Null counts as left out."""
    found = []
    waiting = deque(_fields(b"", "", [args]))
    while waiting:
        place, path, values = waiting.popleft()
        for form, alike in _by_form(values):
            found.append(_measure(place, path, form, alike))
            if form == "object":
                waiting += _fields(place, path + ".", alike)
            elif form == "list":
                elements = [element for each in alike for element in each]
                waiting.append((_hash(place, "*"), (path + ".*")[:_LONGEST_PATH], elements))
    return found


def _level(size: float) -> int:
    """Its logarithm, rounded down to a whole step."""
    numerator, denominator = size.as_integer_ratio()
    return int(numerator**STEPS_PER_DOUBLING).bit_length() - int(denominator**STEPS_PER_DOUBLING).bit_length()


def _fields(place: bytes, prefix: str, objects: list[dict[str, Any]]) -> Iterator[tuple[bytes, str, list[Any]]]:
    by_name: dict[str, list[Any]] = {}
    for each in objects:
        for name, value in each.items():
            by_name.setdefault(name, []).append(value)
    for name in sorted(by_name):
        yield _hash(place, "." + name), (prefix + name)[:_LONGEST_PATH], by_name[name]


def _by_form(values: list[Any]) -> list[tuple[str, list[Any]]]:
    by_form: dict[str, list[Any]] = {}
    for value in values:
        if value is not None:
            form = _FORM_OF[type(value)]
            by_form.setdefault("negative number" if form == "number" and value < 0 else form, []).append(value)
    return list(by_form.items())


def _measure(place: bytes, path: str, form: str, alike: list[Any]) -> Measure:
    sizes = list(map(len, alike)) if form in WITH_LENGTH else [1] if form == "object" else alike
    sizes = [abs(size) or 1 for size in sizes]  # zero has no logarithm
    distinct = () if form in ("list", "object") else islice(dict.fromkeys(alike), MOST_VALUES)
    # As a ratio, 1.0 is the same value as 1.
    texts = (value if form == "string" else str(value.as_integer_ratio()) for value in distinct)
    hashes = [_hash(place, text).hex() for text in texts]
    return Measure(place.hex() + FORMS[form], path, form, _level(min(sizes)), _level(max(sizes)), hashes)


def _hash(parent: bytes, text: str) -> bytes:
    return blake2b(parent + text.encode(), digest_size=8).digest()
