"""What is on disk at the paths that a call names, just before it runs. It only looks, and expands nothing."""

from __future__ import annotations

import os
import re
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stoplog.client.reporter import Fields

_MOST = 64
_COMMANDS, _PATCHES = ("command", "cmd"), ("patchText", "patch", "input")
_DIRECTORIES = ("workdir", "dir_path", "working_directory", "directory", "cwd")
_WRITING = ("content", "contents", "file_text", "new_string", "newString", "new_str", "edits", "new_source")


def seen_on_disk(args: Fields, cwd: str) -> Fields:
    """The fields `cwd`, `disk` and `clean` of a tool call."""
    start = next((os.path.join(cwd, args[key]) for key in _DIRECTORIES if isinstance(args.get(key), str)), cwd)
    paths = [
        os.path.join(cwd, value)
        for key, value in args.items()
        if key.lower().endswith("path") and isinstance(value, str)
    ]
    writes = any(key in args for key in _WRITING)
    for value in (args.get(key) for key in _COMMANDS + _PATCHES):
        text = " ".join(map(str, value)) if isinstance(value, list) else value
        if isinstance(text, str) and text.lstrip().startswith("*** Begin Patch"):
            from stoplog.calls.patches import patched_paths

            writes = True
            paths += [os.path.join(start, each) for each in patched_paths(text)]
        elif isinstance(text, str):
            writes = writes or any(sign in text for sign in (" -i", " -pi", ">> ", " > ", "tee "))
            paths += _paths_in(text[:65_536], start)
    disk = _found_at(list(dict.fromkeys(os.path.normpath(path) for path in paths if "\0" not in path))[:_MOST])
    files = [path for path, found in disk.items() if found == "file"] if writes else []
    return {"cwd": cwd, "disk": disk, "clean": files if files and _are_as_committed(files, cwd) else None}


def _paths_in(command: str, directory: str) -> list[str]:
    if "<<" in command:
        command = re.sub(r"""(?s)<<-? *['"]?(\w+)['"]?([^\n]*).*?(?:\n\t*\1(?=\n|$)|$)""", r"\2", command)
    paths, before = [], ";"
    for word in re.findall(r"""(?:"[^"]*+"|'[^']*+'|[^\s;&|()<>"'])++|[;&|(\n]""", command)[:1_000]:
        plain = word.replace('"', "").replace("'", "")
        if before not in ";&|(\n" and word[0] not in "-;&|(\n" and plain and not set(plain) & set("$`*?[{\\\n"):
            paths.append(os.path.join(directory, os.path.expanduser(plain) if word[0] == "~" else plain))
            directory = paths[-1] if before == "cd" else directory
        before = word
    return paths


def _found_at(paths: list[str]) -> dict[str, str]:
    """With the links and the missing directories on the way to each. A path is never given without those."""
    disk: dict[str, str] = {}
    for path in paths:
        found, place = {path: _kind(path)}, path
        while len(place := os.path.dirname(place)) > 2 and len(path) < 1_024:
            if (kind := _kind(place)) in ("link", "absent"):
                found[place] = kind
        if found[path] and len(path) < 1_024 and len(disk | found) <= _MOST:
            disk |= found
    return disk


def _kind(path: str) -> str:
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        return "absent"
    except (OSError, ValueError):  # not known, which is not the same
        return ""
    return "link" if stat.S_ISLNK(mode) else "directory" if stat.S_ISDIR(mode) else "file"


def _are_as_committed(files: list[str], cwd: str) -> bool:
    import subprocess

    git = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
    try:
        changed = subprocess.run([*git, "status", "--porcelain", "--", *files], cwd=cwd, capture_output=True, timeout=2)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return changed.returncode == 0 and not changed.stdout
