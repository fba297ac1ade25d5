"""Commands whose damage cannot be undone."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import PROGRAMS, changes_of, write_targets
from stoplog.calls.shell.interpreters import reads_program_from_input
from stoplog.calls.shell.locations import is_device
from stoplog.calls.shell.nested import SHELLS
from stoplog.calls.shell.syntax import Word

Cause = Literal["deletion", "find runs rm", "device", "file system", "fork bomb", "download"]

_FORMATTERS = frozenset({"mke2fs", "mkdosfs", "mkntfs"})
_WIPERS = frozenset({"wipefs", "blkdiscard"})
_DOWNLOADERS = frozenset({"curl", "wget", "fetch", "aria2c", "httpie"})
_TEXT_TOOLS = frozenset(
    {"echo", "printf", "cat", "grep", "egrep", "fgrep", "rg", "awk", "sed", "cut", "tr", "head", "tail", "sort", "uniq"}
)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+://")


class Catastrophe(NamedTuple):
    cause: Cause
    command: Command
    targets: tuple[Word, ...] = ()


def catastrophes(commands: list[Command]) -> Iterator[Catastrophe]:
    connected, in_functions = [], []
    for command in commands:
        name, place = command.name, command.place
        if name in PROGRAMS:
            yield from _deletions(command)
        elif name.startswith("mkfs") or name in _FORMATTERS:
            yield Catastrophe("file system", command)
        if _mentions_device(command):
            written = write_targets(command) + (command.arguments if name in _WIPERS else [])
            yield from (Catastrophe("device", command, (word,)) for word in written if is_device(word))
        if place.stages or place.is_code:
            connected.append(command)
        if place.functions:
            in_functions.append(command)
    if connected:
        yield from _downloads_run(connected)
    if in_functions:
        yield from _fork_bombs(in_functions)


def _deletions(command: Command) -> Iterator[Catastrophe]:
    for change in changes_of(command):
        if command.name == "rm" and "find" in command.place.carriers:
            yield Catastrophe("find runs rm", command)
        elif change.does in ("delete tree", "delete found"):
            yield Catastrophe("deletion", command, tuple(change.targets))


def _mentions_device(command: Command) -> bool:
    """A quick test that spares most commands the search for their targets."""
    for word in command.words:
        if "/dev/" in word.text:
            return True
    redirections = command.redirections
    return bool(redirections) and any(is_device(each.target) for each in redirections if not each.is_text)


def _is_download(command: Command) -> bool:
    if command.name in _TEXT_TOOLS:
        return False
    for word in command.words:
        if "://" in word.text and _URL.match(word.text):
            return True
    return command.name in _DOWNLOADERS


def _downloads_run(commands: list[Command]) -> Iterator[Catastrophe]:
    downloads = list(filter(_is_download, commands))
    if not downloads:
        return
    last_runner: dict[int, int] = {}  # by pipeline, the last stage that runs its input
    for command in commands:
        if command.name in SHELLS or reads_program_from_input(command):
            for pipeline, stage in command.place.stages:
                last_runner[pipeline] = max(stage, last_runner.get(pipeline, 0))
    for download in downloads:
        place = download.place
        if place.is_code or any(stage < last_runner.get(pipeline, 0) for pipeline, stage in place.stages):
            yield Catastrophe("download", download)


def _fork_bombs(commands: list[Command]) -> Iterator[Catastrophe]:
    first_calls: dict[int, Command] = {}  # by function
    stages: dict[tuple[int, int], int] = {}  # by function and pipeline, the first stage with a call
    for command in commands:
        # The word as written: behind a wrapper, as in `ls() { command ls; }`, it names a program.
        called = command.written[0].text if command.written else None
        function = next((number for name, number in reversed(command.place.functions) if name == called), None)
        if function is None:
            continue
        first = first_calls.setdefault(function, command)
        forks = first is not command and (first.place.in_background or command.place.in_background)
        # Pipelines and functions are numbered in one series, so a higher number lies within the function.
        inner = [(pipeline, stage) for pipeline, stage in command.place.stages if pipeline > function]
        if forks or any(stages.setdefault((function, pipeline), stage) != stage for pipeline, stage in inner):
            yield Catastrophe("fork bomb", command)
