"""A result with its text taken out. If that does not fit the tool's output type, Claude Code uses the original."""

import re
from typing import Any

# Every key that holds an enumeration in the output types of @anthropic-ai/claude-agent-sdk 0.3.358.
_ENUMERATIONS = re.compile(
    "type|status|mode|kind|action|method|outcome|notText|media_type|mediaType|mimeType|cell_type|old_cell_type|level"
    "|severity|verdict|unanswered|taskType|disabledReason|folder_audience|rel|role|scope|rail"
)
_OF_CONTENT_BLOCKS = re.compile("type|media_type|mimeType")  # the rest of an MCP tool's result is the server's text
# By its look, so that a later version's new member is kept too.
_MEMBER = re.compile(r"(?:[A-Z]?[a-z]+[0-9]{0,2}[_/+-]?){1,5}+|CONFIRMED|PLAUSIBLE")
_LEAST_LENGTHS = {"options": 2}


def as_read(tool: str, result: Any) -> Any:
    """Without what the model is not given as text: the file as it was before an edit, and the bytes of an image."""
    if isinstance(result, list):
        return [as_read(tool, each) for each in result]
    if not isinstance(result, dict):
        return result
    unread: tuple[str, ...] = ("data",) if result.get("type") in ("image", "audio", "base64") else ()
    unread += () if tool.startswith("mcp__") else ("originalFile", "base64")
    return {key: "" if key in unread and isinstance(each, str) else as_read(tool, each) for key, each in result.items()}


def withheld(tool: str, result: Any, reason: str) -> Any:
    kept = _OF_CONTENT_BLOCKS if tool.startswith("mcp__") else _ENUMERATIONS

    def emptied(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: emptied(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [emptied(each, key) for each in value[: _LEAST_LENGTHS.get(key, 1)]]
        if not isinstance(value, str) or not value:
            return value
        return value if kept.fullmatch(key) and len(value) < 40 and _MEMBER.fullmatch(value) else reason

    return emptied(result, "")
