"""A hook against the local engine, from the start of its process to its answer.

python -m benchmarks.hook [PEER_COMMAND ...]

The peer is another guard's hook for Claude Code, which gets the same payloads. No command is run.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from benchmarks.decision import report
from benchmarks.gateway import medians
from benchmarks.harmful_commands import SETS
from stoplog.hooks.claude_code.install import probe
from stoplog.hooks.setup import hook_words
from tests.laptop.home import Home
from tests.saving.project import shell

PROJECT = """git init -q
for d in $(seq %d); do mkdir -p src/$d; for f in $(seq 20); do seq $f $((d %% 100 + 200)) > src/$d/$f.py; done; done
printf 'all: lint\\n\\tpytest -q\\nlint:\\n\\truff check src\\n' > Makefile
git add .; git commit -qm all; echo changed >> src/1/1.py; echo untracked > notes.md"""
OURS = hook_words("claude-code", ["--local"])
DATA = (
    """echo data > .gitignore; mkdir data; for f in $(seq 1000); do echo $f > data/$f; done; truncate -s 10M data/*"""
)


def timed(home: Home, words: list[str], payload: dict) -> float:
    began = time.perf_counter()
    subprocess.run(words, input=json.dumps(payload), text=True, capture_output=True, env=home.env, check=True)
    return time.perf_counter() - began


def seconds(home: Home, words: list[str], command: str, session: int) -> float:
    return timed(home, words, probe(command, str(home.project)) | {"session_id": str(session)})


def one_round(home: Home, ours: list[str], peer: list[str], command: str, session: int) -> dict[str, float]:
    """A file has changed since the last round, so each point has something to copy."""
    (home.project / "notes.md").write_text(f"round {session}")
    call = probe(command, str(home.project)) | {"session_id": str(session)}
    read = call | {"tool_use_id": "r", "tool_name": "Read", "tool_input": {"file_path": f"{home.project}/notes.md"}}
    return {
        "python -c pass": timed(home, [sys.executable, "-c", "pass"], {}),
        "a read": timed(home, ours, read),
        "a command, with its save point": timed(home, ours, call),
        "after that command": timed(home, ours, call | {"hook_event_name": "PostToolUse", "tool_response": "ok"}),
    } | ({"the peer": timed(home, peer, call)} if peer else {})


def _medians_of(rounds: list[dict[str, float]]) -> dict[str, float]:
    return {name: 1_000 * statistics.median(each[name] for each in rounds) for name in rounds[0]}


def measure(home: Home, peer: list[str]) -> None:
    shell(PROJECT % 100, home.project)
    ours = OURS
    commands = [json.loads(line)["command"] for line in SETS[0].read_text().splitlines()][::6]
    seconds(home, ours, "ls", 0)
    print(f"The first point of a project of 2,000 files: {seconds(home, ours, 'make', 0) * 1000:.0f} ms")
    rounds = [one_round(home, ours, peer, f"{each}\nmake", number) for number, each in enumerate(commands, 1)]
    saved = sum("saved" in event for event, _ in home.log())
    print(f"{saved - 1} of {len(rounds)} commands claimed a point")
    took = _medians_of(rounds)
    for name in list(took)[1:]:
        report(f"python -c pass, against {name}", "ms", took["python -c pass"], took[name])
    time.sleep(3)
    resident = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{home.engine_process()}/status").read_text())[0]
    print(f"The idle engine holds {int(resident) / 1024:.0f} MiB")
    firsts = []
    for _ in range(5):
        home.kill_engine()
        firsts.append(seconds(home, ours, "git status", 0))
    print(f"The first hook after a kill: {min(firsts):.2f} to {max(firsts):.2f} s")
    shell(DATA, home.project)
    for name, cwd in (("With 10 GB of ignored data", home.project), ("In the home directory", home.path)):
        times = [timed(home, ours, probe(f"make {each}", str(cwd))) for each in range(10)]
        stored = sum(each.stat().st_size for each in home.engine.parent.glob("saved-1/*/*"))
        print(f"{name}: {min(times) * 1000:.0f} to {max(times) * 1000:.0f} ms; the store has {stored / 2**20:.1f} MiB")


@contextmanager
def guarded_home():
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        try:
            home.stoplog("setup", "claude-code", "--yes")
            yield home
        finally:
            home.kill_engine()


def main() -> None:
    with guarded_home() as home:
        measure(home, sys.argv[1:])


def large_project() -> None:
    with guarded_home() as home:
        shell(PROJECT % 1_000, home.project)
        time.sleep(2)  # or git would read again each file that is as new as its index
        status = ["git", "-C", str(home.project), "status"]
        timed(home, status, {})
        seconds(home, OURS, "ls", 0)
        print(f"The first point of a project of 20,000 files: {seconds(home, OURS, 'make', 0) * 1000:.0f} ms")
        took = _medians_of(
            [one_round(home, OURS, [], "make", n) | {"git": timed(home, status, {})} for n in range(1, 41)]
        )
        saving = took["a command, with its save point"] - took["a read"]
        report("git status, against a command's hook less a read's", "ms", took["git"], saving)
        call = probe("make", str(home.project))
        timed(home, OURS, call)
        shell("rm -r src/1 src/2 src/3 src/4 src/5", home.project)
        timed(home, OURS, call | {"hook_event_name": "PostToolUse", "tool_response": "ok"})
        undo = [sys.executable, "-m", "stoplog", "undo", "--yes"]
        began = time.perf_counter()
        subprocess.run(undo, cwd=home.project, env=home.env, capture_output=True, check=True)
        report("git status, against an undo of 100 files", "ms", took["git"], 1_000 * (time.perf_counter() - began))
        assert (home.project / "src/1/1.py").read_text().endswith("changed\n")


def resumed() -> None:
    with guarded_home() as home:
        path, reply = home.path / "transcript.jsonl", {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 9}}
        lines = (json.dumps({"type": "assistant", "message": reply | {"id": f"m{n}"}}) + "\n" for n in range(3_000))
        path.write_text("".join(lines))
        prompt, names = {"hook_event_name": "UserPromptSubmit", "prompt": "Go on.", "cwd": str(home.project)}, count()
        sides = (
            lambda: timed(home, OURS, prompt | {"session_id": "warm"}),
            lambda: timed(home, OURS, prompt | {"session_id": f"old{next(names)}", "transcript_path": str(path)}),
        )
        report("A warm hook, against the first after 3,000 replies", "ms", *medians(sides, 8))


if __name__ == "__main__":
    main()
