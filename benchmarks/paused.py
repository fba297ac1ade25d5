"""The longest wait for a verdict while one of three brokers is paused, beside the time that Kafka takes to move on.

    python -m benchmarks.paused

Each broker is paused in turn. A session in each partition sends one call after another, under a daily budget.
"""

import signal
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cluster import Cluster, await_shared, sessions_by_partition
from tests.commands import call, eventually
from tests.replicated import await_whole, known_to, three_brokers

PAUSE = 20


def longest_wait(client, session, done):
    longest = 0
    while not done.wait(0.1):
        began = time.monotonic()
        if error := client.check(call(session) | {"user": "u"}).error:
            raise SystemExit(error.message)
        longest = max(longest, time.monotonic() - began)
    return longest


def pause(brokers, node, client):
    done, witness = threading.Event(), brokers[node % 3]
    eventually(lambda: all(each.leader == each.replicas[0] for each in known_to(witness)[1]))
    with ThreadPoolExecutor(6) as pool:
        waits = [pool.submit(longest_wait, client, session, done) for session in sessions_by_partition(6).values()]
        time.sleep(2)
        brokers[node - 1].process.send_signal(signal.SIGSTOP)
        began = time.monotonic()
        eventually(lambda: time.sleep(0.1) or all(each.leader != node for each in known_to(witness)[1]))
        moved = time.monotonic() - began
        time.sleep(max(PAUSE - moved, 0))
        done.set()
        brokers[node - 1].process.send_signal(signal.SIGCONT)
    longest = max(each.result() for each in waits)
    print(
        f"Broker {node}: leaders moved in {moved:.1f} s; the longest wait was {longest:.1f} s ({longest - moved:+.1f})"
    )
    await_whole(brokers)


def main():
    with (
        tempfile.TemporaryDirectory(prefix="stoplog-bench-") as folder,
        three_brokers(Path(folder)) as brokers,
        Cluster(",".join(each.address for each in brokers), "stoplog", Path(folder)) as ours,
    ):
        ours.apply({"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 1_000}})
        await_shared([ours.worker("--partitions", 6, name=name, ready=False) for name in "ab"], 6)
        client = ours.client(timeout=120)
        for node in (1, 2, 3):
            pause(brokers, node, client)
        ours.assert_audited()


if __name__ == "__main__":
    main()
