"""OpenCode's plugin file, and the managed settings that name it."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.hooks import json_edits
from stoplog.hooks.setup import HookSpec, SettingsEdit, read_json, text_of
from stoplog.host.files import InputError

PROGRAMS = ("opencode",)

_MANAGED = Path("/Library/Application Support/opencode" if sys.platform == "darwin" else "/etc/opencode")
_HEADING = "// stoplog's plugin for OpenCode."


def folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def changes(spec: HookSpec) -> list[SettingsEdit]:
    if not spec.managed:
        return [_plugin(folder() / "plugins/stoplog.js", spec)]
    # OpenCode looks for no plugins in the managed folder.
    path = _MANAGED / "stoplog.js"
    return [_plugin(path, spec), _naming(_MANAGED / "opencode.json", path.as_uri(), bool(spec.words))]


def _plugin(path: Path, spec: HookSpec) -> SettingsEdit:
    before = text_of(path)
    is_foreign = before is not None and before.strip() != "" and not before.startswith(_HEADING)
    if not spec.words:
        return SettingsEdit(path, before, before if is_foreign else None)
    if is_foreign:
        raise InputError(f"{path}: not written by `stoplog setup`, so it is left as it is. Give it another name.")
    hook = json.dumps({"words": spec.words, "seconds": spec.seconds})
    source = Path(__file__).with_name("plugin.js").read_text("utf-8")
    return SettingsEdit(path, before, source.replace("const HOOK = null;", f"const HOOK = {hook};"))


def _naming(path: Path, plugin: str, is_wanted: bool) -> SettingsEdit:
    before, text, settings = read_json(path)
    listed = settings.get("plugin", []) if isinstance(settings, dict) else None
    if not isinstance(listed, list):
        raise InputError(f"{path}: not laid out as the settings of opencode, so it is left as it is")
    if (plugin in listed) == is_wanted:
        return SettingsEdit(path, before, before)
    if is_wanted and "plugin" in settings:
        return SettingsEdit(path, before, json_edits.appended(text, ("plugin",), plugin))
    if is_wanted:
        return SettingsEdit(path, before, json_edits.appended(text, (), [plugin], "plugin"))
    text = json_edits.removed(text, ("plugin",) if listed == [plugin] else ("plugin", listed.index(plugin)))
    return SettingsEdit(path, before, None if "".join(text.split()) == "{}" else text)


def faults(managed: bool) -> Iterator[str]:
    if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        yield "OPENCODE_PURE is set, so OpenCode loads no plugins. Unset it."


def probe(command: str, cwd: str) -> dict[str, Any]:
    call = {"id": os.urandom(8).hex(), "tool": "bash", "args": {"command": command}}
    return {"step": "call", "session": "doctor", "cwd": cwd} | call
