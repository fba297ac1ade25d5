"""Effects of the `git` commands whose harm depends on their operands. The others are rows in `programs/git.yaml`."""

from collections.abc import Container, Iterator

from stoplog.calls.destructive.effects import HOLE, Effect, Harm, Make, Restore, joined
from stoplog.calls.shell.git import GitCall
from stoplog.calls.shell.git_changes import discard_of, new_repository_of, push_of

STASH_FIRST = "would throw away uncommitted changes. Keep them with `git stash` first."
_LOST = "Commits that others rely on could be lost for good. Push to a new branch instead."


def git_effects(call: GitCall, directory: str, protected: Container[str]) -> Iterator[Effect]:
    command = f"git {call.subcommand}"
    if call.subcommand == "push" and not call.given.has("-n"):
        yield from _push(call, protected)
    elif (discard := discard_of(call)) is not None:
        if discard.paths is None:
            yield Harm("git", command, STASH_FIRST, directory)
        for word in discard.paths or ():
            if discard.may_be_branch:
                yield Restore(command, joined(directory, word.text), discard.looks_like_file, directory)
            else:
                yield Restore(command, HOLE if word.marked else joined(directory, word.text), None, directory)
    elif (made := new_repository_of(call)) and not made.marked:
        yield Make(joined(directory, made.text), is_repository=True)


def _push(call: GitCall, protected: Container[str]) -> Iterator[Harm]:
    push, given = push_of(call), call.given
    for word, written, does in push.refs:
        branch = written.removeprefix("refs/").removeprefix("heads/")
        if does != "update":
            is_protected = branch in protected or branch == "*"
            yield Harm(
                "ruin" if is_protected else "git",
                f"git push {'--force ' * push.forces}{'--delete ' * push.deletes}{word.text}",
                f"would {does} a {'protected ' * is_protected}branch on the remote. {_LOST}",
            )
        elif branch in protected:
            advice = "Push to another, and open a pull request."
            yield Harm("publish", f"git push {word.text}", f"would change a protected branch. {advice}")
    if push.forces or push.deletes or given.has_prefix_of("--mirror") or given.has("--prune"):
        yield Harm(
            "ruin" if push.forces and given.has("--all", "--branches") else "git",
            "git push",
            f"would overwrite or delete branches on the remote. {_LOST}",
        )
