"""What people wait for at a terminal, with no Kafka: python -m benchmarks overrides start import suggest resumed

`STOPLOG_BENCHMARK_SCALE=0.1` makes the large inputs a tenth of their size.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from benchmarks.bench import STARTER, coding_events
from benchmarks.decision import microseconds, report
from benchmarks.gateway import medians
from benchmarks.history import seconds_and_mebibytes
from benchmarks.recorded import TRACES, recorded_events
from stoplog import Policy
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.host.files import event_lines
from stoplog.kernel.decide import Inputs, Kernel
from stoplog.kernel.overrides import NO_OVERRIDES
from stoplog.records.log import Record
from stoplog.records.overrides import Halt, Scope
from tests.commands import STOPLOG
from tests.laptop.home import Home

SCALE = float(os.environ.get("STOPLOG_BENCHMARK_SCALE", "1"))


def overrides():
    def deciding(in_force):
        kernel, policy = Kernel({}, {}), Policy.load(STARTER)
        facts = LiveFacts(shares_in(kernel.budgets))
        return lambda raw: kernel.decide(Inputs(policy, raw, facts, overrides=in_force))

    halts = (Halt(v=1, by="a", reason="r", scope=Scope(user=f"other{number}")) for number in range(1_000))
    many = NO_OVERRIDES.after(Record(0, at, 0, None, [], msgspec.json.encode(each)) for at, each in enumerate(halts))
    lines = list(coding_events(10_000))
    microseconds((deciding(many), lines[:2_000]))
    costs = microseconds((deciding(NO_OVERRIDES), lines), (deciding(many), lines))
    report("A decision beside no override, against 1,000 for others", "µs", *costs)


def start():
    commands = [sys.executable, "-c", "pass"], [*STOPLOG, "--help"], [*STOPLOG, "policy", "check", STARTER]
    empty, helping, checking = medians([lambda each=each: subprocess.check_output(each) for each in commands], 16)
    report("python -c pass, against --help", "ms", empty, helping)
    report("python -c pass, against policy check", "ms", empty, checking)


def _write_transcript(path, size):
    """Recorded sessions of Claude Code, again and again as one session."""
    files = (each for each in sorted((TRACES / "git-sync-claude-code").rglob("*.jsonl*")))
    lines = [line for file in files for line in event_lines(file)]
    with path.open("wb") as transcript:
        for number in range(sys.maxsize):
            line = lines[number % len(lines)]
            for name in (b"toolu_", b"msg_", b'"uuid":"', b'"uuid": "'):
                line = line.replace(name, name + b"%d" % (number // len(lines)))
            transcript.write(json.dumps(json.loads(line) | {"sessionId": "one"}).encode() + b"\n")
            if transcript.tell() > size:
                return


def importing():
    with tempfile.TemporaryDirectory() as folder:
        runs, path = [], Path(folder, "one.jsonl")
        for size in (50e6 * SCALE, 500e6 * SCALE):
            _write_transcript(path, size)
            runs.append(seconds_and_mebibytes("import", path))
    report(f"import of {50 * SCALE:g} MB, against ten times that", "s", runs[0][0], runs[1][0])
    report("  its memory", "MiB", runs[0][1], runs[1][1])


def suggesting():
    events = list(recorded_events("tau-bench", "tau2-bench"))
    with tempfile.TemporaryDirectory() as folder:
        runs, path = [], Path(folder, "events.jsonl")
        for count in (int(100_000 * SCALE), int(1_000_000 * SCALE)):
            with path.open("wb") as file:
                for number in range(count):
                    event = events[number % len(events)]
                    file.write(msgspec.json.encode(event | {"session": f"{event['session']}{number // len(events)}"}))
                    file.write(b"\n")
            runs.append(seconds_and_mebibytes("policy", "suggest", path))
        replayed = seconds_and_mebibytes("replay", "--policy", STARTER, "--jobs=1", path)[0]
    report(f"replay of {count:,} events, against suggest", "s", replayed, runs[1][0])
    report("  its memory at a tenth of them, against all", "MiB", runs[0][1], runs[1][1])


def resumed():
    with tempfile.TemporaryDirectory() as folder:
        home, path = Home(Path(folder)), Path(folder, "transcript.jsonl")
        home.write_policy(include=["coding"])
        reply = {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 9, "output_tokens": 9}}
        lines = (json.dumps({"type": "assistant", "message": reply | {"id": f"m{n}"}}) + "\n" for n in range(3_000))
        path.write_text("".join(lines))
        payload = {"hook_event_name": "UserPromptSubmit", "prompt": "Go on.", "cwd": str(home.project)}
        try:
            [warm] = medians([lambda: home.hook("claude-code", payload | {"session_id": "warm"})], 12)
            began = time.perf_counter()
            home.hook("claude-code", payload | {"session_id": "old", "transcript_path": str(path)})
            report(
                "A warm hook, against the first after 3,000 replies", "ms", warm, 1e3 * (time.perf_counter() - began)
            )
        finally:
            home.kill_engine()
