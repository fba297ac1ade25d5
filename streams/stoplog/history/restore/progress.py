"""How far a restore has got. The newest record of the topic `PREFIX.restore` holds it."""

from typing import Literal

from msgspec import Struct

from stoplog.history.log.source import Topic

VERSION = 1

OldFleet = Literal["lost", "stopped", "running"]


class ArchivePart(Struct):
    """The part of an archive that lies before these offsets. `digest` covers the checksums of its files."""

    ends: dict[Topic, dict[int, int]] = {}
    digest: str = ""

    def end(self, topic: Topic, partition: int) -> int:
        return self.ends.get(topic, {}).get(partition, 0)


class Closing(Struct):
    """With these, the last records come out the same in every try."""

    old_fleet: OldFleet
    time: int


class Erased(Struct):
    """A session that one round had copied, and that the old log has erased since."""

    partition: int
    last: int
    events: int


class RestoreProgress(Struct):
    v: int
    log: str  # the id of the archive's events topic
    copied: ArchivePart
    written: dict[str, dict[int, int]] = {}  # by topic: where each partition ended once `copied` was in it
    watermarks: dict[int, int] = {}  # of the archive's partitions
    undecided: dict[int, dict[int, int]] = {}  # by partition and offset, each with its watermark
    erased: dict[str, Erased] = {}  # by hash
    # At most one of these: a step that has begun. Whoever finds one repeats it, and skips what is there.
    copying: ArchivePart | None = None
    closing: Closing | None = None
