"""The tasks of files in JSON, YAML, TOML and INI."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from posixpath import dirname, join
from typing import Any

import yaml

from stoplog.calls.destructive.tasks.task_file import FILE_CHARACTERS, REST, SCRIPT_CHARACTERS, TaskFile

_MOST_TASKS, _MOST_NODES, _MOST_ALIASES = 500, 4_000, 50
_MOST_NESTING = 32  # deeper YAML overflows the parser's own stack
_JSON_PAIR = re.compile(r'"([^"\\\n]{1,100})"\s{0,9}:\s{0,9}("(?:[^"\\\n]|\\.){0,2000}+")')
_TOX_COMMANDS = re.compile(r"\ncommands\w{0,5} ?=(.*+(?:\n[ \t].*+)*+)")
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}+"|'[^'\n]{0,99}+')[ \t]*+){12}""")
# By runner, where its tasks are, and how it calls one. Python's runners all keep theirs in `pyproject.toml`.
_PLACES = {
    "mise": (("tasks",), "mise run"),
    "cargo": (("alias", "tasks"), "cargo make"),
    "pixi": (("tasks", "tool.pixi.tasks"), "pixi run"),
    "pipenv": (("scripts",), "pipenv run"),
    "poe": (
        (
            "tool.poe.tasks",
            "tool.pdm.scripts",
            "tool.rye.scripts",
            "tool.taskipy.tasks",
            "tool.hatch.envs.default.scripts",
        ),
        "poe",
    ),
}
_NEEDS = ("deps", "depends", "depends_post", "depends-on", "dependencies", "sequence", "ref", "chain")
_STEPS = ("cmds", "cmd", "run", "shell", "script", "file", "composite")


def _listed(value: Any) -> list[Any]:
    return value[:100] if type(value) is list else [] if value is None else [value]


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    return islice(value.items() if type(value) is dict else (), _MOST_TASKS)


def read_json(file: TaskFile, text: str) -> None:
    """Of npm, Composer, Deno and Nx."""
    try:
        scripts = json.loads(text).get({"deno": "tasks", "nx": "targets"}.get(file.runner, "scripts"), {})
    except ValueError:
        scripts = {name: json.loads(script) for name, script in _JSON_PAIR.findall(text)[:_MOST_TASKS]}
    call = "deno task" if file.runner == "deno" else f"{file.runner} run"
    for name, script in _entries(scripts):
        needed = [when + name for when in ("pre", "post") if when + name in scripts]
        if type(script) is dict:
            needed, options = _listed(script.get("dependencies")), script.get("options") or script
            script = options.get("command") or options.get("commands") or script.get("command")
        lines = [each for each in _listed(script) if type(each) is str]
        if file.runner == "composer":
            lines = [re.sub(r"^@(?!php |composer )", "composer run ", each).removeprefix("@") for each in lines]
        # Its own script comes last, since a call's arguments are added to the end.
        file.tasks[name] = "\n".join([f"{call} {shlex.quote(each)}" for each in needed] + lines)


def modest_yaml(text: str) -> Any:
    """None if it is past a limit, or does not parse."""
    depth = aliases = 0
    with suppress(yaml.YAMLError, ValueError):
        for number, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > _MOST_NESTING or aliases > _MOST_ALIASES or number > _MOST_NODES:
                return None
        return yaml.load(text, yaml.CBaseLoader)
    return None


def read_taskfile(file: TaskFile, path: str, text: str) -> None:
    whole = modest_yaml(text) if len(text) <= SCRIPT_CHARACTERS else None
    if type(whole) is not dict:
        return
    file.settings_files.extend(each for each in _listed(whole.get("dotenv")) if type(each) is str)
    for space, other in _entries(whole.get("includes")):
        other = other.get("taskfile") if type(other) is dict else other
        if type(other) is str:
            option = "-t" if other.endswith((".yml", ".yaml")) else "-d"
            call = f"task {option} {shlex.quote(join(dirname(path), other[:200]))}"
            file.tasks[space], file.tasks[f"{space}:%"] = call, f"{call} {{{{STEM}}}} -- {REST}"
    _read_tasks(file, whole, whole.get("tasks"), f"task -t {shlex.quote(path)}")


def read_services(file: TaskFile, text: str) -> None:
    """Of Docker Compose: what each service's container starts with."""
    whole = modest_yaml(text) if len(text) <= SCRIPT_CHARACTERS else None
    for name, service in islice(_entries(whole and whole.get("services")), 64):
        parts = [service.get(key) for key in ("entrypoint", "command") if key in service]
        line = " ".join(each if type(each) is str else shlex.join(word[:2_000] for word in each[:32]) for each in parts)
        file.tasks[name] = line[:4_000].replace("$$", "$")


def read_tox(file: TaskFile, text: str) -> None:
    for section in text.split("\n[testenv:")[1:64]:
        name, _, rest = section.partition("\n[")[0].partition("]")
        file.tasks[name] = "\n".join(_TOX_COMMANDS.findall(rest)[:4])


def read_toml(file: TaskFile, text: str) -> None:
    """The parser's work grows with the square of a dotted key's length."""
    if len(text) > SCRIPT_CHARACTERS or sum(map(text.count, "\n,=[\\")) > _MOST_NODES or _LONG_KEY.search(text):
        return
    whole, (places, call) = tomllib.loads(text), _PLACES[file.runner]
    for place in places:
        tasks: Any = whole
        for key in place.split("."):
            tasks = tasks.get(key, {})
        for name, task in list(_entries(tasks)):
            if place == "alias":
                tasks[name] = f"cargo {task if type(task) is str else shlex.join(task)}"
            elif type(task) is list and place == "tool.poe.tasks":
                tasks[name] = {"sequence": task}
        _read_tasks(file, whole, tasks, call)


def _read_tasks(file: TaskFile, whole: dict[str, Any], tasks: Any, call: str) -> None:
    left = FILE_CHARACTERS
    file.variables.update({key: value for key, value in _entries(whole.get("vars")) if type(value) is str})
    for name, task in _entries(tasks):
        task = task if type(task) is dict else {"run": task}
        own = [f"{key}={value}" for key, value in islice(_entries(task.get("vars")), 16) if type(value) is str]
        lines: list[str] = []
        for step in _steps(task, call):
            left -= 50 + len(step)
            if left < 0:
                return
            # A bare name in a list of steps is another task, under all but Task.
            lines.append(f"{call} {step}" if file.runner == "poe" and step in tasks and step != name else step)
        ending = f" {REST}" if file.runner == "mise" else ""
        lines = [f"({each}\n)" for each in lines[:-1]] + [each.rstrip() + ending for each in lines[-1:]]
        folder = task.get("dir") or task.get("cwd")
        script = "\n".join([f"cd {folder[:200]}", *lines] if type(folder) is str else lines)
        for each in (name, *_listed(task.get("aliases") or task.get("alias"))[:4], *[""] * (name == "default")):
            if type(each) is str:
                file.tasks[each.replace("*", "%")] = script
        for key, _, value in (each.partition("=") for each in own):
            file.variables.setdefault(key, value)


def _steps(task: dict[str, Any], call: str) -> Iterator[str]:
    needed = [each if type(each) is dict else {"task": each} for key in _NEEDS for each in _listed(task.get(key))]
    steps = [*needed, *(each for key in _STEPS for each in _listed(task.get(key)))]
    if type(command := task.get("command")) is str:
        steps.append(shlex.join([command, *(each for each in _listed(task.get("args")) if type(each) is str)]))
    for step in steps:
        if type(step) is dict and type(other := step.get("task") or step.get("ref")) is str:
            given = [f"{key}={value}" for key, value in islice(_entries(step.get("vars")), 16) if type(value) is str]
            yield f"{call} {other.lstrip(':')} {shlex.join(given)}"
        elif (
            type(text := step.get("cmd") or step.get("shell") or step.get("defer") if type(step) is dict else step)
            is str
        ):
            yield text
