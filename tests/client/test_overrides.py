import threading

import pytest

from stoplog import Guard, Policy
from stoplog.client import guard as module
from stoplog.host.clock import wall_clock
from stoplog.records.clock import DAY, HOUR, stamp
from stoplog.records.signatures import new_key_pair
from tests.commands import call

RULES = [
    {"name": "open", "kind": "AllowTool", "params": {"tools": ["search"]}},
    {"name": "no-wipe", "kind": "BlockTool", "params": {"tools": ["wipe"]}},
    {"name": "never", "kind": "BlockTool", "params": {"tools": ["launch"]}, "overridable": False},
    {"name": "ask", "kind": "RequireApproval", "params": {"tools": ["deploy"]}},
    {"name": "signed", "kind": "RequireApproval", "params": {"tools": ["wire"], "tier": "authenticated"}},
    {"name": "quorum", "kind": "RequireApproval", "params": {"tools": ["refund"]}, "approval": {"quorum": 2}},
    {"name": "mask", "kind": "BlockPII", "phases": ["tool_call"], "params": {"on_pii": "redact"}},
    {"name": "daily", "kind": "user_daily_cost_budget", "params": {"max_cost_usd": 10}},
    {"name": "tokens", "kind": "token_budget", "params": {"max_total_tokens": 100}},
]


def policy(rules=RULES):
    return Policy.from_mapping({"rules": rules, "approvers": {"a1": new_key_pair()[1]}})


@pytest.fixture
def guard():
    return Guard(policy())


@pytest.fixture
def later(monkeypatch):
    return lambda by: monkeypatch.setattr(module, "wall_clock", lambda: wall_clock() + by)


def test_a_halt_denies_every_action_under_any_policy_or_exemption_and_nothing_else(guard):
    guard.exempt("no-wipe", all=True, for_="1h", reason="night")
    halt = guard.halt(agent="bot", reason="refunding twice")
    bot = {"session": "s", "agent": "bot"}
    actions = [
        call("s", "search"),
        call("s", "wipe"),
        {"type": "request", "text": "Go"},
        {"type": "llm_request", "text": "Go"},
    ]
    for action in [*actions, {"type": "skill_load", "skill": "x"}]:
        decision = guard.check(action | bot)
        assert (decision.verdict, decision.error.code, decision.overrides.applied) == ("deny", "halted", (halt,))
        assert "refunding twice" in decision.reason
    for report in ({"type": "usage", "input_tokens": 100}, {"type": "tool_result", "tool": "t", "result": "ok"}):
        assert guard.check(report | bot).verdict == "allow"
    assert guard.check(call("other") | {"agent": "other"}).overrides.applied == ()
    guard.policy = policy(RULES[-1:])
    assert guard.check(call("s")).error.code == "halted"
    guard.lift(halt)
    assert "100 tokens" in guard.check(call("s")).reason


def test_a_halt_tells_the_waiting_callers_in_its_scope(guard):
    held = [guard.check(call(name, "wire", "e1") | {"user": name}) for name in ("u1", "u2")]
    guard.check({"type": "request", "session": "u1", "user": "u3", "text": "Another user takes the session over."})
    threading.Timer(0.05, lambda: guard.halt(user="u1", tool="wire", reason="fraud")).start()
    assert guard.wait(held[0], 30).error.code == "halted"
    assert guard.wait(held[1], 0).error.code == "timeout"
    assert guard.check(call("u1", "search") | {"user": "u1"}).verdict == "allow"


def test_an_exemption_waives_one_rule_in_scope_and_ends_by_the_engines_clock(guard, later):
    exemption = guard.exempt("no-wipe", user="u1", workspace="w", reason="migration", **{"for": "2h"})
    wipe = call("s", "wipe", to="pat@example.com") | {"user": "u1", "workspace": "w"}
    decision = guard.check(wipe | {"time": stamp(wall_clock() + 3 * HOUR)})
    assert (decision.verdict, decision.overrides.applied) == ("allow", (exemption,))
    assert [(hit.rule, hit.waived) for hit in decision.hits] == [("mask", None), ("no-wipe", "exemption")]
    assert "pat@" not in decision.obligations["args"]["to"]
    assert guard.check(wipe | {"session": "t", "workspace": "x"}).verdict == "deny"
    assert guard.check(wipe | {"tool": "deploy"}).verdict == "ask"
    later(2 * HOUR)
    assert guard.check(wipe | {"session": "u"}).verdict == "deny"


def test_a_rule_that_has_since_been_locked_is_no_longer_exempt(guard):
    guard.exempt("no-wipe", all=True, for_="1h", reason="night")
    guard.policy = policy([RULES[1] | {"overridable": False}])
    assert guard.check(call("s", "wipe")).verdict == "deny"


def test_top_ups_add_up_for_one_subject_until_the_window_ends(guard, later):
    for user in ("u1", "u2"):
        guard.check({"type": "usage", "session": user, "user": user, "cost_usd": 12})
    first = guard.top_up("daily", 1.5, user="u1", reason="release")
    assert "$11.50 budget" in guard.check(call("u1")).reason
    second = guard.top_up("daily", 1, user="u1", reason="release")
    decision = guard.check(call("u1"))
    assert (decision.verdict, decision.overrides.applied) == ("allow", (first, second))
    assert guard.check(call("u2")).verdict == "deny"
    later(DAY)
    tomorrow = {"session": "u1", "time": stamp(wall_clock() + DAY)}
    guard.check({"type": "usage", "cost_usd": 12} | tomorrow)
    assert "$10.00 budget" in guard.check(call("u1") | tomorrow).reason


@pytest.mark.parametrize(
    ("order", "words"),
    [
        (lambda g: g.halt(reason="x"), "Say whom"),
        (lambda g: g.halt(all=True, user="u", reason="x"), "Say whom"),
        (lambda g: g.halt(user="", reason="x"), "user is empty"),
        (lambda g: g.halt(all=True, reason=" "), "Give a reason"),
        (lambda g: g.exempt("no-wip", all=True, for_="1h", reason="x"), "nearest valid name is `no-wipe`"),
        (lambda g: g.exempt("no-wipe", all=True, reason="x"), "how long"),
        (lambda g: g.exempt("no-wipe", all=True, for_="31d", reason="x"), "most is 30d"),
        (lambda g: g.exempt("no-wipe", all=True, for_="soon", reason="x"), "not a duration"),
        (lambda g: g.exempt("never", all=True, for_="1h", reason="x"), "overridable: false"),
        (lambda g: g.exempt("signed", all=True, for_="1h", reason="x"), "need a signature"),
        (lambda g: g.exempt("quorum", all=True, for_="1h", reason="x"), "need a signature"),
        (
            lambda g: g.top_up("dayly", 1, user="u", reason="x"),
            "unknown budget `dayly`; the nearest valid name is `daily`",
        ),
        (lambda g: g.top_up("no-wipe", 1, user="u", reason="x"), "unknown budget"),
        (lambda g: g.top_up("daily", -1, user="u", reason="x"), "amount"),
        (lambda g: g.top_up("daily", float("nan"), user="u", reason="x"), "amount"),
        (lambda g: g.top_up("tokens", 0.5, session="s", reason="x"), "whole number"),
        (lambda g: g.top_up("daily", 1, all=True, reason="x"), "one subject"),
        (lambda g: g.lift("halt-1"), "No override in force"),
    ],
)
def test_a_refused_override_changes_nothing(guard, order, words):
    with pytest.raises(ValueError, match=words):
        order(guard)
    assert guard.check(call("s")).overrides is None
