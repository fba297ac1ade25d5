"""Domain names in text, compared as a resolver would compare them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter
from urllib.parse import urlsplit

from stoplog.text.percent import percent_decoded

_NAME_CHARACTERS = 253
_DECODINGS = 3  # a URL inside a URL is percent-encoded once more
# All but a-z, 0-9, `-`, `.` and what is beyond ASCII. A class that lists those instead takes milliseconds to compile.
_NO_HOST = r"\x00-,/:-`{-\x7f"
_HOST = re.compile(f"[^{_NO_HOST}]+")
_DOTTED_HOST = re.compile(rf"(?<![^{_NO_HOST}.])[^{_NO_HOST}.]++\.{_HOST.pattern}")
# What stands before an `@` is a user's name, unless a version follows it, as in `go get host@v1.2`.
_URL_USER = re.compile(r"://[\w.~%+:-]*+@")
_MAIL_USER = re.compile(r"(?<![\w.+-])[\w.+-]++@(?=[a-z0-9-]++\.[a-z])")
_ESCAPE = re.compile(r"\\[nrt]")
_QUOTING = str.maketrans("", "", "\"'\\")
# These scripts put no space around a name.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u3040-\u9fff]+")
_IGNORED = re.compile("[\u034f\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def domain_of(entry: str) -> str:
    """The name in a policy's entry, which may have a scheme, user, port, or a leading `*.`. Raises `ValueError`."""
    url = urlsplit(entry if "://" in entry else f"//{entry}")
    name = percent_decoded(url.hostname or "").removeprefix("*.").strip(".")
    labels = _folded(name).split(".")
    if url.path.strip("/") or len(name) > _NAME_CHARACTERS or not all(map(_HOST.fullmatch, labels)):
        raise ValueError(entry)
    return ".".join(
        label[4:].encode().decode("punycode") if label.startswith("xn--") else label for label in name.split(".")
    )


class Domains:
    """Finds the listed domains and their subdomains, at a cost that does not grow with the list."""

    def __init__(self, entries: Iterable[str]) -> None:
        names = list(map(domain_of, entries))
        self._names = {_ordered(_folded(name).split(".")): name for name in names}
        self._depth = max(map(len, self._names))
        # The 2003 and 2008 standards of IDNA differ over case folding, as in ß.
        self._from_punycode = {
            "xn--" + unicodedata.normalize("NFKC", spelling).encode("punycode").decode(): _folded(label)
            for name in names
            for label in name.split(".")
            if not label.isascii()
            for spelling in (label.lower(), label.casefold())
        }
        self._host = _DOTTED_HOST if all(len(name) > 1 for name in self._names) else _HOST
        self._endings = {name[-1] for name in self._names}

    def first_in(self, text: str) -> str | None:
        """The listed domain that covers the first host to be covered."""
        for reading in _readings(text):
            for host in dict.fromkeys(map(itemgetter(0), self._host.finditer(reading.replace("..", " ")))):
                labels = host.strip(".-").rsplit(".", self._depth)[-self._depth :]
                if labels[-1] in self._endings or not labels[-1].isascii() or labels[-1] in self._from_punycode:
                    name = _ordered(self._from_punycode.get(label, label) for label in labels)
                    for start in range(len(name)):
                        if name[start:] in self._names:
                            return self._names[name[start:]]
        return None


def _readings(text: str) -> Iterator[str]:
    """The text as a URL parser, a shell and a reader of Chinese or Thai would each take it."""
    for _ in range(_DECODINGS):
        text = percent_decoded(text)
    plain = _folded(text)
    if "@" in plain:
        plain = _MAIL_USER.sub("@", _URL_USER.sub("://", plain))
    yield plain
    if "\\" in plain:
        yield _ESCAPE.sub(" ", plain)
    if (unquoted := plain.translate(_QUOTING)) != plain:
        yield unquoted
    if not plain.isascii():
        yield _UNSPACED.sub(" ", plain)


def _folded(text: str) -> str:
    """A character at a time, because normalising a whole run of accents takes quadratic time."""
    if text.isascii():
        return text.lower()
    return text.translate({ord(character): _fold(character) for character in set(text)})


@lru_cache(maxsize=8192)
def _fold(character: str) -> str:
    if unicodedata.category(character) == "Cf" or _IGNORED.match(character):
        return ""
    parts = unicodedata.normalize("NFKD", character).casefold().replace("。", ".")
    return "".join(part if part.isascii() or unicodedata.category(part)[0] in "LMN" else " " for part in parts)


def _ordered(labels: Iterable[str]) -> tuple[str, ...]:
    """With accents in their canonical order. A label that is cut here is too long to be a listed one."""
    return tuple(unicodedata.normalize("NFD", label[: 4 * _NAME_CHARACTERS]) for label in labels)
