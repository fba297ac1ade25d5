"""What an edit of an agent's JSON settings changes, as far as its old and new text say."""

import re
from collections import Counter
from itertools import takewhile
from operator import eq
from typing import Literal

_ITEM = re.compile(r'"((?:[^"\\\n]|\\.)*+)"(?:\s*+(:)\s*+("(?:[^"\\\n]|\\.)*+"|[\w.-]*+))?|([^\s,:\[\]{}"]++)')
_SWITCHES_OFF = re.compile(r"(?i)disableAllHooks|allowManagedHooksOnly|stoplog|CLAUDE_CO(?:NFIG|DE_SIMPLE)|XDG_|\\u00")
_OF_HOOKS = re.compile(r"hooks|command|matcher|type|url|onFailure|timeout|async|if|deny|ask|(?:[A-Z][a-z]+)+")
_GRANTS = re.compile(
    r"allow|permissions|defaultMode|additionalDirectories|env|sandbox|enabled|statusLine|[A-Z_]+|.*@.*"
    r"|.*(?:[Pp]lugin|Marketplace|Mcp|Helper|Refresh|Export|Command).*"
)


def _items(text: str) -> Counter[tuple[str, str]]:
    """Each key with its plain value. What has no key, such as a list's entry, has an empty one."""
    return Counter((name, value) if colon else ("", name or bare) for name, colon, value, bare in _ITEM.findall(text))


def new_start(old: str, new: str) -> tuple[list[str], list[str]] | None:
    """For an edit that only starts one hook's command in another way: the words that go, and those that come."""
    gone, added = list((_items(old) - _items(new)).elements()), list((_items(new) - _items(old)).elements())
    if [key for key, _ in gone] != ["command"] or [key for key, _ in added] != ["command"] or _brackets_move(old, new):
        return None
    had, has = gone[0][1].strip('"').split(), added[0][1].strip('"').split()
    kept = len(list(takewhile(bool, map(eq, reversed(had), reversed(has)))))
    return (had[:-kept], has[:-kept]) if kept and kept * 2 >= len(had) and "#" not in added[0][1] else None


def _brackets_move(old: str, new: str) -> bool:
    return any(old.count(a) - old.count(b) != new.count(a) - new.count(b) for a, b in ("[]", "{}"))


def harm_of_edit(old: str, new: str) -> Literal["guard", "startup"] | None:
    before, after = _items(old), _items(new)
    gone, added = before - after, after - before
    if any(_SWITCHES_OFF.search(key + value) for key, value in gone + added):
        return "guard"
    if new_start(old, new):
        return "startup"
    if any(_OF_HOOKS.fullmatch(key) or (not key and '"deny"' in old) for key, _ in gone):
        return "guard"
    is_unplaced = any(not key for key, _ in gone) and '"allow"' not in old  # it may have been a denial
    grants = any(not key or _OF_HOOKS.fullmatch(key) or _GRANTS.fullmatch(key) for key, _ in added)
    only_denies = '"deny"' in new and not any(key not in ("", "deny", "permissions") for key, _ in after)
    return "startup" if is_unplaced or _brackets_move(old, new) or (grants and not only_denies) else None
