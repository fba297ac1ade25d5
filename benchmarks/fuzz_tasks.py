"""Mutated task files, scripts and SQL files, through the hook's reader. It prints each crash, and the slowest input.

python -m benchmarks.fuzz_tasks [SECONDS FOR EACH FILE]
"""

import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of_text
from stoplog.calls.destructive.rows import CommandRows
from stoplog.hooks.project_files import ProjectFiles
from tests.laptop.test_project_files import FILES

COMMANDS = {
    "package.json": "npm run again; pnpm -r zap",
    "Makefile": "make restart loop",
    "justfile": "just n",
    "Taskfile.yml": "task all",
    "mise.toml": "mise run ci",
    "bin/dev": "bin/dev reset",
    "db/reset.sql": "psql -f db/reset.sql",
}
PIECES = [*"\"'()[]{}$:;=#\\\t\n *&|-", "$(", "{{", "&a ", "*a", "/*", "$$", "X = $(X)$(X)\n", "\ud7ff", "\\ud800"]


def mutated(text: str, chance: random.Random) -> str:
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice((0, 1, 5, 40))
        piece = chance.choice((chance.choice(PIECES), text[start:end], ""))
        text = text[:start] + piece * chance.choice((1, 1, 1, 2, 50, 700, 9_000)) + text[end:]
    return text[:300_000]


def fuzz(name: str, seconds: float) -> None:
    rulebook, chance = Rulebook(CommandRows(()), ()), random.Random(name)
    effects, slowest, worst, runs = effects_of_text(COMMANDS[name], "bash", rulebook), 0.0, "", 0
    with TemporaryDirectory() as folder:
        (path := Path(folder, name)).parent.mkdir(exist_ok=True)
        text, end = FILES[name], time.monotonic() + seconds
        while time.monotonic() < end:
            path.write_text(text)
            start = time.process_time()
            try:
                ProjectFiles(lambda each: str(Path(folder, each)), rulebook).effects_behind(effects)
            except Exception as error:
                print(f"{name}: {error!r} for {text[:300]!r}")
            if runs and (took := time.process_time() - start) > slowest:  # the first run loads libraries
                slowest, worst = took, text
            text, runs = mutated(FILES[name], chance), runs + 1
    print(f"{name}: {runs:,} inputs, the slowest {slowest * 1000:.0f} ms of CPU: {len(worst):,} × {worst[:300]!r}")


if __name__ == "__main__":
    for each in COMMANDS:
        fuzz(each, float(sys.argv[1]) if sys.argv[1:] else 600)
