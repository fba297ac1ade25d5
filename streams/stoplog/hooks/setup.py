"""Putting a hook into a runtime's settings, and taking it out.

A runtime's `install.py` has `PROGRAMS`, `folder()` (its user's settings), `changes(spec)`, and `probe(command, cwd)`:
the payload with which that runtime would ask to run a shell command. It may have `faults(managed)`, for `doctor`.
"""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from stoplog.hooks import json_edits
from stoplog.host.files import InputError, replace_file


class HookSpec(NamedTuple):
    runtime: str
    words: list[str] | None  # the hook's command; None removes the hook
    seconds: int = 0  # the longest that it may take
    managed: bool = False  # in the settings that a user cannot override

    @property
    def command(self) -> str:
        return shlex.join(self.words or ())


class SettingsEdit(NamedTuple):
    """None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    def make(self) -> None:
        if self.after is None:
            self.path.unlink(missing_ok=True)
        elif self.after != self.before:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(self.path, self.after.encode())


def hook_words(runtime: str, arguments: list[str]) -> list[str]:
    # -P: a folder named stoplog in the agent's project must not stand in for the package.
    # -c, because -m loads enough to take half as long again.
    return [
        sys.executable,
        "-P",
        "-c",
        "from stoplog.hooks.pipe import main; main()",
        "stoplog",
        "hook",
        runtime,
        *arguments,
    ]


def text_of(path: Path) -> str | None:
    try:
        return path.read_bytes().decode("utf-8-sig") if path.exists() else None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8, so it is left as it is") from None


def read_json(path: Path) -> tuple[str | None, str, Any]:
    """The file's text, the text to edit, and its value."""
    before = text_of(path)
    text = before if before and before.strip() else "{}\n"
    try:
        return before, text, json_edits.parsed(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON, so it is left as it is: {error}") from None


def in_json(path: Path, spec: HookSpec, entries: dict[str, Any], needs: dict[str, Any] | None = None) -> SettingsEdit:
    """For a file that lists entries, or groups of them, for each event under `hooks`. `needs` are top-level keys."""
    before, text, found = read_json(path)
    try:
        ours = list(_ours(found, f"stoplog hook {spec.runtime}"))
        entries, needs = (entries, needs or {}) if spec.words else ({}, needs or {})
        if [(place[1], _at(found, place)) for place in ours] == list(entries.items()):
            return SettingsEdit(path, before, before)
        text = _without(text, ours)
        if not entries:
            return SettingsEdit(path, before, None if json_edits.parsed(text) == needs and "/" not in text else text)
        return SettingsEdit(path, before, _with(text, needs, entries))
    except (AttributeError, TypeError):
        raise InputError(f"{path}: not laid out as the settings of {spec.runtime}, so it is left as it is") from None


def _at(value: Any, place: json_edits.JsonPath) -> Any:
    return _at(value[place[0]], place[1:]) if place else value


def _ours(settings: Any, mark: str) -> Iterator[json_edits.JsonPath]:
    for event, entries in settings.get("hooks", {}).items():
        for number, entry in enumerate(entries if isinstance(entries, list) else ()):
            handlers = entry.get("hooks", [entry])
            own = [at for at, each in enumerate(handlers) if any(mark in str(value) for value in each.values())]
            if own and len(own) == len(handlers):
                yield "hooks", event, number
            else:
                yield from (("hooks", event, number, "hooks", at) for at in own)


def _without(text: str, places: list[json_edits.JsonPath]) -> str:
    """What that leaves empty goes too."""
    for place in reversed(places):
        text = json_edits.removed(text, place)
        for outer in (place[:2], place[:1]):
            if not _at(json_edits.parsed(text), outer):
                text = json_edits.removed(text, outer)
    return text


def _with(text: str, needs: dict[str, Any], entries: dict[str, Any]) -> str:
    for key in (*needs, "hooks"):
        if key not in json_edits.parsed(text):
            text = json_edits.appended(text, (), needs.get(key, {}), key)
    for event, entry in entries.items():
        listed = json_edits.parsed(text)["hooks"].get(event)
        if listed is None:
            text = json_edits.appended(text, ("hooks",), [entry], event)
        elif isinstance(listed, list):
            text = json_edits.appended(text, ("hooks", event), entry)
        else:
            raise TypeError
    return text
