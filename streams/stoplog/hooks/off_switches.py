"""Finding a setting that switches a runtime's hooks off."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from stoplog.hooks import json_edits


def in_project(names: Iterable[str]) -> list[Path]:
    """Those files in the working directory, and at the top of its repository."""
    here = Path.cwd()
    top = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    return [each / name for name in names for each in dict.fromkeys((here, top))]


def switched_on(key: str, paths: Iterable[Path]) -> Iterator[str]:
    """A sentence for each JSON file that sets `key`."""
    for path in paths:
        try:
            is_on = json_edits.parsed(path.read_text("utf-8-sig", "replace")).get(key)
        except (OSError, ValueError, AttributeError, RecursionError):  # nor could the runtime read it
            continue
        if is_on:
            yield f"`{key}` in {path} switches stoplog's hook off. Take it out."
