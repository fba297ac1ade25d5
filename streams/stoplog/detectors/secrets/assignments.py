"""Random values given to names that say they are secret: in code, settings, headers, flags, JSON and prose."""

import re
from collections.abc import Iterator

from stoplog.detectors.flat import Span
from stoplog.detectors.scanning import linear
from stoplog.detectors.secrets.randomness import is_random

_KEY_KINDS = (
    "api|app|access|account|admin|auth|client|consumer|crypto|deploy|encryption|hmac|jwt|licen[sc]e|master|private"
    "|secret|service|session|shared|signing|subscription|webhook"
)
_FOREIGN_WORDS = "passwort|kennwort|wachtwoord|contraseña|senha|mot de passe|lösenord|hasło|şifre|parola|clave"
_OTHER_SCRIPTS = "пароль|Пароль|токен|Токен|密码|密碼|密钥|口令|令牌|パスワード|トークン|キー|비밀번호|토큰|كلمة المرور"
_WORD = (
    "(?i:secret|token|pass(?:word|wd|phrase)|pwd|[_.-]pass|credentials?|authorization|auth|bearer"
    f"|(?:{_KEY_KINDS})[_. -]?key|{_FOREIGN_WORDS})|_KEY|[?&]key|{_OTHER_SCRIPTS}"
)
_SUFFIX = r"(?:[_-][A-Za-z0-9]+|[A-Z][a-z]+|[0-9]){0,2}"
_QUOTE = r"""(?:\\*["'`])"""
_SIGN = (
    r"""[,\s\xff]{1,16}\\*["']?[Vv]alue\\*["']?(?::[ \t]*|\xfe)"""  # after a name that is itself a value
    r"|[ \t]*(?:=|:|:=|=>|: ?(?:str|string|String) ?=)[ \t]*|[>\xfe\xff]|, ?| (?:is|ist|es|est):? |は ?|是 ?|[ \t]+"
)
_NOT_TEXT = r"\x00-\x20\x7f-\xff\\"
_SHORTEST = 10

TRIGGER = (
    rf"((?:{_WORD}){_SUFFIX})(?:{_QUOTE}\]?|\*\*)?({_SIGN})(?:b?{_QUOTE})?(?:(?i:bearer|token) )?"
    rf"""([^{_NOT_TEXT}"'`]{{{_SHORTEST}}})"""
)

_ASSIGNMENT = linear(TRIGGER)
_QUOTED_VALUE = re.compile(rf"""[^{_NOT_TEXT}"'`]+""".encode())
_BARE_VALUE = re.compile(rf"""(?:[^{_NOT_TEXT}"'`,;&<>()\[\]{{}}|$]++|\$\{{?|[,;&|](?=\w++[^=]))++""".encode())
_ADDRESS_OR_HASH = re.compile(rb"[a-z][a-z0-9+]{1,20}://|arn:|sha\d+[:-]|pbkdf2_|~?/[a-z]+/")
_CODE = re.compile(rb"[&*]?[A-Za-z_][\w.]*(?:[({]|[a-z0-9](?:Key|Token|Secret)\b)")  # a call, a literal or a type
_OPTION = re.compile(rb"(?<![\w-])--?(?:[a-z]+-)*\Z")
_UNBROKEN = re.compile(rb"[\w+/=-]{20,}")
_HARMLESS_START = re.compile(
    rb"(?i)(?:pub|public|publickey|publishable|page|next|continuation|pagination|sync|cursor|cache|idempotency|primary|foreign"
    rb"|partition|sort|object|site|host|gpg)[_.-]?\Z|://[\w.-]*\Z"
)
_HARMLESS_END = re.compile(
    rb"(?:[_-]|(?=[A-Z]))(?i:ids?|name|path|file|dir|url|uri|endpoint|hash|digest|sha\d*|type|arn|ref|version|address"
    rb"|fingerprint|pattern|regex|re|chars|alphabet|format|prefix)\Z"
)


def find(text: bytes) -> Iterator[Span]:
    position = 0
    while match := _ASSIGNMENT.search(text, position):
        position = start = match.start(3)
        if _is_harmless(text, match) or _ADDRESS_OR_HASH.match(text, start):
            continue
        delimited = text[start - 1] in b"\"'`\xfe\xff"
        if not (found := (_QUOTED_VALUE if delimited else _BARE_VALUE).match(text, start)):
            continue
        position = found.end()
        value = found[0] if delimited else found[0].rstrip(b".:")
        # With no sign between them, a name and a value may be just two words of a sentence, or two items of a list.
        is_option = _OPTION.search(text, max(0, match.start() - 32), match.start())
        if is_option or match[2].strip(b", \t\xff"):
            plausible = len(value) >= _SHORTEST and not (is_option and value.startswith(b"--"))
        else:
            plausible = match[2] not in (b",", b"\xff") and _UNBROKEN.fullmatch(value) is not None
        if plausible and (delimited or not _CODE.match(text, start, position + 1)) and is_random(value):
            yield Span(start, start + len(value), "assigned_secret")


def _is_harmless(text: bytes, match: re.Match[bytes]) -> bool:
    """Names such as `next_page_token`, `PUBLIC_KEY` and `secret_id`, and a URL's user, such as `oauth2`."""
    start = match.start()
    return bool(_HARMLESS_END.search(match[1]) or _HARMLESS_START.search(text, max(0, start - 24), start))
