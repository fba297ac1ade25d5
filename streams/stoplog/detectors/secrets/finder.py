"""Credentials in text: services' tokens, private keys, passwords, and the same under an encoding."""

from functools import partial

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import Finder, Scanner, merged, redacted
from stoplog.detectors.secrets import assignments, encodings, keys, passwords, tokens

_ENCODINGS_DEEP = 3

# Where findings overlap, the earlier finder names the type.
_PLAIN: list[tuple[str, Finder]] = [
    (keys.HEADER, keys.find),
    (tokens.TRIGGER, tokens.find),
    (passwords.IN_URL, passwords.find_in_urls),
    (passwords.AS_USER, passwords.find_as_users),
    (passwords.IN_QUERY, passwords.find_in_queries),
    (passwords.IN_CURL, passwords.find_in_curl),
    (passwords.IN_HEADER, passwords.find_in_headers),
    (assignments.TRIGGER, assignments.find),
]


def _scanner(encodings_deep: int) -> Scanner:
    if not encodings_deep:
        return Scanner(_PLAIN)
    inner = _scanner(encodings_deep - 1).find
    decoders = ((encodings.BASE64, encodings.find_in_base64), (encodings.PERCENT, encodings.find_in_percent))
    return Scanner([*_PLAIN, *((trigger, partial(find, inner)) for trigger, find in decoders)])


_find = _scanner(_ENCODINGS_DEEP).find


def find_secrets(text: bytes) -> list[Span]:
    """In text order, and not overlapping."""
    spans = _find(text)
    return spans and merged(spans)


def redact_secrets(text: bytes, spans: list[Span]) -> bytes:
    """`spans` is what `find_secrets` gave for this text."""
    return redacted(text, spans, _find, lambda _: "[SECRET]")


def mask_secrets(text: str) -> str:
    """The text with `[SECRET]` in place of each credential, for showing to people."""
    encoded = text.encode(errors="surrogatepass")
    spans = find_secrets(encoded)
    return redact_secrets(encoded, spans).decode(errors="surrogatepass") if spans else text
