"""Whether a command that cannot be read has a word in it that speaks of harm."""

import re

from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.rows import Words, built_in, names
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.programs import program_name
from stoplog.calls.tool_names import words_of

_PROGRAM = re.compile(r"[\w-]+")
_WORD = re.compile(r"""[^\s'"`;|&()<>\\]+""")
_STARTING_SHELL = re.compile(r"\A\S{0,20}sh -l?c ")
_MOST_PROGRAMS = 40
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
    """For a text that is not valid bash. A program with rows counts only if the words after it fit one."""
    words = _WORD.findall(_STARTING_SHELL.sub("", text, 1))
    programs = list(map(program_name, words))
    if not _DELETERS.isdisjoint(_PROGRAM.findall(" ".join(words).lower())):
        return True
    known = (built_in(), rulebook.own)
    starts = [
        at for at, name in enumerate(programs) if name not in _ALSO_ENGLISH and any(name in e.rows for e in known)
    ]
    for at in starts[:_MOST_PROGRAMS]:
        following = Words(words[at + 1 : at + 33])
        if any(any(each.matching(programs[at], following)) for each in known) or (
            programs[at] == "git" and following.has("push|checkout|restore")
        ):
            return True
    return len(starts) > _MOST_PROGRAMS
