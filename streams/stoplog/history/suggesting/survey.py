"""One pass over a history, in bounded memory: totals of all of it, and a sample of whole sessions."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import blake2b
from typing import Annotated, Any

import msgspec

from stoplog.history.log.pairs import decided
from stoplog.history.log.source import Period, Source
from stoplog.history.trial.candidate import recorded_decision
from stoplog.records.clock import instant, parse_stamp
from stoplog.records.decisions import Decision
from stoplog.records.intake import fields_of
from stoplog.records.limits import MIB
from stoplog.records.log import Record

_SAMPLE_EVENTS, _SAMPLE_BYTES, _SESSION_EVENTS = 30_000, 32 * MIB, 3_000
_OPEN_SESSIONS = 10_000

_Quantity = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
_ZonedTime = Annotated[datetime, msgspec.Meta(tz=True)]


class _Surveyed(msgspec.Struct, gc=False):
    session: str
    type: str
    id: str
    time: str
    tool: str = ""
    agent: str | None = None
    user: str | None = None
    api_key: str | None = None
    cost_usd: _Quantity | None = None
    input_tokens: _Quantity | None = None
    output_tokens: _Quantity | None = None
    cache_read_tokens: _Quantity | None = None
    cache_write_tokens: _Quantity | None = None


_decode = msgspec.json.Decoder(_Surveyed).decode


def judged_in(source: Source) -> Iterator[tuple[Record, Decision]]:
    """Each event that production judged, by append time."""
    pairs = decided(source, *range(source.partitions))
    return ((event, decision) for event, record in pairs if (decision := recorded_decision(record)))


def what_ran(judged: Iterable[tuple[Record, Decision]], period: Period) -> Iterator[bytes]:
    """A call that was denied, or that nobody approved, is no example of what is usual. A changed one is, as changed."""
    held: dict[tuple[str | None, str | None], bytes] = {}
    for event, decision in judged:
        if not period.has(parse_stamp(decision.time or "")):
            continue
        raw = event.value or b""
        if b'"time"' not in raw:  # the broker's clock stood in for it
            raw = b'{"time":"%s",%s' % ((decision.time or "").encode(), raw.partition(b"{")[2])
        if decision.resolves:
            is_open = decision.verdict == "ask"  # it waits for more grants
            call = None if is_open else held.pop((decision.session, decision.resolves), None)
            if call and decision.verdict == "allow":
                yield msgspec.json.encode(fields_of(call) | (decision.obligations or {})) if decision.changed else call
        elif decision.verdict == "allow":
            yield raw
        elif decision.verdict == "ask":
            held[decision.session, decision.event] = raw
            if len(held) > _OPEN_SESSIONS:
                del held[next(iter(held))]


def is_within(period: Period, time: str) -> bool:
    """An event with no valid time is in no period."""
    try:
        return period == Period() or period.has(instant(msgspec.convert(time, _ZonedTime)))
    except msgspec.ValidationError:
        return False


class Survey:
    """The sample is the sessions with the lowest hashes, so the same history gives the same one."""

    def __init__(self, lines: Iterable[bytes], period: Period) -> None:
        self.events = self.invalid = 0
        self.is_whole = True  # the sample has every event
        self.tools: dict[str | None, Counter[str]] = {}  # by agent
        self.days: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in ("calls", "usd", "tokens")}
        self._sample: dict[int, list[bytes]] = {}
        self._ranks: list[int] = []  # negated, as a heap
        self._limit, self._size, self._bytes = 1 << 64, 0, 0
        open_sessions: dict[str, list[Any]] = {}  # the rank, the user, the API key and the agent
        for line in lines:
            try:
                event = _decode(line)
            except (msgspec.MsgspecError, ValueError, RecursionError):
                self.invalid += 1
                continue
            if event.type == "approval" or not is_within(period, event.time):
                continue
            known = open_sessions.pop(event.session, None) or [_rank_of(event.session), None, None, None]
            known[1:] = event.user or known[1], event.api_key or known[2], event.agent or known[3]
            open_sessions[event.session] = known
            if len(open_sessions) > _OPEN_SESSIONS:
                open_sessions = dict(list(open_sessions.items())[_OPEN_SESSIONS // 4 :])
            self.events += 1
            self._count(event, known[3], known[1] or known[2] or known[3])
            if known[0] < self._limit:
                self._keep(known[0], line)

    @property
    def sessions(self) -> list[list[bytes]]:
        return [lines for _, lines in sorted(self._sample.items())]

    def _count(self, event: _Surveyed, agent: str | None, principal: str | None) -> None:
        if event.type == "tool_call":
            self.tools.setdefault(agent, Counter())[event.tool] += 1
        if principal:
            day = principal, event.time[:10]
            if event.type == "tool_call":
                self.days["calls"][day] += 1
            elif event.type == "usage":
                counts = event.input_tokens, event.output_tokens, event.cache_read_tokens, event.cache_write_tokens
                self.days["usd"][day] += round((event.cost_usd or 0) * 1e6)
                self.days["tokens"][day] += int(sum(filter(None, counts)))

    def _keep(self, rank: int, line: bytes) -> None:
        if rank not in self._sample:
            heapq.heappush(self._ranks, -rank)
        lines = self._sample.setdefault(rank, [])
        if len(lines) >= _SESSION_EVENTS:
            self.is_whole = False
            return
        lines.append(line)
        self._size, self._bytes = self._size + 1, self._bytes + len(line)
        while self._size > _SAMPLE_EVENTS or self._bytes > _SAMPLE_BYTES:
            self._limit, self.is_whole = -heapq.heappop(self._ranks), False
            dropped = self._sample.pop(self._limit)
            self._size, self._bytes = self._size - len(dropped), self._bytes - sum(map(len, dropped))


def _rank_of(session: str) -> int:
    return int.from_bytes(blake2b(session.encode(), digest_size=8).digest())
