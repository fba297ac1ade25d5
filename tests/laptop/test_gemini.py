"""The real Gemini CLI with a scripted model, and its hook alone."""

import json
import os
import subprocess
import sys

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from stoplog.hooks import json_edits
from stoplog.hooks.gemini import install
from stoplog.hooks.setup import HookSpec, hook_words
from tests.adapters.loopback import listening
from tests.laptop.npm_agents import DENIED, MAIL, RULES, SSN, put_on_path, token_in_file

QUIET = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "tools": {"useRipgrep": False},
}
USED = {"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 7, "thoughtsTokenCount": 3}
COUNTS = ("input_tokens", "cache_read_tokens", "output_tokens")


@pytest.fixture
def settings(home):
    (home.path / ".gemini").mkdir()
    home.env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = str(home.path / "system/settings.json")
    return home.path / ".gemini/settings.json"


@pytest.fixture
def gemini(home, settings):
    """Runs it. A step is a command, a tool with its arguments, or a function that gives one. Gives each request."""
    put_on_path(home, "gemini")
    settings.write_text(json.dumps(QUIET))

    def run(*steps, prompt="Go on."):
        requests = []

        async def reply(request):
            requests.append(await request.json())
            part = {"text": "Done."}
            if len(requests) <= len(steps):
                step = steps[len(requests) - 1]
                step = step() if callable(step) else step
                name, args = ("run_shell_command", {"command": step}) if isinstance(step, str) else step
                part = {"functionCall": {"name": name, "args": args}}
            candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
            chunk = json.dumps({"candidates": [candidate], "usageMetadata": USED})
            return Response(f"data: {chunk}\n\n", media_type="text/event-stream")

        route = Route("/v1beta/models/{model}:streamGenerateContent", reply, methods=["POST"])
        with listening(Starlette(routes=[route])) as url:
            env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
            done = subprocess.run(
                ["gemini", "--yolo", "-m", "gemini-2.5-flash", "-p", prompt],
                env=home.env | env | {"GEMINI_CLI_NO_RELAUNCH": "true"},
                cwd=home.project,
                input="",
                capture_output=True,
                text=True,
                timeout=120,
            )
        print(done.stdout, done.stderr)
        run.printed = done.stdout + done.stderr
        return requests

    return run


def results_in(requests):
    parts = (part for each in requests[-1]["contents"] for part in each["parts"])
    return [json.dumps(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]


def of_type(events, type, *fields):
    return [tuple(event.get(field) for field in fields) for event in events if event["type"] == type]


def test_a_file_that_it_deletes_is_told_of_and_comes_back(home, gemini):
    home.stoplog("setup", "gemini", "--yes")
    (notes := home.project / "notes.md").write_text("mine\n")
    [result], told = results_in(gemini("rm notes.md")), "This call removed unsaved work in `notes.md`"
    assert not notes.exists() and told in result and told in gemini.printed
    home.stoplog("undo", "--yes")
    assert notes.read_text() == "mine\n"


def test_after_setup_alone_it_is_guarded_and_its_transcript_imports(home, gemini):
    (home.project / "seen.txt").touch()
    home.stoplog("setup", "--yes")
    subagent = ("invoke_agent", {"agent_name": "generalist", "prompt": "Look."})
    listed, denied, *_ = results_in(
        gemini("ls", DENIED, "ls missing", subagent, "ls -a", ("complete_task", {"result": {"response": "Seen."}}))
    )
    assert "seen.txt" in listed and "(stoplog: rule" in denied and not (home.project / "ran").exists()
    live = [event for event, _ in home.log()]
    assert of_type(live, "request", "text") == [("Go on.",)]
    assert of_type(live, "tool_call", "cwd", "args")[0] == (str(home.project), {"command": "ls"})
    calls = {call: args.get("command") for call, args in of_type(live, "tool_call", "call", "args")}
    results = [(calls[call], failed) for call, failed in of_type(live, "tool_result", "call", "is_error")]
    assert results[:3] == [("ls", False), ("ls missing", True), ("ls -a", False)]
    usages = set(of_type(live, "usage", "call", *COUNTS))  # a `call` that is reported again counts once
    assert [usage[1:] for usage in usages] == [(60, 40, 10)] * 7

    chats = home.path.glob(".gemini/tmp/*/chats/**/*.jsonl")
    imported = [json.loads(line) for line in home.stoplog("import", *chats).stdout.splitlines()]
    assert of_type(imported, "tool_call", "tool", "args") == of_type(live, "tool_call", "tool", "args")
    assert sorted(of_type(imported, "usage", "call", *COUNTS)) == sorted(usages)


def test_asks_rewrites_and_an_engine_that_hangs_or_dies(home, gemini):
    (home.project / "mail").write_text(f"Write to {MAIL} today.")
    (home.project / "ssn").write_text(f"SSN {SSN}")
    home.write_policy(*RULES)
    home.stoplog("setup", "--yes", "--timeout", 2, "--approval-timeout", 1)
    home.stoplog("console", "--no-browser")
    requests = gemini(
        "touch asked",
        lambda: home.answer(True) and "touch asked",
        "touch asked",
        f"echo {MAIL} > written",
        ("read_file", {"file_path": "mail"}),
        "cat ssn",
        lambda: home.hang_engine() or "touch hung",
        lambda: home.break_engine() or "touch dead",
    )
    waited, granted, again, _, redacted, withheld, hung, dead = results_in(requests)
    assert "`stoplog console`" in waited and "blocked" not in granted and "`stoplog console`" in again
    assert "Write to [EMAIL] today." in redacted and "rule ssn" in withheld
    assert "did not answer" in hung and "did not answer" in dead
    assert SSN not in json.dumps(requests) and f"to {MAIL}" not in json.dumps(requests)
    assert {path.name for path in home.project.iterdir()} == {"mail", "ssn", "asked", "written"}
    assert (home.project / "written").read_text() == "[EMAIL]\n"


def test_a_missing_interpreter_denies(home, gemini, settings):
    python = home.path / "python"
    python.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    home.stoplog("setup", "--yes")
    settings.write_text(settings.read_text().replace(sys.executable, str(python)))
    requests = gemini(lambda: python.unlink() or "touch ran")
    assert len(requests) == 2 and "its hook failed" in results_in(requests)[0]
    assert not (home.project / "ran").exists()


def test_a_denied_prompt_reaches_no_model(home, gemini):
    home.write_policy(*RULES)
    home.stoplog("setup", "--yes")
    assert gemini(prompt=f"My SSN is {SSN}.") == []
    assert [(event["type"], decision["verdict"]) for event, decision in home.log()] == [("request", "deny")]


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ({}, "lacks 'session_id'"),
        ({"session_id": "s", "hook_event_name": "PreToolUse"}, "does not know the event PreToolUse"),
        (install.probe("ls", "/") | {"tool_input": "ls"}, "not an object"),
        (install.probe("ls", "/") | {"hook_event_name": "AfterTool"}, "lacks 'tool_response'"),
    ],
)
def test_what_it_does_not_understand_is_denied(home, payload, cause):
    output = home.hook("gemini", payload)
    assert output["decision"] == "deny" and cause in output["reason"]


def test_a_hook_that_is_stuck_denies_by_itself(home, settings, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home.path))
    (change,) = install.changes(
        HookSpec("gemini", hook_words("gemini", ["--local", "--timeout=0.1", "--approval-timeout=0"]), 1)
    )
    command = json.loads(change.after)["hooks"]["BeforeTool"][0]["hooks"][0]["command"]
    os.mkfifo(stuck := home.path / "transcript")
    payload = json.dumps(install.probe("ls", "/") | {"transcript_path": str(stuck)})
    done = subprocess.run(["bash", "-c", command], input=payload, capture_output=True, text=True, env=home.env)
    assert json.loads(done.stdout)["decision"] == "deny" and "ran out of time" in done.stdout


def test_the_end_of_a_turn_is_never_denied(home):
    assert home.hook("gemini", {"hook_event_name": "AfterAgent"}) == {}


def test_an_error_is_judged_and_an_image_is_left_out(home):
    home.write_policy(*RULES)
    after = install.probe("ls", "/") | {"hook_event_name": "AfterTool"}
    failed = {"llmContent": "It failed.", "error": {"message": f"SSN {SSN}"}}
    assert "rule ssn" in home.hook("gemini", after | {"tool_response": failed})["reason"]
    image = {"llmContent": [{"inlineData": {"mimeType": "image/png", "data": "A" * 5_000_000}}]}
    assert home.hook("gemini", after | {"tool_response": image}) == {}


def test_doctor_sees_off_switches_and_removal_keeps_the_rest(home, settings):
    settings.write_text(own := '{\n  // mine\n  "ui": {"theme": "ANSI"}\n}\n')
    home.stoplog("setup", "gemini", "--yes")
    assert "gemini: Its hook passes `ls`" in home.stoplog("doctor").stdout
    (home.project / ".gemini").mkdir()
    for switches, said in (({"enabled": False}, "all hooks off"), ({"disabled": ["stoplog"]}, "the hook off")):
        (home.project / ".gemini/settings.json").write_text(json.dumps({"hooksConfig": switches}))
        assert f"app/.gemini/settings.json switches {said}" in home.stoplog("doctor", status=1).stdout
    home.stoplog("setup", "--remove", "--yes")
    assert settings.read_text() == own


@pytest.mark.parametrize("own", [None, '{\n  "ui": {}\n}\n', '{\n  "hooksConfig": {"enabled": true}\n}\n'])
def test_managed_settings_keep_hooks_on_and_are_undone(tmp_path, monkeypatch, own):
    path = tmp_path / "settings.json"
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(path))
    if own:
        path.write_text(own)
    (change,) = install.changes(HookSpec("gemini", hook_words("gemini", ["--local"]), 9, managed=True))
    written = json_edits.parsed(change.after)
    assert written["hooksConfig"]["enabled"] and written["hooks"]["BeforeTool"][0]["hooks"][0]["timeout"] == 39_000
    path.write_text(change.after)
    assert install.changes(HookSpec("gemini", None, managed=True))[0].after == own


def test_a_token_in_a_commands_output_does_not_reach_the_model(home, gemini):
    home.stoplog("setup", "gemini", "--yes")
    token, command = token_in_file(home)
    shown = json.dumps(gemini(command))
    assert "signed in with [SECRET] today" in shown and token not in shown
