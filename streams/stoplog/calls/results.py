"""A tool's result as data."""

from typing import Any

import msgspec

from stoplog.records.intake import is_within_depth


def json_in(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or list that a text holds, if it is one and nothing else."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        value: dict[str, Any] | list[Any] = msgspec.json.decode(text)
    except (msgspec.MsgspecError, RecursionError):
        return None
    return value if is_within_depth(value) else None  # how deep the parser gets depends on the caller's stack


def as_data(result: Any) -> Any:
    if type(result) is str:
        return json_in(result)
    blocks = result.get("content") if type(result) is dict else result
    if type(result) is dict and result.get("structuredContent") is not None:
        return result["structuredContent"]
    if type(blocks) is not list or not blocks or not all(map(_is_block, blocks)):
        return result
    found = [data for text in _texts(blocks) if (data := json_in(text)) is not None]
    return found[0] if len(found) == 1 else found or None


def as_text(result: Any) -> str:
    """Text as it is, the text blocks of an MCP result, and any other value as JSON."""
    blocks = result.get("content") if type(result) is dict else result
    if type(blocks) is list and blocks and all(map(_is_block, blocks)):
        return "\n".join(_texts(blocks))
    return (
        result
        if type(result) is str
        else ""
        if result is None
        else msgspec.json.encode(result, order="sorted").decode()
    )


def _is_block(value: Any) -> bool:
    kind = value.get("type") if type(value) is dict else None
    return type(value.get("text")) is str if kind == "text" else kind in ("image", "audio", "resource", "resource_link")


def _texts(blocks: list[dict[str, Any]]) -> list[str]:
    return [block["text"] for block in blocks if block["type"] == "text"]
