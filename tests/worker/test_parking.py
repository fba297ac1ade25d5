"""A slow event delays only its own session, on real Kafka."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from stoplog.host.clock import wall_clock
from stoplog.kafka.exchange import Exchange
from stoplog.records.clock import SECOND, stamp
from stoplog.records.decisions import decode_decision
from stoplog.records.limits import JUDGE_CALLS, PARKED_EVENTS
from tests.cluster import metric_lines
from tests.commands import call, eventually, write_policy
from tests.history.forging import chain_script
from tests.judge_server import hang, judge_server

JUDGED = {"kind": "RequireConformance", "params": {"prompt": "Be kind."}}


def held(handler):
    handler.server.release.wait()
    return 0.9


def response(session, id="judged"):
    return {"type": "response", "session": session, "id": id, "text": "It is blue."}


@pytest.fixture(scope="module")
def live(module_cluster):
    module_cluster.apply()
    module_cluster.running = module_cluster.worker("--partitions", 1)
    exchange = Exchange(module_cluster.connection, 120)
    exchange.ready.wait()
    module_cluster.post = lambda event: exchange.send(json.dumps(event).encode(), event["session"])
    yield module_cluster
    exchange.close()


def decision(reply):
    return decode_decision(reply.result(120))


def test_others_pass_a_parked_session_which_outlasts_a_wiped_worker_and_meets_a_newer_halt(live, tmp_path):
    shadow = "shadow", "--name", "next", "--once", "--json", "--policy", write_policy(tmp_path / "next"), "--data-dir"
    with judge_server(held) as judge:
        live.apply(JUDGED, judge=judge.settings(timeout="200s"))
        parked = [live.post(event) for event in (response("slow"), call("slow", id="behind"))]
        assert [decision(live.post(call("quick", id=f"e{n}"))).seq for n in range(3)] == [1, 2, 3]
        eventually(lambda: metric_lines(live.running, "stoplog_parked_events")[0].endswith(" 2.0"))
        assert live.audit().counts == {"verified": 3, "pending": 2}
        live.run(*shadow, tmp_path / "shadow")
        live.run("export", tmp_path / "archive")
        assert live.run("trim", "--archive", tmp_path / "archive", "--json").lines[-1]["deleted"] == 0

        live.running.stop(0)
        shutil.rmtree(live.running.data_dir)
        live.running.start().await_ready()
        live.run("halt", "--session", "slow", "--reason", "Enough.")
        assert decision(live.post(call("quick", id="e3"))).seq == 4 and not any(reply.done() for reply in parked)
    assert [(each.seq, each.verdict) for each in map(decision, parked)] == [(1, "allow"), (2, "deny")]
    live.assert_audited(6)
    assert live.run(*shadow, tmp_path / "shadow").lines[-1]["compared"] == 6
    live.run(*shadow, tmp_path / "lost")
    assert [each.answers for each in live.records(f"{live.connection.prefix}.shadow.next")] == [2, 3, 4, 5, 0, 1]
    assert len(live.run("log", "--json").lines) == 6
    live.run("export", tmp_path / "archive")
    assert len(chain_script(tmp_path / "archive").stdout.splitlines()) == 2


def test_a_judges_calls_run_side_by_side(live):
    with judge_server(held) as judge:
        live.apply(JUDGED, judge=judge.settings(timeout="200s"))
        replies = [live.post(response(f"many{number}")) for number in range(50)]
        eventually(lambda: len(judge.requests) == 50)
    assert {each.error for each in map(decision, replies)} == {None}


def test_past_its_limit_only_that_session_is_denied(live):
    with judge_server(held) as judge:
        live.apply(JUDGED, judge=judge.settings(timeout="200s"))
        parked = [
            live.post(response("flood")),
            *(live.post(call("flood", id=f"e{n}")) for n in range(1, PARKED_EVENTS)),
        ]
        refused = decision(live.post(call("flood", id="again")))
        assert (refused.verdict, refused.error.code, refused.seq) == ("deny", "overloaded", None)
        other = live.post(response("other"))
        eventually(lambda: len(judge.requests) == 2)
    assert [decision(reply).seq for reply in (*parked, other)] == [*range(1, PARKED_EVENTS + 1), 1]
    assert decision(live.post(call("flood", id="again"))).seq == PARKED_EVENTS + 1
    live.assert_audited(PARKED_EVENTS)


def evaluators(worker):
    tasks = Path(f"/proc/{worker.process.pid}/task").glob("*/children")
    return [int(child) for task in tasks for child in task.read_text().split()]


HEAVY = {
    "large": call("large", text="x" * 100_000),
    "regex": call("regex", "search", text="ab" * 2_000),
    "expression": call("expression", "sum", items=list(range(200))),
    "shell": call("shell", "Bash", command="echo a b c d;" * 900),
}


def test_heavy_events_wait_for_an_evaluator_while_others_go_on(live):
    live.apply(
        {"kind": "BlockToolArgMatch", "params": {"matchers": [{"tool": "search", "pattern": "a[ab]{900}c"}]}},
        {"kind": "require", "params": {"tools": ["sum"], "that": "args.items.all(a, args.items.all(b, a + b >= 0))"}},
        {"kind": "blast_radius"},
    )
    for name, event in HEAVY.items():
        assert decision(live.post(event | {"id": "first"})).verdict == "allow"
        [evaluator] = evaluators(live.running)
        os.kill(evaluator, signal.SIGSTOP)
        heavy = live.post(event | {"id": "second"})
        assert decision(live.post(call("light", id=name))).verdict == "allow" and not heavy.done(), name
        os.kill(evaluator, signal.SIGKILL if name == "large" else signal.SIGCONT)
        assert decision(heavy).seq == 2
    live.assert_audited(12)


def test_large_requests_that_race_for_one_cap_keep_it_exactly(live):
    cap = {"kind": "require", "params": {"tools": ["pay"], "that": "paid() + args.amount <= 7"}}
    live.apply(cap, memory={"paid": {"tools": ["pay"], "add": "args.amount", "per": "user", "within": "day"}})
    client = live.client()
    events = [call(f"payer{n}", "pay", amount=1, note="x" * 50_000) | {"user": "u"} for n in range(20)]
    with ThreadPoolExecutor(len(events)) as pool:
        assert [each.verdict for each in pool.map(client.check, events)].count("allow") == 7
    live.assert_audited(len(events))


def test_time_in_the_queue_counts_toward_a_judges_timeout(live):
    with judge_server(hang) as judge:
        live.apply(JUDGED, judge=judge.settings(timeout="2s"))
        replies = [live.post(response(f"queued{number}")) for number in range(4 * JUDGE_CALLS)]
        assert all("did not answer within 2s" in str(decision(reply).facts) for reply in replies)
        assert len(judge.requests) < len(replies)  # those whose time ran out in the queue never called it


def test_a_call_that_is_decided_after_its_deadline_neither_runs_nor_asks(live):
    once = {"kind": "max_tool_calls_per_session", "params": {"limit": 1}}
    asks = {"kind": "require_approval_for_tools", "params": {"tools": ["ship"]}}
    with judge_server(held) as judge:
        live.apply(JUDGED, asks, once, judge=judge.settings(timeout="200s"))
        live.post(response("late"))
        deadline = {"deadline": stamp(due := wall_clock() + SECOND)}
        events = [
            call("late", "ship", "e1"),
            call("late", "read", "e2"),
            {"type": "usage", "session": "late", "id": "u"},
        ]
        replies = [live.post(event | deadline) for event in events]
        eventually(lambda: wall_clock() > due)
    *late, usage = map(decision, replies)
    assert [(each.verdict, each.error.code, each.seq) for each in late] == [
        ("deny", "late", None)
    ] * 2 and usage.seq == 2
    answer = {"type": "approval", "session": "late", "id": "a", "ask": "e1", "approved": True}
    assert decision(live.post(answer)).error.code == "unknown_ask"
    resent = [live.post(events[1] | {"deadline": stamp(wall_clock() + n * SECOND)}) for n in (100, -100)]
    assert [(each.verdict, each.seq) for each in map(decision, resent)] == [("allow", 4)] * 2
    live.assert_audited()


def test_a_client_that_gave_up_leaves_no_ask_behind(live):
    with judge_server(held) as judge:
        live.apply(
            JUDGED,
            {"kind": "require_approval_for_tools", "params": {"tools": ["ship"]}},
            judge=judge.settings(timeout="200s"),
        )
        client, blocking = live.client(timeout=2), live.post(response("impatient"))
        eventually(lambda: client.check(call("warming")).verdict == "allow")
        assert client.check(call("impatient", "ship", "e1")).error.code == "timeout"
    assert decision(blocking).seq == 1 and decision(live.post(call("impatient", id="e2"))).seq == 2
    recorded = (
        decode_decision(each.value) for each in live.records(live.connection.decisions) if each.key == b"impatient"
    )
    assert {each.error.code for each in recorded if each.event == "e1"} == {"late"}
