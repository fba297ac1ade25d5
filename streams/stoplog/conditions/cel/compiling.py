"""A CEL expression, checked once and compiled to closures.

The library only checks the syntax and reads literals. It cannot mix integers and doubles, say which part failed, or
count its work, and it copies every value that it is handed.
"""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import cel
import msgspec

from stoplog.conditions.cel import operations
from stoplog.conditions.cel.operations import FUNCTIONS, LISTS, METHODS, OPERATORS, STEPS, TYPES, Exhausted, Steps
from stoplog.conditions.cel.syntax import Node, parse
from stoplog.conditions.signals import CEL_SIGNALS, VARIABLES, NameList, Signal
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Environment, Needs
from stoplog.rules.questions import RuleFailure
from stoplog.rules.reason import backticked
from stoplog.rules.validation import InvalidPolicy, Problem, unknown
from stoplog.text.regex import compile_regex

LONGEST = 4_096

_COMPREHENSIONS = {"all": (3,), "exists": (3,), "exists_one": (3,), "filter": (3,), "map": (3, 4)}
_SIGNAL_ROOTS = {name.partition(".")[0] for name in CEL_SIGNALS}
_FAULTS = (TypeError, ValueError, ArithmeticError, msgspec.MsgspecError)
_CAUSES: dict[type, str] = {
    TypeError: "meets a value of the wrong type",
    ZeroDivisionError: "divides by zero",
    OverflowError: "overflows",
}

RESERVED = frozenset({*VARIABLES, *_SIGNAL_ROOTS, *FUNCTIONS, *METHODS, *TYPES, *_COMPREHENSIONS, "has"})


class _Absent(RuleFailure):
    """What `has` tests for."""


class _Run(Steps):
    __slots__ = ("context", "items")
    context: RuleContext
    items: dict[str, Any]  # the variables of the comprehensions around this point


_Part = Callable[[_Run], Any]


class Expression:
    """Building one raises `InvalidPolicy`. Running one raises `RuleFailure`, which names a part and never a value."""

    def __init__(self, source: str, environment: Environment) -> None:
        self.source, self.needs, self._environment = source, Needs(), environment
        try:
            if not source.strip() or len(source) > LONGEST:
                raise ValueError(f"an expression has from 1 to {LONGEST:,} characters")
            self._root = parse(source)
        except ValueError as error:
            raise InvalidPolicy([Problem((), str(error))]) from None
        self._main = self._compile(self._root, frozenset())

    def value(self, context: RuleContext) -> Any:
        run = _Run()
        run.context, run.left, run.items = context, STEPS, {}
        return self._main(run)

    def is_true(self, context: RuleContext) -> bool:
        value = self.value(context)
        if type(value) is not bool:
            self.fail("is not a boolean")
        return value

    def fail(self, cause: str, node: Node | None = None) -> NoReturn:
        raise RuleFailure(f"{self._named(node or self._root)} {cause}") from None

    def _named(self, node: Node) -> str:
        return backticked(" ".join(self.source[node.start : node.end].split()), 120)

    def _refuse(self, node: Node, message: str) -> NoReturn:
        lines = self.source[: node.name_at].split("\n")
        raise InvalidPolicy([Problem((), f"at {len(lines)}:{len(lines[-1]) + 1}: {message}")])

    def _compile(self, node: Node, bound: frozenset[str]) -> _Part:
        node = node.bare
        if node.form == "literal":
            return _constant(self._literal(node.name, node))
        if node.form == "operator" and node.name == "-" and [child.form for child in node.children] == ["literal"]:
            return _constant(self._literal("-" + node.children[0].name, node))  # the lowest integer has no positive
        if node.form == "name" and node.name in bound:
            name = node.name
            return lambda run: run.items[name]
        if signal := self._signal(node, bound):
            return self._reading(signal, node)
        if node.form == "name":
            if node.name not in TYPES:
                hint = f"; a memory is read as `{node.name}()`" * (node.name in self._environment.memories)
                self._refuse(node, unknown("variable", node.name, [*VARIABLES, *_SIGNAL_ROOTS, *bound]) + hint)
            return _constant(TYPES[node.name])
        if node.form == "method" and node.name in _COMPREHENSIONS:
            return self._comprehension(node, bound)
        parts = [self._compile(child, bound) for child in node.children]
        match node.form:
            case "list":
                return lambda run: [part(run) for part in parts]
            case "map":
                return self._applying(_map_of, node, parts)
            case "select":
                return self._selecting(node, *parts)
            case "index":
                return self._indexing(node, *parts)
            case "operator":
                return self._operator(node, parts)
        return self._call(node, parts)

    def _literal(self, text: str, node: Node) -> Any:
        try:
            return cel.evaluate(text)
        except Exception:  # the library raises several kinds
            self._refuse(node, f"{backticked(text)} is not a value")

    def _signal(self, node: Node, bound: frozenset[str]) -> Signal | None:
        steps, root = [], node
        while root.form == "select":
            steps.append(root.name)
            root = root.children[0].bare
        if root.form != "name" or root.name in bound:
            return None
        path = ".".join([root.name, *reversed(steps)])
        found = VARIABLES.get(path) or CEL_SIGNALS.get(path)
        if (
            found is None
            and root.name in _SIGNAL_ROOTS
            and not any(path.startswith(f"{each}.") for each in CEL_SIGNALS)
        ):
            self._refuse(root, unknown("signal", path, CEL_SIGNALS))
        return found

    def _reading(self, signal: Signal, node: Node) -> _Part:
        if "judge" in signal.inputs and self._environment.settings.judge is None:
            self._refuse(node, f"{self._named(node)} needs a `judge` in the policy")
        if "call_args" not in signal.inputs or "tool_result" in self._environment.phases:
            self.needs |= Needs(frozenset(signal.inputs))
        read = signal.read
        return lambda run: read(run.context)

    def _selecting(self, node: Node, owner: _Part) -> _Part:
        name, absent = node.name, f"{self._named(node)} is absent"

        def select(run: _Run) -> Any:
            found = owner(run)
            if type(found) is dict and name in found:
                return found[name]
            if found is not None and type(found) is not dict:
                self.fail(_CAUSES[TypeError], node)
            raise _Absent(absent)

        return select

    def _indexing(self, node: Node, owner: _Part, index: _Part) -> _Part:
        absent = f"{self._named(node)} is absent"

        def pick(run: _Run) -> Any:
            found, key = owner(run), index(run)
            if isinstance(found, NameList):
                run.spend(len(found))
                found = list(found)
            if type(found) is list and type(key) in operations.NUMBERS and not key % 1:
                if 0 <= key < len(found):
                    return found[int(key)]
            elif type(found) is dict and type(key) not in (dict, list):
                if key in found:
                    return found[key]
            elif found is not None:
                self.fail(_CAUSES[TypeError], node)
            raise _Absent(absent)

        return pick

    def _boolean(self, node: Node, part: _Part) -> _Part:
        if node.bare.form == "operator" and node.bare.name not in ("+", "-", "*", "/", "%", "?"):
            return part

        def checked(run: _Run) -> Any:
            value = part(run)
            return value if type(value) is bool else self.fail("is not a boolean", node)

        return checked

    def _operator(self, node: Node, parts: list[_Part]) -> _Part:
        if node.name not in ("&&", "||", "!", "?"):
            operation = OPERATORS[node.name] if len(parts) == 2 else lambda steps, value: operations.negated(value)
            return self._applying(operation, node, parts)
        first = self._boolean(node.children[0], parts[0])
        if node.name == "!":
            return lambda run: not first(run)
        if node.name == "?":
            return lambda run: parts[1](run) if first(run) else parts[2](run)
        second, settling = self._boolean(node.children[1], parts[1]), node.name == "||"

        def either(run: _Run) -> Any:
            """A side that settles the result outweighs one that fails."""
            try:
                if first(run) is settling:
                    return settling
            except RuleFailure as failure:
                if _settles(second, run, settling, failure):
                    return settling
                raise
            return second(run)

        return either

    def _applying(self, operation: operations.Operation, node: Node, parts: list[_Part]) -> _Part:
        def apply(run: _Run) -> Any:
            values = (parts[0](run), parts[1](run)) if len(parts) == 2 else [part(run) for part in parts]
            try:
                return operation(run, *values)
            except _FAULTS as error:
                self.fail(_CAUSES.get(type(error), "meets a value that it cannot read"), node)

        return apply

    def _call(self, node: Node, parts: list[_Part]) -> _Part:
        is_method, memories = node.form == "method", self._environment.memories
        if not is_method and node.name in memories:
            memory = memories[node.name]
            if len(parts) != memory.is_keyed:
                self._refuse(node, f"the memory `{node.name}` takes {'one key' if memory.is_keyed else 'no key'}")
            self.needs |= Needs(memories=frozenset([node.name]))
            read, key = memory.read, parts[0] if parts else _constant(None)
            return lambda run: read(run.context, key(run))
        if (node.name, is_method, len(parts)) == ("has", False, 1):
            return _has(*parts)
        known = METHODS if is_method else FUNCTIONS
        if node.name not in known:
            others = _COMPREHENSIONS if is_method else [*memories, "has"]
            self._refuse(node, unknown("method" if is_method else "function or memory", node.name, [*known, *others]))
        operation, count = known[node.name]
        if len(parts) != count:
            self._refuse(node, f"`{node.name}` takes {count - is_method} argument(s), not {len(parts) - is_method}")
        if operation is operations.matches and (last := node.children[1].bare).form == "literal":
            try:
                parts[1] = _constant(compile_regex(str(self._literal(last.name, last))))
            except ValueError as error:
                self._refuse(last, str(error))
        return self._applying(operation, node, parts)

    def _comprehension(self, node: Node, bound: frozenset[str]) -> _Part:
        if len(node.children) not in _COMPREHENSIONS[node.name] or node.children[1].bare.form != "name":
            self._refuse(node, f"`{node.name}` takes a variable's name, and an expression")
        owner, variable, *bodies = node.children
        name, macro, source = variable.bare.name, node.name, self._compile(owner, bound)
        *tests, last = [self._compile(body, bound | {name}) for body in bodies]
        tests = [
            self._boolean(body, part) for body, part in zip(bodies, tests if macro == "map" else [last], strict=False)
        ]
        cost = sum(map(_nodes, bodies))

        def each(run: _Run) -> Iterator[Any]:
            items = source(run)
            if type(items) is dict:
                run.spend(len(items))
                items = sorted(items, key=lambda key: (type(key).__name__, key))
            elif not isinstance(items, LISTS):
                self.fail("is neither a list nor a map", owner)
            for item in items:
                run.spend(cost)
                run.items[name] = item
                yield item

        def result(run: _Run) -> Any:
            outer, run.items = run.items, dict(run.items)
            try:
                if macro in ("all", "exists"):
                    return _until(macro == "exists", each(run), tests[0], run)
                passing = (item for item in each(run) if not tests or tests[0](run))
                found = [last(run) if macro == "map" else item for item in passing]
                return len(found) == 1 if macro == "exists_one" else found
            finally:
                run.items = outer

        return result


def _constant(value: Any) -> _Part:
    return lambda run: value


def _nodes(node: Node) -> int:
    return 1 + sum(map(_nodes, node.children))


def _map_of(steps: Steps, *values: Any) -> dict[Any, Any]:
    return dict(zip(values[::2], values[1::2], strict=True))


def _has(part: _Part) -> _Part:
    """False for null too, and where a step on the way is absent."""

    def has(run: _Run) -> bool:
        try:
            return part(run) is not None
        except _Absent:
            return False

    return has


def _settles(part: _Part, run: _Run, settling: bool, earlier: RuleFailure) -> bool:
    if isinstance(earlier, Exhausted):
        return False
    try:
        return bool(part(run) is settling)
    except RuleFailure:
        return False


def _until(settling: bool, items: Iterator[Any], test: _Part, run: _Run) -> bool:
    failure = None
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
