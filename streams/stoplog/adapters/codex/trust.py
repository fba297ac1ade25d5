"""Codex skips a hook until `hooks.state` in config.toml has its hash, under its place in hooks.json."""

import json
import re
from hashlib import sha256
from pathlib import Path
from typing import Any

from stoplog.adapters.codex import toml_files
from stoplog.adapters.hooks import json_edits
from stoplog.adapters.hooks.setup import Change, text_of


def change(path: Path, hooks: Change) -> Change:
    """Trusts our hooks alone. Where taking ours out moves the user's own, their trust moves with them."""
    settings, text = toml_files.settings_in(path), text_of(path)
    (ours_before, theirs_before), (ours, theirs) = _places(hooks.path, hooks.before), _places(hooks.path, hooks.after)
    moved: dict[str, str | None] = dict.fromkeys([*ours_before, *ours, *theirs])
    moved |= dict(zip(theirs_before, theirs, strict=True))
    try:
        state = settings.get("hooks", {}).get("state", {})
        kept = {to: value for key, value in state.items() if (to := moved.get(key, key))}
    except AttributeError:
        raise toml_files.not_editable(path) from None
    wanted = kept | {key: {"trusted_hash": digest} for key, digest in ours.items()}
    if wanted == state:
        return Change(path, text, text)
    newline = toml_files.newline_of(text)
    lines = _with_moved(toml_files.lines_of(text), moved)
    for key, digest in ours.items():
        lines += [newline] * bool(lines) + [_header(key) + newline, f'trusted_hash = "{digest}"{newline}']
    return toml_files.proven(path, lines, settings | {"hooks": settings.get("hooks", {}) | {"state": wanted}})


def _places(path: Path, text: str | None) -> tuple[dict[str, str], list[str]]:
    """Our hooks with their hashes, and the others."""
    ours, theirs = {}, []
    for name, groups in json_edits.parsed((text or "").strip() or "{}").get("hooks", {}).items():
        event = re.sub(r"\B(?=[A-Z])", "_", name).lower()
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            for at, handler in enumerate(group.get("hooks", [group])):
                key = f"{path}:{event}:{number}:{at}"
                if any("stoplog hook codex" in str(value) for value in handler.values()):
                    ours[key] = _hash(event, handler)
                else:
                    theirs.append(key)
    return ours, theirs


def _hash(event: str, handler: dict[str, Any]) -> str:
    identity = {"event_name": event, "hooks": [handler | {"async": False}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode()).hexdigest()}"


def _header(key: str) -> str:
    return f"[hooks.state.{toml_files.written(key)}]"


def _with_moved(lines: list[str], moved: dict[str, str | None]) -> list[str]:
    """A table that moves to None goes, with the blank line above it and without the comments in it."""
    kept: list[str] = []
    is_going = False
    for line in lines:
        if table := toml_files.table_opened_by(line):
            key = table[2] if len(table) == 3 and table[:2] == ("hooks", "state") else ""
            to = moved.get(key, key)
            is_going = to is None
            if is_going and kept and not kept[-1].strip():
                kept.pop()
            elif to and to != key:
                line = _header(to) + re.split(r"""["']\s*\]""", line, maxsplit=1)[-1]
        if not is_going or line.strip()[:1] in ("", "#"):
            kept.append(line)
    return kept
