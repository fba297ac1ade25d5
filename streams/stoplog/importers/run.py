"""What every importer builds: the events of one run, in order."""

import json
import ntpath
import posixpath
import re
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from stoplog.records.clock import LATEST, SECOND, instant
from stoplog.records.events import UNTIMED

# A run that records no times starts here, and its events are a second apart.
_UNTIMED_START = instant(datetime(2026, 1, 1, tzinfo=UTC))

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
        self._events: list[tuple[int | None, dict[str, Any]]] = []

    def at(self, time: str | float | None) -> None:
        """Moves the clock to an ISO time or to a Unix time in seconds or a finer unit, but never back."""
        if time is not None:
            self.clock = max(self.clock or 0, clock_of(time))

    def add(self, type: str, id: str | None = None, **fields: Any) -> None:
        """An `id` should come from the transcript where two files can hold the same step."""
        own = {"id": id or f"e{len(self._events) + 1}", "session": self.session, "time": "", "type": type}
        rest = {"agent": self.agent, "subagent": self.subagent, "model": self.model, **fields}
        kept = {key: value for key, value in rest.items() if value is not None or key == "result"}
        kept |= {key: round(float(count)) for key, count in kept.items() if key.endswith("_tokens")}
        self._events.append((self.clock, own | kept))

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
        before = len(self._events)
        self._events = [each for each in self._events if each[1]["id"] not in ids]
        return before - len(self._events)

    def timed(self) -> list[TimedEvent]:
        first = next((clock for clock, _ in self._events if clock is not None), None)
        if first is None:
            marked = (event | {UNTIMED: True} for _, event in self._events)
            return [(_UNTIMED_START + index * SECOND, event) for index, event in enumerate(marked)]
        return [(first if clock is None else clock, event) for clock, event in self._events]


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
