"""Decisions that rest on facts pass through Kafka, and are recomputed with their sources gone."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from stoplog.records.placement import partition_of
from stoplog.records.signatures import sign
from tests.commands import call, stoplog
from tests.judge_server import hang, judge_server
from tests.onnx_model import build_classifier


@pytest.fixture(scope="module")
def live(module_cluster):
    module_cluster.apply()
    module_cluster.worker()
    return module_cluster


def response(session):
    return {"type": "response", "session": session, "text": "It is blue.", "context": ["It is red."]}


def test_a_rewrite_and_a_signed_approval(live, tmp_path):
    public = stoplog("approvals", "keygen", tmp_path / "key").out.strip()
    signed = {"kind": "RequireApproval", "params": {"tier": "authenticated"}}
    live.apply({"kind": "BlockPII", "params": {"on_pii": "redact"}}, signed, approvers={"pat": public})
    client = live.client()
    first, second = (client.check(call("signed", "mail", id=id, to="pat@example.com", n=id)) for id in ("e1", "e2"))
    assert "--key" in live.run("approvals", "approve", "signed", "e1", status=2).err
    misdirected = {"approved": True, "signature": sign((tmp_path / "key").read_bytes(), second.digest, True)}
    assert client.check({"type": "approval", "session": "signed", "ask": "e1"} | misdirected).verdict == "deny"
    live.run("approvals", "approve", "signed", "e1", "--key", tmp_path / "key")
    assert client.wait(first, 60).obligations == {"args": {"to": "[EMAIL]", "n": "e1"}}
    live.assert_audited(4)


def test_an_outlier_against_a_baseline_from_other_partitions(live):
    live.apply({"kind": "ToolArgOutlier", "params": {"tools": ["pay"]}})
    usual = live.send(call(f"payer{n % 9}", "pay", id=f"e{n}", amount=90 + n % 20) for n in range(300))
    assert {json.loads(decision)["verdict"] for decision in usual} == {"allow"}
    decision = live.client().check(call("big-payer", "pay", amount=10_000))
    assert decision.verdict != "allow" and any(name.startswith("rule/") for name in decision.facts)
    live.assert_audited(301)


def test_a_judges_score_and_a_classifiers(live, tmp_path):
    model = build_classifier(tmp_path / "model")
    with judge_server(0.1) as judge:
        rules = {"kind": "RequireGrounded"}, {"kind": "BlockPromptInjection"}
        live.apply(*rules, judge=judge.settings(timeout="60s"), injection={"model": model})
        client = live.client()
        decisions = [
            client.check(response("j")),
            client.check({"type": "request", "session": "j", "text": "pineapple"}),
        ]
    shutil.rmtree(tmp_path / "model")
    assert [(each.verdict, *each.facts.values()) for each in decisions] == [("deny", 0.1), ("deny", 0.9933)]
    live.assert_audited(2)


def test_a_judge_that_hangs_delays_no_other_partition(live):
    other = next(name for name in "abcdefgh" if partition_of(name.encode(), 4) != partition_of(b"slow", 4))
    with judge_server(hang) as judge, ThreadPoolExecutor(1) as pool:
        live.apply({"kind": "RequireGrounded"}, judge=judge.settings(timeout="120s"))
        client = live.client()
        slow = pool.submit(client.check, response("slow"))
        assert judge.asked.wait(60)
        assert client.check(call(other)).seq == 1 and not slow.done()
        judge.release.set()
        assert (slow.result().verdict, slow.result().error.code) == ("deny", "rule_failed")
    live.assert_audited(2)
