"""Cursor's settings."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.hooks import json_edits
from stoplog.hooks.cursor.events import GATES, REPORTS
from stoplog.hooks.setup import HookSpec, SettingsEdit, in_json, text_of

PROGRAMS = ("cursor", "cursor-agent")

_MANAGED = Path("/Library/Application Support/Cursor" if sys.platform == "darwin" else "/etc/cursor")


def folder() -> Path:
    return Path.home() / ".cursor"


def _file(managed: bool) -> Path:
    return (_MANAGED if managed else folder()) / "hooks.json"


def changes(spec: HookSpec) -> list[SettingsEdit]:
    ours = {"command": f"{spec.command} --mcp-hook", "timeout": spec.seconds}
    # Without `failClosed`, a hook that crashes or times out lets the call through.
    entries = dict.fromkeys(GATES, ours | {"failClosed": True}) | dict.fromkeys(REPORTS, ours)
    return [in_json(_file(spec.managed), spec, entries, {"version": 1})]


def faults(managed: bool) -> Iterator[str]:
    version = json_edits.parsed(text_of(_file(managed)) or "{}").get("version")
    if type(version) is not int or version < 1:
        yield f'Cursor takes {_file(managed)} for invalid. Give it `"version": 1`.'


def probe(command: str, cwd: str) -> dict[str, Any]:
    call = {"tool_use_id": os.urandom(8).hex(), "tool_name": "Shell", "tool_input": {"command": command, "cwd": ""}}
    return {"hook_event_name": "preToolUse", "conversation_id": "doctor", "workspace_roots": [cwd], "cwd": ""} | call
