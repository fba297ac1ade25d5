"""Two workers: the longest wait for a verdict when one goes or comes, and how far sessions can overshoot one cap.

python -m benchmarks.fleet
"""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor, wait

from benchmarks.bench import bench, coding_events, publish
from stoplog.kafka.exchange import Exchange
from stoplog.records.intake import names_in
from tests.cluster import await_shared

RATE, ROUNDS = 200, 3
PRICE, CAP, RACERS = 0.10, 10, 50

_FAULTS = ThreadPoolExecutor(1)  # a worker dies with the thread that started it


def longest_wait(exchange, events, fault, seconds):
    """Events go out on a schedule from a second before the fault."""
    began, took, replies = time.perf_counter(), [], []
    faulting = _FAULTS.submit(lambda: (time.sleep(1), fault()))
    for number in range(RATE * seconds):
        due, raw = began + number / RATE, next(events)
        time.sleep(max(due - time.perf_counter(), 0))
        replies.append(exchange.send(raw, names_in(raw)[1]))
        replies[-1].add_done_callback(lambda _, due=due: took.append(time.perf_counter() - due))
    faulting.result()
    if wait(replies, 120).not_done:
        raise SystemExit("Some events got no verdict.")
    return max(took)


def handovers(cluster, workers):
    exchange, events, waits = Exchange(cluster.connection, 120), coding_events(), {}
    publish(cluster.connection, (next(events) for _ in range(100_000)), 4_000)
    for lap in range(ROUNDS):
        worker = workers[lap % 2]

        def start_empty(worker=worker):
            shutil.rmtree(worker.data_dir)
            worker.start()

        for name, fault, seconds in (
            ("A worker is killed", lambda worker=worker: worker.stop(0), 10),
            ("It joins with its disk", worker.start, 8),
            ("It stops cleanly", worker.stop, 5),
            ("It joins with an empty disk", start_empty, 12),
        ):
            waits.setdefault(name, []).append(longest_wait(exchange, events, fault, seconds))
            if "joins" in name:
                await_shared(workers)
                time.sleep(5)  # for the standbys
    exchange.close()
    for name, longest in waits.items():
        print(f"{name:30}{', '.join(f'{each:.1f} s' for each in longest)}")


def overshoot(cluster, reserve):
    """Each session asks, calls its model for 50 ms, reports the cost, and goes on until it is denied."""
    limit = {"kind": "MaxSpend", "params": {"window": "day", "limit": CAP, "reserve": reserve}}
    cluster.apply(limit, models={"m": {"price": {"input": 0, "output": PRICE}}})
    client = cluster.client()

    def spend(user, session):
        common = {"session": f"{user}-{session}", "user": user, "model": "m"}
        for calls in range(10_000):
            request = {"type": "llm_request", "text": "", "max_tokens": 10**6, "call": str(calls)}
            if client.check(common | request).verdict != "allow":
                return calls * PRICE
            time.sleep(0.05)
            client.check(common | {"type": "usage", "output_tokens": 10**6, "call": str(calls)})
        raise SystemExit("The cap never held.")

    with ThreadPoolExecutor(RACERS) as pool:
        spent = [sum(pool.map(spend, [f"{reserve}{lap}"] * RACERS, range(RACERS))) for lap in range(10)]
    print(f"{RACERS} sessions, ${PRICE:.2f} a call, a ${CAP} cap, reserve {reserve}:", end=" ")
    print(f"${min(spent):.2f} to ${max(spent):.2f} spent")


def main():
    with bench() as (_, cluster), cluster("stoplog") as ours:
        workers = [ours.worker(name=name, ready=False) for name in "ab"]
        await_shared(workers)
        handovers(ours, workers)
        overshoot(ours, reserve=True)
        overshoot(ours, reserve=False)


if __name__ == "__main__":
    main()
