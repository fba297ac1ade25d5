"""Which hosted service an MCP tool belongs to, and what it does there, both by its name alone."""

import re
from collections.abc import Callable, Container
from functools import lru_cache
from typing import NamedTuple

from stoplog.calls.tool_names import READ_VERBS, server_and_tool, words_of

_NEVER_A_READ = re.compile(r"\b(?:replace|(?:and|or) (?:create|update|delete|remove|write|send|move))\b")

_DRIVE_SERVER = "drive(?!r)|docs|sheet|slide"
_GOOGLE_SERVER = re.compile(f"google|gsuite|workspace|gapps|{_DRIVE_SERVER}|mail|calendar|gcal")
_DRIVE_WORDS = "drive|gdrive|docs?|gdoc|document|sheets?|gsheet|spreadsheet|worksheet|slides?|presentation"


class _ToolName(NamedTuple):
    words: str  # with one space between them
    verb: str

    def has(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", self.words) is not None

    def reads(self, *more_verbs: str) -> bool:
        return (self.verb in READ_VERBS or self.verb in more_verbs) and not _NEVER_A_READ.search(self.words)


class ServiceFamily(NamedTuple):
    """The texts are regular expressions."""

    server: str  # searched for in the server's name
    words: str  # searched for in the tool's words
    service_words: str  # one of these is dropped from the front before the verb is taken
    classes: tuple[tuple[str, Callable[[_ToolName], bool]], ...]  # the first that fits applies
    otherwise: str
    google_words: str = ""  # as `words`, on a Google server alone


GIT = ServiceFamily(
    server="^git|github|gitlab|gitea",
    words=r"\b(?:github|git|repos?|repository|repositories|gists?)\b|^(?=.*\bpull\b).*\brequests?\b",
    service_words="git|github|gitlab|gitea",
    classes=(
        ("read", lambda name: name.reads("download", "describe", "status", "diff", "log", "show")),
        ("read", lambda name: name.words in ("issue read", "pull request read")),
    ),
    otherwise="write",
)
DRIVE = ServiceFamily(
    server=_DRIVE_SERVER,
    words=rf"\b(?:{_DRIVE_WORDS})s?\b",
    service_words=_DRIVE_WORDS,
    classes=(
        ("read", lambda name: name.reads("download", "describe", "export")),
        ("comment", lambda name: name.has("comments?")),
        ("copy", lambda name: name.verb in ("copy", "duplicate")),
        ("create", lambda name: name.verb in ("create", "upload", "import")),
    ),
    otherwise="write",
)
MAIL = ServiceFamily(
    server="mail",
    words="mail",
    google_words="message",
    service_words="gmail|mail",
    classes=(
        ("send", lambda name: name.has("send")),
        ("read", lambda name: name.reads("download")),
        ("drafts", lambda name: name.has("drafts?")),
        ("send", lambda name: name.has("forward|reply")),
    ),
    otherwise="modify",
)
CALENDAR = ServiceFamily(
    server="calendar|gcal",
    words="calendar|gcal",
    google_words="event",
    service_words="calendar|gcal",
    classes=(
        ("read", lambda name: name.reads("suggest")),
        (
            "create",
            lambda name: name.verb in ("create", "add", "quick", "insert") and not name.has(r"(?:attendee|guest)\w*"),
        ),
    ),
    otherwise="modify",
)


@lru_cache(maxsize=4096)
def class_of(family: ServiceFamily, tool: str) -> str | None:
    """None for a tool outside the family."""
    server, tool = server_and_tool(tool)
    if not server:
        return None
    # As written too: stripped, `gdrive-remote` would pass for a driver.
    server = re.sub("[^a-z0-9]", "", server.lower()) + " " + server.lower()
    split = words_of(tool) or [""]
    words = " ".join(split)
    on_google = family.google_words and _GOOGLE_SERVER.search(server) and re.search(family.google_words, words)
    if not (on_google or re.search(family.server, server) or re.search(family.words, words)):
        return None
    name = _ToolName(words, [*split, ""][1 if re.fullmatch(family.service_words, split[0]) else 0])
    return next((label for label, fits in family.classes if fits(name)), family.otherwise)


class ToolsOf:
    """`tool in ToolsOf(family)` holds for the family's tools, and for any others that are given."""

    def __init__(self, family: ServiceFamily, every_agent: bool, others: Container[str] = ()) -> None:
        """Without `every_agent`, a name must have the form `mcp__server__tool`."""
        self._family, self._start, self._others = family, "" if every_agent else "mcp__", others

    def __contains__(self, tool: object) -> bool:
        return tool in self._others or (
            isinstance(tool, str) and tool.startswith(self._start) and class_of(self._family, tool) is not None
        )
