"""Conditions: refusals, read-sets and cost."""

import pytest

from stoplog import Guard, Policy, PolicyError
from stoplog.kernel.session import Session
from stoplog.rules.conditions.signals import SIGNALS, signal_named
from stoplog.rules.conditions.trees import Condition
from stoplog.rules.kind import Environment
from stoplog.rules.registry import KINDS
from stoplog.rules.settings import Settings
from tests.recorded import ROOT


def leaf(signal="request.tool", op="eq", value="x"):
    return {"signal": signal, "op": op, "value": value}


def conditional(when, **more):
    params = {"when": when, "then": {"action": "deny"}, **more}
    return Policy.from_mapping({"rules": [{"kind": "Conditional", "params": params}]})


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ({}, "a condition is one of"),
        ({"not": [leaf()]}, "when.not: a condition is one of"),
        ({"all": []}, "when.all: expected `array` of length >= 1"),
        ({"anny": [leaf()]}, "the nearest valid name is `any`"),
        ({"all": [leaf()], "not": leaf()}, "two conditions; list them in `all`"),
        ({"signal": "request.tool", "op": "eq"}, "the key `value` is required"),
        ({"singal": "request.tool", "op": "eq", "value": 1}, "the nearest valid name is `signal`"),
        ({"any": [leaf(), leaf("state.token")]}, "when.any[1].signal: unknown signal `state.token`"),
        (leaf("request.tool_args"), "the nearest valid name is `request.tool_args.<arg>`"),
        (leaf("request.tool_args.a..b"), "unknown signal"),
        (leaf("request.labels."), "the nearest valid name is `request.labels.<key>`"),
        (leaf("findings.judge.grounded", "lt", 0.5), "needs a `judge` in the policy"),
        (leaf(op="contain"), "the nearest valid name is `contains`"),
        (leaf(value=None), "test for it with `exists`"),
        (leaf(op="gt", value="5"), "when.value: expected a number"),
        (leaf(op="gt", value=True), "when.value: expected a number"),
        (leaf(op="in"), "expected `array`"),
        (leaf(op="exists", value="yes"), "expected `bool`"),
        (leaf(op="count_gt", value=-1), "expected `int` >= 0"),
        (leaf(op="match", value=r"(a)\1"), "linear time"),
        ({"kind": "BlokTool"}, "when.kind: unknown kind `BlokTool`"),
        ({"kind": "BlockTool"}, "the parameter `tools` is required"),
        ({"kind": "BlockTool", "params": {}, "payload": {}}, "give only one"),
        ({"kind": "detect_loop"}, "detect_loop keeps state"),
        ({"kind": "RouteToModel", "params": {"model": "m"}}, "rewrites and never objects"),
    ],
)
def test_refusals(when, words):
    with pytest.raises(PolicyError) as refused:
        conditional(when)
    assert words in str(refused.value)


def test_every_faulty_node_is_reported():
    with pytest.raises(PolicyError, match=r"(?s)`one`.*`two`.*`three`"):
        conditional({"all": [leaf("one", "two"), {"not": leaf("three")}]})


@pytest.mark.parametrize("entry", ["request", "request.", "request.*", "request.tool_args", "request.tool_args.a.b"])
def test_reads_covers_by_whole_segments(entry):
    conditional(leaf("request.tool_args.a.b"), reads=[entry])
    with pytest.raises(PolicyError, match=r"`reads` does not cover `subject\.user`"):
        conditional(leaf("subject.user"), reads=[entry])


def test_reads_takes_neither_part_of_a_name_nor_an_unknown_one():
    with pytest.raises(PolicyError, match="does not cover"):
        conditional(leaf("request.tool_args.a"), reads=["request.tool"])
    with pytest.raises(PolicyError, match=r"reads\[1\]: unknown signal `finding`"):
        conditional(leaf(), reads=["request", "finding"])


def test_inputs_come_from_signals_and_kinds():
    tree = {"any": [leaf(), leaf("findings.pii", "count_gt", 0), {"not": {"kind": "github_policy"}}]}
    assert Condition(tree, Environment(Settings(), (), KINDS)).needs.inputs == {"pii", "shell"}


def test_secrets_are_a_signal():
    guard = Guard(conditional(leaf("findings.secrets", "count_gt", 0)))
    token = "ghp" + "_" + "".join(f"{letter}{letter.upper()}{n % 10}" for n, letter in enumerate("qzkvxwlbtyhm"))
    decision = guard.check({"session": "s", "type": "request", "text": f"use {token}"})
    assert (decision.verdict, decision.error) == ("deny", None)
    assert token not in decision.reason


def test_the_trajectory_is_not_read_through(monkeypatch):
    monkeypatch.delattr(Session, "trajectory")
    tests = [leaf("state.path.tools", "contains", "first"), leaf("state.path.tools", "count_gt", 1)]
    guard = Guard(conditional({"all": tests}))
    decisions = [guard.check({"session": "s", "type": "tool_call", "tool": tool}) for tool in ("first", "b", "c")]
    assert [(found.verdict, found.error) for found in decisions] == [("allow", None), ("allow", None), ("deny", None)]


@pytest.mark.parametrize("name", SIGNALS)
def test_every_signal_is_documented(name):
    assert f"| `{name}` | {signal_named(name).description} |" in (ROOT / "docs/reference/conditions.md").read_text()
