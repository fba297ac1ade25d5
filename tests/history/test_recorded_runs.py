"""Every recorded session, through real workers."""

import json

from benchmarks.recorded import recorded_lines
from stoplog import Policy
from tests.cluster import await_shared
from tests.commands import stoplog, write_lines
from tests.recorded import ROOT, needs_traces

STARTER = ROOT / "examples/coding.yaml"

pytestmark = needs_traces


def test_send_and_both_replays_print_the_same_bytes(cluster, tmp_path):
    events = write_lines(tmp_path / "events.jsonl", recorded_lines())
    cluster.worker("--policy", STARTER)
    sent = cluster.run("send", events, "--json").stdout
    assert sent.count(b"\n") == events.read_bytes().count(b"\n") > 50_000
    assert sent == stoplog("replay", "--policy", STARTER, events, "--json").stdout

    def by_session(printed):
        return sorted(printed.splitlines(), key=lambda line: json.loads(line)["session"])

    assert by_session(sent) == by_session(cluster.run("replay", "--policy", STARTER, "--json").stdout)


def test_two_workers_a_daily_budget_approvals_and_a_policy_change_are_audited(cluster, tmp_path):
    rules, lines = Policy.load(STARTER).written["rules"], list(recorded_lines())
    daily = {"name": "daily", "kind": "user_daily_cost_budget", "params": {"max_cost_usd": 20, "on_unpriced": "allow"}}
    cluster.apply(*rules, daily)
    await_shared([cluster.worker(name=name, ready=False) for name in "ab"])
    decisions = []
    for start in range(0, len(lines), 5_000):
        decided = [json.loads(line) for line in cluster.send(lines[start : start + 5_000])]
        answers = (
            {"type": "approval", "id": f"answer-{each['event']}", "ask": each["event"], "approved": each["seq"] % 3 > 0}
            | {"session": each["session"], "time": each["time"]}
            for each in decided
            if each["verdict"] == "ask"
        )
        decisions += decided + [json.loads(line) for line in cluster.send(answers)]
        if start == 25_000:
            cluster.apply(daily, *rules[::2], {"kind": "RequireApproval", "params": {"tools": ["cancel_*"]}})
    assert len({each["policy"] for each in decisions}) == 2
    assert {each["verdict"] for each in decisions if "resolves" in each} >= {"allow", "deny"}
    assert any(hit["rule"] == "daily" for each in decisions for hit in each.get("hits", ()))
    cluster.run("export", tmp_path / "archive")
    audited = cluster.run("audit", "--json").lines
    assert audited == stoplog("audit", "--archive", tmp_path / "archive", "--json").lines
    assert audited[-1]["verified"] == len(decisions)
