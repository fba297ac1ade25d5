"""`stoplog policy suggest`."""

import json
import random

import pytest

from benchmarks.suggesting import rates
from stoplog import Policy
from stoplog.history.log.source import Period
from stoplog.history.suggesting.survey import what_ran
from stoplog.records.log import Record
from tests.commands import call, stoplog, write_lines, write_policy
from tests.deciding import decider
from tests.detectors.plants import self_evident
from tests.recorded import needs_traces


def numbered(events):
    return [{"id": f"e{number}", "time": "2026-03-01T10:00:00Z"} | event for number, event in enumerate(events)]


def shop(sessions, secret="none"):
    for number in range(sessions):
        name, order = f"s{number}", f"W{number}77"
        day = {"time": f"2026-03-{number % 28 + 1:02}T10:00:00Z", "user": f"u{number % 3}", "agent": "shop"}
        yield {"type": "request", "session": name, "text": f"Refund order {order}."} | day
        yield call(name, "get_order", order_id=order, name="kimberly", note=secret) | {"time": day["time"]}
        yield {"type": "tool_result", "session": name, "tool": "get_order", "result": {"total": 30}}
        yield call(
            name, "refund", order_id=order, amount=10 + number, why=["late", "broken"][number % 2], **{secret: 1}
        )
        yield {"type": "usage", "session": name, "cost_usd": 0.25, "time": day["time"]}


def objecting(policy, events):
    decide = decider(policy)
    hits = [decide(json.dumps(event).encode()).decision.hits for event in numbered(events)]
    return {hit.rule for each in hits for hit in each} - {"risky-tools"}


def test_a_first_policy_has_each_kind_of_bound_and_nothing_private(tmp_path):
    secret = self_evident(random.Random(1))[0]
    history = write_lines(tmp_path / "events", numbered(shop(60, secret)))
    text = stoplog("policy", "suggest", history).out
    policy = Policy.parse(text)
    assert text == stoplog("policy", "suggest", history).out and secret not in text and "kimberly" not in text
    assert {rule.mode for rule in policy.rules} == {"shadow"} and "It would have stopped 60 of 60" in " ".join(
        text.replace("#", "").split()
    )
    assert {"calls-per-session", "usd-per-session", "calls-per-day", "usd-per-day"} <= policy.names
    request, look, result, refund, _ = usual = list(shop(1))
    assert objecting(policy, usual) == set()
    for rules, events in {
        "usual-tools-of-shop": [request, call("s0", "export_all")],
        "known-order_id": [request, look, result, refund | {"args": {"order_id": "W999"}}],
        "usual-refund-amount": [request, look, result, refund | {"args": {"amount": 4_000}}],
        "usual-refund-why": [request, look, result, refund | {"args": {"why": "because"}}],
        "look-before-refund look-before-change": [request, refund],
    }.items():
        assert objecting(policy, events) == set(rules.split())


@pytest.mark.parametrize("sessions", [0, 2])
def test_too_little_history_says_so(sessions, tmp_path):
    text = stoplog("policy", "suggest", write_lines(tmp_path / "events", numbered(shop(sessions)))).out
    assert "too little history" in text and Policy.parse(text).names <= {"risky-tools"}


@needs_traces
@pytest.mark.parametrize("folder", ["tau-bench", "tau2-bench"])
def test_it_leaves_other_sessions_alone_and_catches_those_that_go_astray(folder):
    found = [rates(folder, seed) for seed in range(3)]
    assert sum(each.objected for each in found) <= 0.04 * 3 and sum(each.caught for each in found) >= 0.85 * 3


def test_tuning_loosens_only_what_people_always_approve(cluster, tmp_path):
    rules = [
        {"name": "ship", "kind": "require_approval_for_tools", "params": {"tools": ["deploy", "wire"]}},
        {"name": "never", "kind": "block_tools", "params": {"tools": ["misspelt"]}},
        {"name": "cap", "kind": "require", "params": {"that": "!has(args.replicas) || args.replicas < 9"}},
        {"name": "quiet", "kind": "require", "mode": "shadow", "params": {"that": "tool != 'rm'"}},
    ]
    cluster.apply(*rules)
    cluster.worker("--partitions", 1)
    events = []
    for number in range(20):
        name = f"s{number}"
        asked = [
            (call(name, "deploy", "a", env="staging", replicas=1 + number % 3), True),
            (call(name, "deploy", "b", env="production", replicas=2), number % 4 > 0),
            (call(name, "wire", "c", amount=5), number % 3 > 0),
        ]
        for each, approved in asked:
            answer = {"type": "approval", "session": name, "id": f"r{each['id']}", "ask": each["id"]}
            events += [each, answer | {"approved": approved}]
    cluster.send([*events, call("s0", "deploy", "d", env="staging", replicas=50)])
    file = write_policy(tmp_path / "policy.yaml", *rules)
    text = cluster.run("policy", "suggest", "--policy", file).out
    (tmp_path / "tuned.yaml").write_text(text)
    assert "condition: never." in text and {rule.mode for rule in Policy.parse(text).rules} == {"enforce"}
    groups = cluster.run("diff", "--policy", tmp_path / "tuned.yaml", "--json", "--examples", 99).lines[:-1]
    assert [(each["direction"], each["before"], each["events"]) for each in groups] == [("loosened", "ask", 20)]
    assert {example["event"] for example in groups[0]["examples"]} == {"a"}
    from_a_file = stoplog("policy", "suggest", "--policy", file, write_lines(tmp_path / "events", numbered(events))).out
    assert Policy.parse(from_a_file).digest == Policy.parse(text).digest
    assert "too little history" in cluster.run("policy", "suggest").out


@pytest.mark.parametrize(("change", "is_loosened"), [({}, True), ({"args": {"amount": 1}}, False)])
def test_a_call_that_its_approver_changed_was_not_approved(change, is_loosened, tmp_path):
    answer, events = {"type": "approval", "ask": "a", "approved": True} | change, []
    for name in map(str, range(12)):
        events += [call(name, "wire", "a", amount=900), answer | {"session": name}]
    file = write_policy(tmp_path / "policy.yaml", {"kind": "RequireApproval"})
    text = stoplog("policy", "suggest", "--policy", file, write_lines(tmp_path / "events", numbered(events))).out
    assert ("skip_ask_when" in text) == is_loosened


def test_what_ran_is_a_changed_call_as_it_was_changed():
    decide = decider(Policy.from_mapping({"rules": [{"kind": "RequireApproval"}]}))
    start = {"session": "s", "time": "2026-03-01T10:00:00Z"}
    events = [
        start | {"id": "e1", "type": "tool_call", "tool": "refund", "args": {"amount": 9_000}},
        start | {"id": "e2", "type": "approval", "ask": "e1", "approved": "changed", "args": {"amount": 90}},
    ]
    lines = [json.dumps(event).encode() for event in events]
    judged = [(Record(0, 0, 0, b"s", [], line), decide(line).decision) for line in lines]
    assert [json.loads(line)["args"] for line in what_ran(judged, Period())] == [{"amount": 90}]
