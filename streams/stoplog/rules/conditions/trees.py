"""Conditions that are written as YAML trees, as a front end of the evaluator. A rule's `when` may be CEL instead."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from stoplog.rules.conditions.comparisons import COMPARISONS, TEXT_PREFIX
from stoplog.rules.conditions.evaluator import Term, comparison, constant, evaluate, in_order, negation, reading
from stoplog.rules.conditions.matchers import check_regex_cost
from stoplog.rules.conditions.operations import Steps
from stoplog.rules.conditions.signals import LENIENT_SIGNALS, Signal, signal_named
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Check, Environment, Kind, Needs
from stoplog.rules.questions import RuleFailure
from stoplog.rules.settings import UNLISTED, Settings
from stoplog.rules.state import RuleState
from stoplog.rules.validation import InvalidPolicy, Path, Problem, checked, unknown
from stoplog.text.args import Misfit
from stoplog.text.regex import Regex

_OPERATORS = {name: each for name, each in COMPARISONS.items() if not each.takes_reference}
_OPERATORS["match"] = COMPARISONS["search"]

_Children = Annotated[list[Any], Meta(min_length=1)]


class _All(Struct):
    all: _Children


class _Any(Struct):
    any: _Children


class _Not(Struct):
    child: Any = field(name="not")


class _Leaf(Struct):
    signal: str
    op: str
    value: Any
    lenient: Annotated[bool, UNLISTED] = False  # a path is any text, and fewer agents' tools have capabilities


class _KindNode(Struct):
    kind: str
    params: dict[str, Any] | None = None
    payload: dict[str, Any] | None = None


_NODES: dict[str, type[_All | _Any | _Not | _Leaf | _KindNode]] = {
    "all": _All,
    "any": _Any,
    "not": _Not,
    "signal": _Leaf,
    "kind": _KindNode,
}


class Condition:
    """A checked condition. Building one raises `InvalidPolicy`, with paths that start inside the tree."""

    is_true: Callable[[RuleContext], bool]  # may raise `RuleFailure`
    needs: Needs
    signals: list[str]  # the read-set, in the order written
    kinds: list[str]  # those whose objection it tests
    unanchored: list[str]  # the signals that a `match` searches anywhere in

    def __init__(self, tree: Any, environment: Environment) -> None:
        self.needs, self.signals, self.kinds, self.unanchored = Needs(), [], [], []
        self._environment = environment
        self._problems: list[Problem] = []
        if isinstance(tree, str):
            from stoplog.rules.conditions.cel.compiling import Formula  # most policies never load its library

            formula = Formula(tree, environment)
            self.is_true, self.needs = formula.is_true, formula.needs
            return
        term = self._compile(tree, ())
        self.is_true = partial(evaluate, term, math.inf)  # with no loops, its work follows the event
        if self._problems:
            raise InvalidPolicy(self._problems)

    @property
    def warnings(self) -> tuple[str, ...]:
        advice = "Write `search` to say so, or `fullmatch` to match all of it, as `match` does in a constraint"
        return tuple(f"`match` finds its pattern anywhere in `{signal}`. {advice}" for signal in self.unanchored)

    def _compile(self, tree: Any, path: Path) -> Term:
        """Goes on past a faulty node, so that one run reports them all."""
        try:
            match _node(tree):
                case _All(children):
                    return in_order(
                        False, [self._compile(child, (*path, "all", n)) for n, child in enumerate(children)]
                    )
                case _Any(children):
                    return in_order(True, [self._compile(child, (*path, "any", n)) for n, child in enumerate(children)])
                case _Not(child):
                    return negation(self._compile(child, (*path, "not")))
                case _Leaf() as leaf:
                    return self._leaf(leaf)
                case _KindNode() as node:
                    return self._kind(node)
        except InvalidPolicy as invalid:
            self._problems += invalid.below(*path)
        return constant(False)

    def _leaf(self, leaf: _Leaf) -> Term:
        problems = []
        try:
            signal = signal_named(leaf.signal)
            if "judge" in signal.inputs and self._environment.settings.judge is None:
                raise ValueError(f"`{leaf.signal}` needs a `judge` in the policy")
        except ValueError as error:
            problems.append(Problem(("signal",), str(error)))
        try:
            wanted = _prepared(leaf)
        except InvalidPolicy as invalid:
            problems += invalid.problems
        if problems:
            raise InvalidPolicy(problems)
        self.needs |= Needs(frozenset(signal.inputs))
        self.signals.append(leaf.signal)
        if leaf.op == "match" and not (leaf.value.startswith(("^", "\\A")) or leaf.value.endswith(("$", "\\z"))):
            self.unanchored.append(leaf.signal)
        return _compares(leaf, LENIENT_SIGNALS.get(leaf.signal, signal) if leaf.lenient else signal, wanted)

    def _kind(self, node: _KindNode) -> Term:
        if node.params is not None and node.payload is not None:
            raise InvalidPolicy([Problem(("payload",), "`payload` is another spelling of `params`; give only one")])
        try:
            named = self._environment.kind_named(node.kind)
        except InvalidPolicy as invalid:
            raise InvalidPolicy(invalid.below("kind")) from None
        if named.stateful:
            raise InvalidPolicy(
                [Problem(("kind",), f"{node.kind} keeps state; a condition takes only stateless kinds")]
            )
        try:
            kind = named.configured(node.params or node.payload or {})
            check = kind.compile(self._environment._replace(phases=named.phases))
        except InvalidPolicy as invalid:
            raise InvalidPolicy(invalid.below("params" if node.payload is None else "payload")) from None
        if kind.rewrites():
            raise InvalidPolicy(
                [Problem(("kind",), f"{node.kind} rewrites and never objects, so this would never hold")]
            )
        self.needs |= check.needs
        self.kinds.append(node.kind)
        return _objects(kind, check, self._environment.settings)


def _node(tree: Any) -> _All | _Any | _Not | _Leaf | _KindNode:
    if not isinstance(tree, dict) or not tree:
        raise InvalidPolicy(
            [Problem((), "a condition is one of `all`, `any`, `not`, {signal, op, value} or {kind, params}")]
        )
    forms = [key for key in tree if key in _NODES]
    if len(forms) > 1:
        raise InvalidPolicy(
            [Problem((forms[1],), f"`{forms[0]}` and `{forms[1]}` are two conditions; list them in `all`")]
        )
    if not forms and not tree.keys() & {"op", "value"}:
        raise InvalidPolicy(Problem((key,), unknown("key", key, _NODES)) for key in tree)
    return checked(tree, _NODES[forms[0] if forms else "signal"])


def _prepared(leaf: _Leaf) -> Any:
    """The leaf's `value` as its operator takes it."""
    if leaf.op not in _OPERATORS:
        raise InvalidPolicy(
            [Problem(("op",), f"{unknown('operator', leaf.op, _OPERATORS)} (one of {', '.join(_OPERATORS)})")]
        )
    if leaf.value is None:
        raise InvalidPolicy([Problem(("value",), "null counts as absent; test for it with `exists`")])
    try:
        return _OPERATORS[leaf.op].prepared(leaf.value)
    except InvalidPolicy as invalid:
        raise InvalidPolicy(invalid.below("value")) from None


def _compares(leaf: _Leaf, signal: Signal, wanted: Any) -> Term:
    read, test = signal.read, (TEXT_PREFIX if leaf.lenient and leaf.op == "prefix" else _OPERATORS[leaf.op]).test
    misfit = f"the path of `{leaf.signal}` meets a value of the wrong type"
    wrong_type = f"`{leaf.op}` needs `{leaf.signal}` to be {_OPERATORS[leaf.op].needs}"

    def exists(context: RuleContext) -> bool:
        branches = read(context) if signal.branches else [read(context)]
        return any((found is not None and type(found) is not Misfit) is wanted for found in branches)

    def of_branches(steps: Steps, branches: list[Any], wanted: Any) -> Any:
        present = [found for found in branches if found is not None]
        if any(type(found) is Misfit for found in present):
            raise RuleFailure(misfit)
        if isinstance(wanted, Regex):
            check_regex_cost(wanted, (found for found in present if type(found) is str))
        if leaf.op == "count_gt":
            return test(steps, present, wanted)
        # Every branch is tested, so that one of the wrong type fails wherever it stands.
        return True in [test(steps, found, wanted) for found in present]

    if leaf.op == "exists":
        return reading(exists)
    return comparison(read, of_branches if signal.branches else test, wanted, misfit, wrong_type)


def _objects(kind: Kind, check: Check, settings: Settings) -> Term:
    tools = kind.only_tools(settings)

    def is_true(context: RuleContext) -> bool:
        tool = getattr(context.event, "tool", None)
        if context.event.type not in kind.phases or (tool is not None and tools is not None and tool not in tools):
            return False
        finding = check.run(context, RuleState({}, lambda rule, key: None))
        return finding is not None and finding.verdict != "allow"

    return reading(is_true)
