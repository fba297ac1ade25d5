"""The runbook's procedures, typed as the page gives them."""

import re
import shlex

import pytest

from tests.cluster import Cluster
from tests.commands import call, stoplog
from tests.history.stamping import timestamp_service
from tests.manual import page_named
from tests.recorded import ROOT


def steps(heading):
    """Each block of the section: its commands, each with words that it prints."""
    section = page_named(ROOT, "runbook").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    blocks = re.findall(r"```console\n(.*?)```", section, re.S)
    return [
        [[line.strip() for line in each.strip().splitlines()] for each in block.split("$ ")[1:]] for block in blocks
    ]


@pytest.fixture
def typed(cluster, tmp_path):
    env = {"STOPLOG_BROKERS": cluster.connection.brokers, "STOPLOG_PREFIX": cluster.connection.prefix}

    def run(block, **names):
        for command, *expected in block:
            command = re.sub(r"stoplog(\d)", rf"{cluster.connection.prefix}-\1", command)
            printed = stoplog(*[names.get(word, word) for word in shlex.split(command)[1:]], env=env, cwd=tmp_path).out
            printed = printed.replace(f"{cluster.connection.prefix}-", "stoplog")
            assert all(part.strip() in printed for line in expected for part in line.split("…")), printed

    return run


def goes_on(cluster, number):
    with Cluster(cluster.connection.brokers, f"{cluster.connection.prefix}-{number}", cluster.folder / number) as new:
        new.worker()
        decision = new.client().check(call("s", id="third"))
        return decision.seq, decision.verdict


def test_a_move_and_a_lost_cluster(cluster, typed):
    copy, rest, check = steps("Move, or add partitions")
    cluster.apply({"kind": "max_tool_calls_per_session", "params": {"limit": 2}})
    worker = cluster.worker("--partitions", 1)
    cluster.send([call("s", id="first")])
    typed(copy)
    cluster.send([call("s", id="second")])
    worker.stop(0)
    typed(rest)
    assert goes_on(cluster, "2") == (3, "deny")
    typed(check)

    [restore] = steps("Restore a lost cluster")
    typed(restore)
    assert goes_on(cluster, "3") == (3, "deny")


def test_an_audit(cluster, typed, tmp_path):
    sign, hand_over, verify = steps("Audit an export")
    cluster.apply()
    cluster.worker("--partitions", 1)
    cluster.send([call("s", id="first") | {"workspace": "payments"}])
    key = stoplog("approvals", "keygen", tmp_path / "checkpoint.key").out.strip()
    with timestamp_service(tmp_path / "service") as url:
        typed(sign, URL=url)
    typed(hand_over)
    given = {"service.pem": "service/tsa.pem", "latest.json": "archive/checkpoints/00000001.json"}
    typed(verify, KEY=key, **given)
    assert "Signed checkpoints prove" in (tmp_path / "summary.html").read_text()
