"""Copilot CLI's settings."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.hooks.copilot import events
from stoplog.hooks.off_switches import in_project, only_managed_hooks, switched_on
from stoplog.hooks.setup import HookSpec, SettingsEdit, in_json

PROGRAMS = ("copilot",)

_MANAGED = Path("/etc/github-copilot/policy.d/stoplog.json")
_COMPANY = [
    Path("/etc/github-copilot/managed-settings.json"),
    Path("/Library/Application Support/GitHubCopilot/managed-settings.json"),
    Path("/Library/Managed Preferences/com.github.copilot.plist"),
]
_IN_REPOSITORY = [f"{at}/settings{kind}.json" for at in (".github/copilot", ".claude") for kind in ("", ".local")]
_CRASHED = "stoplog gave no verdict: its hook could not be run. Run `stoplog doctor`."


def folder() -> Path:
    return Path(events.home())


def changes(spec: HookSpec) -> list[SettingsEdit]:
    entries = {}
    for event in events.HOOKS:
        # A hook that fails stops only a call by itself. A prompt or a result would pass.
        crashed = events.stop(event, _CRASHED)
        command = spec.command + (f" || echo {shlex.quote(json.dumps(crashed))}" if crashed else "")
        entries[event] = {"type": "command", "bash": command, "timeoutSec": spec.seconds}
    return [in_json(_MANAGED if spec.managed else folder() / "hooks/stoplog.json", spec, entries, {"version": 1})]


def faults(managed: bool) -> Iterator[str]:
    if not managed:
        yield from only_managed_hooks(_COMPANY)
        own = [folder() / name for name in ("hooks/stoplog.json", "settings.json", "config.json")]
        yield from switched_on("disableAllHooks", own + in_project(_IN_REPOSITORY))


def probe(command: str, cwd: str) -> dict[str, Any]:
    return {"sessionId": "doctor", "timestamp": 0, "cwd": cwd, "toolName": "bash", "toolArgs": {"command": command}}
