import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import jsonschema
import pytest
from typer.testing import CliRunner

from stoplog import AsyncClient
from stoplog.cli.app import app_for
from stoplog.client.gateway import Gateway
from stoplog.client.reporter import Call, Reporter
from stoplog.gateway.api.every import ROUTES
from stoplog.gateway.roles import Role
from stoplog.gateway.tokens import add_token, hash_of
from stoplog.history.log.source import TopicSource
from stoplog.history.removal.trimming import proof_of
from stoplog.rules.registry import KINDS
from tests.commands import call, eventually, stoplog
from tests.gateway.serving import Api, serving


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204 if len(self.server.bodies) > 1 else 500)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def api(live):
    file = live.folder / "tokens.jsonl"
    tokens = {role.value: add_token(file, role.value, [role], {}) for role in Role}
    tokens["prompting"] = add_token(file, "runtime", [Role.RUNTIME], {}, own_prompt=True)
    bound = ["--role", "runtime", "--own-prompt", "--user", "u1", "--workspace", "w1", "--tokens", file]
    tokens["bound"] = stoplog("token", "bound", *bound).out.strip()
    assert tokens["bound"] not in file.read_text()
    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        receiver.bodies = []
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        with serving(live, "--tokens", file, "--webhook", f"http://127.0.0.1:{receiver.server_port}/") as url:
            made = Api(url, tokens)
            made.told, made.file = receiver.bodies, file
            yield made
        receiver.shutdown()


def test_openapi_describes_every_route_and_a_real_decision(api):
    described = httpx.get(
        f"{api.url}/openapi.json", headers={"Authorization": f"Bearer {api.tokens['runtime']}"}
    ).json()
    listed = {(method.upper(), path) for path, methods in described["paths"].items() for method in methods}
    assert listed == {(route.method, route.path) for route in ROUTES}
    schema = described["paths"]["/api/v2/check"]["post"]["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(api("runtime", "/check", call("schema")), schema | {"components": described["components"]})


def test_a_held_call_is_announced_approved_and_awaited(api):
    asked = api("runtime", "/check", call("flow", "deploy", id="e1", note="<!channel>"))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(api, "runtime", "/wait", {"decision": asked})
        told = eventually(lambda: [body for body in api.told[1:] if body.get("session") == "runtime:flow"])
        assert "&lt;!channel&gt;" in told[0]["text"]
        assert told[0]["link"] == f"{api.url}/#held?session=runtime%3Aflow&ask=e1"
        answer = {"session": "runtime:flow", "ask": "e1", "approved": True}
        api("approver", "/approvals", answer | {"digest": "stale"}, 409)
        api("approver", "/approvals", answer | {"session": "flow"}, 404)
        assert api("approver", "/approvals", answer | {"digest": told[0]["digest"]})["verdict"] == "allow"
        assert waiting.result()["verdict"] == "allow"


def test_a_token_reaches_only_its_own_sessions_and_unsigned_asks(api):
    asked = api("runtime", "/check", call("mine", "deploy", id="e1"))
    grant = {"type": "approval", "session": asked["session"], "ask": "e1", "approved": True}
    assert "unknown" in api("bound", "/check", grant)["reason"]
    api("bound", "/wait", {"decision": asked, "timeout": 0}, 403)
    assert api("prompting", "/check", grant)["verdict"] == "allow"
    assert api("runtime", "/check", call("mine", "wire", id="e2"))["signed"]
    assert api("prompting", "/check", grant | {"ask": "e2"})["verdict"] == "deny"
    api("prompting", "/check", grant | {"ask": "e2", "signature": "x"}, 403)


def test_bindings_override_the_event_and_spend_adds_up(api):
    usage = {"type": "usage", "session": "s", "user": "other", "workspace": "other", "call": "c", "model": "gpt-4o"}
    for tokens in (1_000_000, 2_000_000):
        api("bound", "/check", usage | {"input_tokens": tokens})

    def spenders():
        return {budget["rule"]: budget["accounts"] for budget in api("admin", "/spend")["budgets"]}

    eventually(lambda: [(each["who"], each["spent"]) for each in spenders()["cost_budget"][:1]] == [("bound:s", 5.0)])
    assert [(each["workspace"], each["who"], each["spent"]) for each in spenders()["daily"][:1]] == [("w1", "u1", 5.0)]


def test_bad_requests_are_named(api):
    assert api("runtime", "/check", {"session": "s", "type": "nonsense"})["verdict"] == "deny"
    assert api("runtime", "/check", "{broken", 400)["error"]["code"] == "invalid_request"
    assert "limit" in api("admin", "/decisions", status=400, limit="many")["error"]["message"]
    assert api("admin", "/decisions", text="' or 1=1 --")["decisions"] == []


def test_policies_are_checked_and_applied(api):
    assert "detect_loop" in api("admin", "/policies", "rules: [{kind: detect_lop}]", 400)["error"]["message"]
    assert api("admin", "/policies/check", "rules: [{kind: detect_loop, scope: explicit}]")["warnings"]
    policy = api("admin", "/policies")["policy"]
    assert api("admin", "/policies", policy | {"session_ttl": "80d"})["changes"]["settings"] == ["session_ttl"]
    eventually(lambda: api("admin", "/policies")["history"][-1]["by"] == "admin")
    catalog = api("admin", "/policies/catalog")
    assert (
        len(catalog["kinds"]) == len(KINDS)
        and "Bash" in catalog["tools"]["shell"]
        and "request.tool" in catalog["signals"]
    )


def test_a_body_past_the_limit_is_refused_before_it_is_read(api):
    head = f"POST /api/v2/check HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {api.tokens['runtime']}\r\n"
    with socket.create_connection(("127.0.0.1", httpx.URL(api.url).port), 30) as connection:
        connection.sendall(f"{head}Content-Length: 5000000\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_deleting_a_tokens_line_revokes_it(api):
    before = api.file.read_text()
    api.tokens["brief"] = add_token(api.file, "brief", [Role.ADMIN], {})
    assert api("brief", "/status")["roles"] == ["admin"]
    api.file.write_text(before)
    api("brief", "/status", status=401)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--host 0.0.0.0", "needs --tokens"),
        ("--issuer https://login.invalid --audience a", "--workspaces-claim CLAIM"),
        ("--issuer https://login.invalid --audience a --workspaces-claim w --all-workspaces", "exactly one"),
    ],
)
def test_settings_that_would_show_too_much_are_refused(live, options, words):
    assert words in str(CliRunner().invoke(app_for("serve"), ["serve", *options.split(), *live.options]).exception)


@pytest.mark.parametrize("stored", [{}, {"waits": True}])
def test_a_runtimes_token_refuses_and_withdraws_but_releases_nothing(api, stored):
    """The line is as the release before this one wrote it."""
    who = f"stored{len(stored)}"
    line = {"v": 1, "name": who, "roles": ["runtime"], "sha256": hash_of(who)} | stored
    api.file.write_text(api.file.read_text() + json.dumps(line) + "\n")
    api.tokens[who] = who
    asks = [api(who, "/check", call("own", "deploy", f"e{n}", n=n)) for n in range(3)]
    assert all(asked["needs_approver"] for asked in asks)
    grant = {"session": f"{who}:own", "ask": "e0", "approved": True}
    api(who, "/approvals", grant, 403)
    api(who, "/overrides/exempt", {"rule": "two", "all": True, "for": "1h", "reason": "x"}, 403)
    api(who, "/policies", "rules: []", 403)
    for more in ({}, {"recheck": True}, {"withdrawn": True}, {"remember": "session"}, {"approved": 1}, {"by": "pat"}):
        api(who, "/check", grant | {"type": "approval"} | more, 403)
    # A wait that claims to stand behind a granted ask has the call checked again, which waives nothing.
    assert api("approver", "/approvals", grant | {"ask": "e1"})["verdict"] == "allow"
    claim = asks[0] | {"recheck": True, "joins": "e1"}
    assert api(who, "/wait", {"decision": claim})["error"]["code"] == "superseded"
    assert api(who, "/check", call("own", "deploy", n=0))["verdict"] == "ask"
    assert api(who, "/check", grant | {"type": "approval", "approved": False})["resolves"] == "e0"
    withdrawal = grant | {"type": "approval", "ask": "e2", "approved": False, "withdrawn": True}
    assert api(who, "/check", withdrawal)["resolves"] == "e2"


def test_an_ask_that_its_runtime_could_not_grant_is_never_left_to_its_prompt(api):
    def verdict(who, tool):
        reporter = Reporter(Gateway(api.url, api.tokens[who], 60), {}, False, 0)
        return reporter.call(Call(f"prompt-{who}-{tool}", "1", tool, {})).verdict

    cases = [("prompting", "deploy"), ("runtime", "deploy"), ("prompting", "refund"), ("prompting", "wire")]
    assert [verdict(*case) for case in cases] == ["ask", "deny", "deny", "deny"]


def test_a_trim_needs_proof_of_a_copy_and_spares_open_asks(api, live):
    api("runtime", "/check", call("trimmed", "deploy"))
    log = TopicSource(live.connection)
    cuts = {number: (log.end("events", number), log.end("decisions", number)) for number in range(log.partitions)}
    proofs = {number: proof_of(log, number, cut) for number, cut in cuts.items()}
    for given, words in (({}, "does not prove"), (dict.fromkeys(cuts, "0"), "does not prove"), (proofs, "open ask")):
        assert words in api("admin", "/trim", {"cuts": cuts, "proofs": given}, 409)["error"]["message"]
    assert TopicSource(live.connection).extent.starts == log.extent.starts


def test_waits_at_a_client_that_gave_no_ask_share_one_thread(live):
    asker = live.client()
    asks = [asker.check(call(f"elsewhere-{number}", "deploy")) for number in range(60)]
    grants = [{"type": "approval", "session": ask.session, "ask": ask.event, "approved": True} for ask in asks]
    for grant in grants[:30]:
        asker.check(grant)

    async def waits():
        async with AsyncClient(live.connection.brokers, prefix=live.connection.prefix, timeout=60) as other:
            await other.check(call("warm"))
            before = threading.active_count()
            waiting = [asyncio.create_task(other.wait(ask, 60)) for ask in asks]
            await asyncio.sleep(0.05)
            assert threading.active_count() <= before + 1
            await asyncio.wait(waiting[:30])
            assert not any(task.done() for task in waiting[30:])
            for grant in grants[30:]:
                await other.check(grant)
            return [decision.verdict for decision in await asyncio.gather(*waiting)]

    assert asyncio.run(waits()) == ["allow"] * 60


def test_a_runtimes_token_cannot_backdate_and_a_denied_call_is_called_so(live, tmp_path):
    tokens = tmp_path / "tokens"
    token = stoplog("token", "bot", "--role", "runtime", "--tokens", tokens).out.strip()
    with serving(live, "--tokens", tokens, "--no-console") as url:

        def check(event):
            return httpx.post(f"{url}/api/v2/check", json=event, headers={"Authorization": f"Bearer {token}"}).json()

        check({"type": "usage", "session": "a", "user": "spender", "cost_usd": 50})
        decision = check(call("b", "act", "e1") | {"user": "spender", "time": "2020-01-01T00:00:00Z"})
    assert decision["verdict"] == "deny" and not decision["time"].startswith("2020")
    assert "was denied, and a denial cannot" in live.run("approvals", "approve", "bot:b", "e1", status=2).err


def test_the_webhook_tells_of_a_halt_and_of_a_budget_that_runs_out(api):
    api("admin", "/overrides/halt", {"agent": "rogue", "reason": "<!here>"})
    api("admin", "/overrides/top-up", {"rule": "daily", "amount": 50, "user": "heavy", "reason": "release"})
    eventually(lambda: api("admin", "/status")["halts"])
    for usd in (60, 19, 1, 1, 19, 1):
        api("runtime", "/check", {"type": "usage", "session": "heavy", "user": "heavy", "cost_usd": usd})
    eventually(lambda: any(body.get("percent") == 100 and body["who"] == "heavy" for body in api.told))
    assert [(body["percent"], body["spent"]) for body in api.told if body.get("who") == "heavy"] == [
        (80, 80),
        (100, 100),
    ]
    [halt] = [body["text"] for body in api.told if body["type"] == "halt"]
    assert halt.startswith("admin (proven) has halted agent rogue: &lt;!here&gt;")


def test_a_token_expires_is_listed_and_is_revoked_beside_a_damaged_line(api):
    api.file.write_text("{damaged\n" + api.file.read_text())
    api.tokens["old"] = add_token(api.file, "old", [Role.ADMIN], {}, expires=1)
    made = stoplog("token", "week", "--role", "auditor", "--workspace", "w1", "--expires", "7d", "--tokens", api.file)
    api.tokens["week"] = made.out.strip()
    assert "expired" in api("old", "/status", status=401)["error"]["message"]
    assert api("week", "/status")["workspaces"] == ["w1"]
    listed = stoplog("tokens", "list", "--tokens", api.file, "--json")
    assert [each["expired"] for each in listed.lines[-2:]] == [True, False] and "token 1" in listed.err
    assert "`week`" in stoplog("tokens", "revoke", "weak", "--tokens", api.file, status=2).err
    stoplog("tokens", "revoke", listed.lines[-1]["id"], "--tokens", api.file)
    api("week", "/status", status=401)
    assert api("admin", "/status")["name"] == "admin" and api.file.read_text().startswith("{damaged")
