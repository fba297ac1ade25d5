"""`audit` and `diff` of an archive: beside parsing and hashing it, on one core and two, and their memory.

    python -m benchmarks.history

The archives hold 100,000 and a million events of the same recorded sessions, under the coding starter.
"""

import json
import os
import subprocess
import time
from hashlib import sha256
from itertools import islice

from benchmarks.bench import STARTER, await_decided, bench, coding_events, publish
from benchmarks.decision import report
from tests.commands import STOPLOG


def parse_and_hash(archive):
    began = time.perf_counter()
    for path in archive.glob("*/*.jsonl"):
        with path.open("rb") as lines:
            for line in lines:
                value = json.loads(line)["value"]
                sha256(json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()).digest()
    return time.perf_counter() - began


def seconds_and_mebibytes(command, archive, jobs):
    began = time.perf_counter()
    process = subprocess.Popen(
        [*STOPLOG, *command, "--archive", archive, f"--jobs={jobs}"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1_024


def main():
    with bench() as (broker, cluster), cluster("stoplog") as ours:
        worker, events = ours.worker(), coding_events(same_sessions=True)
        small, large = ours.folder / "small", ours.folder / "large"
        for archive, number in ((small, 100_000), (large, 900_000)):
            publish(ours.connection, islice(events, number))
            await_decided(ours.connection)
            ours.run("export", archive)
        worker.stop()
        broker.stop(0)
        for command in (["audit"], ["diff", "--policy", STARTER, "--fail-on", "any"]):
            base, one = parse_and_hash(large), seconds_and_mebibytes(command, large, 1)
            report(f"Parsing and hashing, against {command[0]} on one core", "s", base, one[0])
            report("  on two cores, against one", "s", seconds_and_mebibytes(command, large, 2)[0], one[0])
            report(
                "  memory at 100,000 events, against a million",
                "MiB",
                seconds_and_mebibytes(command, small, 1)[1],
                one[1],
            )


if __name__ == "__main__":
    main()
