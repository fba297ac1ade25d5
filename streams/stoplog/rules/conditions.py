"""The condition language of `when` and `Conditional`. A tree is checked once, and compiled to closures."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from stoplog.readers.args import Misfit
from stoplog.rules.action import Action
from stoplog.rules.kind import Kind, Path, Problem
from stoplog.rules.matchers import afford
from stoplog.rules.memory import Memory
from stoplog.rules.operators import OPERATORS, WrongType
from stoplog.rules.questions import RuleFailure
from stoplog.rules.registry import configure, kind_named
from stoplog.rules.settings import Settings
from stoplog.rules.signals import Signal, signal_named
from stoplog.rules.validation import Refusal, checked, unknown

Test = Callable[[Action], bool]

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
    """A checked condition. Building one raises `Refusal`, with paths that start inside the tree."""

    holds: Test  # may raise `RuleFailure`
    inputs: frozenset[str]  # in the words of `Kind.reads`
    signals: list[str]  # the read-set, in the order written
    kinds: list[str]  # those whose objection it tests

    def __init__(self, tree: Any, settings: Settings) -> None:
        self.inputs, self.signals, self.kinds = frozenset(), [], []
        self._settings = settings
        self._problems: list[Problem] = []
        self.holds = self._compile(tree, ())
        if self._problems:
            raise Refusal(self._problems)

    def _compile(self, tree: Any, path: Path) -> Test:
        """Goes on past a faulty node, so that one run reports them all."""
        try:
            match _node(tree):
                case _All(children):
                    return _until(False, [self._compile(child, (*path, "all", n)) for n, child in enumerate(children)])
                case _Any(children):
                    return _until(True, [self._compile(child, (*path, "any", n)) for n, child in enumerate(children)])
                case _Not(child):
                    test = self._compile(child, (*path, "not"))
                    return lambda action: not test(action)
                case _Leaf() as leaf:
                    return self._leaf(leaf)
                case _KindNode() as node:
                    return self._kind(node)
        except Refusal as refusal:
            self._problems += refusal.below(*path)
        return lambda action: False

    def _leaf(self, leaf: _Leaf) -> Test:
        problems = []
        try:
            signal = signal_named(leaf.signal)
            if "judge" in signal.inputs and self._settings.judge is None:
                raise ValueError(f"`{leaf.signal}` needs a `judge` in the policy")
        except ValueError as error:
            problems.append(Problem(("signal",), str(error)))
        try:
            wanted = _prepared(leaf)
        except Refusal as refusal:
            problems += refusal.problems
        if problems:
            raise Refusal(problems)
        self.inputs |= frozenset(signal.inputs)
        self.signals.append(leaf.signal)
        return _compares(leaf, signal, wanted)

    def _kind(self, node: _KindNode) -> Test:
        if node.params is not None and node.payload is not None:
            raise Refusal([Problem(("payload",), "`payload` is another spelling of `params`; give only one")])
        try:
            named = kind_named(node.kind)
        except Refusal as refusal:
            raise Refusal(refusal.below("kind")) from None
        if named.stateful:
            raise Refusal([Problem(("kind",), f"{node.kind} keeps state; a condition takes only stateless kinds")])
        try:
            kind = configure(named, node.params or node.payload or {}, self._settings, named.phases)
        except Refusal as refusal:
            raise Refusal(refusal.below("params" if node.payload is None else "payload")) from None
        if kind.rewrites():
            raise Refusal([Problem(("kind",), f"{node.kind} rewrites and never objects, so this would never hold")])
        self.inputs |= kind.inputs()
        self.kinds.append(node.kind)
        return _objects(kind)


def _node(tree: Any) -> _All | _Any | _Not | _Leaf | _KindNode:
    if not isinstance(tree, dict) or not tree:
        raise Refusal([Problem((), "a condition is one of `all`, `any`, `not`, {signal, op, value} or {kind, params}")])
    forms = [key for key in tree if key in _NODES]
    if len(forms) > 1:
        raise Refusal([Problem((forms[1],), f"`{forms[0]}` and `{forms[1]}` are two conditions; list them in `all`")])
    if not forms and not tree.keys() & {"op", "value"}:
        raise Refusal(Problem((key,), unknown("key", key, _NODES)) for key in tree)
    return checked(tree, _NODES[forms[0] if forms else "signal"])


def _prepared(leaf: _Leaf) -> Any:
    """The leaf's `value` as its operator takes it."""
    if leaf.op not in OPERATORS:
        raise Refusal([Problem(("op",), f"{unknown('operator', leaf.op, OPERATORS)} (one of {', '.join(OPERATORS)})")])
    if leaf.value is None:
        raise Refusal([Problem(("value",), "null counts as absent; test for it with `exists`")])
    operator = OPERATORS[leaf.op]
    try:
        return operator.prepare(checked(leaf.value, operator.shape))
    except Refusal as refusal:
        raise Refusal(refusal.below("value")) from None
    except ValueError as error:
        raise Refusal([Problem(("value",), str(error))]) from None


def _until(settling: bool, tests: list[Test]) -> Test:
    def holds(action: Action) -> bool:
        for test in tests:
            if test(action) is settling:
                return settling
        return not settling

    return holds


def _compares(leaf: _Leaf, signal: Signal, wanted: Any) -> Test:
    read, test = signal.read, OPERATORS[leaf.op].test
    if_absent = leaf.op == "exists" and not wanted

    def holds_for(found: Any) -> bool:
        if found is None:
            return if_absent
        if type(found) is Misfit:
            if leaf.op == "exists":
                return if_absent
            raise RuleFailure(f"the path of `{leaf.signal}` meets a value of the wrong type")
        try:
            return test(found, wanted)
        except WrongType as error:
            raise RuleFailure(f"`{leaf.op}` needs `{leaf.signal}` to be {error}") from None

    def holds_for_any(action: Action) -> bool:
        branches = read(action)
        if leaf.op == "match":
            afford(wanted, (found for found in branches if type(found) is str))
        # Every branch is tested, so that one of the wrong type fails wherever it stands.
        return True in [holds_for(found) for found in branches]

    def counts_branches(action: Action) -> bool:
        found = [value for value in read(action) if value is not None]
        return holds_for(next((value for value in found if type(value) is Misfit), found))

    if signal.branches:
        return counts_branches if leaf.op == "count_gt" else holds_for_any
    return lambda action: holds_for(read(action))


def _objects(kind: Kind) -> Test:
    tools = kind.only_tools()

    def holds(action: Action) -> bool:
        tool = getattr(action.event, "tool", None)
        if action.event.type not in kind.phases or (tool is not None and tools is not None and tool not in tools):
            return False
        finding = kind.check(action, Memory({}, lambda rule, key: None))
        return finding is not None and finding.verdict != "allow"

    return holds
