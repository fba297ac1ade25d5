"""Credentials in text: services' tokens, private keys, passwords, and the same under an encoding."""

from collections.abc import Sequence
from functools import partial

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import Finder, Scanner, merged, redacted
from stoplog.detectors.secrets import assignments, encodings, keys, passwords, tokens

_ENCODINGS_DEEP = 3


class SecretFinder:
    def __init__(self, formats: Sequence[tokens.Token]) -> None:
        # Where findings overlap, the earlier finder names the type.
        plain: list[tuple[str, Finder]] = [
            (keys.HEADER, keys.find),
            tokens.finder_of(formats),
            (passwords.IN_URL, passwords.find_in_urls),
            (passwords.AS_USER, passwords.find_as_users),
            (passwords.IN_QUERY, passwords.find_in_queries),
            (passwords.IN_CURL, passwords.find_in_curl),
            (passwords.IN_HEADER, passwords.find_in_headers),
            (assignments.TRIGGER, assignments.find),
        ]
        decoders = ((encodings.BASE64, encodings.find_in_base64), (encodings.PERCENT, encodings.find_in_percent))
        self._find = Scanner(plain).find
        for _ in range(_ENCODINGS_DEEP):
            self._find = Scanner([*plain, *((trigger, partial(find, self._find)) for trigger, find in decoders)]).find

    def find(self, text: bytes) -> list[Span]:
        """In text order, and not overlapping."""
        spans = self._find(text)
        return spans and merged(spans)

    def redact(self, text: bytes, spans: list[Span]) -> bytes:
        """`spans` is what `find` gave for this text."""
        return redacted(text, spans, self._find, lambda _: "[SECRET]")


FINDER = SecretFinder(tokens.TOKENS)
find_secrets, redact_secrets = FINDER.find, FINDER.redact


def mask_secrets(text: str) -> str:
    """The text with `[SECRET]` in place of each credential, for showing to people."""
    encoded = text.encode(errors="surrogatepass")
    spans = find_secrets(encoded)
    return redact_secrets(encoded, spans).decode(errors="surrogatepass") if spans else text
