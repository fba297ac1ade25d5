"""Commands that a person may want to see first: pushes, rewrites of history, discards and wide permissions."""

import re
from collections.abc import Callable
from itertools import product
from typing import Literal, NamedTuple

from stoplog.text.paths import folded
from stoplog.toolcalls.shell.command import Command
from stoplog.toolcalls.shell.options import FLAGS_ONLY, Syntax
from stoplog.toolcalls.shell.syntax import Word
from stoplog.toolcalls.shell.targets import chmod_arguments

Family = Literal["push", "history", "discard", "permissions"]

_COMMIT = Syntax("-m --message -F --file -C --reuse-message -c --reedit-message --author --date")
_CLEAN = Syntax("-e --exclude")
_RESTORE = Syntax("-s --source")
_STASH = Syntax("-m --message")
_OPEN_OCTAL = re.compile(r"[+=]?[0-7]*777")
_CLAUSE = re.compile(r"([ugoa]+)([-+=].*)")
_GRANT = re.compile(r"[+=]([rwxXst]*)")


class Risk(NamedTuple):
    family: Family
    command: str
    effect: str


def _first_operand(syntax: Syntax, words: list[Word]) -> str:
    return next((word.text for word in syntax.parse(words).operands), "")


def _cleans(words: list[Word]) -> bool:
    arguments = _CLEAN.parse(words)
    return (arguments.has("-f") or arguments.has_prefix_of("--force")) and not arguments.has("-n", "--dry-run")


def _checks_out_paths(words: list[Word]) -> bool:
    has_paths = any(word.text == "--" for word in words[:-1])
    return has_paths or any(word.text and folded(word.text) == "." for word in words)


def _restores_files(words: list[Word]) -> bool:
    arguments = _RESTORE.parse(words)
    return arguments.has("-W", "--worktree") or not arguments.has("-S", "--staged")


def _forces_deletion(words: list[Word]) -> bool:
    arguments = FLAGS_ONLY.parse(words)
    return arguments.has("-D") or (arguments.has("-d", "--delete") and arguments.has("-f", "--force"))


_REWRITES = "rewrites history"
_DISCARDS = "throws away uncommitted changes"

# By subcommand: the risk, and a test of the words after it unless every form has the risk.
_GIT: dict[str, tuple[Risk, Callable[[list[Word]], bool] | None]] = {
    "push": (Risk("push", "git push", "publishes commits"), None),
    "rebase": (Risk("history", "git rebase", _REWRITES), None),
    "filter-branch": (Risk("history", "git filter-branch", _REWRITES), None),
    "filter-repo": (Risk("history", "git filter-repo", _REWRITES), None),
    "reflog": (
        Risk("history", "git reflog expire", "erases the record by which lost commits are found"),
        lambda words: _first_operand(FLAGS_ONLY, words) == "expire",
    ),
    "reset": (
        Risk("history", "git reset --hard", _DISCARDS),
        lambda words: FLAGS_ONLY.parse(words).has_prefix_of("--hard"),
    ),
    "commit": (
        Risk("history", "git commit --amend", _REWRITES),
        lambda words: _COMMIT.parse(words).has_prefix_of("--amend"),
    ),
    "clean": (Risk("discard", "git clean -f", "deletes untracked files"), _cleans),
    "checkout": (Risk("discard", "git checkout", f"{_DISCARDS} to the paths that it is given"), _checks_out_paths),
    "restore": (Risk("discard", "git restore", _DISCARDS), _restores_files),
    "stash": (
        Risk("discard", "git stash", "with `drop` or `clear` throws away stashed changes"),
        lambda words: _first_operand(_STASH, words) in ("drop", "clear"),
    ),
    "branch": (Risk("discard", "git branch -D", "deletes a branch even if it is not merged"), _forces_deletion),
}


def risk_of(command: Command) -> Risk | None:
    if command.git is not None and command.git.subcommand in _GIT:
        risk, applies = _GIT[command.git.subcommand]
        return risk if applies is None or applies(command.git.arguments) else None
    name = command.name
    if name not in ("chmod", "chown", "chgrp"):
        return None
    arguments = chmod_arguments(command.arguments)
    if arguments.has("-R") or arguments.has_prefix_of("--recursive"):
        return Risk("permissions", f"{name} -R", "changes access to a whole tree of files")
    has_mode = name == "chmod" and arguments.operands and not arguments.has("--reference")
    if has_mode and _opens_to_all(arguments.operands[0].text):
        return Risk("permissions", name, "with this mode lets every user read, write and run the file")
    return None


def _opens_to_all(mode: str) -> bool:
    granted: set[tuple[str, str]] = set()
    for clause in filter(None, map(_CLAUSE.fullmatch, set(mode.split(",")))):
        users = "ugo" if "a" in clause[1] else set(clause[1])
        granted.update(product(users, set("".join(_GRANT.findall(clause[2])))))
    return bool(_OPEN_OCTAL.fullmatch(mode)) or granted.issuperset(product("ugo", "rwx"))
