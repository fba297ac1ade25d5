"""One workspace's sessions as they are handed over, without the overrides that were meant for others."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.log.selection import SelectedSessions
from stoplog.history.log.source import OnDamage, Selection, Source, Topic
from stoplog.kernel.overrides import adopted
from stoplog.records.log import HIDDEN, Record
from stoplog.records.overrides import Erasure, Lift, Override, Scope, is_restoration, order_in


class _NamesInEvent(msgspec.Struct, gc=False):
    session: Any = None
    user: Any = None
    agent: Any = None
    api_key: Any = None


_decode = msgspec.json.Decoder(_NamesInEvent).decode


def outline_of(order: bytes | None) -> bytes:
    """What is left of a hidden record. An erasure must still say which sessions are rightly absent."""
    if isinstance(found := order_in(order), Erasure):
        return msgspec.json.encode(replace(found, by=None, reason="", proven=False, request=None, person=None))
    return b"{}"


class WorkspaceSessions(SelectedSessions):
    """A hidden record has, in its header, the digest of the topic up to and with it."""

    def stored(
        self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0
    ) -> Iterator[Record]:
        if topic != "overrides":
            return super().stored(topic, partition, on_damage, start)
        return (each for each in self._orders(list(super().stored(topic, 0, on_damage))) if each.offset >= start)

    def _orders(self, records: list[Record]) -> Iterator[Record]:
        digests, shown = RecordedOverrides(records).chain, set[str]()
        for record in records:
            order = order_in(record.value)
            if isinstance(order, Override):
                each = adopted(order, record)
                if is_shown := any(map(self._may_cover, filter(None, (order.scope, each.masked_scope)))):
                    shown.add(each.id)
            else:
                is_shown = order.id in shown if isinstance(order, Lift) else is_restoration(record.value)
            headers = [(HIDDEN, digests.get(record.offset + 1, "").encode())]
            yield record if is_shown else replace(record, key=None, headers=headers, value=outline_of(record.value))

    def _may_cover(self, scope: Scope) -> bool:
        return all(pair in self._names for pair in scope.given.items())

    @cached_property
    def _names(self) -> set[tuple[str, Any]]:
        """Each field of a scope, with each value that it has in these sessions."""
        names: set[tuple[str, Any]] = {("workspace", self.choice.workspace)}
        for event in (each for n in range(self.partitions) for each in self.stored("events", n, lambda damage: None)):
            try:
                said = msgspec.structs.asdict(_decode(event.value or b""))
            except (msgspec.MsgspecError, ValueError, RecursionError):
                continue
            names.update(pair for pair in said.items() if type(pair[1]) is str)
        return names | {("principal", name) for field, name in names if field in ("user", "agent", "api_key")}


def handed_over(source: Source, choice: Selection | None) -> Source:
    """What an export of those sessions holds."""
    if choice is None:
        return source
    return (SelectedSessions if choice.workspace is None else WorkspaceSessions)(source, choice)
