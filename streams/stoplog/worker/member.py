"""This worker's part of the fleet: the partitions that it owns, those that it stands by for, and their stores."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from rocksdict import Rdict

from stoplog.kafka.topics import TABLES, Layout
from stoplog.outgoing import wall_clock
from stoplog.worker.feeds import ChangelogFeed, Feed, Fetched, Place
from stoplog.worker.partition import Partition, Surroundings
from stoplog.worker.store import Store

log = logging.getLogger("stoplog")


class Tables(Protocol):
    def open(self, table: str, partition: int) -> Rdict: ...

    def close(self, table: str, partition: int) -> Path: ...


class TrustedStores:
    def __init__(self, tables: Tables, layout: Layout) -> None:
        self._tables, self._layout = tables, layout
        self._open: dict[tuple[str, int], Store] = {}

    def trusted(self, table: str, partition: int, end: int | None = None) -> Store:
        """The store, or an empty one if it may not be a copy of the changelog. That ends at `end`, if known."""
        changelog, now = self._layout.changelogs[table], wall_clock()
        place = table, partition
        store = self._open.get(place) or Store(self._tables.open(*place), changelog.topic_id, now)
        if not store.is_trusted(*changelog, now) or (end is not None and store.mark.offset > end + 1):
            log.warning("The %s store of partition %d is too old, or of another topic. It is read again.", *place)
            Rdict.destroy(str(self._tables.close(*place)))
            store = Store(self._tables.open(*place), changelog.topic_id, now)
        self._open[place] = store
        return store

    def keep_only(self, partitions: set[int]) -> None:
        """The others stay on disk, in case they come back."""
        for place in [place for place in self._open if place[1] not in partitions]:
            del self._open[place]
            self._tables.close(*place)


class Member:
    def __init__(self, around: Surroundings, stores: TrustedStores, on_strange_partition: Callable[[int], None]):
        self._around, self._stores, self._on_strange_partition = around, stores, on_strange_partition
        self.owned: dict[int, Partition] = {}
        self.standing_by: dict[Place, Feed] = {}
        self.generation: int | None = None

    async def assign(self, actives: Iterable[int], standbys: Iterable[int], generation: int) -> None:
        """A partition that stays ours goes on undisturbed, unless a generation passed in which it may not have been."""
        actives, standbys = set(actives), set(standbys)
        if max(actives, default=0) >= self._around.partitions:
            return self._on_strange_partition(max(actives))
        unbroken = self.generation is not None and generation == self.generation + 1
        self.standing_by = {}
        await self.release([number for number in self.owned if not (unbroken and number in actives)], 0.3)
        self._stores.keep_only(actives | standbys)
        for number in sorted(actives - self.owned.keys()):
            self.owned[number] = Partition(number, self._around)
        self.standing_by = {
            (self._around.connection.changelog(table), number): ChangelogFeed(self._stores.trusted(table, number))
            for table in TABLES
            for number in standbys - actives
        }
        self.generation = generation
        log.info("This worker owns partitions %s and stands by for %s.", sorted(actives), sorted(standbys - actives))
        return None

    async def release(self, numbers: list[int], patience: float) -> None:
        await asyncio.gather(*(self.owned.pop(number).release(patience) for number in numbers))

    def feeds(self) -> dict[Place, Feed]:
        feeds = dict(self.standing_by)
        for partition in self.owned.values():
            feeds |= partition.feeds
        return feeds

    def accept(self, number: int, fetched: Fetched) -> None:
        if number in self.owned:
            self.owned[number].accept(fetched)

    def positions(self) -> dict[int, int]:
        return {number: owned.committed for number, owned in list(self.owned.items()) if owned.committed is not None}

    def obstacles(self) -> list[str]:
        """Why the worker is not ready. Faust's own signals do not tell: it swallows errors of recovery."""
        if self.generation is None:
            return ["it has not joined the group"]
        found = [f"partition {n}: {owned.obstacle}" for n, owned in sorted(self.owned.items()) if owned.obstacle]
        return [*found, "it has not caught up with the ledger"] if self._around.ledger.is_stale() else found
