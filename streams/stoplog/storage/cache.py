"""A table's rows as objects, in bounded memory, over a store that holds them as bytes."""

from collections.abc import Callable
from typing import Any

from stoplog.kernel.rows import decode_row, encode_row

Encoded = dict[bytes, bytes | None]  # None deletes

_UNKNOWN: Any = object()
_OVERHEAD = 400  # what a row costs as objects, beyond its encoded length


class CachedRows:
    """Two generations stand in for an LRU list: a hit costs one dictionary look-up.

    Generations turn only in `cut`, so a changed row is never evicted before it has been encoded.
    """

    def __init__(self, read: Callable[[bytes], bytes | None], budget: int) -> None:
        self._read, self._budget = read, budget
        self._young: dict[bytes, Any] = {}
        self._old: dict[bytes, Any] = {}
        self._weight = 0
        self._in_flight: Encoded = {}  # cut, and perhaps not yet in the store
        self.dirty: dict[bytes, Any] = {}

    def get(self, key: bytes) -> Any:
        row = self._young.get(key, _UNKNOWN)
        if row is _UNKNOWN:
            row = self._old.get(key, _UNKNOWN)
            if row is _UNKNOWN:
                value = self._in_flight[key] if key in self._in_flight else self._read(key)
                row = None if value is None else decode_row(key, value)
                self._weight += len(value or b"")
            self._weight += _OVERHEAD
            self._young[key] = row
        return row

    def __setitem__(self, key: bytes, row: Any) -> None:
        self._young[key] = self.dirty[key] = row

    def __delitem__(self, key: bytes) -> None:
        self._young[key] = self.dirty[key] = None

    def cut(self) -> Encoded:
        """Every changed row, encoded once. They must be in the store before the next cut."""
        self._in_flight = {key: None if row is None else encode_row(row) for key, row in self.dirty.items()}
        self.dirty = {}
        self._weight += sum(map(len, filter(None, self._in_flight.values())))
        if 2 * self._weight > self._budget:
            self._old, self._young, self._weight = self._young, {}, 0
        return self._in_flight
