"""The calls that wait for approval, as the topics show them."""

from typing import Any

from stoplog.callers.open_asks import OpenAsk, OpenAsks
from stoplog.history.views.showing import fields_of, masked
from stoplog.host.clock import wall_clock
from stoplog.kafka import policies
from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read
from stoplog.records.clock import HOUR
from stoplog.records.decisions import Decision, decode_decision, decode_outline
from stoplog.records.log import DUPLICATE
from stoplog.records.placement import partition_of
from stoplog.rules.reason import backticked


def described(ask: OpenAsk) -> dict[str, Any]:
    """With secrets masked. What is approved must be seen whole, so the arguments are not cut."""
    decision, event = ask.newest, fields_of(ask.event)
    reasons = dict.fromkeys(hit.reason for hit in decision.hits if hit.verdict == "ask" and hit.mode == "enforce")
    return {
        "session": ask.first.session,
        "ask": ask.first.event,
        "time": ask.first.time,
        "tool": event.get("tool"),
        "args": masked((decision.obligations or {}).get("args", event.get("args", {}))),
        "reasons": list(map(masked, reasons)),
        "signed": decision.signed,
        "digest": decision.digest,
    }


def named(asks: list[OpenAsk], session: str, event: str) -> OpenAsk | None:
    """The ask that this event opened or joined."""
    return next((a for a in asks if a.first.session == session and event in (a.first.event, *a.callers)), None)


def held_calls(connection: Connection, session: str | None = None) -> list[OpenAsk]:
    """It reads the decisions of the last `approval_ttl`."""
    offsets, asks = Offsets(connection), OpenAsks()
    numbers = range(offsets.partitions(connection.decisions))
    applied = policies.history(connection)
    ttl = applied[-1].policy.approval_ttl if applied else 0
    starts = offsets.since(connection.decisions, numbers, wall_clock() - ttl - HOUR)
    key = None if session is None else session.encode(errors="replace")
    for record in read(connection, connection.decisions, starts, offsets.ends(connection.decisions, numbers)):
        if key in (None, record.key) and record.header(DUPLICATE) is None:
            outline = decode_outline(record.value or b"")
            if outline.concerns_an_ask or asks.follows(outline.session):
                asks.observe(decode_decision(record.value or b""), record)
    found = asks.unexpired(ttl, wall_clock())
    wanted = {(ask.record.partition, ask.record.answers or 0): ask for ask in found if ask.record}
    firsts = {partition: min(offset for p, offset in wanted if p == partition) for partition in {p for p, _ in wanted}}
    lasts = {partition: max(offset for p, offset in wanted if p == partition) + 1 for partition in firsts}
    for event in read(connection, connection.events, firsts, lasts):
        if (event.partition, event.offset) in wanted:
            wanted[event.partition, event.offset].event = event.value
    return found


def recent_decisions(connection: Connection, session: str) -> list[Decision]:
    offsets, key = Offsets(connection), session.encode(errors="replace")
    home, applied = [partition_of(key, offsets.partitions(connection.decisions))], policies.history(connection)
    starts = offsets.since(
        connection.decisions, home, wall_clock() - applied[-1].policy.approval_ttl - HOUR if applied else 0
    )
    records = read(connection, connection.decisions, starts, offsets.ends(connection.decisions, home))
    return [decode_decision(record.value or b"") for record in records if record.key == key]


def why_not_held(decisions: list[Decision], session: str, event: str) -> str:
    """For someone who tried to answer a call that does not wait, from its session's recent decisions."""
    first, call = next((each for each in decisions if each.event == event), None), f"The call {backticked(event)}"
    if first is None:
        return f"The session {backticked(session)} has no recent call {backticked(event)}. Check both names."
    if first.verdict == "allow":
        return f"{call} was allowed, and never waited."
    if first.verdict == "deny":
        return f"{call} was denied, and a denial cannot be approved. {masked(first.reason)}"
    answer = next(
        (each for each in decisions if each.resolves == (first.joins or event) and each.verdict != "ask"), None
    )
    return f"{call} has expired." if answer is None else f"{call} was answered at {answer.time}: {answer.verdict}."
