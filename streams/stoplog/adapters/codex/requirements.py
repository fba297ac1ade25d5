"""Hooks in requirements.toml, which need no trust and which a user cannot switch off."""

import tomllib
from pathlib import Path
from typing import Any

from stoplog.adapters.codex import toml_files
from stoplog.adapters.hooks.setup import Change, text_of

_MARK = "  # from stoplog setup"


def change(path: Path, handlers: dict[str, dict[str, Any]]) -> Change:
    """Every line that is added has the mark, by which it is taken out again."""
    settings, text = toml_files.settings_in(path), text_of(path)
    if not handlers and _MARK not in (text or ""):
        return Change(path, text, text)
    end = _MARK + toml_files.newline_of(text)
    lines = _without_ours(toml_files.lines_of(text))
    try:
        expected = tomllib.loads("".join(lines))
        for table, key, value in (("features", "hooks", True), ("hooks", "managed_dir", str(path.parent))):
            if handlers and key not in expected.setdefault(table, {}):
                expected[table][key] = value
                if (table,) not in map(toml_files.table_opened_by, lines):
                    lines.append(f"[{table}]{end}")
                at = [*map(toml_files.table_opened_by, lines)].index((table,))
                lines.insert(at + 1, f"{key} = {toml_files.written(value)}{end}")
        for event, handler in handlers.items():
            expected["hooks"].setdefault(event, []).append({"hooks": [handler]})
            lines += [f"[[hooks.{event}]]{end}", f"[[hooks.{event}.hooks]]{end}"]
            lines += [f"{key} = {toml_files.written(value)}{end}" for key, value in handler.items()]
    except (AttributeError, TypeError, ValueError):
        raise toml_files.not_editable(path) from None
    return Change(path, text, text) if toml_files.same(expected, settings) else toml_files.proven(path, lines, expected)


def _without_ours(lines: list[str]) -> list[str]:
    """A header of ours stays, without the mark, if someone has put a setting under it."""
    kept: list[str] = []
    header: list[str] = []
    for line in lines:
        is_ours = line.rstrip().endswith(_MARK)
        if toml_files.table_opened_by(line):
            header = [line.replace(_MARK, "")] * is_ours
        elif not is_ours and line.strip()[:1] not in ("", "#"):
            kept, header = kept + header, []
        kept += [line] * (not is_ours)
    return kept
