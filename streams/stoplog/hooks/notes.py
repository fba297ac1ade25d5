"""What one hook leaves for a later one of its session: how far the transcript was read, and open asks."""

from __future__ import annotations

import json
import os

from stoplog.host import places
from stoplog.host.atomic import write_whole

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT_SECONDS = 7 * 86_400


class Notes:
    """In memory, for hooks that run in one process."""

    def __init__(self) -> None:
        self._notes: dict[str, Any] = {}

    def get(self, name: str) -> Any:
        return self._notes.get(name)

    def put(self, name: str, value: Any) -> None:
        self._notes[name] = value

    def take(self, name: str) -> Any:
        return self._notes.pop(name, None)

    def starting(self, start: str) -> list[Any]:
        return [value for name, value in self._notes.items() if name.startswith(start)]


class FileNotes(Notes):
    """A file for each, since hooks run in parallel. Losing them costs a resend, or leaves an ask to expire."""

    def __init__(self, runtime: str, session: str) -> None:
        self._folder, self._session = places.state(f"{runtime}-1"), session

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, f"{self._session[:80]}-{name[:140]}".replace("/", "_"))

    def get(self, name: str) -> Any:
        try:
            with open(self._path(name), "rb") as file:
                return json.load(file)
        except (FileNotFoundError, ValueError):
            return None

    def put(self, name: str, value: Any) -> None:
        write_whole(self._path(name), json.dumps(value).encode(), private=True, syncs=False)

    def take(self, name: str) -> Any:
        """Of hooks that race, one gets it."""
        value = self.get(name)
        try:
            if value is not None:
                os.remove(self._path(name))
        except FileNotFoundError:
            return None
        return value

    def starting(self, start: str) -> list[Any]:
        own = os.path.basename(self._path(""))
        names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        found = (self.get(each[len(own) :]) for each in names if each.startswith(own + start))
        return [value for value in found if value is not None]

    def forget_old(self, now: float) -> None:
        for entry in os.scandir(self._folder) if os.path.isdir(self._folder) else ():
            try:
                if now - entry.stat().st_mtime > _KEPT_SECONDS:
                    os.remove(entry.path)
            except FileNotFoundError:  # another hook was quicker
                continue
