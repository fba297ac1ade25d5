"""The detector of personal data."""

from typing import get_args

import pytest

from stoplog.detectors.personal import phones
from stoplog.detectors.personal.finder import find_ip_addresses, find_personal, redact_personal
from stoplog.rules.content.leaks import PersonalType


def redact(text):
    encoded = text.encode()
    spans = find_personal(encoded) + find_ip_addresses(encoded)
    return redact_personal(encoded, spans, get_args(PersonalType)).decode()


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("'o'neill+a@mail.example.co.uk'.", "'[EMAIL]'."),
        ("josé@bücher.example", "[EMAIL]"),
        ("请发给dana@example.org谢谢", "请发给[EMAIL]谢谢"),
        (r"first\ndana@example.org\n", r"first\n[EMAIL]\n"),
        ("\x1b[1mdana@example.org", "\x1b[1m[EMAIL]"),
        ("https://a.example/?q=to%3Adana%40example.org&b", "https://a.example/?q=to%3A[EMAIL]&b"),
        ("a@example.org,b@example.org", "[EMAIL],[EMAIL]"),
        ("dana@example.org: hello", "[EMAIL]: hello"),
        ("(415) 555-0132 or 1-415-555-0133", "[PHONE] or [PHONE]"),
        ("415 555 0132", "[PHONE]"),
        ("+44 (0)20 7946 0958 24 hours a day", "[PHONE] 24 hours a day"),
        ("+14155550132.", "[PHONE]."),
        ("+1.415.555.0132", "[PHONE]"),
        ("415-555-0132 415-555-0133", "[PHONE] [PHONE]"),
        ("Tel: 020 7946 0958", "Tel: [PHONE]"),
        ("call 4155550132", "call [PHONE]"),
        ("SSN 234 56 7890", "SSN [SSN]"),
        ("4111-1111-1111-1111", "[CREDIT_CARD]"),
        ("3782 822463 10005", "[CREDIT_CARD]"),
        ("2026 4111 1111 1111 1111 123", "2026 [CREDIT_CARD] 123"),
        ("4111 1111 1111 1111 5555 5555 5555 4444", "[CREDIT_CARD] [CREDIT_CARD]"),
        ("4111111111111111 5555555555554444", "[CREDIT_CARD] [CREDIT_CARD]"),
        ("4000 0000 0000 0002", "[CREDIT_CARD]"),
        ("7,6011111111111117,paid", "7,[CREDIT_CARD],paid"),
        ("DE89 3704 0044 0532 0130 00 EUR", "[IBAN] EUR"),
        ("gb82west12345698765432 NO9386011117947", "[IBAN] [IBAN]"),
        ("203.0.113.7:443 and 10.0.0.8/24", "[IP_ADDRESS]:443 and [IP_ADDRESS]/24"),
        ("addr:2001:db8::8a2e:370:7334.", "addr:[IP_ADDRESS]."),
        ("v2: curl -v 203.0.113.7", "v2: curl -v [IP_ADDRESS]"),
        ("2001:db8::/32 and ::ffff:203.0.113.7", "[IP_ADDRESS]/32 and [IP_ADDRESS]"),
        ("from 2001:db8::1: refused", "from [IP_ADDRESS]: refused"),
    ],
)
def test_what_is_personal(text, left):
    assert redact(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "git clone git@github.com:a/b.git",
        "scp a ann@host.example:/tmp && ssh -p 22 ann@host.example",
        "https://ann@host.example/a",
        "Co-authored-by: Bot <noreply@example.com>",
        "icon@2x.png left-pad@1.3.0 getty@tty1.service",
        "+@pytest.mark.skip",
        r"import pytest\n@pytest.fixture",
        "y = x@self.weight",
        "1772359200 1772359200000 1772359200000000 20260301100000",
        "2026-03-01 10:00:00.123456+01:00",
        "item 4155550132, order 234567890",
        "123-456-7890 or +1 000 555 0132",
        "+14155550132.5 and 0.4111111111111111 and 4111111111111111.5",
        "ports 443 587 8080",
        "80 443 587 8080 9090",
        "ports 4000 5432 6379 8083",
        "4000 5432 6379 8083",
        "1234 2345 4111 1111 1111 1111 3456 4567",
        "550e8400-4111-1111-1111-111100000000 ab4111111111111111cd",
        "9111111111111110",
        "000-12-3456 666-12-3456 912-12-3456 234-00-7890 234-56-0000 1-234-56-7890",
        "GB82 WEST 1234 5698 7654 33 and DE89 3704 0044 0532 0130",
        "version 1.2.3.4, numpy==1.2.3.4, v1.2.3.4",
        '__version__ = "1.2.3.4"',
        "1.3.6.1.4.1 and 999.1.1.1",
        "127.0.0.1 0.0.0.0 255.255.255.0 ::1",
        "a[1::2] std::bad 10:20:30 00:1a:2b:3c:4d:5e",
    ],
)
def test_what_only_looks_personal(text):
    assert redact(text) == text


def test_the_digits_of_an_iban_are_no_card():
    digits = "4111111111111111"
    check = 98 - int(f"{digits}102900") % 97
    assert [span.type for span in find_personal(f"AT{check:02} 4111 1111 1111 1111".encode())] == ["iban"]


def test_past_the_limit_of_lookups_the_shape_alone_counts(monkeypatch):
    monkeypatch.setattr(phones, "_LOOKUPS", 2)
    assert redact("+10005550131, +10005550132, +14155550132") == "+10005550131, +10005550132, [PHONE]"
