"""Memories of one session. An event reads and writes only the rows of the keys that it names.

Each key has a numbered slot, so that keys can be listed, and a full memory can find one whose writes no longer count.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from stoplog.records import limits
from stoplog.records.canonical import fingerprint
from stoplog.records.money import DOLLAR
from stoplog.rules.context import RuleContext
from stoplog.rules.memory.values import unpacked
from stoplog.rules.memory.windows import Stamp, Within, stamp_of
from stoplog.rules.questions import RuleFailure
from stoplog.rules.state import RuleState, Table, Value

MemoryRow = list[Any]  # the stamp of the key's newest write, and then whatever its verb keeps

_STAMPS_KEPT = 16  # of one collected value


class _Occupancy(NamedTuple):
    slots: int = 0
    cursor: int = 0  # the slot at which the next search for room starts
    values: int = 0  # that are collected
    full_while: Stamp | None = None  # no search finds room while a write of this stamp counts


_TALLY = Value[list[Any]]([])
_ROWS = Table[MemoryRow]("key/")
_SLOTS = Table[str]("slot/")
_SUMS = Table[list[Any]]("sum/")  # an earlier write's stamp, and the key's total before it
_FAILURES = Table[Stamp]("failed/")  # by key, or under "" where the key is not known


class InSession:
    """`key` is the JSON of a key, and `null` for a memory without."""

    fails_after_a_miss = True  # since its reads would be too low

    def __init__(self, name: str, within: Within, may_miss: bool) -> None:
        self._name, self._within, self._may_miss = name, within, may_miss and self.fails_after_a_miss

    def read(self, context: RuleContext, state: RuleState, key: str) -> Any:
        if self._may_miss:
            for name in ("", key):
                if (failed := _FAILURES.get(state, name)) and self._within.counts(failed, context):
                    raise RuleFailure(f"the memory `{self._name}` missed an earlier result, and would be too low")
        return self._value(context, state, key, _ROWS.get(state, key))

    def write(self, context: RuleContext, state: RuleState, key: str, value: Any) -> None:
        before = _ROWS.get(state, key)
        row = self._written(context, state, key, before, value)
        added = self._values_in(row) - self._values_in(before)
        if before is None or added:
            self._make_room(context, state, key, before is None, added)
        _ROWS.set(state, key, row)

    def miss(self, context: RuleContext, state: RuleState, key: str | None) -> None:
        if self.fails_after_a_miss:
            _FAILURES.set(state, key or "", stamp_of(context))

    def keys(self, state: RuleState) -> Iterator[str]:
        return (_SLOTS.get(state, str(slot)) or "" for slot in range(_Occupancy(*_TALLY.get(state)).slots))

    def _make_room(self, context: RuleContext, state: RuleState, key: str, is_new: bool, added: int) -> None:
        slots, cursor, values, full_while = _Occupancy(*_TALLY.get(state))
        slot = slots if is_new and slots < limits.MEMORY_KEYS else None
        values, oldest = values + added, stamp_of(context)
        is_hopeless = self._within.text is None or (full_while and self._within.counts(full_while, context))
        left = 0 if is_hopeless else slots
        while (is_new and slot is None) or values > limits.MEMORY_VALUES:
            if not left:
                tally = _Occupancy(*_TALLY.get(state))
                raise Full(
                    self._name, is_new and slot is None, None if is_hopeless else tally._replace(full_while=oldest)
                )
            cursor, left = (cursor + 1) % slots, left - 1
            other = _SLOTS.get(state, str(cursor)) or ""
            row = _ROWS.get(state, other)
            if other == key or row is None:
                continue
            if is_new and slot is None and not self._within.counts(row[0], context):
                slot, values = cursor, values - self._values_in(row)
                _ROWS.delete(state, other)
                continue
            pruned = self._pruned(context, row)
            if freed := self._values_in(row) - self._values_in(pruned):
                values -= freed
                _ROWS.set(state, other, pruned)
            oldest = min(oldest, self._first_to_lapse(pruned))
        if slot is not None:
            _SLOTS.set(state, str(slot), key)
        _TALLY.set(state, [max(slots, (slot or 0) + 1), cursor, values, full_while])

    def _value(self, context: RuleContext, state: RuleState, key: str, row: MemoryRow | None) -> Any:
        raise NotImplementedError

    def _written(
        self, context: RuleContext, state: RuleState, key: str, row: MemoryRow | None, value: Any
    ) -> MemoryRow:
        raise NotImplementedError

    def _values_in(self, row: MemoryRow | None) -> int:
        return 0

    def _pruned(self, context: RuleContext, row: MemoryRow) -> MemoryRow:
        return row

    def _first_to_lapse(self, row: MemoryRow) -> Stamp:
        stamp: Stamp = row[0]
        return stamp


class Full(RuleFailure):
    def __init__(self, name: str, of_keys: bool, tally: _Occupancy | None) -> None:
        limit = f"{limits.MEMORY_KEYS:,} keys" if of_keys else f"{limits.MEMORY_VALUES:,} values"
        super().__init__(f"the memory `{name}` is full, with {limit}")
        self._tally = tally

    def note(self, state: RuleState) -> None:
        """So that the next event does not search every slot again."""
        if self._tally is not None:
            _TALLY.set(state, list(self._tally), always=True)


class Kept(InSession):
    fails_after_a_miss = False

    def _value(self, context: RuleContext, state: RuleState, key: str, row: MemoryRow | None) -> Any:
        return unpacked(row[1]) if row and self._within.counts(row[0], context) else None

    def _written(
        self, context: RuleContext, state: RuleState, key: str, row: MemoryRow | None, value: Any
    ) -> MemoryRow:
        return [stamp_of(context), value]


class Added(InSession):
    """A row has the newest write's stamp, the total before and after it, and the number of earlier writes."""

    def _value(self, context: RuleContext, state: RuleState, key: str, row: MemoryRow | None) -> Any:
        if row is None or not self._within.counts(row[0], context):
            return 0.0
        _, before, total, earlier = row
        if self._within.text is None:
            return total / DOLLAR

        def write(number: int) -> list[Any]:
            return _SUMS.get(state, f"{number}/{key}") or []

        first = bisect_left(range(earlier), True, key=lambda number: self._within.counts(write(number)[0], context))
        return (total - (write(first)[1] if first < earlier else before)) / DOLLAR

    def _written(
        self, context: RuleContext, state: RuleState, key: str, row: MemoryRow | None, value: Any
    ) -> MemoryRow:
        if row is None:
            return [stamp_of(context), 0, value, 0]
        stamp, before, total, earlier = row
        _SUMS.set(state, f"{earlier}/{key}", [stamp, before])
        return [stamp_of(context), total, total + value, earlier + 1]


class Collected(InSession):
    """A row has each value by its fingerprint, with the stamp and the place of each write that still counts."""

    def _value(self, context: RuleContext, state: RuleState, key: str, row: MemoryRow | None) -> Any:
        live = self._pruned(context, row)[1].values() if row else ()
        return [unpacked(value) for value, _ in sorted(live, key=lambda entry: entry[1][0][2:])]

    def _written(
        self, context: RuleContext, state: RuleState, key: str, row: MemoryRow | None, value: Any
    ) -> MemoryRow:
        entries, stamp = dict(self._pruned(context, row)[1]) if row else {}, stamp_of(context)
        for place, each in enumerate(value):
            name = fingerprint(each)[:20]
            first, writes = entries.get(name, (each, []))
            entries[name] = [first, [*writes[: _STAMPS_KEPT - 1], [*stamp, context.past.seq, place]]]
        if len(entries) <= limits.MEMORY_VALUES and len(msgspec.json.encode(entries)) > limits.MEMORY_COLLECTION_BYTES:
            raise RuleFailure(f"the memory `{self._name}` is full, with 2 MiB under one key")
        return [stamp, entries]

    def _values_in(self, row: MemoryRow | None) -> int:
        return len(row[1]) if row else 0

    def _pruned(self, context: RuleContext, row: MemoryRow) -> MemoryRow:
        if self._within.text is None:
            return row
        counts = self._within.counts
        live = {name: [value, [w for w in writes if counts(w, context)]] for name, (value, writes) in row[1].items()}
        return [row[0], {name: entry for name, entry in live.items() if entry[1]}]

    def _first_to_lapse(self, row: MemoryRow) -> Stamp:
        stamp: Stamp = min([row[0], *(writes[-1][:2] for _, writes in row[1].values())])
        return stamp
