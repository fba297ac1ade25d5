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


def seconds(home: Home, words: list[str], command: str, session: int) -> float:
    payload = json.dumps(probe(command, str(home.project)) | {"session_id": str(session)})
    began = time.perf_counter()
    subprocess.run(words, input=payload, text=True, capture_output=True, env=home.env, check=True)
    return time.perf_counter() - began


def measure(home: Home, peer: list[str]) -> None:
    home.stoplog("setup", "claude-code", "--yes")
    ours = hook_words("claude-code", ["--local"])
    commands = [json.loads(line)["command"] for line in SETS[0].read_text().splitlines()][::6]
    sides = {"stoplog": ours, "python -c pass": [sys.executable, "-c", "pass"]} | ({"the peer": peer} if peer else {})
    seconds(home, ours, "ls", 0)
    rounds = [[seconds(home, words, each, number) for words in sides.values()] for number, each in enumerate(commands)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(sides, medians, strict=True):
        print(f"{name}: {median * 1000:.0f} ms; stoplog takes {medians[0] / median:.2f} times that")
    time.sleep(3)
    resident = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{home.engine_process()}/status").read_text())[0]
    print(f"The idle engine holds {int(resident) / 1024:.0f} MiB")
    firsts = []
    for _ in range(5):
        home.kill_engine()
        firsts.append(seconds(home, ours, "git status", 0))
    print(f"The first hook after a kill: {min(firsts):.2f} to {max(firsts):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        empty = Home(Path(folder))
        try:
            measure(empty, sys.argv[1:])
        finally:
            empty.kill_engine()
