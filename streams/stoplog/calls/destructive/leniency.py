"""Whether a command that cannot be read has a word in it that speaks of harm."""

import re

from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.rows import built_in, names
from stoplog.calls.shell.command import Command
from stoplog.calls.tool_names import words_of

_PROGRAM = re.compile(r"[\w-]+")
_RISKY_ARGUMENT = re.compile(r"-[a-zA-Z]{0,3}[rRf][a-zA-Z]{0,3}|-[ce]|/\*?|~/?|\.\.?/?|\*|.*/dev/.*")
_ALSO_ENGLISH = frozenset({"at", "run", "format", "init", "pass", "setup", "service", "console", "k", "np"})
_DELETERS = frozenset(
    {"rm", "rimraf", "shred", "dd", "mkfs", "truncate", "unlink", "eval", "sh", "bash", "psql", "mysql"}
)
_DELETERS |= {"remove-item", "ri", "rd", "rmdir", "del", "erase", "-delete", "iex", "invoke-expression", "rmtree"}


def has_harmless_arguments(command: Command) -> bool:
    """For a program in a variable. With no argument, the variable may hold a whole command."""
    texts, first = [word.text for word in command.arguments], command.words[0]
    harmful, known = names().harmful_words, built_in().rows
    return (
        bool(texts)
        and not first.scripts
        and not any(word.marked == first.marked or word.text in ("$@", "$*") for word in command.arguments)
        and not any(_RISKY_ARGUMENT.fullmatch(text) or text in known or text in _DELETERS for text in texts)
        and not any(word in harmful for text in texts for word in words_of(text))
    )


def names_harmful_program(text: str, rulebook: Rulebook) -> bool:
    """For a text that is not valid bash."""
    words = set(_PROGRAM.findall(text.lower())) - _ALSO_ENGLISH
    return not all(map(words.isdisjoint, (_DELETERS, built_in().rows, rulebook.own.rows)))
