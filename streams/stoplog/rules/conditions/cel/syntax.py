"""The syntax tree of a CEL expression. The library checks the text, and does not show its own tree."""

import re
from collections.abc import Sequence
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


class CelNode:
    """`name` is its field, function, operator or text. `children` are in the order written."""

    def __init__(self, form: Form, name: str, children: "Sequence[CelNode]" = ()) -> None:
        self.form, self.name, self.children = form, name, children
        self.start = self.end = self.name_at = 0  # places in the source
        self.depth: int = 1 + max((child.depth for child in self.children), default=0)
        if self.depth > DEPTH + (form == "group"):
            raise ValueError(f"the expression is nested more than {DEPTH} levels deep")
        self.depth -= form == "group"

    @property
    def bare(self) -> "CelNode":
        """Without the parentheses around it."""
        return self.children[0].bare if self.form == "group" else self


def parse(source: str) -> CelNode:
    """Raises `ValueError`, in words for the expression's author."""
    try:
        cel.compile(source)
    except ValueError as error:
        message = str(error).removeprefix(f"Failed to parse expression '{source}'")
    else:
        return _Parser(source).expression()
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

    def _placed(self, node: CelNode, start: int, name_at: int | None = None) -> CelNode:
        node.start, node.end, node.name_at = start, self._spans[len(self._left)][1], name_at or start
        return node

    def expression(self, lowest: int = 0) -> CelNode:
        node = self._unary()
        while _PRECEDENCE.get(self._left[-1], -1) >= lowest:
            operator = self._left.pop()
            if operator == "?":
                then, _, otherwise = self.expression(), self._left.pop(), self.expression()
                rest = [then, otherwise]
            else:
                rest = [self.expression(_PRECEDENCE[operator] + 1)]
            node = self._placed(CelNode("operator", operator, [node, *rest]), node.start)
        return node

    def _unary(self) -> CelNode:
        signs = []
        while self._left[-1] in ("!", "-"):
            signs.append((self._next_at, self._left.pop()))
        start = self._next_at
        node = self._placed(self._primary(), start)
        while self._left[-1] in (".", "[", "{"):
            name_at = self._spans[max(len(self._left) - 2, 0)][0]
            node = self._placed(self._member(node), start, name_at)
        for start, sign in reversed(signs):
            node = self._placed(CelNode("operator", sign, [node]), start)
        return node

    def _primary(self) -> CelNode:
        if self._left[-1] in _BRACKETED:
            return CelNode(_BRACKETED[self._left[-1]], "", self._bracketed())
        token = self._left.pop()
        if token == ".":  # names the root scope, which is the only one
            token = self._left.pop()
        if not token.isidentifier() or token in ("true", "false", "null"):
            return CelNode("literal", token)
        if self._left[-1] == "(":
            return CelNode("call", token, self._bracketed())
        return CelNode("name", token)

    def _member(self, owner: CelNode) -> CelNode:
        if self._left[-1] == "{":
            raise ValueError("there are no message types to construct")
        if self._left[-1] == "[":
            return CelNode("index", "", [owner, *self._bracketed()])
        _, name = self._left.pop(), self._left.pop()
        if self._left[-1] == "(":
            return CelNode("method", name, [owner, *self._bracketed()])
        return CelNode("select", name, [owner])

    def _bracketed(self) -> list[CelNode]:
        closer, children = _CLOSERS[self._left.pop()], []
        while self._left[-1] != closer:
            if self._left[-1] in (",", ":"):
                self._left.pop()
            else:
                children.append(self.expression())
        self._left.pop()
        return children
