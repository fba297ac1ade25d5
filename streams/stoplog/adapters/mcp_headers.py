"""The HTTP headers that mirror an MCP request's body. The body is what is judged, so they must say nothing else."""

import base64
from collections.abc import Iterator
from typing import Any

from stoplog.adapters.mcp_judging import Message, key_of, mapping

McpHeaders = list[tuple[str, str]]  # with names in lower case

HEADER_MISMATCH = -32020

_PARAM = "mcp-param-"
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_OPEN, _CLOSE = "=?base64?", "?="


def mismatch(headers: McpHeaders, request: Message) -> str | None:
    """The name of a header that disagrees with the body."""
    method, params = str(request.get("method")), mapping(request.get("params"))
    mirrored: Message = {"mcp-method": method}
    if method in _NAMED_BY:
        mirrored["mcp-name"] = params.get(_NAMED_BY[method])
    if version := mapping(params.get("_meta")).get("io.modelcontextprotocol/protocolVersion"):
        mirrored["mcp-protocol-version"] = version
    for name, value in headers:
        if name in mirrored and "method" in request and _decoded(value) != mirrored[name]:
            return name
        if name.startswith(_PARAM) and method == "tools/call" and _place(value, request) is None:
            return name
    return None


def rewritten(headers: McpHeaders, request: Message, judged: Message) -> McpHeaders:
    """A header's argument is found by its value, since the tool's schema may never have passed through this process."""
    before, after, kept = dict(_arguments(request)), dict(_arguments(judged)), []
    for name, value in headers:
        place = _place(value, request, after) if name.startswith(_PARAM) else None
        if place is None or before[place] == after.get(place):
            kept.append((name, value))
        elif place in after:
            kept.append((name, _encoded(_spellings(after[place])[0])))
    return kept


def _place(header: str, request: Message, after: dict[tuple[str, ...], Any] | None = None) -> tuple[str, ...] | None:
    """Of several arguments with this value, one that was rewritten, so that no redacted value stays in a header."""
    found = [(place, value) for place, value in _arguments(request) if _decoded(header) in _spellings(value)]
    return min(found, key=lambda each: (after or {}).get(each[0]) == each[1])[0] if found else None


def _arguments(request: Message) -> Iterator[tuple[tuple[str, ...], Any]]:
    left: list[tuple[tuple[str, ...], Any]] = [((), mapping(request.get("params")).get("arguments"))]
    while left:
        place, value = left.pop()
        if isinstance(value, dict):
            left += [((*place, name), each) for name, each in value.items()]
        elif isinstance(value, str | int | float):
            yield place, value


def _spellings(value: Any) -> tuple[str, ...]:
    return (str(value).lower(),) if isinstance(value, bool) else (key_of(value), str(value))


def _decoded(value: str) -> str | None:
    if not (value.startswith(_OPEN) and value.endswith(_CLOSE)):
        return value
    try:
        return base64.b64decode(value[len(_OPEN) : -len(_CLOSE)], validate=True).decode()
    except ValueError:
        return None


def _encoded(value: str) -> str:
    if value.isascii() and value.isprintable() and value == value.strip() and _decoded(value) == value:
        return value
    return _OPEN + base64.b64encode(value.encode(errors="replace")).decode() + _CLOSE
