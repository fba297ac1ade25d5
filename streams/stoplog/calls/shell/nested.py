"""Programs that run a script in their words, or print one."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import dropwhile, takewhile

from stoplog.calls.shell.limits import CHARACTERS_PER_STEP, StepBudget
from stoplog.calls.shell.options import Syntax
from stoplog.calls.shell.programs import syntax_of
from stoplog.calls.shell.syntax import Word
from stoplog.calls.shell.wrappers import ENV, FLOCK, SPLIT_STRING

SHELLS = frozenset({"sh", "bash", "zsh", "ksh", "dash", "ash"})

_SHELL = syntax_of("sh")
_SU = Syntax("-c --command")
_WATCH = Syntax("-n --interval", in_order=True)
_LEADING = Syntax(in_order=True)
_FIND_ACTIONS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_ECHO_OPTION = re.compile(r"-[neE]+")
_PASSING_FORMAT = re.compile(r"(?:%[sb]|\\[nrtvf]|\s)*+")


def _joined(words: list[Word]) -> str:
    return " ".join([word.code for word in words])


def _shell(words: list[Word]) -> list[str]:
    arguments = _SHELL.parse(words)
    return [word.code for word in arguments.operands[:1]] if arguments.has("-c", "+c") else []


def _su(words: list[Word]) -> list[str]:
    return [word.code for word in _SU.parse(words).values("-c", "--command")]


def _env(words: list[Word]) -> list[str]:
    # The string may hold more of env's options, and the words after it are not split again.
    arguments = ENV.parse(words)
    rest = [shlex.quote(word.code) for word in arguments.operands]
    return [" ".join(["env", word.code, *rest]) for word in arguments.values(*SPLIT_STRING)]


# From the words after a program's name to the scripts in them.
SCRIPTS: dict[str, Callable[[list[Word]], list[str]]] = {
    **dict.fromkeys(SHELLS, _shell),
    "su": _su,
    "runuser": _su,
    "env": _env,
    "flock": lambda words: [word.code for word in FLOCK.parse(words).operands[2:3]],
    "trap": lambda words: [word.code for word in _LEADING.parse(words).operands[:1]],
    "eval": lambda words: [_joined(words[1:] if words and words[0].text == "--" else words)],
    "watch": lambda words: [_joined(_WATCH.parse(words).operands)],
}

# From the words after a program's name to those that are its code, or name the file that holds it.
CODE: dict[str, Callable[[list[Word]], list[Word]]] = {
    **dict.fromkeys(SHELLS, lambda words: _SHELL.parse(words).operands[:1]),
    **dict.fromkeys(("source", "."), lambda words: _LEADING.parse(words).operands[:1]),
    "eval": list,
}


def _echoed(words: list[Word]) -> str:
    return _joined(list(dropwhile(lambda word: _ECHO_OPTION.fullmatch(word.text), words))).replace("\\n", "\n")


def _formatted(words: list[Word]) -> str:
    words = words[1:] if words and words[0].text == "--" else words
    if not words or not _PASSING_FORMAT.fullmatch(words[0].text):
        return _joined(words).replace("\\n", "\n")
    # The words are read as one line, and also as the format lays them out: `%s\n` makes a line of each.
    gaps = re.split("%[sb]", words[0].text)
    ends = [*gaps[1:-1], gaps[-1] + gaps[0]]
    ends = ["\n" if "\\n" in end or "\n" in end else " " if end else "" for end in ends]
    laid_out = "".join([word.code + ends[index % len(ends)] for index, word in enumerate(words[1:])]).strip()
    line = _joined(words[1:]).strip()
    return (line if laid_out == line else f"{laid_out}\n{line}").replace("\\n", "\n")


# From the words after a program's name to what it prints.
PRINTERS: dict[str, Callable[[list[Word]], str]] = {"echo": _echoed, "printf": _formatted}


def start_paths(words: list[Word]) -> list[Word]:
    """Where `find` starts, given the words after its name."""
    rest = dropwhile(lambda word: word.text in ("-H", "-L", "-P", "--"), words)
    return list(takewhile(lambda word: not word.text.startswith(("-", "(", "!")), rest)) or [Word(".")]


def find_actions(words: list[Word], budget: StepBudget) -> Iterator[list[Word]]:
    """The commands that `find` runs, with each start path in turn for `{}`."""
    rest, paths = iter(words), None
    for word in rest:
        if word.text not in _FIND_ACTIONS:
            continue
        action = list(takewhile(lambda word: word.text not in (";", "+"), rest))
        holes = sum(word.text.count("{}") for word in action)
        if not holes:
            yield action
            continue
        paths, length = paths or start_paths(words), sum(len(word.text) for word in action)
        for path in paths:
            budget.spend((length + holes * len(path.text)) // CHARACTERS_PER_STEP)
            yield [word.replacing("{}", path) for word in action]
