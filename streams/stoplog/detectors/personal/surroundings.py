"""What the text around a number says about it. Each test reads a bounded stretch."""

import re

_REACH = 40
_JOINED_BEFORE = re.compile(rb"(?:\w|[^A-Za-z.)]\.|\A\.)\Z")
_JOINED_AFTER = re.compile(rb"\w|\.\d")
_ESCAPE_BEFORE = re.compile(rb"(?:\\[nrt]|\[[0-9;]*m|%20|%3[ADad])\Z")
_HYPHEN_BEFORE = re.compile(rb"(?:\d|\b[0-9a-f]{4,})-\Z")
_HYPHEN_AFTER = re.compile(rb"-[0-9a-f]*\d")


class NumberLabel:
    """Words that, shortly before a number, say what it is. The marker that redaction leaves is none of them."""

    def __init__(self, words: str) -> None:
        self._pattern = re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{words})(?![a-z\]])".encode())

    def precedes(self, text: bytes, start: int) -> bool:
        return self._pattern.search(text, max(0, start - _REACH), start) is not None


PORTS = NumberLabel("ports?|expose|listen(?:s|ing)?")


def stands_alone(text: bytes, start: int, end: int) -> bool:
    """Whether the span is no part of a word, a decimal or a version."""
    if _JOINED_AFTER.match(text, end):
        return False
    return not _JOINED_BEFORE.search(text, max(0, start - 2), start) or follows_escape(text, start)


def follows_escape(text: bytes, start: int) -> bool:
    """An escaped line break, a colour code or a percent-encoded sign ends in a letter or digit, yet is no word."""
    return _ESCAPE_BEFORE.search(text, max(0, start - 12), start) is not None


def in_identifier(text: bytes, start: int, end: int) -> bool:
    """Whether hyphens join the span to more digits, as in a UUID or a part number."""
    return bool(_HYPHEN_AFTER.match(text, end, end + 14) or _HYPHEN_BEFORE.search(text, max(0, start - 14), start))
