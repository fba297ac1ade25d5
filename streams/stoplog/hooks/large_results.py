"""Fitting a tool's result into an event."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LARGEST_RESULT = (4 << 20) - (64 << 10)  # bytes of JSON. The rest of an event's 4 MiB is for its other fields


def cut_to_fit(result: Any) -> Any:
    """The result itself if it fits. Otherwise it keeps its shape, and its longest texts and lists lose their middle."""
    shown, most = result, 2 << 20
    while most and len(json.dumps(shown, ensure_ascii=False, default=str).encode(errors="replace")) > LARGEST_RESULT:
        shown, most = _cut(result, most), most // 4
    return shown


def _cut(value: Any, most: int) -> Any:
    if isinstance(value, str) and len(value) > most + 100:
        gap = f"\n[stoplog left out {len(value) - most:,} characters, since the result was over 4 MiB.]\n"
        return value[: most // 2] + gap + value[len(value) - most // 2 :]
    if isinstance(value, dict):
        return {key: _cut(each, most) for key, each in list(value.items())[: max(most, 100)]}
    if isinstance(value, list):
        kept = value if len(value) <= most else value[: most // 2] + value[len(value) - most // 2 :]
        return [_cut(each, most) for each in kept]
    return value
