"""How many places of a regex can be part-way through a match at once.

RE2 is linear in the text, but where it cannot cache its states each byte costs a step for every such place:
`a.{0,1000}c` takes ten microseconds a byte on the wrong text. This is an estimate, for a pattern that RE2 has accepted.
"""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
      (?P<words> \\Q.*?(?:\\E|\Z) | (?:(?:[^\\\[().|*+?{]|\\\W)(?![*+?{]))+ )
    | \{ (?P<least>\d+) (?:,(?P<most>\d*))? \}
    | (?P<nothing> [*+?] | \(\?[imsU-]*\) )
    | (?P<open> \( (?:\?(?:[imsU-]*:|P?<\w+>))? )
    | \[ \^? \]? (?:\[:\^?\w+:\]|\\.|[^\]])* \] | \\[pPx]\{[^}]*\} | \\. | .
    """,
    re.VERBOSE | re.DOTALL,
)
_CACHED_LITERAL = 256  # a literal needs one state for each character, and this many always fit


class _RegexPiece(NamedTuple):
    width: int
    places: int  # the width if literals too count in full, as they do once they are repeated
    is_literal: bool = False


def width(pattern: str) -> int:
    groups: list[list[list[_RegexPiece]]] = [[[]]]  # the open ones: each a list of branches
    for token in _TOKEN.finditer(pattern):
        text, branch = token[0], groups[-1][-1]
        if token["words"]:
            is_short = len(text) <= _CACHED_LITERAL
            branch.append(_RegexPiece(1 if is_short else len(text), len(text), is_short))
        elif token["least"] and branch:
            places = branch.pop().places * max(1, int(token["most"] or token["least"]))
            branch.append(_RegexPiece(places, places))
        elif token["open"]:
            groups.append([[]])
        elif text == ")" and len(groups) > 1:
            closed = groups.pop()
            groups[-1][-1].append(_either(closed))
        elif text == "|":
            groups[-1].append([])
        elif not token["nothing"]:
            branch.append(_RegexPiece(1, 1))
    return max(1, sum(_either(group).width for group in groups))


def _either(branches: list[list[_RegexPiece]]) -> _RegexPiece:
    """The branches that are plain words count as one, so a list of them may be of any length."""
    others = [branch for branch in branches if len(branch) != 1 or not branch[0].is_literal]
    total = sum(piece.width for branch in others for piece in branch) + (len(others) < len(branches))
    return _RegexPiece(total, sum(piece.places for branch in branches for piece in branch))
