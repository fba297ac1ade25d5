"""Random policies and sessions: a layer only tightens, and a shadow rule changes nothing."""

import json
import random
from collections import Counter

import pytest

from stoplog import Policy
from stoplog.history.trial.cases import event_of
from stoplog.records.decisions import STRICTNESS
from tests.deciding import decider
from tests.rules.stored import StoredRows

TOOLS = ["Read", "Write", "Bash", "Agent", "pay"]
PATTERNS = [*TOOLS, "*", "*a*"]
MODELS = ["small", "large"]
LAYERS = ["organization", "workspace", "agent", "session"]
POLICIES = 40  # for each seed
EVENTS = 25


def some_condition(chance):
    signal, op, value = chance.choice(
        [
            ("subject.user", "eq", "ann"),
            ("request.tool_args.amount", "gt", 10),  # fails on the amount that is text
            ("request.tool_args.note", "contains", "secret"),
            ("request.model", "eq", "small"),
            ("state.path.tools", "contains", "pay"),
            ("state.tool_calls", "gte", 3),
        ]
    )
    leaf = {"signal": signal, "op": op, "value": value}
    return chance.choice([leaf, {"not": leaf}])


def some_rule(chance, name, layer):
    pick = chance.choice
    tools, action = [pick(PATTERNS)], pick(["ask", "deny"])
    capabilities = chance.sample(["fs", "fs.read", "shell", "agent"], 2)
    kind, params = pick(
        [
            ("AllowRequest", {}),
            ("AllowTool", {"tools": tools}),
            ("AllowTool", {"tools": [pick(PATTERNS)]}),
            ("BlockTool", {"tools": tools}),
            ("RequireApproval", {"tools": tools}),
            ("RestrictToolToSubject", {"tools": tools, "subjects": ["ann"]}),
            ("BlockToolArgMatch", {"matchers": [{"pattern": pick(["secret", "REDACTED"])}]}),
            ("ConstrainToolArgs", {"constraints": [{"tool": "pay", "arg": "amount", "op": "range", "value": [0, 9]}]}),
            ("DenyCapability", {"capabilities": capabilities[:1]}),
            ("AllowCapabilities", {"capabilities": capabilities, "on_violation": pick(["block", "escalate"])}),
            ("AllowedModels", {"models": [pick(MODELS)]}),
            ("Conditional", {"when": some_condition(chance), "then": {"action": pick([action, "allow"])}}),
            ("RedactToolArg", {"pattern": "secret"}),
            ("RouteToModel", {"model": pick(MODELS)}),
            ("CapReasoning", {"allowed_effort": "low"}),
            ("ToolArgOutlier", {"min_samples": 2, "action": action}),
            ("max_tool_calls_per_session", {"limit": chance.randint(2, 8)}),
            ("detect_loop", {"threshold": 2, "action": action}),
            ("BlockToolSequence", {"tools": [pick(TOOLS), *tools], "action": action}),
            ("cost_budget", {"max_cost_usd": 3, "ask_thresholds_usd": [1]}),
        ]
    )
    rule = {"name": name, "kind": kind, "params": params, "metadata": {"layer": layer}}
    rule["scope"] = layer if layer in ("organization", "workspace") else "explicit"
    return rule | ({"when": some_condition(chance)} if chance.random() < 0.25 else {})


def policy_of(rules):
    listed = [rule["name"] for rule in rules if rule["metadata"]["layer"] == "agent"]
    return Policy.from_mapping({"rules": rules, "agents": {"coder": {"guardrails": listed}}})


def some_event(chance, asked):
    pick = chance.choice
    if asked and chance.random() < 0.5:
        return {"type": "approval", "ask": asked.pop(chance.randrange(len(asked))), "approved": chance.random() < 0.8}
    call = {"type": "tool_call", "tool": pick(TOOLS), "args": {"amount": pick([5, 5, 900, "5"])}}
    call["args"]["note"] = pick(["plain", "a secret"])
    others = [
        {"type": "llm_request", "text": "Hello", "model": pick(MODELS), "reasoning_effort": pick(["low", "high"])},
        {"type": "request", "text": "Hello"},
        {"type": "usage", "cost_usd": 0.6},
    ]
    return pick([call] * 4 + others) | {"agent": "coder", "workspace": "lab", "user": pick(["ann", "bob"])}


class State:
    def __init__(self, sessions=(), budgets=()):
        self.sessions, self.budgets = StoredRows(sessions), StoredRows(budgets)

    def copy(self):
        return State(self.sessions, self.budgets)

    def decide(self, policy, event, number):
        attached = [rule.name for rule in policy.rules if rule.written["metadata"]["layer"] == "session"]
        raw = json.dumps(event_of(event | {"guardrails": attached}, number)).encode()
        decision = decider(policy, self.sessions, self.budgets)(raw).decision
        assert decision.seq == number
        return decision


@pytest.mark.parametrize("seed", range(4))
def test_adding_a_layer_never_loosens_a_verdict_unless_it_rewrites(seed):
    chance, seen = random.Random(seed), Counter()
    for _ in range(POLICIES):
        rules = [some_rule(chance, f"r{n}", chance.choice(LAYERS)) for n in range(8)]
        added = chance.choice(LAYERS)
        fewer, more = policy_of([rule for rule in rules if rule["metadata"]["layer"] != added]), policy_of(rules)
        state, asked = State(), []
        for number in range(1, EVENTS):
            event = some_event(chance, asked)
            before = state.copy().decide(fewer, event, number)
            after = state.decide(more, event, number)
            asked += [after.event] * (after.verdict == "ask" and not after.resolves)
            rewrote = any(hit.verdict == "allow" and hit.rule not in fewer.names for hit in after.hits)
            change = STRICTNESS[after.verdict] - STRICTNESS[before.verdict]
            assert change >= 0 or rewrote, (added, rules, number)
            seen["tightened" if change > 0 else after.verdict] += 1
    assert min(seen[outcome] for outcome in ("tightened", "allow", "ask", "deny")) >= 10


def enforced(decision):
    hits = [hit for hit in decision.hits if hit.mode == "enforce"]
    return decision.verdict, decision.reason, decision.obligations, decision.joins, decision.releases, hits


@pytest.mark.parametrize("seed", range(4))
def test_shadow_rules_change_nothing_through_a_whole_session(seed):
    chance, seen = random.Random(seed), Counter()
    for _ in range(POLICIES):
        rules = [some_rule(chance, f"r{n}", chance.choice(LAYERS)) for n in range(9)]
        for rule in chance.sample(rules, 4):
            rule["mode"] = "shadow"
        plain, shadowed = policy_of([rule for rule in rules if "mode" not in rule]), policy_of(rules)
        one, other, asked = State(), State(), []
        for number in range(1, EVENTS):
            event = some_event(chance, asked)
            without, decision = one.decide(plain, event, number), other.decide(shadowed, event, number)
            asked += [decision.event] * (decision.verdict == "ask" and not decision.resolves)
            assert enforced(decision) == enforced(without), (rules, number)
            seen[decision.shadow_verdict] += 1
    assert min(seen[verdict] for verdict in STRICTNESS) > 0


@pytest.mark.parametrize("seed", range(2))
def test_the_shadow_verdict_is_what_enforcing_would_give(seed):
    chance = random.Random(seed)
    for _ in range(POLICIES):
        rules = [some_rule(chance, f"r{n}", chance.choice(LAYERS)) for n in range(8)]
        shadowed = policy_of([rule | {"mode": chance.choice(["enforce", "shadow"])} for rule in rules])
        state, live = State(), policy_of(rules)
        for number in range(1, EVENTS):
            event = some_event(chance, [])
            expected = state.copy().decide(live, event, number).verdict
            decision = state.decide(shadowed, event, number)
            assert (decision.shadow_verdict or decision.verdict) == expected, (shadowed.written, number)
