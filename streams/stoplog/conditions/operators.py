"""The operators of a condition's leaves."""

import operator
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from stoplog.conditions.matchers import check_regex_cost
from stoplog.conditions.signals import NameList
from stoplog.text.regex import Regex, compile_regex

_LISTS = (list, NameList)


class WrongType(Exception):
    """The message says what the operator needs."""


class Operator(NamedTuple):
    shape: Any  # of the leaf's `value`
    test: Callable[[Any, Any], bool]  # of a signal's value that is present, and the prepared `value`
    prepare: Callable[[Any], Any] = lambda value: value  # may raise ValueError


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


def _among(found: Any, choices: list[Any]) -> bool:
    return found in choices if type(found) is str else any(equal(found, choice) for choice in choices)


def _ordering(compare: Callable[[float, float], bool]) -> Operator:
    def test(found: Any, bound: float) -> bool:
        if type(found) not in (int, float):
            raise WrongType("a number")
        return compare(found, bound)

    return Operator(Annotated[int | float, Meta(extra={"expected": "a number"})], test)


def _matches(found: Any, regex: Regex) -> bool:
    if type(found) is not str:
        raise WrongType("text")
    check_regex_cost(regex, (found,))
    return regex.search(found)


def _contains(found: Any, wanted: Any) -> bool:
    if type(found) is list:
        return _among(wanted, found)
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
    "in": Operator(list[Any], _among),
    "not_in": Operator(list[Any], lambda found, choices: not _among(found, choices)),
    "gt": _ordering(operator.gt),
    "gte": _ordering(operator.ge),
    "lt": _ordering(operator.lt),
    "lte": _ordering(operator.le),
    "match": Operator(str, _matches, compile_regex),
    "contains": Operator(Any, _contains),
    "exists": Operator(bool, lambda found, wanted: wanted),
    "count_gt": Operator(Annotated[int, Meta(ge=0)], _longer),
}
