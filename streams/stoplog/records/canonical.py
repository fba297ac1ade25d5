"""Canonical JSON, and the hashes built on it. `docs/reference/records.md` defines the form."""

import json
from hashlib import sha256
from typing import Any

import msgspec


class _NeedsExponent(Exception):
    """The one case in which msgspec spells a value otherwise than the canonical form does."""


def _positional(text: str) -> float:
    number = float(text)
    if number and not 1e-4 <= abs(number) < 1e16:
        raise _NeedsExponent
    return number


class _IsWhole(Exception):
    """A float such as `1.0`, which a fingerprint must respell."""


def _fractional(text: str) -> float:
    number = _positional(text)
    if number.is_integer():
        raise _IsWhole
    return number


def _whole(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


_decode_positional = msgspec.json.Decoder(float_hook=_positional).decode
_decode_fractional = msgspec.json.Decoder(float_hook=_fractional).decode
_decode_whole = msgspec.json.Decoder(float_hook=_whole).decode

_new_sha256 = sha256().copy  # quicker than the constructor

canonical_without_floats = msgspec.json.Encoder(order="sorted").encode


def parse_canonical(text: bytes) -> tuple[Any, bytes]:
    """The value of a JSON text, and its canonical form."""
    try:
        value = _decode_positional(text)
    except _NeedsExponent:
        value = msgspec.json.decode(text)
        return value, json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    return value, canonical_without_floats(value)


def parse_event(text: bytes) -> tuple[Any, bytes, bool]:
    """As `parse_canonical`, and whether the value may hold a whole float."""
    try:
        value = _decode_fractional(text)
    except (_IsWhole, _NeedsExponent):
        return *parse_canonical(text), True
    return value, canonical_without_floats(value), False


def canonical(value: object) -> bytes:
    return parse_canonical(msgspec.json.encode(value))[1]


def content_digest(value: object) -> str:
    """How policies and pinned tool definitions are named."""
    return "sha256:" + sha256(canonical(value)).hexdigest()


def link(previous: str, event: bytes, decision: bytes) -> str:
    """The next digest of a session's chain, from canonical forms."""
    digest = _new_sha256()
    digest.update(b"\n".join((previous.encode(), event, decision)))
    return digest.hexdigest()


def fingerprint(value: object, may_hold_whole_float: bool = True) -> str:
    """128 bits that are equal for equal values: key order aside, and with `1.0` as `1`."""
    text = canonical_without_floats(value)
    if may_hold_whole_float and type(value) is not str and b".0" in text:
        text = canonical_without_floats(_decode_whole(text))
    digest = _new_sha256()
    digest.update(text)
    return digest.hexdigest()[:32]
