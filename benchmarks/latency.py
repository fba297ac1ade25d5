"""A verdict through Kafka, beside the bare loop of `floor.py`.

    python -m benchmarks.latency

Both run the coding starter on four partitions, and take turns on one warmed broker. At a fixed rate, an event's time
runs from when it was due, so a slow answer cannot hide a late send.
"""

import statistics
import time
from concurrent.futures import wait
from itertools import islice
from pathlib import Path

from benchmarks.bench import bench, coding_events
from benchmarks.decision import report
from stoplog.kafka.exchange import Exchange
from stoplog.records.intake import names_in

RATE, ROUNDS, SECONDS = 1_000, 5, 5
SINGLES = 400


def one_at_a_time(exchange, events):
    for raw in islice(events, SINGLES):
        session, began = names_in(raw)[1], time.perf_counter()
        exchange.send(raw, session).result(60)
        yield time.perf_counter() - began


def on_schedule(exchange, events):
    batch = [(raw, names_in(raw)[1]) for raw in islice(events, RATE * SECONDS)]
    began, took, replies = time.perf_counter(), [], []
    for number, (raw, session) in enumerate(batch):
        due = began + number / RATE
        time.sleep(max(due - time.perf_counter(), 0))
        replies.append(exchange.send(raw, session))
        replies[-1].add_done_callback(lambda _, due=due: took.append(time.perf_counter() - due))
    if wait(replies, 60).not_done:
        raise SystemExit("Some events got no verdict.")
    return took


def main():
    with bench() as (_, cluster), cluster("floor") as bare, cluster("worker") as ours:
        bare.worker(program=Path(__file__).with_name("floor.py"))
        ours.worker()
        sides = [(Exchange(each.connection, 60), coding_events()) for each in (bare, ours)]
        for side in sides * 4:
            side[0].ready.wait()
            on_schedule(*side)
        print("The bare loop, against a worker")
        for name, load in (("one at a time", one_at_a_time), (f"{RATE:,} events/s", on_schedule)):
            took = [[], []]
            for _ in range(ROUNDS):
                for times, side in zip(took, sides, strict=True):
                    times += load(*side)
            cuts = [statistics.quantiles(times, n=100) for times in took]
            report(f"  {name}, median", "ms", *(1_000 * cut[49] for cut in cuts))
            report(f"  {name}, 99th percentile", "ms", *(1_000 * cut[98] for cut in cuts))
        for exchange, _ in sides:
            exchange.close()


if __name__ == "__main__":
    main()
