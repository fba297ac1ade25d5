"""The one tree that every syntax of conditions is turned into, and how each of its nodes is evaluated.

A node is compiled as it is built: it holds a closure over its children's. A failure names a node, and never a value.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import msgspec

from stoplog.rules.conditions.operations import LISTS, NUMBERS, Exhausted, Steps, ValueFunction
from stoplog.rules.conditions.signals import NameList
from stoplog.rules.context import RuleContext
from stoplog.rules.questions import RuleFailure
from stoplog.text.args import Misfit

WRONG_TYPE = "meets a value of the wrong type"

_FAULTS = (TypeError, ValueError, ArithmeticError, msgspec.MsgspecError)
_CAUSES: dict[type, str] = {TypeError: WRONG_TYPE, ZeroDivisionError: "divides by zero", OverflowError: "overflows"}
_VARIES = object()
_NO_ITEMS: dict[str, Any] = {}  # a comprehension writes only to its own copy


class _Absent(RuleFailure):
    pass


class _Pass(Steps):
    """One evaluation of a tree."""

    __slots__ = ("context", "items")
    context: RuleContext
    items: dict[str, Any]  # the variables of the comprehensions around this point


class Term(NamedTuple):
    """A node of the tree."""

    run: Callable[[_Pass], Any]
    is_boolean: bool = False
    constant: Any = _VARIES


def evaluate(term: Term, most_steps: float, context: RuleContext) -> Any:
    """Raises `RuleFailure`."""
    run = _Pass()
    run.context, run.spent, run.most, run.items = context, 0, most_steps, _NO_ITEMS
    return term.run(run)


def fail(named: str, cause: str) -> NoReturn:
    raise RuleFailure(f"{named} {cause}") from None


# Values.


def constant(value: Any) -> Term:
    return Term(lambda run: value, type(value) is bool, value)


def reading(read: Callable[[RuleContext], Any]) -> Term:
    return Term(lambda run: read(run.context))


def recalling(read: Callable[[RuleContext, Any], Any], key: Term) -> Term:
    of = key.run
    return Term(lambda run: read(run.context, of(run)))


def variable(name: str) -> Term:
    return Term(lambda run: run.items[name])


def element(owner: Term, key: Term, named: str) -> Term:
    """A field of a map, or an item of a list."""
    of, index, name, absent = owner.run, key.run, key.constant, f"{named} is absent"

    def field(run: _Pass) -> Any:
        found = of(run)
        if type(found) is dict and name in found:
            return found[name]
        if found is not None and type(found) is not dict:
            fail(named, WRONG_TYPE)
        raise _Absent(absent)

    def item(run: _Pass) -> Any:
        found, at = of(run), index(run)
        if isinstance(found, NameList):
            run.spend(len(found))
            found = list(found)
        if type(found) is list and type(at) in NUMBERS and not at % 1:
            if 0 <= at < len(found):
                return found[int(at)]
        elif type(found) is dict and type(at) not in (dict, list):
            if at in found:
                return found[at]
        elif found is not None:
            fail(named, WRONG_TYPE)
        raise _Absent(absent)

    return Term(field if type(name) is str else item)


def applied(operation: ValueFunction, operands: Sequence[Term], named: str, is_boolean: bool = False) -> Term:
    runs = [operand.run for operand in operands]
    first, fixed = (runs[0], operands[1].constant) if len(runs) == 2 else (None, _VARIES)

    def failed(error: Exception) -> NoReturn:
        fail(named, _CAUSES.get(type(error), "meets a value that it cannot read"))

    def to_two(run: _Pass) -> Any:
        one, other = first(run), runs[1](run) if fixed is _VARIES else fixed  # type: ignore[misc]
        try:
            return operation(run, one, other)
        except _FAULTS as error:
            failed(error)

    def to_any(run: _Pass) -> Any:
        values = [each(run) for each in runs]
        try:
            return operation(run, *values)
        except _FAULTS as error:
            failed(error)

    return Term(to_any if first is None else to_two, is_boolean)


# Truth. What the connectives join must have been through `boolean`.


def boolean(term: Term, named: str) -> Term:
    of = term.run

    def checked(run: _Pass) -> Any:
        value = of(run)
        return value if type(value) is bool else fail(named, "is not a boolean")

    return term if term.is_boolean else Term(checked, True)


def comparison(
    read: Callable[[RuleContext], Any], test: ValueFunction, wanted: Any, misfit: str, wrong_type: str
) -> Term:
    """Of a signal with a constant. It is false for an absent signal. The last two are the words of its failures."""

    def result(run: _Pass) -> Any:
        found = read(run.context)
        if found is None:
            return False
        if type(found) is Misfit:
            raise RuleFailure(misfit)
        try:
            return test(run, found, wanted)
        except TypeError:
            raise RuleFailure(wrong_type) from None

    return Term(result, True)


def is_given(term: Term) -> Term:
    """False for null too, and where a step on the way is absent."""
    of = term.run

    def test(run: _Pass) -> Any:
        try:
            return of(run) is not None
        except _Absent:
            return False

    return Term(test, True)


def negation(term: Term) -> Term:
    of = term.run
    return Term(lambda run: not of(run), True)


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    holds, one, other = test.run, then.run, otherwise.run
    return Term(lambda run: one(run) if holds(run) else other(run), then.is_boolean and otherwise.is_boolean)


def in_order(settling: bool, terms: Sequence[Term]) -> Term:
    """`any` or `all`: the first term that fails or is `settling` ends it."""
    tests = [term.run for term in terms]

    def result(run: _Pass) -> Any:
        for test in tests:
            if test(run) is settling:
                return settling
        return not settling

    return Term(result, True)


def either_order(settling: bool, left: Term, right: Term) -> Term:
    """`||` or `&&`: a side that is `settling` outweighs one that fails."""
    first, second = left.run, right.run

    def result(run: _Pass) -> Any:
        try:
            if first(run) is settling:
                return settling
        except Exhausted:
            raise
        except RuleFailure as failure:
            return _until(settling, iter([None]), second, run, failure)
        return second(run)

    return Term(result, True)


def _until(
    settling: bool, items: Iterator[Any], test: Callable[[_Pass], Any], run: _Pass, failure: RuleFailure | None = None
) -> bool:
    for _ in items:
        try:
            if test(run) is settling:
                return bool(settling)
        except Exhausted:
            raise
        except RuleFailure as error:
            failure = failure or error
    if failure is not None:
        raise failure
    return not settling


def comprehension(macro: str, owner: Term, named: str, name: str, test: Term, image: Term, cost: int) -> Term:
    """Over the owner's items or sorted keys. `map` and `filter` give the `image` of those that pass the `test`."""
    source, passes, mapped = owner.run, test.run, image.run

    def each(run: _Pass) -> Iterator[Any]:
        items = source(run)
        if type(items) is dict:
            run.spend(len(items))
            items = sorted(items, key=lambda key: (type(key).__name__, key))
        elif not isinstance(items, LISTS):
            fail(named, "is neither a list nor a map")
        for item in items:
            run.spend(cost)
            run.items[name] = item
            yield item

    def result(run: _Pass) -> Any:
        outer, run.items = run.items, dict(run.items)
        try:
            if macro in ("all", "exists"):
                return _until(macro == "exists", each(run), passes, run)
            found = [mapped(run) for _ in each(run) if passes(run)]
            return len(found) == 1 if macro == "exists_one" else found
        finally:
            run.items = outer

    return Term(result, macro not in ("map", "filter"))
