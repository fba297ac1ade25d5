"""Memory on real Kafka, through a worker's kill."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

from tests.cluster import await_shared, metric_lines
from tests.commands import call, eventually, write_policy
from tests.gateway.serving import Api, serving

MEMORY = {
    "paid": {"tools": ["pay"], "key": "args.to", "add": "args.amount", "per": "session"},
    "today": {"tools": ["pay"], "add": "args.amount", "per": "user", "within": "day"},
    "lately": {"tools": ["pay"], "key": "args.to", "add": 1, "per": "organization", "within": "1h"},
}
RULES = [
    {"name": "each", "kind": "require", "params": {"tools": ["pay"], "that": "paid(args.to) + args.amount <= 100"}},
    {
        "name": "daily",
        "kind": "require",
        "params": {"tools": ["pay"], "that": "today() < 1500 && lately(args.to) < 300"},
    },
    {"kind": "known_values", "params": {"tools": ["pay"], "args": ["to"], "action": "deny"}},
]


def story(chance):
    for number in range(3_000):
        session = f"s{chance.randrange(40)}"
        who = {"session": session, "id": f"e{number}", "user": f"u{int(session[1:]) % 4}"}
        if chance.random() < 0.1:
            yield who | {"type": "request", "text": f"Pay acct-{chance.randrange(5)}."}
        else:
            yield call(session, "pay", to=f"acct-{chance.randrange(5)}", amount=chance.randrange(2_000) / 100) | who


def test_memory_survives_a_kill_audits_and_shows(cluster, tmp_path):
    cluster.apply(*RULES, memory=MEMORY)
    a, b = cluster.worker(name="a", ready=False), cluster.worker(name="b", ready=False)
    await_shared([a, b])
    with ThreadPoolExecutor(1) as pool:
        events = list(story(random.Random(1)))
        decisions = cluster.send(events[:1_500])
        sending = pool.submit(cluster.send, events[1_500:])
        eventually(lambda: metric_lines(a, "stoplog_decisions_total"))
        a.stop(0)
        decisions = list(map(json.loads, decisions + sending.result()))
    assert {hit["rule"] for decision in decisions for hit in decision.get("hits", ())} == {
        "each",
        "daily",
        "known_values",
    }
    cluster.assert_audited(3_000)
    cluster.run("diff", "--policy", write_policy(tmp_path / "same", *RULES, memory=MEMORY), "--fail-on", "any")

    last = next(event for event in reversed(events) if event["session"] == "s1" and event["type"] == "tool_call")
    lines = cluster.run("explain", "s1", "--event", last["id"], "--json").lines
    assert {"paid", "today"} <= {line["memory"] for line in lines if line["type"] == "read"}
    assert lines[-1]["memory"] and "memory paid(acct-" in cluster.run("explain", "s1").out
    with serving(cluster) as url:
        assert Api(url, {})(None, "/session", session="s1")["memory"] == lines[-1]["memory"]
