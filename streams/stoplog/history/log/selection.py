"""Some whole sessions of a history: those of a period, of a workspace, or both."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import msgspec

from stoplog.history.log.source import OnDamage, Selection, Source, Topic
from stoplog.records.clock import instant
from stoplog.records.log import Record


class _Placed(msgspec.Struct, gc=False):
    workspace: Any = None


class _Timed(msgspec.Struct, gc=False):
    time: Annotated[datetime, msgspec.Meta(tz=True)] | None = None


_decode_placed, _decode_timed = msgspec.json.Decoder(_Placed).decode, msgspec.json.Decoder(_Timed).decode
_UNREADABLE = (msgspec.MsgspecError, ValueError, RecursionError)


class SelectedSessions(Source):
    """It reads a partition once more than its reader does, to find the sessions."""

    choice: Selection

    def __init__(self, whole: Source, choice: Selection) -> None:
        self._whole, self.choice = whole, choice
        self.partitions, self.forgets = whole.partitions, whole.forgets
        self._keys: dict[int, set[bytes | None]] = {}

    def stored(
        self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0
    ) -> Iterator[Record]:
        records = self._whole.read(topic, partition, on_damage, start)
        if topic not in ("events", "decisions"):
            return records
        keys = self.keys(partition)
        return (record for record in records if record.key in keys)

    def start(self, topic: Topic, partition: int) -> int:
        return self._whole.start(topic, partition)

    def end(self, topic: Topic, partition: int) -> int:
        return self._whole.end(topic, partition)

    @property
    def topic_id(self) -> str:
        return self._whole.topic_id

    def losses(self, partition: int) -> Iterator[str]:
        return self._whole.losses(partition)

    def keys(self, partition: int) -> set[bytes | None]:
        if partition not in self._keys:
            found = [self._in_workspace(partition)] if self.choice.workspace is not None else []
            found += [self._in_period(partition)] if self.choice.since or self.choice.until else []
            self._keys = {partition: set.intersection(*found) - {None}}  # records with no key are no session
        return self._keys[partition]

    def _in_workspace(self, partition: int) -> set[bytes | None]:
        return {key for key, name in sole_workspaces(self._whole, partition).items() if name == self.choice.workspace}

    def _in_period(self, partition: int) -> set[bytes | None]:
        period = self.choice.period
        keys: set[bytes | None] = set()
        for decision in self._whole.read("decisions", partition, _for_the_next_reading):
            if decision.key not in keys:
                try:
                    time = _decode_timed(decision.value or b"").time
                except _UNREADABLE:
                    time = None
                if period.has(decision.time if time is None else instant(time)):
                    keys.add(decision.key)
        return keys


def sole_workspaces(source: Source, partition: int) -> dict[bytes | None, str | None]:
    """By the key of each session that named a workspace: that one, or None if it named several."""
    found: dict[bytes | None, str | None] = {}
    for event in source.read("events", partition, _for_the_next_reading):
        try:
            named = _decode_placed(event.value or b"").workspace
        except _UNREADABLE:
            continue
        if named is not None:
            found[event.key] = named if type(named) is str and found.get(event.key, named) == named else None
    return found


def _for_the_next_reading(damage: str) -> None:
    """That meets it too, and reports it."""
