"""The last release, on a real cluster and on a laptop, replaced by today's code in mid-session."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from stoplog.records.signatures import new_key_pair, sign
from tests.commands import call, write_policy
from tests.stored import laptop
from tests.stored.old_defaults import BEGINNINGS, ENDS, RULES, SETTINGS, VERDICTS
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events

WIPE = "rsync -a --delete empty/ ~/ --log-file /tmp/log"


def by_its_own_user(event):
    """So that the day's budget of one story does not reach another."""
    return event | {"user": event["session"]}


@pytest.mark.parametrize("keeps_its_disk", [True, False])
def test_a_clusters_sessions_budgets_halts_and_held_calls_go_on(cluster, released, tmp_path, keeps_its_disk):
    private, public = new_key_pair()
    signed = {"kind": "RequireApproval", "params": {"tools": ["wire"], "tier": "authenticated"}}
    rules = {rule["kind"]: rule for rule in (*SESSION_RULES, *LEDGER_RULES, *RULES, signed)}.values()
    policy = write_policy(tmp_path / "policy", *rules, approvers={"pat": public}, **SETTINGS)
    old = cluster.worker("--policy", policy, "--partitions", 2, python=released.PYTHON)
    assert 'version="0.2.0"' in old.get("/metrics")[1]
    story, client = list(random_events(random.Random(3), 600)), cluster.client()
    cluster.send([*story[:300], *map(by_its_own_user, BEGINNINGS)])
    client.check({"type": "usage", "session": "spent", "user": "big", "cost_usd": 6})
    first = client.check(call("counted", "read_hr", "e1"))
    held = client.check(call("held", "wire", "e1"))
    assert client.check(call("mended", "Bash", command=WIPE)).verdict == "allow"
    subprocess.run([released.STOPLOG, "halt", "--session", "rogue", "--reason", "why", *cluster.options], check=True)

    old.stop()
    if not keeps_its_disk:
        shutil.rmtree(old.data_dir)
    cluster.worker()

    assert {event["session"]: client.check(by_its_own_user(event)).verdict for event in ENDS} == VERDICTS[1]
    assert client.check(call("mended", "Bash", command=WIPE)).verdict == "deny"
    assert client.check(call("counted", "mail")).verdict == "deny"
    assert client.check(call("counted", "read_hr", "e1")) == first
    assert client.check(call("another") | {"user": "big"}).verdict == "deny"
    grant = {"type": "approval", "session": "held", "ask": "e1", "approved": True}
    assert client.check(grant).verdict == "deny"
    assert client.check(grant | {"signature": sign(private, held.digest, True)}).verdict == "allow"
    assert client.check(call("rogue")).error.code == "halted"
    cluster.send(story[300:])
    *lines, summary = cluster.run("audit", "--engine", released.STOPLOG, "--json").lines
    assert {line["session"]: line["status"] for line in lines if "status" in line} == {"mended": "corrected"}
    assert summary["verified"] > 600 and summary["confirmed_sessions"] > 15


def test_a_laptops_sessions_go_on_under_its_stored_policy(home, released):
    """An upgrade in place keeps the Python that the hooks name. Here the name is changed instead."""
    source, home.python = home.env.pop("PYTHONPATH"), released.PYTHON
    laptop.use(home)
    assert {decision["revision"] for _, decision in home.log()} == {2}
    home.kill_engine()
    home.env["PYTHONPATH"], home.python = source, sys.executable
    settings = home.path / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(os.fspath(released.PYTHON), home.python))
    laptop.go_on(home)
    assert "sum must say whose it is" in home.stoplog("doctor", status=1).stdout
