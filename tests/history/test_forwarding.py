import json
import os
import random
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse

from stoplog.history.forwarding import otlp
from stoplog.host import children
from stoplog.records.decisions import Decision
from stoplog.records.log import Record
from stoplog.rules.context import Subject
from tests.commands import STOPLOG, call, eventually
from tests.history.collecting import Collector
from tests.stories import SESSION_RULES, random_events

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
HASTY = {"OTEL_EXPORTER_OTLP_TIMEOUT": "2"}


@pytest.fixture
def collector(tmp_path):
    running = Collector(tmp_path)
    running.start()
    yield running
    running.stop()


def test_every_decision_arrives_through_a_restart_and_an_outage(cluster, collector, tmp_path):
    cluster.apply(*SESSION_RULES)
    cluster.worker("--partitions", 2)
    events, digests = list(random_events(random.Random(2), 1_500, sessions=9)), set()
    command = ["forward", "--otlp", collector.url, "--data-dir", str(tmp_path / "state"), "--arguments"]

    def send(some):
        digests.update(filter(None, (json.loads(each).get("digest") for each in cluster.send(some))))

    def has_all():
        return {each.get("digest") for each in collector.records()} >= digests

    def start():
        return children.start([*STOPLOG, *command, *cluster.options], stderr=subprocess.PIPE, env=os.environ | HASTY)

    send([*events[:1_200], call("s", "deploy", "e1", token=SECRET) | {"user": "pat", "agent": SECRET}])
    forwarder = start()
    try:
        eventually(collector.records)
        children.stop(forwarder, 0)
        forwarder = start()
        eventually(has_all)
        collector.stop()
        send(events[1_200:])
        assert b"collector did not take" in forwarder.stderr.readline()
        cluster.run("export", tmp_path / "archive")
        cuts = cluster.run("trim", "--archive", tmp_path / "archive", "--dry-run", "--json").lines
        assert sum(cut["left"] for cut in cuts) >= 300
        collector.start()
        eventually(has_all)
    finally:
        children.stop(forwarder, 10)
    [held] = {json.dumps(each) for each in collector.records() if each.get("session") == "s"}
    wanted = {"verdict": "ask", "tool": "deploy", "user": "pat", "rules": ["require_approval_for_tools"]}
    assert json.loads(held).items() >= wanted.items() and "token" in held and SECRET not in collector.file.read_text()

    # A lost store is filled again, so the next event is known to be that user's, and nothing else is sent.
    cluster.run(*command, "--once")
    shutil.rmtree(tmp_path / "state")
    send([call("s", "read", "e2", path="private"), call("erased", id="e1")])
    cluster.run("erase", "--session", "erased", "--yes")
    assert cluster.run(*command[:-1], "--once", "--json").lines == [{"sent": 1}]
    last = eventually(lambda: [each for each in collector.records() if each.get("tool") == "read"])
    assert last[0]["user"] == "pat" and not {"args", "reason"} & last[0].keys()


def test_a_forwarder_holds_a_trim_back_and_names_what_is_wrong(cluster, tmp_path):
    cluster.apply()
    cluster.worker("--partitions", 1)
    cluster.send([call("s", id="e1")])
    forward = "forward", "--once", "--data-dir", tmp_path / "state", "--otlp"
    assert "such as http" in cluster.run(*forward, "localhost:4318", status=2).err
    assert "did not take" in cluster.run(*forward, Collector(tmp_path).url, status=3, env=HASTY).err
    cluster.run("export", tmp_path / "archive")
    trim = "trim", "--archive", tmp_path / "archive"
    assert "the forwarder `otlp` has yet to send" in cluster.run(*trim).out
    assert "Deleted 1 event" in cluster.run(*trim, "--ignore-forwarder", "otlp").out


class Picky(BaseHTTPRequestHandler):
    """Answers as `server.reply` says, given the number of records."""

    def do_POST(self):
        request = ExportLogsServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
        status, headers, body = self.server.reply(len(request.resource_logs[0].scope_logs[0].log_records))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def outcome_of_sending(count, reply):
    with HTTPServer(("127.0.0.1", 0), Picky) as server:
        server.reply = reply
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        sender = otlp.Collector(f"http://127.0.0.1:{server.server_port}", False)
        for offset in range(count):
            sender.add({}, Record(0, offset, 1, b"s", [], b""), Decision(v=1, verdict="allow"), Subject())
        failure = sender.send(count)
        server.shutdown()
        return failure


REJECTED = ExportLogsServiceResponse(partial_success={"rejected_log_records": 1, "error_message": "over quota"})


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((302, {"Location": "/login"}, b""), "redirects to /login"),
        ((200, {"Content-Type": "text/html"}, b"<html>Sign in</html>"), "not OTLP"),
        ((200, {}, REJECTED.SerializeToString()), "rejected 1 of 3 (over quota)"),
        ((200, {"Content-Type": "application/json"}, b'{"partialSuccess": {"rejectedLogRecords": "2"}}'), "rejected 2"),
        ((413, {}, b""), "even one record"),
    ],
)
def test_what_a_collector_has_not_taken_is_not_sent(reply, words):
    assert words in outcome_of_sending(3, lambda count: reply)


def test_a_batch_that_is_too_large_is_split():
    taken = []
    assert outcome_of_sending(7, lambda count: (413 if count > 2 else taken.append(count) or 200, {}, b"")) is None
    assert taken == [1, 2, 2, 2]
