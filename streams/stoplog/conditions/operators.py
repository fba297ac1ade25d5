"""The one table of operators, for the leaves of condition trees and for constraints on arguments.

`match` is in neither: a tree reads it as `search`, and a constraint as `fullmatch`.
"""

import operator
import re
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

from stoplog.conditions.matchers import check_regex_cost
from stoplog.conditions.signals import NameList
from stoplog.records.clock import DAY, instant
from stoplog.rules.validation import InvalidPolicy, Problem, checked
from stoplog.text.regex import Regex, compile_regex

_LISTS = (list, NameList)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")

_Amount = Annotated[float, Meta(ge=0, extra={"expected": "a number that is not negative"})]
_Bounds = Annotated[list[float], Meta(min_length=2, max_length=2, extra={"expected": "two numbers, [lowest, highest]"})]


class WrongType(Exception):
    """The message says what the operator needs."""


class Operator(NamedTuple):
    shape: Any  # of the leaf's `value`
    test: Callable[[Any, Any], bool]  # of a signal's value that is present, and the prepared `value`
    prepare: Callable[[Any], Any] = lambda value: value  # may raise ValueError
    takes_reference: bool = False  # the prepared value comes paired with the clock, or with the number to be near

    def prepared(self, value: Any) -> Any:
        """Raises `InvalidPolicy`."""
        try:
            checked(value, self.shape)
            return self.prepare(value)
        except ValueError as error:
            raise InvalidPolicy([Problem((), str(error))]) from None


def equal(found: Any, wanted: Any) -> bool:
    """As JSON values: `1` is `1.0`, and at no depth is it `true`."""
    if type(wanted) is list:
        return isinstance(found, _LISTS) and len(found) == len(wanted) and all(map(equal, found, wanted))
    if type(wanted) is dict:
        return (
            type(found) is dict
            and found.keys() == wanted.keys()
            and all(equal(found[key], wanted[key]) for key in found)
        )
    return found == wanted and (type(found) is bool) is (type(wanted) is bool)


class _Choices:
    """Values by `equal`, at a cost that does not follow their number."""

    def __init__(self, choices: list[Any]) -> None:
        self._plain = {(type(choice) is bool, choice) for choice in choices if not isinstance(choice, dict | list)}
        self._nested = [choice for choice in choices if isinstance(choice, dict | list)]

    def __contains__(self, found: Any) -> bool:
        if isinstance(found, (dict, *_LISTS)):
            return any(equal(found, choice) for choice in self._nested)
        return (type(found) is bool, found) in self._plain


def _number(found: Any) -> float:
    if type(found) is not int and type(found) is not float:  # a boolean is an instance of int
        raise WrongType("a number")
    return found


def _text(found: Any) -> str:
    if type(found) is not str:
        raise WrongType("text")
    return found


def _ordering(compare: Callable[[float, float], bool]) -> Operator:
    def test(found: Any, bound: float) -> bool:
        return compare(_number(found), bound)

    return Operator(Annotated[int | float, Meta(extra={"expected": "a number"})], test)


def _matching(matches: Callable[[Regex, str], bool]) -> Operator:
    def test(found: Any, regex: Regex) -> bool:
        check_regex_cost(regex, (_text(found),))
        return matches(regex, found)

    return Operator(str, test, compile_regex)


def _ordered(bounds: list[float]) -> list[float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lowest number comes first: no number is in this range")
    return bounds


def _within_days(found: Any, span_and_clock: tuple[int, int]) -> bool:
    try:
        moment = msgspec.convert(found + "T00:00:00Z" if _DATE.fullmatch(_text(found)) else found, datetime)
    except msgspec.ValidationError:
        return False
    return moment.tzinfo is not None and instant(moment) <= sum(span_and_clock)


def _near(found: Any, share_and_reference: tuple[Fraction, Any]) -> bool:
    share, expected = share_and_reference[0], _as_written(_number(share_and_reference[1]))
    return bool(expected) and abs(_as_written(_number(found)) - expected) <= share * abs(expected)


def _as_written(number: float) -> Fraction:
    """In binary, 1.1 is more than ten percent above 1."""
    return Fraction(repr(number))


def _contains(found: Any, wanted: Any) -> bool:
    if type(found) is list:
        return wanted in found if type(wanted) is str else any(equal(wanted, each) for each in found)
    if isinstance(found, NameList) or (type(found) is str and type(wanted) is str):
        return wanted in found
    raise WrongType("text or a list" if type(wanted) is str else "a list")


def _longer(found: Any, length: int) -> bool:
    if not isinstance(found, _LISTS):
        raise WrongType("a list")
    return len(found) > length


OPERATORS = {
    "eq": Operator(Any, equal),
    "neq": Operator(Any, lambda found, wanted: not equal(found, wanted)),
    "in": Operator(list[Any], lambda found, choices: found in choices, _Choices),
    "not_in": Operator(list[Any], lambda found, choices: found not in choices, _Choices),
    "gt": _ordering(operator.gt),
    "gte": _ordering(operator.ge),
    "lt": _ordering(operator.lt),
    "lte": _ordering(operator.le),
    "search": _matching(Regex.search),
    "fullmatch": _matching(Regex.fullmatch),
    "prefix": Operator(str, lambda found, start: _text(found).startswith(start)),
    "suffix": Operator(str, lambda found, end: _text(found).endswith(end)),
    "range": Operator(_Bounds, lambda found, bounds: bounds[0] <= _number(found) <= bounds[1], _ordered),
    "within_days": Operator(_Amount, _within_days, lambda days: int(_as_written(days) * DAY), True),
    "max_deviation_pct": Operator(_Amount, _near, lambda percent: _as_written(percent) / 100, True),
    "contains": Operator(Any, _contains),
    "exists": Operator(bool, lambda found, wanted: wanted),
    "count_gt": Operator(Annotated[int, Meta(ge=0)], _longer),
}
