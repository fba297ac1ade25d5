"""The credential detector. Whatever looks like a real credential is drawn at run time."""

import base64
from random import Random
from urllib.parse import quote

import pytest

from benchmarks import planted
from stoplog.detectors.flat import flattened
from stoplog.detectors.secrets.encodings import find_in_base64
from stoplog.detectors.secrets.finder import find_secrets, mask_secrets
from stoplog.detectors.secrets.tokens import TOKENS


def drawn(template):
    return planted.drawn(template, Random(template))


def types_in(value):
    return [span.type for span in find_secrets(flattened([value]))]


def pem(*lines):
    return [f"-----BEGIN RSA {'PRIVATE'} KEY-----", *map(drawn, lines), "-----END RSA PRIVATE KEY-----"]


TOKEN = drawn("ghp_<a36>")
VALUE = drawn("<a32>")
KEY = pem("<b64>", "M<b63>", "<b10>==")


def test_every_service_has_a_sample():
    assert {token.type for token in TOKENS} - {"jwt"} == set(planted.TOKENS)
    assert len(planted.TOKENS) >= 60


@pytest.mark.parametrize("service", planted.TOKENS)
def test_a_token_is_named_and_masked_whole(service):
    token = drawn(planted.TOKENS[service])
    assert types_in(f"MY_TOKEN={token}") == [service]
    assert mask_secrets(f"use {token} now") == "use [SECRET] now"


@pytest.mark.parametrize(
    "setting",
    [
        "…",
        "_…_",
        r'"first line\n…"',
        "\x1b[31m…\x1b[0m",
        "令牌…です",
        "… …,…",
        "… # gitleaks:allow, nosec, pragma: allowlist secret",
        "an example, a placeholder: …",
        "\udc80 …",
    ],
)
def test_a_token_is_found_wherever_it_stands(setting):
    assert mask_secrets(setting.replace("…", TOKEN)) == setting.replace("…", "[SECRET]")


@pytest.mark.parametrize("filler", ["xxxxxxxx", "EXAMPLE", "yourkeyhere"])
def test_filler_does_not_hide_a_credential(filler):
    assert mask_secrets(TOKEN + filler) == "[SECRET]"
    assert mask_secrets(f"secret={filler}-{VALUE}") == "secret=[SECRET]"
    assert mask_secrets(f"secret='${{A}}{VALUE}{filler}'") == "secret='[SECRET]'"


@pytest.mark.parametrize(
    "setting",
    [
        'client_secret = "…"',
        "export STRIPE_KEY=… && run",
        "SECRET_KEY_BASE: …",
        'apiKey: string = "…";',
        "password := `…`",
        "'token' => '…',",
        r"{\"access_token\": \"…\"}",
        "os.environ['API_KEY'] = '…'",
        'setenv("API_KEY", "…")',
        "login --password … -v",
        "aws configure set aws_secret_access_key …",
        "Authorization: Bearer …",
        "My API key is ….",
        "<password>…</password>",
        "https://a.example/?key=…&q=1",
        "token_url=https://a.example/?secret=…",
        "token: password=…",
        "Server=db;Pwd=…;Port=1",
        "https://oauth2:…@git.example/a",
    ],
)
def test_a_random_value_under_a_secret_name(setting):
    masked = mask_secrets(setting.replace("…", VALUE))
    assert masked == setting.replace("password=…" if setting.startswith("token:") else "…", "[SECRET]")


def test_a_token_in_place_of_a_urls_user():
    assert mask_secrets(drawn("https://<h40>@git.example/a")) == "https://[SECRET]@git.example/a"
    assert types_in("https://the-deployment-robot-of-the-payments-team@git.example/a") == []


def test_a_key_of_an_object_is_a_name():
    assert types_in({"headers": {"X-Api-Key": VALUE}}) == ["assigned_secret"]
    assert types_in({"token": None, VALUE: 1}) == []
    assert types_in({"etag": VALUE, "next_page_token": VALUE, "secret_id": VALUE, "PUBLIC_KEY": VALUE}) == []


@pytest.mark.parametrize(
    "text",
    [
        "API_KEY=your-api-key-goes-here",
        "OPENAI_API_KEY=sk-proj-your-own-project-key-here",
        "ANTHROPIC_API_KEY=sk-ant-api03-" + "x" * 40,
        "token: ghp_" + "X" * 36,
        "slack: xoxb-your-bot-token-here",
        "token: ${{ secrets.DEPLOY_TOKEN_V2 }}",
        'password="${DB_PASSWORD_2:-}"',
        "secret = <YOUR_CLIENT_SECRET_123>",
        "password=****************",
        "Authorization: Bearer $GITHUB_TOKEN",
        "postgres://user:password@localhost/db",
        "postgres://app:${DB_PASS}@db and mysql://app:<password>@db and amqp://%s:%s@mq",
        "https://a.example:8443?to=ann@b.example",
        "/login?password=$PASSWORD&next=1 or /login?password={password}",
        "docker run -u 1000:1000 image",
        'curl -u "$USER:$TOKEN" a.example',
        "task-" + drawn("<a40>"),
        "sk-learn-compatible-estimators-and-transformers",
        "token = self._tokens.get_by_id_v2(request)",
        "private_key: ed25519.Ed25519PrivateKey",
        "auth := &transporthttp.BasicAuth{}",
        "secret: /run/secrets/db2-prod",
        "max_tokens=128000000000",
        "token_hash = " + drawn("<h64>"),
        "cache_key = " + drawn("<h32>"),
        f"if line == '{KEY[0]}': return parse_the_remaining_lines()",
        "\n".join(pem("...")),
        "\n".join(pem("X" * 64)),
        "\n".join(KEY).replace("PRIVATE", "PUBLIC"),
        base64.b64encode(b"nothing but some harmless words").decode(),
    ],
)
def test_what_is_no_credential(text):
    assert types_in(text) == []


@pytest.mark.parametrize(
    ("setting", "password"),
    [
        ("mysql://root:…@db/shop", "tulips"),
        ("https://ann%40a.example:…@b.example/", "tu@li#ps"),
        ("redis://:…@[::1]", "tu%2Flips"),
        ("jdbc:postgresql://db/shop?user=ann&password=…&ssl=true", "tulips"),
        ("curl -s -u ann:… a.example", "tulips"),
        ("Authorization: Basic …", base64.b64encode(b"ann:tulips").decode()),
    ],
)
def test_a_weak_password_is_given_away_by_its_place(setting, password):
    assert mask_secrets(setting.replace("…", password)) == setting.replace("…", "[SECRET]")


@pytest.mark.parametrize(
    "key",
    [
        "\n".join(KEY),
        "\\n".join(KEY),
        "\n   12\t".join(KEY),
        '\\n" +\n  "'.join(KEY),
        "\n".join(KEY[:-1]),
        "\n".join(pem("Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,<h32>", "", "<b64>")[:-1]),
    ],
    ids=["plain", "escaped", "numbered", "in source", "cut short", "encrypted and cut short"],
)
def test_a_private_key_is_masked_whole(key):
    assert mask_secrets(f"before\n{key}\nand after") == "before\n[SECRET]\nand after"


def test_a_private_key_as_a_list_of_lines():
    assert types_in({"lines": KEY}) == ["private_key"] * 4


@pytest.mark.parametrize("before", ["", "a ", "ab ", "é", "鍵", "x鍵"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_base64_at_any_alignment(before, encode):
    for number in range(30):
        token = planted.drawn("AKIA<U16>", Random(number))
        assert types_in(encode(f"{before}{token} and words for a second line ???>>>".encode()).decode()) == ["aws"]


def test_base64_that_reads_in_two_steps_is_decoded_a_bounded_number_of_times():
    text, decoded = (b"Q" * 16 + b"zQQQ") * 200, []
    assert list(find_in_base64(lambda plain: decoded.append(plain) or [], text)) == []
    assert len(text) / 2 < sum(map(len, decoded)) < 8 * len(text)


@pytest.mark.parametrize("filler", range(16_380, 16_385))
def test_an_escape_is_decoded_anywhere_in_a_long_text(filler):
    assert mask_secrets(" " * filler + "%67%68" + TOKEN[2:]) == " " * filler + "[SECRET]"


def test_an_encoded_credential_is_masked_where_it_stands():
    encoded = base64.b64encode(f"token {TOKEN}".encode()).decode()
    escaped = "".join(f"%{byte:02x}" for byte in TOKEN.encode())
    assert mask_secrets(f"decode {encoded} first") == "decode [SECRET] first"
    assert mask_secrets(f"/?a=%20%C3%A9&t={escaped}&b=%20") == "/?a=%20%C3%A9&t=[SECRET]&b=%20"
    assert mask_secrets(f"/?t={quote(escaped)}&b") == "/?t=[SECRET]&b"
    assert mask_secrets(f"/?t={quote(base64.b64encode(encoded.encode()))}&b") == "/?t=[SECRET]&b"
