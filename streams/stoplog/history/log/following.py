"""Events with their decisions, from the live topics, as they come."""

import heapq
import time
from collections import deque

from stoplog.history.log.recent import SessionKeys
from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, Tail, Wants, read_whole
from stoplog.records.log import WAITING, LogPosition, Record


class _PairedPartition:
    """Each side is read only when the other waits for it, so neither can run ahead in memory."""

    def __init__(
        self, connection: Connection, number: int, position: LogPosition, backlog: int, wants: Wants | None
    ) -> None:
        # Waiting a moment for more bytes spares a wake-up for every transaction.
        small = {"queued_max_messages_kbytes": 2_048, "fetch_wait_max_ms": 100, "fetch_min_bytes": 1 << 16}
        self._events = Tail(connection, connection.events, {number: position[0]}, wants, **small)
        self._decisions = Tail(connection, connection.decisions, {number: position[1]}, wants, **small)
        self._unanswered: deque[Record] = deque()
        self._unplaced: deque[Record] = deque()
        self._parked: dict[int, Record] = {}  # events that a decision has overtaken
        self._backlog = {number: backlog}
        self.pairs: deque[tuple[Record, Record]] = deque()

    @property
    def is_behind(self) -> bool:
        return bool(self._unplaced) or not self._decisions.has_passed(self._backlog)

    def expect(self, end: int) -> None:
        self._backlog = dict.fromkeys(self._backlog, end)

    def fill(self) -> None:
        events, decisions = self._unanswered, self._unplaced
        if not decisions:
            decisions.extend(self._decisions.poll(0))
        if decisions and not events:
            events.extend(self._events.poll(0))
        while decisions:
            answers, waiting = decisions[0].answers, decisions[0].number(WAITING)
            if answers in self._parked:
                self.pairs.append((self._parked.pop(answers), decisions.popleft()))
            elif answers is None or answers < (events[0].offset if events else self._next_event):
                decisions.popleft()
            elif not events:
                return
            elif answers == events[0].offset:
                self.pairs.append((events.popleft(), decisions.popleft()))
            elif (event := events.popleft()).offset >= (answers if waiting is None else waiting):
                self._parked[event.offset] = event
            while self._parked and (waiting is None or next(iter(self._parked)) < waiting):
                del self._parked[next(iter(self._parked))]  # it was decided before this reading began

    @property
    def _next_event(self) -> int:
        return next(iter(self._events.passed.values()))

    def close(self) -> None:
        self._events.close()
        self._decisions.close()


class Following:
    """Partitions that `positions` leaves out are read from their start. With `keys`, only those sessions are."""

    def __init__(
        self, connection: Connection, positions: dict[int, LogPosition], keys: SessionKeys | None = None
    ) -> None:
        wants: Wants | None = None if keys is None else lambda message: message.key() in keys
        self._offsets = offsets = Offsets(connection)
        self.partitions = offsets.partitions(connection.events)
        self._parts = [
            _PairedPartition(connection, number, positions.get(number, (0, 0)), end, wants)
            for number, end in offsets.ends(connection.decisions, range(self.partitions)).items()
        ]
        self._orders = list(read_whole(offsets, connection.overrides, 0))
        self._overrides = Tail(
            connection, connection.overrides, {0: self._orders[-1].offset + 1 if self._orders else 0}
        )

    def overrides(self) -> list[Record]:
        """Those that are new since the last call. Whoever shows what `take` gives must leave out what they erase."""
        found, self._orders = self._orders, []
        return found + self._overrides.poll(0)

    @property
    def is_behind(self) -> bool:
        """Whether some of what was there at the start, or at the last `look_ahead`, has not been taken."""
        return any(part.is_behind or part.pairs for part in self._parts)

    def look_ahead(self) -> None:
        for number, end in self._offsets.ends(self._offsets.connection.decisions, range(self.partitions)).items():
            self._parts[number].expect(end)

    def take(self) -> list[tuple[Record, Record]]:
        """Partitions are merged by append time, as far as that is known. With nothing to give, it first waits."""
        for part in self._parts:
            if not part.pairs:
                part.fill()
        behind = [part for part in self._parts if part.is_behind]
        horizon = min((max((event.time for event, _ in part.pairs), default=-1) for part in behind), default=None)
        taken: list[list[tuple[Record, Record]]] = [[] for _ in self._parts]
        for part, own in zip(self._parts, taken, strict=True):
            while part.pairs and (horizon is None or part.pairs[0][0].time <= horizon):
                own.append(part.pairs.popleft())
        if not any(taken):
            time.sleep(0.005 if behind else 0.05)
        return list(heapq.merge(*taken, key=lambda pair: pair[0].time))

    def close(self) -> None:
        for part in self._parts:
            part.close()
        self._overrides.close()
