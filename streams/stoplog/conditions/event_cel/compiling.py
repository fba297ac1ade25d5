"""Checks an expression, and cuts it into the parts that the library runs.

Left to itself the library would copy the whole event at each step of a path, walk maps in random order, take
quadratic time over `map` and `filter`, and set no bound on its work. So each path becomes a variable of its own, and
each comprehension a function that `running.py` supplies, with the body as a part of its own.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import cel

from stoplog.conditions.cel.syntax import Node, library_program, parse
from stoplog.text.regex import Regex, compile_regex

ITEM = "_item"  # what every comprehension's variable is renamed to

_TYPES = {"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"}
_CONVERSIONS = ("bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint")
_DATE_PARTS = (
    *("getFullYear", "getMonth", "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear"),
    *("getHours", "getMinutes", "getSeconds", "getMilliseconds"),
)
# The standard functions, and the numbers of arguments that each takes, not counting a method's receiver.
_FUNCTIONS: dict[str, dict[str, tuple[int, ...]]] = {
    "call": {**dict.fromkeys((*_CONVERSIONS, "has", "size"), (1,)), "matches": (2,)},
    "method": {
        **dict.fromkeys((*_DATE_PARTS, "size"), (0,)),
        **dict.fromkeys(("contains", "endsWith", "matches", "startsWith"), (1,)),
        **dict.fromkeys(("all", "exists", "exists_one", "filter"), (2,)),
        "map": (2, 3),
    },
}
_COMPREHENSIONS = ("all", "exists", "exists_one", "filter", "map")
# The library counts a text's bytes, and compiles a pattern at every call in a syntax that is not quite RE2.
_REPLACED = {"size": "_size", "matches": "_matches"}


class UnknownName(ValueError):
    """Its arguments: what the name should be, the name, and the valid ones."""


class Read(NamedTuple):
    """A path below `event`: its value or, inside `has`, whether it has one."""

    path: tuple[str, ...]
    tests: bool = False


class Part:
    """A program with no comprehension in it."""

    program: cel.Program

    def __init__(self, variable: str | None = None) -> None:
        self.variable = variable  # of the comprehension whose body this is
        self.reads: dict[Read, str] = {}  # and the variable that stands for each
        self.copies: Counter[str] = Counter()  # how often one run can copy the value of each variable
        self.functions: dict[str, None] = {}  # the names that it calls
        self.loops: dict[str, Loop] = {}  # by the function that stands for each


class Loop(NamedTuple):
    macro: str
    bodies: list[Part]
    copies: int  # of its result


class Compiled:
    """Building one raises `ValueError`, in words for the expression's author."""

    def __init__(self, source: str, fields: Collection[str]) -> None:
        self.paths: list[tuple[str, ...]] = []  # all that it reads below `event`
        self.patterns: dict[str, Regex] = {}
        self._fields = fields
        self.main = self._part(parse(source))

    def _part(self, node: Node, variable: str | None = None) -> Part:
        part = Part(variable)
        part.program = library_program(self._text(node, part, 1))
        return part

    def _text(self, node: Node, part: Part, copies: int) -> str:
        """The node as the library is to see it. `copies` counts the nodes around it that build a value from it."""
        if (read := _read(node, part)) is not None:
            if read.path and read.path[0] not in self._fields:
                raise UnknownName("field of `event`", read.path[0], self._fields)
            self.paths.append(read.path)
            name = part.reads.setdefault(read, f"_{len(part.reads)}")
            part.copies[name] += copies
            return name
        if node.form == "name" and node.name == part.variable:
            part.copies[ITEM] += copies
            return ITEM
        if node.form == "name" and node.name not in _TYPES:
            raise UnknownName("variable", node.name, ["event"])
        parts = list(node.parts)
        if node.form in _FUNCTIONS:
            self._check_call(node)
            if node.name in _COMPREHENSIONS:
                return self._loop(node, part, copies)
            name = parts[parts.index(node.name)] = _REPLACED.get(node.name, node.name)
            part.functions[name] = None
        if node.form not in ("operator", "group") or node.name == "+":
            copies += 1
        # Not a generator, whose frames would halve the depth that Python's stack allows.
        for index, piece in enumerate(parts):
            if isinstance(piece, Node):
                parts[index] = self._text(piece, part, copies)
        text = " ".join(map(str, parts))
        if (node.form, node.name) == ("call", "timestamp"):
            part.functions["_utc"] = None  # the library keeps the written offset, so the event could choose the hour
            return f"_utc ( {text} )"
        return text

    def _check_call(self, node: Node) -> None:
        name, known = node.name, _FUNCTIONS[node.form]
        given = len(node.children) - (node.form == "method")
        if name not in known:
            raise UnknownName("function" if node.form == "call" else "method", name, known)
        if name in _DATE_PARTS and given == 1:
            raise ValueError(f"`{name}` takes no time zone, since machines differ in their tables of zones")
        if given not in known[name]:
            raise ValueError(f"`{name}` takes {' or '.join(map(str, known[name]))} argument(s), not {given}")
        if name == "matches" and (pattern := _text_literal(node.children[1])) is not None:
            self.patterns[pattern] = compile_regex(pattern)

    def _loop(self, node: Node, part: Part, copies: int) -> str:
        if part.variable is not None:
            raise ValueError(f"a comprehension (`{node.name}`) may not stand within another")
        items, variable, *bodies = node.children
        receiver, name = self._text(items, part, 1), f"_loop{len(part.loops)}"
        part.loops[name] = Loop(node.name, [self._part(body, variable.bare.name) for body in bodies], copies)
        return f"{receiver} . {name} ( )"


def _read(node: Node, part: Part) -> Read | None:
    """What the node reads, if it is `event` with only literal steps after it, or `has` of that."""
    tests = node.form == "call" and node.name == "has" and len(node.children) == 1
    node, steps = (node.children[0] if tests else node).bare, []
    while node.form in ("select", "index"):
        step = node.name if node.form == "select" else _text_literal(node.children[1])
        if step is None:
            return None
        steps.append(step)
        node = node.children[0].bare
    is_event = node.form == "name" and node.name == "event" and part.variable != "event"
    return Read(tuple(reversed(steps)), tests) if is_event else None


def _text_literal(node: Node) -> str | None:
    value = cel.evaluate(node.bare.name) if node.bare.form == "literal" else None
    return value if type(value) is str else None
