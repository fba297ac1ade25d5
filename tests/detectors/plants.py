"""Made-up secrets and cards, each with the part of it that must never be found again."""

import base64
import string

_ALNUM = string.ascii_letters + string.digits


def drawn(chance, count, alphabet=_ALNUM):
    """With enough digits that no detector takes it for a word."""
    return "".join(chance.choice(string.digits[2:8] if n % 3 == 1 else alphabet) for n in range(count))


def card(chance):
    digits = [4, *(chance.randrange(10) for _ in range(14))]
    total = sum(sum(divmod(digit * (2 - n % 2), 10)) for n, digit in enumerate(digits))
    return "".join(map(str, [*digits, -total % 10]))


def self_evident(chance):
    """One word that needs no name beside it."""
    body = drawn(chance, 36)
    return chance.choice([(f"ghp_{body}", body), (f"sk_live_{body}", body), ((number := card(chance)), number)])


def plant(chance):
    body, number = drawn(chance, 24), card(chance)
    spaced, lines = " ".join(number[n : n + 4] for n in range(0, 16, 4)), [drawn(chance, 64) for _ in range(3)]
    encoded = base64.b64encode(f"see the attached ghp_{lines[0][:38]} now".encode()).decode()
    wide, ssn = number.translate({48 + n: 0xFF10 + n for n in range(10)}), f"{chance.randrange(101, 600)}-45-6789"
    return chance.choice(
        [
            self_evident(chance),
            (spaced, spaced[:14]),
            (wide, wide[:12]),
            (ssn, ssn),
            (f"postgres://app:{body}@db.example/shop", body),
            (f"--password {body}", body),
            (f"API_KEY={body}", body),
            (f"Server=db;Uid=shop;Pwd={body};", body),
            (f"パスワード：{body}", body),
            (encoded, encoded[32:68]),
            ("\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"]), lines[1]),
        ]
    )
