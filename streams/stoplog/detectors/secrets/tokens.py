"""Services' token formats, by shape. A body is open-ended where it can be, so a longer token is still taken whole."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import WORD_START, Finder, Scanner, linear
from stoplog.detectors.secrets.randomness import is_placeholder_token


@dataclass
class Token:
    type: str
    prefix: str  # literal, or nearly: the prefixes of all formats are sought in one pass
    body: str
    landmark: str = ""  # sought in place of a prefix that is far from literal
    whole: bool = False  # the prefix turns up by chance, and each false start costs a pass, so the body is sought too
    end: str = ""  # what must follow a body of fixed length

    @property
    def opening(self) -> str:
        return f"(?:{self.prefix}){self.body + self.end if self.whole else ''}"

    @property
    def trigger(self) -> str:
        return self.landmark or WORD_START + self.opening

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        return linear(f"{WORD_START}({self.prefix})({self.body}){self.end}")

    def find(self, text: bytes) -> Iterator[Span]:
        for match in self._pattern.finditer(text):
            if not is_placeholder_token(match[2]):
                # A prefix is public, unless it is far from literal.
                yield Span(
                    match.start(1), match.end(2), self.type, ((match.start(1 if self.landmark else 2), match.end(2)),)
                )


_ENDS = r"(?:\b|_)"  # a suffix that is joined on by `_` hides nothing
_ALNUM = "[A-Za-z0-9]"
_HEX = "[0-9a-fA-F]"
_URLSAFE = r"[\w-]"
_BASE64 = "[A-Za-z0-9+/]"
_UUID = f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"

# Of two formats that match one token, the first names it.
TOKENS = (
    Token("1password", "ops_eyJ", r"[\w+/-]{100,}=*"),
    Token("adafruit", "aio_", _ALNUM + "{28,}"),
    Token("adobe", "p8e-", _URLSAFE + "{32,}"),
    Token("age", "AGE-SECRET-KEY-1", "[A-Z0-9]{58,}"),
    Token("airtable", "pat", _ALNUM + r"{14}\." + _HEX + "{64,}", whole=True),
    Token("alibaba", "LTAI", _ALNUM + r"{12,20}", end=_ENDS),
    Token("anthropic", r"sk-ant-(?:[a-z]+\d\d-)?", _URLSAFE + "{20,}"),
    Token("apify", "apify_api_", _ALNUM + "{30,}"),
    Token("artifactory", "AKCp|cmVmdGtu", _ALNUM + "{56,}"),
    Token("atlassian", "AT[AC]TT3", r"[\w=-]{40,}"),
    Token("aws", "AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}", end=_ENDS),
    Token("aws", "ABSK|bedrock-api-key-", _BASE64 + "{60,}=*"),
    Token("azure", "AccountKey=|SharedAccessKey=", _BASE64 + "{40,}=*"),
    Token("azure", r"[\w~.]{3}\dQ~", r"[\w~.-]{31,}", landmark="Q~"),
    Token("bitbucket", "ATBB", _ALNUM + "{28,}"),
    Token("brevo", "xkeysib-|xsmtpsib-", _HEX + "{64}-" + _ALNUM + "{16,}"),
    Token("buildkite", "bkua_|bkct_", _ALNUM + "{40,}"),
    Token("circleci", "CCIPAT_|CCIPRJ_", r"\w{40,}"),
    Token("clojars", "CLOJARS_", _ALNUM + "{60,}"),
    Token("cloudflare", r"v1\.0-", _HEX + "{24}-" + _HEX + "{100,}"),
    Token("contentful", "CFPAT-", _URLSAFE + "{40,}"),
    Token("crates_io", "cio", _ALNUM + r"{32}", whole=True, end=_ENDS),
    Token("databricks", "dapi", _HEX + r"{32,}(?:-\d)?", whole=True),
    Token("digitalocean", "do[opr]_v1_", _HEX + "{64,}"),
    Token("discord", "[MNO][DTjz][AEIMQUYcgk][w-z0-5]", _URLSAFE + r"{20,24}\.[\w-]{6}\.[\w-]{27,}", whole=True),
    Token("discord", r"(?:https://)?discord(?:app)?\.com/api/webhooks/", r"\d+/[\w-]{60,}"),
    Token("docker", "dckr_[po]at_", _URLSAFE + "{27,}"),
    Token("doppler", r"dp\.(?:pt|st|sa|ct|scim|audit)\.", r"(?:[\w-]+\.)?" + _ALNUM + "{40,}"),
    Token("dropbox", r"sl\.(?:u\.)?", _URLSAFE + "{130,}"),
    Token("duffel", "duffel_(?:test|live)_", _URLSAFE + "{43,}"),
    Token("dynatrace", r"dt0[cs]\d\d\.", _ALNUM + r"{24}\." + _ALNUM + "{64,}"),
    Token("easypost", "EZ[AT]K", _ALNUM + "{54,}"),
    Token("facebook", "EAA[A-Z]", _ALNUM + "{90,}", whole=True),
    Token("figma", "figd_", _URLSAFE + "{40,}"),
    Token("flutterwave", "FLWSECK(?:_TEST)?-", _HEX + "{32,}(?:-X)?"),
    Token("fly_io", "fo1_|fm[12][ar]?_", r"[\w+/-]{43,}=*"),
    Token("frame_io", "fio-u-", _URLSAFE + "{64,}"),
    Token("github", "gh[pousr]_", _ALNUM + "{30,}"),
    Token("github", "github_pat_", r"\w{36,}"),
    Token("gitlab", "gl(?:pat|dt|rt|ptt|ft|cbt|oas|soat|agent|imt)-", _URLSAFE + r"{20,}(?:\.\w\w\.\w{9})?"),
    Token("google", "AIza", _URLSAFE + "{35,}"),
    Token("google", r"GOCSPX-|ya29\.(?:[a-z]\.)?", _URLSAFE + "{28,}"),
    Token("grafana", "glsa_|glc_|eyJrIjoi", r"[\w+/]{32,}=*"),
    Token("groq", "gsk_", _ALNUM + "{48,}"),
    Token("heroku", "HRKU-", _URLSAFE + "{36,}"),
    Token("hubspot", "pat-(?:na|eu)[12]-", _UUID),
    Token("hugging_face", "hf_|api_org_", _ALNUM + "{30,}"),
    Token("jwt", "eyJ|ewo[gJ]", _URLSAFE + r"{8,}=*\.[\w-]{3,}=*\.(?:[\w-]+(?:\.[\w-]{16,}){0,2}=*)?", whole=True),
    Token("langsmith", "lsv2_(?:pt|sk)_", _HEX + r"{32}_\w{10,}"),
    Token("launchdarkly", "api-|sdk-", _UUID),
    Token("linear", "lin_(?:api|oauth)_", _ALNUM + "{40,}"),
    Token("mailchimp", _HEX, _HEX + r"{31}-us\d\d?", landmark=r"-us\d", end=_ENDS),
    Token("mailgun", "key-", _HEX + r"{32}", end=_ENDS),
    Token("mapbox", r"sk\.eyJ", _URLSAFE + r"{20,}\.[\w-]{20,}"),
    Token("netlify", "nf[pcou]_", _ALNUM + "{36,}"),
    Token("new_relic", "NR(?:AK|AA|II|IQ)-", _URLSAFE + "{27,}"),
    Token("notion", "ntn_|secret_", _ALNUM + r"{43,46}", end=_ENDS),
    Token("npm", "npm_", _ALNUM + "{36,}"),
    Token("nuget", "oy2", r"[a-z0-9]{43}", whole=True, end=_ENDS),
    Token("nvidia", "nvapi-", _URLSAFE + "{60,}"),
    Token("openrouter", "sk-or-v1-", _HEX + "{64,}"),
    Token("openai", "sk-(?:proj|svcacct|admin)-", _URLSAFE + "{20,}"),
    Token("openai", "sk-", _ALNUM + r"{20}[\w-]*"),
    Token("paypal", r"access_token\$production\$", r"[a-z0-9]{16}\$" + _HEX + "{32,}"),
    Token("perplexity", "pplx-", _ALNUM + "{48,}"),
    Token("pinecone", "pcsk_", r"\w{50,}"),
    Token("plaid", "access-(?:sandbox|development|production)-", _UUID),
    Token("planetscale", "pscale_(?:tkn|pw|oauth)_", _URLSAFE + "{32,}"),
    Token("posthog", "phx_", _ALNUM + "{40,}"),
    Token("postman", "PMAK-", _HEX + "{24}-" + _HEX + "{34,}"),
    Token("prefect", "pn[ub]_", _ALNUM + "{36,}"),
    Token("pulumi", "pul-", _HEX + "{40,}"),
    Token("pypi", "pypi-AgE", _URLSAFE + "{50,}"),
    Token("readme", "rdme_", "[a-z0-9]{70,}"),
    Token("render", "rnd_", _ALNUM + "{28,}"),
    Token("replicate", "r8_", _ALNUM + "{37,}"),
    Token("resend", "re_", _ALNUM + "{8}_" + _ALNUM + r"{24}", end=_ENDS),
    Token("rubygems", "rubygems_", _HEX + "{48,}"),
    Token("sendgrid", r"SG\.", _URLSAFE + r"{20,24}\.[\w-]{39,}"),
    Token("sentry", "sntry[su]_", r"[\w+/=]{60,}"),
    Token("shippo", "shippo_(?:live|test)_", _HEX + "{40,}"),
    Token("shopify", "shp(?:at|ca|pa|ss)_", _HEX + "{32,}"),
    Token("slack", r"(?:xoxe\.)?xox[abeoprs]-|xapp-", "[A-Za-z0-9-]{16,}"),
    Token("slack", r"(?:https://)?hooks\.slack\.com/(?:services|workflows|triggers)/", "[A-Za-z0-9/]{36,}"),
    Token("sonarqube", "sq[uap]_", _HEX + "{40,}"),
    Token("sourcegraph", "sgp_", r"(?:local_|[0-9a-f]{16}_)?" + _HEX + "{40,}"),
    Token("square", "sq0(?:atp|csp)-", _URLSAFE + "{22,}"),
    Token("stripe", "[sr]k_(?:live|test|prod)_|whsec_", _ALNUM + "{16,}"),
    Token("supabase", "sbp_|sb_secret_", _URLSAFE + "{30,}"),
    Token("tailscale", "tskey-", "[A-Za-z0-9-]{24,}"),
    Token("tavily", "tvly-(?:dev-|prod-)?", _ALNUM + "{32,}"),
    Token("telegram", r"(?:bot)?\d{8,10}:AA", _URLSAFE + "{32,}", landmark=":AA"),
    Token("terraform", _ALNUM + r"{14}\.atlasv1\.", _URLSAFE + "{60,}", landmark="atlasv1"),
    Token("twilio", "SK", _HEX + r"{32}", whole=True, end=_ENDS),
    Token("typeform", "tfp_", r"\w{40,}"),
    Token("vault", r"hv[sbr]\.", _URLSAFE + "{24,}"),
    Token("vercel", "vc[pikar]_", _ALNUM + "{40,}"),
    Token("xai", "xai-", _ALNUM + "{70,}"),
    Token("yandex", "AQVN|y0_", _URLSAFE + "{35,}"),
)
TOKEN_TYPES = frozenset(token.type for token in TOKENS)


def finder_of(tokens: Sequence[Token]) -> tuple[str, Finder]:
    """With all the triggers as one. RE2 builds its automaton as it reads, far sooner with one word start to track."""
    openings = "|".join(token.opening for token in tokens if not token.landmark)
    trigger = "|".join([f"{WORD_START}(?:{openings})", *(token.landmark for token in tokens if token.landmark)])
    return trigger, Scanner([(token.trigger, token.find) for token in tokens]).find
