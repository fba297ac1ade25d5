"""Gemini CLI's settings."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.hooks import json_edits
from stoplog.hooks.gemini.events import JUDGED, WATCHED
from stoplog.hooks.setup import HookSpec, SettingsEdit, in_json, text_of

PROGRAMS = ("gemini",)

_NAME = "stoplog"
_SECONDS_TO_START = 30
_MANAGED = Path("/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli")
# The system's `enabled` overrides a user's. The empty list changes nothing, and tells ours from an administrator's.
_SWITCHED_ON = {"enabled": True, "disabled": []}
# Gemini lets a call through when its hook fails, unless that prints plain text and exits with 2.
_OR_DENY = " || { echo 'stoplog gave no verdict: its hook failed or took too long. Run `stoplog doctor`.'; exit 2; }"


def folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _system_settings() -> Path:
    return Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _MANAGED / "settings.json")


def changes(spec: HookSpec) -> list[SettingsEdit]:
    ours = {"type": "command", "name": _NAME, "timeout": (spec.seconds + _SECONDS_TO_START) * 1000}
    entries = {
        name: {"hooks": [ours | {"command": spec.command + _OR_DENY * (name in JUDGED)}]} for name in JUDGED + WATCHED
    }
    if not spec.managed:
        return [in_json(folder() / "settings.json", spec, entries)]
    change = in_json(_system_settings(), spec, entries, {"hooksConfig": _SWITCHED_ON})
    left = change.after if not spec.words and change.after != change.before else None
    if left and json_edits.parsed(left).get("hooksConfig") == _SWITCHED_ON:
        return [change._replace(after=json_edits.removed(left, ("hooksConfig",)))]
    return [change]


def faults(managed: bool) -> Iterator[str]:
    """The first file that has `enabled` decides it, and `disabled` is gathered from all."""
    system, is_decided = _system_settings(), False
    defaults = Path(os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
    for path in (system, Path.cwd() / ".gemini/settings.json", folder() / "settings.json", defaults):
        try:
            switches = json_edits.parsed(text_of(path) or "{}").get("hooksConfig", {})
            is_on, is_listed = switches.get("enabled", True), _NAME in switches.get("disabled", ())
        except (ValueError, AttributeError, TypeError):
            yield f"{path} cannot be read as Gemini CLI's settings. Mend it."
            continue
        if not is_on and not is_decided:
            yield f"{path} switches all hooks off. Take `hooksConfig.enabled` out of it."
        if is_listed:
            yield f"{path} switches the hook off. Take `{_NAME}` out of its `hooksConfig.disabled`."
        is_decided |= "enabled" in switches


def probe(command: str, cwd: str) -> dict[str, Any]:
    call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
    return {"hook_event_name": "BeforeTool", "session_id": "doctor", "cwd": cwd} | call
