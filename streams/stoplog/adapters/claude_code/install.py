"""Claude Code's settings."""

import os
import sys
from pathlib import Path
from typing import Any

from stoplog.adapters.claude_code.events import HOOKS
from stoplog.adapters.hooks.setup import Change, Wanted, in_json

PROGRAMS = ("claude",)

_MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def changes(wanted: Wanted) -> list[Change]:
    return [in_settings(_MANAGED / "managed-settings.json" if wanted.managed else folder() / "settings.json", wanted)]


def in_settings(path: Path, wanted: Wanted) -> Change:
    # Without `onFailure`, a hook that crashes or times out lets the call through.
    ours = {"type": "command", "command": wanted.command, "timeout": wanted.seconds, "onFailure": "block"}
    return in_json(path, wanted, {name: {"hooks": [ours]} for name in HOOKS})


def probe(command: str, cwd: str) -> dict[str, Any]:
    call = {"tool_use_id": os.urandom(8).hex(), "tool_name": "Bash", "tool_input": {"command": command}}
    return {"hook_event_name": "PreToolUse", "session_id": "doctor", "cwd": cwd} | call
