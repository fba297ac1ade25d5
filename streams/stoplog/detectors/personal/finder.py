"""Personal data in text, validated, so that numbers which only look personal pass."""

from bisect import bisect_right
from collections.abc import Collection

from stoplog.detectors.flat import Span
from stoplog.detectors.personal import addresses, cards, ibans, phones, ssns
from stoplog.detectors.scanning import Scanner, redacted

_USUAL = Scanner(
    [
        (addresses.AT_DOMAIN, addresses.find_emails),
        (ibans.START, ibans.find),
        (cards.DIGITS, cards.find),
        (ssns.DIGITS, ssns.find),
        (phones.TRIGGER, phones.find),
    ]
)


def find_personal(text: bytes) -> list[Span]:
    """Every type but `ip_address`. Spans may overlap, but the digits of an IBAN are nothing else."""
    spans = _USUAL.find(text)
    edges = [edge for span in spans if span.type == "iban" for edge in (span.start, span.end)]
    return [span for span in spans if span.type in ("iban", "email") or not bisect_right(edges, span.start) % 2]


def find_ip_addresses(text: bytes) -> list[Span]:
    return list(addresses.find_ips(text))


def redact_personal(text: bytes, spans: list[Span], types: Collection[str]) -> bytes:
    """`spans` is what this text holds of these types."""

    def find(edited: bytes) -> list[Span]:
        found = find_personal(edited) + (find_ip_addresses(edited) if "ip_address" in types else [])
        return [span for span in found if span.type in types]

    return redacted(text, spans, find, lambda type: f"[{type.upper()}]")
