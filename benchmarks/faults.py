"""Events through three brokers and two workers that keep failing, and then the proof that each was answered once.

    python -m benchmarks.faults [EVENTS] [SEED]

The policies have budgets, memories, a judge and a look-up, and overrides come and go. Some events are large, so that
they are parked too. Some hold a secret, which is masked as a client would, and some approvals change their call. The
second worker reaches the brokers through proxies.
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
from itertools import cycle, product
from pathlib import Path

import msgspec
from rocksdict import AccessType, Options, Rdict

from benchmarks.bench import await_decided, publish
from stoplog import Policy
from stoplog.client.masking import Masking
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
from stoplog.text.placeholders import MARK
from stoplog.worker.faust_internals import SESSION_TIMEOUT
from tests.cluster import Cluster, await_shared, metric_lines
from tests.commands import eventually
from tests.judge_server import Reply, after, judge_server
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
    {"name": "risk", "kind": "require", "params": {"tools": ["pay"], "that": "risk(args.n).score < 0.8"}},
    {"name": "asks", "kind": "RequireApproval", "params": {"tools": ["deploy"]}},
    {"kind": "BlockSecrets", "params": {"on_secret": "redact"}},
]
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def with_secrets_and_changes(events, chance):
    """Of a hundred calls, one needs the look-up and two hold a secret. Every third grant changes its call."""
    masking = Masking()
    for raw in events:
        event, roll = json.loads(raw), chance.random()
        if event.get("approved") and roll < 0.33:
            event |= {"approved": "changed", "args": {"n": 7}}
        elif "args" in event and roll < 0.03:
            event |= {"tool": "pay"} if roll < 0.01 else {"args": event["args"] | {"note": f"Use {SECRET} there."}}
        else:
            yield raw
            continue
        yield masking.event(json.dumps(event).encode()).raw


def risk_of(handler):
    return Reply(json.dumps({"score": handler.received.body["n"] / 2}).encode())


def with_slow_ones(events, chance):
    """One in a hundred goes to the judge, and one in a thousand to an evaluator."""
    for raw in events:
        if (roll := chance.random()) < 0.011:
            slow = {"type": "response", "text": "Done."} if roll < 0.01 else {"padding": "x" * 40_000}
            raw = json.dumps(json.loads(raw) | slow).encode()
        yield raw


class Fleet:
    """Each method is a fault."""

    def __init__(self, brokers, cluster, proxied, services, chance):
        self._brokers, self._cluster, self._services, self._chance = brokers, cluster, services, chance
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
        written = {"rules": rules, "memory": MEMORY} | self._services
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


def tally(connection):
    """What the run was meant to reach, each error, and any secret that was stored."""
    offsets, seen = Offsets(connection), Counter()
    for topic, number in product((connection.events, connection.decisions, connection.changelog("sessions")), range(4)):
        for record in read_whole(offsets, topic, number):
            seen["secrets stored"] += SECRET.encode() in (record.value or b"")
            seen["masked"] += topic == connection.events and MARK.encode() in record.value
            if topic == connection.decisions:
                decision = decode_decision(record.value)
                seen["parked"] += record.header(PARKED) is not None
                seen["changed"] += decision.changed
                seen["looked up"] += any(name.startswith("lookup/") for name in decision.facts or ())
                seen.update([f"error {decision.error.code}"] if decision.error else [])
    return seen


def run(number, seed, rate=1_500, rest=8):
    """Returns what went wrong."""
    chance, made = random.Random(seed), Counter()
    events = random_events(random.Random(seed), number, sessions=number // 50, users=number // 500, steps=[1_000])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stoplog-bench-")))
        brokers, judge = stack.enter_context(three_brokers(folder)), stack.enter_context(judge_server(after(0.2)))
        ours = stack.enter_context(Cluster(",".join(each.address for each in brokers), "stoplog", folder))
        proxied = stack.enter_context(Cluster(",".join(each.proxy.address for each in brokers), "stoplog", folder))
        risk = {"url": stack.enter_context(judge_server(risk_of, keeps_connections=True)).base_url, "send": ["n"]}
        services = {"judge": judge.settings(), "lookups": {"risk": risk}}
        fleet, began = Fleet(brokers, ours, proxied, services, chance), time.monotonic()
        events = with_secrets_and_changes(events, random.Random(-seed - 1))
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
        seen = tally(ours.connection)
        print(f"Overridden: {findings.activity.overridden.total():,}. Among the records: {dict(seen)}")
        deadline = time.monotonic() + 180  # a standby may still be reading
        while (differing := list(differing_stores(ours.connection, fleet.workers))) and time.monotonic() < deadline:
            time.sleep(1)
        print(f"Stores that differ from their changelogs: {len(differing)}")
    amiss = [f"Nothing was {name}." for name in ("masked", "changed", "looked up") if not seen[name]] + [
        "A secret was stored."
    ] * bool(seen["secrets stored"])
    return [*amiss, *findings.problems[:20], *differing, *([findings.counts] * (findings.counts != {"verified": sent}))]


if __name__ == "__main__":
    given = [*map(int, sys.argv[1:]), None, None]
    sys.exit(run(given[0] or 1_000_000, given[1] or 1) or None)
