"""The files that a command writes."""

import re
from collections.abc import Callable
from itertools import pairwise, takewhile

from stoplog.toolcalls.shell.command import Command
from stoplog.toolcalls.shell.locations import is_sink
from stoplog.toolcalls.shell.nested import start_paths
from stoplog.toolcalls.shell.options import Arguments, Syntax
from stoplog.toolcalls.shell.syntax import UNKNOWN, Word

_Targets = Callable[[list[Word]], list[Word]]  # from the words after a program's name

_MOVE_VALUES = "-t --target-directory -S --suffix"
_MOVE = Syntax(_MOVE_VALUES)
INSTALL = Syntax(f"{_MOVE_VALUES} -g -m -o --group --mode --owner --strip-program")
RSYNC = Syntax(
    "-e -f -B -M -T -@ --rsh --rsync-path --remote-option --filter --exclude --include --exclude-from --include-from "
    "--files-from --chmod --chown --usermap --groupmap --copy-as --link-dest --compare-dest --copy-dest --backup-dir "
    "--suffix --temp-dir --partial-dir --log-file --log-file-format --log-format --out-format --info --debug --stderr "
    "--outbuf --password-file --early-input --bwlimit --timeout --contimeout --port --address --sockopts --protocol "
    "--max-size --min-size --max-alloc --max-delete --modify-window --block-size --checksum-choice --cc "
    "--checksum-seed --compress-choice --zc --compress-level --zl --compress-threads --zt --skip-compress --iconv "
    "--write-batch --only-write-batch --read-batch --stop-after --stop-at --time-limit"
)
_SED = Syntax("-e -f --expression --file", attached="-i")
_PERMISSIONS = Syntax("--reference")
_REMOTE = re.compile(r"[^/:]*+:")
_DASHED_MODE = re.compile(r"-[rwxXstugo0-7][rwxXstugoa0-7,+=-]*")
_SPARE_SINKS = frozenset({"tee", "dd", "cp", "curl", "wget", "sort"})


def write_targets(command: Command) -> list[Word]:
    """Those that the command names. Inline code may write others."""
    targets = [each.target for each in command.redirections if each.writes and not is_sink(each.target)]
    if program := _PROGRAMS.get(command.name):
        spares_sinks = command.name in _SPARE_SINKS
        targets += [word for word in program(command.arguments) if not (spares_sinks and is_sink(word))]
    return targets


def own_targets(command: Command) -> list[Word]:
    """What a program that is known to write does write, its redirections aside."""
    return _PROGRAMS[command.name](command.arguments)


def chmod_arguments(words: list[Word]) -> Arguments:
    """With the mode as the first operand, even one that looks like an option."""
    modes = [word for word in takewhile(lambda word: word.text != "--", words) if _DASHED_MODE.fullmatch(word.text)]
    arguments = _PERMISSIONS.parse(words)
    return Arguments(arguments.options, modes[:1] + arguments.operands)


def _operands(values: str = "") -> _Targets:
    syntax = Syntax(values)
    return lambda words: syntax.parse(words).operands


def _values(values: str) -> _Targets:
    syntax, names = Syntax(values), values.split()
    return lambda words: [word for word in syntax.parse(words).values(*names) if word.text != "-"]


def _target_directories(arguments: Arguments) -> list[Word]:
    return arguments.values("-t", "--target-directory")


def _moved(words: list[Word]) -> list[Word]:
    arguments = _MOVE.parse(words)
    return arguments.operands + _target_directories(arguments)


def _destination(arguments: Arguments) -> list[Word]:
    return _target_directories(arguments) or arguments.operands[-1:]


def _installed(words: list[Word]) -> list[Word]:
    arguments = INSTALL.parse(words)
    return arguments.operands if arguments.has("-d", "--directory") else _destination(arguments)


def _synced(words: list[Word]) -> list[Word]:
    arguments = RSYNC.parse(words)
    # A late operand right after a long option may be that option's value, and the destination an earlier word.
    late = {id(word) for word in arguments.operands[2:]}
    if any(id(word) in late and _may_take_value(before.text) for before, word in pairwise(words)):
        return [UNKNOWN]
    targets = arguments.operands if arguments.has("--remove-source-files") else arguments.operands[-1:]
    return [Word(word.text, UNKNOWN.marked) if _REMOTE.match(word.text) else word for word in targets]


def _may_take_value(text: str) -> bool:
    return text.startswith("--") and text != "--" and "=" not in text


def _after_mode_or_owner(arguments: Arguments) -> list[Word]:
    return arguments.operands if arguments.has("--reference") else arguments.operands[1:]


def _edited(words: list[Word]) -> list[Word]:
    arguments = _SED.parse(words)
    if not (arguments.has("-i") or arguments.has_prefix_of("--in-place")):
        return []
    return arguments.operands if arguments.has("-e", "-f", "--expression", "--file") else arguments.operands[1:]


_PROGRAMS: dict[str, _Targets] = {
    **dict.fromkeys(("rm", "unlink", "rmdir", "tee"), _operands()),
    "touch": _operands("-d -r -t --date --reference --time"),
    "mkdir": _operands("-m --mode"),
    "truncate": _operands("-s -r --size --reference"),
    "shred": _operands("-n -s --iterations --size"),
    "mv": _moved,
    **dict.fromkeys(("cp", "ln"), lambda words: _destination(_MOVE.parse(words))),
    "install": _installed,
    "rsync": _synced,
    "chmod": lambda words: _after_mode_or_owner(chmod_arguments(words)),
    **dict.fromkeys(("chown", "chgrp"), lambda words: _after_mode_or_owner(_PERMISSIONS.parse(words))),
    "dd": lambda words: [word.after(len("of=")) for word in words if word.text.startswith("of=")],
    "sed": _edited,
    "find": lambda words: start_paths(words) if any(word.text == "-delete" for word in words) else [],
    "curl": _values("-o --output"),
    "wget": _values("-O -P --output-document --directory-prefix"),
    "sort": _values("-o --output"),
    "unzip": _values("-d"),
}
