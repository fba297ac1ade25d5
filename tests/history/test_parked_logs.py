"""Logs in which events were decided out of order, made by a partition's own state under seeded parking."""

import json
import random

import pytest
from msgspec.structs import replace

from stoplog.facts.live import LiveFacts, shares_in
from stoplog.history.log.pairs import pairs
from stoplog.history.log.source import arrival_of
from stoplog.history.trial.replay import replay_source
from stoplog.policy.applied import Applied, Origin, stored_form
from stoplog.records.clock import HOUR
from stoplog.records.log import Record
from stoplog.storage.opening import open_local
from stoplog.storage.store import Store
from stoplog.worker.state import PartitionState, Reached
from stoplog.worker.writer import decision_headers
from tests.history.forging import Forged
from tests.stories import SESSION_RULES, START, random_events, random_policy


def parked_log(seed, folder):
    """Append times leap and sometimes go back, so that rows expire while events wait."""
    chance, time, events = random.Random(seed), START + 100 * HOUR, []
    for offset, raw in enumerate(random_events(chance, 300, sessions=8)):
        time += chance.choice([1_000] * 30 + [2 * HOUR, -HOUR])
        events.append(Record(0, offset, time, json.loads(raw)["session"].encode(), [], raw))
    applied = Applied(0, 0, random_policy(chance, SESSION_RULES), False, Origin())
    stores = [Store(open_local(folder / name), "topic", 0) for name in "sb"]
    state, queues, decided = None, {}, []

    async def publish(batch):
        decided.extend(batch.decisions)
        return Reached(0, 0)

    unread = iter(events)
    while len(decided) < len(events):
        if state is None or chance.random() < 0.2:  # a new owner
            state = PartitionState(*stores, LiveFacts(shares_in({})), 0)
        assert list(state.parked) == sorted(event.offset for queue in queues.values() for event in queue)
        for event in filter(None, (next(unread, None) for _ in range(chance.randrange(9)))):
            if queues.get(event.key) or chance.random() < 0.1:
                state.park(event.offset, event.time)
                queues.setdefault(event.key, []).append(event)
            else:
                state.decide(applied, event.offset, event.value, arrival_of(event, 1))
        for queue in queues.values():
            while queue and chance.random() < 0.4:
                state.decide(applied, queue[0].offset, queue[0].value, arrival_of(queue.pop(0), 1))
        state.sweep(20)
        next(state.commit(publish).__await__(), None)

    def record_of(number, each):
        headers = [
            (name, value if type(value) is bytes else value.encode()) for name, value in decision_headers(each, 0)
        ]
        return Record(0, number, 0, each.key, headers, each.value)

    policy = Record(0, 0, 0, None, [], stored_form(applied.policy, seed=False, origin=Origin()))
    records = {("events", 0): events, ("decisions", 0): list(map(record_of, range(300), decided))}
    return Forged(records | {("policies", 0): [policy]}, 1), applied.policy


@pytest.mark.parametrize("seed", range(25))
def test_parking_changes_no_byte_and_the_log_audits_at_any_length(seed, tmp_path):
    log, policy = parked_log(seed, tmp_path)
    decisions, chance = log.records["decisions", 0], random.Random(seed)
    in_order = sorted(decisions, key=lambda each: each.answers)
    assert in_order != decisions and [each.value for each in in_order] == list(replay_source(policy, log))
    assert [pair.decision for pair in pairs(log, 0)] == decisions and log.audit().counts == {"verified": 300}

    length = chance.randrange(1, 299)
    log.records["decisions", 0] = decisions[:length]
    assert log.audit().counts == {"verified": length, "pending": 300 - length}

    log.records["decisions", 0], log.start = (
        decisions[length:],
        lambda topic, partition: length * (topic == "decisions"),
    )
    assert log.audit().is_sound


@pytest.mark.parametrize("seed", range(10))
def test_a_late_decision_cannot_be_dropped_or_go_unmarked(seed, tmp_path):
    log, _ = parked_log(seed, tmp_path)
    decisions = log.records["decisions", 0]
    at = random.Random(seed).choice([index for index, each in enumerate(decisions[:150]) if each.header("parked")])
    log.records["decisions", 0] = decisions[:at] + decisions[at + 1 :]
    findings = log.audit()
    assert not findings.is_sound and decisions[at].key.decode() in {each.session for each in findings.problems}
    unmarked = [
        replace(each, headers=[h for h in each.headers if h[0] not in ("parked", "waiting")]) for each in decisions
    ]
    log.records["decisions", 0] = unmarked
    assert "reordered" in {each.status for each in log.audit().problems}
