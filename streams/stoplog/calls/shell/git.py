"""Finds the subcommand of a `git` command."""

import re

from msgspec import Struct

from stoplog.calls.shell.limits import ALIAS_CHAIN, Unreadable
from stoplog.calls.shell.options import Arguments, Syntax
from stoplog.calls.shell.programs import syntax_of
from stoplog.calls.shell.syntax import UNKNOWN, Word

_GLOBAL = Syntax("-C -c --config-env --git-dir --work-tree --namespace --exec-path", in_order=True)
_PLAIN_WORDS = re.compile(r"[\w \t@%+=:,./~^-]+")
# Git ignores an alias with the name of one of its own commands, so `-c alias.push=status push` pushes.
_NEVER_ALIASED = frozenset(
    {"branch", "checkout", "clean", "clone", "commit", "fetch", "filter-branch", "filter-repo", "ls-remote"}
    | {"pull", "push", "rebase", "reflog", "reset", "restore", "stash", "worktree"}
)


class GitCall(Struct, frozen=True, gc=False):
    subcommand: str  # after inline aliases; empty if there is none
    arguments: list[Word]  # the words after it
    before: Arguments  # its `options` are those before it

    @property
    def given(self) -> Arguments:
        return syntax_of(f"git {self.subcommand}").parse(self.arguments)


def git_call(words: list[Word]) -> GitCall:
    """`words` are those after `git`. Raises `Unreadable`."""
    before = _GLOBAL.parse(words)
    for _ in range(ALIAS_CHAIN + 1):
        if not before.operands:
            return GitCall("", [], before)
        subcommand, *arguments = before.operands
        if subcommand.has_expansion:
            raise Unreadable("its git subcommand comes from a variable or substitution")
        alias = _alias(subcommand.text, before) if before.options else None
        if alias is None:
            return GitCall(subcommand.text, arguments, before)
        if alias.has_expansion or not alias.text.strip() or not _PLAIN_WORDS.fullmatch(alias.text):
            raise Unreadable("its git alias is not plain words")
        replaced = _GLOBAL.parse([*map(Word, alias.text.split()), *arguments])
        before = Arguments(before.options + replaced.options, replaced.operands)
    raise Unreadable(f"its git aliases loop or form a chain of more than {ALIAS_CHAIN}")


def _alias(name: str, before: Arguments) -> Word | None:
    if name in _NEVER_ALIASED:
        return None
    key = f"alias.{name.lower()}="
    for option in reversed(before.options):
        if option.name in ("-c", "--config-env") and option.value and option.value.text[: len(key)].lower() == key:
            return option.value.after(len(key)) if option.name == "-c" else UNKNOWN
    return None
