"""One session's rows: its head, the decisions that it remembers, its state entries and its trajectory."""

import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Raw

from stoplog.kernel.rows import (
    ASKS,
    ENTRY,
    HEAD,
    HELD,
    REMEMBERED,
    Remembered,
    Retired,
    Rows,
    SessionRow,
    StateEntry,
    part,
    recurring_part,
)
from stoplog.records.canonical import fingerprint
from stoplog.records.limits import REMEMBERED_IDS
from stoplog.records.money import Spend

_CHUNK = 16  # calls in one row of the trajectory


@lru_cache(maxsize=4_096)  # an entry that one event writes, the next usually reads
def _short_entry_name(rule: str, epoch: int, key: str) -> tuple[str, bytes]:
    name = "r" + fingerprint((rule, epoch, key), False)
    return name, part(name)


def _rule_entry_name(rule: str, epoch: int, key: str) -> tuple[str, bytes]:
    """Also as a `part`. A key may come from an event, and a long one must not stay in the cache."""
    return (_short_entry_name if len(key) <= 512 else _short_entry_name.__wrapped__)(rule, epoch, key)


def _remembered_key(prefix: bytes, generation: int, name: bytes) -> bytes:
    return REMEMBERED + prefix + (4 << 32 | generation).to_bytes(6) + name  # a part of four bytes


def owner_of(key: bytes) -> bytes:
    """The id of the session that has a row with this key."""
    start = 9 if key[1:3] == b"\xff\xff" else 3
    return key[start : start + int.from_bytes(key[start - 2 : start])]


class Session:
    """Reading changes nothing. It is the `Past` that rules see."""

    __slots__ = ("head", "name", "prefix", "rows")

    def __init__(self, rows: Rows, name: bytes) -> None:
        """`name` is the `part` of the session's id."""
        self.rows, self.name = rows, name
        self.head: SessionRow = rows.get(HEAD + name) or SessionRow()
        self.prefix = self._prefix_of(self.head.chain) if self.head.chain else name

    def save(self) -> None:
        self.rows[HEAD + self.name] = self.head

    def _prefix_of(self, chain: int) -> bytes:
        return b"\xff\xff" + chain.to_bytes(4) + self.name if chain else self.name  # no id is that long

    # Expiry. A long session has too many rows to delete in one transaction, so they go a few at a time.

    def start_again(self) -> SessionRow:
        """From here on this object sees a session that has had no event. No row changes until it is saved."""
        old = self.head
        generation, ids = (old.seq - 1) // REMEMBERED_IDS, [old.last_id, *old.older_ids]
        retired = Retired(old.chain, generation, ids, old.last_entry, bool(old.held))
        self.head = SessionRow(chain=old.chain + 1, retired=(*old.retired, retired))
        self.prefix = self._prefix_of(self.head.chain)
        return self.head

    def clear_retired(self, most: int) -> None:
        """Deletes about that many rows of expired chains. The caller saves the session."""
        head = self.head
        while head.retired and most > 0:
            most, left = self._cleared(head.retired[-1], most)
            head.retired = head.retired[:-1] + left
        if not head.retired and not head.seq:
            head.chain, self.prefix = 0, self.name

    def _cleared(self, retired: Retired, most: int) -> tuple[int, tuple[Retired, ...]]:
        rows, prefix = self.rows, self._prefix_of(retired.chain)
        ids, entry = list(retired.ids), retired.last_entry
        if retired.has_asks:
            for ask in rows.get(ASKS + prefix).open:
                del rows[HELD + prefix + part(ask.call)]
            del rows[ASKS + prefix]
        for age in range(len(ids)):
            while ids[age] and most:
                ids[age], most = (
                    self._unlinked(_remembered_key(prefix, retired.generation - age, part(ids[age]))),
                    most - 1,
                )
        while entry and most:
            entry, most = self._unlinked(ENTRY + prefix + part(entry)), most - 1
        return most, (Retired(retired.chain, retired.generation, ids, entry, False),) if entry or any(ids) else ()

    def erase(self, most: int = sys.maxsize) -> None:
        """Ends the chain, and deletes about that many rows. The session's own row goes last."""
        if self.head.seq:
            self.start_again()
        self.clear_retired(most)
        if self.head.retired:
            self.save()
        else:
            del self.rows[HEAD + self.name]

    def _unlinked(self, key: bytes) -> str:
        """Deletes a row, and gives the name of the one before it."""
        previous: str = self.rows.get(key).previous
        del self.rows[key]
        return previous

    # Remembered decisions come in generations of REMEMBERED_IDS, so the last that many lie in the newest two. Each
    # event writes one row and deletes one of the third, and no index is needed to find the oldest.

    def recall(self, name: bytes) -> Remembered | None:
        """`name` is the `part` of an event's id."""
        seq = self.head.seq
        if not seq:
            return None
        generation = (seq - 1) // REMEMBERED_IDS
        found: Remembered | None = self.rows.get(_remembered_key(self.prefix, generation, name))
        if found is None and generation:
            found = self.rows.get(_remembered_key(self.prefix, generation - 1, name))
        return found if found is not None and found.seq > seq - REMEMBERED_IDS else None

    def remember(self, event: str, name: bytes, content: str, decision: bytes) -> None:
        """For the event that has just made `seq`."""
        head = self.head
        generation, index = divmod(head.seq - 1, REMEMBERED_IDS)
        if not index:
            head.older_ids, head.last_id = (head.last_id, head.older_ids[0]), ""
        row = Remembered(head.seq, content, head.last_id, Raw(decision))
        self.rows[_remembered_key(self.prefix, generation, name)] = row
        head.last_id = event
        if head.older_ids[1]:
            oldest = _remembered_key(self.prefix, generation - 2, part(head.older_ids[1]))
            head.older_ids = head.older_ids[0], self._unlinked(oldest)

    # Entries. The first letter of a name says whose it is: t trajectory, c called, u usage, s subagent, r rule,
    # g remembered grant.

    def entry(self, name: str) -> Any:
        found = self.rows.get(self._entry_key(name))
        return None if found is None else found.value

    def set_entry(self, name: str, value: Any) -> None:
        """None deletes the value. Its row stays, empty, since it links the rows on either side."""
        key = self._entry_key(name)
        found = self.rows.get(key)
        if found is None and value is None:
            return
        if found is None:
            self.rows[key] = StateEntry(self.head.last_entry, value)
            self.head.last_entry = name
        else:
            self.rows[key] = StateEntry(found.previous, value)

    def _entry_key(self, name: str) -> bytes:
        return ENTRY + self.prefix + recurring_part(name)

    @property
    def rule_values(self) -> dict[str, Any]:
        return self.head.values

    def rule_entry(self, rule: str, key: str) -> Any:
        epoch = self.head.state_epochs.get(rule)
        if epoch is None:
            return None
        found = self.rows.get(ENTRY + self.prefix + _rule_entry_name(rule, epoch, key)[1])
        return None if found is None else found.value

    def set_rule_entry(self, rule: str, key: str, value: Any) -> None:
        epoch = self.head.state_epochs.setdefault(rule, self.head.seq)
        self.set_entry(_rule_entry_name(rule, epoch, key)[0], value)

    # The trajectory and the spend, which are recorded under any policy.

    @property
    def seq(self) -> int:
        return self.head.seq

    @property
    def turn(self) -> int:
        return self.head.turn

    @property
    def tool_calls(self) -> int:
        return self.head.tool_calls

    @property
    def last_tool(self) -> str | None:
        return self.head.last_tool

    @property
    def spend(self) -> Spend:
        return self.head.spend

    def trajectory(self, start: int = 0) -> Iterator[str]:
        while start < self.head.tool_calls:
            chunk, offset = divmod(start, _CHUNK)
            yield from self.entry(f"t{chunk}")[offset:]
            start += _CHUNK - offset

    def has_called(self, tool: str) -> bool:
        return self.entry("c" + tool) is not None

    def is_granted(self, thing: str) -> bool:
        return self.entry("g" + thing) is not None

    def record_grant(self, thing: str) -> None:
        self.set_entry("g" + thing, True)

    def record_call(self, tool: str) -> None:
        head = self.head
        chunk, offset = divmod(head.tool_calls, _CHUNK)
        if offset:  # as `entry` and `set_entry` would, with half the look-ups
            found = self.rows.get(key := self._entry_key(f"t{chunk}"))
            self.rows[key] = StateEntry(found.previous, [*found.value, tool])
        else:
            self.set_entry(f"t{chunk}", [tool])
        if tool != head.last_tool and not self.has_called(tool):
            self.set_entry("c" + tool, True)
        head.tool_calls += 1
        head.last_tool = tool

    def subagent_cost(self, subagent: str) -> int:
        found = self.entry("s" + subagent)
        return 0 if found is None else int(found[0])

    def subagent_estimate(self, subagent: str) -> int:
        return int(self.entry("e" + subagent) or 0)

    def subagent_costs(self) -> dict[str, int]:
        costs, name = {}, self.head.last_subagent
        while name is not None:
            costs[name], name = self.entry("s" + name)
        return costs

    def record_spend(self, added: Spend, subagent: str | None) -> None:
        head = self.head
        head.spend += added
        if subagent and added.estimate:
            self.set_entry("e" + subagent, self.subagent_estimate(subagent) + added.estimate)
        if subagent and added.cost:
            found = self.entry("s" + subagent)
            if found is None:
                found, head.last_subagent = [0, head.last_subagent], subagent
            self.set_entry("s" + subagent, [found[0] + added.cost, found[1]])
