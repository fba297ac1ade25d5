"""What the local engine has to tell its user, and the damaged files that it keeps aside.

Each notice is a file. The hooks show it once in each session, for as long as it is there.
"""

import contextlib
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

from stoplog.host import places
from stoplog.host.atomic import write_whole
from stoplog.host.clock import wall_clock

_MENDED, _LOST = "mended", "lost"
_DAMAGED = "damaged"

log = logging.getLogger("stoplog")


class Notices:
    def __init__(self, engine_folder: Path) -> None:
        self._folder, self.damaged = engine_folder / places.NOTICES, engine_folder / _DAMAGED

    def state(self, name: str, text: str | None) -> None:
        """For a trouble that lasts. None says that it is over."""
        path, content = self._folder / name, (text or "").encode(errors="replace")
        if text is None:
            path.unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != content:
            log.error("%s", text)
            write_whole(path, content, private=True)

    def standing(self, prefix: str) -> list[str]:
        """The text of each lasting trouble whose name starts so."""
        return [path.read_text("utf-8", "replace") for path in sorted(self._folder.glob(f"{prefix}*"))]

    def report(self, text: str, *, is_loss: bool) -> None:
        """For damage that has been dealt with. It stands until `doctor` has shown it."""
        self.state(f"{_LOST if is_loss else _MENDED}-{wall_clock()}", text)

    def take_reports(self) -> Iterator[tuple[str, bool]]:
        """Each with whether something was lost."""
        for path in sorted(self._folder.glob("[!.]*-*")):
            yield path.read_text("utf-8", "replace"), path.name.startswith(_LOST)
            with contextlib.suppress(OSError):  # on a disk that is read-only, it is shown again
                path.unlink()

    def place_aside(self, path: Path) -> Path:
        """Where to keep a damaged file or folder."""
        self.damaged.mkdir(0o700, exist_ok=True)
        return self.damaged / f"{wall_clock()}-{path.parent.name}-{path.name}"

    def delete_damaged(self) -> None:
        """For an erasure, since one session cannot be picked out of a damaged file."""
        if self.damaged.exists():
            shutil.rmtree(self.damaged)
