"""What a tool's name says that it does, in any casing and under every agent's spelling of its server."""

import re
from collections.abc import Container
from functools import lru_cache

READ_VERBS = frozenset({"get", "list", "search", "read", "fetch", "view", "find", "query"})

_WORD_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SERVICES = r"git(?:hub|lab|ea)|gmail|gdrive|gcal|google[-_]?(?:drive|docs|sheets|slides|calendar|workspace|mail)"
# Claude Code's and Codex's, Gemini's, Copilot's and OpenCode's, and Cursor's, which has no server.
_SPELLINGS = [
    re.compile(each, re.DOTALL)
    for each in (
        r"mcp__(.*?)__(.+)",
        rf"mcp_((?i:{_SERVICES})|[^_]+)_(.+)",
        rf"((?i:{_SERVICES})(?:-mcp-server|-mcp)?)[-_](.+)",
        r"(MCP):(.+)",
    )
]
_LOOKS = READ_VERBS | {
    "describe",
    "show",
    "check",
    "count",
    "preview",
    "validate",
    "estimate",
    "calculate",
    "can",
    "is",
}
_NOUNS = frozenset({("merge", "request"), ("deploy", "key"), ("deploy", "token")})
_COLLEAGUES = frozenset({"human", "agent", "agents", "assistant", "supervisor"})
_REPORTS = frozenset({"status", "logs", "log", "history", "info", "details", "preview", "list", "get"})


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD_BREAK.split(name) if word]


@lru_cache(maxsize=4096)
def server_and_tool(name: str) -> tuple[str, str]:
    """The server is empty where the name does not show one."""
    found = next(filter(None, (each.fullmatch(name) for each in _SPELLINGS)), None)
    return (found[1], found[2]) if found else ("", name)


def verb_of(name: str, verbs: Container[str]) -> str | None:
    """The first of these in the name, unless the tool only looks, as `get_refund` and `deploy_status` do."""
    words, looks = words_of(server_and_tool(name)[1]), False
    for word, following in zip(words, [*words[1:], ""], strict=False):
        is_noun = (word, following.rstrip("s")) in _NOUNS and words[0] not in ("accept", word)
        is_handover = (word, following) == ("transfer", "to") and not _COLLEAGUES.isdisjoint(words)
        if word in verbs and not (looks or is_noun or is_handover):
            is_report = words[-1] in _REPORTS and len(words) > 1 and word not in ("delete", "purge", "send", "export")
            return None if is_report else word
        looks = (looks or word in _LOOKS) and word not in ("and", "or", "then")
    return None
