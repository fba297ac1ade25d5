"""The archive's format, and reading it. `docs/guides/history.md` describes it.

An archive is a manifest and the segments that it lists. Only an erasure changes a segment once it is listed.
"""

from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from stoplog.history.log.source import OnDamage, Selection, Source, Topic
from stoplog.history.log.totals import AccountSums, TotalsEntry, read_totals
from stoplog.host.files import InputError
from stoplog.records.clock import instant, moment
from stoplog.records.intake import object_in
from stoplog.records.limits import RECORD_BYTES
from stoplog.records.log import Headers, Record

VERSION = 2  # version 1 had no overrides, and always all sessions
MANIFEST = "manifest.json"

_LONGEST_LINE = 8 * RECORD_BYTES


class Segment(Struct, omit_defaults=True):
    """The records of one partition from offset `start` to just before `end`.

    Of events, each offset that has no record is counted: in `erased`, by its session's hash, or else in `skipped`.
    """

    file: Annotated[str, Meta(pattern=r"^(events|decisions|policies|overrides)/[0-9-]+\.jsonl$")]
    partition: int
    start: int
    end: int
    records: int
    bytes: int
    sha256: str
    skipped: int | None = None
    erased: dict[str, int] = {}

    @property
    def draft(self) -> str:
        """Where its content lies between being listed and taking the place of an older file."""
        return f".{sha256((self.file + self.sha256).encode()).hexdigest()[:32]}.new"


class Manifest(Struct):
    v: int
    topic_id: str  # of the events topic
    partitions: Annotated[int, Meta(ge=1, le=100_000)]
    segments: list[Segment]
    unfinished: bool = False  # an export is under way or was interrupted, so there may be files that are not listed
    choice: Selection | None = None  # where it has only some sessions
    is_closed: bool = False  # it has an order of its own, so it no longer continues the log that it was taken from
    totals: TotalsEntry | None = None  # where sessions have been erased

    def of(self, topic: Topic, partition: int) -> list[Segment]:
        return [each for each in self.segments if each.partition == partition and each.file.startswith(topic)]


class _RecordLine(Struct, omit_defaults=True, gc=False):
    """What JSON cannot hold as it is goes in a `_base64` field."""

    partition: int
    offset: int
    time: Annotated[datetime, Meta(tz=True)]
    key: str | None = None
    key_base64: bytes | None = None
    headers: dict[str, str] | None = None
    headers_base64: Headers | None = None
    value: Raw = Raw()
    value_base64: bytes | None = None


class _ManifestVersion(Struct):
    v: int


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(_RecordLine).decode


def line_of(record: Record) -> bytes:
    line, value = _RecordLine(record.partition, record.offset, moment(record.time)), record.value
    try:
        line.key = None if record.key is None else record.key.decode()
    except UnicodeDecodeError:
        line.key_base64 = record.key
    try:
        line.headers = {name: text.decode() for name, text in record.headers if text is not None} or None
    except UnicodeDecodeError:
        line.headers = None
    if len(line.headers or ()) != len(record.headers):
        line.headers, line.headers_base64 = None, record.headers
    on_one_line = value is not None and value[:1] + value[-1:] == b"{}" and b"\n" not in value and b"\r" not in value
    if value is not None and on_one_line and object_in(value) is not None:
        line.value = Raw(value)
    else:
        line.value_base64 = value
    return _encode(line) + b"\n"


def record_in(text: bytes) -> Record:
    line = _decode(text)
    headers: Headers = [(name, value.encode()) for name, value in line.headers.items()] if line.headers else []
    key = line.key_base64 if line.key is None else line.key.encode()
    value = bytes(line.value) or line.value_base64
    return Record(line.partition, line.offset, instant(line.time), key, line.headers_base64 or headers, value)


class DamagedArchive(InputError):
    pass


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        text = path.read_text("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_ManifestVersion).v) > VERSION:
            raise InputError(f"{path}: the archive has format {version}, which a newer release of stoplog wrote")
        return _sound(msgspec.json.decode(text, type=Manifest))
    except (FileNotFoundError, NotADirectoryError):
        if any((folder / topic).is_dir() for topic in ("events", "decisions")):
            raise DamagedArchive(f"{path}: the archive's manifest is missing") from None
        raise InputError(f"{folder}: not an archive of `stoplog export`: it has no {MANIFEST}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise DamagedArchive(f"{path}: the manifest is damaged: {error}") from None


def segment_file(topic: str, partition: int, start: int) -> str:
    return f"{topic}/{partition:03}-{start:015}.jsonl"


def _sound(manifest: Manifest) -> Manifest:
    if manifest.v < 1:
        raise ValueError(f"there is no format {manifest.v}")
    for each in manifest.segments:
        named = each.file == segment_file(each.file.partition("/")[0], each.partition, each.start)
        if not (named and each.partition < manifest.partitions and 0 <= each.records <= each.end - each.start):
            raise ValueError(f"its entry for {each.file} contradicts itself or the partition count")
    return manifest


class Archive(Source):
    forgets = False

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        self.partitions, self.choice = self.manifest.partitions, self.manifest.choice
        if stray := next(folder.glob(f"events/{self.partitions:03}-*.jsonl"), None):
            raise DamagedArchive(f"{stray}: the manifest has no such partition")

    @property
    def topic_id(self) -> str:
        return self.manifest.topic_id

    def start(self, topic: Topic, partition: int) -> int:
        return next((segment.start for segment in self.manifest.of(topic, partition)), 0)

    def end(self, topic: Topic, partition: int) -> int:
        return max((segment.end for segment in self.manifest.of(topic, partition)), default=0)

    def size(self, partition: int) -> int:
        return sum(segment.records for segment in self.manifest.of("events", partition))

    def totals(self) -> list[AccountSums] | None:
        return read_totals(self.folder, self.manifest.totals, self.erasures) if self.manifest.totals else None

    def losses(self, partition: int) -> Iterator[str]:
        ordered = self.erasures.sessions.get(partition, {})
        for each in self.manifest.of("events", partition):
            lost = 0 if each.skipped is None else each.end - each.start - each.records - each.skipped
            if lost := lost - sum(count for name, count in each.erased.items() if name in ordered):
                yield f"{each.file} has lost {lost:,} of its events, and no recorded erasure explains that."

    def stored(
        self, topic: Topic, partition: int, on_damage: OnDamage | None = None, start: int = 0
    ) -> Iterator[Record]:
        report, end = on_damage or _refuse, None
        listed = {segment.file for segment in self.manifest.of(topic, partition)}
        for path in () if self.manifest.unfinished else self.folder.glob(f"{topic}/{partition:03}-*.jsonl"):
            if f"{topic}/{path.name}" not in listed:
                report(f"{path}: the manifest does not list this file")
        for segment in self.manifest.of(topic, partition):
            if end not in (None, segment.start):
                gap = f"the offsets from {end} to {segment.start - 1}, before this file, are not in the archive"
                report(f"{self.folder / segment.file}: {gap}")
            end = segment.end
            if segment.start >= start:
                yield from records_of(self.folder, segment, report)
            elif end > start:
                yield from (record for record in records_of(self.folder, segment, report) if record.offset >= start)


def records_of(folder: Path, segment: Segment, on_damage: OnDamage | None = None) -> Iterator[Record]:
    """Damage may be reported only after the last of them."""
    report, path = on_damage or _refuse, folder / segment.draft
    path = path if path.exists() else folder / segment.file
    try:
        yield from _records(path, segment, report)
    except OSError as error:
        report(f"{path}: {'the file is missing' if isinstance(error, FileNotFoundError) else error.strerror}")


def _refuse(damage: str) -> None:
    raise DamagedArchive(f"{damage}. `stoplog audit --archive` shows all that is wrong.")


def _records(path: Path, segment: Segment, report: OnDamage) -> Iterator[Record]:
    checksum, number, told = sha256(), 0, False
    with path.open("rb", 1 << 18) as file:
        while text := file.readline(_LONGEST_LINE):
            checksum.update(text)
            number += 1
            try:
                record = record_in(text)
                if record.partition != segment.partition or not segment.start <= record.offset < segment.end:
                    raise ValueError
                yield record
            except (msgspec.MsgspecError, ValueError, RecursionError):
                if text.strip() and text.endswith(b"\n") and not told:
                    report(f"{path}:{number}: the line is not a record of this file")
                    told = True
        size = file.tell()
    if size < segment.bytes and (number < segment.records or not _ends_in_newline(path, size)):
        report(f"{path}: the file is cut short: it has {size:,} of its {segment.bytes:,} bytes")
    elif checksum.hexdigest() != segment.sha256 and not told:
        report(f"{path}: the file has been edited: its SHA-256 is not the manifest's")
    elif number != segment.records and not told:
        report(f"{path}: the file has {number:,} records, and the manifest says {segment.records:,}")


def _ends_in_newline(path: Path, size: int) -> bool:
    with path.open("rb") as file:
        file.seek(max(size - 1, 0))
        return file.read() == b"\n"
