"""A restore beside an audit of the same archive, and the last step of a move.

    python -m benchmarks.restore [EVENTS]

The log is the recorded coding sessions again and again, under the coding starter: by default a million events, and a
tenth of them for the comparison of memory. Both commands use one core, and the broker shares the machine.
Processor time is the command's own, without the broker's.
"""

import os
import sys
from itertools import islice

from benchmarks.bench import SCALE, await_decided, bench, coding_events, publish
from benchmarks.decision import report
from benchmarks.history import seconds_and_mebibytes
from stoplog.records.signatures import new_key_pair

EVENTS = int(1_000_000 * SCALE)


def measured(*command):
    """Seconds by the clock, seconds of the processor, and the peak of memory."""
    before = sum(os.times()[2:4])
    seconds, peak = seconds_and_mebibytes(*command)
    return seconds, sum(os.times()[2:4]) - before, peak


def main(count=EVENTS):
    with bench() as (broker, cluster), cluster("old") as old:
        events, archive = coding_events(), old.folder / "archive"

        def export(more):
            worker = old.worker()
            publish(old.connection, islice(events, more))
            await_decided(old.connection)
            worker.stop()
            seconds_and_mebibytes("export", archive, *old.options)

        def restore(prefix, old_fleet):
            options = "--brokers", broker.address, "--prefix", prefix, "--partitions=7", "--old-fleet", old_fleet
            return measured("restore", archive, *options)

        export(count // 10)
        small = restore("small", "running")
        export(count - count // 10)
        audit, first = measured("audit", "--archive", archive, "--jobs=1"), restore("large", "running")
        report(f"audit of {count:,} events, against their restore", "s", audit[0], first[0])
        report("  in processor time", "s", audit[1], first[1])
        report("  memory of a restore of a tenth, against that of all", "MiB", small[2], first[2])
        (key := old.folder / "key").write_bytes(new_key_pair()[0])
        signing = measured("checkpoint", archive, "--key", key, "--jobs=1")
        report("That audit, against a checkpoint", "s", audit[0], signing[0])
        export(count // 100)
        last = restore("large", "stopped")
        report("The first step of a move, against the last, with 1% new", "s", first[0], last[0])
        report("  in processor time", "s", first[1], last[1])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
