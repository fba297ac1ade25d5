"""An erasure takes the events that no worker has decided yet."""

import json
import os
import signal

from stoplog.host import children
from stoplog.kafka.exchange import Exchange
from stoplog.records.decisions import decode_decision
from tests.commands import STOPLOG, call, eventually
from tests.gateway.serving import Api, serving
from tests.history.collecting import Collector
from tests.history.searching import files_with
from tests.judge_server import hang, judge_server

MARKER = "Zq7xKw3vJp9mRt"
RULES = [
    {"kind": "RequireConformance", "params": {"prompt": "Be kind."}},
    {"kind": "require_approval_for_tools", "params": {"tools": ["ship"]}},
]


def test_parked_events_and_a_backlog_reach_no_output(cluster, tmp_path):
    connection, collector = cluster.connection, Collector(tmp_path)
    with judge_server(hang) as judge:
        cluster.apply(*RULES, judge=judge.settings(timeout="200s"))
        worker = cluster.worker("--partitions", 1)
        cluster.run("replies", "create", "ours")
        exchange = Exchange(connection, 120, "ours")
        exchange.ready.wait()

        def post(session, id, **event):
            event = (event or call(session, "ship", parcel=session)) | {"session": session, "id": id}
            return exchange.send(json.dumps(event).encode(), session)

        with serving(cluster, "--index-dir", tmp_path / "index") as url:
            parked, waiting = f"{MARKER}-parked", f"{MARKER}-waiting"
            gone = [post(parked, "e1", type="response", text=MARKER, user="leaving"), post(parked, "e2")]
            assert judge.asked.wait(60)

            # The first order meets parked events, and the second a backlog.
            assert cluster.run("erase", "--user", "leaving", "--yes", "--json").lines[0]["events"] == 2
            os.kill(worker.process.pid, signal.SIGKILL)
            gone += [post(waiting, "e1"), post(waiting, "e2", type="request", text=MARKER, user="leaving")]
            stays = post("stays", "e1")
            eventually(lambda: len(cluster.records(connection.events)) == 5)
            erasing = children.start([*STOPLOG, "erase", "--user", "leaving", "--yes", *cluster.options])
            eventually(lambda: len(cluster.records(connection.overrides)) == 2)
            erasing.wait(60)  # with no worker to adopt the order, it says that it has not finished
            assert erasing.returncode == 1
            worker.start().await_ready()
            assert decode_decision(stays.result(120)).verdict == "ask" and not any(each.done() for each in gone)
            cluster.run("erase", "--user", "leaving", "--yes")

            eventually(lambda: "stays" in Api(url, {}).reply(None, "/approvals").text)
        exchange.close()
        assert len(judge.requests) == 1
    collector.start()
    try:
        cluster.run("forward", "--otlp", collector.url, "--data-dir", tmp_path / "forwarder", "--arguments", "--once")
        assert [each["session"] for each in eventually(collector.records)] == ["stays"]
    finally:
        collector.stop()
    cluster.run("export", tmp_path / "archive")
    assert not files_with(MARKER, *(tmp_path / name for name in ("index", "archive", "forwarder", "a")))
    for topic in (connection.decisions, connection.reply_topic("ours")):
        assert [record.key for record in cluster.records(topic)] == [b"stays"]
    assert MARKER not in str(cluster.records(connection.changelog("sessions")))
    assert cluster.audit().counts == {"verified": 1, "erased": 4}
    assert cluster.run("audit", "--archive", tmp_path / "archive", "--json").lines[-1]["ok"]
    assert cluster.run("trim", "--archive", tmp_path / "archive", "--json").lines[0]["deleted"] == 4
