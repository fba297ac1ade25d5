"""The named comparisons of a tree's leaves and of constraints, as operations of the evaluator.

`match` is in neither: a tree reads it as `search`, and a constraint as `fullmatch`.
"""

import re
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

from stoplog.records.clock import DAY, instant
from stoplog.rules.conditions.matchers import check_regex_cost
from stoplog.rules.conditions.operations import (
    LISTS,
    METHODS,
    OPERATORS,
    Steps,
    ValueFunction,
    among,
    as_written,
    equal,
    starts_as_text,
)
from stoplog.rules.validation import InvalidPolicy, Problem, checked
from stoplog.text.placeholders import MARK
from stoplog.text.regex import Regex, compile_regex

_DATE = re.compile(r"\d{4}-\d\d-\d\d")

_Number = Annotated[int | float, Meta(extra={"expected": "a number"})]
_Amount = Annotated[float, Meta(ge=0, extra={"expected": "a number that is not negative"})]
_Bounds = Annotated[list[float], Meta(min_length=2, max_length=2, extra={"expected": "two numbers, [lowest, highest]"})]


class Comparator(NamedTuple):
    shape: Any  # of the written `value`
    test: ValueFunction  # of a value that is present, and the prepared `value`
    needs: str = ""  # what the value must be, for when `test` raises `TypeError`
    prepare: Callable[[Any], Any] = lambda value: value  # may raise ValueError
    takes_reference: bool = False  # the prepared value comes paired with the clock, or with the number to be near

    def prepared(self, value: Any) -> Any:
        """Raises `InvalidPolicy`."""
        try:
            checked(value, self.shape)
            return self.prepare(value)
        except ValueError as error:
            raise InvalidPolicy([Problem((), str(error))]) from None


def _choices(values: list[Any]) -> tuple[set[Any], list[Any]]:
    """The plain ones are hashed, so that the cost does not follow their number."""
    plain = {(type(value) is bool, value) for value in values if not isinstance(value, dict | list)}
    return plain, [value for value in values if isinstance(value, dict | list)]


def _chosen(steps: Steps, found: Any, choices: tuple[set[Any], list[Any]]) -> bool:
    if type(found) is not str and isinstance(found, (dict, *LISTS)):
        return among(steps, found, choices[1])
    if type(found) is str and MARK in found:
        return among(steps, found, [value for _, value in choices[0]])
    return (type(found) is bool, found) in choices[0]


def _matching(matches: Callable[[Regex, str], bool]) -> Comparator:
    def test(steps: Steps, found: Any, regex: Regex) -> bool:
        check_regex_cost(regex, (steps.read(found),))
        return matches(regex, found)

    return Comparator(str, test, "text", compile_regex)


def _ordered(bounds: list[float]) -> list[float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lowest number comes first: no number is in this range")
    return bounds


def _in_range(steps: Steps, found: Any, bounds: list[float]) -> bool:
    return bool(OPERATORS[">="](steps, found, bounds[0]) and found <= bounds[1])


def _within_days(steps: Steps, found: Any, span_and_clock: tuple[int, int]) -> bool:
    try:
        moment = msgspec.convert(found + "T00:00:00Z" if _DATE.fullmatch(steps.read(found)) else found, datetime)
    except msgspec.ValidationError:
        return False
    return moment.tzinfo is not None and instant(moment) <= sum(span_and_clock)


def _near(steps: Steps, found: Any, percent_and_reference: tuple[float, Any]) -> bool:
    """In binary, 1.1 is more than ten percent above 1."""
    number, percent, expected = (Fraction(as_written(each)) for each in (found, *percent_and_reference))
    return bool(expected) and abs(number - expected) * 100 <= percent * abs(expected)


def _contains(steps: Steps, found: Any, wanted: Any) -> bool:
    if isinstance(found, LISTS):
        return among(steps, wanted, found)
    return bool(METHODS["contains"][0](steps, found, wanted))


def _longer(steps: Steps, found: Any, length: int) -> bool:
    if not isinstance(found, LISTS):
        raise TypeError
    return len(found) > length


COMPARISONS = {
    "eq": Comparator(Any, equal),
    "neq": Comparator(Any, OPERATORS["!="]),
    "in": Comparator(list[Any], _chosen, prepare=_choices),
    "not_in": Comparator(list[Any], lambda steps, found, choices: not _chosen(steps, found, choices), prepare=_choices),
    "gt": Comparator(_Number, OPERATORS[">"], "a number"),
    "gte": Comparator(_Number, OPERATORS[">="], "a number"),
    "lt": Comparator(_Number, OPERATORS["<"], "a number"),
    "lte": Comparator(_Number, OPERATORS["<="], "a number"),
    "search": _matching(Regex.search),
    "fullmatch": _matching(Regex.fullmatch),
    "prefix": Comparator(str, METHODS["startsWith"][0], "text"),
    "suffix": Comparator(str, METHODS["endsWith"][0], "text"),
    "range": Comparator(_Bounds, _in_range, "a number", _ordered),
    "within_days": Comparator(_Amount, _within_days, "text", lambda days: int(Fraction(repr(days)) * DAY), True),
    "max_deviation_pct": Comparator(_Amount, _near, "a number", takes_reference=True),
    "contains": Comparator(Any, _contains, "text or a list"),
    "exists": Comparator(bool, lambda steps, found, wanted: wanted),
    "count_gt": Comparator(Annotated[int, Meta(ge=0)], _longer, "a list"),
}
TEXT_PREFIX = Comparator(str, starts_as_text, "text")  # which takes a path for any other text
