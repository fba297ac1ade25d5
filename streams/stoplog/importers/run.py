"""What every importer builds: the events of one run, in order."""

import json
import marshal
import ntpath
import posixpath
import re
import weakref
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from tempfile import SpooledTemporaryFile
from typing import Any

from stoplog.records.clock import LATEST, SECOND, instant
from stoplog.records.events import UNTIMED

# A run that records no times starts here, and its events are a second apart.
_UNTIMED_START = instant(datetime(2026, 1, 1, tzinfo=UTC))

_IN_MEMORY = 4 << 20  # bytes of a run's events; the rest wait in a scratch file

TimedEvent = tuple[int, dict[str, Any]]


class ImportedRun:
    def __init__(self, session: str, agent: str | None) -> None:
        self.session = session
        self.agent = agent
        self.subagent: str | None = None
        self.model: str | None = None
        self.cwd: str | None = None
        self.branch: str | None = None
        self.clock: int | None = None
        self.skipped: Counter[str] = Counter()  # by what was left out, and why
        self.unknown_calls = 0  # whose arguments were not recorded
        self.forked_from: str | None = None  # where only that session can tell which usage is a copy
        self.usages: dict[str, tuple[int, int]] = {}  # by id: its most output tokens, and that event's place
        self.size = 0  # its events
        self._first: int | None = None  # the clock of the first event that has one
        self._dropped: set[str] = set()
        self._spool = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def at(self, time: str | float | None) -> None:
        """Moves the clock to an ISO time or to a Unix time in seconds or a finer unit, but never back."""
        if time is not None:
            self.clock = max(self.clock or 0, clock_of(time))

    def add(self, type: str, id: str | None = None, **fields: Any) -> None:
        """An `id` should come from the transcript where two files can hold the same step."""
        own = {"id": id or f"e{self.size + 1}", "session": self.session, "time": "", "type": type}
        rest = {"agent": self.agent, "subagent": self.subagent, "model": self.model, **fields}
        kept = {key: value for key, value in rest.items() if value is not None or key == "result"}
        kept |= {key: round(float(count)) for key, count in kept.items() if key.endswith("_tokens")}
        event: dict[str, Any] = own | kept
        place = self._spool.tell()
        if type == "usage":
            self.usages[event["id"]] = max(self.usages.get(event["id"], (0, 0)), (event["output_tokens"], place))
        data = marshal.dumps((self.clock, event))
        self._spool.write(len(data).to_bytes(4) + data)
        self.size, self._first = self.size + 1, self.clock if self._first is None else self._first

    def add_call(
        self, id: str | None, tool: str, args: Any, call: str | None, within: Any = None, is_whole: bool = True
    ) -> None:
        """`args` is None if they were not recorded. `within` is the directory that the call itself names, if any."""
        cwd = _directory(self.cwd, within) if isinstance(within, str | None) else None
        unknown = args is None or not is_whole
        self.unknown_calls += unknown
        place = {"cwd": cwd, "branch": self.branch if cwd == self.cwd and self.branch not in ("", "HEAD") else None}
        self.add("tool_call", id, tool=tool, args=arguments(args), call=call, **place, args_unknown=unknown or None)

    def add_usage(self, id: str | None, whole_input: float, output: float, cached: float = 0, **fields: Any) -> None:
        """For sources whose input count includes the cached tokens."""
        fresh = max(float(whole_input) - float(cached) - float(fields.get("cache_write_tokens") or 0), 0)
        self.add("usage", id, input_tokens=fresh, output_tokens=output, cache_read_tokens=cached or None, **fields)

    def drop_usage(self, ids: set[str]) -> int:
        self._dropped = ids & self.usages.keys()
        self.usages = {id: each for id, each in self.usages.items() if id not in ids}
        self.size -= len(self._dropped)
        return len(self._dropped)

    def event_at(self, place: int) -> tuple[int | None, dict[str, Any], int]:
        """With its clock, and the place of the next."""
        self._spool.seek(place)
        size = int.from_bytes(self._spool.read(4))
        clock, event = marshal.loads(self._spool.read(size))
        return clock, event, place + 4 + size

    def timed(self) -> Iterator[TimedEvent]:
        """Once the run is whole."""
        place, end, index = 0, self._spool.seek(0, 2), 0
        while place < end:
            clock, event, place = self.event_at(place)
            if event["id"] in self._dropped:
                continue
            if self._first is None:
                yield _UNTIMED_START + index * SECOND, event | {UNTIMED: True}
            else:
                yield self._first if clock is None else clock, event
            index += 1


def clock_of(time: str | float) -> int:
    if isinstance(time, str) and not re.fullmatch(r"[\d.]+", time):
        moment = datetime.fromisoformat(time)
        clock = instant(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    else:
        number = Decimal(str(time))
        while number >= 10**11:  # as seconds, past the year 5000: so milliseconds, microseconds or nanoseconds
            number /= 1_000
        clock = int(number * SECOND)
    if not 0 <= clock < instant(LATEST):
        raise ValueError(f"the time {time} is out of range")
    return clock


def _directory(*steps: Any) -> str | None:
    """Where these paths lead, each from the one before, if that is an absolute path."""
    given = [step for step in steps if isinstance(step, str) and step]
    paths = ntpath if any(ntpath.splitdrive(step)[0] and step[0] != "/" for step in given) else posixpath
    joined = paths.join("", *given)
    return str(paths.normpath(joined)) if paths.isabs(joined) else None


def text_of(content: Any) -> str:
    """The text of a message whose content is text or a list of blocks."""
    if not isinstance(content, list):
        return "" if content is None else str(content)
    blocks = [block if isinstance(block, dict) else {"text": block} for block in content]
    texts = (block.get("text", block.get("content") if block.get("type") == "text" else None) for block in blocks)
    return "\n".join(text for text in texts if isinstance(text, str))


def parsed(value: Any) -> Any:
    """The value of JSON text. Anything else is its own value."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def arguments(value: Any) -> dict[str, Any]:
    """A call's arguments, which may be JSON text. Any that are not an object are kept under `input`."""
    found = parsed(value or {})
    return found if isinstance(found, dict) else {"input": value}
