"""Overrides and approvals on two real workers, and then in the history that they leave."""

import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from stoplog.cli.where import Where
from stoplog.history.log.archive import Archive
from stoplog.records.signatures import new_key_pair
from tests.cluster import await_shared
from tests.commands import call, eventually, stoplog, write_policy
from tests.history.forging import Forged, edited

KEYS = {name: new_key_pair() for name in ("a1", "a2")}
SETTINGS = {"approvers": {name: pair[1] for name, pair in KEYS.items()}, "groups": {"finance": list(KEYS)}}
RULES = [
    {"name": "no-wipe", "kind": "BlockTool", "params": {"tools": ["wipe"]}},
    {"name": "ask", "kind": "RequireApproval", "params": {"tools": ["deploy"]}},
    {
        "name": "two",
        "kind": "RequireApproval",
        "params": {"tools": ["refund"]},
        "approval": {"from": ["finance"], "quorum": 2},
    },
    {"name": "daily", "kind": "user_daily_cost_budget", "params": {"max_cost_usd": 10}},
]


class Load:
    """Threads that call as two agents, and note when each verdict came."""

    def __init__(self, client):
        self.verdicts, self._stopping, self._pool = [], threading.Event(), ThreadPoolExecutor(4)
        self._running = [self._pool.submit(self._call, client, agent, n) for agent in ("bot", "other") for n in (0, 8)]

    def _call(self, client, agent, first):
        number = 0
        while not self._stopping.is_set():
            number += 1
            verdict = client.check(call(f"{agent}-{first + number % 8}") | {"agent": agent}).verdict
            self.verdicts.append((time.monotonic(), agent, verdict))

    def go_on(self):
        before = len(self.verdicts)
        eventually(lambda: len(self.verdicts) > before + 100, 120)

    def stop(self):
        self._stopping.set()
        for each in self._running:
            each.result()


@pytest.fixture(scope="module")
def run(module_cluster):
    cluster = module_cluster
    cluster.apply(*RULES, **SETTINGS)
    workers = [cluster.worker("--partitions", 4, name=name, ready=False) for name in "ab"]
    await_shared(workers)
    client = cluster.client(timeout=120)
    held = client.check(call("waits", "deploy") | {"agent": "bot"})
    cluster.load = Load(client)
    try:
        cluster.load.go_on()
        with Where(brokers=cluster.connection.brokers, prefix=cluster.connection.prefix).api() as api:
            cluster.halt = api.post("overrides/halt", {"agent": "bot", "reason": "refunding twice"})
            cluster.halted_at = time.monotonic()
        cluster.told = client.wait(held, 60)
        cluster.run("policy", "apply", write_policy(cluster.folder / "p", *RULES[::-1], **SETTINGS), "-m", "reorder")
        cluster.load.go_on()
        for worker in workers:
            worker.stop(0)
        shutil.rmtree(workers[0].data_dir)
        cluster.worker(name="a")
        cluster.load.go_on()
    finally:
        cluster.load.stop()
    return cluster


def test_no_action_of_a_halted_agent_is_allowed_once_the_halt_has_returned(run):
    assert (run.halt["unadopted"], run.told.error.code) == ([], "halted")
    before = {verdict for at, _, verdict in run.load.verdicts[:100]}
    # The two threads of that agent may each have been about to note a verdict that was committed before.
    after = [(agent, verdict) for at, agent, verdict in run.load.verdicts if at > run.halted_at]
    assert before == {"allow"} and set(after[4:]) == {("bot", "deny"), ("other", "allow")}
    for record in run.records(run.connection.decisions):
        decision = json.loads(record.value)
        if decision["session"].startswith("bot-") and decision["verdict"] == "allow":
            assert "overrides" not in decision


@pytest.fixture(scope="module")
def archive(run):
    """With every other kind of override and of approval in it."""
    client = run.client()
    client.check({"type": "usage", "session": "s", "user": "u1", "cost_usd": 10})
    assert "matches 1 session" in run.run("top-up", "daily", 5, "--user", "u1", "--reason", "release").out
    exempted = run.run("exempt", "no-wipe", "--user", "u1", "--for", "2h", "--reason", "night", "--json").lines[0]
    assert client.check(call("s", "wipe")).overrides.applied == ("top-up-2", exempted["id"])
    run.run("overrides", "lift", exempted["id"])
    assert client.check(call("s", "wipe")).verdict == "deny"
    for name, tool in (("e1", "refund"), ("e2", "deploy")):
        assert client.check(call("s", tool, name)).verdict == "ask"
    for name, status in (("a1", 1), ("a2", 0)):
        (run.folder / name).write_bytes(KEYS[name][0])
        run.run("approvals", "approve", "s", "e1", "--key", run.folder / name, status=status)
    run.run("approvals", "approve", "s", "e2", "--remember", "--reason", "All day.", "--by", "someone")
    assert client.check(call("s", "deploy", n=2)).verdict == "allow"
    for number in range(3):
        client.check(call(f"many-{number}", "deploy") | {"agent": "busy" if number else "calm"})
    refused = run.run("approvals", "refuse", "--agent", "busy", "--reason", "Not today.", "--yes", "--json")
    assert [each["reason"][-10:] for each in refused.lines] == ["Not today."] * 2 and "many-0" not in refused.err
    run.run("export", run.folder / "archive")
    return run.folder / "archive"


def test_it_all_audits_and_is_explained(run, archive):
    run.assert_audited(300)
    stoplog("audit", "--archive", archive, "--heads", run.folder / "heads")
    timeline = stoplog("explain", "s", "--archive", archive).out
    for words in ("by a1 (proven)", "by someone (claimed), for the session: All day.", "Changed by top-up-2, exempt-3"):
        assert words in timeline
    states = [(each["id"], each["state"]) for each in run.run("overrides", "list", "--all", "--json").lines]
    assert states == [("halt-1", "in force"), ("top-up-2", "in force"), ("exempt-3", "lifted")]


def test_a_candidate_is_tried_under_the_same_overrides(run, archive, tmp_path):
    same = ("--policy", run.folder / "p")
    assert "no change" in stoplog("diff", *same, "--archive", archive, "--fail-on", "any").out
    counts = run.run("shadow", *same, "--name", "same", "--data-dir", tmp_path, "--once", "--json").lines[-1]
    assert counts["compared"] > 300 and counts["loosened"] == counts["tightened"] == 0


def test_the_log_lists_and_counts(run, archive):
    rows = run.run("log", "--user", "u1", "--rule", "wipe", "--json").lines
    assert [(row["tool"], row["verdict"]) for row in rows] == [("wipe", "allow"), ("wipe", "deny")]
    assert run.run("log", "--by", "agent", "--verdict", "ask", "--json").lines[0]["ask"] == 3
    assert run.run("log", "--agent", "other", "--limit", 7, "--json").lines[6:][0]["agent"] == "other"


@pytest.fixture
def forged(archive):
    source = Archive(archive)
    places = [(topic, number) for topic in ("events", "decisions") for number in range(4)]
    return Forged({place: list(source.read(*place)) for place in [*places, ("policies", 0), ("overrides", 0)]}, 4)


@pytest.mark.parametrize(
    "forge",
    [
        lambda orders: orders[1:],
        lambda orders: orders[:-1],
        lambda orders: [edited(orders[0], by="someone else"), *orders[1:]],
        lambda orders: [edited(orders[0], scope={"agent": "nobody"}), *orders[1:]],
        lambda orders: [*orders[:2], replace(orders[2], time=orders[2].time - 1_000), *orders[3:]],
    ],
)
def test_a_forged_or_dropped_override_is_found(forged, forge):
    forged.records["overrides", 0] = forge(forged.records["overrides", 0])
    assert "changed" in {problem.status for problem in forged.audit().problems}


def test_a_halt_that_was_adopted_and_not_applied_is_found(forged):
    decisions = forged.records["decisions", 0]
    at = max(index for index, record in enumerate(decisions) if record.key.startswith(b"bot-"))
    decisions[at] = edited(decisions[at], verdict="allow", error=None, reason=None, overrides=None)
    forged.rehash()
    assert [problem.status for problem in forged.audit().problems] == ["not_halted"]


def test_an_edited_author_of_a_policy_is_found(forged):
    kept, policies = forged.audit().topic_heads, forged.records["policies", 0]
    policies[1] = edited(policies[1], by="someone else")
    assert "author" in forged.audit().damage[0]
    policies[1] = edited(policies[1], seal=None)
    assert forged.audit().is_sound and "since your last audit" in forged.audit(kept).damage[0]
