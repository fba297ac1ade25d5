"""An Ansible playbook, as the shell script of what its own tasks run or remove on its hosts."""

import re
import shlex
from collections.abc import Iterator
from itertools import islice
from typing import Any

from stoplog.calls.destructive.tasks.programs import UNKNOWN_VALUE
from stoplog.calls.destructive.tasks.tables import modest_yaml

_HOLDS_TASKS = ("pre_tasks", "tasks", "post_tasks", "block")
_MOST_TASKS = 300


def script_of_playbook(text: str) -> str:
    steps = [modest_yaml(text)]
    for step in islice(steps, _MOST_TASKS):  # grows as tasks are found
        steps += filter(
            None, step[:100] if type(step) is list else map(step.get, _HOLDS_TASKS) if type(step) is dict else ()
        )
    lines = (line for step in steps[:_MOST_TASKS] if type(step) is dict for line in _commands(step))
    filled = (re.sub(r"\{\{[^{}]{0,99}+\}\}", UNKNOWN_VALUE, line[:1_000]) for line in islice(lines, 60))
    return "\n".join(f"ssh host {shlex.quote(line)}" for line in filled)


def _commands(task: dict[str, Any]) -> Iterator[str]:
    for key, given in islice(task.items(), 16):
        module = key.rpartition(".")[2]
        options = dict(re.findall(r"(\w{1,20})=(\S+)", given[:500])) if type(given) is str else given
        if module in ("shell", "command", "raw"):
            yield from (each for each in [given.get("cmd") if type(given) is dict else given] if type(each) is str)
        elif type(options) is dict and options.get("state") == "absent":
            path = options.get("path") or options.get("dest")
            if module == "file" and type(path) is str and "." not in path.rpartition("/")[2]:
                yield f'rm -rf "{path}"'
            elif module.endswith("_db"):
                yield "psql -c 'DROP DATABASE unknown'"
