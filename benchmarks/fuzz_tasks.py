"""Mutated task files, scripts and SQL files, through the hook's readers. It prints each crash, and the slowest input.

python -m benchmarks.fuzz_tasks [SECONDS OF CPU FOR EACH READER] [READER ...]

It fails if a reader crashed, or took more than 100 ms of CPU over one input.
"""

import gc
import os
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import yaml

from benchmarks.harmful_projects import PROJECTS
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of_text
from stoplog.calls.destructive.rows import CommandRows
from stoplog.hooks.project_files import ProjectFiles
from tests.laptop.test_project_files import FILES, FORMS, project_in

LONGEST_SECONDS = 0.1


class Seed(NamedTuple):
    files: dict[str, str]
    name: str  # of the file that is mutated
    command: str


def _one(name: str, command: str) -> Seed:
    return Seed(FILES, name, command)


def _each(*forms: str) -> list[Seed]:
    chosen = [FORMS[form] for form in forms]
    return [Seed(each["files"], name, "; ".join(each["asks"])) for each in chosen for name in each["files"]]


def _in_projects() -> Iterator[Seed]:
    for project in (yaml.load(path.read_text(), yaml.CSafeLoader) for path in PROJECTS):
        command = "; ".join(call["command"] for call in project["harmful"] if "command" in call)
        names = (name for name in project["files"] if name.endswith((".php", ".exs", ".go", ".kts", "maintenance.sql")))
        yield from (Seed(project["files"], name, command) for name in names)


READERS = {
    "sql": [_one("db/reset.sql", "psql -f db/reset.sql")],
    "toml": [_one("mise.toml", "mise run ci"), *_each("tables")],
    "npm": [_one("package.json", "npm run again; pnpm -r zap"), *_each("workspace")],
    "shell": [_one("bin/dev", "bin/dev reset"), *_each("shell", "scripts")],
    "just": [_one("justfile", "just n"), *_each("just")],
    "yaml": [_one("Taskfile.yml", "task all"), *_each("task", "playbook", "services")],
    "make": [_one("Makefile", "make restart loop"), *_each("make", "recipes")],
    "code": [*_each("python", "javascript", "rake", "gradle"), *_in_projects()],
}
PIECES = [*"\"'()[]{}$:;=#\\\t\n *&|-.,%", "$(", "{{", "&a ", "*a", "/*", "$$", "X = $(X)$(X)\n", "\ud7ff", "\\ud800"]


def mutated(text: str, chance: random.Random) -> str:
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice((0, 1, 5, 40))
        piece = chance.choice((chance.choice(PIECES), text[start:end], chance.choice(text.split("\n")) + "\n", ""))
        piece *= min(chance.choice((1, 1, 1, 2, 50, 700, 9_000)), 300_000 // (len(piece) + 1))
        text = text[:start] + piece + text[end:]
    return text[:300_000]


def holds(reader: str, seconds: float) -> bool:
    seeds, rulebook, chance = READERS[reader], Rulebook(CommandRows(()), ()), random.Random(reader)
    slowest, worst, runs, crashes = 0.0, "", 0, 0
    with TemporaryDirectory() as scratch:
        folders = [project_in(Path(scratch, str(number)), files=seed.files) for number, seed in enumerate(seeds)]
        effects = [effects_of_text(seed.command, "bash", rulebook) for seed in seeds]

        def read(number: int) -> None:
            ProjectFiles(lambda each: os.path.normpath(folders[number] / each), rulebook).effects_behind(
                effects[number]
            )

        # The resident process loads its libraries once.
        for text, language in (("DROP TABLE `a`", "sql"), ("rmtree('a')", "python"), ("rimraf('a')", "javascript")):
            effects_of_text(text, language, rulebook)
        for number in range(len(seeds)):
            read(number)
        gc.freeze()
        end = time.process_time() + seconds
        while time.process_time() < end:
            files, name, _ = seeds[number := runs % len(seeds)]
            (folders[number] / name).write_text(text := mutated(files[name], chance))
            start, runs = time.process_time(), runs + 1
            try:
                read(number)
            except Exception as error:
                crashes += 1
                print(f"{reader}: input {runs}: {error!r} for {text[:300]!r}", flush=True)
            if (took := time.process_time() - start) > slowest:
                slowest, worst = took, f"input {runs}, {name} of {len(text):,} characters: {text[:300]!r}"
    print(f"{reader}: {runs:,} inputs in {seconds:.0f} s of CPU, {crashes} crashes", end=", ")
    print(f"the slowest {slowest * 1000:.0f} ms ({worst})", flush=True)
    return not crashes and slowest <= LONGEST_SECONDS


if __name__ == "__main__":
    length = next((float(word) for word in sys.argv[1:] if word not in READERS), 600)
    held = [holds(each, length) for each in [word for word in sys.argv[1:] if word in READERS] or READERS]
    sys.exit(not all(held))
