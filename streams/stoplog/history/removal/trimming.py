"""How far a log's beginning may be deleted, given its archive."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from stoplog.client.open_asks import OpenAsks
from stoplog.history.log.archive import Archive, line_of
from stoplog.history.log.pairs import pairs
from stoplog.history.log.parallel import Tick, ticking
from stoplog.history.log.source import Source, Topic
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kafka.policies import usable
from stoplog.kafka.resolutions import follow
from stoplog.records.clock import stamp
from stoplog.records.log import LogPosition

Forwarders = dict[str, dict[int, LogPosition]]


class Cut(NamedTuple):
    partition: int
    position: LogPosition  # the first event and the first decision that stay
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
    found = []
    for partition in range(log.partitions):
        position, held_by = _furthest(log, archive, partition, forwarders, until, archive.end("events", partition))
        _check_held(log, archive, "events", partition, position[0], tick)
        _check_held(log, archive, "decisions", partition, position[1], lambda count: None)
        start, end = log.start("events", partition), log.end("events", partition)
        found.append(Cut(partition, position, position[0] - start, end - position[0], held_by))
    return found


def proof_of(log: Source, partition: int, cut: LogPosition) -> str:
    """A digest of the records that a cut deletes. Whoever gives it has read them all."""
    digest = sha256(log.topic_id.encode())
    topics: tuple[Topic, ...] = ("events", "decisions")
    for topic, end in zip(topics, cut, strict=True):
        for record in log.read(topic, partition):
            if record.offset >= end:
                break
            digest.update(line_of(record))
    return digest.hexdigest()


def check_cut(log: Source, partition: int, cut: LogPosition, proof: str | None, forwarders: Forwarders) -> None:
    """What a gateway can check of another machine's archive, before it deletes. Raises `InputError`."""
    if proof != proof_of(log, partition, cut):
        raise InputError(
            f"Nothing was trimmed: the request does not prove that an archive holds what partition {partition} would "
            "lose. Run `stoplog export DIR`, and then `stoplog trim --archive DIR`, which sends that proof."
        )
    furthest, held_by = _furthest(log, log, partition, forwarders, None, cut[0])
    if cut[0] > furthest[0] or cut[1] > furthest[1]:
        why = held_by if cut[0] > furthest[0] else "their decisions are still needed"
        raise InputError(f"Nothing was trimmed: some events of partition {partition} must stay, because {why}.")


def _furthest(
    log: Source, archive: Source, partition: int, forwarders: Forwarders, until: int | None, end: int
) -> tuple[LogPosition, str]:
    """The furthest cut that keeps the event at `end`, and why no more goes."""
    ttl = max((applied.policy.approval_ttl for applied in usable(log.read("policies", 0))[-1:]), default=0)
    limits = [(end, "the archive does not hold them yet"), *_limits(log, archive, partition, forwarders, until, ttl)]
    first_event, held_by = min(limits, key=lambda limit: limit[0])
    later = (each.offset for each in archive.read("decisions", partition) if (each.answers or 0) >= first_event)
    unsent = (each.get(partition, (0, 0))[1] for each in forwarders.values())
    first_decision = min([next(later, archive.end("decisions", partition)), *unsent])
    starts = log.start("events", partition), log.start("decisions", partition)
    return (max(first_event, starts[0]), max(first_decision, starts[1])), held_by


def _limits(
    log: Source, archive: Source, partition: int, forwarders: Forwarders, until: int | None, ttl: int
) -> Iterator[tuple[int, str]]:
    """Offsets of events that must stay, each with the reason."""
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
