"""Finding a setting that switches a runtime's hooks off."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from stoplog.hooks import json_edits


def in_project(names: Iterable[str]) -> list[Path]:
    """Those files in the working directory, and at the top of its repository."""
    here = Path.cwd()
    top = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    return [each / name for name in names for each in dict.fromkeys((here, top))]


def settings_in(path: Path) -> dict[str, Any]:
    try:
        return dict(json_edits.parsed(path.read_text("utf-8-sig", "replace")))
    except (OSError, ValueError, TypeError, RecursionError):  # nor could the runtime read it
        return {}


def switched_on(key: str, paths: Iterable[Path]) -> Iterator[str]:
    """A sentence for each JSON file that sets `key`, or lists `hooks` under it."""
    for path in paths:
        value = settings_in(path).get(key)
        if "hooks" in value if isinstance(value, list) else value:
            yield f"`{key}` in {path} switches stoplog's hook off. Take it out."
