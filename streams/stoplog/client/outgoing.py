"""What a caller hands to `check`, as the bytes of an event."""

import math
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from stoplog.host.clock import wall_clock
from stoplog.records.clock import stamp
from stoplog.records.decisions import Decision, Error, unjudged
from stoplog.records.events import Event

Checkable = Event | Mapping[str, Any]

_encode = msgspec.json.Encoder(decimal_format="number").encode


def serialise(event: Checkable, deadline: str | None = None) -> bytes | Decision:
    """The event with `id`, `time` and `deadline` filled in, or the denial of one that has no JSON form."""
    if isinstance(event, Event):
        fields = {"type": event.type} | {k: v for k, v in msgspec.structs.asdict(event).items() if v is not None}
        fields["id"] = fields["id"] or None
        if event.type == "tool_result":
            fields.setdefault("result", None)
    elif isinstance(event, Mapping):
        fields = dict(event)
    else:
        return unjudged(Error("invalid_event", "The event is neither a typed event nor a mapping."), None, None)
    if fields.get("id") is None:
        fields["id"] = uuid.uuid4().hex
    if fields.get("time") is None:
        fields["time"] = stamp(wall_clock())
    if deadline and fields.get("deadline") is None:
        fields["deadline"] = deadline
    if fields.get("approved") is True and fields.get("args") is not None and fields.get("type") == "approval":
        fields["approved"] = "changed"
    try:
        raw = _encode(fields)
        _refuse_misfits(fields.values())
    except RecursionError:
        error = Error("too_large", "The event is nested more than 64 levels deep.")
    except UnicodeEncodeError:
        error = Error("invalid_event", "The event holds a lone surrogate.")
    except ValueError:
        error = Error("invalid_event", "The event holds NaN, an infinity or a number that is too long.")
    except TypeError as problem:
        error = Error("invalid_event", f"The event has no JSON form: {problem}.")
    else:
        return raw
    return unjudged(error, _name(fields["id"]), _name(fields.get("session")))


def _refuse_misfits(values: Iterable[Any]) -> None:
    """msgspec writes bytes in base64, in which no rule would know a command, and NaN as null, as if it were absent."""
    for value in values:
        kind = type(value)
        if kind is str or kind is int or kind is bool or value is None:
            continue
        if isinstance(value, dict):
            _refuse_misfits(value.values())
        elif isinstance(value, list | tuple):
            _refuse_misfits(value)
        elif isinstance(value, bytes | bytearray | memoryview):
            raise TypeError("bytes must be decoded to text first")
        elif isinstance(value, float):
            if not math.isfinite(value):
                raise ValueError
        elif not isinstance(value, msgspec.Raw):  # a dataclass, a set, an enumeration and so on
            _refuse_misfits([msgspec.to_builtins(value, builtin_types=(bytes, bytearray, memoryview))])


def _name(value: object) -> str | None:
    return value if isinstance(value, str) and value.isprintable() else None
