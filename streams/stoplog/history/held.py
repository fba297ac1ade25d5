"""The calls that wait for approval, as the decisions topic shows them."""

from typing import Any

import msgspec

from stoplog.history.showing import fields_of, masked
from stoplog.kafka import policies
from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read
from stoplog.outgoing import wall_clock
from stoplog.records.clock import HOUR, parse_stamp, stamp
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.limits import CALLERS_PER_ASK
from stoplog.records.log import DUPLICATE, Record


class Held(msgspec.Struct):
    """`decision` is the newest that showed the ask: a signature covers its digest."""

    session: str
    ask: str
    asked: int  # by the decision clock
    opened: int  # by the log's
    partition: int
    offset: int
    decision: Decision
    event: dict[str, Any] = {}
    callers: list[str] = []  # the repeats that joined it

    def described(self) -> dict[str, Any]:
        """With secrets masked. What is approved must be seen whole, so the arguments are not cut."""
        asking = (hit for hit in self.decision.hits if hit.verdict == "ask" and hit.mode == "enforce")
        args = (self.decision.obligations or {}).get("args", self.event.get("args", {}))
        return {
            "session": self.session,
            "ask": self.ask,
            "time": stamp(self.asked),
            "tool": self.event.get("tool"),
            "args": masked(args),
            "reasons": [masked(hit.reason) for hit in asking],
            "signed": self.decision.signed,
            "digest": self.decision.digest,
        }

    def approval(self, approved: bool, by: str | None, signature: str | None) -> dict[str, Any]:
        event = {"type": "approval", "session": self.session, "ask": self.ask, "approved": approved}
        return event | {name: value for name, value in (("by", by), ("signature", signature)) if value}


class OpenAsks:
    """Feed it every decision of a session in order, from before the oldest ask that can be open."""

    def __init__(self) -> None:
        self._sessions: dict[str, dict[str, Held]] = {}
        self._clocks: dict[str, int] = {}

    def watches(self, record: Record) -> bool:
        """Whether the decision can matter, told without parsing it."""
        return (
            b'"verdict":"ask"' in (record.value or b"") or (record.key or b"").decode(errors="replace") in self._clocks
        )

    def observe(self, record: Record, decision: Decision) -> Held | None:
        """The ask that the decision opens, if it opens one."""
        session, opened = decision.session or "", None
        if decision.time is None or record.header(DUPLICATE) is not None:
            return None
        asks, clock = {} if decision.seq == 1 else self._sessions.get(session, {}), parse_stamp(decision.time)
        name = decision.resolves or decision.joins or decision.event or ""
        if decision.verdict != "ask":
            asks.pop(decision.resolves or "", None)
        elif name in asks:
            asks[name].decision = decision
            asks[name].callers = [*asks[name].callers, decision.event or ""][-CALLERS_PER_ASK:]
        elif name == decision.event:
            opened = asks[name] = Held(
                session, name, clock, record.time, record.partition, record.answers or 0, decision
            )
        if asks:
            self._sessions[session], self._clocks[session] = asks, clock
        elif session in self._sessions:
            del self._sessions[session], self._clocks[session]
        return opened

    def current(self, ttl: int) -> list[Held]:
        """Oldest first. It forgets those that have expired."""
        now = wall_clock()
        for session, asks in list(self._sessions.items()):
            for held in list(asks.values()):
                # An answer is stamped with the present time.
                if now - held.opened > ttl or max(now, self._clocks[session]) - held.asked > ttl:
                    del asks[held.ask]
            if not asks:
                del self._sessions[session], self._clocks[session]
        return sorted((held for asks in self._sessions.values() for held in asks.values()), key=lambda h: h.opened)


def held_calls(connection: Connection, session: str | None = None) -> list[Held]:
    """It reads the decisions of the last `approval_ttl`."""
    offsets, asks = Offsets(connection), OpenAsks()
    numbers = range(offsets.partitions(connection.decisions))
    applied = policies.history(connection)
    ttl = applied[-1].policy.approval_ttl if applied else 0
    starts = offsets.since(connection.decisions, numbers, wall_clock() - ttl - HOUR)
    key = None if session is None else session.encode(errors="replace")
    for record in read(connection, connection.decisions, starts, offsets.ends(connection.decisions, numbers)):
        if key in (None, record.key) and asks.watches(record):
            asks.observe(record, decode_decision(record.value or b""))
    found = asks.current(ttl)
    wanted = {(held.partition, held.offset): held for held in found}
    firsts = {partition: min(offset for p, offset in wanted if p == partition) for partition in {p for p, _ in wanted}}
    lasts = {partition: max(offset for p, offset in wanted if p == partition) + 1 for partition in firsts}
    for event in read(connection, connection.events, firsts, lasts):
        if (event.partition, event.offset) in wanted:
            wanted[event.partition, event.offset].event = fields_of(event.value)
    return found
