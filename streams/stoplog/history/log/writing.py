"""Changing an archive. A file appears only when it is whole, and counts only once the manifest lists it.

A file that replaces another is first listed under its draft's name, so an interruption leaves a valid archive too.
"""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import msgspec

from stoplog.history.log.archive import MANIFEST, VERSION, Manifest, Segment, line_of, read_manifest
from stoplog.history.log.source import IN_READING_ORDER, Topic
from stoplog.host.atomic import write_whole
from stoplog.host.files import InputError
from stoplog.kernel.erasures import Erasures, hashed
from stoplog.records.log import Record


@contextmanager
def changing(folder: Path, new: Manifest | None = None) -> Iterator[Manifest]:
    """The manifest, for this process alone. It starts as `new` in a folder that has no archive."""
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # events are stored unredacted
        with locked(folder):
            if new is not None and not (folder / MANIFEST).exists() and not any(folder.glob("*/*.jsonl")):
                save(folder, new)
            manifest = read_manifest(folder)
            if manifest.unfinished:
                settle(folder, manifest)
            _check_files(folder, manifest)
            manifest.unfinished = True
            save(folder, manifest)
            yield manifest
            save(folder, manifest)
            settle(folder, manifest)
            manifest.unfinished = False
            save(folder, manifest)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror or error}") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another export or erasure is writing to it") from None
        yield
    finally:
        os.close(descriptor)


def _check_files(folder: Path, manifest: Manifest) -> None:
    for segment in manifest.segments:
        path = folder / segment.file
        if not path.exists() or path.stat().st_size != segment.bytes:
            raise InputError(f"{path}: the file is missing or has changed; restore it, or export to a new folder")
    for path in _unlisted(folder, manifest):
        raise InputError(f"{path}: the manifest does not list this file; move it away, or export to a new folder")


def _unlisted(folder: Path, manifest: Manifest) -> list[Path]:
    listed = {folder / segment.file for segment in manifest.segments}
    return [path for topic in IN_READING_ORDER for path in folder.glob(f"{topic}/*-*.jsonl") if path not in listed]


def settle(folder: Path, manifest: Manifest) -> None:
    """Puts the listed drafts in their places, and deletes what is left over. The manifest must have been saved."""
    for segment in manifest.segments:
        if (draft := folder / segment.draft).exists():
            draft.replace(folder / segment.file)
    for path in (*folder.glob(".*.new"), *folder.glob("**/.*.part"), *_unlisted(folder, manifest)):
        path.unlink()


def save(folder: Path, manifest: Manifest) -> None:
    manifest.v = VERSION
    manifest.segments.sort(key=lambda segment: segment.file)
    write_whole(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def fill(folder: Path, segment: Segment, topic: Topic, records: Iterable[Record], erasures: Erasures) -> None:
    """Writes the records that are not erased, and counts each into the segment before it takes the next."""
    checksum, may_hide = sha256(), segment.partition in erasures.sessions
    segment.records = segment.bytes = 0

    def lines() -> Iterator[bytes]:
        for record in records:
            if not (may_hide and erasures.hides(topic, record)):
                checksum.update(line := line_of(record))
                segment.records, segment.bytes = segment.records + 1, segment.bytes + len(line)
                yield line
            elif topic == "events":
                name = hashed(record.key or b"")
                segment.erased[name] = segment.erased.get(name, 0) + 1

    (path := folder / segment.file).parent.mkdir(exist_ok=True)
    write_whole(unnamed := path.with_name(f".{path.stem}.part"), lines())  # a draft is named by its checksum
    segment.sha256 = checksum.hexdigest()
    unnamed.replace(folder / segment.draft if path.exists() else path)
