"""A record of a topic, wherever it was read, and the headers that stoplog sets."""

import re
from typing import NamedTuple

from msgspec import Struct

OFFSET = "offset"  # of the event that a decision answers
PARTITION = "partition"  # of that event; a reply topic has partitions of its own
ENGINE = "engine"
DUPLICATE = "duplicate"
PARKED = "parked"  # the event waited for slow work, so later events may have been decided before it
WAITING = "waiting"  # the offset of the oldest event that was still parked
# Of a restored decision: its event's first offset and watermark, then PARTITION/COUNT for each log that has held it.
FIRST_PLACE = "first-place"
HIDDEN = "hidden"  # of an override that a workspace's export leaves out: the digest of the topic up to and with it
REPLY_TO = "reply-to"
MASKED_HEADER = ("masked", b"1")  # of an event from one of our own senders, which a worker need not search for secrets

LogPosition = tuple[int, int]  # where a reader goes on in a partition's events, and in its decisions
Headers = list[tuple[str, bytes | None]]


class FirstPlace(NamedTuple):
    """Where an event lay when it was decided."""

    offset: int
    watermark: int
    route: bytes  # decisions with the same are in the order in which one partition made them
    partition: int
    partitions: int


_first_place = re.compile(rb"(\d{1,19}) (\d{1,19}) ((\d{1,6})/([1-9]\d{0,5})(?: \d+/\d+)*)").fullmatch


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
        return self.number(OFFSET)

    @property
    def first_place(self) -> FirstPlace | None:
        """For a decision that a restore has copied."""
        if (text := self.header(FIRST_PLACE)) is None or (found := _first_place(text)) is None:
            return None
        return FirstPlace(int(found[1]), int(found[2]), found[3], int(found[4]), int(found[5]))

    def number(self, header: str) -> int | None:
        text = self.header(header)
        return int(text) if text is not None and text.isdigit() and len(text) < 20 else None


def position_after(event: Record, decision: Record) -> LogPosition:
    """Every earlier event has been decided by then."""
    waiting = decision.number(WAITING)
    return event.offset + 1 if waiting is None else waiting, decision.offset + 1
