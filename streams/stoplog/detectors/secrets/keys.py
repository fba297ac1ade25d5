"""Private keys in PEM, OpenSSH and PGP armour."""

import re
from collections.abc import Iterator

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import linear
from stoplog.detectors.secrets.randomness import is_placeholder_token

_LABEL = "(?:[A-Z0-9]+ ){0,3}PRIVATE KEY(?: BLOCK)?"
HEADER = f"---- ?BEGIN {_LABEL} ?----"

_HEADER = linear(f"-?{HEADER}-?")
# Up to the footer anything may stand between the lines: numbers from `cat -n`, quotes, the signs of a diff.
_CLOSED = re.compile(rb"((?:[^-\xfe\xff]++|-(?!---))*+)-{4,5} ?END " + _LABEL.encode() + rb" ?-{4,5}")
_GAP = rb"(?:\\[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [ -\[\]-~]{1,80}+|[^A-Za-z\xfe\xff]){0,32}?"
_CUT_SHORT = re.compile(rb"((?:%s[A-Za-z0-9+/]{16,}+=*)++(?:\s[A-Za-z0-9+/]+=+)?)" % _GAP)
# A file that was read as a list of lines.
_LISTED = re.compile(rb"(?:\s?\xff[A-Za-z0-9+/]{40,}+=*)++(?:\s?\xff[A-Za-z0-9+/]++=*(?=\s?\xff----))?")
_STRING = re.compile(rb"[^\s\xff]+")
_LINE = re.compile(rb"[A-Za-z0-9+/]{12,}")
_RUN = re.compile(rb"\\[nr]|([A-Za-z0-9+/]++=*+)")
_WORDS = re.compile(rb"(?:[A-Z]?[a-z]++|[A-Z]++|[0-9]{1,4}+|/)++")
_BETWEEN_LINES = re.compile(rb"(?:\\[nr]|[^A-Za-z;&|]){1,32}")


def find(text: bytes) -> Iterator[Span]:
    """A header with no key after it is code or prose about keys."""
    headers = [match.span() for match in _HEADER.finditer(text)]
    for (start, end), (limit, _) in zip(headers, [*headers[1:], (len(text), 0)], strict=False):
        body = _CLOSED.match(text, end, limit) or _CUT_SHORT.match(text, end, limit)
        if body and not all(map(is_placeholder_token, _LINE.findall(body[1]))):
            yield Span(start, body.end(), "private_key", tuple(_lines_of_key(text, *body.span(1))))
        elif lines := _LISTED.match(text, end, limit):
            yield Span(start, end, "private_key", ())
            yield from (Span(*line.span(), "private_key") for line in _STRING.finditer(text, *lines.span()))


def _lines_of_key(text: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Whatever else stands between the markers is no part of the key. Its last line may be short."""
    last = None
    for run in _RUN.finditer(text, start, end):
        if not run[1]:
            continue
        is_long = len(run[1]) >= 12 and not is_placeholder_token(run[1])
        is_tail = last and len(run[1]) % 4 == 0 and _BETWEEN_LINES.fullmatch(text, last, run.start())
        if is_long or (is_tail and not _WORDS.fullmatch(run[1])):
            last = run.end()
            yield run.span()
