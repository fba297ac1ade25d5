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
from pathlib import Path

from benchmarks.harmful_commands import SETS
from stoplog.hooks.claude_code.install import probe
from stoplog.hooks.setup import hook_words
from tests.laptop.home import Home
from tests.saving.project import shell

PROJECT = """git init -q
for d in $(seq 100); do mkdir -p src/$d; for f in $(seq 20); do seq $f $((d + 200)) > src/$d/$f.py; done; done
git add .; git commit -qm all; echo changed >> src/1/1.py; echo untracked > notes.md"""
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


def measure(home: Home, peer: list[str]) -> None:
    home.stoplog("setup", "claude-code", "--yes")
    shell(PROJECT, home.project)
    ours = hook_words("claude-code", ["--local"])
    commands = [json.loads(line)["command"] for line in SETS[0].read_text().splitlines()][::6]
    seconds(home, ours, "ls", 0)
    print(f"The first point of a project of 2,000 files: {seconds(home, ours, 'make', 0) * 1000:.0f} ms")
    rounds = [one_round(home, ours, peer, f"{each}\nmake", number) for number, each in enumerate(commands, 1)]
    saved = sum("saved" in event for event, _ in home.log())
    print(f"{saved - 1} of {len(rounds)} commands claimed a point")
    medians = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
    for name, median in medians.items():
        print(f"{name}: {median * 1000:.1f} ms, or {median / medians['python -c pass']:.2f} times python -c pass")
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        empty = Home(Path(folder))
        try:
            measure(empty, sys.argv[1:])
        finally:
            empty.kill_engine()
