"""Looking inside base64 and percent-encoding, with spans that point into the encoded text."""

import binascii
import re
import string
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import Finder, linear
from stoplog.detectors.secrets.pieces import pieces_of

_ALPHABET = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
_TEXT_BYTES = b"\t\n\r" + bytes(range(0x20, 0x7F))


def _digits(mask: int, values: set[int]) -> str:
    """The class of base64 digits whose masked bits have one of these values."""
    return "[" + "".join(digit for index, digit in enumerate(_ALPHABET) if index & mask in values) + "]"


# Three bytes of ASCII text can only give certain digits in the first three places of four. A run of such groups tells
# encoded text from paths, hashes and images without decoding them, and shows where its groups begin.
_ANY = r"[\w+/-]"
_GROUP = (
    _digits(0b111111, {byte >> 2 for byte in _TEXT_BYTES})
    + _digits(0b1111, {byte >> 4 for byte in _TEXT_BYTES})
    + _digits(0b11, {byte >> 6 for byte in _TEXT_BYTES})
    + _ANY
)
_WRAP = r"(?:\r?\n *|\\n)?"
BASE64 = f"(?:{_GROUP}){{3}}"
PERCENT = "%(?:[2-6][0-9A-Fa-f]|7[0-9A-Ea-e]|0[9ADad])"

_ENCODED_TEXT = linear(rf"{BASE64}(?:{_WRAP}{_GROUP})+(?:{_WRAP}{_ANY}{{2,3}}==?|{_ANY}{{2,4}})?")
_WHOLE_GROUP = re.compile(f"{_ANY}{{4}}".encode())
_LINE = re.compile(rb"\\n|([\w+/=-]+)")
_STANDARD_DIGITS = bytes.maketrans(b"-_", b"+/")
_ESCAPE = re.compile(f"({PERCENT})".encode())
_BLOCK = re.compile(rb"(?s).{1,16384}[^%]*")  # cuts no escape, and its pieces fit the processor's cache


def find_in_base64(find: Finder, text: bytes) -> Iterator[Span]:
    """A run that holds a credential is one span: a part of it would not decode."""
    read = 0
    for run in _ENCODED_TEXT.finditer(text):
        # The run can be out of step. One reading in another step can cover many runs, and must not be made for each.
        shifts = (1, 2, 3) if run.start() >= read else ()
        matches = [run, *filter(None, (_ENCODED_TEXT.match(text, run.start() + shift) for shift in shifts))]
        read = max(read, *(match.end() for match in matches))
        for start, end in _readings(text, matches):
            digits = text[start:end].replace(b"\\n", b"").translate(_STANDARD_DIGITS)
            if inner := list(find(decoded := binascii.a2b_base64(digits + b"=="))):
                pieces = sorted(piece for span in inner for piece in pieces_of(decoded, span))
                yield Span(start, end, inner[0].type, tuple(_groups_of(pieces, text, start, end)))
                break


def _groups_of(pieces: list[tuple[int, int]], text: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where the digits that encode these bytes stand, line by line. The rest of the run can still be read."""
    lines = [line.span(1) for line in _LINE.finditer(text, start, end) if line[1]]
    counts = [0, *accumulate(last - first for first, last in lines)]  # of the digits before each line
    for first, last in ((first // 3 * 4, -(-last // 3) * 4) for first, last in pieces):
        for index in range(bisect_right(counts, first) - 1, min(bisect_left(counts, last), len(lines))):
            shift = lines[index][0] - counts[index]
            yield max(first, counts[index]) + shift, min(last, counts[index + 1]) + shift


def _readings(text: bytes, matches: list[re.Match[bytes]]) -> Iterator[tuple[int, int]]:
    """After bytes outside ASCII, the text can begin in the group before a match."""
    for match in matches:
        start, end = match.span()
        yield start, end
        if start >= 4 and _WHOLE_GROUP.match(text, start - 4):
            yield start - 4, end


def find_in_percent(find: Finder, text: bytes) -> Iterator[Span]:
    if not (spans := list(find(b"".join(map(_unescaped, _BLOCK.findall(text)))))):
        return
    escapes = [match.start() - 2 * count for count, match in enumerate(_ESCAPE.finditer(text))]  # once decoded
    yield from (span.moved(lambda at: at + 2 * bisect_left(escapes, at)) for span in spans)


def _unescaped(block: bytes) -> bytes:
    pieces = _ESCAPE.split(block)
    pieces[1::2] = [binascii.a2b_hex(escape[1:]) for escape in pieces[1::2]]
    return b"".join(pieces)
