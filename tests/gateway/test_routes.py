"""What the routes say of overrides, searches, single decisions and the day, against what the engine does."""

import asyncio
import json

import pytest

from stoplog.gateway.callers import Caller
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role
from stoplog.history.trial.cases import cases_in, run_case
from stoplog.policy.document import parse
from stoplog.records.signatures import new_key_pair, sign
from tests.commands import call
from tests.gateway.serving import InProcess

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
KEYS = {name: new_key_pair() for name in ("f1", "f2", "l1")}
RULES = [
    {"name": "daily", "kind": "user_daily_cost_budget", "params": {"max_cost_usd": 5}},
    {"name": "asks", "kind": "RequireApproval", "params": {"tools": ["deploy"]}},
    {"name": "money", "kind": "RequireApproval", "params": {"tools": ["wire"]}, "approval": {"from": ["finance"]}},
    {"name": "law", "kind": "RequireApproval", "params": {"tools": ["wire"]}, "approval": {"from": ["l1"]}},
    {"name": "leak", "kind": "BlockSecrets", "phases": ["tool_call"]},
    {"name": "cards", "kind": "BlockPII", "phases": ["tool_call"], "params": {"types": ["credit_card"]}},
    {"name": "cap", "kind": "require", "params": {"tools": ["refund"], "that": "paid() + args.amount <= 100"}},
]


@pytest.fixture
def ask(tmp_path):
    memory = {"paid": {"tools": ["refund"], "add": "args.amount", "per": "session"}}
    people = {"approvers": {name: pair[1] for name, pair in KEYS.items()}, "groups": {"finance": ["f1", "f2"]}}
    made = InProcess(tmp_path, *RULES, memory=memory, **people)
    yield made
    made.close()


def test_a_held_call_counts_only_its_agents_events_and_each_groups_own_grants(ask):
    asked, answer = ask.check(call("s", "wire", "e1")), {"type": "approval", "session": "s", "ask": "e1"}
    assert ask.check(answer | {"approved": True, "by": "stranger"}).error.code == "unproven_answer"
    for name in ("f1", "f2"):
        ask.check(answer | {"approved": True, "signature": sign(KEYS[name][0], asked.digest, True)})
    ask.check(answer | {"approved": False})
    [held] = ask("approvals")["held"]
    assert (held["later"], held["granted_by"], held["missing"]) == (0, ["f1", "f2"], [0, 1])
    ask.check(call("s"))
    assert ask("approvals")["held"][0]["later"] == 1


def test_a_change_keeps_the_values_that_its_approver_saw_only_masked(ask):
    ask.check(call("s", "deploy", "e1", replicas=9, auth={"password": 731, "user": "a"}))
    [held] = ask("approvals")["held"]
    answer = {"session": "s", "ask": "e1", "approved": True}
    for auth in ({"password": "other", "user": "a"}, {"user": "a"}, None):
        with pytest.raises(Refused) as refusal:
            ask("approvals", answer | {"args": held["args"] | {"auth": auth}})
        assert refusal.value.code == "cannot_change"
    changed = held["args"] | {"replicas": 2, "auth": held["args"]["auth"] | {"user": "b"}}
    assert ask("approvals", answer | {"args": changed})["obligations"] == {"args": changed}
    final = ask.engine.asks.final(ask.check(call("s", "deploy", "e1", replicas=9, auth={"password": 731, "user": "a"})))
    assert final[0].result().obligations == {"args": {"replicas": 2, "auth": {"password": 731, "user": "b"}}}


def test_a_remembered_grant_clears_the_calls_that_nobody_waits_for(ask):
    for number in (1, 2, 3):
        ask.check(call("s", "deploy", f"e{number}", n=number))
    ask("approvals", {"session": "s", "ask": "e1", "approved": True, "remember": "session"})
    listed = ask("approvals")
    assert (listed["total"], [each["verdict"] for each in listed["answers"]]) == (0, ["allow"] * 3)


def test_a_workspaces_admin_sees_the_wider_halt_that_stops_their_agent_and_no_other(ask):
    for agent, workspace in (("ours", "shop"), ("theirs", "bank")):
        ask.check(call(agent) | {"agent": agent, "workspace": workspace})
        ask("overrides/halt", {"agent": agent, "reason": "x"})
    admin = Caller("a", (Role.ADMIN,), workspaces=("shop",))
    assert [each["about"] for each in ask("status", caller=admin)["halts"]] == ["agent ours"]
    assert [(each["id"], each["is_wider"]) for each in ask("overrides", caller=admin)["overrides"]] == [
        ("halt-1", True)
    ]


def test_an_order_that_is_sent_again_counts_once(ask):
    order = {"rule": "daily", "amount": 1234567.5, "user": "u", "reason": "x", "request_id": "r"}
    assert [ask("overrides/top-up", order)["id"] for _ in range(2)] == ["top-up-1"] * 2
    with pytest.raises(Refused) as refusal:
        ask("overrides/top-up", order | {"amount": 2})
    assert "as top-up-1" in refusal.value.message
    assert [each["about"] for each in ask("overrides")["overrides"]] == ["daily by 1,234,567.5 for user u"]
    ask.check({"type": "usage", "session": "s", "user": "u", "cost_usd": 1234573})
    assert ask.check(call("s")).verdict == "deny"
    assert [ask("overrides/lift", {"id": "top-up-1"})["id"] for _ in range(2)] == ["top-up-1"] * 2
    with pytest.raises(Refused) as refusal:
        ask("overrides/top-up", order)
    assert "no longer in force" in refusal.value.message and ask("overrides")["overrides"] == []


def test_a_halt_stops_its_tool_in_any_case_and_says_if_no_such_tool_is_called(ask):
    ask("overrides/halt", {"all": True, "tool": "Export", "reason": "x"})
    assert [ask.check(call("s", tool)).verdict for tool in ("export", "exports")] == ["deny", "allow"]
    assert [ask("overrides/matches", tool=tool)["tool_called"] for tool in ("Export", "exprot")] == [True, False]


@pytest.mark.parametrize("text", ["needle", "needle first", '"quoted', r"C:\Users\pat", "4711", "ÉMILE", "second_arg"])
def test_search_finds_each_word_anywhere_in_an_event(ask, text):
    command = f'first {"x " * 5_000} needle say "quoted words" C:\\Users\\pat émile'
    ask.check(call("s", "deploy", "e1", command=command, second_arg={"deep": [4711]}))
    ask.check(call("s", "deploy", "e2", command="first of all"))
    assert [row["event"] for row in ask("decisions", text=text, since="today")["decisions"]] == ["e1"]
    assert [row["ask"] for row in ask("approvals", text=text)["held"]] == ["e1"]


def test_search_finds_no_secret(ask):
    ask.check(call("s", text=f"{'x ' * 900}{SECRET}", password="tulips"))
    assert [ask("decisions", text=text)["decisions"] for text in (SECRET[4:14], "tulips")] == [[], []]


def test_the_row_of_a_reused_id_opens_its_own_decision(ask):
    for number in (1, 2):
        ask.check(call("s", id="e1", n=number))
    for row in ask("decisions")["decisions"]:
        whole = ask("explain", session="s", event="e1", offset=row["offset"])["whole"]
        assert (whole["decision"]["verdict"], whole["event"]["args"]["n"]) == (row["verdict"], 2 - bool(row["seq"]))


def test_a_copied_test_has_what_its_verdict_needs_and_no_more(ask):
    ask.check({"type": "usage", "session": "other", "user": "spent", "cost_usd": 6})
    events = [
        call("s", "refund", amount=70),
        *(call("s", n=n) for n in range(9)),
        call("s", "refund", "sum", amount=70),
    ]
    for event in [*events, call("s", id="leak", text=f"a\u202e {SECRET}"), call("s", id="shared") | {"user": "spent"}]:
        ask.check(event)
    for name, secret in {"github": SECRET, "aws": "AKIA" + "Q3ZL7TWR5NXB2HJD", "card": "4556 7375 8689 9855"}.items():
        asyncio.run(ask.log.check(call("masked", id=name, text=f"Send {secret} now")))  # as senders do
        copied = ask("explain/test", session="masked", event=name)
        assert copied["has_stand_ins"] and secret[4:] not in copied["text"] and "MASKED_" not in copied["text"]
    for event, earlier in {"sum": 1, "leak": 0, "shared": 1}.items():
        copied = ask("explain/test", session="s", event=event)
        [case] = cases_in(parse(copied["text"], "copied"))
        assert run_case(case, ask.log.policies()[-1].policy) is None and case.written.steps[-1]["expect"] == "deny"
        assert copied.get("earlier", 0) == earlier and SECRET[4:] not in json.dumps(copied)
    ask("overrides/halt", {"session": "halted", "reason": "x"})
    ask.check(call("halted", id="e1"))
    assert ask("explain/test", session="halted", event="e1") == {
        "why_not": "This verdict rests on halt-1, and a test has no overrides."
    }


def test_the_overview_adds_up_today_by_agent_and_project_within_the_callers_workspaces(ask):
    ours = {"agent": "coder", "workspace": "shop", "project": "example.com/shop/web"}
    ask.check(call("a") | ours)
    ask.check(call("a", "deploy", "e2"))
    ask.check({"type": "approval", "session": "a", "ask": "e2", "approved": False})
    ask.check({"type": "usage", "session": "a", "cost_usd": 1.5})
    ask.check(call("a", "refund", amount=500) | {"time": "2020-01-01T00:00:00Z", "session": "old"})
    ask.check(call("b", "refund", amount=500) | {"agent": "teller", "workspace": "bank", "project": 7})
    today = ask("overview")

    def figures(rows):
        return [(row["name"], row.get("calls"), row["asks"], row["denials"], row.get("usd")) for row in rows]

    assert figures(today["agents"]) == [("coder", 2, 1, 0, 1.5), ("teller", 1, 0, 1, 0)]
    assert figures(today["projects"]) == [(ours["project"], 2, 1, 0, 1.5), ("", 1, 0, 1, 0)]
    assert figures(today["rules"]) == [("asks", None, 1, 0, None), ("cap", None, 0, 1, None)]
    limited = ask("overview", caller=Caller("a", (Role.AUDITOR,), workspaces=("bank",)))
    assert (limited["total"]["calls"], [row["name"] for row in limited["rules"]]) == (1, ["cap"])
    assert len(ask("decisions", project=ours["project"])["decisions"]) == 4
