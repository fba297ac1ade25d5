"""Editing Codex's TOML files, with their comments and line ends kept."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Table

from stoplog.hooks.setup import SettingsEdit, text_of
from stoplog.host.files import InputError

DELETED = "stoplog has deleted this header"  # the comment for a header that `edited` is to leave out


def settings_in(path: Path) -> Any:
    try:
        return tomlkit.parse((text_of(path) or "").replace("\r\n", "\n"))
    except (TOMLKitError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML, so it is left as it is: {error}") from None


def edited(path: Path, edit: Callable[[Any], None]) -> SettingsEdit:
    before, document = text_of(path), settings_in(path)
    settings = _filled(document.unwrap())
    try:
        edit(document)
        text = re.sub(rf"(?m)(^\n)?^.*{DELETED}\n?", "", document.as_string())
        wanted = _filled(document.unwrap())
        if _filled(tomlkit.parse(text).unwrap()) != wanted:
            raise ValueError
    except (AttributeError, TypeError, ValueError, TOMLKitError):
        raise InputError(
            f"{path} is left as it is, since the edit would change its other settings. "
            "Give each table of `hooks` and `features` a [header] of its own."
        ) from None
    if wanted == settings:
        return SettingsEdit(path, before, before)
    return SettingsEdit(path, before, (text.replace("\n", "\r\n") if "\r\n" in (before or "") else text) or None)


def delete(parent: Any, key: str | int) -> None:
    """tomlkit would take the comments above the next header too. So a table is emptied, and its header marked."""
    if isinstance(table := parent[key], Table):
        for name, value in list(table.items()):
            if isinstance(value, AoT):
                for number in range(len(value)):
                    delete(value, number)
            else:
                delete(table, name)
        table.comment(DELETED)
    else:
        del parent[key]


def _filled(value: Any) -> Any:
    """Without empty tables and lists, which set nothing."""
    if isinstance(value, list):
        return [kept for each in value if (kept := _filled(each)) not in ({}, [])]
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := _filled(each)) not in ({}, [])}
    return value
