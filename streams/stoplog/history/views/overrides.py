"""Overrides as people are shown them."""

from collections.abc import Iterable
from typing import Any

import msgspec

from stoplog.history.views.showing import author, masked
from stoplog.kernel.overrides import NO_OVERRIDES, Adopted, adopted, id_of
from stoplog.records.clock import stamp
from stoplog.records.log import Record
from stoplog.records.overrides import Erasure, Exemption, Halt, Lift, Order, Override, StandingGrant, TopUp, order_in


def author_of(order: Order) -> str:
    return author(order.by or "nobody named", order.by if order.proven else None)


def _in_full(amount: float) -> str:
    return f"{amount:,.9f}".rstrip("0").rstrip(".")


def described_override(each: Adopted) -> dict[str, Any]:
    order = each.override
    what = ""
    if isinstance(order, Halt) and order.tool:
        what = f"the tool {order.tool} for "
    elif isinstance(order, Exemption | TopUp):
        what = f"{order.rule}{f' by {_in_full(order.amount)}' if isinstance(order, TopUp) else ''} for "
    elif isinstance(order, StandingGrant):
        what = masked(f"{'; '.join(order.covers)}{f' in {order.project_path}' * bool(order.project_path)}, for ")
    fields: dict[str, Any] = msgspec.to_builtins(order) | {"reason": masked(order.reason), "proven": order.proven}
    fields |= masked({name: fields[name] for name in ("covers", "project_path") if name in fields})
    times = {"time": stamp(each.time), "ends": each.ends and stamp(each.ends)}
    return {"id": each.id} | fields | times | {"about": f"{what}{order.scope}", "author": author_of(order)}


def _described_erasure(order: Erasure, record: Record) -> dict[str, Any]:
    sessions, events = len(order.sessions), sum(each.events for each in order.sessions)
    about = f"{events:,} event{'s' * (events != 1)} of {sessions:,} session{'s' * (sessions != 1)}"
    who = {"by": order.by, "proven": order.proven, "author": author_of(order), "reason": masked(order.reason)}
    times = {"time": stamp(record.time), "ends": None, "state": "done"}
    return {"id": id_of(order, record.offset), "type": order.type, "scope": {}, "about": about} | who | times


def every_override(records: Iterable[Record], now: int) -> list[dict[str, Any]]:
    """Oldest first. Its `state` is in force, ended or lifted, and that of an erasure is done."""
    found, read = {}, NO_OVERRIDES
    for record in records:
        order, requests, read = order_in(record.value), read.requests, read.after([record])
        if isinstance(order, Override) and order.request not in requests:
            each = adopted(order, record)
            found[each.id] = described_override(each) | {"state": "in force" if each.holds_at(now) else "ended"}
        elif isinstance(order, Erasure):
            found[id_of(order, record.offset)] = _described_erasure(order, record)
        elif isinstance(order, Lift) and order.id in found and "lifted" not in found[order.id]:
            lifted = {"time": stamp(record.time), "author": author_of(order), "reason": masked(order.reason)}
            found[order.id] |= {"state": "lifted", "lifted": lifted}
    return list(found.values())
