"""A restore from start to end: rounds that each audit and copy what is new, and then the closing.

Each step first notes what it is about to write, and writes the same records in every try. So a run that finds a step
unfinished repeats it, and skips what is there.
"""

from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from stoplog.history.log.parallel import Tick
from stoplog.history.restore.closing import LastRecords
from stoplog.history.restore.placing import Placer
from stoplog.history.restore.progress import VERSION, ArchivePart, Closing, Erased, OldFleet, RestoreProgress
from stoplog.history.restore.rest import Original, Rest, refusal
from stoplog.history.restore.state import RestoredState
from stoplog.history.restore.target import Target
from stoplog.host.clock import wall_clock
from stoplog.kernel.erasures import hashed, is_persons
from stoplog.records.clock import MILLISECOND, stamp


class Restored(Struct):
    """`events` counts those that this run has added."""

    partitions: int
    old_fleet: OldFleet
    events: int = 0
    sessions: int = 0
    held_calls: int = 0  # refused, if the old fleet was lost
    undecided: int = 0  # left for the new workers
    dropped: int = 0
    last_event: str | None = None
    lacks_erased_spend: bool = False


def restore(original: Original, target: Target, old_fleet: OldFleet, audited: Tick, copied: Tick) -> Restored:
    whole, progress = original.whole(), _progress_of(original, target, old_fleet)
    before = _events_in(target, progress)
    with RestoredState(target.partitions) as state:
        if progress.written:
            state.load(chain.from_iterable(target.records(each, progress) for each in target.changelogs.values()))
        if progress.copying is not None:
            progress = _copy(original, target, state, progress, progress.copying, audited, copied)
        if progress.copied.ends != whole.ends:
            progress = _copy(original, target, state, progress, whole, audited, copied)
        done = Restored(target.partitions, old_fleet, _events_in(target, progress) - before)
        done.last_event = stamp(max(progress.watermarks.values())) if progress.watermarks else None
        if old_fleet != "running":
            last = _close(original, target, state, progress, old_fleet)
            done.sessions, done.held_calls = last.sessions, last.held
            done.lacks_erased_spend = original.totals is None and bool(original.orders.erasures.read)
            done.undecided, done.dropped = last.undecided, last.dropped
    return done


def _progress_of(original: Original, target: Target, old_fleet: OldFleet) -> RestoreProgress:
    prefix, log, whole = target.connection.prefix, original.archive.topic_id, original.whole()
    progress = target.progress or RestoreProgress(VERSION, log, ArchivePart())
    if target.is_open:
        is_ours = progress.copied.digest == whole.digest
        cause = "this archive has been restored to it already" if is_ours else "restore to a new one"
        raise refusal(f"the prefix {prefix} is in use, since its topics are open to workers; {cause}")
    if progress.log != log:
        raise refusal(f"the archive of another log is being restored to the prefix {prefix}")
    if any(end > whole.end(topic, n) for topic, ends in progress.copied.ends.items() for n, end in ends.items()):
        raise refusal(f"the prefix {prefix} holds more than this archive. Give the newest archive")
    if progress.copying and original.digest_of(progress.copying) != progress.copying.digest:
        raise refusal(f"the files that were being copied to {prefix} have changed since. Restore to a new prefix")
    if progress.closing and (progress.closing.old_fleet, progress.copied.ends) != (old_fleet, whole.ends):
        raise refusal(
            f"the last step had begun, with --old-fleet {progress.closing.old_fleet} and the archive as it was then. "
            "Repeat that command, or restore to a new prefix"
        )
    if progress.written and not (progress.copying or progress.closing):
        target.check_ends(progress.written)
    return progress


def _events_in(target: Target, progress: RestoreProgress) -> int:
    return sum(progress.written.get(target.connection.events, {}).values())


def _copy(
    original: Original,
    target: Target,
    state: RestoredState,
    progress: RestoreProgress,
    stretch: ArchivePart,
    audited: Tick,
    copied: Tick,
) -> RestoreProgress:
    rest, placer = Rest(original, progress, stretch), Placer(target.connection, target.partitions, progress.written)
    watermarks, undecided = state.follow(rest, progress, audited)
    erased = progress.erased | _newly_erased(rest, target, progress)
    target.note(replace(progress, copying=stretch))
    target.put(chain(placer.orders(rest), placer.decided(rest, copied)))
    target.check_ends(placer.ends)
    target.put_rows(state.changes())
    target.note(done := RestoreProgress(VERSION, progress.log, stretch, target.ends(), watermarks, undecided, erased))
    return done


def _newly_erased(rest: Rest, target: Target, progress: RestoreProgress) -> dict[str, Erased]:
    """The old log's orders name its own offsets, so the copies that earlier rounds made need new ones."""
    hashes = rest.erasures.state_to_delete(progress.copied.end("overrides", 0), rest.erasures.read)
    found: dict[str, Erased] = {}
    for event in target.records(target.connection.events, progress) if hashes else ():
        if (name := hashed(event.key or b"")) in hashes:
            found[name] = Erased(event.partition, event.offset, found[name].events + 1 if name in found else 1)
    return dict(sorted(found.items()))


def _close(
    original: Original, target: Target, state: RestoredState, progress: RestoreProgress, old_fleet: OldFleet
) -> LastRecords:
    closing = progress.closing or Closing(old_fleet, wall_clock() // MILLISECOND * MILLISECOND)
    target.note(replace(progress, closing=closing))
    placer = Placer(target.connection, target.partitions, progress.written)
    last = LastRecords(target.connection, placer, progress, closing)
    target.put(last.records(state, rest := Rest(original, progress, progress.copied)))
    target.check_ends(placer.ends)
    people = rest.erasures.people(original.archive.erasures.read, rest.erasures.read)
    state.make_up([each for each in original.totals or () if not is_persons(each.account, people)])
    target.put_rows(chain(state.changes(), last.rows(target.partitions)))
    target.open()
    return last
