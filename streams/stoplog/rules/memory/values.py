"""A CEL value as a row can hold it, and back. A row is JSON, which has no times, bytes or keys that are not text."""

from datetime import datetime, timedelta
from typing import Any

import msgspec

from stoplog.records import limits
from stoplog.records.clock import instant, moment
from stoplog.rules.conditions.signals import NameList

_TICK = timedelta(microseconds=1)

Packed = list[Any]  # the value with null in the place of each time, and then the path and the form of each of those


def packed(value: Any) -> Packed:
    """Raises `ValueError`, in words that follow the expression."""
    times: list[Any] = []
    room = [limits.MEMORY_VALUE_BYTES]

    def plain(item: Any, path: tuple[str | int, ...]) -> Any:
        room[0] -= 1 + (len(item) if type(item) is str else 0)
        if room[0] < 0 or len(path) > limits.JSON_DEPTH:
            raise ValueError("is past the limit of 256 KiB and 64 levels for one value")
        if item is None or type(item) in (str, int, float, bool):
            return item
        if type(item) is dict and all(type(key) is str for key in item):
            return {key: plain(child, (*path, key)) for key, child in item.items()}
        if isinstance(item, list | NameList):
            return [plain(child, (*path, index)) for index, child in enumerate(item)]
        if type(item) is datetime:
            times.append([list(path), "timestamp", instant(item)])
        elif type(item) is timedelta:
            times.append([list(path), "duration", item // _TICK])
        else:
            raise ValueError("holds bytes, a type or a key that is not text, which cannot be remembered")
        return None

    found = [plain(value, ()), *times]
    if len(msgspec.json.encode(found)) > limits.MEMORY_VALUE_BYTES + 2:
        raise ValueError("is past the limit of 256 KiB and 64 levels for one value")
    return found


def unpacked(stored: Packed) -> Any:
    value = stored[0]
    for path, form, number in stored[1:]:
        value = _with(value, path, moment(number) if form == "timestamp" else number * _TICK)
    return value


def _with(value: Any, path: list[Any], leaf: Any) -> Any:
    if not path:
        return leaf
    copy = value.copy()
    copy[path[0]] = _with(value[path[0]], path[1:], leaf)
    return copy
