"""Personal data in text, validated, so that numbers which only look personal pass."""

from bisect import bisect_right
from collections.abc import Collection
from functools import cache

from stoplog.detectors.flat import Span
from stoplog.detectors.masked import find_with_placeholders
from stoplog.detectors.personal import addresses, cards, ibans, phones, ssns
from stoplog.detectors.scanning import Finder, Scanner, redacted
from stoplog.text.placeholders import marker

_FINDERS: dict[str, tuple[str, Finder]] = {
    "email": (addresses.AT_DOMAIN, addresses.find_emails),
    "iban": (ibans.START, ibans.find),
    "credit_card": (cards.DIGITS, cards.find),
    "ssn": (ssns.DIGITS, ssns.find),
    "phone": (phones.TRIGGER, phones.find),
}
_EVERY = frozenset(_FINDERS)


@cache
def finder_of_types(types: frozenset[str]) -> Finder:
    """For text with no placeholders. Spans may overlap, but the digits of an IBAN are nothing else."""
    wanted = [each for name, each in _FINDERS.items() if name in types]
    scanner = Scanner(wanted)

    def find(text: bytes) -> list[Span]:
        if not (spans := scanner.find(text) if wanted else []):
            return spans
        accounts = spans if "iban" in types else ibans.find(text)
        edges = [edge for span in accounts if span.type == "iban" for edge in (span.start, span.end)]
        return [span for span in spans if span.type in ("iban", "email") or not bisect_right(edges, span.start) % 2]

    return find


def find_personal(text: bytes) -> list[Span]:
    """Every type but `ip_address`. Masked values count too."""
    return list(find_with_placeholders(finder_of_types(_EVERY), lambda name: name if name in _EVERY else None, text))


def find_ip_addresses(text: bytes) -> list[Span]:
    return list(addresses.find_ips(text))


def redact_personal(text: bytes, spans: list[Span], types: Collection[str]) -> bytes:
    """`spans` is what this text holds of these types."""

    def find(edited: bytes) -> list[Span]:
        found = find_personal(edited) + (find_ip_addresses(edited) if "ip_address" in types else [])
        return [span for span in found if span.type in types]

    return redacted(text, spans, find, marker)
