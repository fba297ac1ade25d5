"""What a caller hands to `check`, as the bytes of an event."""

import json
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


def serialise(event: Checkable) -> bytes | Decision:
    """The event with `id` and `time` filled in, or the denial of one that has no JSON form."""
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
    try:
        raw = _encode(fields)
        _refuse_bytes(fields.values())
        if b"null" in raw:  # msgspec writes NaN and infinities as null, which would pass for a missing value
            json.dumps(fields, allow_nan=False, default=str, skipkeys=True)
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


def _refuse_bytes(values: Iterable[Any]) -> None:
    """msgspec writes them in base64, in which no rule would know a command."""
    for value in values:
        if isinstance(value, dict | list | tuple | set):
            _refuse_bytes(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, bytes | bytearray | memoryview):
            raise TypeError("bytes must be decoded to text first")


def _name(value: object) -> str | None:
    return value if isinstance(value, str) and value.isprintable() else None
