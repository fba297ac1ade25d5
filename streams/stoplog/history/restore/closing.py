"""The last records of a restore, which make the copy a log of its own."""

from collections.abc import Iterator
from hashlib import sha256

import msgspec

from stoplog.history.restore.placing import PlacedRecord, Placer
from stoplog.history.restore.progress import Closing, RestoreProgress
from stoplog.history.restore.rest import Rest
from stoplog.history.restore.state import ChangelogRow, RestoredState
from stoplog.kafka.connection import Connection
from stoplog.kernel.approvals import every_ask, is_swept
from stoplog.kernel.rows import ADOPTION, POSITION, Adoption, PartitionProgress, encode_row
from stoplog.records.events import PRE_PHASES
from stoplog.records.intake import fields_of
from stoplog.records.limits import SESSIONS_PER_ERASURE
from stoplog.records.log import MASKED_HEADER
from stoplog.records.overrides import ErasedSession, Erasure, Restoration


class LastRecords:
    """Its counts are known once `records` has ended."""

    def __init__(self, connection: Connection, placer: Placer, progress: RestoreProgress, closing: Closing) -> None:
        self._connection, self._placer, self._progress, self._closing = connection, placer, progress, closing
        self.sessions = self.held = self.undecided = self.dropped = 0
        self.watermark = max(progress.watermarks.values(), default=0)

    def records(self, state: RestoredState, rest: Rest) -> Iterator[PlacedRecord]:
        digest, is_lost = sha256(), self._closing.old_fleet == "lost"
        for session in state.sessions():
            name = session.name[2:]  # after two bytes of length
            self.sessions += bool(session.head.seq)
            digest.update(f"{sha256(name).hexdigest()} {session.head.seq} {session.head.digest}\n".encode())
            asks = [ask for ask in every_ask(session) if not is_swept(ask, self.watermark)]
            self.held += len(asks)
            # Those that wait behind another go first, or they would be checked again when that one ends.
            for number, ask in enumerate(sorted(asks, key=lambda ask: not ask.behind) if is_lost else ()):
                yield self._withdrawal(name, ask.newest, number)
        yield from self._undecided(rest, is_lost)
        yield self._order(
            Restoration(1, self._progress.log, rest.partitions, self._progress.copied.digest, digest.hexdigest())
        )
        erased = [
            ErasedSession(name, each.partition, each.last, each.events, "")
            for name, each in self._progress.erased.items()
        ]
        for start in range(0, len(erased), SESSIONS_PER_ERASURE):
            some = tuple(erased[start : start + SESSIONS_PER_ERASURE])
            yield self._order(Erasure(v=1, by=None, reason="Erased during a move.", sessions=some, keeps_state=True))

    def rows(self, partitions: int) -> Iterator[ChangelogRow]:
        """Workers begin after the restored events, and carry out no order of the old log again."""
        restored, read = self._progress.written[self._connection.events], self._placer.ends[self._connection.overrides]
        for number in range(partitions):
            position = PartitionProgress(restored[number], watermark=self.watermark)
            yield "sessions", number, POSITION, encode_row(position)
            yield "budgets", number, ADOPTION, encode_row(Adoption(read[0]))

    def _undecided(self, rest: Rest, is_lost: bool) -> Iterator[PlacedRecord]:
        """A lost fleet may have answered them. Results and usage count whatever it said, and an action must not."""
        for partition in self._progress.undecided:
            for event in rest.read("events", partition):
                if is_lost and fields_of(event.value).get("type") in (*PRE_PHASES, "approval"):
                    self.dropped += 1
                else:
                    self.undecided += 1
                    yield self._placer.next_in(
                        self._connection.events, event.time, event.key, event.headers, event.value
                    )

    def _withdrawal(self, session: bytes, ask: str, number: int) -> PlacedRecord:
        """It needs no signature, and so ends every kind of ask."""
        event = {"type": "approval", "id": f"restore-{self._closing.time}-{number}", "session": session.decode()}
        answer = {"ask": ask, "approved": False, "withdrawn": True, "by": "stoplog restore"}
        value = msgspec.json.encode(event | answer)
        return self._placer.next_in(self._connection.events, self._closing.time, session, [MASKED_HEADER], value)

    def _order(self, order: Restoration | Erasure) -> PlacedRecord:
        value = msgspec.json.encode(order)
        return self._placer.next_in(self._connection.overrides, self._closing.time, None, [], value)
