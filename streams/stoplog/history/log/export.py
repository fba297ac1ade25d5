"""Copying a history into an archive."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec

from stoplog.history.log.archive import MANIFEST, Manifest, Segment, read_manifest, segment_file
from stoplog.history.log.parallel import Tick, by_partition, ticking
from stoplog.history.log.source import Source, Topic
from stoplog.history.log.totals import write_totals
from stoplog.history.log.writing import changing, fill, save
from stoplog.host.files import InputError
from stoplog.records.limits import MIB
from stoplog.records.log import Record

_SEGMENT_BYTES = 256 * MIB

_Copied = list[tuple[Topic, Segment]]


class Exported(msgspec.Struct, omit_defaults=True):
    """What one run added. `lost` counts offsets that Kafka had deleted since the run before."""

    events: int
    decisions: int
    policies: int
    lost: int
    overrides: int = 0


def export(source: Source, folder: Path, jobs: int, tick: Tick) -> Exported:
    """An archive of some sessions is written anew, since a later event can change which sessions those are."""
    if (folder / MANIFEST).exists():
        _check_fit(source, folder, read_manifest(folder))
    added = Exported(0, 0, 0, 0)
    with changing(folder, Manifest(1, source.topic_id, source.partitions, [], choice=source.choice)) as manifest:
        kept = msgspec.structs.replace(manifest, segments=[] if source.choice else list(manifest.segments))
        rest = by_partition(source, partial(_copy_partition, source, folder, kept), jobs, tick)
        for copied in chain([new_orders(source, folder, kept)], rest):
            for topic, segment in copied if source.choice else ():
                replaced = manifest.of(topic, segment.partition)
                manifest.segments = [each for each in manifest.segments if each not in replaced]
            for topic, segment in copied:
                setattr(added, topic, getattr(added, topic) + segment.records)
                before = manifest.of(topic, segment.partition)
                added.lost += segment.start - before[-1].end if before else 0
                manifest.segments.append(segment)
            save(folder, manifest)
        if source.choice is None and source.erasures.read and (totals := source.totals()) is not None:
            manifest.totals = write_totals(folder, totals, source.erasures)
    return added


def _check_fit(source: Source, folder: Path, manifest: Manifest) -> None:
    def refuse(why: str) -> InputError:
        return InputError(f"{folder}: {why}; export to a new folder")

    if (manifest.topic_id, manifest.partitions) != (source.topic_id, source.partitions):
        raise refuse("this archive was exported from another log")
    if manifest.choice != source.choice:
        raise refuse(f"this archive holds {manifest.choice or 'all sessions'}")
    if manifest.is_closed:
        raise refuse("a session was erased from this archive alone, so it can no longer follow the log")
    for segment in manifest.segments if source.choice else ():
        for topic in ("events", "decisions"):
            held = range(source.start(topic, segment.partition), source.end(topic, segment.partition) + 1)
            if segment.file.startswith(topic) and not (segment.start in held and segment.end in held):
                raise refuse("some of what this archive holds is no longer in the log")


def new_orders(source: Source, folder: Path, listed: Manifest) -> _Copied:
    """Copies the policies and the overrides that are not listed yet."""
    small: tuple[Topic, ...] = ("policies", "overrides")
    return [each for topic in small for each in _copy(source, folder, listed, topic, 0, lambda count: None)]


def _copy_partition(source: Source, folder: Path, listed: Manifest, partition: int, tick: Tick) -> _Copied:
    events = _copy(source, folder, listed, "events", partition, tick)
    return [*events, *_copy(source, folder, listed, "decisions", partition, lambda count: None)]


def _copy(
    source: Source, folder: Path, listed: Manifest, topic: Topic, partition: int, tick: Tick
) -> Iterator[tuple[Topic, Segment]]:
    before = listed.of(topic, partition)
    start, end = max(before[-1].end if before else 0, source.start(topic, partition)), source.end(topic, partition)
    tick(start - source.start(topic, partition))
    records = ticking(source.stored(topic, partition, None, start), tick)
    # Commit markers and the sessions that were left out take offsets too, and their deletion is no loss.
    while start < end:
        segment = Segment(segment_file(topic, partition, start), partition, start, end, 0, 0, "")
        fill(folder, segment, topic, _until_full(segment, records), source.erasures)
        if topic == "events":
            segment.skipped = segment.end - start - segment.records - sum(segment.erased.values())
        start = segment.end
        yield topic, segment


def _until_full(segment: Segment, records: Iterator[Record]) -> Iterator[Record]:
    for record in records:
        yield record
        if segment.bytes >= _SEGMENT_BYTES:
            segment.end = record.offset + 1
            return
