"""The shell reader's agreement with `bash -n`, its cost beside the bare parse, and its worst inputs.

    python -m benchmarks.shell_reader [agreement] [cost] [worst]

No command is run: `bash -n` only parses.
"""

import gzip
import multiprocessing
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import tree_sitter_bash
from tree_sitter import Language, Parser

from benchmarks.coding_starter import STARTER
from benchmarks.recorded import CODING, TRACES, recorded_events
from stoplog import Guard, Policy
from stoplog.calls.shell import grammar, limits
from stoplog.calls.shell.reader import read_commands
from stoplog.calls.tools import SHELL_TOOLS

ROUNDS = 5
# Every relative path passes, so that no rule can stop at its first objection.
SHELL_KINDS = """
rules:
  - {kind: blast_radius, params: {disposable: [.], discards: true}}
  - {kind: block_working_dir_changes, params: {allowed_dirs: [.]}}
  - {kind: worktree_guard, params: {allowed_root: .}}
"""

# Each is a start, a part that is repeated, and an end. `worst` tries several lengths, since the slowest input is
# often the longest that the reader does not give up on.
HOSTILE = {
    "commands": ("", "a;", ""),
    "pipeline": ("", "a|", "a"),
    "dangling pipes": ("a", "|", ""),
    "and-list": ("", "a&&", "a"),
    "background jobs": ("", "a&", ""),
    "open groups": ("", "{ ", "a"),
    "open subshells": ("", "( ", "a"),
    "stray closers": ("", "a;fi;", ""),
    "crossed groups": ("", "if a;then { a;done;(a|", "a"),
    "stray case arms": ("", "a;;a)", ""),
    "open functions": ("", "f(){ f|", "f"),
    "false arithmetic": ("", "$((a) ", ""),
    "nested false arithmetic": ("$((" * 14, "a", ") )" * 14),
    "subshells around a long word": ("(" * 150, "a", ") " * 150),
    "parentheses": ("", "(", ""),
    "brace and high code point": ("", "{\U0010ffff ", ""),
    "substitutions": ("a ", "$(a)", ""),
    "backticks": ("a ", "`a`", ""),
    "variables": ("rm -r ", "$a ", ""),
    "escapes": ("a ", "\\a", ""),
    "C escapes": ("a $'", "\\1", "'"),
    "joined lines": ("a", "\\\n", ""),
    "digits": ("a ", "1", "$a"),
    "subscripts": ("", "a[;", ""),
    "operands": ("rm -r ", "a ", ""),
    "distinct operands": ("rm -r ", " ".join(map(chr, range(0x4E00, 0xCD00))) + " ", ""),
    "options": ("rm ", "-a ", ""),
    "bundles": ("rm ", "-abcdefghijklmnopqstuvwxyz ", ""),
    "one wide bundle": ("rm -", "".join(map(chr, range(0x4E00, 0x5200))), ""),
    "redirections": ("a", ">a", ""),
    "wrappers": ("", "env ", "a"),
    "stacked evals": ("eval " * 8, "a ", ""),
    "heredocs": ("a", "<<a", "\n"),
    "heredocs that nearly end": ("a" + "<<-aaab" * 500 + "\n", "aaab\n", ""),
    "heredoc lines": ("a <<-b\n", "\n", ""),
    "shells in a pipeline": ("", "echo a|sh|", "a"),
    "find actions": ("find " + "a " * 500, "-exec a {} \\; ", ""),
    "nested finds": ("find -exec " * 9, "a ", ""),
    "find with wide bundles": ("find " + "".join(map(chr, range(0x4E00, 0x8E00))) + " -exec rm", " -{}", " +"),
    "find paths": ("find " + "a" * 20_000 + " -exec eval ", "{}", " +"),
    "xargs placeholders": ("xargs -Ia " * 8 + "eval b", "a", ""),
    "git aliases": ("git -c alias.a=a ", "-p ", "a"),
    "file modes": ("chmod ", "a+r,", " a"),
    "printf format": ("printf '", "%s", "' a|sh"),
}


def recorded_commands() -> list[str]:
    calls = (event for event in recorded_events(*CODING) if event["type"] == "tool_call")
    commands = (call.get("args", {}).get("command") for call in calls if call["tool"] in SHELL_TOOLS)
    return [command for command in commands if isinstance(command, str)]


def bash_accepts(command: str) -> bool:
    checked = subprocess.run(["bash", "-n"], input=command.encode(errors="replace"), capture_output=True, check=False)
    return checked.returncode == 0


def agreement() -> None:
    one_liners = [line for path in (TRACES / "nl2bash").iterdir() for line in _lines(path)]
    for name, commands in (("recorded", recorded_commands()), ("nl2bash", one_liners)):
        is_valid = {command: bash_accepts(command) for command in set(commands)}
        causes = {command: {each.unreadable for each in read_commands(command)} - {""} for command in is_valid}
        valid = [command for command in commands if is_valid[command]]
        invalid = sum(limits.INVALID in causes[command] for command in valid)
        others = Counter(min(causes[each]) for each in valid if causes[each] and limits.INVALID not in causes[each])
        missed = sum(not is_valid[command] and not causes[command] for command in commands)
        print(f"{name}: bash -n accepts {len(valid):,} of {len(commands):,}")
        print(f"  taken for invalid: {invalid} ({invalid / len(valid):.3%})")
        print(f"  unreadable for another cause: {others.total()} ({others.total() / len(valid):.3%})")
        for cause, number in others.most_common():
            print(f"    {number:5} {cause}")
        print(f"  rejected by bash -n and yet read: {missed}")


def _lines(path: Path) -> list[str]:
    raw = path.read_bytes()
    return (gzip.decompress(raw) if path.suffix == ".gz" else raw).decode().removesuffix("\n").split("\n")


def _seconds(function: Callable[[Any], object], inputs: list[Any]) -> float:
    start = time.process_time()
    for each in inputs:
        function(each)
    return time.process_time() - start


def cost() -> None:
    commands = recorded_commands()
    parser = Parser(Language(tree_sitter_bash.language()))
    groups = {
        "all": commands,
        "without a heredoc": [command for command in commands if "<<" not in command],
        "with a heredoc": [command for command in commands if "<<" in command],
    }
    for name, group in groups.items():
        masked = [command.encode("ascii", "replace") for command in group]  # a high code point can crash the parser
        rounds = []
        for _ in range(ROUNDS):
            grammar.kept_steps.cache_clear()
            rounds.append((_seconds(parser.parse, masked), _seconds(read_commands, group)))
        bare, read = (min(times) / len(group) * 1e6 for times in zip(*rounds, strict=True))
        print(f"{name} ({len(group):,}): bare parse {bare:.1f} µs, reader {read:.1f} µs, ratio {read / bare:.2f}")


def peak_megabytes() -> float:
    """From Linux's own count, since `getrusage` starts from the parent's peak."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def slowest(policy: Policy, commands: list[str]) -> float:
    """The most milliseconds for one decision. Each counts at its best of three, as other processes add to it."""

    def decide(command: str) -> None:
        Guard(policy).check({"session": "s", "type": "tool_call", "tool": "Bash", "args": {"command": command}})

    return max(min(_seconds(decide, [command]) for _ in range(3)) for command in commands) * 1e3


def _strain(name: str) -> tuple[float, float, float]:
    """Milliseconds under the shell kinds and under the starter, and the megabytes that the process grew by."""
    policies = Policy.parse(SHELL_KINDS), Policy.load(STARTER)
    for policy in policies:
        slowest(policy, ["ls | wc"])
    before = peak_megabytes()
    start, part, end = HOSTILE[name]
    most = (limits.CHARACTERS - len(start) - len(end)) // len(part)
    texts = list({start + part * int(most * 0.8**step) + end for step in range(20)})
    return slowest(policies[0], texts), slowest(policies[1], texts), peak_megabytes() - before


def worst() -> None:
    print(f"{'':30}{'shell kinds':>12}{'starter':>12}{'growth':>12}")
    # A process for each input, because peak memory never falls.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, (kinds, starter, megabytes) in zip(HOSTILE, pool.map(_strain, HOSTILE), strict=True):
            print(f"{name:30}{kinds:9.1f} ms{starter:9.1f} ms{megabytes:9.1f} MB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agreement, cost, worst)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
