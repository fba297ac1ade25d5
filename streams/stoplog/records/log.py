"""A record of a topic, wherever it was read, and the headers that stoplog sets."""

from msgspec import Struct

OFFSET = "offset"  # of the event that a decision answers
PARTITION = "partition"  # of that event; a reply topic has partitions of its own
ENGINE = "engine"
DUPLICATE = "duplicate"
REPLY_TO = "reply-to"

Headers = list[tuple[str, bytes | None]]


class Record(Struct, frozen=True, gc=False):
    partition: int
    offset: int
    time: int  # microseconds
    key: bytes | None
    headers: Headers
    value: bytes | None

    def header(self, name: str) -> bytes | None:
        for key, value in self.headers:
            if key == name:
                return value
        return None

    @property
    def answers(self) -> int | None:
        """For a decision, the offset of its event."""
        offset = self.header(OFFSET)
        return int(offset) if offset is not None and offset.isdigit() and len(offset) < 20 else None
