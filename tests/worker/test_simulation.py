"""The commit, under crashes at each of its steps, held against a plain run of `Guard`.

The shard, its cache and RocksDB are the real ones. A list stands for what Kafka has committed; `test_faults.py` does
the same on a real broker.
"""

import asyncio
import json
import random
import shutil

import pytest

from stoplog import Guard
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.policy.applied import Applied, Origin
from stoplog.records.decisions import encode_decision
from stoplog.records.placement import Arrival
from stoplog.storage.opening import open_local
from stoplog.storage.store import Store
from stoplog.worker.state import PartitionState, Reached
from tests.stories import random_events, random_policy

NOW = 2 * 10**15  # later than every event, and less than any time to live away from itself
STEPS = ("before Kafka", "after Kafka", "between the tables", "lost disk")


class Crash(Exception):
    pass


class Simulation:
    def __init__(self, seed, folder, commit=PartitionState.commit):
        self.random, self.folder, self.commit = random.Random(seed), folder, commit
        self.events = list(random_events(self.random, 250))
        changes = sorted(self.random.sample(range(1, 250), 2))
        applied = [Applied(offset, 0, random_policy(self.random), False, Origin()) for offset in range(3)]
        self.policies = [applied[sum(offset >= change for change in changes)] for offset in range(250)]
        self.decisions, self.changelogs, self.crashes = [], ([], []), set()

    def expected(self):
        guard = Guard(self.policies[0].policy)
        for raw, applied in zip(self.events, self.policies, strict=True):
            guard.policy = applied.policy
            yield encode_decision(guard.check(json.loads(raw)))

    def run(self):
        while len(self.decisions) < len(self.events):
            stores = [Store(open_local(self.folder / name, durable=True), "topic", NOW) for name in "sb"]
            step = self.random.choice(STEPS)
            try:
                asyncio.run(self._life(stores, step))
            except Crash:
                self.crashes.add(step)
            for store in stores:
                store.db.close()
            if step == "lost disk":
                shutil.rmtree(self.folder / self.random.choice("sb"))
        return [decided.value for decided in self.decisions]

    async def _life(self, stores, step):
        for store, changelog in zip(stores, self.changelogs, strict=True):
            store.write(changelog[store.mark.offset :], len(changelog) - 1, NOW)
        facts = LiveFacts(lambda key: shares_in(state.budgets)(key))
        state = PartitionState(*stores, facts, cache_bytes=self.random.choice([0, 20_000, 10**8]))

        def decide_some():
            for offset in range(state.position.offset, len(self.events))[: self.random.randrange(12)]:
                key = json.loads(self.events[offset])["session"].encode()
                state.decide(self.policies[offset], offset, self.events[offset], Arrival(key, 0, 1, NOW))
            if self.random.random() < 0.2:
                state.sweep(3)

        def crash(*_):
            raise Crash

        async def publish(batch):
            decide_some()  # as a worker does, while the transaction is under way
            crashing = self.random.random() < 0.15
            if crashing and step == "before Kafka":
                raise Crash
            self.decisions += batch.decisions
            for changelog, rows in zip(self.changelogs, (batch.sessions, batch.budgets), strict=True):
                changelog += rows.items()
            if crashing and step == "between the tables":
                stores[1].write = crash
            elif crashing:
                raise Crash
            return Reached(len(self.changelogs[0]) - 1, len(self.changelogs[1]) - 1 if batch.budgets else None)

        while len(self.decisions) < len(self.events):
            decide_some()
            await self.commit(state, publish)


@pytest.mark.parametrize("seed", range(40))
def test_crashes_change_no_decision(seed, tmp_path):
    simulation = Simulation(seed, tmp_path)
    assert simulation.run() == list(simulation.expected()), f"seed {seed}"
    assert [decided.offset for decided in simulation.decisions] == list(range(250)), f"seed {seed}"


def test_a_shard_goes_back_neither_in_the_log_nor_in_apply_order(tmp_path):
    simulation, arrival = Simulation(0, tmp_path), Arrival(None, 0, 1, NOW)
    state = PartitionState(
        *(Store(open_local(tmp_path / name), "topic", NOW) for name in "sb"), LiveFacts(lambda key: ()), 0
    )
    oldest, newest = simulation.policies[0], simulation.policies[-1]
    state.decide(newest, 5, None, arrival)
    for applied, offset in ((newest, 5), (oldest, 6)):
        with pytest.raises(AssertionError, match="lies behind"):
            state.decide(applied, offset, None, arrival)


def test_writing_rocksdb_first_is_caught(tmp_path):
    async def rocksdb_first(state, publish):
        async def write_then_publish(batch):
            store = state._stores[0]
            store.write(batch.sessions.items(), store.mark.offset + len(batch.sessions) - 1, NOW)
            if state.position.offset == 250 and not batch.decisions:
                raise EOFError  # the store claims that all is decided
            return await publish(batch)

        await PartitionState.commit(state, write_then_publish)

    def goes_wrong(seed):
        (tmp_path / str(seed)).mkdir()
        simulation = Simulation(seed, tmp_path / str(seed), rocksdb_first)
        try:
            return simulation.run() != list(simulation.expected())
        except EOFError:
            return True

    assert any(map(goes_wrong, range(10)))
