"""Interpreters, and whether one is given its program inline or on its input."""

import re
from itertools import takewhile
from typing import NamedTuple

from stoplog.calls.shell.command import Command
from stoplog.calls.shell.options import Arguments, Option, Syntax
from stoplog.calls.shell.programs import syntax_of

_PYTHON = re.compile(r"python[0-9][\w.]*")
AWKS = frozenset({"awk", "gawk", "mawk", "nawk"})
_AWK_REDIRECTION = re.compile(r"""> *+["'/$~]""")


class _Interpreter(NamedTuple):
    code_options: tuple[str, ...]
    syntax: Syntax | None = Syntax(in_order=True)  # None if options are whole words in any case


_INTERPRETERS = {
    "python": _Interpreter(("-c",), syntax_of("python")),
    "perl": _Interpreter(("-e", "-E"), Syntax("-I -M", in_order=True)),
    "ruby": _Interpreter(("-e",), Syntax("-I -r", in_order=True)),
    "php": _Interpreter(("-r",), Syntax("-d", in_order=True)),
    **dict.fromkeys(("lua", "rscript", "osascript", "elixir", "julia", "groovy"), _Interpreter(("-e",))),
    **dict.fromkeys(
        ("node", "nodejs", "bun"),
        _Interpreter(("-e", "--eval", "-p", "--print"), syntax_of("node")),
    ),
    **dict.fromkeys(("pwsh", "powershell"), _Interpreter(("-c", "-e", "-command", "-encodedcommand"), None)),
}


def reads_program_from_input(command: Command) -> bool:
    """Whether it is an interpreter that runs what a pipe, heredoc or here-string gives it."""
    interpreter = _interpreter(command.name)
    if interpreter is None or not command.place.has_input:
        return False
    arguments = _arguments(interpreter, command)
    names_program = bool(arguments.operands) and arguments.operands[0].text != "-"
    return not (names_program or arguments.has("-m", *interpreter.code_options))


def is_inline_code(command: Command) -> bool:
    """Whether it runs a program that is part of the command, and so may write anywhere."""
    if command.name in AWKS:
        return any(_AWK_REDIRECTION.search(word.text.partition("print")[2]) for word in command.arguments)
    if command.name == "deno":
        return next((word.text for word in command.arguments if not word.text.startswith("-")), "") == "eval"
    interpreter = _interpreter(command.name)
    if interpreter is None:
        return False
    return _arguments(interpreter, command).has(*interpreter.code_options) or reads_program_from_input(command)


def _interpreter(name: str) -> _Interpreter | None:
    return _INTERPRETERS.get("python" if _PYTHON.fullmatch(name) else name)


def _arguments(interpreter: _Interpreter, command: Command) -> Arguments:
    words = command.arguments
    if interpreter.syntax is not None:
        return interpreter.syntax.parse(words)
    leading = list(takewhile(lambda word: len(word.text) > 1 and word.text[0] == "-", words))
    return Arguments([Option(word.text.lower()) for word in leading], words[len(leading) :])
