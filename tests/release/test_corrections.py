"""A log that the released worker wrote, with each fault that has since been mended, under today's audit."""

import json

import pytest

from stoplog.history.log.archive import Archive
from stoplog.records.signatures import new_key_pair, sign
from tests.commands import call, write_policy
from tests.history.forging import Forged, edited
from tests.judge_server import judge_server

KEY = "AKIA" + "Q7ZP4XN2LD8RT5VB"
RULES = [
    {"kind": "BlockSecrets", "phases": ["tool_call"]},
    {"kind": "BlockResponseSecrets"},
    {"kind": "RequireGrounded"},
    {"kind": "RestrictToolToSubject", "params": {"tools": ["wipe"], "subjects": ["admin"]}},
    {"kind": "require_approval_for_tools", "params": {"tools": ["deploy"]}},
    {"kind": "RequireApproval", "params": {"tools": ["wire"], "tier": "authenticated"}},
    {"kind": "blast_radius"},
    {"kind": "cost_budget", "params": {"max_cost_usd": 1}},
]


def answer(session, ask="e1", **fields):
    return {"type": "approval", "session": session, "ask": ask, "approved": True} | fields


MENDED = {
    "suffix": [call("suffix", "put", name=f"{KEY}_old")],
    "approver": [
        call("approver", "deploy", "e1") | {"user": "u"},
        answer("approver", user="admin"),
        call("approver", "wipe"),
    ],
    "repeat": [call("repeat", "deploy") | {"user": "one"}, call("repeat", "deploy") | {"user": "two"}],
    "withheld": [
        {"type": "tool_result", "session": "withheld", "tool": "read", "result": KEY},
        {"type": "response", "session": "withheld", "text": "Done."},
    ],
    "hour": [
        {"type": "usage", "session": "hour", "model": "claude-opus-4-5", "cache_write_tokens": 120_000}
        | {"cache_write_1h_tokens": 120_000},
        call("hour"),
    ],
}


@pytest.fixture(scope="module")
def old_log(module_cluster, released):
    cluster, (private, public) = module_cluster, new_key_pair()
    with judge_server(0.1) as judge:
        policy = write_policy(cluster.folder / "policy", *RULES, approvers={"pat": public}, judge=judge.settings())
        cluster.worker("--policy", policy, "--partitions", 1, program=released)
        client = cluster.client()
        for event in (event for events in MENDED.values() for event in events):
            client.check(event)
    # These are worded otherwise today, so the signature covers a digest that today's engine would not give.
    client.check(answer("reworded", "nothing"))
    asked = client.check(call("reworded", "wire", "e1"))
    assert client.check(answer("reworded")).verdict == "deny"
    assert client.check(answer("reworded", signature=sign(private, asked.digest, True))).verdict == "allow"
    client.check(call("plain", "put", "plain", name=KEY))
    cluster.run("export", cluster.folder / "archive")
    return cluster


@pytest.fixture
def history(old_log):
    archive = Archive(old_log.folder / "archive")
    return Forged({(topic, 0): list(archive.read(topic, 0)) for topic in ("events", "decisions", "policies")}, 1)


def test_mended_faults_are_corrected_and_rewording_is_verified(old_log):
    lines = old_log.run("audit", "--json").lines
    assert {line["session"]: line["status"] for line in lines if "status" in line} == dict.fromkeys(MENDED, "corrected")
    assert lines[-1] | {"ok": True, "corrected": len(MENDED), "revisions": {"0": [1]}} == lines[-1]
    assert "Revision 1 decided partition 0." in old_log.run("audit").out


@pytest.mark.parametrize("revision", [None, 1, 2, 3])
def test_no_revision_covers_a_forged_verdict_of_a_mended_kind(history, revision):
    decisions = history.records["decisions", 0]
    decisions[-1] = edited(decisions[-1], verdict="allow", hits=None, reason=None, revision=revision)
    history.rehash()
    assert not history.audit().is_sound


def test_an_old_revision_cannot_claim_todays_verdict(history):
    decisions = history.records["decisions", 0]
    today = json.loads(decisions[-1].value)
    decisions[0] = edited(decisions[0], **{name: today[name] for name in ("verdict", "hits", "reason")})
    history.rehash()
    assert history.audit().problems[0].status == "other_engine"


def test_a_forged_signature_is_found_in_an_old_log(history):
    events, asked = history.records["events", 0], json.loads(history.records["decisions", 0][-4].value)
    assert asked["signed"]
    events[-2] = edited(events[-2], signature=sign(new_key_pair()[0], asked["digest"], True))
    history.rehash()
    assert {p.session: p.status for p in history.audit().problems}["reworded"] == "other_engine"
