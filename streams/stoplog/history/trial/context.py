"""The events around a diff's examples. A second pass finds them, so that the first keeps no session's past."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stoplog.history.log.source import Source
from stoplog.history.trial.changes import Tally
from stoplog.history.views.showing import summary_of
from stoplog.records.intake import names_in
from stoplog.records.placement import partition_of

_BEFORE, _AFTER = 4, 2
_WIDTH = 400


class Context(NamedTuple):
    before: list[str]
    itself: str
    after: list[str]


def _wanted(tally: Tally) -> dict[str | None, set[str]]:
    wanted: dict[str | None, set[str]] = {}
    for group in tally.groups.values():
        for example in group.examples:
            wanted.setdefault(example.session, set()).add(example.event)
    return wanted


def events_of_examples(source: Source, tally: Tally) -> Iterator[bytes]:
    keys = {(session or "").encode() for session in _wanted(tally)}
    for partition in sorted({partition_of(key, source.partitions) for key in keys}):
        yield from (event.value for event in source.read("events", partition) if event.key in keys and event.value)


def contexts(tally: Tally, events: Iterable[bytes]) -> dict[tuple[str | None, str | None], Context]:
    """By session and event id."""
    wanted = _wanted(tally)
    recent: dict[str | None, deque[bytes]] = {session: deque(maxlen=_BEFORE) for session in wanted}
    unfinished: dict[str | None, list[Context]] = {session: [] for session in wanted}
    found: dict[tuple[str | None, str | None], Context] = {}
    for raw in events:
        event, session = names_in(raw)
        if session not in wanted:
            continue
        for context in unfinished[session]:
            context.after.append(summary_of(raw, _WIDTH))
        unfinished[session] = [context for context in unfinished[session] if len(context.after) < _AFTER]
        if event in wanted[session] and (session, event) not in found:
            before = [summary_of(earlier, _WIDTH) for earlier in recent[session]]
            found[session, event] = Context(before, summary_of(raw, 5 * _WIDTH), [])
            unfinished[session].append(found[session, event])
        recent[session].append(raw)
    return found
