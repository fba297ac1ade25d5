"""One worker draining a backlog, beside `replay` of the same events on one core; and what each event leaves on disk.

python -m benchmarks.backlog
"""

import subprocess
import time

from benchmarks.bench import STARTER, await_decided, bench, coding_events, mebibytes, publish
from benchmarks.decision import report
from stoplog.kafka.topics import Topics
from tests.cluster import metric_lines
from tests.commands import STOPLOG, eventually, write_lines

EVENTS = 200_000


def decided(worker):
    time.sleep(0.1)
    return sum(float(line.split()[1]) for line in metric_lines(worker, "stoplog_decision_seconds_count"))


def bytes_in(folders):
    return sum(file.stat().st_blocks * 512 for folder in folders for file in folder.rglob("*") if file.is_file())


def main():
    with bench() as (broker, cluster):
        for name, number in (("warm", EVENTS // 2), ("timed", EVENTS)):
            with cluster(name) as ours:
                Topics(ours.connection).ensure_all()
                publish(ours.connection, coding_events(number))
                worker = ours.worker()
                before, began = decided(worker), time.perf_counter()
                eventually(lambda worker=worker, number=number: decided(worker) == number, 600)
                rate = (number - before) / (time.perf_counter() - began)
                await_decided(ours.connection)
                peak = mebibytes(worker.process.pid)
        file = write_lines(ours.folder / "events.jsonl", coding_events(EVENTS))
        began = time.perf_counter()
        command = [*STOPLOG, "replay", "--policy", STARTER, "--jobs", "1", "--json", file]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        report("Events each second: replay, against a worker", "", EVENTS / (time.perf_counter() - began), rate)
        print(f"The worker's peak memory: {peak:.0f} MiB")
        print(f"Bytes for each event:\n{file.stat().st_size // EVENTS:6} as JSON")
        for what in (".events", ".decisions", "-sessions-changelog", "-budgets-changelog"):
            print(f"{bytes_in((broker.data_dir / 'log').glob(f'timed{what}-*')) / EVENTS:6.0f} stoplog{what}")
        print(f"{bytes_in([worker.data_dir]) / EVENTS:6.0f} RocksDB")


if __name__ == "__main__":
    main()
