"""What a `git` command does, where that depends on its operands. Every kind that cares filters these."""

import re
from typing import Literal, NamedTuple

from stoplog.calls.shell.git import GitCall
from stoplog.calls.shell.syntax import UNKNOWN, Word

_FILE_LIKE = re.compile(r"\.\.?|.*(?:[*?\[].*|/|\.[A-Za-z]+)|:/|\./.*", re.DOTALL)
_WORKTREE_PATH = {"add": 1, "remove": 1, "move": 2}  # its index among the operands


class PushedRef(NamedTuple):
    word: Word
    branch: str  # on the remote, as it is written
    does: Literal["update", "overwrite", "delete"]


class Push(NamedTuple):
    remotes: list[Word]  # one, or none for the branch's own
    refs: list[PushedRef]
    forces: bool
    deletes: bool
    has_lease: bool  # and no other force, which would override it


class Discard(NamedTuple):
    """Uncommitted changes that are thrown away."""

    paths: list[Word] | None = None  # those that go back to what git has; None if more or other things may be lost
    may_be_branch: bool = False  # as the one word after a bare `git checkout` may
    only: list[Word] | None = None  # without `paths`: those that it takes from another commit, if it names them

    @property
    def looks_like_file(self) -> bool:
        return all(_FILE_LIKE.fullmatch(word.text) for word in self.paths or ())


def push_of(call: GitCall) -> Push:
    """A fetch or a clone names its remote in the same way."""
    given = call.given
    is_plain = given.has("-f") or given.has_prefix_of("--force")
    forces = is_plain or given.has_prefix_of("--force-with-lease")
    deletes, refs = given.has("-d") or given.has_prefix_of("--delete"), []
    for word in given.operands[1:]:  # an operand takes the place of `--repo`
        source, colon, destination = word.text.removeprefix("+").partition(":")
        if deletes or (colon and not source):
            refs.append(PushedRef(word, destination if colon else source, "delete"))
        else:
            is_forced = forces or word.text.startswith("+")
            refs.append(PushedRef(word, destination if colon else source, "overwrite" if is_forced else "update"))
    has_lease = forces and not is_plain and not any(ref.word.text.startswith("+") for ref in refs)
    return Push(given.operands[:1] or given.values("--repo")[-1:], refs, forces, deletes, has_lease)


def discard_of(call: GitCall) -> Discard | None:
    """Of `checkout` and `restore`."""
    given, words = call.given, call.arguments
    if call.subcommand == "restore":
        is_staged = given.has("-S") or given.has_prefix_of("--staged")
        if is_staged and not (given.has("-W") or given.has_prefix_of("--worktree")):
            return None
        if not given.options:
            return Discard(given.operands)
        return Discard(only=None if given.has_prefix_of("--pathspec-from-file") else given.operands)
    if call.subcommand != "checkout":
        return None
    ends_options = any(word.text == "--" for word in words[:-1])
    if ends_options and words[0].text == "--":
        return Discard(given.operands)
    if given.operands[1:] and given.operands[0].text == "HEAD" and not given.options:
        return Discard(given.operands[1:])
    is_forced = given.has("-f", "-p", "--ours", "--theirs", "--patch")
    is_forced = is_forced or given.has_prefix_of("--force") or given.has_prefix_of("--pathspec-from-file")
    if is_forced or ends_options or (len(given.operands) > 1 and not given.has("-b", "-B")):
        return Discard(only=given.operands[1:] if not given.options else None)
    if given.operands and not given.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
        return Discard(given.operands, may_be_branch=True)
    return None


def worktree_of(call: GitCall) -> tuple[str, Word] | None:
    """What is done to a worktree, and its path afterwards."""
    operands = call.given.operands if call.subcommand == "worktree" else []
    if not operands or not (index := _WORKTREE_PATH.get(operands[0].text)):
        return None
    return operands[0].text, operands[index] if index < len(operands) else UNKNOWN


def new_repository_of(call: GitCall) -> Word | None:
    if worktree := worktree_of(call):
        return worktree[1] if worktree[0] == "add" else None
    if call.subcommand not in ("clone", "init"):
        return None
    operands = call.given.operands
    if call.subcommand == "init":
        return operands[0] if operands else Word(".")
    if len(operands) == 1 and not operands[0].marked:
        return Word(re.split("[/:]", operands[0].text.rstrip("/"))[-1].removesuffix(".git"))
    return operands[1] if operands[1:] else None
