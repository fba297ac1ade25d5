"""What the usual programs do to the files that their words name. Every kind that cares filters these."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile

from stoplog.calls.shell.command import Command, FileAction, FileChange
from stoplog.calls.shell.locations import is_sink
from stoplog.calls.shell.nested import start_paths
from stoplog.calls.shell.options import Arguments, asks_for_help
from stoplog.calls.shell.programs import syntax_of
from stoplog.calls.shell.syntax import UNKNOWN, Word

_Reading = Callable[[Command, Arguments], Iterator[FileChange]]

_REMOTE = re.compile(r"[^/:]*+:")
_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_DASHED_MODE = re.compile(r"-[rwxXstugo0-7][rwxXstugoa0-7,+=-]*")


def changes_of(command: Command) -> Sequence[FileChange]:
    """The program's own, without its redirections. They are read once, however many kinds ask."""
    if command.changes is None:
        read = PROGRAMS.get(program := command.program)
        command.changes = tuple(read(command, syntax_of(program).parse(command.arguments))) if read else ()
    return command.changes


def write_targets(command: Command) -> list[Word]:
    """Each path that the command surely writes or removes. Inline code may write others."""
    targets = [each.target for each in command.redirections if each.writes and not is_sink(each.target)]
    for change in changes_of(command):
        if not change.is_guess:
            targets += change.sources if change.does == "move" else ()
            targets += [Word(w.text, UNKNOWN.marked) for w in change.targets] if change.is_remote else change.targets
    return targets


def _files(words: list[Word]) -> list[Word]:
    return [word for word in words if not is_sink(word)]


def _to_operands(does: FileAction) -> _Reading:
    return lambda command, given: iter([FileChange(does, given.operands)])


def _remove(command: Command, given: Arguments) -> Iterator[FileChange]:
    if not asks_for_help(command.arguments):
        is_tree = command.program not in ("rm", "grm") or given.has("-r", "-R") or given.has_prefix_of("--recursive")
        yield FileChange("delete tree" if is_tree else "delete", given.operands)


def _find(command: Command, given: Arguments) -> Iterator[FileChange]:
    if any(word.text == "-delete" for word in command.arguments):
        yield FileChange("delete found", start_paths(command.arguments))


def _modes(command: Command, given: Arguments) -> Iterator[FileChange]:
    """The mode or owner is its source. A mode may look like an option, as `-x` does."""
    options = takewhile(lambda word: word.text != "--", command.arguments if command.program == "chmod" else ())
    operands = [word for word in options if _DASHED_MODE.fullmatch(word.text)][:1] + given.operands
    first = 0 if given.has("--reference") else 1
    is_tree = given.has("-R") or given.has_prefix_of("--recursive")
    yield FileChange("modes of tree" if is_tree else "modes", operands[first:], operands[:first])


def _copy(command: Command, given: Arguments) -> Iterator[FileChange]:
    program, into = command.program, given.values("-t", "--target-directory")
    if program == "install" and given.has("-d", "--directory"):
        yield FileChange("make", given.operands)
        return
    sources, targets = (given.operands, into) if into else (given.operands[:-1], given.operands[-1:])
    does: FileAction = "move" if program == "mv" else "link" if program == "ln" else "copy"
    spares = given.has("-n", "--no-clobber", "-b", "--backup") or (does == "link" and not given.has("-f", "--force"))
    yield FileChange(does, _files(targets) if program == "cp" else targets, sources, bool(into), replaces=not spares)


def _rsync(command: Command, given: Arguments) -> Iterator[FileChange]:
    if not given.operands or given.has("-n", "--dry-run", "--list-only", "--help"):
        return
    *sources, target = given.operands
    # A late operand right after a long option that is not in the table may be that option's value.
    late = {id(word) for word in given.operands[2:]}
    if any(id(word) in late and _may_take_value(before.text) for before, word in pairwise(command.arguments)):
        yield FileChange("edit", [UNKNOWN])
    remote = None if _DRIVE.match(target.text) else _REMOTE.match(target.text)
    targets = [target.after(remote.end()) if remote.end() < len(target.text) else Word("~")] if remote else [target]
    if sources and any(name.startswith("--del") and name != "--delay-updates" for name in given.names):
        # Only with a source that ends in a slash is the target itself made the same as it.
        is_filtered = any(name.startswith(("--exclude", "--include", "--fil")) or name == "-f" for name in given.names)
        is_whole = any(word.text.endswith(("/", "/.")) for word in sources) and not is_filtered
        yield FileChange("mirror" if is_whole else "mirror part", targets, is_remote=bool(remote))
    yield FileChange("move" if given.has("--remove-source-files") else "copy", targets, sources, is_remote=bool(remote))


def _may_take_value(text: str) -> bool:
    return text.startswith("--") and text != "--" and "=" not in text


def _tee(command: Command, given: Arguments) -> Iterator[FileChange]:
    yield FileChange("edit" if given.has("-a", "--append") else "overwrite", _files(given.operands))


def _sed(command: Command, given: Arguments) -> Iterator[FileChange]:
    if given.has("-i") or given.has_prefix_of("--in-place"):
        yield FileChange("edit", given.operands[not given.has("-e", "-f", "--expression", "--file") :])


def _in_place(command: Command, given: Arguments) -> Iterator[FileChange]:
    """Editors, and interpreters with `-i`. Which operand is a file is not known, so each is taken for one."""
    if command.program in _EDITORS or given.has("-i", "--in-place", "--inplace"):
        yield FileChange("edit", given.operands, is_guess=True)


def _dd(command: Command, given: Arguments) -> Iterator[FileChange]:
    is_part = any("notrunc" in word.text or word.text.startswith(("seek=", "oseek=")) for word in command.arguments)
    targets = _files([word.after(len("of=")) for word in command.arguments if word.text.startswith("of=")])
    yield FileChange("edit" if is_part else "overwrite", targets)


def _truncate(command: Command, given: Arguments) -> Iterator[FileChange]:
    empties = any(word.text == "0" for word in given.values("-s", "--size"))
    yield FileChange("overwrite" if empties else "edit", given.operands)


def _to_values(does: FileAction, *options: str) -> _Reading:
    return lambda command, given: iter([FileChange(does, _outputs(given, *options))])


def _outputs(given: Arguments, *options: str) -> list[Word]:
    return _files([word for word in given.values(*options) if word.text != "-"])


def _fetch(command: Command, given: Arguments) -> Iterator[FileChange]:
    is_curl, folders = command.program == "curl", _outputs(given, "-P", "--directory-prefix")
    output = ("-o", "--output") if is_curl else ("-O", "--output-document")
    yield FileChange("download", _outputs(given, *output))
    yield FileChange("unpack", folders)
    if not given.values(*output) and (not is_curl or given.has("-O", "--remote-name")):
        folder = "".join(word.text + "/" for word in folders)
        names = [word.text.partition("?")[0].rpartition("/")[2] for word in given.operands if "/" in word.text]
        yield FileChange("download", [Word(folder + name) for name in names], is_guess=True)


def _unpack(command: Command, given: Arguments) -> Iterator[FileChange]:
    program, first = command.program, given.operands[0].text if given.operands else ""
    if program == "unzip":
        folders, unpacks = _outputs(given, "-d"), not given.has("-l", "-t", "-p", "-v", "-Z")
    elif program == "ditto":
        folders, unpacks = given.operands[-1:], len(given.operands) > 1
    elif program.startswith("7z"):
        folders, unpacks = given.values("-o"), first in ("x", "e")
    else:
        is_old_style = "x" in first and command.arguments[0].text == first
        folders, unpacks = given.values("-C", "--directory"), is_old_style or given.has("-x", "--extract", "--get")
    if program == "unzip" and folders:
        yield FileChange("unpack", folders)
    elif unpacks:
        yield FileChange("unpack", folders or [Word(".")], is_guess=True)


def _environment(command: Command, given: Arguments) -> Iterator[FileChange]:
    if command.program != "uv":
        yield FileChange("make", given.operands[-1:], is_guess=True)
    elif given.operands[:1] == [Word("venv")]:
        yield FileChange("make", given.operands[1:2] or [Word(".venv")], is_guess=True)


_EDITORS = ("sponge", "ed", "ex", "vi", "vim", "nvim", "nano", "sd")

PROGRAMS: dict[str, _Reading] = {
    **dict.fromkeys(("rm", "grm", "rimraf", "del-cli", "premove"), _remove),
    "unlink": _to_operands("delete"),
    "rmdir": _to_operands("delete if empty"),
    **dict.fromkeys(("find", "gfind"), _find),
    **dict.fromkeys(("shred", "srm"), _to_operands("shred")),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _modes),
    **dict.fromkeys(("cp", "mv", "ln", "install"), _copy),
    "rsync": _rsync,
    "mkdir": _to_operands("make"),
    **dict.fromkeys(("venv", "virtualenv", "uv"), _environment),
    "touch": _to_operands("edit"),
    "truncate": _truncate,
    "tee": _tee,
    "sed": _sed,
    "dd": _dd,
    "sort": _to_values("edit", "-o", "--output"),
    **dict.fromkeys(("unzip", "tar", "gtar", "bsdtar", "7z", "7za", "7zz", "ditto"), _unpack),
    **dict.fromkeys(("perl", "ruby", "yq", "gawk", *_EDITORS), _in_place),
    **dict.fromkeys(("curl", "wget"), _fetch),
}
