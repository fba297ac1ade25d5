"""Rows whose memory does not follow the length of the history: what was not used lately lies in RocksDB."""

import contextlib
import gc
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from stoplog.kernel.rows import HEAD
from stoplog.records.limits import MIB
from stoplog.storage.cache import CachedRows
from stoplog.storage.opening import open_local
from stoplog.storage.store import Store, batch_of

CACHE_BYTES = 24 * MIB
_DIRTY_ROWS = 4_000


class LocalRows(CachedRows):
    """Both tables in one store: their keys cannot meet. With no `path`, the store ends with the process."""

    def __init__(self, path: Path | None = None, cache_bytes: int = CACHE_BYTES) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="stoplog-") if path is None else None
        self.db = open_local(Path(self._folder.name) if self._folder else path or Path(), durable=path is not None)
        self.store = Store(self.db, "", 0)
        super().__init__(self.store.get, cache_bytes)

    def spill(self) -> None:
        """Between two events."""
        if len(self.dirty) > _DIRTY_ROWS:
            self.db.write(batch_of(self.cut().items()))

    def heads(self) -> Iterator[tuple[bytes, bytes]]:
        """As they were last written."""
        return self.store.between(HEAD, bytes([HEAD[0] + 1]))

    def __enter__(self) -> Self:
        self._thresholds = gc.get_threshold()
        gc.set_threshold(50_000, 20, 100)  # rows hold no cycles, and each full collection would walk the whole cache
        return self

    def __exit__(self, *exception: object) -> None:
        gc.set_threshold(*self._thresholds)
        self.close()

    def close(self) -> None:
        with contextlib.suppress(Exception):  # a damaged store closes, and then repeats its error
            self.db.close()
        if self._folder:
            self._folder.cleanup()
