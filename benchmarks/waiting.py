"""What people wait for, with no Kafka: python -m benchmarks overrides lookups start import suggest"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import msgspec

from benchmarks.bench import SCALE, STARTER, coding_events
from benchmarks.decision import microseconds, report
from benchmarks.gateway import medians
from benchmarks.history import seconds_and_mebibytes
from benchmarks.recorded import TRACES, recorded_events
from stoplog import Guard, Policy
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.host.files import event_lines
from stoplog.kernel.decide import Inputs, Kernel
from stoplog.kernel.overrides import NO_OVERRIDES
from stoplog.records.log import Record
from stoplog.records.overrides import Halt, Scope
from tests.commands import STOPLOG, call
from tests.judge_server import Reply, judge_server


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
    empty, helping, checking = medians([lambda each=each: subprocess.check_output(each) for each in commands], 40)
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


def lookups():
    rule = {"kind": "require", "params": {"tools": ["pay"], "that": "risk(args.account).score < 0.8"}}
    with judge_server(Reply(b'{"score": 0.1}'), keeps_connections=True) as server, httpx.Client() as http:
        url = server.base_url
        guard = Guard(Policy.from_mapping({"rules": [rule], "lookups": {"risk": {"url": url, "send": ["account"]}}}))

        def check():
            assert guard.check(call("s", "pay", account="A17")).verdict == "allow"

        sides = lambda: http.post(url, json={"account": "A17"}), check
        report("A request to a service, against a decision that makes it", "ms", *medians(sides, 1_000))
