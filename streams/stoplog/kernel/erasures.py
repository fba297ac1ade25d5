"""The orders to erase, as far as the overrides topic has been read: which records they hide, and which state goes."""

from collections.abc import Collection, Iterable, Iterator
from hashlib import sha256

from msgspec.structs import replace

from stoplog.kernel.overrides import id_of
from stoplog.kernel.rows import HEAD, SHARE, Rows, decode_row
from stoplog.kernel.session import Session
from stoplog.records.log import Record
from stoplog.records.overrides import ErasedSession, Erasure, is_restoration, order_in


def hashed(key: bytes) -> str:
    """`key` is that of a session's records, which is its id."""
    return sha256(key).hexdigest()


class Erasures:
    """One thread may take records while another asks."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.read = 0  # the offset after the newest of these orders
        self.sessions: dict[int, dict[str, ErasedSession]] = {}  # by partition and hash, over all orders
        self._orders: list[tuple[int, Erasure]] = []
        self._newest: dict[int, int] = {}
        self._newest_person = 0
        self.restored = 0  # the offset after the last restore. Earlier orders name the places of an earlier log
        self._in_earlier_logs: dict[str, int] = {}  # by hash: the last offset that was erased there
        self.take(records)

    def take(self, records: Iterable[Record]) -> None:
        for record in records:
            if record.offset >= self.read and isinstance(order := order_in(record.value), Erasure):
                for each in order.sessions:
                    known = self.sessions.setdefault(each.partition, {})
                    before = known.get(each.hash)
                    if before is None or before.last < each.last:
                        known[each.hash] = replace(each, events=each.events + (before.events if before else 0))
                self._orders.append((record.offset, order))
                if not order.keeps_state:
                    self._newest |= {each.partition: record.offset + 1 for each in order.sessions}
                if order.person:
                    self._newest_person = record.offset + 1
                self.read = record.offset + 1
            elif record.offset >= max(self.read, self.restored) and is_restoration(record.value):
                self._in_earlier_logs |= {e.hash: e.last for known in self.sessions.values() for e in known.values()}
                self.sessions, self._newest, self.restored = {}, {}, record.offset + 1

    def left_behind(self, name: str, offset: int = 0) -> bool:
        """Whether a restore did not copy that event of the session with this hash, because it had been erased."""
        return offset <= self._in_earlier_logs.get(name, -1)

    def of(self, key: bytes | None, partition: int) -> ErasedSession | None:
        known = self.sessions.get(partition)
        return known.get(hashed(key)) if known and key is not None else None

    def places(self, key: bytes) -> list[tuple[int, int]]:
        """Each partition in which the session has been erased, with the last offset."""
        name = hashed(key)
        return [(partition, known[name].last) for partition, known in self.sessions.items() if name in known]

    def covers(self, key: bytes | None, partition: int, offset: int | None) -> bool:
        """`offset` is an event's."""
        erased = self.of(key, partition)
        return erased is not None and offset is not None and offset <= erased.last

    def hides(self, topic: str, record: Record) -> bool:
        if topic == "events":
            return self.covers(record.key, record.partition, record.offset)
        return topic == "decisions" and self.covers(record.key, record.partition, record.answers)

    def ids_from(self, start: int) -> list[str]:
        return [id_of(order, offset) for offset, order in self._orders if offset >= start and order.sessions]

    def newest(self, partition: int) -> int:
        """The offset after the last order that deletes state there, or 0."""
        return max(self._newest.get(partition, 0), self._newest_person)

    def state_to_delete(self, start: int, end: int, partition: int | None = None) -> set[str]:
        """The hashes that the orders from offset `start` to just before `end` name."""
        if start >= self.read:
            return set()
        return {
            each.hash
            for offset, order in self._orders
            if start <= offset < end and not order.keeps_state
            for each in order.sessions
            if partition in (None, each.partition) or offset < self.restored
        }

    def people(self, start: int, end: int) -> set[str]:
        """The hashes of the users that those orders name."""
        return {order.person for offset, order in self._orders if start <= offset < end and order.person}


def is_persons(key: bytes, people: Collection[str]) -> bool:
    """Whether it is the key of a share of one of these users' own accounts."""
    parts, at = list[bytes](), 1
    while key[:1] == SHARE and len(parts) < 3 and at < len(key):
        end = at + 2 + int.from_bytes(key[at : at + 2])
        parts, at = [*parts, key[at + 2 : end]], end
    if len(parts) < 3:
        return False
    steps, owner = parts[0].split(b"/"), parts[2]
    is_principal = b"principal" in steps and owner[:1] == b"u" and hashed(owner[1:]) in people
    return is_principal or (b"user" in steps and hashed(owner) in people)


def sessions_among(rows: Rows, keys: Iterable[bytes], hashes: Collection[str]) -> Iterator[Session]:
    """Those that have one of the hashes, given the keys of rows."""
    return (Session(rows, key[1:]) for key in keys if key[:1] == HEAD and hashed(_id_in(key)) in hashes)


def sessions_with_state(heads: Iterable[tuple[bytes, bytes | None]], user: str | None, session: str | None) -> set[str]:
    """Those of that user or that id, given each version of the head rows in order."""
    found = set[str]()
    for key, value in heads:
        name, head = _id_in(key).decode(), value and decode_row(key, value)
        if not (head and head.seq):
            found.discard(name)
        elif name == session or (user is not None and head.subject.user == user):
            found.add(name)
    return found


def _id_in(head_key: bytes) -> bytes:
    return head_key[3:]  # after its letter and two bytes of length
