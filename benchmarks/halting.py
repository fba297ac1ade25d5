"""How long a halt takes to be in force in every partition, beside one verdict, both through a gateway.

    python -m benchmarks.halting

Two workers decide 200 events a second meanwhile.
"""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from threading import Event

from benchmarks.bench import bench, coding_events, publish
from benchmarks.decision import report
from tests.cluster import await_shared
from tests.commands import call
from tests.gateway.serving import Api, serving

ROUNDS = 60


def timed(api, path, body):
    began = time.perf_counter()
    answer = api(None, path, body)
    if answer.get("unadopted") or answer.get("error"):
        raise SystemExit(f"{path} failed: {answer}")
    return 1_000 * (time.perf_counter() - began)


def main():
    with bench() as (_, cluster), cluster("stoplog") as ours, ThreadPoolExecutor(1) as pool:
        await_shared([ours.worker(name=name, ready=False) for name in "ab"])
        with serving(ours) as url:
            api, done, verdicts, halts = Api(url, {}), Event(), [], []
            pool.submit(publish, ours.connection, takewhile(lambda _: not done.is_set(), coding_events()), 200)
            try:
                for number in range(ROUNDS + 20):
                    verdicts += (timed(api, "/check", call(f"s{each}", n=number)) for each in range(10))
                    halts.append(timed(api, "/overrides/halt", {"agent": f"a{number}", "reason": "A drill."}))
                    time.sleep(0.1)
            finally:
                done.set()
    report("One verdict, against a halt: median", "ms", *map(statistics.median, (verdicts[200:], halts[20:])))


if __name__ == "__main__":
    main()
