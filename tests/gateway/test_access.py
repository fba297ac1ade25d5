"""Every route and command, for each role and for another workspace, with tokens from a real OpenID provider."""

import time

import httpx
import jwt
import pytest
import typer.main
from typer.testing import CliRunner

from stoplog.cli.app import app_for
from stoplog.gateway import provider as providers
from stoplog.gateway.api.every import ROUTES
from stoplog.gateway.refusals import Refused
from stoplog.host import children
from stoplog.host.files import InputError
from stoplog.records.signatures import new_key_pair
from tests.commands import call, eventually, write_lines, write_policy
from tests.gateway.serving import Api, serving
from tests.provider import AUDIENCE, start_provider, token_of

HIDDEN = "ours-only"
ROLES = ("runtime", "approver", "admin", "auditor")
CLAIMS = {role: {"roles": [role], "teams": "*"} for role in ROLES} | {
    "nobody": {"teams": "*"},
    "stranger": {"roles": list(ROLES), "teams": ["theirs"]},
    "teamless": {"roles": list(ROLES)},
    **{name: {"roles": ["approver"], "teams": ["ours"]} for name in ("a1", "a2", "a3", "outsider")},
}
READERS, ANYONE, RAW = ("approver", "admin", "auditor"), (*ROLES, "nobody"), ("admin", "auditor")
SESSION, SCOPE = f"session-{HIDDEN}", {"workspace": "ours", "agent": "none", "reason": HIDDEN}
POLICY = "rules: [{kind: nonsense}]"

# Who is let in, what a token of another workspace gets, and a request about this one.
ROWS = {
    "POST /check": (["runtime"], 200, call(SESSION) | {"workspace": "ours"}),
    "POST /usage": (["runtime"], 200, {"events": [{"type": "usage", "session": SESSION, "workspace": "ours"}]}),
    "POST /wait": (["runtime"], 403, {"decision": {"v": 1, "verdict": "allow", "session": "runtime:s"}}),
    "GET /policy": (["runtime", "admin"], 200, {}),
    "GET /status": (ANYONE, 200, {}),
    "GET /decisions": (ANYONE, 200, {"workspace": "ours"}),
    "GET /decisions/counts": (ANYONE, 200, {"by": "user"}),
    "GET /session": (ANYONE, 404, {"session": SESSION}),
    "GET /explain": (ANYONE, 404, {"session": SESSION, "event": "e1"}),
    "GET /explain/test": (ANYONE, 404, {"session": SESSION, "event": "e1"}),
    "GET /overview": (READERS, 200, {}),
    "POST /approvals/change": (["approver"], 404, {"session": SESSION, "ask": "e1", "args": {}}),
    "GET /approvals": (READERS, 200, {}),
    "POST /approvals": (["approver"], 404, {"session": SESSION, "ask": "e1", "approved": True, "digest": "stale"}),
    "GET /spend": (READERS, 200, {}),
    "GET /overrides": (READERS, 200, {"all": True}),
    "GET /overrides/matches": (READERS, 200, {"workspace": "ours"}),
    "POST /overrides/halt": (["admin"], 403, SCOPE),
    "POST /overrides/exempt": (["admin"], 403, SCOPE | {"rule": "ask", "for": "1h"}),
    "POST /overrides/top-up": (["admin"], 403, SCOPE | {"rule": "daily", "amount": 1}),
    "POST /overrides/lift": (["admin"], 400, {"id": "halt-1"}),
    "POST /overrides/allow": (["admin"], 404, {"session": SESSION, "event": "e2"}),
    "GET /policies": (READERS, 200, {}),
    "GET /policies/history": (RAW, 403, {}),
    "GET /policies/diff": (READERS, 403, {"offset": 0}),
    "GET /policies/catalog": (READERS, 200, {}),
    "POST /policies/check": (["admin"], 400, POLICY),
    "POST /policies": (["admin"], 403, POLICY),
    "GET /trials": (RAW, 403, {}),
    "POST /trials": (["admin"], 403, POLICY),
    "GET /trials/changes": (RAW, 403, {"id": "shadow/none"}),
    "GET /trials/context": (RAW, 403, {"session": SESSION, "event": "e1"}),
    "POST /trials/apply": (["admin"], 403, {"id": "shadow/none", "digest": "none"}),
    "GET /topics": (RAW, 403, {}),
    "GET /records": (RAW, 403, {"topic": "events", "partition": 0, "start": 0, "end": 9}),
    "POST /replies": (["admin"], 403, {"name": "mine"}),
    "GET /erasures/sessions": (["admin"], 403, {"session": SESSION}),
    "POST /erasures": (["admin"], 403, {"sessions": []}),
    "POST /trim": (["admin"], 403, {"cuts": {"0": [0, 0]}}),
    "GET /forwarders": (RAW, 403, {}),
    "POST /forwarders": (RAW, 403, {"name": "siem", "positions": {"0": [0, 0], "1": [0, 0]}}),
}
# Who may run it, whether a token of another workspace may, and its arguments.
_SCOPE = "--workspace ours --agent none --reason drill"
COMMANDS = {
    "log": (ANYONE, True, ""),
    "status": (READERS, True, ""),
    "explain": (READERS, False, SESSION),
    "send": (["runtime"], True, "events.jsonl"),
    "audit": (RAW, False, ""),
    "export": (RAW, False, "archive"),
    "diff": (RAW, False, "--policy policy.json"),
    "replay": (RAW, False, "--policy policy.json"),
    "policy apply": (["admin"], False, "policy.json --dry-run"),
    "policy history": (RAW, False, ""),
    "policy suggest": (RAW, False, ""),
    "approvals list": (READERS, True, ""),
    "approvals approve": (["approver"], False, f"{SESSION} e2"),
    "approvals refuse": (["approver"], False, f"{SESSION} e3"),
    "halt": (["admin"], False, _SCOPE),
    "exempt": (["admin"], False, f"ask --for 1h {_SCOPE}"),
    "top-up": (["admin"], False, f"daily 1 {_SCOPE}"),
    "allow": (["admin"], False, f"{SESSION} e3"),
    "overrides list": (READERS, True, "--all"),
    "overrides lift": (["admin"], False, "halt-2"),
    "replies create": (["admin"], False, "mine"),
    "forward": (RAW, False, "--otlp http://stoplog.invalid --once --since 2999-01-01 --data-dir ."),
    "trim": (["admin"], False, "--archive archive --until 2000-01-01"),
    "erase": (["admin"], False, "--session runtime:sent --yes"),
}
RUNTIMES_OWN = {"setup", "hook claude-code", "mcp"}  # they only send events, as `send` does


@pytest.fixture(scope="module")
def issuer():
    process, url = start_provider(CLAIMS)
    yield url
    children.stop(process, 0)


@pytest.fixture(scope="module")
def api(module_cluster, issuer):
    cluster, (gate, a1) = module_cluster, (new_key_pair(), new_key_pair())
    two = {"from": ["finance"], "quorum": 2, "not_requester": True}
    cluster.apply(
        {"name": "ask", "kind": "RequireApproval", "params": {"tools": ["deploy"]}},
        {"name": "two", "kind": "RequireApproval", "params": {"tools": ["refund"]}, "approval": two},
        {"name": "daily", "kind": "user_daily_cost_budget", "params": {"max_cost_usd": 50}},
        {
            "name": HIDDEN,
            "kind": "cost_budget",
            "params": {"max_cost_usd": 9},
            "scope": "workspace",
            "workspace": "ours",
        },
        groups={"finance": ["a1", "a2", "a3"]},
        approvers={"a1": a1[1]},
        gateways={"main": gate[1]},
    )
    cluster.worker("--partitions", 2)
    who = {"workspace": "ours", "user": f"user-{HIDDEN}"}
    held = [call(SESSION, "deploy", f"e{n}", note=HIDDEN, n=n) | who for n in (1, 2, 3)]
    cluster.send([*held, {"type": "usage", "id": "e4", "session": SESSION, "cost_usd": 1}])
    for name, (private, _) in {"gate": gate, "a1": a1}.items():
        (cluster.folder / name).write_bytes(private)
    options = (
        "--issuer",
        issuer,
        "--audience",
        AUDIENCE,
        "--workspaces-claim",
        "teams",
        "--key",
        cluster.folder / "gate",
    )
    with serving(cluster, *options) as url:
        made = Api(url, {name: token_of(issuer, name) for name in CLAIMS})
        for _ in range(2):
            made("admin", "/overrides/halt", SCOPE)
        made.cluster = cluster
        yield made


def test_every_route_and_every_command_that_takes_a_url_has_a_row():
    def commands(group, words=()):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from commands(command, (*words, name))
            elif {"--url", "--brokers"} & {option for each in command.params for option in each.opts}:
                yield " ".join((*words, name))

    assert {f"{route.method} {route.path.removeprefix('/api/v2')}" for route in ROUTES} == ROWS.keys()
    servers = {"worker", "serve", "shadow", "restore"}  # which need Kafka itself
    assert set(commands(typer.main.get_command(app_for("")))) == COMMANDS.keys() | RUNTIMES_OWN | servers


@pytest.mark.parametrize("route", ROWS)
def test_a_route_lets_in_its_roles_and_shows_no_other_workspace(api, route):
    (allowed, for_stranger, sample), (method, path) = ROWS[route], route.split()

    def reply(who):
        return api.reply(who, path, sample) if method == "POST" else api.reply(who, path, **sample)

    theirs = reply("stranger")
    assert theirs.status_code == for_stranger and HIDDEN not in theirs.text.replace(SESSION, ""), theirs.text
    assert HIDDEN not in reply("teamless").text.replace(SESSION, "")
    assert reply(None).status_code == 401
    for who in ANYONE:
        found = reply(who)
        assert (found.status_code != 403) == (who in allowed) and found.status_code < 500, (who, found.text)
        assert who in READERS or path == "/policy" or HIDDEN not in found.text.replace(SESSION, "")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_works_through_the_gateway_for_its_roles(api, command, tmp_path, monkeypatch):
    allowed, for_stranger, arguments = COMMANDS[command]
    monkeypatch.chdir(tmp_path)
    write_policy(tmp_path / "policy.json")
    write_lines(tmp_path / "events.jsonl", [call("sent")])
    if command == "trim":
        api.cluster.run("export", tmp_path / "archive")
    for who in ("stranger", *sorted(ANYONE, key=allowed.__contains__)):  # the refused ones first
        words = [*command.split(), *arguments.split(), "--url", api.url]
        ran = CliRunner().invoke(app_for(words[0]), words, env={"STOPLOG_TOKEN": api.tokens[who]})
        if who in allowed or (who == "stranger" and for_stranger):
            assert ran.exit_code == 0, (who, ran.exception, ran.output)
            assert who in READERS or HIDDEN not in ran.output.replace(f"runtime:{SESSION}", "").replace(
                f"stranger:{SESSION}", ""
            )
        else:
            assert isinstance(ran.exception, InputError), (who, ran.exception, ran.output)


def test_the_workspaces_own_people_see_it_and_anyone_sees_their_own_sessions(api):
    for path in ("/approvals", "/decisions", "/spend", "/overrides", "/policies"):
        assert HIDDEN in api.reply("a1", path).text.replace(SESSION, ""), path
    api.cluster.send([call("mine", id="e1") | {"user": "nobody"}])
    api("runtime", "/check", call("mine"))
    eventually(lambda: [row["session"] for row in api("nobody", "/decisions")["decisions"]] == ["mine"])
    assert api("nobody", "/explain", session="mine", event="e1")["whole"]["event"]["tool"] == "fetch"
    assert eventually(lambda: api("runtime", "/decisions", text="mine")["decisions"])[0]["session"] == "runtime:mine"
    api("runtime", "/session", session="mine", status=404)


def test_a_refund_needs_two_people_whom_the_provider_knows(api):
    client = api.cluster.client()
    asked = client.check(call("bank", "refund", "e1", amount=500) | {"workspace": "ours", "user": "a3"})
    grant = {"session": "bank", "ask": "e1", "approved": True, "digest": asked.digest}
    assert [api(who, "/approvals", grant)["verdict"] for who in ("a3", "outsider", "a1", "a1")] == [
        "deny",
        "deny",
        "ask",
        "ask",
    ]
    api("a1", "/approvals", grant | {"by": "a2"}, 403)
    by_key = api.cluster.run("approvals", "approve", "bank", "e1", "--key", api.cluster.folder / "a1", status=1)
    assert "Approved so far by a1." in by_key.out
    assert "signed" in api.cluster.run("approvals", "approve", "bank", "e1", "--by", "a2", status=1).out
    assert api("a2", "/approvals", grant)["granted_by"] == ["a1", "a2"]
    assert client.wait(asked, 60).verdict == "allow"
    assert "approved by a2 (proven)" in api("a1", "/approvals", grant, 404)["error"]["message"]


def test_an_expired_unsigned_forged_or_misaddressed_token_gets_401(api, issuer):
    good = api.tokens["admin"]
    claims, name = jwt.decode(good, options={"verify_signature": False}), jwt.get_unverified_header(good)["kid"]
    wrong = {
        "unsigned": jwt.encode(claims, None, "none", {"kid": name}),
        "a shared secret": jwt.encode(claims, "s" * 32, "HS256", {"kid": name}),
        "another key": jwt.encode(claims, new_key_pair()[0], "EdDSA", {"kid": name}),
        "another audience": token_of(issuer, "admin", "https://other.example"),
        "no token": "a.b.c",
    }
    assert {why: Api(api.url, wrong).reply(why, "/status").status_code for why in wrong} == dict.fromkeys(wrong, 401)
    through_a_proxy = {"Authorization": f"Bearer {good}", "Sec-Fetch-Site": "cross-site"}
    assert httpx.get(f"{api.url}/api/v2/status", headers=through_a_proxy).status_code == 403


def test_a_provider_that_is_down_lets_nobody_in(monkeypatch):
    monkeypatch.setattr(providers, "KEYS_KEPT", 0.1)
    process, issuer = start_provider(CLAIMS)
    token, door = token_of(issuer, "admin"), providers.Provider(issuer, AUDIENCE, grants=["auditor=admin"])
    assert door.caller(token).roles == ("auditor",)
    children.stop(process, 0)
    time.sleep(0.2)
    for each in (door, providers.Provider(issuer, AUDIENCE)):
        with pytest.raises(Refused) as refusal:
            each.caller(token)
        assert refusal.value.status == 503
