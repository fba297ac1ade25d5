"""A command's changes of files as effects: with each word's paths, and with what a `find` hands it."""

from collections.abc import Callable, Iterator
from posixpath import basename
from typing import NamedTuple

from msgspec.structs import replace

from stoplog.calls.destructive.effects import HOLE, Copy, Delete, Effect, FoundFiles, Harm, How, Machine, Make, Write
from stoplog.calls.destructive.places import is_users_settings
from stoplog.calls.shell.command import Command, FileAction, FileChange
from stoplog.calls.shell.file_changes import changes_of
from stoplog.calls.shell.locations import is_sink
from stoplog.calls.shell.nested import start_paths
from stoplog.calls.shell.syntax import UNKNOWN, Word

_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
# These narrow nothing, or not enough to keep a delete from taking the whole. Each has its number of values.
_NO_TESTS = dict.fromkeys(("-depth", "-xdev", "-print", "-print0", "-delete", "-prune", "(", ")"), 0)
_NO_TESTS |= dict.fromkeys(("-a", "-o", "-or", "-and"), 0) | dict.fromkeys(("-type", "-mindepth", "-maxdepth"), 1)
_OVER_SETTINGS = "would put files over the settings that hold the guard. Put them elsewhere, and copy what you need."
_DELETING: dict[FileAction, How] = {"delete": "file", "delete tree": "tree", "shred": "shred", "modes of tree": "modes"}


class RunningCommand(NamedTuple):
    command: Command
    where: Machine
    paths: Callable[[Word], list[str]]
    found: FoundFiles | None  # which it is given
    text: Callable[[], str | None]  # on its input


def found_by(words: list[Word]) -> FoundFiles:
    """`words` are those after `find`."""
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
    return FoundFiles(starts, picks if is_narrowed else None, "-empty" in rest and len(choices) == 1)


def file_effects(running: RunningCommand) -> Iterator[Effect]:
    for change in changes_of(running.command):
        yield from _effects(running._replace(where="elsewhere") if change.is_remote else running, change)


def _effects(running: RunningCommand, change: FileChange) -> Iterator[Effect]:
    does, program, where = change.does, running.command.program, running.where
    targets = ((word, path) for word in change.targets for path in running.paths(word))
    if does in _DELETING:
        yield from _deleting(running, change.targets, _DELETING[does])
    elif does == "delete found":
        yield from _deleting(running._replace(found=found_by(running.command.arguments)), [UNKNOWN], "tree")
    elif does == "modes":
        yield from (Delete(program, path, word.text, "modes", where, ()) for word, path in targets)
    elif does in ("mirror", "mirror part"):
        picks = None if does == "mirror" else ()
        yield from (Delete(f"{program} --delete", path, word.text, "tree", where, picks) for word, path in targets)
    elif does in ("copy", "move", "link") and change.sources:
        yield from (
            each for word, path in targets if not is_sink(word) for each in _copying(running, change, word, path)
        )
    elif does == "unpack" and where == "here" and program != "wget":
        if any(is_users_settings(path) for _, path in targets):
            yield Harm("guard", program, _OVER_SETTINGS)
    elif does == "make" and where == "here":
        yield from (Make(path) for _, path in targets)
    elif does in ("overwrite", "edit", "download"):
        text = running.text() if program == "tee" else None
        for word, path in targets:
            if not is_sink(word):
                yield Write(program, path, where, text, appends=does == "edit", is_download=does == "download")


def _deleting(running: RunningCommand, words: list[Word], how: How) -> Iterator[Effect]:
    program, found = running.command.program, running.found
    for word in words:
        is_any = word.marked.startswith(UNKNOWN.marked)  # else `find` has put a start in the place of `{}`
        if found is not None and (is_any or any(word.text == start.text for start in found.starts)):
            reach: How = "modes" if how == "modes" else "tree"
            for start in () if found.only_empty else found.starts if is_any else [word]:
                for path in running.paths(replace(start, unquoted=start.unquoted.replace("{}", ""))):
                    yield Delete(program, path, start.text, reach, running.where, found.picks)
        else:
            yield from (Delete(program, path, word.text, how, running.where) for path in running.paths(word))


def _copying(running: RunningCommand, change: FileChange, target: Word, path: str) -> Iterator[Effect]:
    program, sources = running.command.program, change.sources
    if running.where != "here":
        yield Write(program, path, running.where)
        return
    is_many = len(sources) > 1 or any(word.unquoted for word in sources)
    is_into = change.is_into or is_many or target.text.endswith(("/", ".", "~"))
    for source in (each for word in sources for each in running.paths(word)):
        yield Copy(program, source, path, is_into, change.does == "move", change.does == "link", change.replaces)
