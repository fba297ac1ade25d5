"""Writing the digests of tool definitions into a policy's text, which keeps its comments and layout."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.canonical import content_digest


class _Called(NamedTuple):
    """A runtime may report a tool under a longer name than its definition's."""

    tool: str
    definition: dict[str, Any]


def pins_for(values: list[Any]) -> dict[str, str]:
    """By tool name, from definitions, lists of them, an MCP `tools/list` answer, or events that carry them."""
    pins: dict[str, str] = {}
    waiting = values[::-1]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value[::-1]
        elif isinstance(value, dict) and ("session" in value or not isinstance(value.get("name"), str)):
            waiting += [value.get("tools"), value.get("result") if "jsonrpc" in value else None]
            if isinstance(value.get("tool"), str) and isinstance(value.get("definition"), dict):
                waiting.append(_Called(value["tool"], value["definition"]))
        elif isinstance(value, dict | _Called):
            name, definition = value if isinstance(value, _Called) else (value["name"], value)
            digest = content_digest(definition)
            if "*" in name:
                raise PolicyError(f"The tool name {name[:100]!r} holds `*`, so its pin would cover other tools.")
            if pins.setdefault(name, digest) != digest:
                raise PolicyError(f"The tool {name[:100]!r} has two different definitions; keep the one to trust.")
    return pins


def pinned(text: str, source: str, pins: dict[str, str]) -> str:
    before = Policy.parse(text, source, Path(source).parent).written
    if text.lstrip().startswith("{") and _is_json(text):
        policy = json.loads(text)
        tools = policy.get("tools", {})
        policy["tools"] = {name: {} for name in pins if name not in tools} | tools
        for name, digest in pins.items():
            policy["tools"][name]["digest"] = digest
        text = json.dumps(policy, indent=2, ensure_ascii=False) + "\n"
    else:
        for name, digest in reversed(pins.items()):
            text = _set(text, yaml.compose(text), ("tools", name, "digest"), digest)
    try:
        after = Policy.parse(text, source, Path(source).parent)
    except PolicyError:
        after = None
    for name, digest in pins.items():
        in_force = [entry.digest for entry in after.settings.tool_entries(name) if entry.digest] if after else []
        if after is None or in_force[:1] != [digest] or _unpinned(after.written, pins) != _unpinned(before, pins):
            raise PolicyError(f"{source}: `tools` is laid out so that {name[:100]!r} must be pinned by hand: {digest}")
    return text


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _unpinned(written: dict[str, Any], pins: dict[str, str]) -> dict[str, Any]:
    tools = {name: {} for name in pins} | written.get("tools", {})
    return written | {"tools": {name: e | {"digest": None} if name in pins else e for name, e in tools.items()}}


def _set(text: str, node: Any, path: tuple[str, ...], value: str) -> str:
    """A new tool goes first, since the first entry that matches counts."""
    for key, child in node.value:
        if key.value == path[0] and len(path) > 1:
            return _set(text, child, path[1:], value)
        if key.value == path[0]:
            return text[: child.start_mark.index] + json.dumps(value) + text[child.end_mark.index :]
    keys = [key if key in ("tools", "digest") else json.dumps(key, ensure_ascii=False) for key in path]
    entry = ": {".join(keys) + f": {json.dumps(value)}" + "}" * (len(keys) - 1)
    if node.flow_style:
        at = text.index("{", node.start_mark.index) + 1
        return text[:at] + entry + (", " if node.value else "") + text[at:]
    first = node.value[0][0].start_mark
    if len(path) == 3:
        return f"{text.rstrip()}\n\n{' ' * first.column}tools:\n{' ' * first.column}  {entry[len('tools: {') : -1]}\n"
    return f"{text[: first.index]}{entry}\n{' ' * first.column}{text[first.index :]}"
