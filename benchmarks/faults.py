"""Events through workers and a broker that keep failing, and then the proof that none was lost, doubled or changed.

python -m benchmarks.faults [EVENTS] [SEED]
"""

import random
import shutil
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from rocksdict import AccessType, Options, Rdict

from benchmarks.bench import await_decided, bench, publish
from stoplog import Policy
from stoplog.history.log.cores import cores
from stoplog.kafka import policies
from stoplog.kafka.tail import Offsets, read_whole
from stoplog.kafka.topics import TABLES
from stoplog.policy.applied import Origin
from stoplog.storage.store import BARRIER
from stoplog.worker.faust_internals import SESSION_TIMEOUT
from tests.cluster import await_shared
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events


class Fleet:
    """Each method is a fault."""

    def __init__(self, broker, cluster, chance):
        self._broker, self._cluster, self._chance = broker, cluster, chance
        self.workers = [cluster.worker(name=name, ready=False) for name in "ab"]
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

    def broker(self):
        self._broker.stop(0)
        self._broker.start()

    def policy(self):
        rules = [*self._chance.sample(SESSION_RULES, 6), *LEDGER_RULES]
        policies.apply(self._cluster.connection, Policy.from_mapping({"rules": rules}), Origin("benchmark"))


FAULTS = ["kill", "policy", "pause", "wipe", "stop", "broker", "restarts"]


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


def run(number, seed, rate=2_500, rest=8):
    """Returns what went wrong."""
    chance, made = random.Random(seed), Counter()
    events = random_events(random.Random(seed), number, sessions=number // 50, users=number // 500, steps=[1_000])
    first = Policy.from_mapping({"rules": SESSION_RULES + LEDGER_RULES})
    with bench() as (broker, cluster), cluster("stoplog", first) as ours, ThreadPoolExecutor(1) as pool:
        fleet, began = Fleet(broker, ours, chance), time.monotonic()
        sending = pool.submit(publish, ours.connection, events, rate)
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
        deadline = time.monotonic() + 180  # a standby may still be reading
        while (differing := list(differing_stores(ours.connection, fleet.workers))) and time.monotonic() < deadline:
            time.sleep(1)
        print(f"Stores that differ from their changelogs: {len(differing)}")
    return [*findings.problems[:20], *differing, *([findings.counts] * (findings.counts != {"verified": sent}))]


if __name__ == "__main__":
    given = [*map(int, sys.argv[1:]), None, None]
    sys.exit(run(given[0] or 1_000_000, given[1] or 1) or None)
