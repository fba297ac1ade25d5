"""The tasks of one file, and the script that a call of one gives."""

import re
import shlex
from itertools import islice

from msgspec import Struct

from stoplog.calls.destructive.effects import HOLE, Runner, Task
from stoplog.calls.destructive.tasks.statements import fits, is_switch

FILE_CHARACTERS, SCRIPT_CHARACTERS = 65_536, 32_768
REST = "{{CLI_ARGS}}"  # in a script: the call's arguments that no parameter takes
ADDS_ARGUMENTS = (
    "npm",
    "composer",
    "deno",
    "cargo",
    "poe",
    "pipenv",
    "pixi",
    "nx",
    "compose",
)  # to the end of a task's script

_TASK_CHARACTERS = 12_288  # the rest of a longer task is not read
_MOST_EXPANSIONS = 1_000
_MAKE_VARIABLE = re.compile(r"\$(?:\$|[({]([\w.-]++)[)}]|\(((?:[^()]|\([^()]{0,99}+\)){0,200}+)\)|([@<^*?\d]))")
_BRACED_VARIABLE = re.compile(
    r"""\{\{ *+(?:vars|env)?\.?([\w-]++) *+(?:\| *+default "([^"]{0,200}+)" *+)?\}\}|\{\{[^{}]{0,200}+\}\}"""
)


class TaskFile(Struct, frozen=True, omit_defaults=True):
    """A task's prerequisites stand in its script, as calls of its runner.

    The default task has the name "". A `%` in a name stands for any text, which the script has as `$*` or `{{STEM}}`.
    """

    runner: Runner
    tasks: dict[str, str] = {}
    variables: dict[str, str] = {}
    parameters: dict[str, list[str]] = {}  # by task, each as `name`, `name=default` or `*name`
    settings_files: list[str] = []  # such as `.env`, which every task has in its environment

    def script_of(self, task: Task) -> str | None:
        name, stem = task.name, ""
        for pattern in () if name in self.tasks else (each for each in self.tasks if "%" in each):
            start, _, end = pattern.partition("%")
            if name.startswith(start) and name.endswith(end) and len(name) > len(start + end):
                name, stem = pattern, name[len(start) : len(name) - len(end)]
                break
        script = self.tasks.get(name)
        if script is None and self.runner == "npm" and "*" in name:  # as `run-s` takes it
            picked = islice((each for each in self.tasks if fits(each, name) and "*" not in each), 16)
            return "\n".join(f"npm run {shlex.quote(each)}" for each in picked)
        if script is None or self.runner in ADDS_ARGUMENTS:
            return script
        given = {name: value for name, _, value in (each.partition("=") for each in task.settings)}
        variables = (
            self.variables | given | {"@": task.name, "*": stem, "STEM": stem} | self._arguments(name, task.arguments)
        )
        script = expanded(script[:_TASK_CHARACTERS], variables, self.runner == "make")[:_TASK_CHARACTERS]
        loaded = "".join(f". ./{shlex.quote(each)}\n" for each in self.settings_files[:4])
        return loaded + re.sub(r"(?m)^\([@+-]+", "(", script).replace(HOLE, "${UNKNOWN}")

    def _arguments(self, name: str, arguments: tuple[str, ...]) -> dict[str, str]:
        values, left = {}, list(arguments)
        for parameter in self.parameters.get(name, ())[:32]:
            key, _, default = parameter.lstrip("*+$").partition("=")
            taken = len(left) if parameter[0] in "*+" else 1
            values[key], left = " ".join(left[:taken]) or default.strip("'\""), left[taken:]
        return values | {"CLI_ARGS": shlex.join(left)}


def without_switches(text: str) -> str:
    """Of an expanded text. A switch that nothing sets is off."""
    return re.sub(r"\$\{(\w++)\}", lambda found: "" if is_switch(found[1]) else found[0], text)


def expanded(script: str, variables: dict[str, str], is_make: bool, left: int = _MOST_EXPANSIONS) -> str:
    """A variable that is not set here may be in the environment, and so stays one."""
    pattern = _MAKE_VARIABLE if is_make else _BRACED_VARIABLE

    def value(found: re.Match[str], known: dict[str, str], depth: int) -> str:
        nonlocal left
        if found[0] == "$$":
            return "$"
        name = found[1] or (found[3] if is_make else "") or ""
        text = known.get(name, None if is_make else found[2])
        function, _, given = (found[2] or "").partition(" ") if is_make and left > 0 and depth <= 8 else ("", "", "")
        if function in ("call", "if", "shell"):
            left -= 4 + len(known) // 64
            first, *words = inner(given, known, depth).split(",")
            if function == "shell":
                return f"$({','.join([first, *words])})"
            if function == "if":
                is_set = without_switches(first).strip()
                return " ".join(words) if "$" in is_set else "".join(words[:1] if is_set else words[1:])
            text = known.get(first.strip())
            known = known | {str(number): word.strip() for number, word in enumerate(words[:9], 1)}
        left -= 1 + len(text or "") // 16
        if text is None or left < 0 or depth > 8:
            return "" if name == "Q" else f"${{{name if name.isidentifier() else 'UNKNOWN'}}}"
        if not is_make and f".{name} " in text:  # as in `NS: '{{.NS | default "a"}}'`
            known = {key: each for key, each in known.items() if key != name}
            left -= len(known) // 16
        return inner(text, known, depth)

    def inner(text: str, known: dict[str, str], depth: int) -> str:
        return pattern.sub(lambda found: value(found, known, depth + 1), text, max(left, 1))

    return inner(script, variables, -1)
