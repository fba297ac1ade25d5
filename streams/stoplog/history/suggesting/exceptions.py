"""The narrowest condition that covers the calls which people approved, and none that they refused."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from stoplog.detectors.masking import MASKABLE, sensitive_in
from stoplog.history.suggesting.proposals import is_choice, is_field, is_personal, literal
from stoplog.history.views.showing import masked

FEWEST_ANSWERS, _FEWEST_SESSIONS, _NEARLY_ALWAYS, _MOST_VALUES = 10, 3, 0.95, 6


class AnsweredCall(NamedTuple):
    session: str
    args: dict[str, Any]
    is_approved: bool


class _Test(NamedTuple):
    """Of one argument: one of some values, or a number in a range."""

    name: str
    values: tuple[Any, ...]
    is_range: bool = False
    is_optional: bool = False

    def passes(self, args: dict[str, Any]) -> bool:
        if self.name not in args:
            return self.is_optional
        value = args[self.name]
        if self.is_range:
            return type(value) in (int, float) and self.values[0] <= value <= self.values[1]
        return value in self.values

    def __str__(self) -> str:
        value = f"args.{self.name}"
        test = (
            f"{value} == {literal(self.values[0])}" if len(self.values) == 1 else f"{value} in {literal(self.values)}"
        )
        test = f"{value} >= {self.values[0]} && {value} <= {self.values[1]}" if self.is_range else test
        return f"(!has({value}) || {test})" if self.is_optional else test


class Covered(NamedTuple):
    condition: str
    calls: int


def exceptions(tool: str, calls: list[AnsweredCall], command: str | None) -> Iterator[Covered]:
    """`command` is the argument that holds a shell's command. Each command is an ask of its own."""
    if command is None and (whole := _covering(tool, calls, calls, None)):
        yield whole
        return
    for name in [command] if command else sorted({name for call in calls for name in call.args}):
        groups: dict[str, list[AnsweredCall]] = {}
        for call in calls:
            if type(value := call.args.get(name)) is str:
                groups.setdefault(value, []).append(call)
        writable = (group for value, group in sorted(groups.items()) if _may_write(name, value, command))
        if found := [each for group in writable if (each := _covering(tool, group, calls, command))]:
            yield from found
            return


def _may_write(name: str, value: Any, command: str | None) -> bool:
    if name == command and type(value) is str:
        return len(value) <= 300 and masked(value) == value and not sensitive_in(value.encode(), frozenset(MASKABLE))
    return type(value) is bool or (is_choice(value) and not is_personal(name))


def _covering(tool: str, group: list[AnsweredCall], calls: list[AnsweredCall], command: str | None) -> Covered | None:
    approved = [call for call in group if call.is_approved]
    names = sorted({name for call in approved for name in call.args})
    if len(approved) < _NEARLY_ALWAYS * len(group) or not all(map(is_field, names)):
        return None
    tests = [test for name in names if (test := _test_of(name, approved, command))]
    for refused in (call for call in calls if not call.is_approved):
        if refused.args.keys() <= set(names) and all(test.passes(refused.args) for test in tests):
            return None
    if len(approved) < FEWEST_ANSWERS or len({call.session for call in approved}) < _FEWEST_SESSIONS:
        return None
    parts = [f"tool == {literal(tool)}", *map(str, tests), f"args.all(name, name in {literal(names)})"]
    return Covered(" && ".join(parts), len(approved))


def _test_of(name: str, approved: list[AnsweredCall], command: str | None) -> _Test | None:
    values = [call.args[name] for call in approved if name in call.args]
    is_optional = len(values) < len(approved)
    if all(type(value) in (int, float) for value in values) and not is_personal(name):
        return _Test(name, (min(values), max(values)), True, is_optional)
    distinct = {repr(value): value for value in values}
    if len(distinct) <= _MOST_VALUES and all(_may_write(name, value, command) for value in distinct.values()):
        return _Test(name, tuple(value for _, value in sorted(distinct.items())), False, is_optional)
    return None
