"""Adding to and removing from a JSON file with comments, and leaving every other character where it is."""

import json
import re
from typing import Any, NamedTuple

JsonPath = tuple[str | int, ...]

_NOISE = re.compile(r"""("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_NEXT = re.compile(r"[^\s,:]")
_decode = json.JSONDecoder().raw_decode


class _JsonItem(NamedTuple):
    name: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


def _without_comments(text: str) -> str:
    """Of the same length."""
    return _NOISE.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def parsed(text: str) -> Any:
    """Raises `ValueError`."""
    return json.loads(_without_comments(text))


def _skip(plain: str, at: int) -> int:
    return next(_NEXT.finditer(plain, at)).start()


def _members(plain: str, place: JsonPath) -> tuple[int, list[_JsonItem], int]:
    """Of the object or list there: where it opens, what it holds, and where it closes."""
    opens = (
        next(m.value for m in _members(plain, place[:-1])[1][::-1] if m.name == place[-1]) if place else _skip(plain, 0)
    )
    members: list[_JsonItem] = []
    at = opens + 1
    while plain[start := _skip(plain, at)] not in "]}":
        name, at = _decode(plain, start) if plain[opens] == "{" else (len(members), start)
        value = _skip(plain, at)
        at = _decode(plain, value)[1]
        members.append(_JsonItem(name, start, value, at))
    return opens, members, start


def appended(text: str, place: JsonPath, value: Any, key: str | None = None) -> str:
    plain, newline = _without_comments(text), "\r\n" if "\r\n" in text else "\n"
    opens, members, closes = _members(plain, place)
    last = members[-1].end if members else opens + 1
    end = len(text[:closes].rstrip())  # a comment stays beside what it is about
    written = ("" if key is None else f"{json.dumps(key)}: ") + json.dumps(value, indent=2, ensure_ascii=False)
    added = "".join(f"{newline}{'  ' * (len(place) + 1)}{line}" for line in written.split("\n"))
    closing = "" if "\n" in text[end:closes] else newline + "  " * len(place)
    return text[:last] + "," * bool(members) + text[last:end] + added + closing + text[end:]


def removed(text: str, place: JsonPath) -> str:
    plain = _without_comments(text)
    _, members, _ = _members(plain, place[:-1])
    number, member = [(number, each) for number, each in enumerate(members) if each.name == place[-1]][-1]
    start = len(text[: member.start].rstrip())
    if plain[start - 1] != text[start - 1] and not text.startswith(("\n", "\r"), member.end):
        start = member.start  # a comment before it needs the end of its line
    cuts = [(start, member.end)]
    if len(members) > 1:
        comma = plain.index(",", members[number - 1].end if number else member.end)
        cuts.append((comma, comma + 1))
    for cut_start, cut_end in sorted(cuts, reverse=True):
        text = text[:cut_start] + text[cut_end:]
    return text
