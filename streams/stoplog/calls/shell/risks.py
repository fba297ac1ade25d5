"""Commands that a person may want to see first: pushes, rewrites of history, discards and wide permissions."""

import re
from collections.abc import Callable
from itertools import product
from typing import Literal, NamedTuple

from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import changes_of
from stoplog.calls.shell.git import GitCall
from stoplog.calls.shell.git_changes import discard_of
from stoplog.text.paths import folded

RiskFamily = Literal["push", "history", "discard", "permissions"]

_OPEN_OCTAL = re.compile(r"[+=]?[0-7]*777")
_CLAUSE = re.compile(r"([ugoa]+)([-+=].*)")
_GRANT = re.compile(r"[+=]([rwxXst]*)")


class Risk(NamedTuple):
    family: RiskFamily
    command: str
    effect: str


def _starts_with(*operands: str) -> Callable[[GitCall], bool]:
    return lambda call: any(word.text in operands for word in call.given.operands[:1])


def _has(option: str) -> Callable[[GitCall], bool]:
    return lambda call: call.given.has_prefix_of(option)


def _cleans(call: GitCall) -> bool:
    given = call.given
    return (given.has("-f") or given.has_prefix_of("--force")) and not given.has("-n", "--dry-run")


def _discards(call: GitCall) -> bool:
    """With no disk to look at, a word that may be a branch counts only if it is the whole directory."""
    discard = discard_of(call)
    return discard is not None and (
        not discard.may_be_branch or any(folded(w.text) == "." for w in discard.paths or ())
    )


def _forces_deletion(call: GitCall) -> bool:
    given = call.given
    return given.has("-D") or (given.has("-d", "--delete") and given.has("-f", "--force"))


_REWRITES = "rewrites history"
_DISCARDS = "throws away uncommitted changes"

# By subcommand: the risk, and a test of the call unless every form has the risk.
_GIT: dict[str, tuple[Risk, Callable[[GitCall], bool] | None]] = {
    "push": (Risk("push", "git push", "publishes commits"), None),
    "rebase": (Risk("history", "git rebase", _REWRITES), None),
    "filter-branch": (Risk("history", "git filter-branch", _REWRITES), None),
    "filter-repo": (Risk("history", "git filter-repo", _REWRITES), None),
    "reflog": (
        Risk("history", "git reflog expire", "erases the record by which lost commits are found"),
        _starts_with("expire"),
    ),
    "reset": (Risk("history", "git reset --hard", _DISCARDS), _has("--hard")),
    "commit": (Risk("history", "git commit --amend", _REWRITES), _has("--amend")),
    "clean": (Risk("discard", "git clean -f", "deletes untracked files"), _cleans),
    "checkout": (Risk("discard", "git checkout", f"{_DISCARDS} to the paths that it is given"), _discards),
    "restore": (Risk("discard", "git restore", _DISCARDS), _discards),
    "stash": (
        Risk("discard", "git stash", "with `drop` or `clear` throws away stashed changes"),
        _starts_with("drop", "clear"),
    ),
    "branch": (Risk("discard", "git branch -D", "deletes a branch even if it is not merged"), _forces_deletion),
}


def risk_of(command: Command) -> Risk | None:
    if command.git is not None and command.git.subcommand in _GIT:
        risk, applies = _GIT[command.git.subcommand]
        return risk if applies is None or applies(command.git) else None
    for change in changes_of(command):
        if change.does == "modes of tree":
            return Risk("permissions", f"{command.name} -R", "changes access to a whole tree of files")
        if command.name == "chmod" and any(_opens_to_all(mode.text) for mode in change.sources):
            return Risk("permissions", command.name, "with this mode lets every user read, write and run the file")
    return None


def _opens_to_all(mode: str) -> bool:
    granted: set[tuple[str, str]] = set()
    for clause in filter(None, map(_CLAUSE.fullmatch, set(mode.split(",")))):
        users = "ugo" if "a" in clause[1] else set(clause[1])
        granted.update(product(users, set("".join(_GRANT.findall(clause[2])))))
    return bool(_OPEN_OCTAL.fullmatch(mode)) or granted.issuperset(product("ugo", "rwx"))
