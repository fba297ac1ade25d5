"""Finding what an erasure must take, and making its orders."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from stoplog.client.masking import Masking
from stoplog.history.audit.recompute import Claim, claim_in
from stoplog.history.log.parallel import Tick, ticking
from stoplog.history.log.source import Source
from stoplog.kernel.erasures import Erasures, hashed
from stoplog.records.limits import SESSIONS_PER_ERASURE
from stoplog.records.log import DUPLICATE, Record
from stoplog.records.overrides import ErasedSession
from stoplog.records.placement import partition_of

_EVENTS_PER_ORDER = 20_000  # a partition decides nothing while it deletes the rows of one order


class _Said(msgspec.Struct, gc=False):
    type: Any = None
    user: Any = None


_decode = msgspec.json.Decoder(_Said).decode


class FoundSession(msgspec.Struct):
    """A session's events that no order covers yet."""

    key: bytes
    partition: int
    last: int
    events: int = 0
    digest: str = ""
    latest: str = ""  # the time of its last decision
    # Its events went on after an order had been made, in the chain that the order ended. Only those are taken.
    is_remainder: bool = False
    has_ended: bool = False
    has_state: bool = False  # so it is taken even if none of its events is left


def spellings(name: str | None) -> list[str]:
    """As it was typed and, if that holds a secret, as senders store it."""
    return [] if name is None else list(dict.fromkeys([name, Masking().name(name)]))


class Search:
    """For the sessions of one user, for one session, or with neither only for what earlier orders left."""

    def __init__(self, user: str | None, session: str | None, erasures: Erasures, tick: Tick) -> None:
        self._users, self._sessions = spellings(user), [each.encode(errors="replace") for each in spellings(session)]
        self._erasures, self._tick = erasures, tick
        self._found: dict[tuple[int, bytes], FoundSession] = {}
        # Of every session, since a later event may name its user: the last offset and the count, decided or not.
        self._sent: dict[tuple[int, bytes], tuple[int, int]] = {}
        self._deleted: dict[int, int] = {}  # where a partition's events now begin
        self._reached: dict[tuple[str, int], int] = {}
        self.has_matched = any(map(erasures.places, self._sessions))

    @property
    def found(self) -> list[FoundSession]:
        whole = map(self._with_undecided, self._found.values())
        return [each for each in whole if each.events or each.has_state]

    def _with_undecided(self, found: FoundSession) -> FoundSession:
        """Workers pass over those, whether they are parked or in a backlog."""
        if found.is_remainder:
            return found
        last, events = self._sent.get((found.partition, found.key), (-1, 0))
        deleted = self._deleted[found.partition] if found.has_state else 0
        return replace(found, last=max(found.last, last, deleted - 1), events=max(found.events, events))

    def include(self, session: str, log: Source) -> None:
        """One that the workers still know. Before any `read`."""
        key = session.encode()
        partition = partition_of(key, log.partitions)
        if start := log.start("events", partition):
            found = self._session_of(key, partition)
            found.is_remainder, found.has_state, self.has_matched = False, True, True
            self._deleted[partition] = start

    def read(self, source: Source) -> None:
        """Goes on from where the last source ended, so an archive comes before the log that it was taken from."""
        for partition in range(source.partitions):
            for event in ticking(self._new(source, "events", partition), self._tick):
                if event.key is None:
                    continue
                last, count = self._sent.get((partition, event.key), (-1, 0))
                if event.offset > last and not self._erasures.hides("events", event):
                    self._sent[partition, event.key] = event.offset, count + 1
                if event.key in self._sessions or self._is_the_users(event):
                    self._session_of(event.key, partition).is_remainder, self.has_matched = False, True
            for decision in self._new(source, "decisions", partition):
                if (partition, decision.key) in self._found or self._erasures.of(decision.key, partition):
                    self._count(self._session_of(decision.key or b"", partition), decision)

    def ordered(self, erasures: Erasures) -> None:
        """From here on it looks only for remainders."""
        self._users, self._sessions = [], []
        self._erasures, self._found = erasures, {}

    def _new(self, source: Source, topic: Any, partition: int) -> Iterator[Record]:
        start = self._reached.get((topic, partition), 0)
        if source.choice is None:
            self._reached[topic, partition] = max(start, source.end(topic, partition))
        return source.stored(topic, partition, None, start)

    def _is_the_users(self, event: Record) -> bool:
        """An approval's `user` is the approver, in someone else's session."""
        try:
            said = bool(self._users) and _decode(event.value or b"")
        except (msgspec.MsgspecError, ValueError, RecursionError):
            return False
        return bool(said and said.user in self._users and said.type != "approval")

    def _session_of(self, key: bytes, partition: int) -> FoundSession:
        if (partition, key) not in self._found:
            before = self._erasures.of(key, partition)
            self._found[partition, key] = FoundSession(key, partition, before.last if before else -1, is_remainder=True)
        return self._found[partition, key]

    def _count(self, found: FoundSession, decision: Record) -> None:
        if decision.answers is None or decision.answers <= found.last:
            return
        claim = claim_in(decision) or Claim()
        is_link = claim.digest is not None and decision.header(DUPLICATE) is None
        if found.is_remainder:
            found.has_ended |= is_link and claim.seq == 1
            if found.has_ended:
                return
        found.last, found.events = decision.answers, found.events + 1
        if is_link:
            found.digest, found.latest = claim.digest or "", claim.time or ""


def batches(found: list[FoundSession]) -> Iterator[list[ErasedSession]]:
    """The sessions of each order."""
    batch: list[ErasedSession] = []
    events = 0
    for each in found:
        batch.append(ErasedSession(hashed(each.key), each.partition, each.last, each.events, each.digest))
        if (events := events + each.events) >= _EVENTS_PER_ORDER or len(batch) == SESSIONS_PER_ERASURE:
            yield batch
            batch, events = [], 0
    if batch:
        yield batch
