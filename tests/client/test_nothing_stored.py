"""Secrets and cards in every field of every type of event, by each way in, are afterwards found nowhere."""

import json
import random
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import msgspec
import pytest

from stoplog import Client
from stoplog.records.events import NAME_FIELDS, AnyEvent
from tests.cluster import metric_lines
from tests.commands import call, eventually, stoplog, write_lines, write_policy
from tests.detectors.plants import plant, self_evident
from tests.gateway.serving import Api, private, serving
from tests.history.collecting import Collector
from tests.history.searching import files_with
from tests.recorded import ROOT
from tests.release.old_log import decided_by_the_release

CONTROL = "Zq7xKw3vJp9mRt"  # which is no secret, and so shows that the search can find things
RULES = [
    {"kind": "BlockSecrets", "mode": "shadow"},
    {"kind": "BlockResponsePII", "params": {"on_pii": "redact"}},
    {"kind": "require_approval_for_tools", "params": {"tools": ["*"]}},
    {"kind": "require", "params": {"that": "size(seen()) < 99"}},
]
MEMORY = {"seen": {"phases": ["tool_result"], "collect": "args.note"}}
MCP_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {"content": [{"type": "text", "text": json.dumps(asked["params"])}]}
    print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""
TYPESCRIPT = """
const { Client } = await import(process.argv[1]);
const client = new Client({ url: process.argv[2], token: process.argv[3], timeout: 60 });
for (const event of JSON.parse(process.argv[4])) console.log((await client.check(event)).seq);
"""


class Planter:
    def __init__(self):
        self.chance, self.secrets = random.Random(25), []

    def text(self, draw=plant):
        text, secret = draw(self.chance)
        self.secrets.append(secret)
        return text

    def events(self):
        for kind in AnyEvent.__args__:
            event = {"type": kind.type, "unknown": self.text()}
            for field in msgspec.structs.fields(kind):
                if (value := self._value(field.name, str(field.type))) is not None:
                    event[field.name] = value
            yield event

    def _value(self, name, shape):
        if name in NAME_FIELDS or name in ("provider", "region", "reasoning_effort", "tier", "gateway", "signature"):
            return f"n {self.text(self_evident)}"
        if name in ("args", "definition", "labels"):
            return {"name": "a", "note": self.text(self_evident), self.text(): f"{CONTROL} {self.text()}"}
        shapes = {
            "result": lambda: [self.text(), {"a": self.text()}],
            "messages": lambda: [{"role": "user", "content": self.text()}],
            "tools": lambda: [{"name": "a", "description": self.text()}],
            "context": lambda: [self.text()],
            "clean": lambda: [f"/a/{self.text(self_evident)}"],
            "disk": lambda: {f"/a/{self.text(self_evident)}": "file"},
            "approved": lambda: False,
        }
        return shapes[name]() if name in shapes else self.text() if name in ("text", "skill", "cwd", "reason") else None

    def found_in(self, text):
        return [secret for secret in self.secrets if secret in text]


def test_no_way_in_leaves_one_anywhere(cluster, broker, home, tmp_path):
    planter, posts, folder = Planter(), [], cluster.folder / "kept"

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    cluster.apply(*RULES, memory=MEMORY)
    worker, receiver = cluster.worker("--partitions", 1), HTTPServer(("127.0.0.1", 0), Receiver)
    Thread(target=receiver.serve_forever, daemon=True).start()
    with serving(
        cluster, "--index-dir", folder / "index", "--webhook", f"http://127.0.0.1:{receiver.server_port}"
    ) as url:
        token, kafka = private("runtime"), cluster.client()
        assert all(kafka.check(event).seq for event in planter.events())
        unsigned = lambda: [event | {"signature": None} for event in planter.events()]  # noqa: E731
        with Client(url=url, timeout=60) as http:
            assert all(http.check(event).seq for event in unsigned())
        lines = [*planter.events(), f"broken {planter.text(self_evident)}".encode()]
        cluster.run("send", write_lines(tmp_path / "events", lines))
        for event in unsigned():
            headers = ["-H", f"Authorization: Bearer {token}", "-H", "Content-Type: application/json"]
            curl = ["curl", "-sf", *headers, "--data-binary", json.dumps(event), f"{url}/api/v2/check"]
            assert json.loads(subprocess.check_output(curl))["seq"]
        if (package := ROOT / "clients/typescript/dist/index.js").exists() and shutil.which("node"):
            node = ["node", "--input-type=module", "-e", TYPESCRIPT, package, url, token, json.dumps(unsigned())]
            assert subprocess.check_output(node).split() == [b"1"] * len(AnyEvent.__args__)
        hook = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_use_id": "t"}
        for place in (["--url", url, "--token", token], cluster.options, ["--local"]):
            home.write_policy(*RULES, memory=MEMORY)
            payload = hook | {"tool_input": {"command": f"echo '{planter.text()}'"}, "cwd": str(home.project)}
            timeout = ["--approval-timeout", "0.1"]
            home.stoplog("hook", "claude-code", *place, *timeout, input=json.dumps(payload))
        asked = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "a", "arguments": {"a": planter.text()}},
        }
        proxy = ["mcp", *cluster.options, "--approval-timeout", "0.1", "--", sys.executable, "-c", MCP_SERVER]
        assert '"id"' in stoplog(*proxy, input=json.dumps(asked).encode() + b"\n").out
        cluster.run("halt", "--api-key", planter.text(self_evident), "--reason", planter.text())

        eventually(lambda: len(posts) >= 5)
        pages = [Api(url, {}).reply(None, path).text for path in ("/decisions", "/approvals", "/spend", "/overrides")]
    receiver.shutdown()
    collector = Collector(folder)
    collector.start()
    cluster.run("forward", "--otlp", collector.url, "--once", "--arguments", "--data-dir", folder / "forwarder")
    eventually(collector.records)
    collector.stop()
    cluster.run("export", folder / "archive")
    no_key = {"XDG_STATE_HOME": str(tmp_path / "elsewhere")}
    assert cluster.run("audit", "--summary", folder / "summary.html", "--json", env=no_key).lines[-1]["verified"] > 30
    cluster.run("diff", "--policy", write_policy(tmp_path / "none"), "--html", folder / "report.html")
    assert metric_lines(worker, "stoplog_unmasked_events_total") == ["stoplog_unmasked_events_total 0.0"]

    topics = list((broker.data_dir / "log").glob(f"{cluster.connection.prefix}*"))
    places = [*topics, worker.data_dir, folder, home.path]
    assert files_with(CONTROL, *topics) and files_with(CONTROL, folder / "archive") and len(planter.secrets) > 500
    assert files_with(planter.secrets, *places) == []
    assert planter.found_in("".join([*pages, *posts, worker.log.read_text()])) == []

    own = cluster.connection.producer()
    own.produce(cluster.connection.events, json.dumps(call("s", a=planter.text(self_evident))), "s")
    own.flush()
    eventually(lambda: metric_lines(worker, "stoplog_unmasked_events_total") == ["stoplog_unmasked_events_total 1.0"])


@pytest.mark.usefixtures("released")
def test_a_log_from_before_masking_shows_none(home, tmp_path):
    planter = Planter()
    events = list(planter.events())
    decided_by_the_release(home.engine, [({"rules": RULES, "memory": MEMORY}, events)])
    home.write_policy(*RULES, memory=MEMORY)
    shown = [home.stoplog(*words, "--local").stdout for words in (["log"], ["approvals", "list"], ["audit"])]
    rows = home.ask("console", "decisions")["decisions"]
    assert len(rows) == len(events) and planter.found_in(json.dumps(home.log(), ensure_ascii=False))
    for row in rows:
        shown += [home.stoplog("explain", row["session"], "--event", row["event"], "--local").stdout]
    home.stoplog("diff", "--local", "--policy", write_policy(tmp_path / "none"), "--html", tmp_path / "report")
    home.stoplog("audit", "--local", "--summary", tmp_path / "summary")
    shown += [json.dumps(home.ask("console", page), ensure_ascii=False) for page in ("decisions", "approvals", "spend")]
    shown += [(tmp_path / name).read_text() for name in ("report", "summary")]
    assert [(text[:200], found) for text in shown if (found := planter.found_in(text))] == []
    assert home.stoplog("log", "--local", "--json", "--text", events[0]["user"][-16:]).stdout == ""


def test_an_erased_name_is_only_where_the_check_lists_it(cluster):
    name, index = "Wq8erasedZk", cluster.folder / "index"
    budgets = [
        {"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 50}},
        {"kind": "MaxSpend", "params": {"window": "day", "limit": 7, "per": "workspace"}},
        {"kind": "require", "params": {"tools": ["pay"], "that": "paid() < 9", "action": "ask"}},
        {"kind": "require_approval_for_tools", "params": {"tools": ["ship"]}},
    ]
    cluster.apply(*budgets, memory={"paid": {"tools": ["pay"], "add": "1", "per": "user", "within": "day"}})
    worker, client = cluster.worker("--partitions", 2), cluster.client()
    with serving(cluster, "--index-dir", index) as url:
        api = Api(url, {})
        for session, user in (("b", "stays"), ("a", name)):
            client.check(call(session, "pay") | {"user": user})
            client.check({"type": "usage", "session": session, "cost_usd": 3})
        eventually(lambda: name in api.reply(None, "/spend").text)
        cluster.run("erase", "--user", name, "--yes")
        eventually(lambda: not files_with(name, *worker.data_dir.glob("**/*-[01].db"), index))
        assert [path for path in ("/spend", "/decisions", "/overrides") if name in api.reply(None, path).text] == []
        assert client.check({"type": "usage", "session": "b", "cost_usd": 1}).seq
        assert client.check(call("b")).hits[0].rule == "MaxSpend"
    client.check(call("c", "ship", "e1") | {"workspace": "w"})
    client.check({"type": "approval", "session": "c", "ask": "e1", "approved": True, "by": name})
    left = {line["what"]: line["count"] for line in cluster.run("erase", "--user", name, "--check", "--json").lines}
    assert left.items() >= {"answers to other people's calls": 1, "erased events, which no command shows": 1}.items()
    assert "Nothing is left" in cluster.run("erase", "--user", "Nobody4Zk", "--check").out
    assert cluster.audit().is_sound
