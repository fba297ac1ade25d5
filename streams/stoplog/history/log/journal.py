"""The local engine's log, and reading it: an archive's files and lines, in one partition that is still growing.

It has no manifest, since its files change. The digest chains show what an archive's checksums would.
"""

from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

import msgspec

from stoplog.history.log.archive import DamagedArchive, record_in, segment_file
from stoplog.history.log.source import IN_READING_ORDER, OnDamage, Source, Topic
from stoplog.host.files import InputError
from stoplog.records.log import Record

VERSION = 1
MARKER = "journal.json"


class Marker(msgspec.Struct):
    v: int
    start: int = 0  # earlier events and decisions have been trimmed, though their files may not be gone yet


def files_of(folder: Path, topic: Topic) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob(f"{topic}/000-{'[0-9]' * 15}.jsonl"))


def read_marker(folder: Path) -> Marker:
    try:
        marker = msgspec.json.decode((folder / MARKER).read_bytes(), type=Marker)
    except (msgspec.MsgspecError, ValueError, FileNotFoundError):
        raise DamagedArchive(f"{folder / MARKER} is damaged or missing. Run `stoplog doctor` to repair it.") from None
    if marker.v > VERSION:
        raise InputError(f"{folder}: a newer release of stoplog wrote this log. Install that release again.")
    return marker


class Journal(Source):
    """The log as it is at this moment."""

    partitions = 1

    def __init__(self, folder: Path, newest: int | None = None, start: int | None = None) -> None:
        """With `newest`, only so many of the last files are read. `start` takes the marker's place."""
        self._start = read_marker(folder).start if start is None else start
        self._sizes = {
            topic: {path: path.stat().st_size for path in files_of(folder, topic)[-(newest or 0) :]}
            for topic in IN_READING_ORDER
        }

    @property
    def topic_id(self) -> str:
        return f"local-{next((record.time for record in self.stored('policies', 0)), 0)}"

    def stored(
        self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0
    ) -> Iterator[Record]:
        paths, start = list(self._sizes[topic]), max(start, self.start(topic, partition))
        first = max(bisect_right([path.name for path in paths], Path(segment_file(topic, 0, start)).name) - 1, 0)
        for path in paths[first:]:
            left = self._sizes[topic][path]
            try:
                file = path.open("rb")
            except FileNotFoundError:
                raise InputError(f"{path}: the log was trimmed while it was being read; try again") from None
            with file:
                for number, line in enumerate(file, 1):
                    if (left := left - len(line)) < 0 or not line.endswith(b"\n"):  # it is being written
                        break
                    try:
                        if (record := record_in(line)).offset >= start:
                            yield record
                    except (msgspec.MsgspecError, ValueError, RecursionError):
                        if on_damage is None:
                            raise InputError(f"{path}:{number}: the line is damaged. Run `stoplog doctor`.") from None
                        on_damage(f"{path}:{number}: the line is not a record")

    def start(self, topic: Topic, partition: int) -> int:
        return self._start if topic in ("events", "decisions") else 0

    def end(self, topic: Topic, partition: int) -> int:
        offsets = (record.offset + 1 for record in self.stored(topic, partition, lambda damage: None))
        return max(offsets, default=self.start(topic, partition))

    def size(self, partition: int) -> int:
        return sum(path.read_bytes().count(b"\n") for path in self._sizes["events"])
