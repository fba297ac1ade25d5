"""Bytes to a valid event, or to the reason why they are none."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, get_args

import msgspec

from stoplog.records import limits
from stoplog.records.canonical import parse_event
from stoplog.records.clock import EPOCH, LATEST
from stoplog.records.decisions import Error
from stoplog.records.events import AnyEvent, Approval, Event, LlmRequest, OnDisk, Saved, ToolCall, Usage
from stoplog.records.heavy_work import LIGHT_BYTES, heavy
from stoplog.records.placement import Arrival, partition_of

TOO_LARGE = Error("too_large", "The event is past the limit of 4 MiB.")

_TYPES: dict[str, type[Event]] = {kind.type: kind for kind in AnyEvent.__args__}
_SHORT = 1_024  # bytes, up to which counting brackets is quicker than walking the value
_COUNTS = [name for name in (*Usage.__struct_fields__, "max_tokens") if name.endswith("_tokens")]
_TOO_DEEP = f"The event is nested more than {limits.JSON_DEPTH} levels deep."


class InvalidEvent(Exception):
    """An event that is denied without touching any state."""

    def __init__(self, message: str, code: str = "invalid_event") -> None:
        self.error = Error(code, message)
        self.event: str | None = None
        self.session: str | None = None


def read_event(raw: bytes | None, arrival: Arrival | None = None) -> tuple[Event, bytes, bool]:
    """The event, the canonical form of all that was sent, unknown fields too, and if it may hold a whole float."""
    fields, canonical, has_whole = _read_object(raw)
    for name in _LENIENT.intersection(fields):
        if (value := _FITTED[name](fields.pop(name))) is not None:
            fields[name] = value
    if has_whole:  # JSON has one kind of number, so 705.0 is a count too
        fields |= {name: int(n) for name in _COUNTS if type(n := fields.get(name)) is float and n.is_integer()}
    try:
        event = _typed(fields)
        if arrival is not None:
            _check_placement(event, arrival)
        elif event.time is None:
            raise InvalidEvent("The event has no `time`, which only Kafka can supply.")
    except InvalidEvent as invalid:
        invalid.event, invalid.session = _readable(fields.get("id")), _readable(fields.get("session"))
        raise
    if type(event) is Usage and event.cost_usd is not None:  # it is a float now, however it was written
        has_whole |= event.cost_usd.is_integer()
    return event, canonical, has_whole


class _EventNames(msgspec.Struct):
    id: Any = None
    session: Any = None


def names_in(raw: bytes | None) -> tuple[str | None, str | None]:
    """The `id` and `session` of what may be an event, as far as they can be read."""
    try:
        names = msgspec.json.decode(raw or b"", type=_EventNames)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None, None
    return _readable(names.id), _readable(names.session)


def object_in(raw: bytes | None) -> dict[str, Any] | None:
    """None unless it is a JSON object within an event's limits."""
    try:
        return _read_object(raw)[0]
    except InvalidEvent:
        return None


def fields_of(raw: bytes | None) -> dict[str, Any]:
    """Empty for what is not such an object."""
    return object_in(raw) or {}


def _readable(name: object) -> str | None:
    return name if isinstance(name, str) and 0 < len(name) <= limits.ID_CHARACTERS else None


def _read_object(raw: bytes | None) -> tuple[dict[str, Any], bytes, bool]:
    if raw is None:
        raise InvalidEvent("The record is a tombstone: it has no value.")
    if len(raw) > LIGHT_BYTES:
        if len(raw) > limits.EVENT_BYTES:
            raise InvalidEvent(TOO_LARGE.message, TOO_LARGE.code)
        heavy()
    try:
        fields, canonical, has_whole = parse_event(raw)
    except RecursionError:
        raise InvalidEvent(_TOO_DEEP, "too_large") from None
    except (msgspec.MsgspecError, ValueError) as error:
        raise InvalidEvent(f"The event is not valid JSON: {_syntax_fault(raw, error)}.") from None
    if type(fields) is not dict:
        raise InvalidEvent("The event is not a JSON object.")
    # Before any name is read: how deep the parser gets depends on the caller's stack, and the denial must not.
    is_flat = len(raw) < _SHORT and raw.count(b"{") + raw.count(b"[") <= limits.JSON_DEPTH
    if not (is_flat or _is_within(fields.values(), limits.JSON_DEPTH - 1)):
        raise InvalidEvent(_TOO_DEEP, "too_large")
    return fields, canonical, has_whole


def is_within_depth(value: Any) -> bool:
    return _is_within((value,), limits.JSON_DEPTH)


def _is_within(values: Iterable[Any], levels: int) -> bool:
    for value in values:
        kind = type(value)
        if (kind is dict or kind is list) and not (
            levels and _is_within(value.values() if kind is dict else value, levels - 1)
        ):
            return False
    return True


def _syntax_fault(raw: bytes, error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it holds bytes that are not UTF-8, or a lone surrogate"
    message = str(error).removeprefix("JSON is malformed: ")[:200]
    at = re.search(r"\(byte (\d+)\)", message)
    if at and re.match(rb"-?(NaN|Infinity)", raw[int(at[1]) : int(at[1]) + 9]):
        return f"NaN and Infinity are not JSON numbers (byte {at[1]})"
    if "truncated" in message and re.search(rb"\\u[dD][89abAB]..[^\\]", raw[-16:]):
        return "it holds a lone surrogate"
    return message


def _path(value: object) -> str | None:
    return value if type(value) is str and len(value) <= limits.PATH_CHARACTERS else None


def _paths(value: Any) -> list[str] | None:
    fits = type(value) is list and len(value) <= limits.DISK_PATHS
    return [path for path in value if type(path) is str] if fits else None


def _by_path(is_valid: Callable[[object], bool], value: Any) -> dict[str, Any] | None:
    fits = type(value) is dict and len(value) <= limits.DISK_PATHS
    return {path: each for path, each in value.items() if is_valid(each)} if fits else None


def _claim(value: object) -> Saved | None:
    """It counts whole or not at all."""
    try:
        return msgspec.convert(value, Saved)
    except msgspec.ValidationError:
        return None


# Runtimes sent fields of these names before they meant anything, so one of another form is dropped, and is no error.
_FITTED: dict[str, Callable[[object], object]] = {
    **dict.fromkeys(("cwd", "project_path"), _path),
    **dict.fromkeys(("tier", "branch", "project"), _readable),
    "clean": _paths,
    "disk": partial(_by_path, get_args(OnDisk).__contains__),
    "scripts": partial(_by_path, lambda text: type(text) is str),
    "saved": _claim,
}
_LENIENT = frozenset(_FITTED)


def _typed(fields: dict[str, Any]) -> Event:
    name = fields.get("type")
    if type(name) is not str or name not in _TYPES:
        raise InvalidEvent(f"The event's `type` must be one of {', '.join(_TYPES)}.")
    try:
        event = msgspec.convert(fields, _TYPES[name])
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        if problem.endswith(f"length <= {limits.ID_CHARACTERS}"):
            raise InvalidEvent(f"The event's `{path} is past {limits.ID_CHARACTERS} characters.", "too_large") from None
        subject = f"The event's `{path}" if path else "The event"
        raise InvalidEvent(f"{subject} is invalid: {problem}.") from None
    if not event.id:
        raise InvalidEvent("The event has no `id`.")
    if event.time is not None and not EPOCH <= event.time < LATEST:
        raise InvalidEvent(f"The event's `time` must lie between the years {EPOCH.year} and {LATEST.year}.")
    if type(event) is ToolCall:
        if event.definition is not None:
            _check_each([event.definition], "definition", "name")
    elif type(event) is LlmRequest:
        if event.text is None and event.messages is None:
            raise InvalidEvent("An llm_request needs `text`, `messages` or both.")
        _check_each(event.messages or [], "messages", "role")
        _check_each(event.tools or [], "tools", "name")
    elif type(event) is Approval and event.approved == "changed" and event.args is None:
        raise InvalidEvent("The event's `approved` says that the call is changed, so it needs the new `args`.")
    return event


def _check_each(items: list[dict[str, Any]], field: str, key: str) -> None:
    if not all(isinstance(item.get(key), str) for item in items):
        raise InvalidEvent(f"The event's `{field}` is invalid: `{key}` must be there, as a string.")


def _check_placement(event: Event, arrival: Arrival) -> None:
    """A session in two partitions would have two states, and so twice its caps."""
    key = event.session.encode()
    if arrival.key != key:
        raise InvalidEvent("The record's key is not the event's `session`. Set the producer's key to the session id.")
    if (home := partition_of(key, arrival.partitions)) != arrival.partition:
        raise InvalidEvent(
            f"The record lies in partition {arrival.partition}, and its session lives in {home}. "
            "Set the producer's `partitioner` to murmur2_random."
        )
