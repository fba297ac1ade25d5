"""CEL as a front end: its names are checked once, and its syntax is turned into the evaluator's tree.

The library only checks the syntax and reads literals. It cannot mix integers and doubles, say which part failed, or
count its work, and it copies every value that it is handed.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NoReturn

import cel

from stoplog.rules.conditions import evaluator, operations
from stoplog.rules.conditions.cel.syntax import CelNode, parse
from stoplog.rules.conditions.evaluator import Term, applied, constant, reading
from stoplog.rules.conditions.lookups import looked_up
from stoplog.rules.conditions.operations import FUNCTIONS, METHODS, OPERATORS, STEPS, TYPES
from stoplog.rules.conditions.signals import ABSENT, CEL_SIGNALS, LENIENT_SIGNALS, VARIABLES, KeyPath, Signal
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Environment, Needs
from stoplog.rules.reason import backticked
from stoplog.rules.validation import InvalidPolicy, Problem, unknown
from stoplog.text.regex import compile_regex

LONGEST = 4_096

_COMPREHENSIONS = {"all": (3,), "exists": (3,), "exists_one": (3,), "filter": (3,), "map": (3, 4)}
_SIGNAL_ROOTS = {name.partition(".")[0] for name in CEL_SIGNALS}
_EXTENSIONS = ("round", "sum", "lowerAscii")

RESERVED = frozenset({*VARIABLES, *_SIGNAL_ROOTS, *FUNCTIONS, *METHODS, *TYPES, *_COMPREHENSIONS, "has"})
RESERVED -= {"project", "cwd"}  # stored policies may have memories of these names


class Formula:
    """CEL over the signals and the policy's memories.

    Building one raises `InvalidPolicy`. Running one raises `RuleFailure`, which names a part and never a value.
    """

    def __init__(self, source: str, environment: Environment, is_plain: bool = False) -> None:
        """Plain CEL has binary arithmetic that mixes no types, no extensions, and no nested comprehensions."""
        self.source, self.needs, self._environment, self._is_plain = source, Needs(), environment, is_plain
        self._operators, self._functions = operations.UNMIXED_OPERATORS if is_plain else OPERATORS, FUNCTIONS
        if environment.lenient_cel:
            self._operators, self._functions = operations.LENIENT_OPERATORS, operations.LENIENT_FUNCTIONS
        try:
            if not source.strip() or len(source) > LONGEST:
                raise ValueError(f"the expression is blank, or longer than {LONGEST:,} characters")
            self._root = parse(source)
        except ValueError as error:
            raise InvalidPolicy([Problem((), str(error))]) from None
        self._term = self._compile(self._root, frozenset())

    def value(self, context: RuleContext) -> Any:
        return evaluator.evaluate(self._term, STEPS, context)

    def is_true(self, context: RuleContext) -> bool:
        value = evaluator.evaluate(self._term, STEPS, context)
        return value if type(value) is bool else self.fail("is not a boolean")

    def fail(self, cause: str) -> NoReturn:
        evaluator.fail(self._named(self._root), cause)

    def _named(self, node: CelNode) -> str:
        return backticked(" ".join(self.source[node.start : node.end].split()), 120)

    def _refuse(self, node: CelNode, message: str) -> NoReturn:
        lines = self.source[: node.name_at].split("\n")
        raise InvalidPolicy([Problem((), f"at {len(lines)}:{len(lines[-1]) + 1}: {message}")])

    def _compile(self, node: CelNode, bound: frozenset[str], below: KeyPath = ()) -> Term:
        """`below` has the literal keys that are then looked up in its value."""
        node = node.bare
        if node.form == "literal":
            return constant(self._literal(node.name, node))
        if node.form == "operator" and node.name == "-" and [child.form for child in node.children] == ["literal"]:
            return constant(self._literal("-" + node.children[0].name, node))  # the lowest integer has no positive
        if node.form == "name" and node.name in bound:
            return evaluator.variable(node.name)
        if node.form == "name" and node.name in TYPES:
            return constant(TYPES[node.name])
        if known := self._variable(node, bound, below):
            return known
        if node.form in ("select", "index"):
            return evaluator.element(*self._owner_and_key(node, bound, below), self._named(node))
        if node.form == "method" and node.name in _COMPREHENSIONS:
            return self._comprehension(node, bound)
        if (node.form, node.name, len(node.children)) == ("call", "has", 1):
            return self._has(node.children[0].bare, bound)
        if node.form in ("call", "method"):
            return self._call(node, bound)
        terms = [self._compile(child, bound) for child in node.children]
        if node.form in ("list", "map"):
            return applied(operations.list_of if node.form == "list" else operations.map_of, terms, self._named(node))
        return self._operator(node, terms)

    def _literal(self, text: str, node: CelNode) -> Any:
        try:
            return cel.evaluate(text)
        except Exception:  # the library raises several kinds
            self._refuse(node, f"{backticked(text)} is not a value")

    def _variable(self, node: CelNode, bound: frozenset[str], below: KeyPath) -> Term | None:
        """What the node reads, if it is the name of a variable or of a signal."""
        if (signal := self._signal(node, bound)) is None:
            if node.form == "name":
                hint = f"; a memory is read as `{node.name}()`" * (node.name in self._environment.memories)
                self._refuse(node, unknown("variable", node.name, [*VARIABLES, *_SIGNAL_ROOTS, *bound]) + hint)
            return None
        if "judge" in signal.inputs and self._environment.settings.judge is None:
            self._refuse(node, f"{self._named(node)} needs a `judge` in the policy")
        if "call_args" not in signal.inputs or "tool_result" in self._environment.phases:
            self.needs |= Needs(frozenset(signal.inputs))
        return reading(signal.read)

    def _signal(self, node: CelNode, bound: frozenset[str]) -> Signal | None:
        steps, root = [], node
        while root.form == "select":
            steps.append(root.name)
            root = root.children[0].bare
        if root.form != "name" or root.name in bound:
            return None
        path = ".".join([root.name, *reversed(steps)])
        found = VARIABLES.get(path) or CEL_SIGNALS.get(path)
        if not (found or root.name not in _SIGNAL_ROOTS or any(path.startswith(f"{each}.") for each in CEL_SIGNALS)):
            self._refuse(root, unknown("signal", path, CEL_SIGNALS))
        return LENIENT_SIGNALS.get(path, found) if self._environment.lenient_cel else found

    def _owner_and_key(self, node: CelNode, bound: frozenset[str], below: KeyPath = ()) -> tuple[Term, Term]:
        key = constant(node.name) if node.form == "select" else self._compile(node.children[1], bound)
        return self._compile(node.children[0], bound, (key.constant, *below) if type(key.constant) is str else ()), key

    def _has(self, node: CelNode, bound: frozenset[str]) -> Term:
        """Whether a map has the key. A signal is no key: one that is absent is null."""
        if self._environment.lenient_cel or node.form != "select" or self._signal(node, bound):
            return evaluator.is_given(self._compile(node, bound))
        return self._has_key(node, bound)

    def _has_key(self, node: CelNode, bound: frozenset[str]) -> Term:
        return applied(operations.has_key, self._owner_and_key(node, bound), f"has() of {self._named(node)}", True)

    def _operator(self, node: CelNode, terms: list[Term]) -> Term:
        if node.name not in ("&&", "||", "!", "?"):
            operation = self._operators[node.name] if len(terms) == 2 else operations.negated
            return applied(operation, terms, self._named(node), node.name not in "+-*/%")
        first = evaluator.boolean(terms[0], self._named(node.children[0]))
        if node.name == "!":
            return evaluator.negation(first)
        if node.name == "?":
            return evaluator.choice(first, *terms[1:])
        second = evaluator.boolean(terms[1], self._named(node.children[1]))
        return evaluator.either_order(node.name == "||", first, second)

    def _call(self, node: CelNode, bound: frozenset[str]) -> Term:
        is_method, memories = node.form == "method", self._environment.memories
        if not is_method and node.name in memories:
            memory, terms = memories[node.name], [self._compile(child, bound) for child in node.children]
            if len(terms) != memory.is_keyed:
                self._refuse(node, f"the memory `{node.name}` takes {'one key' if memory.is_keyed else 'no key'}")
            self.needs |= Needs(memories=frozenset([node.name]))
            return evaluator.recalling(memory.read, terms[0] if terms else constant(None))
        lookups = self._environment.settings.lookups
        if not is_method and node.name in lookups:
            terms, sent = [self._compile(child, bound) for child in node.children], lookups[node.name].send
            if len(terms) != len(sent) or node.name in RESERVED:
                why = "has a name that CEL uses" if node.name in RESERVED else f"takes {', '.join(sent) or 'no value'}"
                self._refuse(node, f"the look-up `{node.name}` {why}")
            values = applied(operations.list_of, terms, self._named(node))
            return evaluator.recalling(partial(looked_up, node.name), values)
        known = METHODS if is_method else self._functions
        if node.name not in known or (self._is_plain and node.name in _EXTENSIONS):
            names = {*known, *(_COMPREHENSIONS if is_method else [*memories, *lookups, "has"])} - {node.name}
            self._refuse(node, unknown("method" if is_method else "function or memory", node.name, sorted(names)))
        (operation, count), terms = known[node.name], [self._compile(child, bound) for child in node.children]
        if node.name.startswith("get") and len(terms) == 2:
            self._refuse(node, f"`{node.name}` takes no time zone, since machines differ in their tables of zones")
        if node.name == "startsWith" and (self._is_plain or self._environment.lenient_cel):
            operation = operations.starts_as_text
        if len(terms) != count:
            self._refuse(node, f"`{node.name}` takes {count - is_method} argument(s), not {len(terms) - is_method}")
        if operation is operations.matches and type(terms[1].constant) is str:
            try:
                terms[1] = constant(compile_regex(terms[1].constant))
            except ValueError as error:
                self._refuse(node.children[1].bare, str(error))
        return applied(operation, terms, self._named(node))

    def _comprehension(self, node: CelNode, bound: frozenset[str]) -> Term:
        if len(node.children) not in _COMPREHENSIONS[node.name] or node.children[1].bare.form != "name":
            self._refuse(node, f"`{node.name}` takes a variable's name, and an expression")
        if self._is_plain and bound:
            self._refuse(node, f"a comprehension (`{node.name}`) may not stand within another")
        owner, variable, *bodies = node.children
        name, source = variable.bare.name, self._compile(owner, bound)
        terms = [self._compile(body, bound | {name}) for body in bodies]
        image = terms.pop() if node.name == "map" else evaluator.variable(name)
        test = evaluator.boolean(terms[0], self._named(bodies[0])) if terms else constant(True)
        return evaluator.comprehension(
            node.name, source, self._named(owner), name, test, image, sum(map(_size, bodies))
        )


class EventFormula(Formula):
    """CEL whose one variable is `event`. Each of its `fields` gives its value, or `ABSENT`, and is told which keys
    of it are wanted, if that is known."""

    def __init__(
        self, source: str, environment: Environment, fields: Mapping[str, Callable[[RuleContext, KeyPath], Any]]
    ) -> None:
        self._fields = fields
        super().__init__(source, environment._replace(memories={}, lenient_cel=False), environment.plain_cel)

    def _variable(self, node: CelNode, bound: frozenset[str], below: KeyPath) -> Term | None:
        if node.form != "name":
            return None
        if node.name != "event":
            self._refuse(node, unknown("variable", node.name, ["event"]))
        if below and below[0] not in self._fields:
            self._refuse(node, unknown("field of `event`", below[0], self._fields))
        wanted, keys = [(name, self._fields[name]) for name in below[:1] or self._fields], below[1:2]
        return reading(lambda context: {n: v for n, read in wanted if (v := read(context, keys)) is not ABSENT})

    def _has(self, node: CelNode, bound: frozenset[str]) -> Term:
        """`has(event.model.id)` is how one asks whether there is a model, so it cannot need one."""
        if node.form != "select":
            return evaluator.is_given(self._compile(node, bound))
        owner, test = node.children[0].bare, self._has_key(node, bound)
        root = owner.children[0].bare if owner.form in ("select", "index") else node
        is_of_a_field = root.form == "name" and root.name not in bound
        return evaluator.in_order(False, [self._has_key(owner, bound), test]) if is_of_a_field else test


def _size(node: CelNode) -> int:
    return 1 + sum(map(_size, node.children))
