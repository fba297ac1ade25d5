"""Credentials and personal data, drawn at run time, so that none that looks real lies in the repository."""

import base64
import json
import re
import string
import textwrap
import uuid
from collections.abc import Callable
from random import Random
from typing import NamedTuple
from urllib.parse import quote

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALNUM,
    "b": _ALNUM + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "p": _ALNUM + "!#%*+^~",
    "u": _ALNUM + "-_",
    "U": string.ascii_uppercase + string.digits,
}

# `<a36>` stands for 36 characters of alphabet `a`.
TOKENS = {
    "1password": "ops_eyJ<a250>",
    "adafruit": "aio_<a28>",
    "adobe": "p8e-<a32>",
    "age": "AGE-SECRET-KEY-1<U58>",
    "airtable": "pat<a14>.<h64>",
    "alibaba": "LTAI<a20>",
    "anthropic": "sk-ant-api03-<u93>AA",
    "apify": "apify_api_<a36>",
    "artifactory": "AKCp<a69>",
    "atlassian": "ATATT3<u177>=<U8>",
    "aws": "AKIA<U16>",
    "azure": "<a3>8Q~<a34>",
    "bitbucket": "ATBB<a32>",
    "brevo": "xkeysib-<h64>-<a16>",
    "buildkite": "bkua_<h40>",
    "circleci": "CCIPAT_<a22>_<h40>",
    "clojars": "CLOJARS_<h60>",
    "cloudflare": "v1.0-<h24>-<h146>",
    "contentful": "CFPAT-<u43>",
    "crates_io": "cio<a32>",
    "databricks": "dapi<h32>",
    "digitalocean": "dop_v1_<h64>",
    "discord": "MTE0<a22>.<u6>.<u38>",
    "docker": "dckr_pat_<u27>",
    "doppler": "dp.st.dev.<a43>",
    "dropbox": "sl.<u138>",
    "duffel": "duffel_live_<u43>",
    "dynatrace": "dt0c01.<U24>.<U64>",
    "easypost": "EZAK<a54>",
    "facebook": "EAAG<a180>",
    "figma": "figd_<u40>",
    "flutterwave": "FLWSECK-<h32>-X",
    "fly_io": "fo1_<u43>",
    "frame_io": "fio-u-<u64>",
    "github": "ghp_<a36>",
    "gitlab": "glpat-<u20>",
    "google": "AIza<u35>",
    "grafana": "glsa_<a32>_<h8>",
    "groq": "gsk_<a52>",
    "heroku": "HRKU-<u60>",
    "hubspot": "pat-na1-<uuid>",
    "hugging_face": "hf_<a34>",
    "langsmith": "lsv2_pt_<h32>_<h10>",
    "launchdarkly": "api-<uuid>",
    "linear": "lin_api_<a40>",
    "mailchimp": "<h32>-us14",
    "mailgun": "key-<h32>",
    "mapbox": "sk.eyJ<a60>.<u22>",
    "netlify": "nfp_<a36>",
    "new_relic": "NRAK-<U27>",
    "notion": "ntn_<d11><a35>",
    "npm": "npm_<a36>",
    "nuget": "oy2<l43>",
    "nvidia": "nvapi-<u64>",
    "openai": "sk-proj-<u156>",
    "openrouter": "sk-or-v1-<h64>",
    "paypal": "access_token$production$<l16>$<h32>",
    "perplexity": "pplx-<a48>",
    "pinecone": "pcsk_<a6>_<a63>",
    "plaid": "access-production-<uuid>",
    "planetscale": "pscale_tkn_<u43>",
    "posthog": "phx_<a47>",
    "postman": "PMAK-<h24>-<h34>",
    "prefect": "pnu_<a36>",
    "pulumi": "pul-<h40>",
    "pypi": "pypi-AgE<u170>",
    "readme": "rdme_<l70>",
    "render": "rnd_<a28>",
    "replicate": "r8_<a37>",
    "resend": "re_<a8>_<a24>",
    "rubygems": "rubygems_<h48>",
    "sendgrid": "SG.<u22>.<u43>",
    "sentry": "sntryu_<h64>",
    "shippo": "shippo_live_<h40>",
    "shopify": "shpat_<h32>",
    "slack": "xoxb-<d12>-<d13>-<a24>",
    "sonarqube": "squ_<h40>",
    "sourcegraph": "sgp_<h16>_<h40>",
    "square": "sq0atp-<u22>",
    "stripe": "sk_live_<a24>",
    "supabase": "sbp_<h40>",
    "tailscale": "tskey-auth-<a12>-<a32>",
    "tavily": "tvly-<a32>",
    "telegram": "<d10>:AA<u33>",
    "terraform": "<a14>.atlasv1.<a67>",
    "twilio": "SK<h32>",
    "typeform": "tfp_<a44>_<a14>",
    "vault": "hvs.<u90>",
    "vercel": "vcp_<a56>",
    "xai": "xai-<a80>",
    "yandex": "AQVN<u36>",
}


class Plant(NamedTuple):
    text: str
    value: str  # the part of the text that must not survive


def drawn(template: str, random: Random) -> str:
    template = template.replace("<uuid>", str(uuid.UUID(int=random.getrandbits(128))))
    return re.sub(r"<(\w)(\d+)>", lambda slot: "".join(random.choices(_ALPHABETS[slot[1]], k=int(slot[2]))), template)


def _within(random: Random, value: str, *settings: str) -> Plant:
    return Plant(random.choice(settings).replace("…", value), value)


def _any_token(random: Random) -> str:
    return drawn(random.choice(list(TOKENS.values())), random)


def token(random: Random) -> Plant:
    return _within(random, _any_token(random), "…", "use …, please", "X=…", '"…"', "curl -H 'X-Id: …'", "`…`")


def private_key(random: Random) -> Plant:
    label = random.choice(["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "]) + "PRIVATE KEY"
    body = base64.b64encode(random.randbytes(random.choice([48, 121, 1190]))).decode()
    lines = [f"-----BEGIN {label}-----", *textwrap.wrap(body, 64), f"-----END {label}-----"]
    key = random.choice(["\n", "\r\n", "\\n", "\n+    "]).join(lines[: random.choice([len(lines), -1])])
    return Plant(key, lines[1])


def jwt(random: Random) -> Plant:
    parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, {"sub": drawn("<l12>", random)})]
    value = b".".join(base64.urlsafe_b64encode(part).rstrip(b"=") for part in (*parts, random.randbytes(32)))
    return _within(random, value.decode(), "…", "Cookie: id=…;", "Authorization: Bearer …")


def url_password(random: Random) -> Plant:
    value = quote(drawn(random.choice(["<a8>", "<p14>", "<h32>", "Summer<d4>"]), random))
    return _within(random, value, "postgres://app:…@db:5432/shop", "redis://:…@cache", "https://ci:…@git.example/a")


def assigned(random: Random) -> Plant:
    value = drawn(random.choice(["<a16>", "<a32>", "<h32>", "<h64>", "<b40>", "<l25>", "<p20>", "<uuid>"]), random)
    name = random.choice(["API_KEY", "clientSecret", "db_password", "aws_secret_access_key", "x-auth-token"])
    settings = ("{}=…", '{} = "…"', "{}: …", '{{"{}": "…"}}', "--{}=…", "env['{}'] = '…'", "<{0}>…</{0}>")
    return _within(random, value, *(setting.format(name) for setting in settings))


def in_base64(random: Random) -> Plant:
    plain = random.choice(["", "a ", "id=", "clé: ", "鍵：", "the value is\n"]) + _any_token(random)
    encode = random.choice([base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
    return _within(random, encode(plain.encode()).decode().strip(), "…", "echo … | base64 -d", "https://a.example/…")


def in_percent(random: Random) -> Plant:
    share = random.choice([0.2, 1])
    value = "".join(f"%{ord(sign):02X}" if random.random() < share else quote(sign) for sign in _any_token(random))
    return _within(random, value, "https://a.example/?q=…&page=2", "q%3D…")


def email(random: Random) -> Plant:
    name = random.choice(["ann", "li.wei", "j_smith<d2>", "pat+news", "o'neill", "josé", "<l8>"])
    domain = random.choice(["example.com", "mail.example.org", "bücher.example", "<l6>.test"])
    return _within(random, drawn(f"{name}@{domain}", random), "…", "Write to ….", "<…>", "mailto:…", '"to": "…"')


def phone(random: Random) -> Plant:
    """From the ranges that are set aside for fiction."""
    area = random.choice(["202", "212", "312", "415", "617"])
    layouts = ("({}) 555-01<d2>", "{}-555-01<d2>", "{}.555.01<d2>", "+1 {} 555 01<d2>", "+1{}55501<d2>")
    abroad = ("+44 20 7946 0<d3>", "+44 (0)161 496 0<d3>", "+33 1 99 00 <d2> <d2>", "+61 2 5550 <d4>")
    value = drawn(random.choice(layouts + abroad).format(area), random)
    return _within(random, value, "…", "Reach me on ….", "tel:…", '"contact": "…"')


def ssn(random: Random) -> Plant:
    value = f"{random.randint(1, 665):03}-{random.randint(1, 99):02}-{random.randint(1, 9999):04}"
    return _within(random, value, "…", "It is ….", "ann,…,42")


def credit_card(random: Random) -> Plant:
    digits = drawn(random.choice(["4<d14>", "53<d13>", "2345<d11>", "37<d12>", "6011<d11>", "3540<d11>"]), random)
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    digits += str(-total % 10)
    groups = textwrap.wrap(digits, 4) if len(digits) == 16 else [digits[:4], digits[4:10], digits[10:]]
    return _within(random, random.choice(["", " ", "-"]).join(groups), "…", "Charge ….", "… 12/29 123", "7,…,paid")


def iban(random: Random) -> Plant:
    layout = random.choice(["DE<d18>", "GBWEST<d14>", "FR<d23>", "NLBANK<d10>", "ES<d20>", "NO<d11>", "CH<d17>"])
    country, account = layout[:2], drawn(layout[2:], random)
    check = 98 - int("".join(str(int(sign, 36)) for sign in f"{account}{country}00")) % 97
    value = random.choice(["", " "]).join(textwrap.wrap(f"{country}{check:02}{account}", 4))
    return _within(random, value, "…", "Pay to … today", "IBAN:…")


def ip_address(random: Random) -> Plant:
    """From the ranges that are set aside for documentation."""
    value = random.choice([f"203.0.113.{random.randint(1, 254)}", drawn("2001:db8:<h4>::<h3>", random)])
    return _within(random, value, "…", "from ….", "addr=[…]:443")


Planter = Callable[[Random], Plant]
CREDENTIALS: tuple[Planter, ...] = (token, private_key, jwt, url_password, assigned, in_base64, in_percent)
PERSONAL: tuple[Planter, ...] = (email, phone, ssn, credit_card, iban, ip_address)
