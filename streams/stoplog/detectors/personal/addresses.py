"""Mail and IP addresses."""

import ipaddress
import re
from collections.abc import Iterator

from stoplog.detectors.flat import Span
from stoplog.detectors.personal.surroundings import stands_alone
from stoplog.detectors.scanning import linear

# Accented Latin, Greek and Cyrillic letters too. In a script without spaces, an address would run into the sentence.
_LETTER = r"(?:[A-Za-z0-9]|[\xc3-\xd3][\x80-\xbf])"
_ENDING = r"xn--[a-z0-9]+|[A-Za-z]{2,}|(?:[\xd0\xd1][\x80-\xbf]){2,}"
AT_DOMAIN = rf"(?:@|%40)((?:{_LETTER}(?:{_LETTER}|-)*\.)+(?:{_ENDING}))"

_AT_DOMAIN = linear(AT_DOMAIN)
_LONGEST_NAME = 128
_NAME_BACKWARDS = re.compile(rb"(?:[\w.%+-]|[\x80-\xbf][\xc3-\xd3]|(?<=\w)'(?=[OoDd]\b))*")
# An escape or a colour code is no part of the name, nor is a sign that leads it or a percent-encoded delimiter.
_BEFORE_NAME = re.compile(
    rb"(?:(?<=\\)(?:[nrt]|u[0-9a-f]{4})|(?<=[\[;])\d*m)?(?:.*(?:%(?:2[027CFcf]|3[ACDacd])|\.\.))?[._%+-]*"
)
_NO_DOMAIN = re.compile(
    rb"(?:\dx|self|np|torch)\..*|.*\.(?:png|jpe?g|gif|svg|webp|js|mjs|ts|tsx|css|json|ya?ml|txt|html|log|patch|tgz|gz"
    rb"|service|socket|timer|target)"
)
_NO_PERSON = re.compile(rb"(?i)git|no-?reply|do-?not-?reply")
_CODE_OR_REMOTE = re.compile(rb"_[a-z]|\(\)|:[~/]|:[\w.-]{1,64}/")
_LOGIN = re.compile(
    rb"""(?:://(?:[^\s/?#@,"\xfe\xff]*:)?|\b(?:ssh|sftp|ssh-copy-id|mosh) (?:-\w+ (?:[\w~/.][^ ]* )?)*)\Z"""
)
_LOGIN_REACH = 80

# An IPv6 address must start with a full group, because a slice such as `1::2` is a valid one too.
_IPV6 = r"(?i:[0-9a-f]{4}|::ffff)(?:::?(?:\d+(?:\.\d+){3}|[0-9A-Fa-f]{1,4})){1,7}(?:::)?"
_IP = linear(rf"{_IPV6}|\d+(?:\.\d+){{3,}}")
_VERSION = re.compile(
    rb"(?i)(?:(?:versions?|\bver|release|build|section|chrome|firefox|safari|edg)(?: is| to)?[\W_]{1,8}|[=<>~]=)\Z"
)
_VERSION_REACH = 20


def find_emails(text: bytes) -> Iterator[Span]:
    """A login such as `git@host:path` or `ssh ann@host` has the shape of an address, and so has `icon@2x.png`."""
    for domain in _AT_DOMAIN.finditer(text):
        at, end = domain.span()
        start = _start_of_name(text, at)
        if start < at and not (
            _NO_PERSON.fullmatch(text, start, at)
            or _NO_DOMAIN.fullmatch(domain[1])
            or _CODE_OR_REMOTE.match(text, end)
            or _is_login(text, start)
        ):
            yield Span(start, end, "email")


def _start_of_name(text: bytes, at: int) -> int:
    name = _NAME_BACKWARDS.match(text[max(0, at - _LONGEST_NAME) : at][::-1])
    lead = name and _BEFORE_NAME.match(text, at - name.end(), at)
    return lead.end() if lead else at


def _is_login(text: bytes, start: int) -> bool:
    return _LOGIN.search(text, max(0, start - _LOGIN_REACH), start) is not None


def find_ips(text: bytes) -> Iterator[Span]:
    for match in _IP.finditer(text):
        start, end = match.span()
        if b":" not in match[0] and _VERSION.search(text, max(0, start - _VERSION_REACH), start):
            continue
        if stands_alone(text, start, end) and _names_a_host(match[0].decode()):
            yield Span(start, end, "ip_address")


def _names_a_host(written: str) -> bool:
    try:
        address = ipaddress.ip_address(written)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified or written.startswith("255."))
