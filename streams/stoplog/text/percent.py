"""Percent-decoding of long text."""

import re
from urllib.parse import unquote_to_bytes

# `unquote` makes an object of every escape, and millions of them at once cost more than their share.
_PIECE = re.compile(rb".{1,32768}[^%]*", re.DOTALL)


def percent_decoded(text: str) -> str:
    """As `urllib.parse.unquote`."""
    if "%" not in text:
        return text
    return b"".join(map(unquote_to_bytes, _PIECE.findall(text.encode()))).decode(errors="replace")
