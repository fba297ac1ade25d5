"""A list of numbers that only grows, kept in a rule's state at a constant cost however far back it is read."""

from typing import Any

from stoplog.rules.state import RuleState, Table

_CHUNK = 8  # numbers in one entry
_RING = 8_192  # entries. Fixed, so that a rule finds them again after its parameters have changed.


StoredSeries = list[Any]  # the length, and the newest chunk

_CHUNKS = Table[list[Any]]()  # each with its number


class Series:
    """The caller keeps `stored`: the length and the newest chunk. The older chunks are entries.

    `reach` is how many places from the end the rule looks.
    """

    __slots__ = ("_name", "_newest", "_reach", "_state", "length")

    def __init__(self, state: RuleState, name: str, stored: StoredSeries | None, reach: int) -> None:
        self._state, self._name, self._reach = state, name, reach
        self.length: int = stored[0] if stored else 0
        self._newest: list[int] = stored[1] if stored else []

    def from_end(self, places: int) -> int | None:
        """1 is the last number. None if there is none so far back, or a shorter reach has let it go."""
        if places <= len(self._newest):
            return self._newest[-places]
        if places > self.length:
            return None
        chunk, offset = divmod(self.length - places, _CHUNK)
        noted = _CHUNKS.get(self._state, self._key(chunk))
        return noted[1][offset] if noted and noted[0] == chunk else None

    def with_added(self, number: int) -> StoredSeries:
        """What to keep next. It proposes the entry that goes with it."""
        if len(self._newest) < _CHUNK:
            return [self.length + 1, [*self._newest, number]]
        chunk = self.length // _CHUNK - 1
        _CHUNKS.set(self._state, self._key(chunk), [chunk, self._newest])
        return [self.length + 1, [number]]

    def _key(self, chunk: int) -> str:
        return f"{self._name}/{chunk % _RING if self._reach <= _RING * _CHUNK else chunk}"
