"""Feeds the shell reader and the rules on it random text, and reports every failure and the slowest input.

    python -m benchmarks.fuzz_shell [SECONDS] [SEED]

A third of the time goes to each of: runs of bash's tokens, damaged recorded commands, and a short run repeated up to
the size limit. No command is run.
"""

import faulthandler
import random
import sys
import time
import traceback
from collections import Counter

from benchmarks.shell_reader import SHELL_KINDS, peak_megabytes, recorded_commands, slowest
from stoplog import Guard, Policy
from stoplog.calls.shell import limits
from stoplog.calls.shell.reader import read_commands

_VISIBLE = r"""
    ; & && || | |& ;; ;& ( ) (( )) { } [[ ]] [ ] ! # = += , * ? ~ ' " ` \ $ $( $(( ${ $[ $' $" <( >( ${a:- $a \x7 \U \c
    < > >> << <<- <<< <> >& <& &> >| 2 {a}> E 'E' if then elif else fi while until do done for select in case esac
    function f() f a a= a=( a[ coproc time sudo env -S xargs -I -i {} timeout flock command eval trap watch su sh bash
    -c source . echo printf %s find -exec \; + -delete rm -rf -- - --a= git -C alias.a= push worktree add gh api cd curl
    http://a/b/c python awk dd of= /dev/sda chmod a+rwx sed rsync cp -t .. / $(a) "$a" `a` 'a' a|b {a,b} (a) <<E
"""
TOKENS = [*_VISIBLE.split(), "\n", "\nE\n", "\\\n", "\t", "\r", "\0", "\x1c", "\xa0", "é", "\U0010ffff", "\ud800"]
POLICY = Policy.parse(SHELL_KINDS + "  - {kind: github_policy, params: {read_all: false}}")


def tokens(rng: random.Random, most: int) -> str:
    return "".join(rng.choice(TOKENS) + rng.choice(("", " ", " ")) for _ in range(rng.randint(1, most)))


def damaged(rng: random.Random, command: str) -> str:
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(command))
        command = command[:at] + rng.choice(("", tokens(rng, 2))) + command[at + rng.randint(0, 3) :]
    return command


def repeated(rng: random.Random) -> str:
    start, part, end = rng.choice(("", tokens(rng, 3))), tokens(rng, 3), rng.choice(("", tokens(rng, 3)))
    size = rng.choice((limits.CHARACTERS, rng.randint(1_000, limits.CHARACTERS)))
    return start + part * ((size - len(start) - len(end)) // len(part)) + end


def failure(command: str) -> str | None:
    try:
        read_commands(command)
    except Exception:
        return traceback.format_exc()
    error = (
        Guard(POLICY).check({"session": "s", "type": "tool_call", "tool": "Bash", "args": {"command": command}}).error
    )
    return error.message if error and error.code == "rule_failed" else None


def main(seconds: int = 600, seed: int = 0) -> None:
    faulthandler.enable()
    rng, recorded = random.Random(seed), recorded_commands()
    makers = {
        "tokens": lambda: tokens(rng, 14),
        "damaged": lambda: damaged(rng, rng.choice(recorded)),
        "repeated": lambda: repeated(rng),
    }
    spent, tried = dict.fromkeys(makers, 0.0), Counter[str]()
    failures, worst = 0, (0.0, "")
    while sum(spent.values()) < seconds:
        name, began = min(spent, key=spent.__getitem__), time.process_time()
        command = makers[name]()
        if problem := failure(command):
            failures += 1
            print(f"{command[:300]!a}\n{problem}", flush=True)
        if (time.process_time() - began) * 1e3 > worst[0]:
            worst = max(worst, (slowest(POLICY, [command]), command))
        spent[name] += time.process_time() - began
        tried[name] += 1
    print(f"Seed {seed}, {seconds} s of processor time, {tried.total():,} inputs {dict(tried)}: {failures} failures")
    print(f"The process peaked at {peak_megabytes():.0f} MB, with the recorded commands")
    print(f"The slowest decision took {worst[0]:.0f} ms: {worst[1][:80]!a} … {worst[1][-40:]!a} ({len(worst[1]):,})")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
