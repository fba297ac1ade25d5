"""A log of a million events, beside smaller ones: finding, exporting, erasing, auditing and trying a policy.

    python -m benchmarks.history

The log is the recorded coding sessions again and again, under the coding starter, for 20 agents and 100 users. Parsing
and hashing is timed before and after each command that is held against it, since a shared machine's speed drifts.
"""

import json
import subprocess
import time
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import islice
from statistics import median
from zlib import crc32

import msgspec

from benchmarks.bench import SCALE, STARTER, await_decided, bench, coding_events, mebibytes, publish
from benchmarks.decision import report
from tests.commands import STOPLOG, eventually
from tests.gateway.serving import Api, serving

EVENTS = int(1_000_000 * SCALE)


def parse_and_hash(archive):
    began = time.perf_counter()
    for path in archive.glob("*/*.jsonl"):
        with path.open("rb") as lines:
            for line in lines:
                value = json.loads(line)["value"]
                sha256(json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()).digest()
    return time.perf_counter() - began


def seconds_and_mebibytes(*command):
    """The peak is polled, because a child's `ru_maxrss` starts from its parent's."""
    began, peak = time.perf_counter(), 0
    process = subprocess.Popen([*STOPLOG, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(IndexError):  # it has just ended
            peak = mebibytes(process.pid)
        time.sleep(0.005)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed")
    return time.perf_counter() - began, peak


def reading(small, large):
    before = parse_and_hash(large)
    for command in (["audit"], ["diff", "--policy", STARTER, "--fail-on", "any"]):
        seconds, peak = seconds_and_mebibytes(*command, "--archive", large, "--jobs=1")
        after = parse_and_hash(large)
        report(f"Parsing and hashing, against {command[0]} on one core", "s", (before + after) / 2, seconds)
        report("  on two cores, against one", "s", seconds_and_mebibytes(*command, "--archive", large)[0], seconds)
        less = seconds_and_mebibytes(*command, "--archive", small, "--jobs=1")[1]
        report(f"  memory at a tenth, against {EVENTS:,} events", "MiB", less, peak)
        before = after


def of_a_company(events):
    """With no `time`, so that they are recent."""
    for raw in events:
        event = msgspec.json.decode(raw)
        number = crc32(event["session"].encode())
        del event["time"]
        yield msgspec.json.encode(event | {"agent": f"agent{number % 20}", "user": f"user{number // 20 % 100}"})


@contextmanager
def indexed(ours, name):
    """A gateway that has caught up, and the seconds that it took."""
    began = time.perf_counter()
    with serving(ours, "--index-dir", ours.folder / name, patience=3_000) as url:
        api = Api(url, {})
        eventually(lambda: time.sleep(0.1) or not api.reply(None, "/status").json().get("behind", True))
        yield api, time.perf_counter() - began


def page_milliseconds(api, filters):
    began = time.perf_counter()
    if not api(None, "/decisions", limit=25, **filters)["decisions"]:
        raise SystemExit(f"Nothing has {filters}.")
    return 1_000 * (time.perf_counter() - began)


def finding(few, many, export_seconds):
    with indexed(many, "index") as (_, first):
        pass
    with indexed(many, "index") as (large, again), indexed(few, "index") as (small, _):
        report("The first indexing of all, against a restart", "s", first, again)
        for filters in ({"agent": "agent7", "since": "1h"}, {"verdict": "ask"}, {"rule": "shell"}, {"text": "pytest"}):
            rounds = [[page_milliseconds(api, filters) for api in (small, large)] for _ in range(30)]
            report(
                f"A page by {', '.join(filters)}: of 10,000, against all",
                "ms",
                *map(median, zip(*rounds, strict=True)),
            )
        command = "log", "--agent", "agent7", "--since", "1h", "--url", large.url
        seconds = median(seconds_and_mebibytes(*command)[0] for _ in range(9))
        report("export, against log through a gateway", "ms", 1_000 * export_seconds, 1_000 * seconds)


def main():
    with bench() as (broker, cluster), cluster("many") as ours, cluster("few") as few:
        worker, events = few.worker(), of_a_company(coding_events())
        publish(few.connection, islice(of_a_company(coding_events()), 10_000))
        await_decided(few.connection)
        worker.stop()
        worker, small, large, runs = ours.worker(), ours.folder / "small", ours.folder / "large", []
        for archive, number, user in ((small, EVENTS // 10, "user1"), (large, EVENTS - EVENTS // 10, "user2")):
            publish(ours.connection, islice(events, number))
            await_decided(ours.connection)
            exported = seconds_and_mebibytes("export", archive, "--jobs=1", *ours.options)
            erasing = "erase", "--user", user, "--archive", archive, "--yes", *ours.options
            runs.append((exported, seconds_and_mebibytes(*erasing)))
        for name, less, more in zip(("export", "erase"), *runs, strict=True):
            report(f"Memory of {name} at a tenth, against {EVENTS:,} events", "MiB", less[1], more[1])
        worker.stop()
        finding(few, ours, seconds_and_mebibytes("export", ours.folder / "again", *ours.options)[0])
        broker.stop(0)
        reading(small, large)


if __name__ == "__main__":
    main()
