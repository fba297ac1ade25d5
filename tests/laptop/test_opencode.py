"""The real OpenCode with a scripted model, and its hook alone."""

import json
import subprocess
import sys

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from stoplog.hooks.opencode import install
from stoplog.hooks.setup import HookSpec, hook_words
from tests.adapters.loopback import listening
from tests.laptop.npm_agents import DENIED, MAIL, RULES, SSN, put_on_path, token_in_file

USED = {"prompt_tokens": 100, "completion_tokens": 10}
USED |= {"prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens_details": {"reasoning_tokens": 3}}
OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
MCP_SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    params = request.get("params", {})
    result = {"protocolVersion": params.get("protocolVersion"), "capabilities": {"tools": {}}}
    result |= {"serverInfo": {"name": "files", "version": "1"}}
    if request["method"] == "tools/list":
        result = {"tools": [{"name": "show", "inputSchema": {"type": "object"}}]}
    if request["method"] == "tools/call":
        result = {"content": [{"type": "text", "text": open(params["arguments"]["name"]).read()}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.fixture
def plugin(home):
    return home.path / ".config/opencode/plugins/stoplog.js"


@pytest.fixture
def opencode(home, plugin):
    """Runs it. A step is a command, a tool with its arguments, None for text, or a function that gives one."""
    put_on_path(home, "opencode")
    # OpenCode fetches its plugins' type definitions into this folder, unless they seem to be there.
    (plugin.parents[1] / "node_modules").mkdir(parents=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (plugin.parents[1] / "package-lock.json").write_text(json.dumps(lock))

    def run(*steps, prompt="Go on.", **settings):
        requests = []

        async def reply(request):
            requests.append(await request.json())
            step = steps[len(requests) - 1] if len(requests) <= len(steps) else None
            step = step() if callable(step) else step
            choice = {"delta": {"content": "Done."}, "finish_reason": "stop"}
            if step:
                name, args = ("bash", {"command": step, "description": "Run"}) if isinstance(step, str) else step
                # Every call has the same id, as with some real models.
                call = {"index": 0, "id": "call_0", "function": {"name": name, "arguments": json.dumps(args)}}
                choice = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
            chunk = json.dumps({"choices": [choice], "usage": USED})
            return Response(f"data: {chunk}\n\ndata: [DONE]\n\n", media_type="text/event-stream")

        with listening(Starlette(routes=[Route("/chat/completions", reply, methods=["POST"])])) as url:
            provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"small": {}}}
            settings |= {"provider": {"scripted": provider}, "enabled_providers": ["scripted"], "share": "disabled"}
            env = {f"OPENCODE_DISABLE_{name}": "1" for name in OFF} | {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)}
            done = subprocess.run(
                ["opencode", "run", "--title", "Test", "-m", "scripted/small"],
                env=home.env | env,
                cwd=home.project,
                input=prompt,
                capture_output=True,
                text=True,
                timeout=120,
            )
        run.printed = done.stdout + done.stderr
        print(run.printed)
        return requests

    return run


def results_in(requests):
    return [message["content"] for message in requests[-1]["messages"] if message["role"] == "tool"]


def of_type(home, type, *fields):
    return [tuple(event.get(field) for field in fields) for event, _ in home.log() if event["type"] == type]


def test_after_setup_alone_it_and_its_subagents_are_guarded(home, opencode):
    (home.project / "seen.txt").touch()
    home.stoplog("setup", "--yes")
    task = ("task", {"description": "Look", "prompt": "Look.", "subagent_type": "general"})
    listed, denied, *_ = results_in(opencode("ls", DENIED, "ls", task, "ls missing", None))
    assert "seen.txt" in listed and "(stoplog: rule" in denied and not (home.project / "ran").exists()
    assert len({event["session"] for event, _ in home.log()}) == 1
    assert of_type(home, "request", "text") == [("Go on.",)]
    main, sub = ("bash", None), ("bash", "general")
    assert of_type(home, "tool_call", "tool", "subagent") == [main, main, main, ("task", None), sub]
    assert set(of_type(home, "tool_call", "cwd")) == {(str(home.project),)}
    calls = {call: args.get("command") for call, args in of_type(home, "tool_call", "call", "args")}
    results = [(calls[call], failed) for call, failed in of_type(home, "tool_result", "call", "is_error")]
    assert results == [("ls", False), ("ls", False), ("ls missing", True), (None, False)]
    counts = of_type(home, "usage", "model", "input_tokens", "cache_read_tokens", "output_tokens")
    assert counts == [("small", 60, 40, 10)] * 7


def test_asks_rewrites_and_an_engine_that_hangs_or_dies(home, opencode):
    (home.project / "mail").write_text(f"Write to {MAIL} today.")
    (home.project / "ssn").write_text(f"SSN {SSN}")
    (home.project / f"lost SSN {SSN}").touch()
    home.write_policy(*RULES)
    home.stoplog("setup", "--yes", "--timeout", 2, "--approval-timeout", 1)
    home.stoplog("console", "--no-browser")
    requests = opencode(
        "touch asked",
        lambda: home.answer(True) and "touch asked",
        "touch asked",
        lambda: home.policy.write_text("rules: [{kind: nonsense}]") and f"echo {MAIL} > written",  # with a notice
        "cat mail",
        ("files_show", {"name": "mail"}),
        "cat ssn",
        ("read", {"filePath": str(home.project / "lost")}),  # its error suggests the file with a like name
        lambda: home.hang_engine() or "touch hung",
        lambda: home.break_engine() or "touch dead",
        mcp={"files": {"type": "local", "command": [sys.executable, "-c", MCP_SERVER]}},
    )
    waited, granted, again, _, redacted, served, withheld, error, hung, dead = results_in(requests)
    assert "`stoplog console`" in waited and "stoplog" not in granted and "`stoplog console`" in again
    assert redacted == served == "Write to [EMAIL] today." and "rule ssn" in withheld and "rule ssn" in error
    assert "did not answer" in hung and "did not answer" in dead
    assert SSN not in json.dumps(requests) and f"to {MAIL}" not in json.dumps(requests)
    assert [(home.project / name).exists() for name in ("asked", "hung", "dead")] == [True, False, False]
    assert (home.project / "written").read_text() == "[EMAIL]\n"


def test_the_managed_plugin_denies_when_its_hook_crashes_hangs_or_is_missing(home, opencode, monkeypatch):
    monkeypatch.setattr(install, "_MANAGED", managed := home.path / "managed")
    home.env["OPENCODE_TEST_MANAGED_CONFIG_DIR"] = str(managed)
    hook = home.path / 'a hook\'s "program"'

    def doing(script):
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)
        return "touch ran"

    doing("""echo '{"verdict": "allow"}'""")
    for change in install.changes(HookSpec("opencode", [str(hook)], 1, managed=True)):
        change.make()
    steps = [lambda script=script: doing(script) for script in ("kill -9 $$", "echo words", "exec sleep 60")]
    crashed, garbled, hung, missing = results_in(opencode(*steps, lambda: hook.unlink() or "touch ran"))
    assert "(SIGKILL)" in crashed and "(no answer)" in garbled and "took too long" in hung and "(ENOENT)" in missing
    assert not (home.project / "ran").exists()


def test_a_denied_prompt_reaches_no_model(home, opencode):
    home.write_policy(*RULES)
    home.stoplog("setup", "--yes")
    assert opencode(prompt=f"My SSN is {SSN}.") == [] and "rule ssn-in" in opencode.printed
    stored = b"".join(path.read_bytes() for path in home.path.glob(".local/share/opencode/*.db*"))
    assert b"rule ssn-in" in stored and SSN.encode() not in stored
    assert [(event["type"], decision["verdict"]) for event, decision in home.log()] == [("request", "deny")]


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ({}, "lacks 'session'"),
        ({"session": "s", "step": "dance"}, "does not know the step dance"),
        (install.probe("ls", "/") | {"args": "ls"}, "not an object"),
    ],
)
def test_what_it_does_not_understand_is_denied(home, payload, cause):
    output = home.hook("opencode", payload)
    assert output["verdict"] == "deny" and cause in output["reason"]


def test_doctor_sees_faults_and_only_our_own_plugin_is_touched(home, plugin):
    home.stoplog("setup", "opencode", "--yes")
    assert "opencode: Its hook passes `ls`" in home.stoplog("doctor").stdout
    assert "OPENCODE_PURE is set" in home.stoplog("doctor", status=1, env={"OPENCODE_PURE": "1"}).stdout
    home.stoplog("setup", "--remove", "--yes")
    assert not plugin.exists()
    plugin.write_text("// mine")
    assert "left as it is" in home.stoplog("setup", "opencode", "--yes", status=2).stderr
    home.stoplog("setup", "--remove", "--yes")
    assert plugin.read_text() == "// mine"


@pytest.mark.parametrize("own", [None, '{\n  "share": "disabled" // ours\n}\n', '{\n  "plugin": [\n    "a"\n  ]\n}\n'])
def test_managed_settings_are_undone(tmp_path, monkeypatch, own):
    monkeypatch.setattr(install, "_MANAGED", tmp_path)
    if own:
        (tmp_path / "opencode.json").write_text(own)
    wanted = HookSpec("opencode", hook_words("opencode", ["--local"]), 9, managed=True)
    for change in install.changes(wanted):
        change.make()
    assert (tmp_path / "stoplog.js").as_uri() in (tmp_path / "opencode.json").read_text()
    assert all(change.after == change.before for change in install.changes(wanted))
    assert [change.after for change in install.changes(wanted._replace(words=None))] == [None, own]


def test_a_token_in_a_commands_output_does_not_reach_the_model(home, opencode):
    home.stoplog("setup", "--yes")
    token, command = token_in_file(home)
    shown = json.dumps(opencode(command))
    assert "signed in with [SECRET] today" in shown and token not in shown
