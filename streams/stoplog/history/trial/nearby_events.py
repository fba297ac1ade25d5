"""The events around a diff's examples. A second pass finds them, so that the first keeps no session's past."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stoplog.history.log.source import Source
from stoplog.history.trial.changes import ChangeCounts
from stoplog.history.views.showing import masked, shown, summary
from stoplog.records.events import UNTIMED
from stoplog.records.intake import fields_of, names_in
from stoplog.records.placement import partition_of

_BEFORE, AFTER = 4, 2
_WIDTH, _WHOLE = 400, 50_000


class NearbyEvents(NamedTuple):
    before: list[str]
    itself: str
    after: list[str]


def _whole(raw: bytes) -> str:
    """What matched may be anywhere in it."""
    fields = masked(fields_of(raw))  # whole, since a name may be all that marks a value as a secret
    about = {
        name: value for name, value in fields.items() if name not in ("id", "session", "time", "type", "tool", UNTIMED)
    }
    args = about.pop("args") if isinstance(about.get("args"), dict) else {}
    named = [*args.items(), *((f"(event's {name})", value) for name, value in about.items())]
    lines = (f"{shown(name)}: {shown(value, _WHOLE, chr(10))}" for name, value in named)
    return "\n".join([shown(fields.get("tool") or fields.get("type")), *lines])


def examples_in(tally: ChangeCounts) -> dict[str | None, set[str]]:
    """Their event ids, by session."""
    wanted: dict[str | None, set[str]] = {}
    for group in tally.groups.values():
        for example in group.examples:
            wanted.setdefault(example.session, set()).add(example.event)
    return wanted


def events_of_sessions(source: Source, sessions: Iterable[str | None]) -> Iterator[bytes]:
    keys = {(session or "").encode() for session in sessions}
    for partition in sorted({partition_of(key, source.partitions) for key in keys}):
        yield from (event.value for event in source.read("events", partition) if event.key in keys and event.value)


def contexts(
    wanted: dict[str | None, set[str]], events: Iterable[bytes]
) -> dict[tuple[str | None, str | None], NearbyEvents]:
    """By session and event id."""
    recent: dict[str | None, deque[bytes]] = {session: deque(maxlen=_BEFORE) for session in wanted}
    unfinished: dict[str | None, list[NearbyEvents]] = {session: [] for session in wanted}
    found: dict[tuple[str | None, str | None], NearbyEvents] = {}
    for raw in events:
        event, session = names_in(raw)
        if session not in wanted:
            continue
        for context in unfinished[session]:
            context.after.append(summary(fields_of(raw), _WIDTH))
        unfinished[session] = [context for context in unfinished[session] if len(context.after) < AFTER]
        if event in wanted[session] and (session, event) not in found:
            before = [summary(fields_of(earlier), _WIDTH) for earlier in recent[session]]
            found[session, event] = NearbyEvents(before, _whole(raw), [])
            unfinished[session].append(found[session, event])
        recent[session].append(raw)
    return found
