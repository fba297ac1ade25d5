"""A constraint: an operator and its value, which an argument must satisfy."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from stoplog.conditions.matchers import check_regex_cost, regex_problems
from stoplog.records.canonical import fingerprint
from stoplog.records.clock import DAY, instant
from stoplog.rules.kind import quoted
from stoplog.rules.validation import InvalidPolicy, Path, Problem, checked
from stoplog.text.args import Misfit, strings_in
from stoplog.text.regex import Regex, compile_regex

Test = Callable[[Any, Any], bool]  # of an argument and its reference: the clock, or the number that it must be near

_NUMBERS = (int, float)  # compared with `type`, because a boolean is an instance of int
_DATE = re.compile(r"\d{4}-\d\d-\d\d")

_Amount = Annotated[float, Meta(ge=0, extra={"expected": "a number that is not negative"})]
_Choices = Annotated[list[Any], Meta(min_length=1, extra={"expected": "a list of one or more values"})]
_Bounds = Annotated[list[float], Meta(min_length=2, max_length=2, extra={"expected": "two numbers, [lowest, highest]"})]


def _on_text(test: Callable[[str], bool]) -> Test:
    return lambda value, _: type(value) is str and test(value)


def _among(choices: list[Any]) -> Test:
    plain = {(type(choice) is bool, choice) for choice in choices if not isinstance(choice, dict | list)}
    nested = {fingerprint(choice) for choice in choices if isinstance(choice, dict | list)}

    def test(value: Any, _: object) -> bool:
        if isinstance(value, dict | list):
            return bool(nested) and fingerprint(value) in nested
        return (type(value) is bool, value) in plain

    return test


def _between(bounds: list[float]) -> Test:
    return lambda value, _: type(value) in _NUMBERS and bounds[0] <= value <= bounds[1]


def _within_days(days: float) -> Test:
    span = int(_as_written(days) * DAY)

    def test(value: Any, clock: int) -> bool:
        if type(value) is not str:
            return False
        try:
            moment = msgspec.convert(value + "T00:00:00Z" if _DATE.fullmatch(value) else value, datetime)
        except msgspec.ValidationError:
            return False
        return moment.tzinfo is not None and instant(moment) <= clock + span

    return test


def _near(percent: float) -> Test:
    share = _as_written(percent) / 100

    def test(value: Any, reference: Any) -> bool:
        if type(value) not in _NUMBERS or type(reference) not in _NUMBERS or not reference:
            return False
        expected = _as_written(reference)
        return abs(_as_written(value) - expected) <= share * abs(expected)

    return test


def _as_written(number: float) -> Fraction:
    """In binary, 1.1 is more than ten percent above 1."""
    return Fraction(repr(number))


class _Operator(NamedTuple):
    shape: Any  # of the constraint's `value`
    build: Callable[[Any], Test]
    demand: str  # ends "The argument must …", given the value
    spreads: bool = True  # a list holds when each of its elements does


_OPERATORS = {
    "match": _Operator(str, lambda regex: _on_text(regex.fullmatch), "be text that matches {}"),
    # The list is not shown, since it often names people or accounts.
    "in": _Operator(_Choices, _among, "be one of the values that the policy lists"),
    "prefix": _Operator(
        str, lambda start: _on_text(lambda text: text.startswith(start)), "be text that starts with {}"
    ),
    "suffix": _Operator(str, lambda end: _on_text(lambda text: text.endswith(end)), "be text that ends with {}"),
    "range": _Operator(_Bounds, _between, "be a number from {0[0]} to {0[1]}"),
    "within_days": _Operator(_Amount, _within_days, "be an RFC 3339 date or time at most {} days ahead", False),
    "max_deviation_pct": _Operator(_Amount, _near, "be a number within {}% of its reference, which cannot be 0", False),
}


class Constraint(Struct, kw_only=True, dict=True):
    """A subclass says where the argument is found, and narrows `op` to the operators that it offers."""

    op: str
    value: Annotated[Any, Meta(description="What the operator compares the argument with.")]
    optional: Annotated[bool, Meta(description="Whether the argument may be missing or null.")] = False

    def problems(self, path: Path) -> Iterator[Problem]:
        try:
            checked(self.value, _OPERATORS[self.op].shape)
        except InvalidPolicy as invalid:
            yield from invalid.below(*path, "value")
            return
        if self.op == "match":
            yield from regex_problems(self.value, (*path, "value"))
        elif self.op == "range" and self.value[0] > self.value[1]:
            yield Problem((*path, "value"), "the lowest number comes first: no number is in this range")

    def breach(self, values: Sequence[Any], references: Sequence[Any]) -> str | None:
        """How the values at an argument's path fall short, in words that follow its name, or None if they hold."""
        if self.op == "match":
            check_regex_cost(self._regex, strings_in(list(values)))
        for value, reference in zip(values, references, strict=True):
            if value is None:
                if not self.optional:
                    return f"is missing, and must {self._demand}"
            elif type(value) is Misfit or not self._holds(value, reference):
                return f"must {self._demand}"
        return None

    def _holds(self, value: Any, reference: Any) -> bool:
        if self._test(value, reference):
            return True
        spreads = type(value) is list and _OPERATORS[self.op].spreads
        return spreads and all(self._holds(element, reference) for element in value)

    @cached_property
    def _test(self) -> Test:
        return _OPERATORS[self.op].build(self._regex if self.op == "match" else self.value)

    @cached_property
    def _regex(self) -> Regex:
        return compile_regex(self.value)

    @cached_property
    def _demand(self) -> str:
        return _OPERATORS[self.op].demand.format(quoted(self.value) if isinstance(self.value, str) else self.value)
