"""What the usual programs do to files."""

import re
from collections.abc import Callable, Iterator
from posixpath import basename
from typing import NamedTuple

from msgspec.structs import replace

from stoplog.toolcalls.destructive.effects import HOLE, Copy, Delete, Effect, How, Make, Where, Write
from stoplog.toolcalls.shell.command import Command
from stoplog.toolcalls.shell.locations import is_sink
from stoplog.toolcalls.shell.nested import start_paths
from stoplog.toolcalls.shell.options import FLAGS_ONLY, Syntax, asks_for_help
from stoplog.toolcalls.shell.syntax import UNKNOWN, Word
from stoplog.toolcalls.shell.targets import INSTALL, RSYNC, chmod_arguments, own_targets

_MOVE = Syntax("-t --target-directory -S --suffix")
_REMOTE = re.compile(r"[^/:]{2,}+:")
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
# These narrow nothing, or not enough to keep a delete from taking the whole.
_NO_TESTS = {
    "-type": 1,
    "-mindepth": 1,
    "-maxdepth": 1,
    "-depth": 0,
    "-xdev": 0,
    "-print": 0,
    "-print0": 0,
    "-delete": 0,
}
_NO_TESTS |= {"-prune": 0, "(": 0, ")": 0, "-a": 0, "-o": 0, "-or": 0, "-and": 0}


class Finding(NamedTuple):
    """What a `find` hands on."""

    starts: list[Word]
    picks: tuple[str, ...] | None
    only_empty: bool


class Scene(NamedTuple):
    """One command, where it runs."""

    command: Command
    program: str
    where: Where
    paths: Callable[[Word], list[str]]
    finding: Finding | None  # whose results it is given
    text: Callable[[], str | None]  # on its input


def finding_of(words: list[Word]) -> Finding:
    starts = start_paths(words)
    rest = [word.text for word in words if not any(word is start for start in starts[:64])]
    choices: list[list[str]] = [[]]  # the names in each alternative
    is_narrowed, at = False, 0
    while at < len(rest) and not rest[at].startswith(("-exec", "-ok")):
        test, at = rest[at], at + 1
        if test in _NAME_TESTS and at < len(rest):
            if rest[at] != "*" and rest[at - 2 : at - 1] not in (["!"], ["-not"]):
                choices[-1].append(basename(rest[at].removesuffix("/*")) or HOLE)
            is_narrowed, at = is_narrowed or rest[at] != "*", at + 1
        elif test in ("-o", "-or"):
            choices = [*choices[:-1], []] if rest[at - 2 : at - 1] == ["-prune"] else [*choices, []]
        else:
            is_narrowed, at = is_narrowed or test not in _NO_TESTS, at + _NO_TESTS.get(test, 0)
    picks = tuple(name for names in choices for name in names) if all(choices) else ()
    return Finding(starts, picks if is_narrowed else None, "-empty" in rest and len(choices) == 1)


def _deleting(scene: Scene, words: list[Word], how: How) -> Iterator[Effect]:
    finding = scene.finding
    for word in words:
        is_any = word.marked.startswith(UNKNOWN.marked)  # else `find` has put a start in the place of `{}`
        if finding is not None and (is_any or any(word.text == start.text for start in finding.starts)):
            reach: How = "modes" if how == "modes" else "tree"
            for start in () if finding.only_empty else finding.starts if is_any else [word]:
                for path in scene.paths(replace(start, unquoted=start.unquoted.replace("{}", ""))):
                    yield Delete(scene.program, path, start.text, reach, scene.where, finding.picks)
        else:
            yield from (Delete(scene.program, path, word.text, how, scene.where) for path in scene.paths(word))


def _rm(scene: Scene) -> Iterator[Effect]:
    given = FLAGS_ONLY.parse(scene.command.arguments)
    is_tree = scene.program != "unlink" and (given.has("-r", "-R") or given.has_prefix_of("--recursive"))
    if not asks_for_help(scene.command.arguments):
        yield from _deleting(scene, given.operands, "tree" if is_tree or scene.program in _TREE_REMOVERS else "file")


def _find(scene: Scene) -> Iterator[Effect]:
    words = scene.command.arguments
    if any(word.text == "-delete" for word in words):
        yield from _deleting(scene._replace(finding=finding_of(words)), [UNKNOWN], "tree")


def _shred(scene: Scene) -> Iterator[Effect]:
    return _deleting(scene, Syntax("-n -s --iterations --size").parse(scene.command.arguments).operands, "shred")


def _modes(scene: Scene) -> Iterator[Effect]:
    given = chmod_arguments(scene.command.arguments)
    if given.has("-R") or given.has_prefix_of("--recursive"):
        yield from _deleting(scene, given.operands[1:], "modes")
    else:
        yield from (
            Delete(scene.program, path, word.text, "modes", scene.where, ())
            for word in given.operands[1:]
            for path in scene.paths(word)
        )


def _copying(scene: Scene, sources: list[Word], target: Word, is_into: bool, moves: bool = False) -> Iterator[Effect]:
    for path in scene.paths(target):
        if scene.where != "here":
            yield Write(scene.program, path, scene.where)
            continue
        into = (
            is_into
            or len(sources) > 1
            or target.text.endswith(("/", ".", "~"))
            or any(word.unquoted for word in sources)
        )
        for source in (each for word in sources for each in scene.paths(word)):
            yield Copy(scene.program, source, path, into, moves, scene.program == "ln")


def _copy(scene: Scene) -> Iterator[Effect]:
    given = (INSTALL if scene.program == "install" else _MOVE).parse(scene.command.arguments)
    into = given.values("-t", "--target-directory")
    sources, targets = (given.operands, into) if into else (given.operands[:-1], given.operands[-1:])
    for target in targets if sources else ():
        if not is_sink(target):
            yield from _copying(scene, sources, target, bool(into), scene.program == "mv")


def _rsync(scene: Scene) -> Iterator[Effect]:
    given = RSYNC.parse(scene.command.arguments)
    if len(given.operands) < 2 or given.has("-n", "--dry-run", "--list-only", "--help"):
        return
    *sources, target = given.operands
    if remote := _REMOTE.match(target.text):
        scene, target = scene._replace(where="elsewhere"), target.after(remote.end())
    if any(name.startswith("--del") for name in given.names):
        # Only with a source that ends in a slash is the target itself made the same as it.
        is_all = any(word.text.endswith(("/", "/.")) for word in sources) and not any(
            name.startswith(("--exclude", "--include", "--f")) or name == "-f" for name in given.names
        )
        for path in scene.paths(target) or ["~"]:
            yield Delete("rsync --delete", path, target.text, "tree", scene.where, None if is_all else ())
    yield from _copying(scene, sources, target, False, given.has("--remove-source-files"))


def _mkdir(scene: Scene) -> Iterator[Effect]:
    if scene.where == "here":
        words = (
            own_targets(scene.command)
            if scene.command.name == "mkdir"
            else FLAGS_ONLY.parse(scene.command.arguments).operands[-1:]
        )
        yield from (Make(path) for word in words for path in scene.paths(word))


def _editing(scene: Scene) -> Iterator[Effect]:
    targets = own_targets(scene.command) if scene.command.name == scene.program else []
    is_whole = scene.program == "tee" and not FLAGS_ONLY.parse(scene.command.arguments).has("-a", "--append")
    text = scene.text() if scene.program == "tee" else None
    for path in (path for word in targets if not is_sink(word) for path in scene.paths(word)):
        yield Write(scene.program, path, scene.where, text, appends=not is_whole)


def _in_place(scene: Scene) -> Iterator[Effect]:
    """Editors, and interpreters with `-i`. Which operand is a file is not known, so each is taken for one."""
    given = FLAGS_ONLY.parse(scene.command.arguments)
    if scene.program in _EDITORS or given.has("-i", "--in-place", "--inplace"):
        yield from (
            Write(scene.program, path, scene.where, appends=True)
            for word in given.operands
            for path in scene.paths(word)
        )


def _fetch(scene: Scene) -> Iterator[Effect]:
    words, is_curl = scene.command.arguments, scene.program == "curl"
    given = Syntax("-o --output" if is_curl else "-O --output-document -P --directory-prefix").parse(words)
    targets = given.values("-o", "--output") if is_curl else given.values("-O", "--output-document")
    if not targets and (not is_curl or given.has("-O", "--remote-name")):
        folder = "".join(word.text + "/" for word in given.values("-P", "--directory-prefix"))
        targets = [Word(folder + basename(word.text.partition("?")[0])) for word in given.operands if "/" in word.text]
    for path in (path for word in targets if word.text != "-" and not is_sink(word) for path in scene.paths(word)):
        yield Write(scene.program, path, scene.where, is_download=True)


_TREE_REMOVERS = ("rimraf", "del-cli", "premove")
_EDITORS = ("sponge", "ed", "ex", "vi", "vim", "nvim", "nano", "sd")

PROGRAMS: dict[str, Callable[[Scene], Iterator[Effect]]] = {
    **dict.fromkeys(("rm", "grm", "unlink", *_TREE_REMOVERS), _rm),
    **dict.fromkeys(("find", "gfind"), _find),
    **dict.fromkeys(("shred", "srm"), _shred),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _modes),
    **dict.fromkeys(("cp", "mv", "ln", "install"), _copy),
    "rsync": _rsync,
    **dict.fromkeys(("mkdir", "venv", "virtualenv"), _mkdir),
    **dict.fromkeys(("tee", "sed", "touch", "truncate", "dd", "sort"), _editing),
    **dict.fromkeys(("perl", "ruby", "yq", "gawk", *_EDITORS), _in_place),
    **dict.fromkeys(("curl", "wget"), _fetch),
}
