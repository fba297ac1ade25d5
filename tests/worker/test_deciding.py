"""One worker on a real broker."""

import asyncio
import json
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from stoplog import AsyncClient, KafkaError, ToolCall
from stoplog.records.limits import EVENT_BYTES
from stoplog.records.placement import partition_of
from tests.cluster import metric_lines, sessions_by_partition
from tests.commands import STOPLOG, call, eventually, stoplog, write_lines, write_policy
from tests.stories import SESSION_RULES, random_events

DEPLOY = {"kind": "require_approval_for_tools", "params": {"tools": ["deploy"]}}


@pytest.fixture(scope="module")
def live(module_cluster):
    module_cluster.apply(DEPLOY)
    module_cluster.running = module_cluster.worker()
    yield module_cluster
    module_cluster.assert_audited()


def test_send_and_both_replays_print_the_same_bytes(cluster, tmp_path):
    policy = write_policy(tmp_path / "policy.json", *SESSION_RULES)
    events = write_lines(tmp_path / "events.jsonl", [*random_events(random.Random(1), 1_500), b"{broken", b"[]"])
    cluster.worker("--policy", policy, ready=False)  # `send` waits for the topics
    sent = cluster.run("send", events, "--json")
    assert {line["verdict"] for line in sent.lines} == {"allow", "ask", "deny"}
    assert sent.stdout == stoplog("replay", "--policy", policy, events, "--json").stdout

    def by_session(ran):
        return sorted(ran.stdout.splitlines(), key=lambda line: json.loads(line).get("session", line.decode()))

    assert by_session(cluster.run("replay", "--policy", policy, "--json")) == by_session(sent)


def produce(cluster, value, key, partition, **settings):
    producer, places = cluster.connection.producer(**settings), []
    producer.produce(
        cluster.connection.events, value, key, partition, on_delivery=lambda _, m: places.append(m.offset())
    )
    producer.flush()

    def answered():
        records = cluster.records(cluster.connection.decisions)
        return [json.loads(r.value) for r in records if (r.partition, r.answers) == (partition, places[0])]

    [decision] = eventually(answered)
    return decision


HOME = partition_of(b"bad", 4)
GOOD = json.dumps(call("bad", id="e")).encode()


@pytest.mark.parametrize(
    ("value", "key", "partition", "cause"),
    [
        (b"{broken", b"bad", HOME, "not valid JSON"),
        (None, b"bad", HOME, "tombstone"),
        (b"\xff\xfe", None, HOME, "not valid JSON"),
        (GOOD, b"other", HOME, "key"),
        (GOOD, b"k" * 500_000, HOME, "key"),
        (GOOD, b"bad", (HOME + 1) % 4, "murmur2_random"),
        (GOOD[:-1] + b', "pad": "' + b"x" * EVENT_BYTES + b'"}', b"bad", HOME, "4 MiB"),
    ],
    ids=["broken", "tombstone", "bytes", "key", "long key", "partition", "size"],
)
def test_a_bad_record_gets_one_denial_and_stalls_nothing(live, value, key, partition, cause):
    decision = produce(live, value, key, partition)
    assert decision["verdict"] == "deny" and cause in decision["reason"] and "seq" not in decision
    assert live.client().check(call("bad")).verdict == "allow"


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_events_with_no_time_take_the_append_time(live, codec):
    event = json.dumps(call("bad", id=codec, pad="x" * 5_000)).encode()
    decision = produce(live, event, b"bad", HOME, compression_type=codec)
    assert decision["verdict"] == "allow" and "received" in decision["facts"]


def test_a_resend_gets_its_first_decision_with_a_header(live):
    client = live.client()
    first, again = (client.check(call("resent", id="e1")) for _ in range(2))
    assert first == again
    records = [record for record in live.records(live.connection.decisions) if record.key == b"resent"]
    assert [dict(record.headers).keys() - {"partition"} for record in records] == [
        {"offset", "engine"},
        {"offset", "engine", "duplicate"},
    ]


def test_threads_share_a_client_and_each_gets_its_own_decision(live):
    client = live.client()
    with ThreadPoolExecutor(16) as pool:
        decisions = list(pool.map(lambda n: client.check(call(f"thread{n % 5}", id=f"e{n}", n=n)), range(200)))
    assert [(each.event, each.verdict) for each in decisions] == [(f"e{n}", "allow") for n in range(200)]


def test_a_client_works_on_both_sides_of_a_fork(live):
    script = f"""
import os, sys, stoplog
client = stoplog.Client({live.connection.brokers!r}, prefix={live.connection.prefix!r}, timeout=60)
check = lambda: print(client.check({call("forked")!r}).seq, flush=True)
check()
if os.fork():
    os.wait()
check()
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120).split() == [b"1", b"2", b"3"]


def test_send_streams_stdin_and_stops_on_ctrl_c(live):
    command = [*STOPLOG, "send", "-", "--json", *live.options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as sending:
        sending.stdin.write(json.dumps(call("streamed", id="e1")).encode() + b"\n")
        sending.stdin.flush()
        assert json.loads(sending.stdout.readline())["seq"] == 1
        sending.send_signal(signal.SIGINT)
        assert (sending.wait(60), sending.stderr.read().strip()) == (130, b"")


def test_a_call_too_old_to_approve_is_not_listed(live):
    assert live.client().check(call("stale", "deploy") | {"time": "2020-01-01T00:00:00Z"}).verdict == "ask"
    assert live.run("approvals", "list", "stale", "--json").lines == []


def test_the_async_client_checks_and_waits(live):
    async def story():
        async with AsyncClient(live.connection.brokers, prefix=live.connection.prefix, timeout=60) as client:
            asked = await client.check(ToolCall(session="async", tool="deploy"))
            waiting = asyncio.create_task(client.wait(asked, 60))
            await client.check({"type": "approval", "session": "async", "ask": asked.event, "approved": True})
            return asked.verdict, (await waiting).verdict

    assert asyncio.run(story()) == ("ask", "allow")


def test_a_held_call_is_listed_approved_and_awaited(live):
    client = live.client()
    asked = client.check(call("held", "deploy", id="e1", env="prod"))
    assert client.wait(asked, 0.05).error.code == "timeout"
    [listed] = live.run("approvals", "list", "held", "--json").lines
    assert (listed["ask"], listed["tool"], listed["args"]) == ("e1", "deploy", {"env": "prod"})
    live.run("approvals", "approve", "held", "e1")
    assert client.wait(asked, 60).verdict == "allow"
    assert live.client().wait(asked, 60).verdict == "allow"  # a client that was not there for it
    assert live.run("approvals", "list", "held", "--json").lines == []
    assert "was answered at" in live.run("approvals", "refuse", "held", "e1", status=2).err


def test_one_grant_releases_only_the_newest_caller(live):
    client = live.client()
    first, second = (client.check(call("joined", "deploy", id=name)) for name in ("e1", "e2"))
    live.run("approvals", "approve", "joined", "e2")
    assert (client.wait(first, 60).verdict, client.wait(second, 60).verdict) == ("deny", "allow")


def test_a_reply_topic_carries_decisions_and_approvals(live):
    with pytest.raises(KafkaError, match="stoplog replies create mine"):
        live.client(reply_to="mine")
    live.run("replies", "create", "mine")
    client = live.client(reply_to="mine")
    asked = client.check(call("replied", "deploy", id="e1"))
    live.client().check(call("not-ours"))
    live.run("approvals", "refuse", "replied", "e1")
    assert client.wait(asked, 60).resolves == "e1"
    assert {record.key for record in live.records(live.connection.reply_topic("mine"))} == {b"replied"}


def test_a_rule_applied_in_mid_session_sees_the_past(live, tmp_path):
    client = live.client()
    assert client.check(call("past", "read_hr")).verdict == "allow"
    assert "BlockTol" in live.run("policy", "apply", write_policy(tmp_path / "p", {"kind": "BlockTol"}), status=2).err
    sequence = {"name": "no-mail", "kind": "BlockToolSequence", "params": {"tools": ["read_hr", "mail"]}}
    assert "adds no-mail" in live.run("policy", "apply", write_policy(tmp_path / "p", DEPLOY, sequence)).out
    live.apply(DEPLOY, sequence)
    assert client.check(call("past", "mail")).verdict == "deny"
    first = live.run("policy", "history", "--json").lines[0]["offset"]
    (tmp_path / "old").write_text(live.run("policy", "history", "--show", first).out)
    assert "removes no-mail" in live.run("policy", "apply", tmp_path / "old").out
    eventually(lambda: client.check(call("past", "mail")).verdict == "allow")


def test_two_requests_in_flight_cannot_both_pass_a_limit(live):
    limit = {"kind": "MaxSpend", "params": {"limit": 1, "window": "day", "reserve": True}}
    live.apply(DEPLOY, limit, models={"m": {"price": {"input": 0, "output": 1}}})
    request = {"type": "llm_request", "id": "e1", "text": "hi", "user": "racer", "model": "m", "max_tokens": 600_000}
    assert partition_of(b"race1", 4) != partition_of(b"race2", 4)
    decisions = live.send([request | {"session": "race1"}, request | {"session": "race2"}])
    assert sorted(json.loads(decision)["verdict"] for decision in decisions) == ["allow", "deny"]


def test_an_expired_sessions_rows_are_deleted_from_the_changelog(live):
    live.apply(DEPLOY, session_ttl="0.2s")
    client = live.client()
    client.check(call("brief", "deploy"))
    live.apply(DEPLOY)
    neighbour = sessions_by_partition(4)[partition_of(b"brief", 4)]

    def rows():
        client.check(call(neighbour))  # expiry goes by the partition's newest event
        records = live.records(live.connection.changelog("sessions"))
        return {record.key: record.value for record in records if b"brief" in record.key}

    assert len(eventually(lambda: not any((found := rows()).values()) and found)) == 4


def test_metrics_count_and_the_log_holds_no_content(live):
    live.client().check(call("quiet-session", "deploy", secret="marker-text"))
    assert metric_lines(live.running, 'stoplog_rule_hits_total{mode="enforce",rule="require_approval_for_tools"')
    eventually(lambda: any(not line.endswith(" 0.0") for line in metric_lines(live.running, "stoplog_held_calls{")))
    assert live.running.get("/healthz")[0] == 200
    assert not any(word in live.running.log.read_text() for word in ("marker-text", "quiet-session"))
