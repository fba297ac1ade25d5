"""How far a log's beginning may be deleted, given its archive."""

from collections.abc import Iterator
from typing import NamedTuple

from stoplog.callers.open_asks import OpenAsks
from stoplog.history.log.archive import Archive
from stoplog.history.log.cores import Tick, ticking
from stoplog.history.log.pairs import pairs
from stoplog.history.log.source import Source, Topic
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kafka.policies import usable
from stoplog.kafka.resolutions import follow
from stoplog.records.clock import stamp
from stoplog.records.log import Position

Forwarders = dict[str, dict[int, Position]]


class Cut(NamedTuple):
    partition: int
    position: Position  # the first event and the first decision that stay
    deleted: int  # offsets of events
    left: int
    held_by: str  # why no more goes


def check_fit(log: Source, archive: Archive) -> None:
    if (archive.topic_id, archive.partitions) != (log.topic_id, log.partitions):
        raise InputError(f"Nothing was trimmed: {archive.folder} is the archive of another log.")
    if archive.choice is not None:
        raise InputError(f"Nothing was trimmed: {archive.folder} holds only {archive.choice}.")


def cuts(log: Source, archive: Archive, forwarders: Forwarders, until: int | None, tick: Tick) -> list[Cut]:
    """The archive must have been audited. Raises `InputError` if it lacks a record that would go."""
    ttl = max((applied.policy.approval_ttl for applied in usable(log.read("policies", 0))[-1:]), default=0)
    found = []
    for partition in range(log.partitions):
        first_event, held_by = min(_limits(log, archive, partition, forwarders, until, ttl), key=lambda limit: limit[0])
        later = (each.offset for each in archive.read("decisions", partition) if (each.answers or 0) >= first_event)
        unsent = (each.get(partition, (0, 0))[1] for each in forwarders.values())
        first_decision = min([next(later, archive.end("decisions", partition)), *unsent])
        _check_held(log, archive, "events", partition, first_event, tick)
        _check_held(log, archive, "decisions", partition, first_decision, lambda count: None)
        start, end = log.start("events", partition), log.end("events", partition)
        first_event = max(first_event, start)
        position = first_event, max(first_decision, log.start("decisions", partition))
        found.append(Cut(partition, position, first_event - start, end - first_event, held_by))
    return found


def _limits(
    log: Source, archive: Archive, partition: int, forwarders: Forwarders, until: int | None, ttl: int
) -> Iterator[tuple[int, str]]:
    """Offsets of events that must stay, each with the reason."""
    yield archive.end("events", partition), "the archive ends there"
    for name, reached in forwarders.items():
        yield reached.get(partition, (0, 0))[0], f"the forwarder `{name}` has yet to send them"
    asks = OpenAsks()
    for event, decision, flaw, _ in pairs(archive, partition):
        if event is not None and flaw == "pending":
            yield event.offset, "the archive has no decision for them yet"
            break
        if event is not None and until is not None and event.time >= until:
            yield event.offset, f"they came at or after {stamp(until)}"
        if event is not None and decision is not None and not log.erasures.hides("events", event):
            follow(asks, decision, event)
    for ask in asks.unexpired(ttl, wall_clock()):
        if ask.record is not None:
            yield (
                ask.record.offset,
                f"the session {ask.first.session} has an open ask there, as far as the archive shows",
            )


def _check_held(log: Source, archive: Archive, topic: Topic, partition: int, end: int, tick: Tick) -> None:
    copies = archive.stored(topic, partition, None, log.start(topic, partition))
    for record in ticking(log.read(topic, partition), tick):
        if record.offset >= end:
            return
        if next((copy for copy in copies if copy.offset >= record.offset), None) != record:
            raise InputError(
                f"Nothing was trimmed: {archive.folder} does not hold offset {record.offset} of partition {partition} "
                f"of the {topic} as the log does. Export to a new folder."
            )
