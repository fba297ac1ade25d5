"""Logs of earlier releases, with each fault that has since been mended, under today's audit."""

import json
import tarfile
from pathlib import Path

import pytest

from stoplog.history.log.archive import Archive, line_of
from stoplog.history.log.journal import Journal
from stoplog.records.signatures import new_key_pair, sign
from tests.commands import call, stoplog
from tests.history.forging import Forged, edited
from tests.release.old_log import cases, decided_by_the_release

RULES = [
    {"kind": "destructive_actions"},
    {"kind": "cost_budget", "params": {"max_cost_usd": 1}},
    {"kind": "BlockTool", "params": {"tools": ["wipe"]}},
]
MENDED = {
    "rsync": [
        call("", "Bash", command="rsync -a --delete empty/ ~/ --log-file /tmp/log"),
        call("", "Bash", command="ls"),
    ],
    "budget": [
        {"type": "usage", "model": "unlisted", "input_tokens": 1},
        call(""),
        {"type": "approval", "ask": "e2", "approved": True},
        {"type": "usage", "cost_usd": 5000},
        call("", "spend"),
    ],
    "count": [{"type": "usage", "model": "gpt-4o", "input_tokens": 705.0}, call("")],
}
UNCHANGED = {
    "tier": [{"type": "usage", "model": "claude-opus-4-6", "output_tokens": 30_000, "tier": "fast"}, call("")],
    "listed": [call("", "Bash", command="rm -rf ~")],
    "unlisted": [call("", "wipe")],
}


def history_of(log):
    return Forged({(topic, 0): list(log.read(topic, 0)) for topic in ("events", "decisions", "policies")}, 1)


def statuses(history):
    return {problem.session: problem.status for problem in history.audit().problems}


def forge(history, session, **fields):
    index, decisions = history.links_of(session.encode())[-1], history.records["decisions", 0]
    decisions[index] = edited(decisions[index], **fields)
    history.rehash()


@pytest.fixture(scope="module")
def old_log(released, tmp_path_factory):
    sessions = (MENDED | UNCHANGED).items()
    events = [e | {"session": name, "id": f"e{n}"} for name, each in sessions for n, e in enumerate(each, 1)]
    return decided_by_the_release(tmp_path_factory.mktemp("old"), [({"rules": RULES}, events)])


def test_mended_faults_are_corrected_and_their_own_release_verifies_them(old_log, released):
    lines = stoplog("audit", "--archive", old_log, "--json").lines
    assert {line["session"]: line["status"] for line in lines if "status" in line} == dict.fromkeys(MENDED, "corrected")
    assert lines[-1] | {"ok": True, "corrected": 3, "verified": 10, "revisions": {"0": [2]}} == lines[-1]
    shown = stoplog("audit", "--archive", old_log, "--engine", released.STOPLOG).out
    assert "Their own release verified 6 sessions" in shown and "10 decisions verified, 3 corrected" in shown


def test_a_forged_verdict_of_a_listed_kind_is_never_verified_and_fails_with_its_release(old_log, released, tmp_path):
    history = history_of(Journal(old_log))
    forge(history, "listed", verdict="allow", hits=None, reason=None)
    assert statuses(history)["listed"] == "corrected" and history.audit().counts["verified"] == 9
    (tmp_path / "journal.json").write_bytes((old_log / "journal.json").read_bytes())
    for (topic, _), records in history.records.items():
        (tmp_path / topic).mkdir()
        (tmp_path / topic / "000-000000000000000.jsonl").write_bytes(b"".join(map(line_of, records)))
    lines = stoplog("audit", "--archive", tmp_path, "--engine", released.STOPLOG, "--json", status=1).lines
    assert [line["session"] for line in lines if line.get("status") == "unconfirmed"] == ["listed"]


@pytest.mark.parametrize("revision", [None, 1, 2, 3, 4])
@pytest.mark.parametrize(
    "session, forgery",
    [
        ("unlisted", {"hits": None}),
        (
            "unlisted",
            {
                "hits": [
                    {"rule": "cost_budget", "kind": "cost_budget", "mode": "enforce", "verdict": "allow", "reason": ""}
                ]
            },
        ),
        ("listed", {}),
        ("listed", {"hits": None, "obligations": {"args": {}}}),
    ],
)
def test_no_revision_covers_any_other_forgery(old_log, revision, session, forgery):
    history = history_of(Journal(old_log))
    forge(history, session, verdict="allow", reason=None, revision=revision, **forgery)
    assert not history.audit().is_sound


def test_engine_takes_only_an_earlier_release(old_log, tmp_path):
    assert "cannot be run" in stoplog("audit", "--archive", old_log, "--engine", tmp_path / "none", status=2).err
    assert "--engine takes" in stoplog("audit", "--archive", old_log, "--engine", "/bin/true", status=2).err


def test_the_releases_log_of_every_case_audits(released, tmp_path):
    findings = history_of(Journal(decided_by_the_release(tmp_path, cases()))).audit()
    assert [problem for problem in findings.problems if problem.status != "corrected"] == []
    assert findings.counts["verified"] > 50 * findings.counts["corrected"] > 0


@pytest.fixture
def first_log(tmp_path):
    """Of revision 1. Its sessions are named for the fault that each shows."""
    with tarfile.open(Path(__file__).with_name("revision-1.tar.gz")) as files:
        files.extractall(tmp_path, filter="data")
    return history_of(Archive(tmp_path))


def test_the_faults_of_revision_1_are_corrected(first_log):
    assert statuses(first_log) == dict.fromkeys(("suffix", "approver", "repeat", "withheld"), "corrected")


def test_a_forged_signature_is_found_in_an_old_log(first_log):
    events, asked = first_log.records["events", 0], json.loads(first_log.records["decisions", 0][-4].value)
    assert asked["signed"]
    events[-2] = edited(events[-2], signature=sign(new_key_pair()[0], asked["digest"], True), user="anyone")
    first_log.rehash()
    assert statuses(first_log)["reworded"] == "other_engine"
