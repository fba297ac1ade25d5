"""A history is cut, exported and restored on another real broker, and goes on as if it had not been."""

import json
import random
import shutil
import subprocess
import sys
import uuid
from hashlib import sha256

import pytest

from stoplog.dev.broker import Broker
from stoplog.history.log.archive import Archive
from stoplog.host.clock import wall_clock
from stoplog.kafka.exchange import Exchange
from stoplog.records.clock import stamp
from stoplog.records.decisions import decode_decision
from stoplog.records.signatures import new_key_pair, sign
from tests.cluster import Cluster, metric_lines
from tests.commands import call, eventually, stoplog
from tests.gateway.serving import private, serving
from tests.judge_server import judge_server
from tests.recorded import ROOT
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events

KEYS = {name: new_key_pair() for name in ("finance-1", "finance-2")}
RULES = [
    *SESSION_RULES,
    *LEDGER_RULES,
    {"kind": "RequireApproval", "params": {"tools": ["refund"]}, "approval": {"from": ["finance"], "quorum": 2}},
    {"kind": "RequireConformance", "params": {"prompt": "Be kind."}},
    {"name": "twice", "kind": "require", "params": {"tools": ["print"], "that": "printed(args.to) < 2"}},
]
SETTINGS = {
    "groups": {"finance": list(KEYS)},
    "approvers": {name: public for name, (_, public) in KEYS.items()},
    "memory": {
        "printed": {"tools": ["print"], "key": "args.to", "add": "args.pages", "per": "organization", "within": "day"}
    },
}
# Dies without warning, just before the Nth call of one of `Target`'s methods.
KILLED = """
import os, signal, sys
from stoplog.cli.app import run
from stoplog.history.restore.target import Target
name, left = sys.argv.pop(1), int(sys.argv.pop(1))
method = getattr(Target, name)
def counted(self, *arguments, **options):
    global left
    if not (left := left - 1):
        self._flush()
        os.kill(os.getpid(), signal.SIGKILL)
    return method(self, *arguments, **options)
setattr(Target, name, counted)
run()
"""


@pytest.fixture(scope="module")
def other_broker(tmp_path_factory):
    with Broker(0, tmp_path_factory.mktemp("other")) as running:
        yield running
        running.stop(0)


@pytest.fixture
def new(other_broker, tmp_path):
    with Cluster(other_broker.address, f"r{uuid.uuid4().hex[:8]}", tmp_path / "new") as made:
        yield made


def killed(cluster, method, count, *arguments):
    command = [sys.executable, "-c", KILLED, method, count, "restore", *arguments, *cluster.options]
    ran = subprocess.run(list(map(str, command)), capture_output=True)
    assert ran.returncode == -9, ran.stderr


def one_by_one(cluster, events):
    """So that a total across sessions is the same in every run."""
    exchange = Exchange(cluster.connection, 120)
    exchange.ready.wait()
    lines = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in events]
    try:
        return [decode_decision(exchange.send(line, json.loads(line)["session"]).result(120)) for line in lines]
    finally:
        exchange.close()


def outcomes(decisions):
    return [(each.event, each.seq, each.verdict, each.reason, each.hits, each.error) for each in decisions]


def usage(session, cost, user):
    return {"type": "usage", "session": session, "id": f"u{cost}", "user": user, "model": "gpt-4o", "cost_usd": cost}


def grant(ask, name):
    answer = {"type": "approval", "session": ask.session, "id": name, "ask": ask.event, "approved": True, "by": name}
    return answer | {"signature": sign(KEYS[name][0], ask.digest, True)}


def test_a_move_from_4_partitions_to_7_is_killed_twice_and_changes_no_verdict(cluster, new, tmp_path):
    archive, story = tmp_path / "archive", list(random_events(random.Random(5), 180, sessions=9))
    with judge_server(lambda handler: handler.server.release.wait() and 0.9) as judge:
        cluster.apply(*RULES, **SETTINGS, judge=judge.settings(timeout="600s"))
        worker = cluster.worker("--partitions", 4)
        one_by_one(cluster, [*story[:60], usage("secret", 5, "pat"), usage("early", 1, "kim")])
        cluster.run("erase", "--session", "early", "--yes")
        cluster.run("export", archive)
        killed(new, "_send", 70, archive, "--partitions", 7, "--old-fleet", "running")
        assert "has not finished" in new.run("worker", "--data-dir", tmp_path / "early", status=2).err

        [ask] = one_by_one(cluster, [call("pay", "refund", "r1") | {"user": "kim"}])
        prints = [call("printer", "print", f"p{n}", n=n, to="hall", pages=1) for n in range(3)]
        before = one_by_one(cluster, [grant(ask, "finance-1"), *prints[:2], call("early", id="again"), *story[60:120]])
        assert [each.verdict for each in before[:4]] == ["ask", "allow", "allow", "allow"]
        cluster.run("halt", "--session", "rogue", "--reason", "It loops.")
        cluster.run("erase", "--session", "secret", "--yes")
        exchange = Exchange(cluster.connection, 600)
        exchange.ready.wait()
        slow = [{"type": "response", "session": "slow", "id": "judged", "text": "Blue."}, call("slow", id="behind")]
        parked = [exchange.send(json.dumps(each).encode(), "slow") for each in slow]
        eventually(lambda: any(line.endswith(" 2.0") for line in metric_lines(worker, "stoplog_parked_events")))
        one_by_one(cluster, [call(f"over{n}", id="taking") for n in range(8)])
        cluster.run("export", archive)
        cluster.run("audit", "--archive", archive, "--heads", tmp_path / "heads")
        killed(new, "open", 1, archive, "--old-fleet", "stopped")
        assert "Repeat that command" in new.run("restore", archive, status=2).err
        [done] = new.run("restore", archive, "--old-fleet", "stopped", "--json").lines
        assert (done["partitions"], done["events"], done["undecided"]) == (7, 0, 2) and done["held_calls"]
        assert "restored to it already" in new.run("restore", archive, "--old-fleet", "stopped", status=2).err

        judge.release.set()
        new.worker()
        uncut = [decode_decision(each.result(120)) for each in parked]
        exchange.close()
        rest = [grant(ask, "finance-2"), prints[2], call("rogue", id="e"), call("secret", id="e") | {"user": "pat"}]
        rest += [call("slow", id="last"), call("other", id="e") | {"user": "pat"}, story[119], *story[120:]]
        moved = one_by_one(new, rest)
        assert outcomes(moved) == outcomes(one_by_one(cluster, rest))
    assert [(each.seq, each.verdict) for each in moved[:6]] == [
        (3, "allow"),
        (3, "deny"),
        (1, "deny"),
        (1, "ask"),  # the erased session starts again, and its user's total still holds its spend
        (3, "allow"),
        (1, "ask"),
    ]
    decided = map(decode_decision, (each.value for each in new.records(new.connection.decisions)))
    assert outcomes(each for each in decided if each.session == "slow")[:2] == outcomes(uncut)
    findings = new.audit()
    assert [each.status for each in findings.problems] == ["erased"] and findings.is_sound
    assert findings.counts["verified"] == cluster.audit().counts["verified"]
    new.run("audit", "--heads", tmp_path / "heads")
    with serving(new) as url:
        found = stoplog("log", "--url", url, "--session", "printer", "--json", env={"STOPLOG_TOKEN": private()})
        assert [each["event"] for each in found.lines] == ["p0", "p1", "p2"]
    assert [each["event"] for each in new.run("log", "--session", "secret", "--json").lines] == ["e"]

    # A restored log can be restored in its turn.
    new.run("export", tmp_path / "second")
    third = Cluster(new.connection.brokers, new.connection.prefix + "x", tmp_path)
    third.run("restore", tmp_path / "second", "--partitions", 2, "--old-fleet", "stopped")
    assert third.audit().counts == {"verified": findings.counts["verified"]}


def test_after_a_loss_held_calls_are_refused_and_newer_orders_hold(cluster, new, tmp_path):
    cluster.apply({"kind": "RequireApproval", "params": {"tools": ["refund"]}})
    worker = cluster.worker("--partitions", 2)
    one_by_one(cluster, [call("pay", "refund", "r1"), call("secret", id="e"), call("rogue", id="e")])
    cluster.run("export", tmp_path / "archive")
    cluster.run("halt", "--session", "rogue", "--reason", "It loops.")
    cluster.run("erase", "--session", "secret", "--yes")
    cluster.run("export", tmp_path / "newer", "--since", "1h")
    worker.stop(0)
    assert "is in use" in cluster.run("restore", tmp_path / "archive", status=2).err
    assert "holds only the sessions" in new.run("restore", tmp_path / "newer", status=2).err

    for name, forge in {"edited": _edit, "forged": _forge, "cut": _cut}.items():
        forge(shutil.copytree(tmp_path / "archive", tmp_path / name))
        assert "Nothing was restored" in new.run("restore", tmp_path / name, status=2).err
    assert not [name for name in new.connection.admin().list_topics().topics if name.startswith(new.connection.prefix)]

    alone = shutil.copytree(tmp_path / "archive", tmp_path / "alone")
    stoplog("erase", "--session", "secret", "--archive", alone, "--archive-only", "--yes")
    another = *new.options, "--prefix", f"{new.connection.prefix}x"
    assert "Restored 2 sessions" in stoplog("restore", alone, *another).out

    ran = new.run("restore", tmp_path / "archive", "--orders", tmp_path / "newer", "--partitions", 3)
    assert "Restored 2 sessions, and refused 1 held call." in ran.out
    assert f"after {stamp(wall_clock())[:4]}" in ran.err and "are lost" in ran.err
    new.worker()
    late = {"type": "approval", "session": "pay", "id": "yes", "ask": "r1", "approved": True}
    after = one_by_one(new, [late, call("rogue", id="f"), call("secret", id="f")])
    assert [(each.seq, each.verdict) for each in after] == [(3, "deny"), (2, "deny"), (1, "allow")]
    new.assert_audited(6)


def _edit(folder):
    for path in folder.glob("decisions/*"):
        path.write_bytes(path.read_bytes().replace(b'"verdict":"ask"', b'"verdict":"allow"'))


def _forge(folder):
    _edit(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    for each in manifest["segments"]:
        content = (folder / each["file"]).read_bytes()
        each |= {"bytes": len(content), "sha256": sha256(content).hexdigest()}
    (folder / "manifest.json").write_text(json.dumps(manifest))


def _cut(folder):
    next(folder.glob("events/*")).unlink()


@pytest.mark.parametrize("release", ["1", "2", "2-defaults"])
def test_an_archive_of_an_earlier_release_restores(new, release):
    archive = ROOT / "tests/stored" / release / "archive"
    new.run("restore", archive, "--partitions", 3, "--old-fleet", "stopped")
    was, now = (
        each.lines[-1] for each in (stoplog("audit", "--archive", archive, "--json"), new.run("audit", "--json"))
    )
    assert (now["verified"], now["corrected"]) == (was["verified"], was["corrected"])
    if release == "2":
        decisions = (decode_decision(each.value) for each in Archive(archive).read("decisions", 0))
        last = max((each for each in decisions if each.seq), key=lambda each: (each.time, each.seq))
        new.worker()
        [following] = one_by_one(new, [call(last.session, id="next") | {"time": last.time}])
        assert following.seq > 1 and new.audit().is_sound
