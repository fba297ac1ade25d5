"""What one hook leaves for a later one of its session: how far the transcript was read, and open asks."""

from __future__ import annotations

import json
import os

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


class FileNotes(Notes):
    """A file for each, since hooks run in parallel. Losing them costs a resend, or leaves an ask to expire."""

    def __init__(self, session: str) -> None:
        state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        self._folder, self._session = os.path.join(state, "stoplog", "claude-code-1"), session

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, f"{self._session[:80]}-{name[:120]}".replace("/", "_"))

    def get(self, name: str) -> Any:
        try:
            with open(self._path(name), "rb") as file:
                return json.load(file)
        except FileNotFoundError:
            return None

    def put(self, name: str, value: Any) -> None:
        os.makedirs(self._folder, 0o700, exist_ok=True)
        draft = self._path(f"draft-{os.getpid()}")
        with open(draft, "w") as file:
            file.write(json.dumps(value))
        os.replace(draft, self._path(name))

    def take(self, name: str) -> Any:
        value = self.get(name)
        if value is not None:
            os.remove(self._path(name))
        return value

    def forget_old(self, now: float) -> None:
        for entry in os.scandir(self._folder) if os.path.isdir(self._folder) else ():
            if now - entry.stat().st_mtime > _KEPT_SECONDS:
                os.remove(entry.path)
