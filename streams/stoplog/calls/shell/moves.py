"""Commands that change the working directory, or add, move or remove a git worktree."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stoplog.calls.shell.command import CHANGES_DIRECTORY, Command
from stoplog.calls.shell.git_changes import worktree_of
from stoplog.calls.shell.options import FLAGS_ONLY
from stoplog.calls.shell.syntax import UNKNOWN, Word

_FROM_STACK = re.compile(r"-|[+-][0-9]+")


class Move(NamedTuple):
    by: str
    destination: Word


def directory_changes(command: Command) -> Iterator[Move]:
    for wrapper, directory in command.directories:
        yield Move(wrapper, directory)
    if command.name in CHANGES_DIRECTORY:
        operands = FLAGS_ONLY.parse(command.arguments).operands
        from_stack = command.name == "popd" or any(_FROM_STACK.fullmatch(word.text) for word in command.arguments)
        yield Move(command.name, operands[0] if operands and not from_stack else UNKNOWN)
    elif command.git is not None:
        for option in command.git.before.options:
            if option.name in ("-C", "--work-tree", "--git-dir"):
                yield Move(f"git {option.name}", option.value or UNKNOWN)


def worktree_changes(command: Command) -> Iterator[Move]:
    if command.git is not None and (worktree := worktree_of(command.git)):
        yield Move(f"git worktree {worktree[0]}", worktree[1])
