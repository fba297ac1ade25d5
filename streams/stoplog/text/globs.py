"""Globs over paths as text. A glob that matches a directory matches all below it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import unquote

from stoplog.text.paths import folded
from stoplog.text.regex import Regex, compile_regex

_HOME = re.compile(r"(?:~([\w.-]*)|\$HOME|\$\{HOME(?::?[-?=][^{}]*)?\})(?=/|$)")
_SOME_HOME = re.compile(r"/root(?=/|$)|/(?:home|Users)/(?![^/]*\*\*)[^/]+")
_HOMES = r"(?:/root|/home/[^/\0]+|/Users/[^/\0]+)"
_OWN_HOME = "/home/~"  # of a user whose name is not known
_FILE_URL = re.compile(r"file:(?://)?", re.IGNORECASE)
_DRIVE = re.compile(r"/?[A-Za-z]:(?=/)")
_CLIMB = re.compile(r"^(?:\.\.(?:/|$))+")

_ALWAYS_COMPILES = 256  # characters; RE2 is otherwise not loaded until a path comes close
_TOKEN = re.compile(r"(/\*\*+/|\*+|\?|/|\[[!^]?[\w.-]+\]|\{[^{}/*?,]*(?:,[^{}/*?,]*)+\})")
_WILDCARDS = {"/": "/", "?": r"[^/\0]", "*": r"[^/\0]*", "**": r"[^\0]*", "/**/": r"/(?:[^\0]*/)?"}


class Glob:
    """One that starts with `/` or the home directory is rooted. Any other may start at any segment of a path."""

    def __init__(self, text: str) -> None:
        self.text = text
        pattern = _CLIMB.sub("", next(_from_home(_slashed(text))))
        pattern = re.sub(r"\*{3,}", "**", pattern).removeprefix("**/").removesuffix("/**")
        home = _SOME_HOME.match(pattern)
        self._home, self._rest = (home[0], pattern[home.end() :]) if home else ("", pattern.rstrip("/"))
        # No path can match without this text in it, which settles most with no regex. A `~` may supply "home".
        self.needle = max(
            (part for part in _TOKEN.split(self._rest)[::2] if part not in _OWN_HOME), key=len, default=""
        )

    def problem(self) -> str | None:
        if not self.text.strip("./ ") and not self.text.startswith("/"):
            return "names no file or directory"
        try:
            if "[" in self.text or len(self.text) > _ALWAYS_COMPILES:
                self._regex.search("")
        except ValueError:
            return "has a range that runs backwards, or is too long"
        return None

    def matches_any(self, paths: Iterable[str]) -> bool:
        near = (path for path in paths if self.needle in path or _is_encoded(path))
        spelt = [spelling for path in near for spelling in _spellings(path)]
        return bool(spelt) and self._regex.search("\0".join(spelt))

    @cached_property
    def _regex(self) -> Regex:
        """For paths with NUL between them. Raises `ValueError`."""
        if self._home:
            start = _HOMES if self._home == _OWN_HOME else f"(?:{_translated(self._home)}|{_OWN_HOME})"
        else:
            start = r"(?:[^\0]*/)?" if self._rest and not self._rest.startswith("/") else ""
        return compile_regex(rf"(?:^|\0){start}{_translated(self._rest)}(?:/|\0|$)")


def suspects(globs: list[Glob], text: str) -> list[Glob]:
    """No path that is made of pieces of the text can match the others."""
    return globs if "%" in text and _is_encoded(text) else [glob for glob in globs if glob.needle in text]


def _is_encoded(text: str) -> bool:
    return "%" in text and "file:" in text.lower()


def _translated(glob: str) -> str:
    return "".join(_token(part) if index % 2 else _literal(part) for index, part in enumerate(_TOKEN.split(glob)))


def _token(token: str) -> str:
    """Brackets and braces also match themselves, because directories such as `[id]` are common."""
    if token.startswith("["):
        choices = [re.sub(r"^\[[!^]([^]]+)", r"[^/\\x00\1", token)]
    elif token.startswith("{"):
        choices = list(map(_literal, token[1:-1].split(",")))
    else:
        return _WILDCARDS[token]
    return f"(?:{'|'.join(choices)}|{_literal(token)})"


def _literal(text: str) -> str:
    return "".join(character if character.isalnum() else f"\\x{{{ord(character):x}}}" for character in text)


def _slashed(path: str) -> str:
    if url := _FILE_URL.match(path):
        path = unquote(path[url.end() :]).removeprefix("localhost")
    path = path.replace("\\", "/")
    return path[drive.end() :] if (drive := _DRIVE.match(path)) else path


def _from_home(path: str) -> Iterator[str]:
    """Folded, once for each place that its `~` may stand for."""
    if not (home := _HOME.match(path)):
        yield folded(path)
        return
    user, rest = home[1], path[home.end() :]
    if user != "root":
        yield folded((f"/home/{user}" if user else _OWN_HOME) + rest)
    if user == "root" or ".." in rest:
        yield folded("/root" + rest)


def _spellings(path: str) -> Iterator[str]:
    """The working directory is unknown, so a path that climbs out of it may reach the root."""
    for spelling in _from_home(_slashed(path.partition("\0")[0])):
        if climb := _CLIMB.match(spelling):
            yield "/" + spelling[climb.end() :]
        elif spelling != ".":
            yield spelling
