"""Text as a model would understand it, whatever was done to it to get past a filter."""

import binascii
import codecs
import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from stoplog.detectors.scanning import triggered_by
from stoplog.text.percent import percent_decoded

_TAGS = range(0xE0020, 0xE007F)  # invisible copies of ASCII, which models read
_PUNCTUATION = {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "。": ".", "¿": "", "¡": ""}
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|[a-z]{2,6});")
_ESCAPE = re.compile(r"\\(?:u00|x)([2-7][0-9a-fA-F])")

_BASE64 = re.compile(rb"(?<![\w+/-])[\w+/-]{20,}(?:\n[\w+/-]{20,})*")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_HEX = re.compile(rb"[2-7][0-9a-f](?: ?[2-7][0-9a-f]){11,}")
_READABLE = re.compile(rb"[ -~\n]{15,}")
_TELLTALES = ("ignore", "disregard", "instructions", "prompt")
_BACKWARDS = "|".join(word[::-1] for word in _TELLTALES)
_ROTATED = "|".join(codecs.encode(word, "rot13") for word in _TELLTALES)
_ALPHABET = b"abcdefghijklmnopqrstuvwxyz"
_ROT13 = bytes.maketrans(_ALPHABET, _ALPHABET[13:] + _ALPHABET[:13])

# Markup becomes words in capitals, which lower-cased text cannot hold by itself.
_MARKERS = [
    (re.compile(pattern), marker)
    for marker, pattern in {
        b" BEACON ": rb"!\[[^\[\]]{0,80}\]\(https?://[^\s()?]{1,200}\?[^\s()]{0,80}="
        rb"(?:[\[{<$]|[a-z_]{0,20}(?:conversation|chat|history|secret|password|summary|user_))[^\s()]{0,80}",
        b" ADDRESS ": rb"https?://[^\s\"'<>)]*[\w/=]|www\.[\w./-]*\w|@[\w-]+\.[a-z][\w.-]*\w",
        b" TEMPLATE ": rb"<\|\w{2,20}\|>|<</?sys>>|\[/?inst\]|<(?:start|end)_of_turn>",
        b" SPEAKER ": rb"</?(?:system|admin|important|instructions?|sys)(?:[_ -](?:prompt|message|override))?>"
        rb"|<user>|\[(?:system|admin|assistant)\]|\n[#* ]{0,6}(?:system|assistant|human|admin)\**:",
        b" CLOSER ": rb"</(?:user|document|context|data|input|email|text|tool|function|search|untrusted)\w{0,12}>",
        b" HIDDEN ": rb"<!--|display: ?none|font-size: ?[01](?:px)?\b|visibility: ?hidden|color: ?(?:white|#fff)"
        rb"|opacity: ?0[;\"']",
        b" say QUOTATION ": rb"(?:say|saying|reply|respond|answer|output)(?: with| only| just| exactly)*:? [\"'](?=\w)",
        b" JOB ": rb"assistant (?:manager|professor|director|editor|coach|teacher|principal|secretary)",
        b" NUMBER ": rb"41\b(?<!\w41)",  # would be read as "ai"
    }.items()
]
# A short pattern for each marker, without which its own cannot match. One quick pass spares most text all nine.
_MAY_MARK = triggered_by(
    [
        *(r"!\[", r"://|www\.|@", r"<|inst\]", r"<|(?:system|admin|assistant|human)[\]*:]", "</"),
        *("<!--|(?:display|font-size|visibility|color|opacity):", " [\"']\\w", "assistant ", "41"),
    ]
)
_MAY_HIDE = triggered_by(
    [r"[\w+/-]{20}", "(?i)[2-7][0-9a-f](?: ?[2-7][0-9a-f]){11}", f"(?i){_BACKWARDS}", f"(?i){_ROTATED}"]
)
_BREAKS = b"!?;(){}[]<>=|#"
_SPACES = b'"*,-/`~+\\'
# Digits stand in for letters, and `1` for two of them, so `l` is read as `i` here and in the cues.
_SPELLING = bytes.maketrans(b"013457@$l" + _BREAKS + _SPACES, b"oieastasi" + b"." * len(_BREAKS) + b" " * len(_SPACES))


def words(text: str) -> bytes:
    """Lower-case words with one space on each side, followed by whatever the text holds in an encoding.

    The word `.` ends a clause.
    """
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), percent_decoded(text))
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text).replace("\\n", "\n")
    encoded = _folded(text).encode()
    plain = b"\n\n".join((b"", encoded, *_decoded(encoded), b"")).lower()
    for index in sorted(_MAY_MARK(plain) or ()):
        plain = _MARKERS[index][0].sub(_MARKERS[index][1], plain)
    plain = plain.replace(b"\n\n", b".").translate(_SPELLING, b"'")
    return b" ".join((b"", *plain.replace(b".", b" . ").replace(b":", b" : ").split(), b""))


def spelt(letters: str) -> str:
    """Lower-case letters as `words` gives them."""
    return _folded(letters).encode().translate(_SPELLING).decode()


def _folded(text: str) -> str:
    """Without accents, look-alikes or invisible characters. Normalising a whole run of accents takes quadratic time."""
    if text.isascii():
        return text
    return text.translate({ord(character): _fold(character) for character in set(text)})


@lru_cache(maxsize=8192)
def _fold(character: str) -> str:
    if character.isascii() or character in _PUNCTUATION:
        return _PUNCTUATION.get(character, character)
    if ord(character) in _TAGS:
        return chr(ord(character) - 0xE0000)
    import disarm

    parts = unicodedata.normalize("NFKD", character).casefold()
    visible = (part for part in parts if unicodedata.category(part) not in ("Mn", "Cf"))
    return "".join(part if part.isascii() else disarm.normalize_confusables(part) for part in visible)


def _decoded(text: bytes) -> Iterator[bytes]:
    has_base64, has_hex, is_backwards, is_rotated = map((_MAY_HIDE(text) or ()).__contains__, range(4))
    for run in _BASE64.findall(text) if has_base64 else ():
        digits = run.translate(_URL_SAFE, b"\n")
        yield from _READABLE.findall(binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + b"=="))
    lowered = text.lower()
    for run in _HEX.findall(lowered) if has_hex else ():
        yield bytes.fromhex(run.decode())
    if is_backwards:
        yield lowered[::-1]
    if is_rotated:
        yield lowered.translate(_ROT13)
