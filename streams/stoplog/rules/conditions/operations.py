"""What the operators and functions of conditions do to plain values.

Each takes the run's `Steps` first, and raises `TypeError`, `ValueError` or `ArithmeticError` where it has no result.
"""

import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, reduce
from typing import Any

import msgspec

from stoplog.records.clock import EPOCH
from stoplog.records.heavy_work import heavy
from stoplog.rules.conditions.signals import NameList
from stoplog.rules.questions import RuleFailure
from stoplog.text.placeholders import MARK, PLACEHOLDER, real_length, refuse_if_masked, settled
from stoplog.text.prefixes import climbs, leaves, resolved, without_idle_steps
from stoplog.text.regex import WORK, Regex, compile_regex

STEPS = 1_000_000  # in one run. A step is one operation, one element, or this many characters:
_CHARACTERS = 256
_STEPS_PER_PATTERN = 10_000
_LIGHT_STEPS = 15_000
_LONGEST_PATTERN, _PATTERN_BYTES = 4_096, 1 << 20

NUMBERS = (int, float)  # compared with `type`, because a boolean is an instance of int
LISTS = (list, NameList)

_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_DURATION_PART = re.compile(r"(\d+\.?\d*|\.\d+)(h|ms|m|s|us|ns)")
_NUMERAL = re.compile(r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_LOWERED = re.compile(rf"{MARK.lower()}(\w{{2,90}}?_[0-9a-f]{{6}}_[0-9a-f]{{20}})z")
_TRUE, _FALSE = ("1", "t", "true", "TRUE", "True"), ("0", "f", "false", "FALSE", "False")
_SECONDS = {"h": 3_600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


class Exhausted(RuleFailure):
    """Unlike other failures, no other part of the expression makes up for this one."""


class Steps:
    """Work is counted, not timed, so every machine agrees on where it stops."""

    __slots__ = ("most", "spent")
    most: float
    spent: int

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > _LIGHT_STEPS:
            if self.spent > self.most:
                raise Exhausted(f"the expression would take more than {STEPS:,} steps on this event")
            heavy()

    def read(self, text: Any) -> str:
        if type(text) is not str:
            raise TypeError
        self.spend(len(text) // _CHARACTERS)
        return text


ValueFunction = Callable[..., Any]


def equal(steps: Steps, one: Any, other: Any) -> bool:
    """As JSON values: `1` is `1.0`, and at no depth is it `true`."""
    if type(one) is str:
        if MARK in one and type(other) in (str, int):  # a number may have been masked too
            return settled(str(other).__eq__, one, str(other), True)
        if type(other) is str and MARK in other:
            return equal(steps, other, one)
        return (one if len(one) <= _CHARACTERS else steps.read(one)) == other  # type: ignore[no-any-return]
    if type(one) is dict and type(other) is dict:
        steps.spend(len(one))
        return one.keys() == other.keys() and all(equal(steps, one[key], other[key]) for key in one)
    if isinstance(one, LISTS) and isinstance(other, LISTS):
        steps.spend(min(len(one), len(other)))
        return len(one) == len(other) and all(equal(steps, *pair) for pair in zip(one, other, strict=True))
    return bool(one == other) and (type(one) is bool) is (type(other) is bool)


def _ordering(compare: Callable[[Any, Any], bool]) -> ValueFunction:
    def operation(steps: Steps, one: Any, other: Any) -> bool:
        if type(one) in NUMBERS and type(other) in NUMBERS:
            return compare(one, other)
        if type(one) is not type(other) or type(one) not in (str, bytes, bool, datetime, timedelta):
            raise TypeError
        for text in (one, other) if type(one) is str else ():
            refuse_if_masked(text)
        return compare(steps.read(one) if type(one) is str else one, other)

    return operation


def among(steps: Steps, value: Any, holder: Any) -> bool:
    if type(holder) is dict or isinstance(holder, NameList):
        return value in holder
    if type(holder) is not list:
        raise TypeError
    steps.spend(len(holder))
    return (
        value in holder
        if type(value) is str and MARK not in value
        else any(equal(steps, value, each) for each in holder)
    )


def _fitting(number: Any) -> Any:
    if not (-(2**63) <= number < 2**63 if type(number) is int else math.isfinite(number)):
        raise OverflowError
    return number


def _arithmetic(plain: Callable[[Any, Any], Any], exact: Callable[[Decimal, Decimal], Decimal]) -> ValueFunction:
    """Doubles count as they are written, so that 0.1 + 0.2 is no more than 0.3."""

    def operation(steps: Steps, one: Any, other: Any) -> Any:
        if type(one) in NUMBERS and type(other) in NUMBERS:
            if one % 1 or other % 1:
                return _fitting(float(exact(Decimal(repr(one)), Decimal(repr(other)))))
            return _fitting(plain(one, other))
        if plain is operator.add and type(one) is type(other) and type(one) in (str, bytes, list):
            steps.spend((len(one) + len(other)) // (1 if type(one) is list else 16))  # which also bounds the memory
            return one + other
        if plain is operator.mul or not {type(one), type(other)} <= {datetime, timedelta}:
            raise TypeError
        return plain(one, other)

    return operation


def _divided(steps: Steps, one: Any, other: Any) -> Any:
    """Two integers give an integer, cut towards zero."""
    if type(one) is int and type(other) is int:
        return _fitting(abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1))
    if not _number(other):
        raise ZeroDivisionError
    return _fitting(float(_EXACT.divide(as_written(one), as_written(other))))


def _remainder(steps: Steps, one: Any, other: Any) -> Any:
    """It has the sign of the dividend."""
    if not _number(other):
        raise ZeroDivisionError
    return (int if type(one) is type(other) is int else float)(_EXACT.remainder(as_written(one), as_written(other)))


def _unmixed(exact: ValueFunction, binary: Callable[[Any, Any], Any] | None) -> ValueFunction:
    def operation(steps: Steps, one: Any, other: Any) -> Any:
        if type(one) is not float and type(other) is not float:
            return exact(steps, one, other)
        if type(one) is not type(other) or binary is None:
            raise TypeError
        return binary(one, other)

    return operation


def as_written(number: Any) -> Decimal:
    return Decimal(repr(_number(number)))


def _number(value: Any) -> Any:
    if type(value) not in NUMBERS:
        raise TypeError
    return value


def negated(steps: Steps, value: Any) -> Any:
    return -value if type(value) is timedelta else _fitting(-_number(value))


_add = _arithmetic(operator.add, _EXACT.add)

OPERATORS: dict[str, ValueFunction] = {
    "==": equal,
    "!=": lambda steps, one, other: not equal(steps, one, other),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "in": among,
    "+": _add,
    "-": _arithmetic(operator.sub, _EXACT.subtract),
    "*": _arithmetic(operator.mul, _EXACT.multiply),
    "/": _divided,
    "%": _remainder,
}
_BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": None}
UNMIXED_OPERATORS = OPERATORS | {sign: _unmixed(OPERATORS[sign], binary) for sign, binary in _BINARY.items()}


def list_of(steps: Steps, *values: Any) -> list[Any]:
    return list(values)


def map_of(steps: Steps, *values: Any) -> dict[Any, Any]:
    return dict(zip(values[::2], values[1::2], strict=True))


def has_key(steps: Steps, owner: Any, key: Any) -> bool:
    if type(owner) is not dict:
        raise TypeError
    return key in owner


def as_text(value: Any) -> str:
    """A whole number has no fraction."""
    if type(value) is float and value.is_integer() and abs(value) < 2**63:
        value = int(value)
    if type(value) is timedelta:
        return as_text(value.total_seconds()) + "s"
    if type(value) in (str, datetime):
        return str(msgspec.to_builtins(value))
    return value.decode() if type(value) is bytes else msgspec.json.encode(plain(value)).decode()


def plain(value: Any) -> Any:
    return list(value) if isinstance(value, NameList) else value


def _sum(steps: Steps, numbers: Any) -> Any:
    if type(numbers) is not list:
        raise TypeError
    steps.spend(len(numbers))
    return reduce(lambda total, each: _add(steps, total, _number(each)), numbers, 0)


def _round(steps: Steps, number: Any, digits: Any) -> Any:
    if type(digits) is not int or abs(digits) > 300:
        raise TypeError
    return _fitting(type(number)(_EXACT.quantize(as_written(number), Decimal(1).scaleb(-digits))))


def _int(steps: Steps, value: Any) -> Any:
    if type(value) is datetime:
        return math.floor(value.timestamp())
    return _fitting(int(_numeral(steps, value)))


def _uint(steps: Steps, value: Any) -> int:
    if not 0 <= (number := int(_numeral(steps, value))) < 2**64:
        raise OverflowError
    return number


def _numeral(steps: Steps, value: Any) -> Any:
    """Python would also read `1_000`, spaces around a number, and the digits of other scripts."""
    if type(value) is str and not _NUMERAL.fullmatch(steps.read(value)):
        refuse_if_masked(value)
        raise ValueError
    return value if type(value) is str else _number(value)


def _bool(steps: Steps, value: Any) -> bool:
    if type(value) is not bool and steps.read(value) not in _TRUE + _FALSE:
        raise ValueError
    return value is True or value in _TRUE


def _timestamp(steps: Steps, value: Any) -> datetime:
    """In UTC, so that the event cannot choose the hour by its offset."""
    if type(value) is int:
        return EPOCH + timedelta(seconds=value)
    found: datetime = value if type(value) is datetime else msgspec.convert(steps.read(value), datetime)
    if found.tzinfo is None:
        raise ValueError
    return found.astimezone(UTC)


def _duration(steps: Steps, value: Any) -> timedelta:
    if type(value) is timedelta:
        return value
    unsigned = steps.read(value).removeprefix("-")
    if not 0 < len(unsigned) < 100 or _DURATION_PART.sub("", unsigned):
        raise ValueError
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in _DURATION_PART.findall(unsigned))
    return timedelta(seconds=-seconds if value.startswith("-") else seconds)


@lru_cache(maxsize=64)
def _pattern(text: str) -> Regex:
    return compile_regex(text, _PATTERN_BYTES)


def matches(steps: Steps, text: Any, pattern: Any) -> bool:
    """A pattern that is written in the expression comes compiled."""
    if not isinstance(pattern, Regex):
        steps.spend(_STEPS_PER_PATTERN)
        if len(steps.read(pattern)) > _LONGEST_PATTERN:
            raise ValueError
        pattern = _pattern(pattern)
    steps.spend(len(steps.read(text)) * pattern.cost * STEPS // WORK)
    return bool(pattern.search(text))


def _size(steps: Steps, value: Any) -> int:
    return real_length(value) if type(value) is str and MARK in value else len(value)


def _text_test(test: Callable[[str, str], bool]) -> ValueFunction:
    def operation(steps: Steps, text: Any, piece: Any) -> bool:
        return settled(lambda each: test(each, piece), steps.read(text), steps.read(piece), test is str.startswith)

    return operation


starts_as_text = _text_test(str.startswith)


def _starts_with(steps: Steps, text: Any, prefix: Any) -> bool:
    """A prefix with a slash is a path or a URL. A rule may need either answer, so one that is in doubt is a failure."""
    starts = bool(starts_as_text(steps, text, prefix))
    if len(prefix) < 2 or ("/" not in prefix and "\\" not in prefix):
        return starts
    if starts:
        is_program = prefix[-1] not in "/\\" and text.startswith(" ", len(prefix))  # and its arguments follow
        is_in_doubt = not is_program and leaves(text, prefix)
    else:
        starts = without_idle_steps(text).startswith(prefix)
        is_in_doubt = climbs(text) and (starts or resolved(text).startswith(prefix))
    if is_in_doubt:
        raise RuleFailure("a path or URL leads elsewhere than its start says. Give it in full, with no `..`")
    return starts


def _lower(steps: Steps, text: Any) -> str:
    """A placeholder stays one."""
    lowered = steps.read(text).encode().lower().decode()
    return _LOWERED.sub(lambda found: MARK + found[1] + "Z", lowered) if PLACEHOLDER.search(text) else lowered


def _string(steps: Steps, value: Any) -> str:
    if value is None or isinstance(value, (dict, *LISTS)):
        raise TypeError
    return as_text(value)


def _time_part(of_moment: Callable[[datetime], int], unit: timedelta | None = None) -> ValueFunction:
    def operation(steps: Steps, value: Any) -> int:
        if type(value) is timedelta and unit is not None:
            return int(value / unit)
        if type(value) is not datetime:
            raise TypeError
        return of_moment(value)

    return operation


TYPES = {"bool": bool, "bytes": bytes, "double": float, "int": int, "list": list, "map": dict, "string": str}
TYPES |= {"null_type": type(None), "type": type, "uint": int}

# Each with the number of its arguments, a method's receiver among them.
FUNCTIONS: dict[str, tuple[ValueFunction, int]] = {
    "bool": (_bool, 1),
    "bytes": (lambda steps, value: value if type(value) is bytes else steps.read(value).encode(), 1),
    "double": (lambda steps, value: _fitting(float(_numeral(steps, value))), 1),
    "duration": (_duration, 1),
    "dyn": (lambda steps, value: value, 1),
    "int": (_int, 1),
    "matches": (matches, 2),
    "round": (_round, 2),
    "size": (_size, 1),
    "string": (_string, 1),
    "sum": (_sum, 1),
    "timestamp": (_timestamp, 1),
    "type": (lambda steps, value: list if isinstance(value, NameList) else type(value), 1),
    "uint": (_uint, 1),
}
METHODS: dict[str, tuple[ValueFunction, int]] = {
    "contains": (_text_test(operator.contains), 2),
    "endsWith": (_text_test(str.endswith), 2),
    "lowerAscii": (_lower, 1),
    "matches": (matches, 2),
    "size": (_size, 1),
    "startsWith": (_starts_with, 2),
    "getFullYear": (_time_part(lambda moment: moment.year), 1),
    "getMonth": (_time_part(lambda moment: moment.month - 1), 1),
    "getDate": (_time_part(lambda moment: moment.day), 1),
    "getDayOfMonth": (_time_part(lambda moment: moment.day - 1), 1),
    "getDayOfWeek": (_time_part(lambda moment: moment.isoweekday() % 7), 1),
    "getDayOfYear": (_time_part(lambda moment: moment.timetuple().tm_yday - 1), 1),
    "getHours": (_time_part(lambda moment: moment.hour, timedelta(hours=1)), 1),
    "getMinutes": (_time_part(lambda moment: moment.minute, timedelta(minutes=1)), 1),
    "getSeconds": (_time_part(lambda moment: moment.second, timedelta(seconds=1)), 1),
    "getMilliseconds": (_time_part(lambda moment: moment.microsecond // 1_000, timedelta(milliseconds=1)), 1),
}

# Lenient CEL reads numerals as Python does, takes null for text, and divides in binary.
LENIENT_OPERATORS = OPERATORS | {
    "/": lambda steps, a, b: (
        _fitting(_number(a) / _number(b)) if float in (type(a), type(b)) else _divided(steps, a, b)
    ),
    "%": lambda steps, a, b: abs(_number(a)) % abs(_number(b)) * (-1 if a < 0 else 1),
}
LENIENT_FUNCTIONS = FUNCTIONS | {
    "double": (lambda steps, value: _fitting(float(steps.read(value) if type(value) is str else _number(value))), 1),
    "int": (lambda steps, value: _int(steps, int(steps.read(value)) if type(value) is str else value), 1),
    "string": (lambda steps, value: "null" if value is None else _string(steps, value), 1),
}
LENIENT_FUNCTIONS["uint"] = LENIENT_FUNCTIONS["int"]
