"""What every worker follows whole: the policies, the overrides, and the other partitions' shares of the ledger."""

import contextlib
import logging
import math
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from stoplog.kafka.connection import Connection, KafkaError, Unreachable
from stoplog.kafka.overrides import has_topic
from stoplog.kafka.tail import Offsets, Tail
from stoplog.kafka.topics import Topics
from stoplog.kernel.erasures import Erasures
from stoplog.kernel.overrides import NO_OVERRIDES, STALE, Overrides
from stoplog.kernel.rows import SHARE, Rows, Share, decode_row
from stoplog.policy.applied import Applied, applied_in
from stoplog.policy.document import PolicyError
from stoplog.records.limits import OVERRIDES_STALE_SECONDS
from stoplog.rules.questions import RuleFailure
from stoplog.storage.cache import Encoded
from stoplog.storage.opening import open_local
from stoplog.storage.store import DamagedStore, batch_of

STALE_AFTER = OVERRIDES_STALE_SECONDS  # the ledger's too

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


class Freshness:
    """Whether a follower has lately read all that there was."""

    def __init__(self) -> None:
        self.fresh_at: float | None = None  # all that was written before this moment has been read
        self.moved_at = time.monotonic()
        self.target: tuple[float, dict[int, int]] | None = None  # when the ends were asked for, and where they were
        self._stale_seen_at: float | None = None

    def check(self, tail: Tail) -> None:
        if (target := self.target) is not None and tail.has_passed(target[1]):
            self.fresh_at, self.target = target[0], None

    def is_stale(self) -> bool:
        return self.fresh_at is None or time.monotonic() - self.fresh_at > STALE_AFTER

    def is_worth_waiting_for(self) -> bool:
        """At start, for as long as it makes progress; later, only for a moment."""
        now = time.monotonic()
        if not self.is_stale():
            self._stale_seen_at = None
            return False
        if self.fresh_at is None:
            return now - self.moved_at < STALE_AFTER
        self._stale_seen_at = self._stale_seen_at or now
        return now - self._stale_seen_at < _GRACE


class OverridesFollower(Freshness):
    """A worker that has not lately read the whole topic could be missing a halt, so it denies."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._offsets = Offsets(connection)
        self._latest, self.erasures = NO_OVERRIDES, Erasures()
        self.is_denying = False
        self._refused_at = -math.inf
        self._wanted = threading.Event()

    def for_partition(self, since: float) -> Overrides | None:
        """For one that was taken over at `since`. None means that it is to wait."""
        is_refused = time.monotonic() - self._refused_at < _GRACE
        if self.fresh_at is None or self.fresh_at < since:
            self._wanted.set()
            if time.monotonic() - since < STALE_AFTER and not is_refused:
                return None
        elif not is_refused and self.is_worth_waiting_for():
            return None
        if (is_stale := is_refused or self.is_stale()) != self.is_denying:
            self.is_denying = is_stale
            if is_stale:
                log.error("%s It denies every action until it can read the topic.", STALE.message)
            else:
                log.info("The overrides can be read again.")
        return replace(self._latest, is_stale=True) if is_stale else self._latest

    def follow(self, on_change: Callable[[], object]) -> None:
        """Runs for ever, in a thread. A consumer reports a refusal only once, so each try has a new one."""
        connection = self._offsets.connection
        while True:
            with self._noting_refusals():
                start = {0: self._latest.read}
                with contextlib.closing(Tail(connection, connection.overrides, start, fetch_wait_max_ms=500)) as tail:
                    while True:
                        if records := tail.poll(0.02 if self.target or self.fresh_at is None else 0.1):
                            self.erasures.take(records)  # first, or a partition could adopt an order and miss its work
                            self._latest, self.moved_at = self._latest.after(records), time.monotonic()
                            log.info("The overrides have been read up to offset %d.", self._latest.read - 1)
                            on_change()
                        self.check(tail)
            time.sleep(0.5)

    def probe(self) -> None:
        """Runs for ever, in a thread."""
        connection = self._offsets.connection
        while True:
            self._wanted.clear()
            asked_at, read = time.monotonic(), self._latest.read
            with self._noting_refusals():
                if self.fresh_at is None and not has_topic(self._offsets):  # its ACLs came after the worker's start
                    Topics(connection).ensure_overrides()
                ends = self._offsets.ends(connection.overrides, [0], committed=False)
                if ends[0] >= read:  # or the topic has been replaced, and what it holds is unknown
                    self.target = self.target or (asked_at, ends)
            time.sleep(0.05)
            self._wanted.wait(0.2 if self.is_stale() else _PROBE_EVERY)

    @contextlib.contextmanager
    def _noting_refusals(self) -> Iterator[None]:
        try:
            yield
        except Unreachable:
            pass
        except KafkaError:
            self._refused_at = time.monotonic()


class Ledger(Freshness):
    """Every partition's share of an account, each counted once: live if it is ours, else as followed.

    Followed shares lie in a scratch RocksDB, so memory does not follow the number of users.
    """

    def __init__(self, connection: Connection, partitions: int, path: Path) -> None:
        super().__init__()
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

    def follow(self) -> None:
        """Runs for ever, in a thread."""
        while True:
            if self._damage is not None:
                raise self._damage  # the worker starts again, with a new copy
            if records := self._tail.poll(0.1):
                shares = (record for record in records if record.key and record.key[:1] == SHARE)
                self._db.write(batch_of(((r.key or b"") + r.partition.to_bytes(4), r.value) for r in shares))
                self.moved_at = time.monotonic()
            self._stored = dict(self._tail.passed)
            self.check(self._tail)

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
                self.target = self.target or (asked_at, ends)
            time.sleep(0.2 if self.is_stale() else _PROBE_EVERY)
