"""Events with their decisions, from the live topics, as they come."""

import time
from collections import deque

from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, Tail
from stoplog.records.log import Record

Position = tuple[int, int]  # the next event and the next decision of a partition


class _Partition:
    """Each side is read only when the other waits for it, so neither can run ahead in memory."""

    def __init__(self, connection: Connection, number: int, position: Position, backlog: int) -> None:
        # Waiting a moment for more bytes spares a wake-up for every transaction.
        small = {"queued_max_messages_kbytes": 2_048, "fetch_wait_max_ms": 100, "fetch_min_bytes": 1 << 16}
        self._events = Tail(connection, connection.events, {number: position[0]}, **small)
        self._decisions = Tail(connection, connection.decisions, {number: position[1]}, **small)
        self._unanswered: deque[Record] = deque()
        self._unplaced: deque[Record] = deque()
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
        while events and decisions:
            answers = decisions[0].answers
            if answers is None or answers < events[0].offset:
                decisions.popleft()
            elif answers > events[0].offset:
                events.popleft()
            else:
                self.pairs.append((events.popleft(), decisions.popleft()))

    def close(self) -> None:
        self._events.close()
        self._decisions.close()


class Following:
    """Partitions that `positions` leaves out are read from their start."""

    def __init__(self, connection: Connection, positions: dict[int, Position]) -> None:
        self._offsets = offsets = Offsets(connection)
        self.partitions = offsets.partitions(connection.events)
        self._parts = [
            _Partition(connection, number, positions.get(number, (0, 0)), end)
            for number, end in offsets.ends(connection.decisions, range(self.partitions)).items()
        ]

    @property
    def is_behind(self) -> bool:
        """Whether some of what was there at the start, or at the last `look_ahead`, has not been taken."""
        return any(part.is_behind or part.pairs for part in self._parts)

    def look_ahead(self) -> None:
        for number, end in self._offsets.ends(self._offsets.connection.decisions, range(self.partitions)).items():
            self._parts[number].expect(end)

    def take(self) -> list[tuple[Record, Record]]:
        """By append time, as far as that is known. With nothing to give, it first waits a moment."""
        for part in self._parts:
            if not part.pairs:
                part.fill()
        horizons = [part.pairs[-1][0].time if part.pairs else -1 for part in self._parts if part.is_behind]
        taken = []
        for part in self._parts:
            while part.pairs and (not horizons or part.pairs[0][0].time <= min(horizons)):
                taken.append(part.pairs.popleft())
        if not taken:
            time.sleep(0.005 if horizons else 0.05)
        return sorted(taken, key=lambda pair: (pair[0].time, pair[0].partition, pair[0].offset))

    def close(self) -> None:
        for part in self._parts:
            part.close()
