"""What is legal but surely a mistake, and the look-alikes that are not."""

import random
from itertools import product

import pytest

from stoplog import Guard, Policy
from stoplog.policy.warnings import warnings

WHEN = {"signal": "subject.user", "op": "eq", "value": "ann"}
LAB = {"scope": "workspace", "workspace": "lab"}
SHOP = {"scope": "workspace", "workspace": "shop"}
EXPLICIT = {"scope": "explicit"}


def rule(kind, parameter):
    return lambda *values, **fields: {"kind": kind, "params": {parameter: list(values)}, **fields}


allow, block = rule("AllowTool", "tools"), rule("BlockTool", "tools")
envelope, models = rule("AllowCapabilities", "capabilities"), rule("AllowedModels", "models")
regions = rule("AllowedRegions", "regions")


def policy(rules, **lists):
    """The rules are named r0, r1 and so on."""
    agents = {agent: {"guardrails": names} for agent, names in lists.items()}
    return Policy.from_mapping({"agents": agents, "rules": [{"name": f"r{n}", **r} for n, r in enumerate(rules)]})


def warned(rules, **lists):
    return [(path[1], message) for path, message in warnings(policy(rules, **lists))]


@pytest.mark.parametrize(
    ("rules", "names"),
    [
        ([allow("get_*"), block("get_user", "get_*_key")], "`r0`"),
        ([allow("a"), allow("unrelated"), allow("b"), block("a", "b")], "`r0` and `r2`"),
        ([{"kind": "AllowRequest"}, models("m")], "`r0`"),
        ([allow("Agent", "Task"), {"kind": "headless_subagent_purpose_guard"}], "`r0`"),
        ([allow("*", scope="workspace"), block("a", **LAB)], "`r0`"),
        ([allow("*"), block("a", mode="shadow", when=WHEN)], "`r0`"),
    ],
)
def test_a_rule_that_is_always_skipped(rules, names):
    message = f"this rule never takes effect: all that it would judge is first allowed by {names}"
    assert warned(rules) == [(len(rules) - 1, message)]


SOUND = {
    "the allow comes later": [block("a"), allow("*")],
    "some tools are left": [allow("get_*"), block("*_user")],
    "some phases are left": [allow("*"), {"kind": "block_skills", "params": {"blocked": ["x"]}}],
    "a conditional allow": [allow("*", when=WHEN), block("a")],
    "a shadow allow": [allow("*", mode="shadow"), block("a")],
    "a disabled allow": [allow("*", enabled=False), block("a")],
    "another layer": [allow("*"), block("a", **LAB)],
    "an allow for one workspace": [allow("*", **LAB), block("a", scope="workspace")],
    "an envelope is never skipped": [allow("*"), envelope("fs")],
    "nor is a rewrite": [allow("*"), {"kind": "RedactToolArg", "params": {"pattern": "x"}}],
    "one capability is below the other": [envelope("fs"), envelope("fs.read", "net")],
    "patterns that overlap": [models("claude-*"), models("*-mini")],
    "regions in another case": [regions("EU*"), regions("eu-west")],
    "different attributes": [models("a"), regions("b")],
    "workspaces that never meet": [envelope("fs", **LAB), envelope("net", **SHOP)],
    "a conditional envelope": [envelope("fs"), envelope("net", when=WHEN)],
    "a shadow envelope": [envelope("fs"), envelope("net", mode="shadow")],
    "a disabled explicit rule": [block("a", enabled=False, **EXPLICIT)],
}


@pytest.mark.parametrize("rules", SOUND.values(), ids=SOUND)
def test_no_warning(rules):
    assert warned(rules) == []


def test_an_explicit_rule_that_no_agent_lists():
    ((index, message),) = warned([block("a", **EXPLICIT), block("b", **EXPLICIT)], coder=["r0"])
    assert (index, message.startswith("no agent lists this `explicit` rule")) == (1, True)


def test_an_explicit_rule_is_skipped_only_if_every_agent_has_the_allow():
    rules = [allow("*", **EXPLICIT), block("a", **EXPLICIT)]
    assert [index for index, _ in warned(rules, coder=["r1", "r0"])] == [1]
    assert warned(rules, coder=["r0", "r1"], reviewer=["r1"]) == []


@pytest.mark.parametrize(
    ("rules", "names"),
    [
        ([envelope("fs.read"), envelope("fs.write", "fsx", **LAB)], "`r0`"),
        ([envelope("a", "b"), envelope("b", "c"), envelope("a", "c")], "`r0` and `r1`"),
        ([models("claude-*"), models("gpt-*", "Claude-3")], "`r0`"),
        ([regions("*-west"), regions("*-east")], "`r0`"),
    ],
)
def test_envelopes_with_nothing_in_common(rules, names):
    message = f"this envelope has nothing in common with {names}, so nothing fits them all"
    assert warned(rules) == [(len(rules) - 1, message)]


def test_agents_envelopes_meet_the_organizations_and_not_each_other():
    rules = [envelope("fs", "net"), envelope("fs", **EXPLICIT), envelope("net", **EXPLICIT), envelope("x", **EXPLICIT)]
    assert [index for index, _ in warned(rules, a=["r1"], b=["r2"], c=["r3"])] == [3]


def test_a_rule_that_is_warned_of_never_objects():
    chance, count = random.Random(3), 0
    patterns, tools = ["*", "a*", "*b", "a*b", "a", "b", "ab"], ["a", "b", "c", "ab", "ac", "cb", "acb"]
    places = [{}, {}, LAB, {"scope": "workspace"}, {"mode": "shadow"}]
    for _ in range(100):
        rules = [chance.choice([allow, block])(*chance.sample(patterns, 2), **chance.choice(places)) for _ in range(5)]
        guard, idle = Guard(policy(rules)), {f"r{index}" for index, _ in warned(rules)}
        count += len(idle)
        for tool, workspace in product(tools, ["lab", "shop"]):
            decision = guard.check({"session": "s", "type": "tool_call", "tool": tool, "workspace": workspace})
            assert idle.isdisjoint(hit.rule for hit in decision.hits), rules
    assert count > 30
