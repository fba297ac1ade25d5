"""Where a path or a URL leads, which need not be where its first characters say."""

import re

from stoplog.text.paths import folded

_ORIGIN = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{0,31}://[^/\\?#]*")
_WHOLE_HOST = re.compile(r"[^/]+://(?:(?:[\w-]+\.)+[A-Za-z]{2,}|localhost|\d+(?:\.\d+){3})(?P<port>:\d+)?")
# What some server or file system takes for a dot, for a slash, or for `..`.
_DOT = re.compile(r"%(?:25){0,3}2e", re.IGNORECASE)
_SLASH = re.compile(r"%(?:25){0,3}(?:2f|5c)|\\", re.IGNORECASE)
_WITH_PARAMETER = re.compile(r"(?<![^/])\.\.;[^/]*")
_UNREAD = dict.fromkeys(map(ord, "\t\r\n"))
_IDLE_STEPS = re.compile(r"(?<![^/])\./+|(?<=[^:]/)/+|(?<=^/)/+")


def _parts(text: str) -> tuple[str, str]:
    """A URL's origin, if it is one, and the path in plain characters."""
    origin, path = "", text
    if found := _ORIGIN.match(text):
        origin, path = found[0], re.split("[?#]", text[found.end() :], maxsplit=1)[0].translate(_UNREAD).rstrip()
    return origin, _WITH_PARAMETER.sub("..", _SLASH.sub("/", _DOT.sub(".", path)))


def climbs(text: str) -> bool:
    """Whether it has a step `..`, in any spelling."""
    return ("." in text or "%" in text) and ".." in _parts(text)[1].split("/")


def resolved(text: str) -> str:
    """With each such step taken. A URL loses its query."""
    origin, path = _parts(text)
    plain = folded(path) if path else ""
    return origin + (plain.rstrip("/") + "/" if path.endswith(("/", "/.", "/..")) else plain).removeprefix("./")


def without_idle_steps(text: str) -> str:
    """Without `./` and doubled slashes, which lead nowhere."""
    return _IDLE_STEPS.sub("", text) if "./" in text or "//" in text else text


def leaves(text: str, prefix: str) -> bool:
    """Whether a text that starts with the prefix climbs out of it, or goes on to another host."""
    if (origin := _ORIGIN.match(text)) and (more := origin[0][len(prefix) :]) and _ORIGIN.match(prefix):
        host = _WHOLE_HOST.fullmatch(prefix)
        if (host and (host["port"] or not re.fullmatch(r":\d+", more))) or ("@" in more and prefix[-1] != "/"):
            return True
    if not climbs(text):
        return False
    place, start = resolved(text), resolved(prefix)
    return not place.startswith(start) or (place + "/").startswith("../", len(start))
