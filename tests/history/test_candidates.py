"""`diff`, `shadow` and `explain`."""

import json
import random
import shutil
from collections import Counter

import pytest

from stoplog import Policy
from stoplog.history.audit.whole import audit
from stoplog.history.log import parallel
from stoplog.history.log.archive import Archive
from stoplog.history.log.source import TopicSource
from stoplog.history.trial.candidate import Candidate
from stoplog.history.trial.diff import Comparison, diff_lines, diff_source
from stoplog.history.trial.replay import replay_lines
from stoplog.records.decisions import decode_decision
from stoplog.storage.local_rows import LocalRows
from tests.commands import call, stoplog, write_lines, write_policy
from tests.stories import SESSION_RULES, random_events

BLOCK_FETCH = {"name": "no-fetch", "kind": "block_tools", "params": {"tools": ["fetch"]}}
CANDIDATE = [BLOCK_FETCH, *(rule for rule in SESSION_RULES if rule["kind"] not in ("BlockToolSequence", "BlockPII"))]


def timed(events):
    return [event | {"id": f"e{n}", "time": f"2026-01-0{n}T00:00:00Z"} for n, event in enumerate(events, 1)]


def test_productions_own_policy_changes_nothing(recorded):
    [summary] = recorded.run("diff", "--policy", recorded.policy, "--fail-on", "any", "--json").lines
    assert summary["compared"] > 450 and summary["sessions"] == 0


def test_changes_are_grouped_by_rule_and_direction(recorded, tmp_path):
    candidate = write_policy(tmp_path / "candidate.json", *CANDIDATE)
    ran = stoplog(
        "diff", "--policy", candidate, "--archive", recorded.archive, "--fail-on", "loosened", "--json", status=1
    )
    groups = {(line["direction"], line["rule"]) for line in ran.lines[:-1]}
    assert groups >= {("tightened", "no-fetch"), ("loosened", "BlockToolSequence"), ("loosened", "BlockPII")}
    assert all(0 < line["sessions"] <= line["events"] and line["examples"] for line in ran.lines[:-1])


def test_a_live_shadow_resumes_and_agrees_with_a_later_diff(cluster, tmp_path):
    cluster.apply(*SESSION_RULES)
    cluster.worker()
    events, candidate = list(random_events(random.Random(4), 900)), write_policy(tmp_path / "candidate", *CANDIDATE)
    command = ("shadow", "--name", "next", "--once", "--data-dir", tmp_path / "shadow", "--json", "--policy")
    for start in (0, 300, 600):
        cluster.send(events[start : start + 300])
        if start == 600:
            shutil.rmtree(tmp_path / "shadow")
        ends = TopicSource(cluster.connection).extent
        counts = cluster.run(*command, candidate).lines[-1]
        assert TopicSource(cluster.connection).extent == ends
    summary = cluster.run("diff", "--policy", candidate, "--json").lines[-1]
    assert counts.pop("caught_up") and counts.items() <= summary.items() and counts["loosened"]
    published = cluster.records(f"{cluster.connection.prefix}.shadow.next")
    assert len({(record.partition, record.answers) for record in published}) == len(published) == counts["compared"]
    assert Counter(record.header("change") for record in published)[b"tightened"] == counts["tightened"]
    assert "another candidate" in cluster.run(*command, write_policy(tmp_path / "other"), status=2).err


def test_in_files_everything_ran_and_earlier_events_only_warm(tmp_path):
    events = write_lines(tmp_path / "events", timed([call("s"), call("s", "read_hr"), call("s", "mail")]))
    blocking = write_policy(tmp_path / "a", {"kind": "block_tools", "params": {"tools": ["read_hr"]}}, SESSION_RULES[2])
    late = stoplog("diff", "--policy", blocking, events, "--since", "2026-01-03", "--fail-on", "loosened", "--json")
    assert [line.get("rule", line.get("compared")) for line in late.lines] == ["BlockToolSequence", 1]
    opened = write_policy(tmp_path / "b")
    assert "2 loosened" in stoplog("diff", "--policy", opened, "--against", blocking, events).out
    assert "2026-03-01" in stoplog("diff", "--policy", opened, events, "--since", "01/03/2026", status=2).err
    stoplog("diff", "--policy", opened, events, "--until", "2020-01-01", "--fail-on", "any", status=2)


def test_a_score_that_was_never_recorded_is_unevaluated(tmp_path):
    events = write_lines(
        tmp_path / "e", timed([{"type": "response", "session": "s", "text": "Yes.", "context": ["a"]}])
    )
    judge = {"base_url": "http://127.0.0.1:9/v1", "model": "never-called"}
    policy = write_policy(tmp_path / "p", {"name": "grounded", "kind": "RequireGrounded"}, judge=judge)
    [group, _] = stoplog("diff", "--policy", policy, events, "--json", "--fail-on", "tightened", status=1).lines
    assert (group["direction"], group["rule"]) == ("unevaluated", "grounded")


def test_several_processes_give_what_one_gives(recorded, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_A_PROCESS", 10)
    monkeypatch.setattr(parallel, "_BATCH_EVENTS", 70)
    comparison = Comparison(Policy.from_mapping({"rules": CANDIDATE}))
    archive, lines, ticks = Archive(recorded.archive), list(random_events(random.Random(5), 700)), []
    for work in (
        lambda jobs: list(replay_lines(comparison.candidate, lines, jobs)),
        lambda jobs: diff_lines(comparison, lines, jobs, ticks.append).ranked(),
        lambda jobs: diff_source(comparison, archive, jobs, ticks.append).ranked(),
        lambda jobs: audit(archive, [], jobs, ticks.append),
    ):
        assert work(2) == work(1) != []
    assert sum(ticks) == 2 * 700 + 4 * 602


def test_explain_shows_the_timeline_and_what_each_rule_did(recorded):
    *steps, state = recorded.run("explain", "s1", "--json").lines
    decisions = [json.loads(r.value) for r in recorded.records(recorded.connection.decisions) if r.key == b"s1"]
    assert [step["verdict"] for step in steps] == [decision["verdict"] for decision in decisions]
    assert all(step["recomputed"] for step in steps) and state["subject"]["user"] == "u1"
    asked = next(each for each in decisions if each.get("reason", "").startswith("The tool `deploy` needs"))
    lines = stoplog("explain", "s1", "--event", asked["event"], "--archive", recorded.archive, "--json").lines
    results = {line["rule"]: line["result"] for line in lines if line["type"] == "rule"}
    assert len(results) == 10 and results["require_approval_for_tools"] == "objected"
    assert (results["max_tool_calls_per_session"], results["detect_thrashing"]) == ("passed", "not applicable")
    assert "spend" in recorded.run("explain", "s1", "--event", asked["event"]).out
    assert "no session" in recorded.run("explain", "nobody", status=2).err


@pytest.fixture
def hostile(tmp_path):
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyzABCDEFGHIJ0123456789", k=36))
    calls = [
        call("<b>s</b>", "look", page=1),
        call("<b>s</b>", command=f"\x1b[2J<script>document.title='x'</script> {token}"),
    ]
    return write_policy(tmp_path / "candidate.json", BLOCK_FETCH), write_lines(tmp_path / "events", timed(calls)), token


def test_the_terminal_gets_no_escape_and_no_secret(hostile):
    policy, events, token = hostile
    out = stoplog("diff", "--policy", policy, events).out
    assert "\\x1b[2J" in out and "\x1b" not in out and token not in out and "[SECRET]" in out


def test_the_report_shows_changes_in_context_as_text(hostile, tmp_path, page):
    policy, events, token = hostile
    report, requests = tmp_path / "report.html", []
    stoplog("diff", "--policy", policy, "-", "--html", report, input=events.read_bytes())
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert page.title() == "What candidate.json would change" and requests == [report.as_uri()]
    assert page.locator("svg rect.tightened").count() == 1
    before, itself = page.locator("details li").all_inner_texts()
    assert before.startswith("look") and "<script>document.title='x'</script> ghp_[SECRET]" in itself
    assert token not in report.read_text() and page.locator("script, details b:text-is('s')").count() == 0


def test_a_policy_with_reservations_does_not_differ_from_itself(cluster):
    limit = {"kind": "MaxSpend", "params": {"window": "day", "limit": 1_000, "unit": "tokens", "reserve": True}}
    policy = write_policy(cluster.folder / "policy", limit)
    cluster.worker("--policy", policy, "--partitions", 1)
    request = {"type": "llm_request", "id": "e1", "text": "Go.", "input_tokens": 0, "max_tokens": 400}
    decisions = cluster.send(request | {"session": f"s{number}"} for number in range(4))
    assert b'"deny"' in decisions[-1]
    [first] = [record for record in cluster.records(cluster.connection.events) if record.key == b"s3"]
    with LocalRows() as rows:  # as when the earlier sessions were decided by another worker
        ours = Policy.load(policy)
        recorded = decode_decision(decisions[-1])
        assert Candidate(ours, rows, {ours.digest: ours}).beside(first, recorded, 1).decision.verdict == "deny"
