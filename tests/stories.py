"""Seeded random policies and events that reach every corner of the kernel."""

import json

from stoplog import Policy
from stoplog.records.clock import HOUR, SECOND, parse_stamp, stamp

START = parse_stamp("2026-01-31T22:00:00Z")
STEPS = [SECOND] * 60 + [100 * SECOND] * 3 + [4 * HOUR]
TOOLS = ["fetch", "read_hr", "mail", "deploy", "Task"]

SESSION_RULES = [
    {"kind": "detect_loop"},
    {"kind": "detect_thrashing"},
    {"kind": "BlockToolSequence", "params": {"tools": ["read_hr", "mail"]}},
    {"kind": "require_approval_for_tools", "params": {"tools": ["deploy"]}},
    {"kind": "max_tool_calls_per_session", "params": {"limit": 30}},
    {"kind": "cost_budget", "params": {"max_cost_usd": 3, "ask_thresholds_usd": [1]}},
    {"kind": "token_budget", "params": {"max_total_tokens": 90_000}},
    {"kind": "spawn_bounds"},
    {"kind": "BlockPII", "params": {"on_pii": "redact"}},
]
LEDGER_RULES = [{"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 6, "ask_thresholds_usd": [2]}}]


def random_policy(random, rules=SESSION_RULES + LEDGER_RULES):
    chosen = [rule | {"mode": random.choice(["enforce"] * 4 + ["shadow"])} for rule in rules if random.random() < 0.6]
    ttls = {"approval_ttl": random.choice(["2m", "24h"]), "session_ttl": random.choice(["3h", "90d"])}
    return Policy.from_mapping({"rules": chosen} | ttls)


def random_events(random, count, sessions=5, users=2, steps=STEPS):
    """As bytes, with resends, reused ids and broken ones among them."""
    clock, sent, deploys = START, [], []
    for number in range(count):
        clock += random.choice(steps)
        session, roll = f"s{random.randrange(sessions)}", random.random()
        event = {"id": f"e{number}", "session": session, "time": stamp(clock), "user": f"u{int(session[1:]) % users}"}
        if sent and roll < 0.05:
            event = random.choice(sent) | ({"labels": {"again": "yes"}} if roll < 0.01 else {})
        elif roll < 0.07:
            event |= {"type": "tool_call", "tool": 7}
        elif deploys and roll < 0.17:
            asked = deploys.pop(random.randrange(len(deploys)))
            event |= {"type": "approval", "session": asked["session"], "ask": asked["id"], "approved": roll < 0.14}
        elif roll < 0.3:
            event |= {"type": "usage", "model": "gpt-4o", "input_tokens": random.randrange(9_000), "output_tokens": 9}
            event |= {"cost_usd": random.randrange(40) / 100} if roll < 0.25 else {}
        elif roll < 0.36:
            event |= {"type": "request", "text": random.choice(["Go on.", "Mail it to pat@example.com, café"])}
        elif roll < 0.5:
            event |= {"type": "tool_result", "tool": "fetch", "result": random.choice(["ok", "Error: no", 1.5e-7])}
        else:
            event |= {"type": "tool_call", "tool": random.choice(TOOLS), "args": {"n": random.randrange(3)}}
            deploys = [*deploys[-5:], event]
        sent = [*sent[-49:], event]
        yield json.dumps(event).encode()
