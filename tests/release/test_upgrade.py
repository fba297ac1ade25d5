"""The released worker, on real Kafka, replaced by today's in mid-session."""

import json
import random
import shutil
import subprocess
import sys

import pytest

from stoplog.kafka.topics import Topics
from stoplog.records.signatures import new_key_pair, sign
from tests.commands import call, write_policy
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events

OLD_CLIENT = """
import json, sys, stoplog
assert stoplog.__version__ == "0.1.0"
client = stoplog.Client(sys.argv[1], prefix=sys.argv[2], timeout=60)
for line in sys.stdin:
    decision = client.check(json.loads(line))
    print(decision.verdict, decision.seq, flush=True)
    if decision.verdict == "ask":
        print(client.wait(decision, 120).verdict, flush=True)
"""


@pytest.mark.parametrize("keeps_its_disk", [True, False])
def test_sessions_budgets_and_held_calls_go_on(cluster, released, tmp_path, keeps_its_disk):
    private, public = new_key_pair()
    signed = {"kind": "RequireApproval", "params": {"tools": ["wire"], "tier": "authenticated"}}
    policy = write_policy(tmp_path / "policy", *SESSION_RULES, *LEDGER_RULES, signed, approvers={"pat": public})
    old = cluster.worker("--policy", policy, "--partitions", 2, program=released)
    assert 'version="0.1.0"' in old.get("/metrics")[1]
    story, client = list(random_events(random.Random(3), 600)), cluster.client()
    cluster.send(story[:300])
    client.check({"type": "usage", "session": "spent", "user": "big", "cost_usd": 6})
    first = client.check(call("counted", "read_hr", "e1"))
    held = client.check(call("held", "wire", "e1"))
    where = [cluster.connection.brokers, cluster.connection.prefix]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", OLD_CLIENT, *where], cwd=released.parent, **pipes) as old_client:
        print(json.dumps(call("waiting", "deploy", "e1")), file=old_client.stdin)
        assert old_client.stdout.readline() == "ask 1\n"

        assert cluster.connection.overrides not in Topics(cluster.connection).cluster.topics
        if keeps_its_disk:
            failed = cluster.run("halt", "--session", "rogue", "--reason", "too early", status=1)
            assert "NOT in force in partitions 0, 1" in failed.err
        old.stop()
        if not keeps_its_disk:
            shutil.rmtree(old.data_dir)
        cluster.worker()

        cluster.run("approvals", "approve", "waiting", "e1")
        assert old_client.stdout.readline() == "allow\n"
        print(json.dumps(call("counted", "mail")), file=old_client.stdin)
        assert old_client.stdout.readline() == "deny 2\n"
        old_client.stdin.close()
    assert client.check(call("counted", "read_hr", "e1")) == first
    assert client.check(call("another") | {"user": "big"}).verdict == "deny"
    grant = {"type": "approval", "session": "held", "ask": "e1", "approved": True}
    assert client.check(grant).verdict == "deny"
    assert client.check(grant | {"signature": sign(private, held.digest, True)}).verdict == "allow"
    assert client.check(call("rogue")).verdict == ("deny" if keeps_its_disk else "allow")
    cluster.run("halt", "--session", "late", "--reason", "after the upgrade")
    assert client.check(call("late")).error.code == "halted"
    cluster.send(story[300:])
    cluster.assert_audited(600)
