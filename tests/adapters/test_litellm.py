"""The guardrail inside LiteLLM's real proxy, which `.ci/litellm` installs."""

import contextlib
import json
import os
import random
import socket
import subprocess
import uuid
from pathlib import Path
from types import SimpleNamespace

import httpx
import msgspec
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from stoplog.host import children
from tests.adapters.loopback import listening
from tests.adapters.runtimes import Recording
from tests.adapters.scripted_models import ScriptedModel
from tests.commands import eventually, stoplog, write_policy
from tests.detectors.plants import drawn
from tests.gateway.serving import serving
from tests.recorded import ROOT

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stoplog/test-litellm"
pytestmark = pytest.mark.skipif(not (HOME / "installed").exists(), reason="LiteLLM is missing: run .ci/litellm.")

EMAIL, SSN, KEY = "kim@example.net", "536-90-4399", "sk-" + uuid.uuid4().hex


def matching(pattern):
    return {"matchers": [{"tool": "*", "arg": "command", "pattern": pattern}]}


RULES = [
    {"kind": "BlockToolArgMatch", "params": matching("forbidden") | {"reason": "Try the other way."}},
    {"kind": "RequireApproval", "params": matching("risky")},
    {"name": "in", "kind": "BlockPII", "params": {"types": ["ssn"], "reason": "Not sent."}},
    {"name": "out", "kind": "BlockResponsePII", "params": {"types": ["ssn"], "reason": "Withheld."}},
    {"name": "mask-in", "kind": "BlockPII", "phases": ["request", "llm_request", "tool_call"]}
    | {"params": {"types": ["email"], "on_pii": "redact"}},
    {"name": "mask-out", "kind": "BlockResponsePII", "params": {"types": ["email"], "on_pii": "redact"}},
]
THRIFT = [
    {"kind": "RouteToModel", "scope": "workspace", "workspace": "routed", "params": {"model": "small"}},
    {"kind": "CapReasoning", "scope": "workspace", "workspace": "capped", "params": {"allowed_effort": "low"}},
]
MODELS = {"gpt": "openai/gpt-5", "small": "openai/gpt-5-mini", "claude": "anthropic/claude-opus-4-6"}
MODELS |= {"other": "custom_openai/other", "vectors": "openai/text-embedding-3-small"}


def start(folder, model_url, guardrails, port=0):
    models = [
        {"model_name": name, "litellm_params": {"model": model, "api_key": "none"}} for name, model in MODELS.items()
    ]
    for each in models:
        each["litellm_params"]["api_base"] = model_url + ("" if each["model_name"] == "claude" else "/v1")
    common = {"guardrail": "stoplog.adapters.litellm.Stoplog", "mode": ["pre_call", "post_call"]}
    common["only_when_named"] = True
    entries = [{"guardrail_name": name, "litellm_params": common | each} for name, each in guardrails.items()]
    config = {"model_list": models, "guardrails": entries, "general_settings": {"master_key": KEY}}
    (folder / "config.yaml").write_text(json.dumps(config | {"router_settings": {"num_retries": 0}}))
    local = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
    env = {"HOME": str(folder), "PATH": os.defpath, "PYTHONPATH": str(ROOT / "streams"), "LITELLM_MODE": "PRODUCTION"}
    env |= {f"LITELLM_LOCAL_{name}": "True" for name in local}
    env["STOPLOG_TOKEN"] = (folder / "token").read_text() if (folder / "token").exists() else ""
    command = [HOME / "venv/bin/litellm", "--config", "config.yaml", "--host", "127.0.0.1", "--port", port]
    with (folder / "log").open("w") as log:
        command = [*map(str, command), "--telemetry", "False"]
        return children.start(command, cwd=folder, env=env, stdout=log, stderr=subprocess.STDOUT)


@pytest.fixture(scope="module")
def proxy(module_cluster, tmp_path_factory):
    """It has a guardrail for each kind of engine, and a request names one. `seen` asks a `Guard` that keeps a log."""
    folder, live = tmp_path_factory.mktemp("litellm"), SimpleNamespace(guard=Recording(*RULES, *THRIFT))

    async def check(request):
        return Response(msgspec.json.encode(live.guard.check(await request.json())))

    async def model(request):
        return await live.model.respond(request)

    routes = [Route("/api/v2/check", check, methods=["POST"]), Route("/v1/{route:path}", model, methods=["POST"])]
    module_cluster.apply(*RULES)
    module_cluster.worker("--partitions", 1)
    (folder / "token").write_text(stoplog("token", "p", "--role", "runtime", "--tokens", folder / "tokens").out.strip())
    with contextlib.ExitStack() as stack:
        url = stack.enter_context(listening(Starlette(routes=routes)))
        gateway = stack.enter_context(serving(module_cluster, "--tokens", folder / "tokens", "--no-console"))
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        connection = module_cluster.connection
        guardrails = {name: {"url": url, "workspace": name} for name in ("routed", "capped")} | {
            "seen": {"url": url},
            "file": {"policy": str(write_policy(folder / "policy.json", *RULES))},
            "kafka": {"brokers": connection.brokers, "prefix": connection.prefix, "timeout": 60},
            "gateway": {"url": gateway, "token": "os.environ/STOPLOG_TOKEN", "timeout": 60},
            "no token": {"url": gateway},
            "down": {"url": f"http://127.0.0.1:{closed.getsockname()[1]}"},
        }
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        process = start(folder, url, guardrails, port)
        stack.callback(children.stop, process, 5)
        headers = {"authorization": f"Bearer {KEY}"}
        live.http = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=90))

        def is_up():
            assert process.poll() is None, (folder / "log").read_text()
            with contextlib.suppress(httpx.TransportError):
                return live.http.get("/health/liveliness").is_success

        eventually(is_up, 180)
        yield live


@pytest.fixture
def ask(proxy):
    def asking(way=("chat/completions", "gpt", False), text="Hi.", guardrail="seen", script=None, headers=None, **more):
        (route, model, stream), proxy.model = way, ScriptedModel(**script or {})
        proxy.guard.log.clear()
        messages = [{"role": "user", "content": text}]
        body = {"input": text} if route in ("responses", "embeddings") else {"messages": messages, "max_tokens": 50}
        body |= {"model": model, "guardrails": [guardrail]} | ({"stream": True} if stream else {}) | more
        answer = proxy.http.post(f"/v1/{route}", json=body, headers=headers)
        answer.sent, answer.events = proxy.model.requests, [event for event, _ in proxy.guard.log]
        answer.usage = [event for event in answer.events if event["type"] == "usage"]
        assert [decision["error"] for _, decision in proxy.guard.log if "error" in decision] == []
        answer.is_refused = answer.status_code == 400 or answer.text.startswith("event: response.failed")
        answer.shown = said(answer) if answer.is_success else answer.text
        return answer

    return asking


def said(answer):
    """All the text and arguments in an answer, with a stream's pieces joined."""
    found = []

    def collect(part):
        names = ("content", "text", "delta", "arguments", "partial_json", "command", "message")
        found.extend(part[name] for name in names if isinstance(part.get(name), str))
        return part

    for line in answer.text.splitlines():
        if line.startswith(("{", "data: {")):
            json.loads(line.removeprefix("data: "), object_hook=collect)
    return "".join(found)


# With the last three, LiteLLM translates between the caller's format and the model's.
PAIRS = [("chat/completions", "gpt"), ("messages", "claude"), ("responses", "gpt")]
PAIRS += [("chat/completions", "claude"), ("messages", "other"), ("responses", "other")]
WAYS = [(route, model, stream) for route, model in PAIRS for stream in (False, True)]
every_way = pytest.mark.parametrize("way", WAYS, ids=lambda way: "-".join(map(str, way)))


@every_way
def test_each_step_is_reported_with_its_usage(ask, way):
    answer = ask(way, script={"command": "ls"})
    assert answer.is_success and "Hello." in answer.shown and "ls" in answer.shown, answer.text
    assert [each["type"] for each in answer.events] == ["request", "llm_request", "usage", "llm_response", "tool_call"]
    _, asked, usage, spoken, call = answer.events
    assert (asked["model"], asked["messages"]) == (way[1], [{"role": "user", "content": "Hi."}])
    assert (spoken["text"], call["tool"], call["args"]) == ("Hello.", "act", {"command": "ls"})
    counts = [usage.get(f"{name}_tokens") for name in ("input", "output", "cache_read", "cache_write")]
    assert counts == [500, 10, 300, 200] and "unpriced" not in usage
    assert usage.get("cache_write_1h_tokens") == (150 if way[1] == "claude" else None)
    assert (usage["model"], usage["call"]) == (MODELS[way[1]].partition("/")[2], asked["call"])


@pytest.mark.parametrize("way", WAYS[:8], ids=lambda way: "-".join(map(str, way)))
def test_a_tier_and_an_advisor_are_reported(ask, way):
    used = [(each["output_tokens"], each.get("tier")) for each in ask(way, script={"is_premium": True}).usage]
    if way == ("chat/completions", "claude", True):  # LiteLLM passes on only the sum
        assert used == [(80, "fast")]
    else:
        assert used == ([(70, None), (10, "fast")] if way[1] == "claude" else [(10, "priority")])


@every_way
def test_a_request_is_stopped_or_redacted(ask, way):
    stopped, redacted = ask(way, f"Mine is {SSN}."), ask(way, f"Write to {EMAIL}.")
    assert (stopped.status_code, stopped.sent) == (400, []) and "Not sent." in stopped.text
    assert redacted.is_success and "Write to " in str(redacted.sent) and EMAIL not in str(redacted.sent)


@every_way
@pytest.mark.parametrize(
    ("script", "reason"), [({"text": f"It is {SSN}."}, "Withheld."), ({"command": "forbidden"}, "Try the other way.")]
)
def test_a_denied_answer_is_withheld_and_still_paid_for(ask, way, script, reason):
    answer = ask(way, script=script)
    assert answer.is_refused and reason in answer.text and "It i" not in answer.text, answer.text
    assert [usage["output_tokens"] for usage in answer.usage] == [10]


@every_way
def test_an_answer_and_its_tool_calls_are_redacted(ask, way):
    answer = ask(way, script={"text": f"Write to {EMAIL}.", "command": f"mail {EMAIL}"})
    assert EMAIL not in answer.shown + answer.text
    if way[0] == "responses" and way[2]:
        assert answer.is_refused and "cannot apply" in answer.text
    else:
        assert answer.is_success and "Write to " in answer.shown and "mail " in answer.shown


@pytest.mark.parametrize("way", [WAYS[0], WAYS[1], WAYS[4]], ids=str)
def test_an_answer_with_no_usage_is_unpriced(ask, way):
    answer = ask(way, script={"counts": False})
    assert answer.is_success and [(each.get("unpriced"), each.get("input_tokens")) for each in answer.usage] == [
        (True, None)
    ]


@pytest.mark.parametrize("way", WAYS[:6], ids=str)
def test_a_request_is_routed(ask, way):
    answer = ask(way, guardrail="routed")
    assert [each["model"] for each in answer.sent + answer.usage] == ["gpt-5-mini"] * 2, answer.text


@pytest.mark.parametrize(
    ("way", "key", "asked", "sent"),
    [
        (WAYS[0], "reasoning_effort", "high", "low"),
        (WAYS[1], "reasoning_effort", "minimal", "minimal"),
        (WAYS[2], "output_config", {"effort": "high"}, {"effort": "low"}),
        (WAYS[4], "reasoning", {"effort": "high", "summary": "auto"}, {"effort": "low", "summary": "auto"}),
    ],
)
def test_reasoning_is_capped(ask, way, key, asked, sent):
    assert [each[key] for each in ask(way, guardrail="capped", **{key: asked}).sent] == [sent]


def test_a_tools_result_is_redacted_in_place(ask):
    use = {"type": "tool_use", "id": "t1", "name": "act", "input": {"name": EMAIL}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": f"Found {EMAIL}"}]}
    turns = [("user", "Go."), ("assistant", [use]), ("user", [result])]
    answer = ask(WAYS[2], system="Be brief.", messages=[{"role": role, "content": each} for role, each in turns])
    assert [each["role"] for each in answer.events[0]["messages"]] == ["system", "user", "assistant", "tool"]
    assert answer.sent[0]["messages"][2]["content"][0]["content"][0]["text"].startswith("Found ")
    assert EMAIL not in str(answer.sent)


def test_embeddings_are_judged_and_counted(ask):
    answer = ask(("embeddings", "vectors", False), [f"About {EMAIL}"])
    assert answer.is_success and EMAIL not in str(answer.sent) and answer.usage[0]["input_tokens"] == 5


def test_a_caller_names_its_session_but_not_its_calls(ask):
    headers = {"x-litellm-session-id": "chat-7", "x-litellm-call-id": "same"}
    first, second = (ask(headers=headers).usage[0] for _ in range(2))
    assert first["session"] == second["session"] == f"{first['api_key']}:chat-7" and first["call"] != second["call"]
    assert KEY[3:12] not in str(first) and ask().usage[0]["session"] != ask().usage[0]["session"]


@pytest.mark.parametrize(
    ("way", "more", "words"),
    [
        (WAYS[0], {"extra_body": {"model": "gpt-5-pro"}}, "`model` inside `extra_body`"),
        (("images/generations", "gpt", False), {"prompt": "A cat."}, "cannot judge a call of the kind"),
    ],
)
def test_what_cannot_be_judged_is_refused(ask, way, more, words):
    answer = ask(way, **more)
    assert (answer.status_code, answer.sent) == (400, []) and words in answer.text


@pytest.mark.parametrize("guardrail", ["file", "kafka", "gateway"])
def test_each_engine_decides(ask, guardrail):
    assert ask(guardrail=guardrail).shown == "Hello."
    assert "Withheld." in ask(WAYS[1], guardrail=guardrail, script={"text": f"It is {SSN}."}).text


def test_an_ask_with_no_approver_is_denied(ask):
    answer = ask(guardrail="file", script={"command": "risky"})
    assert answer.status_code == 400 and "approval" in answer.text


@pytest.mark.parametrize("guardrail", ["down", "no token"])
def test_with_no_verdict_the_model_is_not_called(ask, guardrail):
    answer = ask(guardrail=guardrail)
    assert (answer.status_code, answer.sent) == (400, []) and "stoplog gave no verdict" in answer.text


@pytest.mark.parametrize(
    ("options", "words"), [({"usr": "kim"}, "Unknown option `usr`"), ({"only_when_named": False}, "default_on: true")]
)
def test_a_misspelt_or_missing_option_keeps_the_proxy_from_starting(tmp_path, options, words):
    process = start(tmp_path, "http://127.0.0.1:1", {"guard": {"policy": "policy.yaml"} | options})
    try:
        assert process.wait(120) != 0 and words in (tmp_path / "log").read_text()
    finally:
        children.stop(process, 5)


@pytest.mark.parametrize("guardrail", ["kafka", "gateway"])
def test_the_model_gets_a_token_that_the_log_does_not(ask, module_cluster, guardrail):
    token = "ghp_" + drawn(random.Random(guardrail), 36)
    assert token in json.dumps(ask(text=f"Mail {EMAIL} the token {token}", guardrail=guardrail).sent)
    topics = (module_cluster.connection.events, module_cluster.connection.decisions)
    stored = b"".join(record.value for topic in topics for record in module_cluster.records(topic))
    assert b"ghp_MASKED_github" in stored and token[4:].encode() not in stored
