"""Reading, from the disk, the tasks, scripts and SQL files that a call would run."""

import codecs
import glob
import json
import os
import re
import shlex
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain, islice

from stoplog.calls.destructive import places
from stoplog.calls.destructive.effects import Effect, Run, Task
from stoplog.calls.destructive.project import ProjectReader
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.scripts import language_of
from stoplog.calls.destructive.tasks.calls import IN_WORKSPACE
from stoplog.calls.destructive.tasks.files import task_file
from stoplog.calls.destructive.tasks.playbooks import script_of_playbook
from stoplog.calls.destructive.tasks.programs import script_of_program
from stoplog.calls.destructive.tasks.sources import SOURCES, patterns_of, script_of_source
from stoplog.calls.destructive.tasks.task_file import FILE_CHARACTERS, SCRIPT_CHARACTERS, TaskFile

_SQL_BYTES, _SQL_KEPT, _MOST_PACKAGES, _MOST_CARRIED = 262_144, 4_000, 60, 65_536
_MOST_PARSED, _MOST_SQL_PIECES = 196_608, 10_000  # characters of task files and tasks; statements, strings and comments
_SQL_PIECES = re.compile(
    r"--[^\n]*+|/\*.*?(?:\*/|\Z)|^\\[^\n]*+|'[^']*+'?|\$\$.*?(?:\$\$|\Z)", re.DOTALL | re.MULTILINE
)
_MAY_LOSE = re.compile(
    r"(?i)(?:drop|truncate|delete|update|alter\b.{0,300}\bdrop|create\s+(?:temp\w*|or\s+replace\s+table))\b", re.DOTALL
)
_CODE_COST, _MOST_SOURCES = 6, 200  # a character of code counts as this many; files that are searched for a task
_INSTALLED = re.compile(r"/(?:node_modules|\.?venv|site-packages|vendor/bin)/|^/(?:usr/)?s?bin/")
_MOST_SQL_FILES = 16
_SQL_INCLUDE = re.compile(r"(?m)^(\\ir?|\.read|source|SOURCE) ([\w./-]{1,200}\.sql)")
_LISTED_FOLDER = re.compile(r"""(?m)^ *- *['"]?([\w./*-]+)""")


class ProjectFiles:
    """For one call. `scripts` is what its event gains."""

    def __init__(self, absolute: Callable[[str], str], rulebook: Rulebook) -> None:
        self.scripts: dict[str, str] = {}
        self._files: dict[tuple[object, ...], TaskFile | None] = {}
        self._packages: dict[str, dict[str, object]] = {}
        self._absolute, self._left = absolute, _MOST_PARSED
        self._reader = ProjectReader(self._script_at, self._task_at, absolute, rulebook)

    def effects_behind(self, effects: list[Effect]) -> list[Effect]:
        return [found for each in effects if isinstance(each, Run | Task) for found in self._reader.effects_in(each)]

    def _carried(self, key: str, text: str) -> str:
        """What one call runs twice, with other arguments, is carried as both texts."""
        text, before = text.encode(errors="replace").decode(), self.scripts.get(key, "")
        room = min(SCRIPT_CHARACTERS - len(before), _MOST_CARRIED - sum(map(len, self.scripts.values())))
        if text not in before and len(text) <= room:
            self.scripts[key] = f"{before}\n{text}" if before else text
        return self.scripts.get(key, "")

    def _parsed_text(self, path: str) -> str | None:
        text = _text_of(path) if self._left >= 0 else None
        self._left -= len(text or "")
        return text

    def _package(self, folder: str) -> dict[str, object]:
        if folder not in self._packages:
            text = (_text_of(f"{folder}/package.json") if self._left >= 0 else None) or "{}"
            self._packages[folder] = {}
            self._left -= len(text) // 8
            with suppress(ValueError, TypeError, RecursionError):
                self._packages[folder] = dict(json.loads(text))
        self._left -= 100
        return self._packages[folder]

    def _script_at(self, path: str, run: Run) -> str | None:
        if self._left < 0 or path in places.listed("startup_files") or _INSTALLED.search(path):
            return None
        if run.language == "sql":
            return self._carried(path, self._sql_at(path, self._absolute(run.directory)))
        text = _text_of(path, SCRIPT_CHARACTERS + 1) or ""
        if not text or (run.language or language_of(path, text)) in ("bash", "powershell", "cmd"):
            return self._carried(path, text)
        self._left -= _CODE_COST * len(text)
        is_playbook = path.endswith((".yml", ".yaml"))
        script = script_of_playbook(text) if is_playbook else script_of_program(path, text, run.arguments, run.settings)
        return self._carried(path, script and f"#!/bin/sh\n{script}")

    def _sql_at(self, path: str, directory: str) -> str:
        """Of a file, or of those that a glob picks, with the files that they include."""
        is_glob = path.count("*") == 1 and path.isprintable()
        paths = sorted(islice(glob.iglob(path), _MOST_SQL_FILES)) if is_glob else [path]
        found = []
        for each in islice(paths, _MOST_SQL_FILES):  # grows as includes are found
            text = (_text_of(each, _SQL_BYTES) if self._left >= 0 else None) or ""
            self._left -= 200 + len(text)
            for included in islice(_SQL_INCLUDE.finditer(text), _MOST_SQL_FILES):
                other = os.path.join(os.path.dirname(each) if included[1] == "\\ir" else directory, included[2])
                paths += [other] * (other not in paths)
            found.append(_statements_that_may_lose(text))
        kept = ";\n".join(filter(None, found))
        return kept if len(kept) <= _SQL_KEPT else kept[:_SQL_KEPT].rpartition(";")[0]

    def _sources(self, path: str, task: Task) -> Iterator[tuple[str, str]]:
        """The runner's own file, and the others that may define the task, if they hold the end of its name."""
        root = path.removesuffix("/bin/console") if task.runner == "console" else os.path.dirname(path)
        others = (
            f"{root}/{each}" for pattern in patterns_of(task) for each in sorted(glob.iglob(pattern, root_dir=root))
        )
        word = _bare(re.split(r"[:.]", task.name.partition("[")[0])[-1])
        for each in islice(chain([path], others), _MOST_SOURCES):
            text = _text_of(each, SCRIPT_CHARACTERS + 1) if self._left >= 0 else None
            self._left -= 200
            if text and word in _bare(each + text):
                self._left -= _CODE_COST * len(text)
                yield each, text

    def _task_at(self, path: str, task: Task) -> str | None:
        if self._left < 0:
            return ""
        if task.runner in SOURCES:
            is_there = os.path.isfile(path)
            return (
                self._carried(f"{path}#{task.name}", script_of_source(task, self._sources(path, task)))
                if is_there
                else None
            )
        settings = tuple(sorted(set(task.settings))) if task.runner == "make" else ()  # which choose its branches
        if (key := (path, task.runner, settings)) not in self._files:
            text = self._parsed_text(path)
            self._files[key] = (
                None if text is None else task_file(task.runner, path, text, self._parsed_text, task.settings)
            )
        if (file := self._files[key]) is None:
            return None
        name, _, packages = task.name.partition(IN_WORKSPACE)
        if not packages:
            script = file.script_of(task) or ""
            self._left -= 4 * (len(script) + len(file.tasks.get(name, "")))
            return self._carried(f"{path}#{name}", script)
        if (folders := _workspace(os.path.dirname(path), name, packages, self._package)) is None:
            return None
        lines = (f"npm --prefix {shlex.quote(folder)} run {shlex.quote(name)} --" for folder in folders)
        return self._carried(f"{path}#{task.name}", "\n".join(lines))


def _bare(text: str) -> str:
    return text.lower().replace("-", "").replace("_", "")


def _text_of(path: str, most: int = FILE_CHARACTERS + 1) -> str | None:
    """Never of a pipe, a device, or a file of credentials."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode) or any(map(places.is_credential, (path, os.path.realpath(path)))):
            return None
        with open(path, "rb") as file:
            raw = file.read(most)
    except (OSError, ValueError):
        return None
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    return None if "\0" in text or (len(raw) == most != _SQL_BYTES) else text.replace("\r\n", "\n").replace("\r", "\n")


def _statements_that_may_lose(text: str) -> str:
    """Without comments or the values of strings, so that a dump's data stays out of the log."""
    pieces = list(islice(_SQL_PIECES.finditer(text), _MOST_SQL_PIECES + 1))
    is_cut = len(text) > _SQL_BYTES // 2 or len(pieces) > _MOST_SQL_PIECES  # a long file may have been
    text = text[: pieces[-1].start()] if len(pieces) > _MOST_SQL_PIECES else text
    bare = _SQL_PIECES.sub(lambda found: "''" if found[0][0] in "'$" else " ", text)
    statements = bare.split(";")[: -1 if is_cut else None][:_MOST_SQL_PIECES]
    found = dict.fromkeys(each for each in map(str.strip, statements) if len(each) < 1_000 and _MAY_LOSE.match(each))
    return ";\n".join(found)


def _workspace(root: str, task: str, wanted: str, package_in: Callable[[str], dict[str, object]]) -> list[str] | None:
    """The folders of the packages that are wanted and have the task. None if this is no workspace's root."""
    listed = package_in(root).get("workspaces") or _LISTED_FOLDER.findall(_text_of(f"{root}/pnpm-workspace.yaml") or "")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    if not listed or not isinstance(listed, list):
        return None
    patterns = (each for each in listed[:16] if isinstance(each, str) and each.count("*") < 3 and each.isprintable())
    folders = (folder for each in patterns for folder in glob.iglob(each.replace("**", "*"), root_dir=root))
    wanted, found = wanted.removesuffix("...").removeprefix("./").rstrip("/"), []
    for folder in map(os.path.normpath, islice(folders, _MOST_PACKAGES)):
        package = package_in(f"{root}/{folder}")
        name, scripts = str(package.get("name")), package.get("scripts")
        is_wanted = any(fnmatchcase(each, wanted) for each in (folder, name, name.rpartition("/")[2]))
        found += [folder] * (is_wanted and isinstance(scripts, dict) and task in scripts)
    return found
