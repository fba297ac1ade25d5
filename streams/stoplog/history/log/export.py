"""Writing an archive. A file appears only when it is whole, and counts only once the manifest lists it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec

from stoplog.history.log.archive import MANIFEST, VERSION, Manifest, Segment, line_of, read_manifest, segment_file
from stoplog.history.log.cores import Tick, by_partition, ticking
from stoplog.history.log.source import LiveSource, Topic
from stoplog.host.files import InputError
from stoplog.records.limits import MIB

_SEGMENT_BYTES = 256 * MIB


class Exported(msgspec.Struct):
    """What one run added. `lost` counts offsets that Kafka had deleted since the run before."""

    events: int = 0
    decisions: int = 0
    policies: int = 0
    lost: int = 0
    overrides: int = 0


def export(source: LiveSource, folder: Path, jobs: int, tick: Tick) -> Exported:
    topic_id = source.extent.topic_id
    added = Exported()
    try:
        with _locked(folder):
            manifest = _opened(folder, topic_id, source.partitions)
            manifest.unfinished = True
            _save(folder, manifest)
            listed = Manifest(1, topic_id, source.partitions, list(manifest.segments))
            small: tuple[Topic, ...] = ("policies", "overrides")
            orders = [each for topic in small for each in _copy(source, folder, listed, topic, 0, lambda count: None)]
            rest = by_partition(source, partial(_copy_partition, source, folder, listed), jobs, tick)
            for segments in chain([orders], rest):
                for segment in segments:
                    topic = segment.file.partition("/")[0]
                    setattr(added, topic, getattr(added, topic) + segment.records)
                    before = manifest.of(topic, segment.partition)  # type: ignore[arg-type]
                    added.lost += segment.start - before[-1].end if before else 0
                    manifest.segments.append(segment)
                _save(folder, manifest)
            manifest.unfinished = False
            _save(folder, manifest)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror or error}") from None
    return added


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # events are stored unredacted
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another export is writing to it") from None
        yield
    finally:
        os.close(descriptor)


def _opened(folder: Path, topic_id: str, partitions: int) -> Manifest:
    if not (folder / MANIFEST).exists() and not any(folder.glob("*/*.jsonl")):
        _save(folder, Manifest(1, topic_id, partitions, []))
    manifest = read_manifest(folder)
    if (manifest.topic_id, manifest.partitions) != (topic_id, partitions):
        raise InputError(f"{folder}: this is the archive of other topics; export to a new folder")
    for segment in manifest.segments:
        path = folder / segment.file
        if not path.exists() or path.stat().st_size != segment.bytes:
            raise InputError(f"{path}: the file is missing or has changed; restore it, or export to a new folder")
    return manifest


def _save(folder: Path, manifest: Manifest) -> None:
    manifest.v = VERSION if manifest.of("overrides", 0) else 1
    manifest.segments.sort(key=lambda segment: segment.file)
    with _appearing(folder / MANIFEST) as file:
        file.write(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


@contextmanager
def _appearing(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{path.stem}.part")
    with draft.open("wb", 1 << 18) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _copy_partition(source: LiveSource, folder: Path, listed: Manifest, partition: int, tick: Tick) -> list[Segment]:
    events = _copy(source, folder, listed, "events", partition, tick)
    return [*events, *_copy(source, folder, listed, "decisions", partition, lambda count: None)]


def _copy(
    source: LiveSource, folder: Path, listed: Manifest, topic: Topic, partition: int, tick: Tick
) -> Iterator[Segment]:
    before = listed.of(topic, partition)
    start = max(before[-1].end if before else 0, source.start(topic, partition))
    tick(start - source.start(topic, partition))
    records = ticking(source.read_from(topic, partition, start), tick)
    record = next(records, None)
    while record is not None:
        segment = Segment(segment_file(topic, partition, start), partition, start, start, 0, 0, "")
        checksum = sha256()
        with _appearing(folder / segment.file) as file:
            while record is not None and segment.bytes < _SEGMENT_BYTES:
                line = line_of(record)
                checksum.update(line)
                segment.records, segment.bytes = segment.records + 1, segment.bytes + file.write(line)
                start, record = record.offset + 1, next(records, None)
        # Commit markers take offsets too, and their deletion is no loss.
        segment.end = start if record is not None else source.end(topic, partition)
        segment.sha256 = checksum.hexdigest()
        yield segment
