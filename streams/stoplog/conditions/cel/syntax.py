"""The syntax tree of a CEL expression, which the library does not show. The library must have accepted the text."""

import re
from typing import Literal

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
    return _Parser(source).expression()


class _Parser:
    def __init__(self, source: str) -> None:
        self._left = ["", *reversed([token for token in _TOKEN.findall(source) if token])]

    def expression(self, lowest: int = 0) -> Node:
        node = self._unary()
        while _PRECEDENCE.get(self._left[-1], -1) >= lowest:
            operator = self._left.pop()
            if operator == "?":
                rest: list[str | Node] = [self.expression(), self._left.pop(), self.expression()]
            else:
                rest = [self.expression(_PRECEDENCE[operator] + 1)]
            node = Node("operator", operator, [node, operator, *rest])
        return node

    def _unary(self) -> Node:
        signs = []
        while self._left[-1] in ("!", "-"):
            signs.append(self._left.pop())
        node = self._primary()
        while self._left[-1] in (".", "[", "{"):
            node = self._member(node)
        for sign in reversed(signs):
            node = Node("operator", sign, [sign, node])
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
