"""The `git` commands whose harm depends on their operands. The others are rows in `programs/git.yaml`."""

import re
from collections.abc import Container, Iterator

from stoplog.toolcalls.destructive.effects import HOLE, Effect, Harm, Make, Restore, joined
from stoplog.toolcalls.shell.options import Arguments, Syntax
from stoplog.toolcalls.shell.syntax import Word

STASH_FIRST = "would throw away uncommitted changes. Keep them with `git stash` first."

_PUSH = Syntax("-o --push-option --repo --receive-pack --exec")
_CHECKOUT = Syntax("-b -B --orphan --conflict --pathspec-from-file")
_RESTORE = Syntax("-s --source --conflict -U --unified --inter-hunk-context --pathspec-from-file")
_CLONE = Syntax("-b -o -c -j --branch --origin --depth --config --reference --filter --template --jobs")
_FILE_LIKE = re.compile(r"\.\.?|.*(?:[*?\[].*|/|\.[A-Za-z]+)|:/|\./.*", re.DOTALL)


def git_effects(subcommand: str, words: list[Word], directory: str, protected: Container[str]) -> Iterator[Effect]:
    command = f"git {subcommand}"
    if subcommand == "push":
        yield from _push(_PUSH.parse(words), protected)
    elif subcommand == "checkout":
        given = _CHECKOUT.parse(words)
        ends_options = any(word.text == "--" for word in words[:-1])
        is_forced = given.has("-f", "-p", "--ours", "--theirs", "--patch")
        is_forced = is_forced or given.has_prefix_of("--force") or given.has_prefix_of("--pathspec-from-file")
        only_names_files = ends_options and words[0].text == "--"
        if only_names_files or (given.operands[1:] and given.operands[0].text == "HEAD" and not given.options):
            yield from _restoring(command, given.operands[not only_names_files :], directory)
        elif is_forced or ends_options or (len(given.operands) > 1 and not given.has("-b", "-B")):
            yield Harm("git", command, STASH_FIRST, directory)
        elif given.operands and not given.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
            name = given.operands[0].text
            yield Restore(command, joined(directory, name), _FILE_LIKE.fullmatch(name) is not None, directory)
    elif subcommand == "restore":
        given = _RESTORE.parse(words)
        only_unstages = (given.has("-S") or given.has_prefix_of("--staged")) and not (
            given.has("-W") or given.has_prefix_of("--worktree")
        )
        if not given.options:
            yield from _restoring(command, given.operands, directory)
        elif not only_unstages:
            yield Harm("git", command, STASH_FIRST, directory)
    elif subcommand in ("clone", "init") or [subcommand, *(word.text for word in words[:1])] == ["worktree", "add"]:
        paths = [word.text for word in _CLONE.parse(words[subcommand == "worktree" :]).operands if not word.marked]
        if subcommand == "clone" and len(_CLONE.parse(words).operands) == 1 and paths:
            paths = ["", re.split("[/:]", paths[0].rstrip("/"))[-1].removesuffix(".git")]
        for path in paths[subcommand == "clone" :][:1] or ["."] * (
            subcommand == "init" and not any(w.marked for w in words)
        ):
            yield Make(joined(directory, path), is_repository=True)


def _restoring(command: str, words: list[Word], directory: str) -> Iterator[Restore]:
    return (Restore(command, HOLE if word.marked else joined(directory, word.text), None, directory) for word in words)


def _push(given: Arguments, protected: Container[str]) -> Iterator[Harm]:
    if given.has("-n"):
        return
    forces = given.has("-f") or given.has_prefix_of("--force") or given.has_prefix_of("--force-with-lease")
    deletes = given.has("-d") or given.has_prefix_of("--delete")
    lost = "Commits that others rely on could be lost for good. Push to a new branch instead."
    for ref in (word.text for word in given.operands[not given.has("--repo") :]):
        branch = ref.removeprefix("+").rpartition(":")[2].removeprefix("refs/").removeprefix("heads/")
        does = (
            "delete"
            if deletes or ref.removeprefix("+").startswith(":")
            else "overwrite"
            if forces or ref.startswith("+")
            else ""
        )
        if does:
            is_protected = branch in protected or branch == "*"
            yield Harm(
                "ruin" if is_protected else "git",
                f"git push {'--force ' * forces}{'--delete ' * deletes}{ref}",
                f"would {does} a {'protected ' * is_protected}branch on the remote. {lost}",
            )
        elif branch in protected:
            yield Harm(
                "publish",
                f"git push {ref}",
                "would change a protected branch. Push to another, and open a pull request.",
            )
    if forces or deletes or given.has_prefix_of("--mirror") or given.has("--prune"):
        yield Harm(
            "ruin" if forces and given.has("--all", "--branches") else "git",
            "git push",
            f"would overwrite or delete branches on the remote. {lost}",
        )
