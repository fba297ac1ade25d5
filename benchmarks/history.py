"""`audit` and `diff` of an archive: beside parsing and hashing it, on one core and two, and their memory.

    python -m benchmarks.history

The archives hold 100,000 and a million events of the same recorded sessions, under the coding starter. Parsing and
hashing is timed before and after each command, since a shared machine's speed drifts.
"""

import json
import subprocess
import time
from contextlib import suppress
from hashlib import sha256
from itertools import islice

from benchmarks.bench import STARTER, await_decided, bench, coding_events, mebibytes, publish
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
    """The peak is polled, because a child's `ru_maxrss` starts from its parent's."""
    began, peak = time.perf_counter(), 0
    arguments = [*STOPLOG, *command, "--archive", archive, f"--jobs={jobs}"]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(IndexError):  # it has just ended
            peak = mebibytes(process.pid)
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed")
    return time.perf_counter() - began, peak


def measure(small, large):
    before = parse_and_hash(large)
    for command in (["audit"], ["diff", "--policy", STARTER, "--fail-on", "any"]):
        seconds, peak = seconds_and_mebibytes(command, large, 1)
        after = parse_and_hash(large)
        report(f"Parsing and hashing, against {command[0]} on one core", "s", (before + after) / 2, seconds)
        report("  on two cores, against one", "s", seconds_and_mebibytes(command, large, 2)[0], seconds)
        report(
            "  memory at 100,000 events, against a million", "MiB", seconds_and_mebibytes(command, small, 1)[1], peak
        )
        before = after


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
        measure(small, large)


if __name__ == "__main__":
    main()
