"""What each shadow says of itself: its candidate, and how far it has got. Neither holds anything of an event."""

import contextlib
from typing import Any

import msgspec
from msgspec import Struct

from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read
from stoplog.records.log import LogPosition


class ShadowCandidate(Struct, tag="candidate"):
    v: int
    name: str
    digest: str
    policy: Any  # in its stored form


class ShadowProgress(Struct, tag="progress"):
    v: int
    name: str
    time: int  # when it said this
    positions: dict[int, LogPosition]
    is_caught_up: bool
    has_stopped: bool


VERSION = 1

_decode = msgspec.json.Decoder(ShadowCandidate | ShadowProgress).decode


def record_for(note: ShadowCandidate | ShadowProgress) -> dict[str, Any]:
    """Compaction keeps each shadow's last note of each type."""
    return {"key": f"{note.name}/{note.__struct_config__.tag}", "value": msgspec.json.encode(note), "partition": 0}


class ShadowNotes:
    """The last notes of the shadows whose topics still exist."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._next = connection, 0
        self._candidates: dict[str, ShadowCandidate] = {}
        self._progress: dict[str, ShadowProgress] = {}

    def latest(self) -> dict[str, tuple[ShadowCandidate, ShadowProgress]]:
        connection, offsets = self._connection, Offsets(self._connection)
        topics, topic = connection.metadata(offsets.admin).topics, connection.shadow_notes
        if topic not in topics:
            return {}
        ends = offsets.ends(topic, [0])
        for record in read(connection, topic, {0: self._next if self._next <= ends[0] else 0}, ends):
            with contextlib.suppress(msgspec.MsgspecError):
                if (note := _decode(record.value or b"")).v != VERSION:
                    continue
                if isinstance(note, ShadowCandidate):
                    self._candidates[note.name] = note
                else:
                    self._progress[note.name] = note
        self._next = ends[0]
        names = sorted(name for name in self._progress.keys() & self._candidates if connection.shadows + name in topics)
        return {name: (self._candidates[name], self._progress[name]) for name in names}
