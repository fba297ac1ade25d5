"""Codex CLI's settings."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.hooks.codex import requirements, trust
from stoplog.hooks.codex.events import ENDINGS
from stoplog.hooks.codex.toml_files import settings_in
from stoplog.hooks.setup import HookSpec, SettingsEdit, in_json

PROGRAMS = ("codex",)

_REQUIREMENTS = Path("/etc/codex/requirements.toml")


def folder() -> Path:
    """Spelled as Codex spells it, since a hook is trusted under its file's path."""
    named = os.environ.get("CODEX_HOME")
    return Path(named).resolve() if named else Path.home() / ".codex"


def changes(spec: HookSpec) -> list[SettingsEdit]:
    ours = {"type": "command", "command": spec.command, "timeout": spec.seconds}
    # Without `onFailure`, a hook that crashes or times out lets the call through.
    handlers = dict.fromkeys(("UserPromptSubmit", "PreToolUse", "PostToolUse"), ours | {"onFailure": "block"})
    handlers |= dict.fromkeys(ENDINGS, ours)
    if spec.managed:
        return [requirements.change(_REQUIREMENTS, handlers if spec.words else {})]
    hooks = in_json(folder() / "hooks.json", spec, {name: {"hooks": [each]} for name, each in handlers.items()})
    return [hooks, trust.change(folder() / "config.toml", hooks)]


def faults(managed: bool) -> Iterator[str]:
    required = settings_in(_REQUIREMENTS)
    if not managed and required.get("allow_managed_hooks_only"):
        yield f"{_REQUIREMENTS} allows only managed hooks. Run `stoplog setup --managed` as root."
    for path in (_REQUIREMENTS, folder() / "config.toml"):
        features = settings_in(path).get("features", {})
        for name in ("hooks", "codex_hooks"):
            if isinstance(features, dict) and name in features:
                if not features[name]:
                    yield f"`features.{name}` in {path} switches every hook off. Delete that line."
                return


def probe(command: str, cwd: str) -> dict[str, Any]:
    call = {"tool_use_id": os.urandom(8).hex(), "tool_name": "Bash", "tool_input": {"command": command}}
    return {"hook_event_name": "PreToolUse", "session_id": "doctor", "cwd": cwd} | call
