"""Rows stay bounded, and go away."""

import json
import random

import pytest

from stoplog import Guard, Policy
from stoplog.facts.live import LiveFacts, shares_in
from stoplog.kernel.decide import Inputs, Kernel
from stoplog.kernel.expiry import Sweeper, walking
from stoplog.kernel.rows import UnreadableRow, decode_row
from stoplog.records.clock import DAY, HOUR, MINUTE, stamp
from stoplog.records.placement import Arrival
from stoplog.rules.questions import RuleFailure
from tests.commands import call
from tests.stories import LEDGER_RULES, SESSION_RULES, START, random_events, random_policy


class Partition:
    def __init__(self, policy):
        self.policy, self.sessions, self.budgets = policy, {}, {}
        self.kernel, self.facts = Kernel(self.sessions, self.budgets), LiveFacts(shares_in(self.budgets))
        self.sweeper, self.watermark = Sweeper(self.kernel, walking(self.sessions), walking(self.budgets)), 0

    def decide(self, event, received=START):
        event = json.loads(event) if isinstance(event, bytes) else event
        arrival = Arrival(event["session"].encode(), 0, 1, received)
        self.watermark = max(self.watermark, received)
        inputs = Inputs(self.policy, json.dumps(event).encode(), self.facts, arrival, self.watermark)
        return self.kernel.decide(inputs).decision

    def sweep(self):
        self.sweeper.sweep(self.watermark, 10_000)


def partition(*rules, **settings):
    return Partition(Policy.from_mapping({"rules": list(rules)} | settings))


def test_every_row_is_deleted_in_the_end():
    ours = partition(*SESSION_RULES, *LEDGER_RULES)
    for raw in random_events(random.Random(1), 7_000, sessions=2):
        ours.decide(raw, START + 90 * DAY)
    assert len(ours.sessions) > 2_000 and ours.budgets
    ours.watermark = START + 200 * DAY
    while rows := len(ours.sessions):
        ours.sweep()
        assert 0 < rows - len(ours.sessions) <= 2 * 1_102  # two sessions, each with its asks
    assert ours.budgets == {}


def test_an_expired_session_starts_again_at_once_and_is_deleted_little_by_little():
    ours = partition({"kind": "max_tool_calls_per_session", "params": {"limit": 3_000}}, session_ttl="1h")
    for number in range(3_000):
        ours.decide(call("s", f"tool{number}", f"e{number}"))
    before = set(ours.sessions)
    again = ours.decide(call("s", "tool2999", "e2999"), START + DAY)
    assert (again.seq, again.verdict) == (1, "allow")
    assert len(before ^ set(ours.sessions)) < 100
    assert ours.sessions[b"h\0\1s"].chain == 1
    for _ in range(9):
        ours.sweep()
    assert len(ours.sessions) == 4
    assert ours.decide(call("s", "tool2999", "e2999"), START + DAY) == again
    assert ours.decide(call("s", id="e0"), START + 2 * DAY).seq == 1
    assert ours.sessions[b"h\0\1s"].chain == 0


@pytest.mark.parametrize("seed", range(10))
def test_when_a_sweep_runs_changes_no_decision(seed):
    chance = random.Random(seed)
    swept, unswept = Partition(policy := random_policy(chance)), Partition(policy)
    for number, raw in enumerate(random_events(chance, 300, sessions=12)):
        received = START + number * 10 * MINUTE
        assert swept.decide(raw, received) == unswept.decide(raw, received)
        swept.sweep()


def test_exactly_the_last_thousand_ids_are_remembered():
    ours = partition()
    for number in range(1, 3_201):
        ours.decide(call("s", id=f"e{number}"))
    assert len(ours.sessions) < 2_300
    assert ours.decide(call("s", id="e2201")).seq == 2_201
    assert ours.decide(call("s", id="e2200")).seq == 3_201


def test_a_time_far_ahead_is_replaced_and_skew_can_be_refused():
    ahead = partition().decide(call("s", id="e") | {"time": stamp(START + HOUR)})
    assert (ahead.time, ahead.facts) == (stamp(START), {"received": stamp(START)})
    late = partition(max_clock_skew="10m").decide(call("s", id="e") | {"time": stamp(START - HOUR)})
    assert (late.verdict, late.error.code) == ("deny", "clock_skew")


def test_a_session_idle_by_append_time_starts_anew():
    ours, event = partition(session_ttl="1h"), call("s") | {"time": stamp(START)}
    assert [ours.decide(event | {"id": str(n)}, START + n * n * 30 * MINUTE).seq for n in range(3)] == [1, 2, 1]


def test_the_hundred_and_first_held_call_is_refused():
    guard = Guard(Policy.parse("rules: [{kind: RequireApproval}]"))
    decisions = [guard.check(call("s", n=number)) for number in range(101)]
    assert (decisions[99].verdict, decisions[100].error.code) == ("ask", "too_many_asks")


def test_a_stale_ledger_fails_the_rule_and_is_recorded():
    def stale(key):
        raise RuleFailure("it is behind")

    ours = partition(*LEDGER_RULES)
    ours.facts = LiveFacts(stale)
    decision = ours.decide(call("s", id="e") | {"time": stamp(START)})
    assert (decision.verdict, decision.facts) == ("deny", {"spend/day/principal": {"error": "it is behind"}})


def test_a_reason_does_not_quote_what_the_policys_detectors_find():
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyzABCDEFGHIJ0123456789", k=36))
    guard = Guard(Policy.parse("rules: [{kind: blast_radius}, {kind: BlockSecrets}, {kind: BlockPII}]"))
    reasons = [
        guard.check(call("s", "Bash", command=f"rm -r /srv/{name}")).reason for name in (token, "pat@example.com")
    ]
    assert reasons == [f"`rm` would delete `/srv/{mask}` recursively." for mask in ("[SECRET]", "[EMAIL]")]


def test_a_row_of_a_newer_format_is_refused():
    with pytest.raises(UnreadableRow, match="newer release"):
        decode_row(b"h", b"\x03[]")
