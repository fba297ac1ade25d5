"""What every worker follows whole: the policies, and the other partitions' shares of the ledger."""

import logging
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.tail import Offsets, Tail
from stoplog.kernel.rows import SHARE, Rows, Share, decode_row
from stoplog.policy.applied import Applied, applied_in
from stoplog.policy.document import PolicyError
from stoplog.rules.questions import RuleFailure
from stoplog.storage.cache import Encoded
from stoplog.storage.scratch import open_local
from stoplog.storage.store import DamagedStore, batch_of

STALE_AFTER = 30.0

_PROBE_EVERY = 2.0
_GRACE = 5.0  # after an outage, events and the follower come back together

log = logging.getLogger("stoplog")


class Policies:
    """`latest` is None until the topic has been read to where it ended at start."""

    def __init__(self, connection: Connection) -> None:
        self.latest: Applied | None = None
        self._end = Offsets(connection).ends(connection.policies, [0])
        self._tail = Tail(connection, connection.policies, {0: 0}, fetch_wait_max_ms=500)

    def follow(self) -> None:
        """Runs for ever, in a thread."""
        newest, told = None, False
        while True:
            for record in self._tail.poll(0.2):
                try:
                    newest = applied_in(record) or newest
                except PolicyError as error:
                    log.error("%s It is passed over.", str(error).partition(": ")[0].rstrip(".") + ".")
            if not self._tail.has_passed(self._end):
                continue
            if newest is None and not told:
                log.warning("There is no policy yet. Waiting for `stoplog policy apply`.")
                told = True
            if newest is not None and newest is not self.latest:
                self.latest = newest
                log.info("The policy is %s, at offset %d.", newest.policy.digest, newest.offset)


class Ledger:
    """Every partition's share of an account, each counted once: live if it is ours, else as followed.

    Followed shares lie in a scratch RocksDB, so memory does not follow the number of users.
    """

    def __init__(self, connection: Connection, partitions: int, path: Path) -> None:
        self._topic = connection.changelog("budgets")
        self._offsets = Offsets(connection)
        self._numbers = range(partitions)
        # Waiting a moment for more bytes spares a wake-up for every transaction of the fleet.
        self._tail = Tail(
            connection, self._topic, dict.fromkeys(self._numbers, 0), fetch_min_bytes=1 << 16, fetch_wait_max_ms=25
        )
        shutil.rmtree(path, ignore_errors=True)
        self._db = open_local(path)
        self._stored = dict.fromkeys(self._numbers, 0)  # how far the scratch copy has got
        self.live: dict[int, Rows] = {}
        self._unfollowed: dict[int, list[tuple[int, Encoded]]] = {}  # our own commits, until the follower passes them
        self._target: tuple[float, dict[int, int]] | None = None
        self.fresh_at: float | None = None  # all that was written before this moment has been read
        self._moved_at = time.monotonic()
        self._stale_seen_at: float | None = None
        self._damage: DamagedStore | None = None

    def shares(self, key: bytes) -> Iterator[Share]:
        if self.is_stale():
            raise RuleFailure(f"this worker has not caught up with the ledger for {STALE_AFTER:.0f} s")
        return filter(None, (self._share(number, key) for number in self._numbers))

    def _share(self, number: int, key: bytes) -> Share | None:
        if number in self.live:
            share: Share | None = self.live[number].get(key)
            return share
        for offset, rows in reversed(self._unfollowed.get(number, ())):
            if key in rows and offset >= self._stored[number]:
                value = rows[key]
                break
        else:
            try:
                value = self._db.get(key + number.to_bytes(4))
            except Exception as error:  # RocksDB raises nothing narrower
                self._damage = DamagedStore(f"its copy of the ledger is damaged: {str(error)[:200]}")
                raise self._damage from None
        return None if value is None else decode_row(key, value)

    def committed(self, number: int, offset: int, rows: Encoded) -> None:
        ahead = [commit for commit in self._unfollowed.get(number, ()) if commit[0] >= self._stored[number]]
        self._unfollowed[number] = [*ahead[-1_000:], (offset, rows)]

    def is_stale(self) -> bool:
        return self.fresh_at is None or time.monotonic() - self.fresh_at > STALE_AFTER

    def is_worth_waiting_for(self) -> bool:
        """At start, for as long as it makes progress; later, only for a moment."""
        now = time.monotonic()
        if not self.is_stale():
            self._stale_seen_at = None
            return False
        if self.fresh_at is None:
            return now - self._moved_at < STALE_AFTER
        self._stale_seen_at = self._stale_seen_at or now
        return now - self._stale_seen_at < _GRACE

    def follow(self) -> None:
        """Runs for ever, in a thread."""
        while True:
            if self._damage is not None:
                raise self._damage  # the worker starts again, with a new copy
            if records := self._tail.poll(0.1):
                shares = (record for record in records if record.key and record.key[:1] == SHARE)
                self._db.write(batch_of(((r.key or b"") + r.partition.to_bytes(4), r.value) for r in shares))
                self._moved_at = time.monotonic()
            self._stored = dict(self._tail.passed)
            if (target := self._target) is not None and self._tail.has_passed(target[1]):
                self.fresh_at, self._target = target[0], None

    def probe(self) -> None:
        """Runs for ever, in a thread. It asks where the changelog ends, and so is the first to learn of an outage."""
        reachable = True
        while True:
            asked_at = time.monotonic()
            try:
                ends = self._offsets.ends(self._topic, self._numbers, committed=False)
            except KafkaError as error:
                if reachable:
                    log.warning("%s Waiting for it.", error)
                reachable = False
            else:
                if not reachable:
                    log.info("Kafka is back.")
                reachable = True
                self._target = self._target or (asked_at, ends)
            time.sleep(0.2 if self.is_stale() else _PROBE_EVERY)
