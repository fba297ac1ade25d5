"""Codex skips a hook until `hooks.state` in config.toml has its hash, under its place in hooks.json."""

import json
import re
from hashlib import sha256
from pathlib import Path
from typing import Any

import tomlkit

from stoplog.hooks import json_edits
from stoplog.hooks.codex import toml_files
from stoplog.hooks.setup import SettingsEdit


def change(path: Path, hooks: SettingsEdit) -> SettingsEdit:
    """Trusts our hooks alone. Where taking ours out moves the user's own, their trust moves with them."""
    (ours_before, theirs_before), (ours, theirs) = _places(hooks.path, hooks.before), _places(hooks.path, hooks.after)
    moved: dict[str, str | None] = dict.fromkeys([*ours_before, *ours, *theirs])
    moved |= dict(zip(theirs_before, theirs, strict=True))

    def edit(settings: Any) -> None:
        state = settings.setdefault("hooks", tomlkit.table(True)).setdefault("state", tomlkit.table(True))
        wanted = {to: value for key, value in state.unwrap().items() if (to := moved.get(key, key))}
        wanted |= {key: {"trusted_hash": digest} for key, digest in ours.items()}
        for key in state.keys() - wanted.keys():
            toml_files.delete(state, key)
        for key, value in wanted.items():
            entry = state.setdefault(key, value)
            for name in entry.keys() - value.keys():
                del entry[name]
            entry.update({name: each for name, each in value.items() if entry.get(name) != each})

    return toml_files.edited(path, edit)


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
