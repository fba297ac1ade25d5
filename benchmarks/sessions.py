"""A worker's peak memory at 100,000 and at a million sessions, and the time to recover them onto an empty disk.

python -m benchmarks.sessions
"""

import json
import time

from benchmarks.bench import await_decided, bench, mebibytes, publish
from benchmarks.decision import report
from tests.commands import call


def main():
    with bench() as (_, cluster), cluster("stoplog") as ours:
        worker, peaks = ours.worker(), []
        for numbers in (range(100_000), range(100_000, 1_000_000)):
            events = (call(f"session-{number}", "Bash", "e1", command=f"ls {number}") for number in numbers)
            publish(ours.connection, (json.dumps(event).encode() for event in events))
            await_decided(ours.connection)
            peaks.append(mebibytes(worker.process.pid))
        report("Peak memory at 100,000 sessions, against a million", "MiB", *peaks)
        worker.stop()
        began, worker = time.monotonic(), ours.worker(name="empty", ready=False).await_ready(900)
        print(f"Recovered in {time.monotonic() - began:.0f} s, in {mebibytes(worker.process.pid):.0f} MiB")
        if ours.client().check(call("session-999999")).seq != 2:
            raise SystemExit("The last session was not recovered.")


if __name__ == "__main__":
    main()
