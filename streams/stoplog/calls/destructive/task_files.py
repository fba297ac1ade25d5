"""A project's task files, with each task as a shell script. Nothing in them is ever run."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from posixpath import basename, dirname, join
from typing import Any

import yaml
from msgspec import Struct

from stoplog.calls.destructive.effects import Runner, Write

FILE_CHARACTERS, SCRIPT_CHARACTERS = 65_536, 32_768
FILE_NAMES: dict[Runner, tuple[str, ...]] = {
    "npm": ("package.json",),
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml"),
    "mise": ("mise.toml", ".mise.toml"),
    "composer": ("composer.json",),
}

_MOST_INCLUDES, _MOST_EXPANSIONS, _MOST_NAMES, _MOST_LINES, _MOST_TASKS = 8, 1_000, 32, 3_000, 500
_TASK_CHARACTERS = 12_288  # the rest of a longer task is not read
_MOST_NODES = 4_000
_MOST_NESTING = 32  # deeper YAML overflows the parser's own stack
_JSON_PAIR = re.compile(r'"([^"\\\n]{1,100})"\s{0,9}:\s{0,9}("(?:[^"\\\n]|\\.){0,2000}+")')
_ASSIGNMENT = re.compile(r"(?:export +|override +)?([\w.-]++)[ \t]*+(:{1,3}|[?+!])?=[ \t]*(.*)")
_MAKE_RULE = re.compile(r"([^:=#]++)::?+(?!=)([^;#]*+)(?:;(.*))?")
_JUST_RULE = re.compile(r"""@?([\w-]++)((?:[^:'"]|'[^']*+'|"[^"]*+")*+):(?!=)([^#]*)""")
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}+"|'[^'\n]{0,99}+')[ \t]*+){12}""")
_INCLUDE = re.compile(r"(?:-?include|sinclude|import\??) +(.*)")
_MAKE_VARIABLE = re.compile(r"\$(?:\$|[({]([\w.-]++)[)}]|\((?:[^()]|\([^()]*+\)){0,200}+\)|[@<^*?])")
_BRACED_VARIABLE = re.compile(r"\{\{ *+(?:vars)?\.?([\w-]++) *+\}\}|\{\{[^{}]{0,200}+\}\}")


class TaskFile(Struct, frozen=True, omit_defaults=True):
    """A task's prerequisites stand in its script, as calls of its runner. The default task has the name ""."""

    runner: Runner
    tasks: dict[str, str] = {}
    variables: dict[str, str] = {}

    def script_of(self, name: str) -> str | None:
        script = self.tasks.get(name)
        if script is None or self.runner in ("npm", "composer"):
            return script
        pattern, left = _MAKE_VARIABLE if self.runner == "make" else _BRACED_VARIABLE, _MOST_EXPANSIONS

        def value(found: re.Match[str], depth: int = 0) -> str:
            nonlocal left
            if found[0] == "$$":
                return "$"
            known = name if found[0] == "$@" else self.variables.get(found[1] or "")
            left -= 1 + len(known or "") // 16
            if known is None or left < 0 or depth > 8:
                return "" if found[1] in ("Q", "CLI_ARGS") else "${UNKNOWN}"
            return pattern.sub(lambda inner: value(inner, depth + 1), known)

        expanded = pattern.sub(value, script[:_TASK_CHARACTERS], _MOST_EXPANSIONS)
        return re.sub(r"(?m)^\([@+-]+", "(", expanded[:_TASK_CHARACTERS])


def runner_of(path: str) -> Runner | None:
    name = basename(path)
    return "make" if name.endswith(".mk") else next((r for r, names in FILE_NAMES.items() if name in names), None)


def task_file(runner: Runner, path: str, text: str, included: Callable[[str], str | None]) -> TaskFile:
    """`text` may be a part of the file, as an edit gives it. What does not parse has no tasks."""
    file = TaskFile(
        runner, {}, {"MAKE": "make", "RM": "rm -f", "HOME": "$HOME", "CURDIR": "$PWD"} if runner == "make" else {}
    )
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if len(text) <= FILE_CHARACTERS:
        with suppress(ValueError, TypeError, AttributeError, RecursionError, yaml.YAMLError):
            if runner in ("make", "just"):
                _recipes(file, path, islice(_lines(path, text, included), _MOST_LINES))
            elif runner in ("npm", "composer"):
                _json_scripts(file, text)
            else:
                _tables(file, path, text)
    return file


def _listed(value: Any) -> list[Any]:
    return value[:100] if type(value) is list else [] if value is None else [value]


def _json_scripts(file: TaskFile, text: str) -> None:
    try:
        scripts = json.loads(text).get("scripts", {})
    except ValueError:
        scripts = {name: json.loads(script) for name, script in _JSON_PAIR.findall(text)[:_MOST_TASKS]}
    for name, script in islice(scripts.items(), _MOST_TASKS):
        lines = [each for each in _listed(script) if type(each) is str]
        if file.runner == "composer":
            lines = [re.sub(r"^@(?!php )", "composer run ", each).removeprefix("@") for each in lines]
        # Its own script comes last, since a call's arguments are added to the end.
        around = [f"{file.runner} run {shlex.quote(when + name)}" for when in ("pre", "post") if when + name in scripts]
        file.tasks[name] = "\n".join(around + lines)


def _lines(path: str, text: str, included: Callable[[str], str | None]) -> Iterator[str]:
    texts, seen, left = [text], {path}, FILE_CHARACTERS
    for each in texts:  # grows as includes are found
        for line in filter(None, each.replace("\r\n", "\n").replace("\\\n", " ").split("\n")):
            yield line
            for name in found[1].split()[:_MOST_INCLUDES] if (found := _INCLUDE.match(line)) else ():
                other = join(dirname(path), name.strip("'\""))
                if other not in seen and len(seen) <= _MOST_INCLUDES:
                    seen.add(other)
                    left -= len(more := included(other) or "")
                    texts += [more] * (left >= 0)


def _recipes(file: TaskFile, path: str, lines: Iterator[str]) -> None:
    """Of make and just. Each line has a shell of its own, unless the recipe is one script."""
    is_make, call = file.runner == "make", f"{file.runner} -f {shlex.quote(path)}"
    recipes: dict[str, list[str]] = {}
    names: list[str] = []
    is_one_shell, default, left = False, None, 4 * FILE_CHARACTERS
    for line in lines:
        body: list[str] = []
        if line.startswith("\t" if is_make else ("\t", " ")):
            command = line.strip()
            is_one_shell = is_one_shell or (not is_make and command.startswith("#!"))
            if command and not command.lstrip("@").startswith("#"):
                body = [command.lstrip("@") if is_one_shell else f"({command}\n)"]
        elif found := _ASSIGNMENT.match(line.strip()):
            name, how, value = found.groups()
            if name.startswith("alias"):
                continue
            value = value.partition(" #")[0].strip()
            value = value if is_make else value.strip("'\"")
            before = file.variables.get(name)
            if how != "!" and not (how == "?" and before is not None):
                file.variables[name] = (f"{before} {value}" if how == "+" and before else value)[:2_000]
        elif not is_make and (found := re.match(r"alias +([\w-]+) *:= *([\w-]+)", line)):
            recipes[found[1]] = [f"{call} {found[2]}"]
        elif (found := (_MAKE_RULE if is_make else _JUST_RULE).match(line)) and not (is_make and "=" in found[2]):
            names = [name for name in found[1].split()[:_MOST_NAMES] if not name.startswith(".")]
            is_one_shell = is_make and (is_one_shell or found[1].strip() == ".ONESHELL")
            needed = re.findall(r"[^\s|]+", found[2]) if is_make else re.findall(r"""(?<!["'\w-])[\w-]+""", found[3])
            body = [f"{call} {' '.join(needed[:_MOST_NAMES])}"] * bool(needed)
            body += [f"({found[3].strip()}\n)"] if is_make and found[3] and found[3].strip() else []
            default = default or next((name for name in names if "%" not in name), None)
        left -= len(names) * (16 + sum(map(len, body)))
        if left < 0:
            break
        for name in names if body else ():
            recipes.setdefault(name, []).extend(body)
    file.tasks.update({name: "\n".join(body) for name, body in recipes.items()})
    if default := file.variables.get(".DEFAULT_GOAL", default):
        file.tasks[""] = f"{call} {default}"


def _is_modest_yaml(text: str) -> bool:
    depth = 0
    for number, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MOST_NESTING or number > _MOST_NODES:
            return False
    return True


def _is_modest_toml(text: str) -> bool:
    """The parser's work grows with the square of a dotted key's length."""
    return sum(map(text.count, "\n,=[\\")) <= _MOST_NODES and not _LONG_KEY.search(text)


def _tables(file: TaskFile, path: str, text: str) -> None:
    """Of Task and mise."""
    is_task = file.runner == "task"
    if len(text) > SCRIPT_CHARACTERS or not (_is_modest_yaml if is_task else _is_modest_toml)(text):
        return
    whole = yaml.load(text, yaml.CBaseLoader) if is_task else tomllib.loads(text)
    call, left = f"task -t {shlex.quote(path)}" if is_task else "mise run", 2 * FILE_CHARACTERS
    file.variables.update({str(k): v for k, v in (whole.get("vars") or {}).items() if type(v) is str})
    for name, task in islice(whole.get("tasks", {}).items(), _MOST_TASKS):
        task = task if type(task) is dict else {"run": task}
        needed = [each for key in ("deps", "depends", "depends_post") for each in _listed(task.get(key))]
        steps: list[Any] = [each if type(each) is dict else {"task": each} for each in needed]
        steps += (each for key in ("cmds", "cmd", "run") for each in _listed(task.get(key)))
        lines: list[str] = []
        for step in steps:
            if type(step) is dict:
                other = step.get("task")
                step = f"{call} {other}" if type(other) is str else step.get("cmd") or step.get("defer")
            left -= 50 + (len(step) if type(step) is str else 0)
            if left < 0:
                return
            if type(step) is str:
                lines.append(f"({step}\n)")
        folder = task.get("dir")
        script = "\n".join([f"cd {folder[:200]}", *lines] if type(folder) is str else lines)
        for each in (name, *_listed(task.get("aliases") or task.get("alias"))[:4], *[""] * (name == "default")):
            if type(each) is str:
                file.tasks[each] = script


def tasks_after(write: Write, path: str, before: TaskFile | None) -> TaskFile | None:
    """What a session knows of a file's tasks once it has written this."""
    runner, kept = runner_of(path), before if write.appends else None
    if runner is None or write.text is None:
        return kept
    new = task_file(runner, path, write.text, lambda _: None)
    if kept is not None and sum(map(len, (*kept.tasks.values(), *kept.variables.values()))) < FILE_CHARACTERS:
        return TaskFile(runner, kept.tasks | new.tasks, kept.variables | new.variables)
    return new if new.tasks else kept
