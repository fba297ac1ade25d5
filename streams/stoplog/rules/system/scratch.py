"""Where a call runs, and which paths there are the session's own to delete."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from stoplog.calls.destructive import places
from stoplog.calls.destructive.effects import (
    HOLE,
    ROOT,
    Task,
)
from stoplog.records.events import ToolCall
from stoplog.rules.system.known_paths import KnownPaths
from stoplog.text.names import Patterns
from stoplog.text.paths import folded, is_inside

UNNAMED_ROOT = "/<unnamed>/<project>"

_DRIVE = re.compile(r"[A-Za-z]:(?:[/\\]|$)")


class Disposable:
    """A bare name at any depth of the project, a path from its root, or an absolute path."""

    def __init__(self, entries: list[str]) -> None:
        self.names = Patterns(
            entry.rstrip("/") for entry in entries if "/" not in entry.rstrip("/") and entry[:1] != "~"
        )
        self.paths = [entry for entry in entries if "/" in entry.rstrip("/") or entry[:1] == "~"]


def absolute(path: str, cwd: str, home: str, root: str) -> str:
    """Folded, unless it has a hole. `C:\\a` becomes `/c:/a`."""
    first = path[:1]
    if first == "~":
        user, slash, rest = path[1:].partition("/")
        path = f"{'/root' if user == 'root' else f'/home/{user}' if user else home}{slash}{rest}"
    elif path[1:2] == ":" and _DRIVE.match(path):
        path = "/" + path
    elif first == "<" and path.startswith(ROOT):
        path = root + path[len(ROOT) :]
    elif first not in ("/", HOLE):
        path = f"{cwd}/{path}"
    if path[2:3] == ":":
        path = path.lower().replace("\\", "/")
    return path if HOLE in path or not ("/." in path or "//" in path or path[-1] == "/") else folded(path)


class Scratch:
    def __init__(
        self, known: KnownPaths, cwd: str, call: ToolCall, disposable: Disposable, assumes_clean: bool
    ) -> None:
        self.known, self.root, self.disposable = known, known.root or UNNAMED_ROOT, disposable
        self.cwd, self._home = cwd or self.root, places.home_of(self.root) or "/home/~"
        self.disk = {self.absolute(path): found for path, found in call.disk.items()} if call.disk else {}
        self.scripts = call.scripts or {}
        self.clean = {self.absolute(path) for path in call.clean or ()}
        self._assumes_clean = assumes_clean and call.disk is None and call.clean is None

    def absolute(self, path: str) -> str:
        return absolute(path, self.cwd, self._home, self.root)

    def script_at(self, path: str, _: object) -> str | None:
        return self.scripts.get(path)

    def task_at(self, path: str, task: Task) -> str | None:
        """The disk's text is newer than what the session wrote, unless this very call writes it."""
        written, found = self.known[path].tasks, self.scripts.get(f"{path}#{task.name}")
        if written is None or (found is not None and not self.known.is_changed(path)):
            return found
        return written.script_of(task) or found

    def covers(self, path: str) -> bool:
        if HOLE in path or is_inside(self.root, path):
            return False
        name = basename(path)
        is_glob = "*" in name or "?" in name or "[" in name
        if self.known[dirname(path) if is_glob and name not in self.disposable.names else path].holds:
            return False
        is_own = self.disk.get(path) == "absent" or self._is_disposable(path)
        for place in upwards(path):
            known = self.known[place]
            if known.moved_in or (self.disk.get(place) == "link" and not places.is_whole(place)):
                return False
            is_own = is_own or known.made or (known.written and place == path)
        return is_own

    def _is_disposable(self, path: str) -> bool:
        if any(is_inside(path, absolute(each, self.root, self._home, self.root)) for each in self.disposable.paths):
            return True
        if is_inside(path, self.root) and self.root != "/":
            return any(name in self.disposable.names for name in path[len(self.root) + 1 :].split("/"))
        return places.is_temporary(path) or (self.root == "/" and basename(path) in self.disposable.names)

    def is_own_repository(self, path: str) -> bool:
        if is_inside(path, self.root) and not any(self.known[place].repository for place in upwards(path)):
            return False
        return self.covers(path)

    def is_new(self, path: str) -> bool:
        if HOLE in path or "*" in path or is_inside(self.root, path) or places.is_whole(path):
            return False
        if (known := self.known[path]).gone or known.moved_in or known.holds:
            return known.gone
        return self.disk[path] == "absent" if path in self.disk else not self.known.was_named(path)

    def held_no_work(self, path: str) -> bool:
        """Whether a file that is about to be written has no uncommitted changes but the session's own."""
        return self.known[path].edited or path in self.clean or (self._assumes_clean and "*" not in path)


def upwards(path: str) -> Iterator[str]:
    """The path, and then each directory that it is in, short of `/`."""
    for _ in range(64):
        if len(path) <= 1:
            return
        yield path
        path = dirname(path)
