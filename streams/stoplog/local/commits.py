"""How the local engine's rows and log change together, whenever it is killed.

RocksDB is the commit: one synced batch takes the changed rows and the log's new lines. The lines are then appended
to their files, and leave RocksDB only once those have been synced. On opening, each file is cut back to its synced
length, and the lines that RocksDB still holds are appended again.
"""

import contextlib
import os
from pathlib import Path

import msgspec
from rocksdict import WriteOptions

from stoplog.history.log import journal
from stoplog.history.log.archive import line_of, record_in, segment_file
from stoplog.history.log.source import Topic
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError, replace_file
from stoplog.kernel.erasures import Erasures
from stoplog.records.log import Record
from stoplog.storage.local_rows import LocalRows
from stoplog.storage.store import batch_of, purge

_SYNCED, _LINES = b"\0synced", b"\0lines"
_TOPICS: tuple[Topic, ...] = ("policies", "overrides", "events", "decisions")
_KEPT, _TRIMMED = _TOPICS[:2], _TOPICS[2:]
_SYNC_EVERY = 200  # commits
_FILES = 8  # of each topic, so that trimming takes an eighth of the log


class _Synced(msgspec.Struct):
    v: int
    start: int  # the offset with which the newest files of events and decisions begin
    lengths: dict[Topic, int]


class Commits:
    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.log, self._most_bytes = folder / "log", most_bytes
        self.rows = LocalRows(folder / "rows", cache_bytes=4 << 20)
        self._durably = WriteOptions()
        self._durably.sync = True
        stored = self.rows.db.get(_SYNCED)
        self._synced = _Synced(1, 0, {}) if stored is None else msgspec.json.decode(stored, type=_Synced)
        if self._synced.v != 1:
            raise InputError(f"{folder}: the state has format {self._synced.v}, which a newer release of stoplog wrote")
        if stored is None:
            if self.log.exists():  # its state is gone, so it cannot be continued
                self.log.rename(folder / f"log-before-{wall_clock()}")
            self.rows.db.put(_SYNCED, msgspec.json.encode(self._synced), self._durably)
        self._files: dict[Topic, int] = {}
        self._start = journal.read_marker(self.log).start if (self.log / journal.MARKER).exists() else 0
        self._open()
        self._unsynced = 0
        while (lines := self.rows.db.get(_LINES + b"%d" % self._unsynced)) is not None:
            self._append(msgspec.msgpack.decode(lines))

    def commit(self, records: list[tuple[Topic, Record]]) -> None:
        """After a failure the process must end: its cached rows may be ahead of the disk."""
        lines = [(topic, line_of(record)) for topic, record in records]
        rows = [*self.rows.cut().items(), (_LINES + b"%d" % self._unsynced, msgspec.msgpack.encode(lines))]
        self.rows.db.write(batch_of(rows), self._durably)
        self._append(lines)
        size = sum(os.fstat(self._files[topic]).st_size for topic in _TRIMMED)
        if size > self._most_bytes // _FILES and records and records[-1][0] == "decisions":
            self._sync(start=records[-1][1].offset + 1)
        elif self._unsynced >= _SYNC_EVERY:
            self._sync()

    def remove(self, end: int, start: int, erasures: Erasures) -> None:
        """Deletes what lies before `start` or is erased, given the next offset. Doing it again finishes the work."""
        self._sync(start=end)  # so that no file is rewritten while it is appended to
        self._mark(max(start, self._start))
        for topic in _TRIMMED:
            for path in journal.files_of(self.log, topic)[:-1]:
                self._rewrite(path, topic, erasures)
        purge(self.rows.db)

    def _rewrite(self, path: Path, topic: Topic, erasures: Erasures) -> None:
        draft = path.with_name(f".{path.name}.part")
        with path.open("rb") as old, open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as new:
            for line in old:
                with contextlib.suppress(msgspec.MsgspecError, ValueError):  # a damaged line stays, for the audit
                    if (record := record_in(line)).offset < self._start or erasures.hides(topic, record):
                        continue
                new.write(line)
            new.flush()
            os.fsync(new.fileno())
        draft.replace(path)
        if not path.stat().st_size:
            path.unlink()

    def close(self) -> None:
        self._sync()
        self.rows.db.close()

    def _open(self) -> None:
        for topic in _TOPICS:
            path = self.log / segment_file(topic, 0, 0 if topic in _KEPT else self._synced.start)
            path.parent.mkdir(parents=True, exist_ok=True)
            if topic in self._files:
                os.close(self._files[topic])
            self._files[topic] = file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            os.ftruncate(file, min(self._synced.lengths.get(topic, 0), os.fstat(file).st_size))
            _sync_folder(path.parent)
        self._mark(self._start)

    def _mark(self, start: int) -> None:
        self._start = start
        replace_file(self.log / journal.MARKER, msgspec.json.encode(journal.Marker(journal.VERSION, start)))

    def _append(self, lines: list[tuple[Topic, bytes]]) -> None:
        for topic, line in lines:
            with open(self._files[topic], "ab", closefd=False) as file:
                file.write(line)
        self._unsynced += 1

    def _sync(self, start: int | None = None) -> None:
        """With `start`, new files begin there."""
        for file in self._files.values():
            os.fsync(file)
        lengths = {topic: os.fstat(self._files[topic]).st_size for topic in (_KEPT if start else _TOPICS)}
        self._synced = _Synced(1, start or self._synced.start, lengths)
        done: list[tuple[bytes, bytes | None]] = [(_LINES + b"%d" % number, None) for number in range(self._unsynced)]
        self.rows.db.write(batch_of([*done, (_SYNCED, msgspec.json.encode(self._synced))]), self._durably)
        self._unsynced = 0
        if start:
            self._open()
            self._trim()

    def _trim(self) -> None:
        """It leaves room for the new files to fill."""
        room = self._most_bytes - self._most_bytes // _FILES
        kept_from = self._synced.start
        for events in reversed(journal.files_of(self.log, "events")):
            both = [events, self.log / "decisions" / events.name]
            room -= sum(path.stat().st_size for path in both if path.exists())
            if room >= 0:
                with events.open("rb") as lines, contextlib.suppress(msgspec.MsgspecError, ValueError):
                    kept_from = record_in(lines.readline()).offset
                continue
            self._mark(max(kept_from, self._start))
            for path in both:
                path.unlink(missing_ok=True)


def _sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
