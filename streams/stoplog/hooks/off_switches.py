"""Finding a setting that switches a runtime's hooks off."""

import plistlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from stoplog.hooks import json_edits


def in_project(names: Iterable[str]) -> list[Path]:
    """Those files in the working directory, and at the top of its repository."""
    here = Path.cwd()
    top = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    return [each / name for name in names for each in dict.fromkeys((here, top))]


def settings_in(path: Path) -> dict[str, Any]:
    """JSON, or a property list that device management has put there."""
    try:
        if path.suffix == ".plist":
            return dict(plistlib.loads(path.read_bytes()))
        return dict(json_edits.parsed(path.read_text("utf-8-sig", "replace")))
    except (OSError, ValueError, TypeError, RecursionError, ExpatError):  # nor could the runtime read it
        return {}


def switched_on(key: str, paths: Iterable[Path], remedy: str = "Take it out.") -> Iterator[str]:
    """A sentence for each file that sets `key`, or lists `hooks` under it."""
    for path in paths:
        value = settings_in(path).get(key)
        if isinstance(value, str):  # a property list may hold JSON as text
            value = '"hooks"' in value or value.strip() == "true"
        if "hooks" in value if isinstance(value, list) else value:
            yield f"`{key}` in {path} switches stoplog's hook off. {remedy}"


def only_managed_hooks(paths: list[Path]) -> Iterator[str]:
    """Claude Code and Copilot CLI share these keys of a company's settings."""
    for key in ("strictPluginOnlyCustomization", "allowManagedHooksOnly"):
        yield from switched_on(key, paths, "Run `stoplog setup --managed` as root.")
