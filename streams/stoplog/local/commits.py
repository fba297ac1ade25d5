"""How the local engine's rows and log change together, and how each is mended from the other.

One synced batch of RocksDB is the commit. It takes the changed rows, a compressed copy of each new line of the log,
and each file's new length and checksum. The lines are then appended to their files. So a file that has been damaged
is written again from the copies, and a store that has been damaged takes its copies from the files. The engine then
brings the rows up to date: see `rebuilding.py`.
"""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from zlib import crc32

import msgspec

from stoplog.history.audit.recompute import claim_in
from stoplog.history.log import journal
from stoplog.history.log.archive import DamagedArchive, line_of, record_in, segment_file
from stoplog.history.log.recorded import RecordedOverrides
from stoplog.history.log.source import IN_READING_ORDER, Topic
from stoplog.host.atomic import sync, write_whole
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.local.notices import Notices
from stoplog.records.log import Record
from stoplog.records.overrides import Halt, Scope
from stoplog.storage.cache import Encoded
from stoplog.storage.follower_store import FollowerStore

_CONTENTS = b"\0synced"
_TRIMMED: tuple[Topic, ...] = ("events", "decisions")
_FILES = 8  # of each topic, so that trimming takes an eighth of the log
_UNKNOWN = -1
_SAFE_HALT = (
    "The record of halts was damaged, so one may have been lost. Halt again what should stay halted, and then end "
    "this halt with `stoplog overrides lift halt-{} --local`."
)

_ByOffset = dict[int, bytes]  # lines


class _File(msgspec.Struct, array_like=True):
    length: int = _UNKNOWN
    checksum: int | None = None  # None where the store has no copies of its lines
    stamp: tuple[int, ...] | None = None  # by which a change shows without reading it


class _Contents(msgspec.Struct):
    """What the log should hold."""

    v: int = 2
    start: int = 0  # earlier events and decisions have been trimmed
    ends: dict[Topic, int] = msgspec.field(default_factory=lambda: dict.fromkeys(IN_READING_ORDER, 0))
    files: dict[str, _File] = {}
    lengths: dict[Topic, int] = {}  # format 1 had only these, of the files that begin at `start`


class Commits:
    """Each method may raise `DamagedStore` or `OSError`. The process must then end: its rows may be ahead."""

    def __init__(self, folder: Path, rows: FollowerStore, notices: Notices) -> None:
        self.log, self._rows, self._notices = folder / "log", rows, notices
        stored = rows.store.get(_CONTENTS)
        self._contents = _Contents() if stored is None else msgspec.json.decode(stored, type=_Contents)
        if self._contents.v > 2:
            raise InputError(f"{folder}: a newer release of stoplog wrote this state. Install that release again.")
        if self._contents.v == 1:
            self._migrate()
        self.ends = self._contents.ends
        self._find_files()
        self._find_start()
        self.check(("policies", "overrides"))

    @property
    def start(self) -> int:
        return self._contents.start

    def commit(self, *records: tuple[Topic, Record]) -> None:
        self.check()
        added: dict[Topic, list[bytes]] = {}
        for topic, record in records:
            added.setdefault(topic, []).append(line := line_of(record))
            self._rows.unsaved[_copy_key(topic, record.offset)], self.ends[topic] = line, record.offset + 1
        texts = [(topic, self._names(topic)[-1], b"".join(lines)) for topic, lines in added.items()]
        for _, name, text in texts:
            file = self._contents.files[name]
            file.length, file.checksum, file.stamp = file.length + len(text), crc32(text, file.checksum or 0), None
        self._rows.unsaved[_CONTENTS] = msgspec.json.encode(self._contents)
        self._rows.save()
        with contextlib.suppress(OSError):  # it is committed, so it must be answered. The next check meets the cause
            for topic, name, text in texts:
                with (path := self.log / name).open("ab") as appended:
                    appended.write(text)
                if topic not in _TRIMMED:
                    sync(path)
                self._contents.files[name].stamp = _stamp(path)

    def copies(self, topic: Topic, start: int, end: int) -> Iterator[tuple[int, bytes]]:
        found = self._rows.store.between(_copy_key(topic, start), _copy_key(topic, end))
        return ((int.from_bytes(key[-8:]), line) for key, line in found)

    # Deleting.

    def start_after_trimming(self, most_bytes: float) -> int:
        """Begins new files if the newest are full. The log from the offset that it gives leaves room for them."""
        files, room, start = self._contents.files, most_bytes * (1 - 1 / _FILES), self.ends["events"]
        if sum(files[self._names(topic)[-1]].length for topic in _TRIMMED) <= most_bytes / _FILES:
            return self.start
        self._begin_files()
        for first in map(_first_offset, reversed(self._names("events"))):
            room -= sum(files[segment_file(topic, 0, first)].length for topic in _TRIMMED)
            start = first if room >= 0 else start
        return max(start, self.start)

    def trim(self, start: int, keeps: Callable[[Record], bool]) -> None:
        """Deletes what lies before `start`. The copies stay of each decision that `keeps` accepts, and its event."""
        self._begin_files()
        gone = [offset for offset, line in self.copies("decisions", 0, start) if not keeps(record_in(line))]
        self._contents.start = max(start, self.start)
        self._save({_copy_key(topic, offset): None for topic in _TRIMMED for offset in gone})
        self._mark()
        for topic in _TRIMMED:
            for name, offsets in self._spans(topic)[:-1]:
                if offsets.stop <= self.start:
                    (self.log / name).unlink(missing_ok=True)
                    del self._contents.files[name]
                elif offsets.start < self.start:
                    self._write(name, dict(self.copies(topic, self.start, offsets.stop)))
        self._save({})

    def erase(self, hides: Callable[[Topic, Record], bool]) -> None:
        """Deletes these records, for the caller to purge the store. Doing it again finishes the work."""
        self._begin_files()  # their names keep the next offset, whatever lines go
        for topic in _TRIMMED:
            gone = {offset for offset, line in self.copies(topic, 0, sys.maxsize) if hides(topic, record_in(line))}
            for name, offsets in self._spans(topic):
                if any(offset in offsets for offset in gone):
                    lines = self.copies(topic, max(offsets.start, self.start), offsets.stop)
                    self._write(name, {offset: line for offset, line in lines if offset not in gone})
            self._save({_copy_key(topic, offset): None for offset in gone})
        for draft in self.log.glob("*/.*.part"):  # left by a kill
            draft.unlink()
        self._notices.delete_damaged()

    def _begin_files(self) -> None:
        for topic in _TRIMMED:
            if (name := segment_file(topic, 0, self.ends["events"])) not in self._contents.files:
                sync(self.log / self._names(topic)[-1])
                self._write(name, {})
        self._save({})

    # Mending.

    def check(self, doubted: Iterable[Topic] = ()) -> None:
        """Mends each file that has changed since it was written. Those of `doubted` are read in any case."""
        files, mended, lost = self._contents.files, list[str](), list[str]()
        if self._marked != _stamp(self.log / journal.MARKER):
            self._mark()
        for topic in IN_READING_ORDER:
            for name, offsets in self._spans(topic):
                file, path = files[name], self.log / name
                if file.stamp is None or file.stamp != _stamp(path) or topic in doubted:
                    content = path.read_bytes() if path.exists() else None
                    if content is not None and (file.length, file.checksum) == (len(content), crc32(content)):
                        file.stamp = _stamp(path)
                    elif (is_whole := self._mend(topic, name, offsets, content)) is not None:
                        (mended if is_whole else lost).append(name)
        for names, outcome in ((mended, "Nothing was lost."), (lost, "The records in the damaged part are lost.")):
            if names:
                kept = f" The damaged files are kept in {self._notices.damaged}." * self._notices.damaged.exists()
                text = f"Part of the log was damaged or missing ({', '.join(names)}), and has been repaired."
                self._notices.report(f"{text} {outcome}{kept}", is_loss=names is lost)

    def _mend(self, topic: Topic, name: str, offsets: range, content: bytes | None) -> bool | None:
        """Gives the file and the store every line that either has. Says whether that is all, if the file lacked any."""
        known, start = self._contents.files[name], self.start if topic in _TRIMMED else 0
        copied = 0 if known.checksum is None else known.length
        found, damaged = _lines_in((content or b"")[copied:], offsets)
        lines = {offset: line for offset, line in found.items() if offset >= start}
        lines |= self.copies(topic, max(offsets.start, start), offsets.stop)
        self.ends[topic] = max(self.ends[topic], start, offsets.start, max(lines, default=-1) + 1)
        if known.length == _UNKNOWN:
            is_whole = content is not None and not damaged
        else:
            is_whole = sum(map(len, lines.values())) >= known.length or offsets.start < start
        if topic == "overrides" and (halt := self._halt_for_lost(lines, is_whole)):
            lines[halt.offset], self.ends[topic], is_whole = line_of(halt), halt.offset + 1, False
        whole = b"".join(lines[offset] for offset in sorted(lines))
        if content and not whole.startswith(content):
            write_whole(self._notices.place_aside(self.log / name), content, private=True)
        self._write(name, lines)
        self._save({_copy_key(topic, offset): line for offset, line in lines.items()})
        return None if is_whole and whole == content else is_whole

    def _halt_for_lost(self, lines: _ByOffset, is_whole: bool) -> Record | None:
        """An order that is in neither the file nor the store may have been a halt, so everything is halted."""
        recent = self.copies("decisions", max(self.ends["decisions"] - 100, 0), sys.maxsize)
        reads = [claim.overrides for _, line in recent if (claim := claim_in(record_in(line))) and claim.overrides]
        orders = RecordedOverrides(record_in(lines[offset]) for offset in sorted(lines))
        if is_whole and all(map(orders.has, reads[-1:])):
            return None
        offset = max([self.ends["overrides"], *(each.read for each in reads)])
        halt = Halt(v=1, by="stoplog", reason=_SAFE_HALT.format(offset + 1), scope=Scope())
        return Record(0, offset, wall_clock(), None, [], msgspec.json.encode(halt))

    def _find_files(self) -> None:
        """Adds those that the store does not know. Each file of events has one of decisions beside it."""
        for kin in (_TRIMMED, *((topic,) for topic in IN_READING_ORDER if topic not in _TRIMMED)):
            found = [path.name for topic in kin for path in journal.files_of(self.log, topic)]
            for first in {*map(_first_offset, found + self._names(kin[0]))} or {0}:
                for topic in kin:
                    self._contents.files.setdefault(segment_file(topic, 0, first), _File())

    def _find_start(self) -> None:
        """The marker is believed only so far as the events agree with it."""
        oldest = next(journal.Journal(self.log, start=0).stored("events", 0, lambda damage: None), None)
        first = self.start if oldest is None else oldest.offset
        try:
            marked = journal.read_marker(self.log).start
            self._contents.start = max(self.start, marked if oldest is None else min(marked, first))
        except DamagedArchive:
            if all(file.checksum is None for file in self._contents.files.values()):
                self._contents.start = first
        self._mark()

    def _migrate(self) -> None:
        """Format 1 kept copies only of the newest lines, under the numbers of their commits."""
        old, changes = self._contents, Encoded()
        names = {topic: segment_file(topic, 0, old.start * (topic in _TRIMMED)) for topic in IN_READING_ORDER}
        self._contents = _Contents(files={name: _File(old.lengths.get(topic, 0)) for topic, name in names.items()})
        for key, value in self._rows.store.between(b"\0lines", b"\0lines:"):
            changes[key] = None
            for topic, line in msgspec.msgpack.decode(value):
                changes[_copy_key(topic, record_in(line).offset)] = line
                self._contents.files[names[topic]].length += len(line)
        self._save(changes)

    # The files.

    def _names(self, topic: Topic) -> list[str]:
        return sorted(name for name in self._contents.files if name.startswith(topic))

    def _spans(self, topic: Topic) -> list[tuple[str, range]]:
        """Oldest first, each with the offsets that it is for."""
        firsts = list(map(_first_offset, self._names(topic)))
        return [
            (segment_file(topic, 0, a), range(a, b)) for a, b in zip(firsts, [*firsts[1:], sys.maxsize], strict=True)
        ]

    def _write(self, name: str, lines: _ByOffset) -> None:
        content = b"".join(lines[offset] for offset in sorted(lines))
        write_whole(self.log / name, content, private=True)
        self._contents.files[name] = _File(len(content), crc32(content), _stamp(self.log / name))

    def _mark(self) -> None:
        marker = msgspec.json.encode(journal.Marker(journal.VERSION, self.start))
        write_whole(self.log / journal.MARKER, marker, private=True)
        self._marked = _stamp(self.log / journal.MARKER)

    def _save(self, changes: Encoded) -> None:
        """Without the rows, which may hold a decision whose lines are still to be committed."""
        self._rows.store.write([*changes.items(), (_CONTENTS, msgspec.json.encode(self._contents))], 0, 0)


def create_log(folder: Path) -> None:
    """Before the store is created, so that a file which is missing beside a store has been lost."""
    draft = folder / "log.new"
    for topic in IN_READING_ORDER:
        write_whole(draft / segment_file(topic, 0, 0), b"", private=True)
    draft.rename(folder / "log")


def _lines_in(content: bytes, offsets: range) -> tuple[_ByOffset, bool]:
    """The lines that are records of these offsets, and whether there is anything else."""
    lines = _ByOffset()
    for line in content.replace(b"\0", b"\n").splitlines():
        with contextlib.suppress(msgspec.MsgspecError, ValueError, RecursionError):
            if (offset := record_in(line).offset) in offsets:
                lines.setdefault(offset, line + b"\n")
    return lines, sum(map(len, lines.values())) != len(content)


def _copy_key(topic: Topic, offset: int) -> bytes:
    return b"\0copy " + topic.encode() + offset.to_bytes(8)


def _first_offset(name: str) -> int:
    return int(name.removesuffix(".jsonl").rpartition("-")[2])


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
