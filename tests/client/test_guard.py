"""What a caller hands to `Guard`, and what policy tests accept."""

import dataclasses
import enum

import msgspec
import pytest

from stoplog import Guard, Policy, PolicyError, mask_secrets
from stoplog.client.reporter import Call, Reporter
from stoplog.policy.warnings import warnings
from tests.commands import call, stoplog
from tests.judge_server import judge_server

DEPLOY = {"kind": "require_approval_for_tools", "params": {"tools": ["deploy"]}}


def guard_of(*rules, **settings):
    return Guard(Policy.from_mapping({"rules": list(rules)} | settings))


@dataclasses.dataclass
class Box:
    value: object


class Packed(msgspec.Struct):
    value: object


@pytest.mark.parametrize("value", [b"rm -rf /", bytearray(b"x"), float("nan")], ids=repr)
@pytest.mark.parametrize(
    "wrap", [Box, Packed, lambda value: (Box([value]),), lambda value: enum.Enum("E", {"A": value}).A]
)
def test_what_has_no_json_form_is_denied_in_any_container(wrap, value):
    assert guard_of().check(call("s", inner=wrap(value))).error.code == "invalid_event"
    assert guard_of().check(call("s", inner=wrap("text"))).verdict == "allow"


def test_a_backdated_action_does_not_pass_a_spent_cap():
    guard = guard_of({"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 1}}, max_clock_skew="5m")
    assert guard.check(call("first")).verdict == "allow"
    guard.check({"type": "usage", "session": "a", "cost_usd": 1})
    assert guard.check(call("b") | {"time": "2020-01-01T00:00:00Z"}).error.code == "clock_skew"


def test_a_withheld_result_does_not_go_to_the_judge():
    key = "AKIA" + "Q7ZP4XN2LD8RT5VB"
    with judge_server(0.9) as judge:
        guard = guard_of({"kind": "RequireGrounded"}, {"kind": "BlockResponseSecrets"}, judge=judge.settings())
        for result in (key, "the sky is blue"):
            guard.check({"type": "tool_result", "session": "s", "tool": "read", "result": result})
        guard.check({"type": "response", "session": "s", "text": "It is blue."})
        assert "the sky is blue" in str(judge.requests) and key not in str(judge.requests)


@pytest.mark.parametrize(
    "token", ["AKIA" + "Q7ZP4XN2LD8RT5VB", "key-" + "3f9a1c7e5b2d8046" * 2, "LTAI" + "5tQ7zP4xN2lD8rT5"]
)
def test_a_suffix_hides_no_token(token):
    assert mask_secrets(f"{token}_old") == "[SECRET]_old"


def test_a_grant_that_timed_out_into_an_allow_raises_nothing_and_reasons_are_said_once():
    guard = guard_of(DEPLOY, DEPLOY | {"name": "again"})

    class Failing:
        def check(self, event):
            timed_out = {"verdict": "allow", "error": {"code": "timeout"}}
            return (
                timed_out
                if event["type"] == "approval"
                else msgspec.json.decode(msgspec.json.encode(guard.check(event)))
            )

    reporter, held = Reporter(Failing(), {}, False, 1), Call("s", "c1", "deploy", {})
    asked = reporter.call(held)
    assert asked.reason == "The tool `deploy` needs approval."
    assert reporter.grant(held, asked).verdict == "allow"


def test_a_step_that_is_no_event_fails_and_a_file_may_be_one_case(tmp_path):
    case = tmp_path / "case.yaml"
    case.write_text("policy: {rules: [{kind: read_only_os}]}\nsteps: [{type: toolcall, tool: Bash, expect: deny}]\n")
    assert "step 1 is no valid event" in stoplog("policy", "test", case, status=1).out
    case.write_text(case.read_text().replace("toolcall", "tool_call"))
    assert "1 passed" in stoplog("policy", "test", case).out
    assert "1 rule" in stoplog("policy", "check", case).out


def test_a_long_key_counts_against_the_alias_budget():
    with pytest.raises(PolicyError, match="aliases expand"):
        Policy.parse("a: &a {? " + "k" * 200_000 + " : 1}\nb: [" + "*a," * 10_000 + "]")


LAB = {"scope": "workspace", "workspace": "lab"}
BUDGET = {"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 50}}
ALLOW = {"kind": "AllowTool", "params": {"tools": ["deploy"]}} | LAB
LEAF = {"signal": "request.tool", "op": "match"}


@pytest.mark.parametrize(
    ("rules", "warning"),
    [
        ([DEPLOY, ALLOW], "can only tighten"),
        ([ALLOW, {"kind": "read_only_os"} | LAB], None),
        ([BUDGET, BUDGET | LAB | {"name": "more", "params": {"max_cost_usd": 90}}], "is lower"),
        ([BUDGET, BUDGET | LAB | {"name": "less", "params": {"max_cost_usd": 9}}], None),
        ([DEPLOY | {"when": LEAF | {"value": "dep"}}], "anywhere"),
        ([DEPLOY | {"when": LEAF | {"value": "^dep"}}], None),
    ],
)
def test_warnings_of_what_does_not_do_what_it_seems_to(rules, warning):
    found = [problem.message for problem in warnings(Policy.from_mapping({"rules": rules}))]
    assert [warning in message for message in found] == ([True] if warning else [])
