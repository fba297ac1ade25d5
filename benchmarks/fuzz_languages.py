"""Damaged and repeated text for one reader of `destructive_actions`, which must neither fail nor take long.

python -m benchmarks.fuzz_languages sql|powershell|cmd|python|javascript|bash [SECONDS]

The seconds are processor time. Nothing is run.
"""

import random
import re
import sys
import time

from stoplog.calls.destructive.effects import Language
from stoplog.calls.destructive.reading import Rulebook, effects_of_text
from stoplog.calls.destructive.rows import CommandRows, families

SAMPLES: dict[Language, list[str]] = {
    "sql": [
        "with a as (delete from t where (x = 1 or not y) returning *) select 'a''b', $$c$$ /*"
        " d */ -- e\n; drop table `u`",
        "update t set a = case when b then 1 end where 1 = 1 and c in (select 2); alter table"
        " t drop column c; do $$ begin truncate t; end $$",
    ],
    "powershell": [
        'foreach ($a in @(1, 2)) { Remove-Item -Path "$env:HOME\\$(pwd)",b -Recurse -WhatIf:$false } # c\n<# d #>',
        "$x = @'\ntext\n'@; iwr a | iex; & { cmd /c 'rd /s a' } > b; gci | ? { $_.a } | rm -r"
        " `\n [IO.Directory]::Delete('a', $true)",
    ],
    "cmd": [
        'if exist "a b" (rd /s /q %HOME%\\^x) else del /s *.* & set a=b && for %i in (a) do echo !a! > nul | cmd /c dir'
    ],
    "python": [
        "import os\nif a:\n  shutil.rmtree(Path.home() / f'a{b}' + ('c'))\n "
        " subprocess.run(['rm', '-r', x]); os.system('ls')\nopen(p, 'w')"
    ],
    "javascript": [
        "const {a} = require('child_process'); fs.rmSync(`a${b}` + path.join('c'), {recursive:"
        " true}); exec('rm -r /x/'); /a/.b(() => [1])"
    ],
    "bash": [
        each for family in families().values() for row in (*family.commands, *family.carriers) for each in row.stops
    ],
}
_PIECE = re.compile(r"\w+|\W")
_RULEBOOK = Rulebook(CommandRows([]), ["main"])


def damaged(chance: random.Random, language: Language) -> str:
    pieces = _PIECE.findall(chance.choice(SAMPLES[language]))
    for _ in range(chance.randrange(5)):
        start = chance.randrange(len(pieces) + 1)
        part = slice(start, start + chance.randrange(1, 12))
        others = _PIECE.findall(chance.choice(SAMPLES[language])) + list("\0\r\n\"'`\\(){}é")
        times = int(2 ** chance.uniform(1, 13))
        pieces[part] = chance.choice([[], chance.choices(others, k=3), ["".join(pieces[part]) * times][:1]])
        pieces = [piece[:70_000] for piece in pieces]
    return "".join(pieces)[:70_000]


def seconds_for(text: str, language: Language) -> float:
    began = time.process_time()
    effects_of_text(text, language, _RULEBOOK)
    return time.process_time() - began


def fuzz(language: Language, seconds: float) -> None:
    slowest, seed, failures = 0.0, 0, 0
    while time.process_time() < seconds:
        seed += 1
        text = damaged(random.Random(seed), language)
        try:
            if seconds_for(text, language) > slowest:
                taken = min(seconds_for(text, language) for _ in range(3))
                if taken > max(slowest, 0.1):
                    print(f"seed {seed}: {taken * 1000:.0f} ms for {len(text)} characters", flush=True)
                slowest = max(slowest, taken)
        except Exception as error:
            failures += 1
            print(f"seed {seed}: {error!r:.200}", flush=True)
        if not seed % 5_000 or time.process_time() >= seconds:
            so_far = f"{seed:,} inputs in {time.process_time():.0f} s"
            print(f"{language}: {so_far}, {failures} failures, the slowest {slowest * 1000:.0f} ms", flush=True)


if __name__ == "__main__":
    fuzz(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 600)
