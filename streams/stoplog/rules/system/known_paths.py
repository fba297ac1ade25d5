"""What a session knows of paths: which it named, which it made, and what the scripts that it wrote would do."""

import re
from itertools import repeat
from operator import contains
from typing import Any

import msgspec
from msgspec import Struct

from stoplog.calls.destructive.effects import Effect, Language
from stoplog.calls.destructive.tasks.task_file import TaskFile
from stoplog.records.limits import KNOWN_PATHS, NAMED_CHARACTERS
from stoplog.rules.state import RuleState, Table, Value

_CHUNK = 2_048  # characters of named paths in one row
_FULL, _FEW_CHUNKS = "full", 8  # a mark beside the chunks, which spares reading them once there is no room
_RECENT_CALLS = 8


class Known(Struct, frozen=True, omit_defaults=True):
    """Of one path."""

    made: bool = False  # as a directory, or as a file:
    written: bool = False
    repository: bool = False
    edited: bool = False  # its uncommitted changes are all the session's own
    gone: bool = False  # it was deleted, so whatever is made there next is new
    moved_in: bool = False  # it is something that was not scratch, under a new name
    holds: bool = False  # such a thing is somewhere inside it
    downloaded: bool = False
    language: Language | None = None
    script: list[Effect] | None = None  # None if its text is not known
    tasks: TaskFile | None = None
    new_starts: tuple[str, ...] = ()  # of a settings file: fingerprints of the approved changes to how its hooks start


_NOTHING = Known()
_SESSION = Value[list[Any]](["", 0, 0])  # the project's root, the number of paths, and the number of full chunks
_PATHS = Table[dict[str, Any]]("path/")
_NAMED = Table[str]("named/")  # paths, each between a newline and a slash
_HAS_TASKS = Table[bool]("tasks")  # whether the session wrote a task file
_MAKERS = Table[list[list[Any]]]("makers")  # the latest calls that made a directory, each with those


class KnownPaths:
    """One call's view. It sees its own changes, and `save` proposes them."""

    def __init__(self, state: RuleState, cwd: str) -> None:
        self._state, self._stored = state, _SESSION.get(state)
        root, self._count, self._chunks = self._stored
        self.root: str = root or cwd  # the session's first working directory
        self._changed: dict[str, Known] = {}
        self._named: list[str] | None = None
        self._named_length = 0
        self._newly_named = ""
        self._is_marked_full = self._chunks > _FEW_CHUNKS and bool(_NAMED.get(state, _FULL))

    def __getitem__(self, path: str) -> Known:
        if path in self._changed:
            return self._changed[path]
        stored = _PATHS.get(self._state, path)
        return _NOTHING if stored is None else msgspec.convert(stored, Known)

    def __setitem__(self, path: str, known: Known) -> None:
        self._count += self[path] is _NOTHING and known != _NOTHING
        self._changed[path] = known

    def is_changed(self, path: str) -> bool:
        """By this very call."""
        return path in self._changed

    @property
    def has_tasks(self) -> bool:
        return any(each.tasks for each in self._changed.values()) or bool(_HAS_TASKS.get(self._state, ""))

    @property
    def is_full(self) -> bool:
        return bool(self._count >= KNOWN_PATHS)

    def _all_named(self) -> list[str]:
        if self._named is None:
            self._named = [_NAMED.get(self._state, str(number)) or "" for number in range(self._chunks + 1)]
            self._named_length = sum(map(len, self._named))
        return self._named

    def was_named(self, path: str) -> bool:
        """It, or something in it. Once the session is full, anything may have been."""
        return self.is_full or not self._has_room_for_names() or self._has(path)

    def _has_room_for_names(self) -> bool:
        if self._is_marked_full:
            return False
        self._all_named()
        return self._named_length + len(self._newly_named) < NAMED_CHARACTERS

    def _has(self, path: str) -> bool:
        line = f"\n{path.removeprefix(self.root + '/')}/"
        return line in self._newly_named or any(map(contains, self._all_named(), repeat(line)))

    def _is_made_here(self, path: str) -> bool:
        """By this call, which must find it just as new if it is held and then checked again."""
        while self._changed and path:
            if (known := self._changed.get(path)) and (known.made or known.written):
                return True
            path = path.rpartition("/")[0]
        return False

    def name(self, path: str) -> None:
        if len(path) < 512 and self._has_room_for_names() and not (self._is_made_here(path) or self._has(path)):
            self._newly_named += f"\n{path.removeprefix(self.root + '/')}/"

    def save(self, call: str | None) -> None:
        """What was named counts even if the call does not run: a refused delete shows that the path is there."""
        state = self._state
        if self._newly_named:
            newest = self._all_named()[-1] + self._newly_named
            _NAMED.set(state, str(self._chunks), newest, always=True)
            self._chunks += len(newest) > _CHUNK
            if not self._has_room_for_names():
                _NAMED.set(state, _FULL, "yes", always=True)
        if (session := [self.root, self._count, self._chunks]) != self._stored:
            _SESSION.set(state, session, always=True)
        for path, known in self._changed.items():
            if known.tasks:
                _HAS_TASKS.set(state, "", True)
            if known == _NOTHING:
                _PATHS.delete(state, path)
            else:
                _PATHS.set(state, path, msgspec.json.decode(msgspec.json.encode(known)))
        if self._changed and (made := [path for path, known in self._changed.items() if known.made]):
            _MAKERS.set(state, "", [*(_MAKERS.get(state, "") or ()), [call, made[:64]]][-_RECENT_CALLS:])


def unmake(state: RuleState, call: str | None, complaints: list[str]) -> None:
    """For the lines of a result which say that something exists."""
    makers = _MAKERS.get(state, "") or []
    for _, paths in [each for each in makers if each[0] == call] or makers[-1:] * (
        call is None or None in (m[0] for m in makers)
    ):
        for path in paths:
            if re.search(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}(?![\w/-]|\.\w)", "\n".join(complaints)):
                _PATHS.delete(state, path)
                named = KnownPaths(state, "")
                named.name(path)
                named.save(None)
