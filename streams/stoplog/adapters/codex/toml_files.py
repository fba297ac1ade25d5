"""Codex's TOML files are edited by lines, which keeps their comments, and then read again to prove the edit."""

import json
import tomllib
from pathlib import Path
from typing import Any

from stoplog.adapters.hooks.setup import Change, text_of
from stoplog.host.files import InputError


def settings_in(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(path) or "")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML, so it is left as it is: {error}") from None


def written(value: str | int) -> str:
    return json.dumps(value, ensure_ascii=False)


def table_opened_by(line: str) -> tuple[str, ...] | None:
    try:
        found = tomllib.loads(line) if line.lstrip().startswith("[") else None
    except ValueError:  # a line of an array or of a long string
        return None
    names: list[str] = []
    while isinstance(found, dict) and found:
        name, found = found.popitem()
        names.append(name)
    return tuple(names) or None


def lines_of(text: str | None) -> list[str]:
    """Each with its end."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def newline_of(text: str | None) -> str:
    return "\r\n" if "\r\n" in (text or "") else "\n"


def same(one: Any, other: Any) -> bool:
    """But for empty tables and lists, which set nothing."""
    return bool(_filled(one) == _filled(other))


def _filled(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: kept for key, each in value.items() if (kept := _filled(each)) not in ({}, [])}


def proven(path: Path, lines: list[str], expected: dict[str, Any]) -> Change:
    text = "".join(lines)
    try:
        if same(tomllib.loads(text), expected):
            return Change(path, text_of(path), text or None)
    except ValueError:
        pass
    raise not_editable(path)


def not_editable(path: Path) -> InputError:
    return InputError(
        f"{path}: it is left as it is, since the edit would change its other settings. "
        "Give each table of `hooks` and `features` a [header] of its own."
    )
