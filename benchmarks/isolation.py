"""What one slow session does to the others, and how many verdicts a slow judge leaves a worker.

    python -m benchmarks.isolation

One worker has two partitions and runs the assistant starter, a judge and a wide regex. Eight sessions send ordinary
calls, 40 a second in all. Beside them, in a process of its own, one session sends one slow event after another. Each
such round follows a quiet one.
"""

import multiprocessing
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import msgspec

from benchmarks.bench import bench
from benchmarks.decision import report
from benchmarks.recorded import recorded_events
from stoplog import Client, Policy
from stoplog.kafka.exchange import Exchange
from stoplog.policy.starters.texts import starter_text
from stoplog.records.placement import partition_of
from stoplog.text.regex import WORK, compile_regex
from tests.commands import call
from tests.judge_server import after, judge_server

RATE, SECONDS, ROUNDS = 40, 5, 3
WIDE = "a[ab]{900}c"
RULES = [
    {"kind": "RequireConformance", "params": {"prompt": "Be kind."}},
    {"kind": "BlockToolArgMatch", "params": {"matchers": [{"tool": "search", "pattern": WIDE}]}},
]
JUDGED = {"type": "response", "text": "It is blue."}


def slow_events():
    results = (event["result"] for event in recorded_events("swe-agent") if event["type"] == "tool_result")
    text = "\n".join(islice((each for each in results if isinstance(each, str) and each.isascii()), 3_000))
    large = {"type": "tool_result", "tool": "fetch", "result": (text * 50)[:3_800_000]}
    letters = "".join(random.Random(1).choices("ab", k=WORK // compile_regex(WIDE).cost))
    return {"a 2 s judge": JUDGED, "4 MiB results": large, "a regex at its limit": call("", "search", text=letters)}


def be_slow(brokers, event, started, done, took):
    with Client(brokers, timeout=120) as client:
        for number in count():
            started.set()
            began = time.perf_counter()
            decision = client.check(event | {"session": "slow", "id": f"{began}-{number}"})
            took.put(time.perf_counter() - began if decision.error is None else decision.error.message)
            if done.is_set():
                return


def ordinary(exchange, sessions, took):
    """Adds each wait to `took`, by whether its session shares the slow one's partition."""
    began, replies = time.perf_counter(), []
    for number in range(RATE * SECONDS):
        due, session = began + number / RATE, sessions[number % len(sessions)]
        time.sleep(max(due - time.perf_counter(), 0))
        waits = took[partition_of(session.encode(), 2) == partition_of(b"slow", 2)]
        replies.append(exchange.send(msgspec.json.encode(call(session, "look", str(due), n=due)), session))
        replies[-1].add_done_callback(lambda _, due=due, waits=waits: waits.append(time.perf_counter() - due))
    for reply in replies:
        reply.result(120)


def beside(ours, exchange, name, event):
    context, quiet, busy = multiprocessing.get_context("spawn"), ([], []), ([], [])
    for _ in range(ROUNDS):
        sessions = [f"{time.time()}-{number}" for number in range(40)]
        sessions = [
            each for home in (0, 1) for each in islice((s for s in sessions if partition_of(s.encode(), 2) == home), 4)
        ]
        ordinary(exchange, sessions, quiet)
        started, done, took = context.Event(), context.Event(), context.SimpleQueue()
        slow = context.Process(target=be_slow, args=(ours.connection.brokers, event, started, done, took))
        slow.start()
        started.wait()
        ordinary(exchange, sessions, busy)
        done.set()
        slow.join()
    print(f"Quiet, against beside {name}, of which one took {took.get():.1f} s")
    for where, *sides in zip(("another partition", "the same partition"), quiet, busy, strict=True):
        cuts = [statistics.quantiles(times, n=100) for times in sides]
        report(f"  {where}, median", "ms", *(1_000 * cut[49] for cut in cuts))
        report(f"  {where}, 99th percentile", "ms", *(1_000 * cut[98] for cut in cuts))


def judged_each_second(client, sessions=50, each=10):
    def converse(number):
        return [client.check(JUDGED | {"session": f"judged{number}"}).error for _ in range(each)]

    began = time.perf_counter()
    with ThreadPoolExecutor(sessions) as pool:
        errors = {error for errors in pool.map(converse, range(sessions)) for error in errors}
    if errors != {None}:
        raise SystemExit(f"Some failed: {errors}")
    return sessions * each / (time.perf_counter() - began)


def main():
    starter = Policy.parse(starter_text("assistant")).written
    settings = {name: value for name, value in starter.items() if name != "rules"}
    with (
        bench() as (_, cluster),
        cluster("stoplog") as ours,
        judge_server(after(2)) as slow,
        judge_server(after(1)) as quick,
    ):
        ours.apply(*starter["rules"], *RULES, **settings, judge=slow.settings())
        ours.worker("--partitions", 2)
        exchange = Exchange(ours.connection, 120)
        exchange.ready.wait()
        for number in range(1_500):  # the broker's compiler needs them
            exchange.send(msgspec.json.encode(call("warm", "look", str(number))), "warm").result(120)
        for name, event in slow_events().items():
            beside(ours, exchange, name, event)
        exchange.close()
        ours.apply(*RULES, judge=quick.settings())
        print(f"Fifty sessions with a 1 s judge get {judged_each_second(ours.client()):.1f} verdicts a second")


if __name__ == "__main__":
    main()
