"""This worker's part of the fleet: the partitions that it owns, and those that it stands by for."""

import asyncio
import logging
from collections.abc import Callable, Iterable

from stoplog.kafka.topics import TABLES
from stoplog.worker.feeds import ChangelogFeed, Feed, FeedKey, Fetched
from stoplog.worker.partition import Partition, WorkerServices
from stoplog.worker.stores import TrustedStores

log = logging.getLogger("stoplog")


class Member:
    def __init__(self, services: WorkerServices, stores: TrustedStores, on_strange_partition: Callable[[int], None]):
        self._services, self._stores, self._on_strange_partition = services, stores, on_strange_partition
        self.owned: dict[int, Partition] = {}
        self.standing_by: dict[FeedKey, ChangelogFeed] = {}
        self.generation: int | None = None

    async def assign(self, actives: Iterable[int], standbys: Iterable[int], generation: int) -> None:
        """A partition that stays ours goes on undisturbed, unless a generation passed in which it may not have been."""
        actives, standbys = set(actives), set(standbys)
        if max(actives, default=0) >= self._services.partitions:
            return self._on_strange_partition(max(actives))
        unbroken = self.generation is not None and generation == self.generation + 1
        self.standing_by = {}
        await self.release([number for number in self.owned if not (unbroken and number in actives)], 0.3)
        self._stores.keep_only(actives | standbys)
        for number in sorted(actives - self.owned.keys()):
            self.owned[number] = Partition(number, self._services)
        self.standing_by = {
            (self._services.connection.changelog(table), number): ChangelogFeed(self._stores.trusted(table, number))
            for table in TABLES
            for number in standbys - actives
        }
        self.generation = generation
        log.info("This worker owns partitions %s and stands by for %s.", sorted(actives), sorted(standbys - actives))
        return None

    async def release(self, numbers: list[int], patience: float) -> None:
        await asyncio.gather(*(self.owned.pop(number).release(patience) for number in numbers))

    def feeds(self) -> dict[FeedKey, Feed]:
        for place, feed in self.standing_by.items():
            if feed.store.is_damaged:
                table = next(table for table in TABLES if self._services.connection.changelog(table) == place[0])
                self.standing_by[place] = ChangelogFeed(self._stores.trusted(table, place[1]))
        feeds: dict[FeedKey, Feed] = dict(self.standing_by.items())
        for partition in self.owned.values():
            feeds |= partition.feeds
        return feeds

    def accept(self, number: int, fetched: Fetched) -> None:
        if number in self.owned:
            self.owned[number].accept(fetched)

    def wake(self) -> None:
        for partition in self.owned.values():
            partition.wake()

    def positions(self) -> dict[int, int]:
        return {number: owned.committed for number, owned in list(self.owned.items()) if owned.committed is not None}

    def obstacles(self) -> list[str]:
        """Why the worker is not ready. Faust's own signals do not tell: it swallows errors of recovery."""
        if self.generation is None:
            return ["it has not joined the group"]
        found = [f"partition {n}: {owned.obstacle}" for n, owned in sorted(self.owned.items()) if owned.obstacle]
        found += ["it cannot read the overrides, and denies every action"] * self._services.overrides.is_denying
        return [*found, "it has not caught up with the ledger"] if self._services.ledger.is_stale() else found
