"""Erasing from an archive."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from stoplog.history.log.archive import Archive, Segment, records_of, segment_file
from stoplog.history.log.export import new_orders
from stoplog.history.log.hiding import handed_over
from stoplog.history.log.parallel import Tick, ticking
from stoplog.history.log.source import Source, Topic
from stoplog.history.log.totals import read_totals, write_totals
from stoplog.history.log.writing import changing, fill, save, settle
from stoplog.host.clock import wall_clock
from stoplog.kernel.erasures import Erasures
from stoplog.records.log import Record
from stoplog.records.overrides import Erasure


def take_orders(folder: Path, log: Source) -> None:
    """Adds the log's newer orders to its archive."""
    with changing(folder) as manifest:
        manifest.segments += [segment for _, segment in new_orders(handed_over(log, manifest.choice), folder, manifest)]


def record_orders(folder: Path, orders: Iterable[Erasure]) -> None:
    """In the archive alone, which then continues no log."""
    with changing(folder) as manifest:
        start = Archive(folder).end("overrides", 0)
        values = map(msgspec.json.encode, orders)
        if records := [Record(0, offset, wall_clock(), None, [], value) for offset, value in enumerate(values, start)]:
            segment = Segment(segment_file("overrides", 0, start), 0, start, start + len(records), 0, 0, "")
            fill(folder, segment, "overrides", records, Erasures())
            manifest.segments.append(segment)
            manifest.is_closed = True


def rewrite(folder: Path, tick: Tick) -> int:
    """Removes all that the archive's orders cover, a file at a time. Returns how many events that was."""
    removed = 0
    topics: tuple[Topic, ...] = ("events", "decisions")
    with changing(folder) as manifest:
        erasures = Archive(folder).erasures
        for partition, topic in ((partition, topic) for partition in erasures.sessions for topic in topics):
            for segment in manifest.of(topic, partition):
                if any(erasures.hides(topic, record) for record in records_of(folder, segment)):
                    old = msgspec.structs.replace(segment)
                    records = ticking(records_of(folder, old), tick) if topic == "events" else records_of(folder, old)
                    fill(folder, segment, topic, records, erasures)
                    removed += old.records - segment.records if topic == "events" else 0
                    save(folder, manifest)
                    settle(folder, manifest)
        if manifest.totals is not None:
            manifest.totals = write_totals(folder, read_totals(folder, manifest.totals, erasures), erasures)
    return removed
