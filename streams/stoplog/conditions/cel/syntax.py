"""The syntax tree of a CEL expression. The library checks the text, and does not show its own tree."""

import re
from typing import Literal

import cel

DEPTH = 128

Form = Literal["literal", "name", "group", "list", "map", "select", "index", "call", "method", "operator"]

_TOKEN = re.compile(
    r"""
      //[^\n]*
    | ( [bB]?[rR] (?: '''.*?''' | "{3}.*?"{3} | '[^']*' | "[^"]*" )
      | [bB]? (?: '''(?:\\.|[^\\])*?''' | "{3}(?:\\.|[^\\])*?"{3} | '(?:\\.|[^\\'])*' | "(?:\\.|[^\\"])*" )
      | 0x[0-9a-fA-F]+[uU]? | (?:\d*\.)?\d+ (?:[eE][-+]?\d+)? [uU]?
      | \w+ | [=!<>]= | && | \|\| | \S )
    """,
    re.VERBOSE | re.DOTALL,
)
_LEVELS = ("?", "||", "&&", "== != < <= > >= in", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BRACKETED: dict[str, Form] = {"(": "group", "[": "list", "{": "map"}


class Node:
    """`parts` are its tokens and children in the order written. `name` is its field, function, operator or text."""

    def __init__(self, form: Form, name: str, parts: "list[str | Node]") -> None:
        self.form, self.name, self.parts = form, name, parts
        self.start = self.end = self.name_at = 0  # places in the source
        self.children = [part for part in parts if isinstance(part, Node)]
        self.depth: int = 1 + max((child.depth for child in self.children), default=0)
        if self.depth > DEPTH + (form == "group"):
            raise ValueError(f"the expression is nested more than {DEPTH} levels deep")
        self.depth -= form == "group"

    @property
    def bare(self) -> "Node":
        """Without the parentheses around it."""
        return self.children[0].bare if self.form == "group" else self


def parse(source: str) -> Node:
    """Raises `ValueError`, in words for the expression's author."""
    library_program(source)
    return _Parser(source).expression()


def library_program(source: str) -> cel.Program:
    try:
        return cel.compile(source)
    except ValueError as error:
        message = str(error).removeprefix(f"Failed to parse expression '{source}'")
    if "Recursion limit" in message:
        raise ValueError("the expression has too many brackets or conditionals one inside another")
    found = re.search(r"<input>:(\d+):(-?\d+): (?:Syntax error: )?(.*?)(?: expecting .*)?$", message, re.MULTILINE)
    raise ValueError("not valid CEL" + (f" at {found[1]}:{found[2]}: {found[3][:100]}" if found else ""))


class _Parser:
    def __init__(self, source: str) -> None:
        found = [token for token in _TOKEN.finditer(source) if token[1]][::-1]
        self._left, self._spans = ["", *(token[1] for token in found)], [(0, 0), *(token.span() for token in found)]

    @property
    def _next_at(self) -> int:
        return self._spans[len(self._left) - 1][0]

    def _placed(self, node: Node, start: int, name_at: int | None = None) -> Node:
        node.start, node.end, node.name_at = start, self._spans[len(self._left)][1], name_at or start
        return node

    def expression(self, lowest: int = 0) -> Node:
        node = self._unary()
        while _PRECEDENCE.get(self._left[-1], -1) >= lowest:
            operator = self._left.pop()
            if operator == "?":
                rest: list[str | Node] = [self.expression(), self._left.pop(), self.expression()]
            else:
                rest = [self.expression(_PRECEDENCE[operator] + 1)]
            node = self._placed(Node("operator", operator, [node, operator, *rest]), node.start)
        return node

    def _unary(self) -> Node:
        signs = []
        while self._left[-1] in ("!", "-"):
            signs.append((self._next_at, self._left.pop()))
        start = self._next_at
        node = self._placed(self._primary(), start)
        while self._left[-1] in (".", "[", "{"):
            name_at = self._spans[max(len(self._left) - 2, 0)][0]
            node = self._placed(self._member(node), start, name_at)
        for start, sign in reversed(signs):
            node = self._placed(Node("operator", sign, [sign, node]), start)
        return node

    def _primary(self) -> Node:
        if self._left[-1] in _BRACKETED:
            return Node(_BRACKETED[self._left[-1]], "", self._bracketed())
        token = self._left.pop()
        if token == ".":  # names the root scope, which is the only one
            token = self._left.pop()
        if not token.isidentifier() or token in ("true", "false", "null"):
            return Node("literal", token, [token])
        if self._left[-1] == "(":
            return Node("call", token, [token, *self._bracketed()])
        return Node("name", token, [token])

    def _member(self, owner: Node) -> Node:
        if self._left[-1] == "{":
            raise ValueError("there are no message types to construct")
        if self._left[-1] == "[":
            return Node("index", "", [owner, *self._bracketed()])
        dot, name = self._left.pop(), self._left.pop()
        if self._left[-1] == "(":
            return Node("method", name, [owner, dot, name, *self._bracketed()])
        return Node("select", name, [owner, dot, name])

    def _bracketed(self) -> list[str | Node]:
        opener = self._left.pop()
        parts: list[str | Node] = [opener]
        while self._left[-1] != _CLOSERS[opener]:
            parts.append(self._left.pop() if self._left[-1] in (",", ":") else self.expression())
        return [*parts, self._left.pop()]
