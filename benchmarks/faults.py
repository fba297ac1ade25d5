"""Events through three brokers and two workers that keep failing, and then the proof that each was answered once.

    python -m benchmarks.faults [EVENTS] [SEED]

The policies have budgets, memories and a judge, and overrides come and go. Some events are large, so that they are
parked too. The second worker reaches the brokers through proxies.
"""

import json
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import msgspec
from rocksdict import AccessType, Options, Rdict

from benchmarks.bench import await_decided, publish
from stoplog import Policy
from stoplog.history.log.parallel import cores
from stoplog.kafka import policies
from stoplog.kafka.appending import append
from stoplog.kafka.tail import Offsets, read_whole
from stoplog.kafka.topics import TABLES
from stoplog.policy.applied import Origin
from stoplog.records.decisions import decode_decision
from stoplog.records.log import PARKED
from stoplog.records.overrides import Exemption, Halt, Scope, TopUp
from stoplog.storage.store import BARRIER
from stoplog.worker.faust_internals import SESSION_TIMEOUT
from tests.cluster import Cluster, await_shared, metric_lines
from tests.commands import eventually
from tests.judge_server import after, judge_server
from tests.replicated import await_whole, three_brokers
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events

MEMORY = {
    "seen": {"tools": ["fetch"], "collect": "args.n"},
    "mailed": {"tools": ["mail"], "add": 1, "per": "user", "within": "day"},
}
ALWAYS = [
    *LEDGER_RULES,
    {"kind": "require", "params": {"tools": ["mail"], "that": "args.n in seen() && mailed() < 40"}},
    {"kind": "RequireConformance", "params": {"prompt": "Be kind."}},
]


def with_slow_ones(events, chance):
    """One in a hundred goes to the judge, and one in a thousand to an evaluator."""
    for raw in events:
        if (roll := chance.random()) < 0.011:
            slow = {"type": "response", "text": "Done."} if roll < 0.01 else {"padding": "x" * 40_000}
            raw = json.dumps(json.loads(raw) | slow).encode()
        yield raw


class Fleet:
    """Each method is a fault."""

    def __init__(self, brokers, cluster, proxied, judge, chance):
        self._brokers, self._cluster, self._judge, self._chance = brokers, cluster, judge, chance
        self.policy()
        self.workers = [
            cluster.worker("--partitions", 4, ready=False),
            proxied.worker("--partitions", 4, name="b", ready=False),
        ]
        await_shared(self.workers)

    def _down(self, patience):
        worker = self._chance.choice(self.workers)
        worker.stop(patience)
        time.sleep(self._chance.uniform(0, 3))
        return worker

    def kill(self):
        self._down(0).start()

    def stop(self):
        self._down(10).start()

    def wipe(self):
        worker = self._down(0)
        shutil.rmtree(worker.data_dir, ignore_errors=True)
        worker.start()

    def pause(self):
        worker = self._chance.choice(self.workers)
        worker.process.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_TIMEOUT + 3)
        worker.process.send_signal(signal.SIGCONT)

    def restarts(self):
        for _ in range(3):
            self._down(self._chance.choice([0, 10])).start()

    def broker_killed(self):
        broker = self._chance.choice(self._brokers)
        broker.stop(0)
        broker.start()
        self._await_sound()

    def broker_paused(self):
        broker = self._chance.choice(self._brokers)
        broker.process.send_signal(signal.SIGSTOP)
        time.sleep(12)
        broker.process.send_signal(signal.SIGCONT)
        self._await_sound()

    def brokers_in_turn(self):
        for broker in self._brokers:
            broker.stop()
            broker.start()
            self._await_sound()

    def cut_off(self):
        """The second worker, from one broker or from all."""
        cut = self._chance.sample(self._brokers, self._chance.choice([1, 3]))
        for broker in cut:
            broker.proxy.cut()
        time.sleep(SESSION_TIMEOUT + 3)
        for broker in cut:
            broker.proxy.mend()
        self._await_sound()

    def _await_sound(self):
        """Rules fail once a worker has not read the ledger for 30 s, so each must read it within 30 s from here."""
        await_whole(self._brokers)
        whole = time.monotonic()

        def has_read_it(worker):
            ages = [float(line.split()[1]) for line in metric_lines(worker, "stoplog_ledger_age_seconds")]
            return ages and ages[0] < time.monotonic() - whole

        eventually(lambda: all(map(has_read_it, self.workers)), 30)

    def policy(self):
        rules = [*self._chance.sample(SESSION_RULES, 6), *ALWAYS]
        written = {"rules": rules, "memory": MEMORY, "judge": self._judge.settings()}
        policies.apply(self._cluster.connection, Policy.from_mapping(written), Origin("benchmark"))

    def override(self):
        """It is recorded whether or not every partition is there to adopt it."""
        scope, said = Scope(user=f"u{self._chance.randrange(5)}"), {"v": 1, "by": "benchmark", "reason": "A drill."}
        for order in (
            Halt(**said, scope=scope, lasts="20s", tool="deploy"),
            Exemption(**said, scope=scope, lasts="1m", rule="require"),
            TopUp(**said, scope=scope, window="day", rule="user_daily_cost_budget", amount=3),
        ):
            append(self._cluster.connection, self._cluster.connection.overrides, msgspec.json.encode(order))


FAULTS = [
    *("kill", "override", "broker_killed", "policy", "pause", "cut_off"),
    *("wipe", "broker_paused", "stop", "brokers_in_turn", "restarts"),
]


def differing_stores(connection, workers):
    """With two workers, each has a copy of every partition, as its owner or its standby."""
    offsets = Offsets(connection)
    for table in TABLES:
        for number in range(offsets.partitions(connection.events)):
            rows = {record.key: record.value for record in read_whole(offsets, connection.changelog(table), number)}
            rows = {key: value for key, value in rows.items() if value is not None and key != BARRIER}
            for worker in workers:
                [path] = worker.data_dir.rglob(f"{table}-{number}.db")
                store = Rdict(str(path), Options(raw_mode=True), access_type=AccessType.read_only())
                if {key: value for key, value in store.items() if key[0]} != rows:
                    yield f"{worker.data_dir.name}/{path.name}"
                store.close()


def run(number, seed, rate=1_500, rest=8):
    """Returns what went wrong."""
    chance, made = random.Random(seed), Counter()
    events = random_events(random.Random(seed), number, sessions=number // 50, users=number // 500, steps=[1_000])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stoplog-bench-")))
        brokers, judge = stack.enter_context(three_brokers(folder)), stack.enter_context(judge_server(after(0.2)))
        ours = stack.enter_context(Cluster(",".join(each.address for each in brokers), "stoplog", folder))
        proxied = stack.enter_context(Cluster(",".join(each.proxy.address for each in brokers), "stoplog", folder))
        fleet, began = Fleet(brokers, ours, proxied, judge, chance), time.monotonic()
        pool = stack.enter_context(ThreadPoolExecutor(1))
        sending = pool.submit(publish, ours.connection, with_slow_ones(events, random.Random(seed)), rate)
        for fault in cycle(FAULTS):
            if sending.done() and len(made) == len(FAULTS):
                break
            time.sleep(chance.uniform(0, rest))
            getattr(fleet, fault)()
            made[fault] += 1
        sent = sending.result()
        await_decided(ours.connection)
        print(f"Seed {seed}: {sent:,} events in {time.monotonic() - began:.0f} s, with the faults {dict(made)}")
        await_shared(fleet.workers)
        findings = ours.audit(cores())
        print(f"The audit: {dict(findings.counts)}")
        parked, errors = 0, Counter()
        for record in (
            each for n in range(4) for each in read_whole(Offsets(ours.connection), ours.connection.decisions, n)
        ):
            parked += record.header(PARKED) is not None
            if (error := decode_decision(record.value).error) is not None:
                errors[error.code] += 1
        print(f"Parked: {parked:,}. Overridden: {findings.activity.overridden.total():,}. Errors: {dict(errors)}")
        deadline = time.monotonic() + 180  # a standby may still be reading
        while (differing := list(differing_stores(ours.connection, fleet.workers))) and time.monotonic() < deadline:
            time.sleep(1)
        print(f"Stores that differ from their changelogs: {len(differing)}")
    return [*findings.problems[:20], *differing, *([findings.counts] * (findings.counts != {"verified": sent}))]


if __name__ == "__main__":
    given = [*map(int, sys.argv[1:]), None, None]
    sys.exit(run(given[0] or 1_000_000, given[1] or 1) or None)
