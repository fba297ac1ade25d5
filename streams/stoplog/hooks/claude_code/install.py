"""Claude Code's settings."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.hooks.claude_code.events import CALLS, HOOKS
from stoplog.hooks.off_switches import in_project, only_managed_hooks, settings_in, switched_on
from stoplog.hooks.setup import HookSpec, SettingsEdit, in_json

PROGRAMS = ("claude",)

_GATES = ("UserPromptSubmit", *CALLS)
_MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
_BY_DEVICE = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def changes(spec: HookSpec) -> list[SettingsEdit]:
    return [in_settings(_MANAGED / "managed-settings.json" if spec.managed else folder() / "settings.json", spec)]


def in_settings(path: Path, spec: HookSpec) -> SettingsEdit:
    # Without `onFailure`, a hook that crashes or times out lets the call through.
    ours = {"type": "command", "command": spec.command, "timeout": spec.seconds, "onFailure": "block"}
    # Older versions do not know that key, and block only on status 2. At a turn's end, that would start another.
    gate = ours | {"command": f"{spec.command} || exit 2"}
    return in_json(path, spec, {name: {"hooks": [gate if name in _GATES else ours]} for name in HOOKS})


def faults(managed: bool) -> Iterator[str]:
    company = [_MANAGED / "managed-settings.json", *sorted(_MANAGED.glob("managed-settings.d/*.json"))]
    remote = folder() / "remote-settings.json"  # its copy of what the server manages
    yield from switched_on("disableAllHooks", [*company, remote, _BY_DEVICE])
    first = next(filter(settings_in, (remote, _BY_DEVICE)), None)
    if managed and first and settings_in(first).get("managedSourcesBehavior") != "merge":
        remedy = "Put stoplog's hooks into those, or set `managedSourcesBehavior` to `merge` there."
        yield f"Your company's settings in {first} take the place of {company[0]}. {remedy}"
    if not managed:
        yield from only_managed_hooks([*company, remote, _BY_DEVICE])
        project = in_project((".claude/settings.json", ".claude/settings.local.json"))
        yield from switched_on("disableAllHooks", [folder() / "settings.json", *project])


def probe(command: str, cwd: str) -> dict[str, Any]:
    call = {"tool_use_id": os.urandom(8).hex(), "tool_name": "Bash", "tool_input": {"command": command}}
    return {"hook_event_name": "PreToolUse", "session_id": "doctor", "cwd": cwd} | call
