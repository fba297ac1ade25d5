"""Hooks in requirements.toml, which need no trust and which a user cannot switch off."""

from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Table

from stoplog.hooks.codex import toml_files
from stoplog.hooks.setup import SettingsEdit

_MARK = "from stoplog setup"  # a comment on each setting that was added, by which it is taken out again


def change(path: Path, handlers: dict[str, dict[str, Any]]) -> SettingsEdit:
    switches = {"features": ("hooks", True), "hooks": ("managed_dir", str(path.parent))}

    def edit(settings: Any) -> None:
        for event, groups in settings.get("hooks", {}).items():
            for number, group in enumerate(groups if isinstance(groups, list) else ()):
                if any("stoplog hook codex" in str(each.get("command")) for each in group.get("hooks", ())):
                    if group == {"hooks": [handlers.get(event)]}:
                        del missing[event]
                    else:
                        toml_files.delete(groups, number)
        for name, (key, value) in switches.items():
            if handlers and key not in settings.setdefault(name, tomlkit.table(True)):
                if isinstance(table := settings[name], Table) and table.is_super_table():  # it has no header yet
                    table.comment(_MARK)
                table[key] = tomlkit.item(value).comment(_MARK)
        for name, table in () if handlers else settings.body:
            if name and name.key in switches and isinstance(table, Table):
                if (key := switches[name.key][0]) in table and _is_marked(table.item(key)):
                    del table[key]
                if _is_marked(table) and all(isinstance(each, AoT | Table) for each in table.values()):
                    table.comment(toml_files.DELETED)
        for event, handler in missing.items():
            settings["hooks"].setdefault(event, tomlkit.aot()).append({"hooks": [handler]})

    missing = dict(handlers)
    return toml_files.edited(path, edit)


def _is_marked(item: Any) -> bool:
    return _MARK in item.trivia.comment
