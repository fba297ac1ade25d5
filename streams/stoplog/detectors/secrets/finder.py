"""Credentials in text: services' tokens, private keys, passwords, and the same under an encoding."""

from functools import partial

from stoplog.detectors.flat import Span
from stoplog.detectors.masked import find_with_placeholders
from stoplog.detectors.scanning import Finder, Scanner, merged, redacted
from stoplog.detectors.secrets import assignments, encodings, keys, passwords, tokens
from stoplog.text.placeholders import PERSONAL_TYPES, marker

_ENCODINGS_DEEP = 3
_TYPES = tokens.TOKEN_TYPES | {"private_key", "url_password", "basic_auth", "connection_password"}


def _finder() -> Finder:
    # Where findings overlap, the earlier finder names the type.
    plain: list[tuple[str, Finder]] = [
        (keys.HEADER, keys.find),
        tokens.finder_of(tokens.TOKENS),
        (passwords.IN_URL, passwords.find_in_urls),
        (passwords.AS_USER, passwords.find_as_users),
        (passwords.IN_QUERY, passwords.find_in_queries),
        (passwords.IN_CURL, passwords.find_in_curl),
        (passwords.IN_HEADER, passwords.find_in_headers),
        (assignments.TRIGGER, assignments.find),
        (passwords.IN_CONNECTION, passwords.find_in_connections),
    ]
    decoders = ((encodings.BASE64, encodings.find_in_base64), (encodings.PERCENT, encodings.find_in_percent))
    find = Scanner(plain).find
    for _ in range(_ENCODINGS_DEEP):
        find = Scanner([*plain, *((trigger, partial(inside, find)) for trigger, inside in decoders)]).find
    return find


def _name_of(claimed: str) -> str | None:
    return None if claimed in PERSONAL_TYPES else claimed if claimed in _TYPES else "assigned_secret"


find_plain_secrets = _finder()
_find = partial(find_with_placeholders, find_plain_secrets, _name_of)


def find_secrets(text: bytes) -> list[Span]:
    """In text order, and not overlapping. Masked ones count too."""
    return merged(spans) if (spans := _find(text)) else []


def redact_secrets(text: bytes, spans: list[Span]) -> bytes:
    """`spans` is what `find_secrets` gave for this text."""
    return redacted(text, spans, _find, marker)


def mask_secrets(text: str) -> str:
    """The text with `[SECRET]` in place of each credential, for showing to people."""
    encoded = text.encode(errors="surrogatepass")
    spans = find_secrets(encoded)
    return redact_secrets(encoded, spans).decode(errors="surrogatepass") if spans else text
