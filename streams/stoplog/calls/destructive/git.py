"""Effects of the `git` commands whose harm depends on their operands. The others are rows in `programs/git.yaml`."""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from stoplog.calls.destructive.effects import HOLE, Effect, Harm, Make, Restore, joined
from stoplog.calls.destructive.values import Variables
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.git import GitCall
from stoplog.calls.shell.git_changes import Push, discard_of, new_repository_of, push_of, worktree_of
from stoplog.calls.shell.syntax import UNKNOWN

STASH_FIRST = "would throw away uncommitted changes. Keep them with `git stash` first."
LOST = "Commits that others rely on could be lost for good. Push to a new branch instead."

_SWITCHES = ("checkout", "switch", "rebase", "branch", "symbolic-ref", "stash", "bisect", "config", "remote")
_MOVES_GIT = ("GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_COMMON_DIR=", "GIT_CONFIG")
_MANY_REFS = ("--all", "--branches", "--mirror", "--prune", "--tags")


def git_effects(call: GitCall, directory: str, protected: Container[str]) -> Iterator[Effect]:
    command = f"git {call.subcommand}"
    if call.subcommand == "push" and not call.given.has("-n"):
        yield from _push(call, directory, protected)
    elif (discard := discard_of(call)) is not None:
        if discard.paths is None:
            named = [HOLE if word.marked else joined(directory, word.text) for word in discard.only or ()]
            yield Harm("git", command, STASH_FIRST, directory, loses="worktree", restores=tuple(named))
        for word in discard.paths or ():
            if discard.may_be_branch:
                yield Restore(command, joined(directory, word.text), discard.looks_like_file, directory, True)
            else:
                yield Restore(command, HOLE if word.marked else joined(directory, word.text), None, directory, True)
    elif (made := new_repository_of(call)) and not made.marked:
        yield Make(joined(directory, made.text), is_repository=True)


def removed_worktree(call: GitCall, variables: Variables, directory: str) -> str | None:
    """Only its own changes are lost with it. A bare name may stand for a worktree anywhere."""
    does, word = worktree_of(call) or ("", UNKNOWN)
    if does != "remove" or not (word.marked or "/" in word.text):
        return None
    return variables.one_path(word, directory)


def may_switch(command: Command) -> bool:
    """Whether another branch may be checked out afterwards, or a bare `git push` may go elsewhere."""
    if command.git is None:
        is_script = bool(command.words) and ("/" in command.words[0].text or command.name in ("sh", "bash", "source"))
        return is_script or any(word.text in ("checkout", "co") for word in command.arguments[:2])
    subcommand = command.git.subcommand
    return subcommand in _SWITCHES and (subcommand != "rebase" or len(command.git.given.operands) > 1)


def is_redirected(call: GitCall, settings: list[str]) -> bool:
    """Whether an option or a variable may point git at other files or branches than those of its directory."""
    configured = (word.text.lower() for word in call.before.values("-c", "--config-env"))
    return (
        call.before.has("--git-dir", "--work-tree")
        or any(each.startswith(("core.worktree", "push.", "remote.", "branch.")) for each in configured)
        or any(each.startswith(_MOVES_GIT) for each in settings)
    )


def in_unknown_repository(effect: Effect) -> Effect:
    if type(effect) is Harm:
        return replace(effect, loses=None, restores=(), lease=None)
    return replace(effect, is_sure=False) if type(effect) is Restore else effect


def on_unknown_branch(effect: Effect) -> Effect:
    return replace(effect, lease=None) if type(effect) is Harm and effect.lease and not effect.lease[1] else effect


def _leased(push: Push, call: GitCall) -> list[str]:
    """The branches of a push that only overwrites known branches, each under a lease. "" is the current one."""
    if not push.has_lease or push.deletes or any(map(call.given.has_prefix_of, _MANY_REFS)):
        return []
    branches = []
    for word, written, does in push.refs:
        branch = written.removeprefix("refs/").removeprefix("heads/")
        is_other = written.startswith(("refs/", "tags/")) and not written.startswith("refs/heads/")
        if does == "delete" or word.marked or is_other or not branch or "*" in branch or word.text == "tag":
            return []
        branches.append("" if branch in ("HEAD", "@") else branch)
    return [] if any(word.marked for word in push.remotes) else branches or [""]


def _push(call: GitCall, directory: str, protected: Container[str]) -> Iterator[Harm]:
    push, given = push_of(call), call.given
    leases = [(directory, branch) for branch in _leased(push, call)]
    for number, (word, written, does) in enumerate(push.refs):
        branch = written.removeprefix("refs/").removeprefix("heads/")
        if does != "update":
            is_protected = branch in protected or branch == "*"
            yield Harm(
                "ruin" if is_protected else "git",
                f"git push {'--force ' * push.forces}{'--delete ' * push.deletes}{word.text}",
                f"would {does} a {'protected ' * is_protected}branch on the remote. {LOST}",
                lease=leases[number] if leases and not is_protected else None,
            )
        elif branch in protected:
            advice = "Push to another, and open a pull request."
            yield Harm("publish", f"git push {word.text}", f"would change a protected branch. {advice}")
    if push.forces or push.deletes or given.has_prefix_of("--mirror") or given.has("--prune"):
        yield Harm(
            "ruin" if push.forces and given.has("--all", "--branches") else "git",
            "git push",
            f"would overwrite or delete branches on the remote. {LOST}",
            lease=leases[0] if leases else None,
        )
