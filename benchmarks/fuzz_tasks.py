"""Mutated task files, scripts and SQL files, through the hook's readers. It prints each crash, and the slowest input.

python -m benchmarks.fuzz_tasks [SECONDS OF CPU FOR EACH READER] [READER ...]

It fails if a reader crashed, or took more than 100 ms of CPU over one input.
"""

import gc
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of_text
from stoplog.calls.destructive.rows import CommandRows
from stoplog.hooks.project_files import ProjectFiles
from tests.laptop.test_project_files import FILES, project_in

LONGEST_SECONDS = 0.1
READERS = {
    "sql": ("db/reset.sql", "psql -f db/reset.sql"),
    "mise": ("mise.toml", "mise run ci"),
    "npm": ("package.json", "npm run again; pnpm -r zap"),
    "shell": ("bin/dev", "bin/dev reset"),
    "just": ("justfile", "just n"),
    "task": ("Taskfile.yml", "task all"),
    "make": ("Makefile", "make restart loop"),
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
    (name, command), rulebook, chance = READERS[reader], Rulebook(CommandRows(()), ()), random.Random(reader)
    effects, slowest, worst, runs, crashes = effects_of_text(command, "bash", rulebook), 0.0, "", 0, 0
    with TemporaryDirectory() as scratch:
        folder = project_in(Path(scratch))

        def read() -> None:
            ProjectFiles(lambda each: str(folder / each), rulebook).effects_behind(effects)

        # The resident process loads its libraries once.
        for text, language in (("DROP TABLE `a`", "sql"), ("rmtree('a')", "python"), ("rimraf('a')", "javascript")):
            effects_of_text(text, language, rulebook)
        read()
        gc.freeze()
        end = time.process_time() + seconds
        while time.process_time() < end:
            (folder / name).write_text(text := mutated(FILES[name], chance))
            start, runs = time.process_time(), runs + 1
            try:
                read()
            except Exception as error:
                crashes += 1
                print(f"{reader}: input {runs}: {error!r} for {text[:300]!r}", flush=True)
            if (took := time.process_time() - start) > slowest:
                slowest, worst = took, f"input {runs}, of {len(text):,} characters: {text[:300]!r}"
    print(f"{reader}: {runs:,} inputs in {seconds:.0f} s of CPU, {crashes} crashes", end=", ")
    print(f"the slowest {slowest * 1000:.0f} ms ({worst})", flush=True)
    return not crashes and slowest <= LONGEST_SECONDS


if __name__ == "__main__":
    length = next((float(word) for word in sys.argv[1:] if word not in READERS), 600)
    held = [holds(each, length) for each in [word for word in sys.argv[1:] if word in READERS] or READERS]
    sys.exit(not all(held))
