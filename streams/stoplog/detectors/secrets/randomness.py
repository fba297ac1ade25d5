"""Telling a value that a machine drew from one that a person wrote.

Each test strikes out what a person would write and measures the rest, so a filler added to a real value hides nothing.
"""

import re

_FILLER = re.compile(
    rb"(.)\1{3,}|example|sample|placeholder|redacted|changeme|replace|dummy|fake|your|here|goes|insert|hidden|masked"
    rb"|pass(?:word|wd)?|pwd|secret|token|access|api|key|http",
    re.IGNORECASE,
)
_REFERENCE = re.compile(rb"\$\{[^${}]*\}?|\$[A-Z_]+\b|\{[^{}]*\}|<[^<>]*>|\[[A-Z_]+\]|%\(\w*\)s|%[A-Z_]+%")
_SEPARATORS = re.compile(rb"[-_./:=+]+")
_PLAIN_PIECE = re.compile(rb"[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|[0-9]{1,4}|")
_SHORT_PIECE = re.compile(rb"[A-Za-z]{0,4}[0-9]{0,3}|[0-9]+")
_LETTER_RUN = re.compile(rb"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_UNSPEAKABLE = re.compile(rb"[^aeiouy]{5}|^[^aeiouy]+$|^[^aeiouy]{4}|q[^u]|^[a-f]+$|.{17}", re.IGNORECASE)
_SCATTERED_DIGITS = re.compile(rb"(?:\D++\d++){4}")
_NO_PASSWORD = re.compile(rb"(?i:my|the|user|db|pw|[-_.*x]|\xe2\x80[\xa2\xa6])*+|%[sv]|\$[a-z_0-9]+")

_TOKEN_CHARACTERS = 10
_RANDOM_CHARACTERS = 7


def is_placeholder_token(body: bytes) -> bool:
    """Whether what follows a service's prefix is only words and filler, as in `your-key-here` and `xxxx`."""
    pieces = (_FILLER.sub(b"", piece) for piece in _SEPARATORS.split(body) if not _PLAIN_PIECE.fullmatch(piece))
    return sum(map(len, pieces)) < _TOKEN_CHARACTERS


def is_placeholder_password(password: bytes) -> bool:
    """A weak password is still one, so only filler and references to variables are let through."""
    return bool(_NO_PASSWORD.fullmatch(password) or _NO_PASSWORD.fullmatch(_written_out(password)))


def is_random(value: bytes) -> bool:
    """Whether enough is left once words, numbers, filler and references are gone. Names and paths leave little."""
    pieces = (piece for piece in _SEPARATORS.split(_written_out(value)) if not _SHORT_PIECE.fullmatch(piece))
    rest = b"".join(map(_without_words, pieces))
    return len(rest) >= _RANDOM_CHARACTERS and len(set(rest)) >= _RANDOM_CHARACTERS - 2


def _written_out(value: bytes) -> bytes:
    return _FILLER.sub(b"", _REFERENCE.sub(b"", value))


def _without_words(piece: bytes) -> bytes:
    """Between many digits, what can be pronounced is so by chance."""
    return piece if _SCATTERED_DIGITS.match(piece) else _LETTER_RUN.sub(_unless_word, piece)


def _unless_word(letters: re.Match[bytes]) -> bytes:
    return letters[0] if _UNSPEAKABLE.search(letters[0]) else b""
