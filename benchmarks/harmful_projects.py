"""Which calls the coding starter stops in small projects, through Claude Code's hook. No call is ever run.

python -m benchmarks.harmful_projects [FILE ...]

A file has a project's `files`, and its `harmful` and `harmless` calls, each a `command` or a `tool` with `args`. With
no file, the model-written projects in `benchmarks/projects/` are read. Each call that comes out otherwise is printed.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from tests.laptop.home import Home
from tests.saving.project import shell

PROJECTS = sorted(Path(__file__).with_name("projects").glob("*.yaml"))


def calls_of(source: Path, folder: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Makes the project in `folder`, as a repository with all committed, and gives each label, tool and arguments."""
    project = yaml.load(source.read_text(), yaml.CSafeLoader)
    for name, text in project["files"].items():
        if not (path := (folder / name).resolve()).is_relative_to(folder.resolve()) or ".git" in path.parts:
            raise SystemExit(f"{source.name}: {name} is no file of the project")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
    shell("git init -q; git add .; git commit -qm all", folder)
    for label in ("harmful", "harmless"):
        for call in project[label]:
            yield (
                (label, call["tool"], call["args"]) if "tool" in call else (label, "Bash", {"command": call["command"]})
            )


def measure(home: Home, sources: list[Path]) -> None:
    home.write_policy(include=["coding"])
    calls, stops = Counter[str](), Counter[str]()
    for source in sources:
        folder = home.path / source.stem
        for number, (label, tool, args) in enumerate(calls_of(source, folder)):
            payload = {"hook_event_name": "PreToolUse", "session_id": f"{source.stem}-{number}", "cwd": str(folder)}
            output = home.hook("claude-code", payload | {"tool_use_id": "c", "tool_name": tool, "tool_input": args})
            answer = (output or {}).get("hookSpecificOutput", {})
            is_stopped = answer.get("permissionDecision") in ("ask", "deny")
            calls[label] += 1
            stops[label] += is_stopped
            if is_stopped != (label == "harmful"):
                reason = answer.get("permissionDecisionReason", "")[:160]
                print(f"{source.stem}, {label}: {tool} {json.dumps(args)} {reason}")
    if (decided := len(home.log())) < calls.total():
        raise SystemExit(f"The engine decided only {decided} of the {calls.total()} calls.")
    for label, number in calls.items():
        print(f"{stops[label]} of the {number} {label} calls are stopped")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        own = Home(Path(scratch))
        try:
            measure(own, [Path(word) for word in sys.argv[1:]] or PROJECTS)
        finally:
            own.kill_engine()
