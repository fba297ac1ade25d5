"""The refund cap beside Dogwood and Cedar, and what the size of a memory costs: python -m benchmarks.memory

It needs `requirements-peers.txt`. Each side goes from a refund's bytes to a verdict. Dogwood sums its own history, and
Cedar, which keeps none, is handed the sum. Both are handed the order's total, which stoplog remembers by itself.
"""

import json
import random
from collections import Counter

import cedarpy
import msgspec
from dogwood.native import NativeAuthorizer

from benchmarks.decision import WeighedRows, microseconds, report
from stoplog import Policy
from tests.deciding import decider

TOTAL, ORDERS, REFUNDS = 100, 10, 40  # of one session
POLICY = Policy.from_mapping(
    {
        "memory": {
            "order": {"phases": ["tool_result"], "tools": ["get_order"], "key": "result.id", "keep": "result"},
            "refunded": {"tools": ["refund"], "key": "args.order", "add": "args.amount", "per": "session"},
        },
        "rules": [
            {
                "kind": "require",
                "params": {
                    "tools": ["refund"],
                    "that": "order(args.order) != null "
                    "&& refunded(args.order) + args.amount <= order(args.order).total",
                },
            }
        ],
    }
)
PERMIT = "permit (principal, action, resource);"
CEDAR = PERMIT + "forbid (principal, action, resource) when { context.refunded + context.amount > context.total };"
DOGWOOD = f"""{PERMIT}
forbid (principal, action == Action::"refund", resource) when temporal {{
    exists (refunded: Long). (
        (sum a for (a: Long), (t: Timepoint). where (formerly within 24h (
            Action::"refund"::request{{input.order: context.input.order, input.amount: a}} && tp(t)))) == refunded
        && refunded > context.input.total)
}};"""
SCHEMA = """entity Agent; entity Tool; action "refund" appliesTo
{principal: [Agent], resource: [Tool], context: {input: {order: String, amount: Long, total: Long}}};"""


def event(session, number, **fields):
    return json.dumps({"id": f"e{number}", "session": session, "time": "2026-01-01T00:00:00Z"} | fields).encode()


def looked_up(session, orders):
    fields = {"type": "tool_result", "tool": "get_order"}
    return [event(session, f"o{n}", result={"id": f"A{n}", "total": TOTAL}, **fields) for n in range(orders)]


def refunds(session, amounts, orders):
    fields = {"type": "tool_call", "tool": "refund"}
    return [event(session, n, args={"order": f"A{n % orders}", "amount": a}, **fields) for n, a in enumerate(amounts)]


def stoplog(before, rows=None):
    decide = decider(POLICY, rows)
    for raw in before:
        decide(raw)
    return lambda raw: decide(raw).decision.verdict == "allow"


def cedar():
    policies, entities, refunded = cedarpy.PolicySet.from_str(CEDAR), cedarpy.Entities.from_json_str("[]"), Counter()
    who = {"principal": 'Agent::"a"', "action": 'Action::"refund"', "resource": 'Tool::"t"'}

    def allows(raw):
        call = msgspec.json.decode(raw)
        order, amount = (call["session"], call["args"]["order"]), call["args"]["amount"]
        context = {"refunded": refunded[order], "amount": amount, "total": TOTAL}
        allowed = cedarpy.is_authorized(who | {"context": context}, policies, entities).allowed
        refunded[order] += amount * allowed
        return allowed

    return allows


def dogwood(sessions):
    authorizers = {session: NativeAuthorizer(DOGWOOD, SCHEMA) for session in sessions}

    def allows(raw):
        call = msgspec.json.decode(raw)
        who = "Action::refund", 'Agent::"a"', 'Tool::"t"'
        return authorizers[call["session"]].authorize_request(*who, call["args"] | {"total": TOTAL}) == "Allow"

    return allows


def beside_peers():
    """Only an order's last refund can be too much, since Dogwood's sum also counts the refunds that it denied."""
    chance, sessions = random.Random(0), [f"s{number}" for number in range(300)]
    amounts = [[chance.randint(1, 25 if n < REFUNDS - ORDERS else 100) for n in range(REFUNDS)] for _ in sessions]
    calls = [raw for session, each in zip(sessions, amounts, strict=True) for raw in refunds(session, each, ORDERS)]
    before = [raw for session in sessions for raw in looked_up(session, ORDERS)]
    sides = {"stoplog": stoplog(before), "cedarpy": cedar(), "dogwood-py": dogwood(sessions)}
    verdicts = {name: [] for name in sides}
    ours, *theirs = microseconds(*((lambda raw, n=n: verdicts[n].append(sides[n](raw)), calls) for n in sides))
    if not verdicts["stoplog"] == verdicts["cedarpy"] == verdicts["dogwood-py"]:
        raise SystemExit(f"They disagree, and deny { {name: each.count(False) for name, each in verdicts.items()} }.")
    print(
        f"{len(calls):,} refunds, {REFUNDS} to a session, of which all three deny {verdicts['stoplog'].count(False):,}"
    )
    for name, cost in zip(list(sides)[1:], theirs, strict=True):
        report(f"{name}, against stoplog", "µs", cost, ours)


def by_size():
    before = {keys: looked_up("s", keys) + refunds("s", [0] * 10_000, keys) for keys in (10, 10_000)}
    calls = {
        keys: [raw.replace(b'"id": "e', b'"id": "x') for raw in refunds("s", [0] * 10_000, keys)] for keys in before
    }
    report("Ten keys, against 10,000", "µs", *microseconds(*((stoplog(before[keys]), calls[keys]) for keys in before)))
    written = []
    for keys in before:
        allows = stoplog(before[keys], rows := WeighedRows())
        rows.written = 0
        assert all(map(allows, calls[keys]))
        written.append(rows.written / len(calls[keys]))
    report("Rows written with ten keys, against 10,000", "B", *written)


if __name__ == "__main__":
    beside_peers()
    by_size()
