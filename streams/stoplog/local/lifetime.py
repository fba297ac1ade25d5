"""How long the resident process lives, and the upkeep that it does whether or not it has opened an engine."""

import os
import threading
import time
from pathlib import Path

import stoplog
from stoplog.hooks.answering import HookServer
from stoplog.host import places
from stoplog.local.notices import Notices
from stoplog.local.settings import CAUTIOUS, settings_or_notice
from stoplog.records.limits import MIB

_FIRST_TIDY, _TIDY_EVERY = 30, 3_600  # seconds


class Lifetime:
    def __init__(self, folder: Path, hooks: HookServer | None) -> None:
        self._folder, self._hooks, self._installed = folder, hooks, _installed()
        self._tidy_at = time.monotonic() + _FIRST_TIDY
        self._take_settings()
        self._mask = self.settings.mask

    def _take_settings(self) -> None:
        self.settings = settings_or_notice(Notices(self._folder))
        if self._hooks is not None:
            self._hooks.saver.store.most_bytes = self.settings.saved_megabytes * MIB

    def is_over(self, active_at: float) -> bool:
        """It is when the process is idle, when no hook could reach it, and once stoplog is upgraded or removed."""
        names = (places.SOCKET, places.LOCK, *[places.PIPE] * (self._hooks is not None))
        if not all((self._folder / name).exists() for name in names):
            return True
        self._take_settings()
        if self.settings is not CAUTIOUS and self.settings.mask != self._mask:  # the engine takes it when it starts
            return True
        now = time.monotonic()
        if self._hooks is not None:
            active_at = max(active_at, self._hooks.active_at)
            if now > self._tidy_at and now - active_at > 5:
                self._tidy_at = now + _TIDY_EVERY
                threading.Thread(target=self._hooks.saver.tidy, daemon=True).start()
        return now - active_at > 60 * self.settings.idle_minutes or _installed() != self._installed


def _installed() -> float | None:
    return os.stat(stoplog.__file__).st_mtime if os.path.exists(stoplog.__file__) else None
