"""A reason with CEL between braces."""

import re

from stoplog.rules.conditions.cel.compiling import Formula
from stoplog.rules.conditions.operations import as_text
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Environment, Needs
from stoplog.rules.questions import RuleFailure
from stoplog.rules.reason import Reason, listed, unquoted
from stoplog.rules.validation import InvalidPolicy, Problem

_CODE = r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|[^{}"'])"""
_PIECE = re.compile(rf"\{{\{{|\}}\}}|\{{((?:{_CODE}|\{{{_CODE}*+\}})*+)\}}|[^{{}}]+|.", re.DOTALL)
_LONGEST_VALUE = 200


class Template:
    """Building one raises `InvalidPolicy`."""

    def __init__(self, text: str, environment: Environment) -> None:
        self._pieces: list[str | Formula] = []
        self.needs = Needs()
        for piece in _PIECE.finditer(text):
            if piece[1] is not None:
                self._pieces.append(expression := Formula(piece[1], environment))
                self.needs |= expression.needs
            elif piece[0] == "{":
                raise InvalidPolicy(
                    [Problem((), f"the `{{` at column {piece.start() + 1} is not closed; `{{{{` is a brace")]
                )
            else:
                self._pieces.append(piece[0][0] if piece[0] in ("{{", "}}") else piece[0])

    def filled(self, context: RuleContext) -> Reason:
        return listed([piece if isinstance(piece, str) else _shown(piece, context) for piece in self._pieces], "")


def _shown(expression: Formula, context: RuleContext) -> Reason | str:
    try:
        return unquoted(as_text(expression.value(context)), _LONGEST_VALUE)
    except (RuleFailure, TypeError, ValueError):
        return "?"
