"""The command line of `cmd`, and batch files."""

import re

from stoplog.calls.shell.limits import COMMAND, TOKEN, StepBudget
from stoplog.calls.shell.syntax import UNKNOWN, Redirection, Script, Simple, Word
from stoplog.calls.windows.equivalents import as_path, check_length, from_cmd, joined, script_of, simple, variable

_TOKEN = re.compile(
    r"""(?P<end>&&|\|\||[&\r\n()]) | (?P<pipe>\|) | \d?>&\d | (?P<redirection>\d?>>?|<)
      | (?P<word>(?:"[^"\n]*+"?|\^.|[^\s&|<>()"^])++)""",
    re.VERBOSE | re.DOTALL,
)
_PIECE = re.compile(r"%(\w+)%|!(\w+)!|(%%?~?\w)|\^(.)|\"|([^%!^\"\0]+|[%!^])|(\0[\w…{}]*)", re.DOTALL)


def translate(text: str, budget: StepBudget) -> Script:
    """`text` may hold expansions that an outer shell marked."""
    check_length(text)
    pipelines: list[list[Simple]] = [[]]
    words: list[Word] = []
    redirections: list[Redirection] = []
    operator = ""
    for token in _TOKEN.finditer(text + "\n"):
        budget.spend(TOKEN)
        if token["word"] and operator:
            target = _word(token[0], budget)
            redirections.append(
                Redirection(operator, Word("/dev/null") if target.text.lower() == "nul" else as_path(target))
            )
            operator = ""
        elif token["word"]:
            words.append(_word(token[0], budget))
        elif token["redirection"]:
            operator = token[0].lstrip("0123456789")
        elif token["end"] or token["pipe"]:
            if words := _without_conditions(words):
                budget.spend(COMMAND)
                is_set = words[0].text.lower() == "set" and len(words) == 2 and "=" in words[1].text
                pipelines[-1].append(_assignment(words[1]) if is_set else simple(from_cmd(words), redirections))
            words, redirections = [], []
            if token["end"] and pipelines[-1]:
                pipelines.append([])
    return script_of(pipelines)


def _assignment(word: Word) -> Simple:
    name = word.text.partition("=")[0]
    return Simple([], [], [], (as_path(word.after(len(name) + 1)).behind(name.lower() + "="),))


def _word(text: str, budget: StepBudget) -> Word:
    pieces = []
    for piece in _PIECE.finditer(text):
        budget.spend(1)
        if name := piece[1] or piece[2]:
            pieces.append(variable(name))
        elif piece[6]:
            pieces.append(Word(piece[6].replace("\0", "$"), piece[6]))
        else:
            pieces.append(UNKNOWN if piece[3] else Word(piece[4] or piece[5] or ""))
    return joined(pieces)


def _without_conditions(words: list[Word]) -> list[Word]:
    """What follows `if`, `do`, `else` and the like may run."""
    at = 0
    while at < len(words):
        name = words[at].text.lower().lstrip("@")
        if name in ("rem", "for") or name.startswith(":"):
            return []
        if name in ("exist", "defined", "errorlevel"):
            at += 2
        elif name in ("if", "not", "/i", "do", "else", "call", "start", "") or (at and "==" in name):
            at += 1
        else:
            return [words[at].after(1) if words[at].text[0] == "@" else words[at], *words[at + 1 :]]
    return []
