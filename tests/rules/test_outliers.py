"""Baselines: what they learn, how large they grow, and what they do on recorded runs."""

import json
import random

import pytest

from benchmarks.outliers import TAU, calls_in, inflated_payments, objections
from stoplog.records.decisions import encode_decision
from tests.recorded import needs_traces
from tests.rules.stored import Stored


def trained(calls=30, **params):
    chance, rule = random.Random(1), Stored("ToolArgOutlier", **params)
    for _ in range(calls):
        assert rule.call("pay", amount=chance.randint(200, 999)) == "allow"
    return rule


@pytest.mark.parametrize(("calls", "verdict"), [(29, "allow"), (30, "ask")])
def test_it_starts_to_judge_at_min_samples(calls, verdict):
    assert trained(calls).call("pay", amount=10**6) == verdict


def test_a_higher_sensitivity_objects_sooner():
    def first_asked(sensitivity):
        amounts = (1_000 * 2**n for n in range(9))
        return next(n for n in amounts if trained(sensitivity=sensitivity).call("pay", amount=n) == "ask")

    assert first_asked(1) < first_asked(0.5) < first_asked(0)


def test_calls_that_nobody_approves_teach_it_nothing():
    rule = trained()
    assert {rule.call("pay", amount=10**6) for _ in range(100)} == {"ask"}


def test_a_few_calls_cannot_walk_the_limit_up():
    rule = trained(200)
    assert "ask" in [rule.call("pay", amount=2_000 * 2**n) for n in range(4)]


def test_a_baseline_stops_growing():
    rule = Stored("ToolArgOutlier", min_samples=10**6)

    def size_after(numbers):
        for n in numbers:
            rule.call("pay", note=f"note {n}", **{f"key {n}": n})
        return sum(map(len, dict.values(rule.budgets)))

    assert size_after(range(100)) * 1.02 > size_after(range(100, 400))


def test_a_full_baseline_still_judges_the_arguments_that_it_knows():
    rule = trained(min_samples=31)
    rule.call("pay", amount=500, **{f"key {n}": n for n in range(100)})
    assert [rule.call("pay", amount=amount, unseen=1) for amount in (500, 10**6, "500")] == ["allow", "ask", "ask"]


def test_neither_the_facts_nor_the_ledger_hold_a_value():
    rule = Stored("ToolArgOutlier", min_samples=3)
    decisions = [rule.send("tool_call", tool="pay", args={"to": to}) for to in ["hunter2"] * 3 + ["hunter3"]]
    assert decisions[-1].verdict == "ask"
    assert "calls" in json.dumps(decisions[-1].facts)
    assert b"hunter" not in b"".join([*map(encode_decision, decisions), *dict.values(rule.budgets)])


@needs_traces
def test_it_is_quiet_on_the_tau_runs_and_catches_an_inflated_payment():
    calls = calls_in(*TAU)
    assert len(objections(calls)) < len(calls) / 100
    tried, caught = inflated_payments(calls, 100)
    assert caught == tried > 0
