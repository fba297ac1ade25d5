"""The local engine's log, and reading it: an archive's files and lines, in one partition that is still growing.

It has no manifest, since its files change. The digest chains show what an archive's checksums would.
"""

from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

import msgspec

from stoplog.history.log.archive import record_in, segment_file
from stoplog.history.log.source import IN_READING_ORDER, OnDamage, Topic
from stoplog.host.files import InputError
from stoplog.records.log import Record

VERSION = 1
MARKER = "journal.json"


class Marker(msgspec.Struct):
    v: int


def files_of(folder: Path, topic: Topic) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob(f"{topic}/000-*.jsonl"))


def check_version(folder: Path) -> None:
    try:
        version = msgspec.json.decode((folder / MARKER).read_bytes(), type=Marker).v
    except msgspec.MsgspecError as error:
        raise InputError(f"{folder / MARKER}: the file is damaged: {error}") from None
    if version != VERSION:
        raise InputError(f"{folder}: the log has format {version}, which a newer release of stoplog wrote")


class Journal:
    """The log as it is at this moment."""

    partitions, forgets = 1, True

    def __init__(self, folder: Path, newest: int | None = None) -> None:
        """With `newest`, only so many of the last files are read."""
        check_version(folder)
        self._sizes = {
            topic: {path: path.stat().st_size for path in files_of(folder, topic)[-(newest or 0) :]}
            for topic in IN_READING_ORDER
        }

    def read(self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0) -> Iterator[Record]:
        """Files that end before `start` are passed over."""
        paths = list(self._sizes[topic])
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
                        yield record_in(line)
                    except (msgspec.MsgspecError, ValueError, RecursionError):
                        if on_damage is None:
                            raise InputError(f"{path}:{number}: the line is not a record") from None
                        on_damage(f"{path}:{number}: the line is not a record")

    def start(self, topic: Topic, partition: int) -> int:
        return next((record.offset for record in self.read(topic, partition, lambda damage: None)), 0)

    def size(self, partition: int) -> int:
        return sum(path.read_bytes().count(b"\n") for path in self._sizes["events"])
