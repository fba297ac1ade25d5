"""A worker's RocksDB stores. Kafka has all the state, so a store that is in any doubt is deleted and read again."""

import asyncio
import contextlib
import logging
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, Protocol

from rocksdict import Rdict

from stoplog.host.clock import wall_clock
from stoplog.kafka.topics import TABLES, Layout
from stoplog.kernel.erasures import Erasures
from stoplog.kernel.rows import UnreadableRow
from stoplog.storage.store import DamagedStore, Store

_SESSIONS, _BUDGETS = TABLES
_REBUILDS, _WITHIN = 3, 300.0  # more of one store in so many seconds, and it is the disk that is at fault

log = logging.getLogger("stoplog")


class Tables(Protocol):
    def open(self, table: str, partition: int) -> Rdict: ...

    def close(self, table: str, partition: int) -> Path:
        """Whether it is open or not."""


class TrustedStores:
    """`give_up` ends the worker, so that the others take its partitions over."""

    def __init__(self, tables: Tables, layout: Layout, give_up: Callable[[str], NoReturn]) -> None:
        self._tables, self._layout, self._give_up = tables, layout, give_up
        self._open: dict[tuple[str, int], Store] = {}
        self._rebuilt: dict[tuple[str, int], list[float]] = {}
        self._wanted: set[int] | None = None
        self._cleared: dict[int, int] = {}  # of closed stores: the erasures that each is known to have had

    def trusted(self, table: str, partition: int, end: int | None = None) -> Store:
        """The store, or an empty one if it may not be a copy of the changelog. That ends at `end`, if known."""
        place = table, partition
        try:
            store = self._open.get(place) or self._opened(table, partition)
        except DamagedStore as error:
            store = self._emptied(table, partition, str(error))
        is_ahead = end is not None and store.mark.offset > end + 1
        if is_ahead or not store.is_trusted(*self._layout.changelogs[table], wall_clock()):
            store = self._emptied(table, partition, "damaged" if store.is_damaged else "too old, or of another topic")
        self._open[place] = store
        return store

    def keep_only(self, partitions: set[int]) -> None:
        """The others stay on disk, in case they come back."""
        self._wanted = partitions
        for place in [place for place in self._open if place[1] not in partitions]:
            self._close(*place)

    async def purge(self, erasures: Erasures) -> None:
        """Rids the files of erased sessions. A store that is not in use cannot catch up, so it is deleted."""
        for partition in range(self._layout.partitions) if erasures.read and self._wanted is not None else ():
            store, newest = self._open.get((_SESSIONS, partition)), erasures.newest(partition)
            with contextlib.suppress(UnreadableRow):  # whoever uses the store meets that too
                if store is not None and (erased := store.owed_purge()):
                    if (budgets := self._open.get((_BUDGETS, partition))) is not None and erasures.people(0, erased):
                        await asyncio.to_thread(budgets.purge, erased)
                    await asyncio.to_thread(store.purge, erased)
            if partition in (self._wanted or ()):
                self._cleared.pop(partition, None)
            elif self._cleared.get(partition, 0) < newest:
                self._cleared[partition] = newest
                self._delete_if_behind(partition, newest)

    def _delete_if_behind(self, partition: int, erased: int) -> None:
        is_behind = True
        if self._close(_SESSIONS, partition).exists():
            with contextlib.suppress(DamagedStore):
                is_behind = self._opened(_SESSIONS, partition).purged < erased
        path = self._close(_SESSIONS, partition)
        if is_behind:
            shutil.rmtree(path, ignore_errors=True)

    def _close(self, table: str, partition: int) -> Path:
        if (store := self._open.pop((table, partition), None)) is not None:
            store.end_purge()
        return self._tables.close(table, partition)

    def _opened(self, table: str, partition: int) -> Store:
        path = self._close(table, partition)
        # A failed open would write a new CURRENT, and so hide the loss of the old one.
        if any(path.glob("MANIFEST*")) and not (path / "CURRENT").exists():
            raise DamagedStore("without its CURRENT file")
        try:
            store = Store(self._tables.open(table, partition), self._layout.changelogs[table].topic_id, wall_clock())
        except Exception as error:  # RocksDB raises nothing narrower
            raise DamagedStore(f"unusable ({str(error)[:200]})") from None
        if not store.is_whole():
            raise DamagedStore("missing some of its rows")
        return store

    def _emptied(self, table: str, partition: int, fault: str) -> Store:
        path, now = self._close(table, partition), time.monotonic()
        recent = [at for at in self._rebuilt.get((table, partition), ()) if now - at < _WITHIN]
        if len(recent) >= _REBUILDS:
            self._give_up(f"{path} is {fault} again, after {_REBUILDS} rebuilds. Check the disk and its free space.")
        self._rebuilt[table, partition] = [*recent, now]
        log.warning("The %s store of partition %d is %s. The worker rebuilds it from Kafka.", table, partition, fault)
        try:
            shutil.rmtree(path)
            return self._opened(table, partition)
        except (OSError, DamagedStore) as error:
            self._give_up(f"{path} cannot be rebuilt: {error}")
