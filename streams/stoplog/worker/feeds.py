"""What the worker wants from Faust's consumer: each partition that it reads, and from where."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from stoplog.records.clock import MILLISECOND
from stoplog.storage.store import BARRIER, DamagedStore, Store

FeedKey = tuple[str, int]  # topic and partition


class Feed:
    """A reader of one partition. The consumer seeks to `position()` when it first meets it, and after a rebalance."""

    def __init__(self, position: Callable[[], int], is_hungry: Callable[[], bool] = lambda: True) -> None:
        self.position = position
        self.is_hungry = is_hungry


class Fetched(NamedTuple):
    """One fetch from a partition, handed on whole."""

    feed: Feed
    start: int
    records: Sequence[Any]  # aiokafka's


class ChangelogFeed(Feed):
    """Recovery and standbys alike: committed rows go to RocksDB as they were fetched."""

    def __init__(self, store: Store) -> None:
        super().__init__(lambda: store.mark.offset, lambda: not store.is_damaged)
        self.store = store

    def take(self, records: Sequence[Any]) -> None:
        rows = ((record.key, record.value) for record in records if record.key != BARRIER)
        with contextlib.suppress(DamagedStore):  # whoever owns the feed sees that, and reads the changelog again
            self.store.write(rows, records[-1].offset, records[-1].timestamp * MILLISECOND)
