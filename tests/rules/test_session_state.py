"""What the kinds with state keep across a change of policy, and that what they write does not grow."""

import pytest

from stoplog import Guard, Policy
from stoplog.kernel.session import Session
from stoplog.rules import series
from tests.rules.stored import Stored

LEAK = ["read_secrets", "send_email"]


def test_a_sequence_applied_in_mid_session_blocks_on_earlier_calls():
    guard = Guard(Policy.from_mapping({"rules": []}))

    def call(tool):
        return guard.check({"session": "s", "type": "tool_call", "tool": tool}).verdict

    assert {call(tool) for tool in ["search"] * 20 + ["read_secrets"] + ["search"] * 20 + ["send_email"]} == {"allow"}
    guard.policy = Policy.from_mapping({"rules": [{"kind": "BlockToolSequence", "params": {"tools": LEAK}}]})
    assert call("send_email") == "deny"


def test_a_sequence_scans_once_even_if_every_call_is_denied(monkeypatch):
    stored = Stored()
    for tool in ["read_secrets", "search", "search"]:
        stored.call(tool)
    starts, trajectory = [], Session.trajectory
    monkeypatch.setattr(Session, "trajectory", lambda past, start: starts.append(start) or trajectory(past, start))
    stored.configure("BlockToolSequence", tools=LEAK)
    verdicts = [stored.call(tool) for tool in ["send_email", "send_email", "search", "send_email"]]
    assert (verdicts, starts) == (["deny", "deny", "allow", "deny"], [0])


def test_a_count_starts_with_its_rule_survives_a_new_limit_and_ends_with_its_rule():
    stored = Stored()
    stored.call()
    stored.configure("max_tool_calls_per_session", limit=1)
    assert [stored.call(), stored.call()] == ["allow", "deny"]
    stored.configure("max_tool_calls_per_session", limit=2)
    assert [stored.call(), stored.call()] == ["allow", "deny"]
    stored.configure()
    stored.call()
    stored.configure("max_tool_calls_per_session", limit=1)
    assert stored.call() == "allow"


@pytest.mark.parametrize("params", [{"window": 3}, {"window": 500}, {"max_period": 4}, {"results": True}])
def test_loop_history_survives_new_parameters(params):
    stored = Stored("detect_loop", threshold=5)
    assert [stored.call(), stored.call()] == ["allow", "allow"]
    stored.configure("detect_loop", **params)
    assert stored.call() == "ask"


def test_a_run_of_failures_survives_switching_per_tool_off():
    stored = Stored("detect_thrashing", per_tool=True)
    assert {stored.send("tool_result", tool=tool, result="failed").verdict for tool in "abc"} == {"allow"}
    stored.configure("detect_thrashing")
    assert "failure 4 in a row" in stored.send("tool_result", tool="d", result="failed").reason


@pytest.mark.parametrize("kind", ["cost_budget", "subagent_cost_budget", "user_daily_cost_budget"])
def test_a_new_budget_sees_earlier_spend_and_a_grant_is_for_an_amount(kind):
    stored = Stored()

    def call():
        return stored.send("tool_call", tool="fetch", subagent="scout").verdict

    stored.send("usage", subagent="scout", cost_usd=3)
    stored.configure(kind, max_cost_usd=10, ask_thresholds_usd=[2])
    assert [call(), stored.grant()] == ["ask", "allow"]
    stored.configure(kind, max_cost_usd=10, ask_thresholds_usd=[0.5, 1, 2])
    assert call() == "allow"
    stored.configure(kind, max_cost_usd=10, ask_thresholds_usd=[2.5])
    assert call() == "ask"


@pytest.mark.parametrize("window", ["session", "day"])
def test_holds_survive_a_new_limit_but_not_a_new_unit(window):
    stored = Stored("MaxSpend", window=window, unit="tokens", limit=10**9, reserve=True)

    def request(call, tokens):
        return stored.send("llm_request", model="gpt-4o", call=call, text="", max_tokens=tokens).verdict

    assert request("c1", 10**9) == "allow"
    stored.configure("MaxSpend", window=window, unit="tokens", limit=10**9 + 1, reserve=True)
    assert [request("c2", 2), request("c3", 1)] == ["deny", "allow"]
    stored.configure("MaxSpend", window=window, limit=1, reserve=True)
    assert request("c4", 1) == "allow"
    stored.send("usage", call="c1", cost_usd=0)
    assert request("c5", 10**7) == "deny"


@pytest.mark.parametrize("most", [9, 16, 30])
def test_a_rate_limit_holds_after_its_ring_has_turned(most, monkeypatch):
    monkeypatch.setattr(series, "_RING", 2)
    stored = Stored("SessionRateLimit", max=most, window="1s")
    for _ in range(8):
        assert [stored.call() for _ in range(most + 1)] == ["allow"] * most + ["deny"]
        stored.wait(1)


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("detect_loop", {"window": 10**6, "threshold": 10**4, "results": True, "max_period": 20}),
        ("detect_thrashing", {"per_tool": True}),
        ("BlockToolSequence", {"tools": ["*", "*", "never"], "mode": "strict"}),
        ("SessionRateLimit", {"max": 10**6, "window": "1d"}),
        ("subagent_cost_budget", {"max_cost_usd": 1}),
        ("MaxSpend", {"window": "session", "unit": "tokens", "limit": 10**9, "reserve": True}),
    ],
)
def test_what_a_step_writes_does_not_grow_with_the_session(kind, params):
    stored = Stored(kind, **params)

    def written_by(steps):
        before = stored.sessions.written
        for step in steps:
            new = {"subagent": f"s{step}", "call": f"c{step}"}
            stored.send("request", text="", **new)
            stored.send("llm_request", text="", max_tokens=1, **new)
            stored.send("usage", input_tokens=1, model="unlisted-quokka", subagent=f"s{step}", cost_usd=0.01)
            stored.send("tool_call", tool=f"t{step}", **new)
            stored.send("tool_result", tool=f"t{step}", result="failed", **new)
        return stored.sessions.written - before

    written_by(range(32))
    early = written_by(range(32, 64))
    written_by(range(64, 320))
    assert written_by(range(320, 352)) < 1.1 * early
