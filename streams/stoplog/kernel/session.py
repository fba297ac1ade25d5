"""One session's rows: its head, the decisions that it remembers, its notes and its trajectory."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Raw

from stoplog.kernel.rows import ASKS, HEAD, HELD, NOTE, REMEMBERED, Remembered, Rows, SessionRow, StateEntry, part
from stoplog.records.canonical import fingerprint
from stoplog.records.limits import REMEMBERED_IDS
from stoplog.records.money import Spend

_CHUNK = 16  # calls in one row of the trajectory


@lru_cache(maxsize=1_024)  # a note that one event writes, the next usually reads
def _short_note_name(rule: str, epoch: int, key: str) -> str:
    return "r" + fingerprint((rule, epoch, key), False)


def _rule_note_name(rule: str, epoch: int, key: str) -> str:
    """A key may come from an event, and a long one must not stay in the cache."""
    return (_short_note_name if len(key) <= 512 else _short_note_name.__wrapped__)(rule, epoch, key)


class Session:
    """Reading changes nothing. It is the `Past` that rules see."""

    __slots__ = ("head", "prefix", "rows")

    def __init__(self, rows: Rows, prefix: bytes) -> None:
        self.rows = rows
        self.prefix = prefix
        self.head: SessionRow = rows.get(HEAD + prefix) or SessionRow()

    def save(self) -> None:
        self.rows[HEAD + self.prefix] = self.head

    def erase(self) -> None:
        """Deletes every row, and leaves a session that has seen nothing."""
        head, rows = self.head, self.rows
        current = (head.seq - 1) // REMEMBERED_IDS
        for age, event in enumerate((head.last_id, *head.older_ids)):
            while event:
                event = self._forget(current - age, event)
        name = head.last_note
        while name:
            key = self._note_key(name)
            name = rows.get(key).previous
            del rows[key]
        if head.held:
            for ask in rows.get(ASKS + self.prefix).open:
                del rows[HELD + self.prefix + part(ask.call)]
            del rows[ASKS + self.prefix]
        del rows[HEAD + self.prefix]
        self.head = SessionRow()

    # Remembered decisions come in generations of REMEMBERED_IDS, so the last that many lie in the newest two. Each
    # event writes one row and deletes one of the third, and no index is needed to find the oldest.

    def recall(self, name: bytes) -> Remembered | None:
        """`name` is the `part` of an event's id."""
        seq = self.head.seq
        if not seq:
            return None
        generation = (seq - 1) // REMEMBERED_IDS
        found: Remembered | None = self.rows.get(self._remembered_key(generation, name))
        if found is None and generation:
            found = self.rows.get(self._remembered_key(generation - 1, name))
        return found if found is not None and found.seq > seq - REMEMBERED_IDS else None

    def remember(self, event: str, name: bytes, content: str, decision: bytes) -> None:
        """For the event that has just made `seq`."""
        head = self.head
        generation, index = divmod(head.seq - 1, REMEMBERED_IDS)
        if not index:
            head.older_ids, head.last_id = (head.last_id, head.older_ids[0]), ""
        row = Remembered(head.seq, content, head.last_id, Raw(decision))
        self.rows[self._remembered_key(generation, name)] = row
        head.last_id = event
        if head.older_ids[1]:
            head.older_ids = head.older_ids[0], self._forget(generation - 2, head.older_ids[1])

    def _forget(self, generation: int, event: str) -> str:
        key = self._remembered_key(generation, part(event))
        previous: str = self.rows.get(key).previous
        del self.rows[key]
        return previous

    def _remembered_key(self, generation: int, name: bytes) -> bytes:
        return b"".join((REMEMBERED, self.prefix, b"\0\4", generation.to_bytes(4), name))

    # Notes. The first letter of a name says whose it is: t trajectory, c called, u usage, s subagent, r rule.

    def note(self, name: str) -> Any:
        found = self.rows.get(self._note_key(name))
        return None if found is None else found.value

    def set_note(self, name: str, value: Any) -> None:
        key = self._note_key(name)
        found = self.rows.get(key)
        if found is None:
            self.rows[key] = StateEntry(self.head.last_note, value)
            self.head.last_note = name
        else:
            self.rows[key] = StateEntry(found.previous, value)

    def _note_key(self, name: str) -> bytes:
        return NOTE + self.prefix + part(name)

    def rule_note(self, rule: str, key: str) -> Any:
        epoch = self.head.state_epochs.get(rule)
        return None if epoch is None else self.note(_rule_note_name(rule, epoch, key))

    def set_rule_note(self, rule: str, key: str, value: Any) -> None:
        epoch = self.head.state_epochs.setdefault(rule, self.head.seq)
        self.set_note(_rule_note_name(rule, epoch, key), value)

    # The trajectory and the spend, which are recorded under any policy.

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
            yield from self.note(f"t{chunk}")[offset:]
            start += _CHUNK - offset

    def has_called(self, tool: str) -> bool:
        return self.note("c" + tool) is not None

    def record_call(self, tool: str) -> None:
        head = self.head
        chunk, offset = divmod(head.tool_calls, _CHUNK)
        self.set_note(f"t{chunk}", [*self.note(f"t{chunk}"), tool] if offset else [tool])
        if tool != head.last_tool and not self.has_called(tool):
            self.set_note("c" + tool, True)
        head.tool_calls += 1
        head.last_tool = tool

    def subagent_cost(self, subagent: str) -> int:
        found = self.note("s" + subagent)
        return 0 if found is None else int(found[0])

    def subagent_costs(self) -> dict[str, int]:
        costs, name = {}, self.head.last_subagent
        while name is not None:
            costs[name], name = self.note("s" + name)
        return costs

    def record_spend(self, added: Spend, subagent: str | None) -> None:
        head = self.head
        head.spend += added
        if subagent and added.cost:
            found = self.note("s" + subagent)
            if found is None:
                found, head.last_subagent = [0, head.last_subagent], subagent
            self.set_note("s" + subagent, [found[0] + added.cost, found[1]])
