"""Runs a compiled expression. Its work is counted, not timed, so every machine agrees on where it stops."""

import logging
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from math import floor
from typing import Any

from stoplog.conditions.event_cel.compiling import ITEM, Compiled, Loop, Part, Read
from stoplog.records.clock import EPOCH
from stoplog.records.heavy_work import TooHeavy, heavy
from stoplog.text.regex import WORK, Regex, compile_regex

STEPS = 4_000_000  # in one run; a step copies one value, or this many characters:
_CHARACTERS = 64
_LIGHT_STEPS = 50_000
_STEPS_PER_ITEM = 20
_STEPS_PER_PATTERN = 40_000  # to compile one that is not a literal
_PATTERN_BYTES = 1 << 20  # bounds that time, and what RE2's cache keeps of patterns that events chose
_LONGEST_PATTERN = 4_096
_WORK_PER_STEP = WORK // STEPS

_ABSENT = object()
_NOT_OURS = (KeyboardInterrupt, SystemExit, MemoryError, TooHeavy)  # a replay would not repeat them
_MISMATCH = "the expression met an absent value or one of the wrong type"
_CAUSES: dict[type, str] = {
    ZeroDivisionError: "the expression divides by zero",
    OverflowError: "a number in the expression overflows",
}
_BOOLEANS = {
    **dict.fromkeys(("1", "t", "true", "TRUE", "True", True), True),
    **dict.fromkeys(("0", "f", "false", "FALSE", "False", False), False),
}

# The library warns of every error in a function of ours, even one that `||` then makes harmless.
logging.getLogger("cel").setLevel(logging.ERROR)


class Failure(Exception):
    """The expression has no result. Unlike the library's messages, this one holds nothing of the event."""


class _Exhausted(Failure):
    """No later item of a comprehension makes up for this one."""


def is_true(compiled: Compiled, event: dict[str, Any]) -> bool:
    """Raises `Failure`. `event` needs only the fields that `compiled.paths` start with."""
    run = _Run(compiled, event)
    return _boolean(run.execute(compiled.main, *run.context(compiled.main)))


class _Run:
    def __init__(self, compiled: Compiled, event: dict[str, Any]) -> None:
        self._patterns = dict(compiled.patterns)
        self._event = event
        self._steps = STEPS
        self._raised: BaseException | None = None  # last, by a function of ours

    def context(self, part: Part) -> tuple[dict[str, Any], int]:
        """The part's variables and functions, and the steps that one execution with them takes."""
        context, steps = {}, 0
        for read, name in part.reads.items():
            value = _value(self._event, read)
            if value is not _ABSENT:  # left undefined, it is an error only if the program comes to it
                context[name] = value
                weight = _weight(value)
                self._spend(weight)  # for the weighing
                steps += weight * part.copies[name]
        for name in part.functions:
            if function := self._matches if name == "_matches" else _FUNCTIONS.get(name):
                context[name] = partial(self._called, function)
        for name, loop in part.loops.items():
            context[name] = partial(self._called, self._loop, loop)
        return context, steps

    def execute(self, part: Part, context: dict[str, Any], steps: int) -> Any:
        self._spend(steps)
        try:
            return part.program.execute(context)
        except _NOT_OURS:
            raise
        except BaseException as error:  # a panic in the library is not an Exception
            raise self._failure(part, error) from None
        finally:
            if isinstance(self._raised, _NOT_OURS):
                raise self._raised

    def _called(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The library turns whatever a function raises into text, so the exception itself is kept here."""
        try:
            return function(*arguments)
        except (Failure, *_NOT_OURS) as error:
            self._raised = error
            raise
        except Exception:
            self._raised = Failure(_MISMATCH)
            raise

    def _failure(self, part: Part, error: BaseException) -> BaseException:
        message = str(error)
        if self._raised is not None and message.startswith("Function '_"):
            return self._raised
        for read, name in part.reads.items():
            if message.startswith(f"Undefined variable or function: '{name}'"):
                return Failure(f"`{'.'.join(('event', *read.path))[:120]}` is absent")
        return Failure(_CAUSES.get(type(error), _MISMATCH))

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise _Exhausted(f"the expression would take more than {STEPS:,} steps on this event")
        if self._steps < STEPS - _LIGHT_STEPS:
            heavy()

    def _loop(self, loop: Loop, items: Any) -> Any:
        if type(items) is dict:
            items = sorted(items, key=lambda key: (type(key).__name__, key))
        elif type(items) is not list:
            raise Failure(_MISMATCH)
        result = _MACROS[loop.macro](items, *map(self._body, loop.bodies))
        self._spend(_weight(result) * loop.copies)
        return result

    def _body(self, part: Part) -> Callable[[Any], Any]:
        context, steps = self.context(part)
        steps += _STEPS_PER_ITEM + len(part.program.source) // 8
        if not (copies := part.copies[ITEM]):
            return lambda item: self.execute(part, context, steps)
        return lambda item: self.execute(part, context | {ITEM: item}, steps + _weight(item) * copies)

    def _matches(self, text: Any, pattern: Any) -> bool:
        if type(text) is not str or type(pattern) is not str:
            raise Failure(_MISMATCH)
        if pattern not in self._patterns:
            self._patterns[pattern] = self._regex(pattern)
        regex = self._patterns[pattern]
        self._spend(len(text) * regex.cost // _WORK_PER_STEP)
        return regex.search(text)

    def _regex(self, pattern: str) -> Regex:
        self._spend(_STEPS_PER_PATTERN)
        if len(pattern) > _LONGEST_PATTERN:
            raise Failure(f"a pattern for `matches` is longer than {_LONGEST_PATTERN:,} characters")
        try:
            return compile_regex(pattern, _PATTERN_BYTES)
        except ValueError:
            raise Failure("a pattern for `matches` is too large, or not a valid RE2 regex") from None


def _value(event: dict[str, Any], read: Read) -> Any:
    found: Any = event
    for step in read.path[:-1] if read.tests else read.path:
        found = found.get(step, _ABSENT) if type(found) is dict else _ABSENT
    if not read.tests:
        return found
    if type(found) is dict:
        return read.path[-1] in found
    # `has(event.model.id)` is how one asks whether there is a model, so it cannot need one.
    return False if found is _ABSENT and len(read.path) == 2 else _ABSENT


def _weight(value: Any) -> int:
    """The steps that one copy takes."""
    if isinstance(value, str | bytes):
        return 1 + len(value) // _CHARACTERS
    if type(value) is dict:
        return 1 + sum(map(_weight, value)) + sum(map(_weight, value.values()))
    return 1 + sum(map(_weight, value)) if type(value) is list else 1


def _boolean(value: Any) -> bool:
    if type(value) is not bool:
        raise Failure("the expression gives a value that is not a boolean")
    return value


def _until(settling: bool, items: list[Any], test: Callable[[Any], Any]) -> bool:
    """As with `&&` and `||`, an item that settles the result outweighs one that fails."""
    failure = None
    for item in items:
        try:
            if _boolean(test(item)) is settling:
                return settling
        except _Exhausted:
            raise
        except Failure as error:
            failure = failure or error
    if failure is not None:
        raise failure
    return not settling


def _passing(items: list[Any], *tests: Callable[[Any], Any]) -> Iterator[Any]:
    return (item for item in items if all(_boolean(test(item)) for test in tests))


def _only(kind: type, convert: Callable[[Any], Any], value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError
    return convert(value)


_MACROS: dict[str, Callable[..., Any]] = {
    "all": partial(_until, False),
    "exists": partial(_until, True),
    "exists_one": lambda items, test: len(list(_passing(items, test))) == 1,
    "filter": lambda items, test: list(_passing(items, test)),
    "map": lambda items, *bodies: list(map(bodies[-1], _passing(items, *bodies[:-1]))),
}
# The library turns to a conversion of ours only for a type that it has none for.
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "_size": len,
    "_utc": lambda moment: moment.astimezone(UTC),
    "bool": lambda value: _BOOLEANS[value if isinstance(value, str | bool) else ""],
    "int": partial(_only, datetime, lambda moment: floor(moment.timestamp())),
    "string": partial(_only, bool, lambda truth: "true" if truth else "false"),
    "timestamp": partial(_only, int, lambda seconds: EPOCH + timedelta(seconds=seconds)),
}
