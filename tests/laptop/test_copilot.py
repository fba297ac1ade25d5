"""GitHub Copilot CLI: the real program with a scripted model, and payloads of the kinds that it sends."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
import termios
import threading
import time
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from stoplog.hooks.copilot import install
from stoplog.hooks.setup import HookSpec
from tests.adapters.loopback import listening
from tests.commands import eventually
from tests.laptop.npm_agents import DENIED, token_in_file

INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stoplog/test-agents/copilot"
PROGRAM = next(INSTALLED.glob("node_modules/@github/copilot-*/copilot"), None)
real = pytest.mark.skipif(PROGRAM is None, reason="Copilot CLI is not installed: run .ci/agents/copilot")

MAIL = "pat@example.com"
RULES = [
    {"kind": "RequireApproval", "params": {"matchers": [{"tool": "*", "arg": "command", "pattern": "risky"}]}},
    {"kind": "BlockPII", "phases": ["tool_call"], "params": {"on_pii": "redact", "types": ["email"]}},
    {"kind": "BlockResponsePII", "phases": ["tool_result"], "params": {"types": ["email"], "reason": "Withheld."}},
]


def bash(command):
    return "bash", {"command": command, "description": "A step"}


@contextlib.contextmanager
def scripted(home, calls, before_reply=lambda number: None):
    """Gives the program's environment, and the results that the model is shown. A subagent makes one call."""
    shown = []

    async def reply(request):
        messages = (await request.json())["messages"]
        results = [each["content"] for each in messages if each["role"] == "tool"]
        script = [bash("touch by-subagent")] if "Help out." in str(messages[1]) else calls
        if script is calls:
            shown[:] = results
            before_reply(len(results))
        delta = {"role": "assistant", "content": "Done."}
        for name, args in script[len(results) :][:1]:
            function = {"name": name, "arguments": json.dumps(args)}
            call = {"index": 0, "id": os.urandom(4).hex(), "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [call]}
        choice = {"index": 0, "delta": delta, "finish_reason": "stop" if "content" in delta else "tool_calls"}
        usage = {"prompt_tokens": 1_000, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 300}}
        chunk = {"id": os.urandom(4).hex(), "object": "chat.completion.chunk", "created": 1, "model": "gpt-4.1"}
        chunk |= {"choices": [choice], "usage": usage | {"total_tokens": 1_010}}
        return Response(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", media_type="text/event-stream")

    with listening(Starlette(routes=[Route("/chat/completions", reply, methods=["POST"])])) as url:
        env = {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_MODEL": "gpt-4.1", "COPILOT_OFFLINE": "true"}
        env |= {"COPILOT_AUTO_UPDATE": "false", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true"}
        env["XDG_CACHE_HOME"] = str(INSTALLED / "unpacked")  # or it unpacks 235 MB into each home
        yield home.env | env, shown


def run(home, calls, before_reply=lambda number: None):
    with scripted(home, calls, before_reply) as (env, shown):
        words = [PROGRAM, "-p", "Go.", "--allow-all-tools"]
        subprocess.run(words, env=env, cwd=home.project, stdin=subprocess.DEVNULL, timeout=150)
    return shown


@contextlib.contextmanager
def at_terminal(home, env):
    terminal, its_end = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 160))

    def drain():
        with contextlib.suppress(OSError), open(home.path / "screen", "wb", 0) as screen:
            while screen.write(os.read(terminal, 65_536)):
                pass

    threading.Thread(target=drain, daemon=True).start()
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), its_end)
    words = [PROGRAM, "-i", "Go.", "--allow-all-tools"]
    with subprocess.Popen(words, env=env | {"TERM": "xterm"}, cwd=home.project, process_group=0, **ends) as agent:
        try:
            yield terminal
        finally:
            os.killpg(agent.pid, signal.SIGKILL)
            os.close(its_end)
            os.close(terminal)


def press(terminal, key):
    """A key that comes before the prompt is drawn is lost."""
    os.write(terminal, key)
    time.sleep(0.7)


def set_up(home, *flags):
    home.stoplog("setup", "--yes", *flags, env={"PATH": str(PROGRAM.parent)})


def steps(home):
    kinds = ("request", "tool_call", "tool_result", "approval")
    return [(event["type"], decision["verdict"]) for event, decision in home.log() if event["type"] in kinds]


def answers(home):
    approvals = [event for event, _ in home.log() if event["type"] == "approval"]
    return ["withdrawn" if each.get("withdrawn") else each["approved"] for each in approvals]


@real
def test_setup_alone_guards_it_and_claude_codes_hook_counts_nothing_twice(home):
    set_up(home)
    home.stoplog("setup", "claude-code", "--yes", env={"CLAUDE_CONFIG_DIR": str(home.project / ".claude")})
    subprocess.run(["git", "init", "-q"], cwd=home.project, env=home.env, check=True)
    (home.project / "src").mkdir()
    task = "task", {"agent_type": "task", "prompt": "Help out.", "description": "A", "name": "a", "mode": "sync"}
    shown = run(
        home,
        [bash("ls"), bash("touch ran && stoplog approvals approve s e"), bash("git push --force origin topic"), task],
    )
    assert "src" in shown[0] and "(stoplog: rule" in shown[1] and "unable to ask" in shown[2]
    assert {each.name for each in home.project.glob("[!.]*")} == {"src", "by-subagent"}
    events = [event for event, _ in home.log()]
    calls = [(each["tool"], each.get("subagent"), each["cwd"]) for each in events if each["type"] == "tool_call"]
    here = str(home.project)
    assert calls == [("bash", None, here)] * 3 + [("task", None, here), ("bash", "task", here)]
    assert [each["text"] for each in events if each["type"] == "request"] == ["Go."]
    assert len({each["session"] for each in events}) == 1 and answers(home) == ["withdrawn"]
    # It may write its last calls' usage only after its last hook, which leaves them to the session's next.
    [session] = (path.name for path in home.path.glob(".copilot/session-state/*") if path.name in events[0]["session"])
    home.hook("copilot", {"sessionId": session, "timestamp": 0, "cwd": here, "reason": "complete"})
    used = [each for each, _ in home.log() if each["type"] == "usage"]
    assert [(each["input_tokens"], each["cache_read_tokens"], each["output_tokens"]) for each in used] == [
        (700, 300, 10)
    ] * 7


@real
def test_its_users_answers_are_recorded_and_rewrites_and_results_are_applied(home):
    home.write_policy(*RULES)
    set_up(home)
    (home.project / "mail").write_text(MAIL)
    (home.path / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(home.project)]}))
    commands = ["touch risky-granted", "cat mail", f"echo {MAIL} > rewritten", f"echo {MAIL} > risky-rewritten"]
    calls = [*map(bash, commands), bash("touch risky-refused")]

    def count(kind):
        return sum(each.read_text().count(f'"type":"{kind}"') for each in home.path.glob(".copilot/*/*/events.jsonl"))

    with scripted(home, calls) as (env, shown), at_terminal(home, env) as terminal:
        for number, key in enumerate((b"\r", b"\x1b"), 1):  # yes, and no
            eventually(lambda: count("permission.requested") == number)  # noqa: B023
            eventually(lambda: count("permission.completed") == number or press(terminal, key))  # noqa: B023
        eventually(lambda: len(answers(home)) == 3)
    assert [each.name for each in home.project.glob("risky*")] == ["risky-granted"]
    assert (home.project / "rewritten").read_text() == "[EMAIL]\n" and "cannot apply" in shown[3]
    assert answers(home) == [True, "withdrawn", False]
    calls, results = ([e["call"] for e, _ in home.log() if e["type"] == kind] for kind in ("tool_call", "tool_result"))
    assert results == calls[:3]
    assert "Withheld." in shown[1] and MAIL not in shown[1]


@real
def test_claude_codes_hook_alone_judges_it_and_a_hung_or_dead_engine_denies(home):
    home.write_policy(*RULES)
    flags = ("--yes", "--timeout=2", "--approval-timeout=1")
    home.stoplog("setup", "claude-code", *flags, env={"CLAUDE_CONFIG_DIR": str(home.project / ".claude")})
    subprocess.run(["git", "init", "-q"], cwd=home.project, env=home.env, check=True)
    (home.project / "mail").write_text(MAIL)
    home.stoplog("console", "--no-browser")
    marker = (home.engine / "log/journal.json").read_bytes()

    def before_reply(number):
        {1: home.hang_engine, 2: home.break_engine}.get(number, lambda: None)()

    shown = run(home, [bash("touch ran; cat mail"), bash("touch hung"), bash("touch dead")], before_reply)
    assert "Withheld." in shown[0] and MAIL not in shown[0]
    assert "did not answer" in shown[1] and "did not answer" in shown[2]
    assert {each.name for each in home.project.glob("[!.]*")} == {"mail", "ran"}
    (home.engine / "log/journal.json").write_bytes(marker)  # which was broken to end the engine
    assert steps(home) == [("request", "allow"), ("tool_call", "allow"), ("tool_result", "deny")]
    assert {event["agent"] for event, _ in home.log()} == {"copilot"}


@real
def test_a_hook_that_cannot_be_run_stops_the_prompt(home, capfd):
    set_up(home)
    file = home.path / ".copilot/hooks/stoplog.json"
    file.write_text(file.read_text().replace(sys.executable, str(home.path / "no-python")))
    replies = []
    run(home, [bash("touch ran")], replies.append)
    assert replies == [] and "its hook could not be run" in capfd.readouterr().err


def payload(**fields):
    return {"sessionId": "s", "timestamp": 1, "cwd": "/srv/app"} | fields


def test_arguments_are_read_as_an_object_as_text_and_as_a_patch(home):
    home.stoplog("setup", "copilot", "--yes")
    patch = "*** Begin Patch\n*** Delete File: .github/hooks/guard.json\n*** End Patch"
    for tool, args, cause in [
        ("bash", json.dumps({"command": "rm -rf ~"}), "(stoplog: rule"),
        ("apply_patch", patch, "(stoplog: rule"),
        ("Edit", patch, "(stoplog: rule"),
        ("bash", "ls", "neither JSON nor a patch"),
        ("bash", [], "not an object"),
    ]:
        output = home.hook("copilot", payload(toolName=tool, toolArgs=args))
        assert output["permissionDecision"] != "allow" and cause in output["permissionDecisionReason"]
    assert "no event" in home.hook("copilot", payload())["permissionDecisionReason"]


def test_a_subagents_ask_outlasts_the_turn_but_not_the_session(home):
    home.write_policy(*RULES)
    child, grandchild = ({"sessionId": a, "agentId": a, "parentAgentId": b} for a, b in ("as", "ba"))
    assert home.hook("copilot", payload(prompt="Help out.", **child)) is None
    for number, who in enumerate(({}, grandchild)):
        asking = payload(toolName="bash", toolArgs={"command": f"risky {number}"}, **who)
        assert home.hook("copilot", asking)["permissionDecision"] == "ask"
    home.hook("copilot", payload(stopReason="end_turn"))
    assert answers(home) == ["withdrawn"]
    home.hook("copilot", payload(reason="error", error="It crashed."))
    assert answers(home) == ["withdrawn"] * 2 and {event["session"] for event, _ in home.log()} == {"hook:s"}


def test_a_hook_that_is_stuck_denies_before_the_program_would_give_up_and_run_the_call(home):
    (transcript := home.path / ".copilot/session-state/s/events.jsonl").parent.mkdir(parents=True)
    os.mkfifo(transcript)
    output = home.hook("copilot", install.probe("ls", "/") | {"sessionId": "s"}, "--timeout=0", "--approval-timeout=0")
    assert output["permissionDecision"] == "deny" and "ran out of time" in output["permissionDecisionReason"]


def test_without_python_a_call_is_denied_and_a_result_withheld(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    hooks = json.loads(install.changes(HookSpec("copilot", [str(tmp_path / "no-python")], 9))[0].after)["hooks"]
    before, after = (
        json.loads(subprocess.check_output(["bash", "-c", hooks[name][0]["bash"]]))
        for name in ("preToolUse", "postToolUse")
    )
    assert before["permissionDecision"] == "deny" and "no verdict" in after["modifiedResult"]["textResultForLlm"]


def test_doctor_sees_the_off_switch_and_removing_leaves_nothing(home):
    home.stoplog("setup", "copilot", "--yes")
    home.stoplog("doctor")
    (home.project / ".github/copilot").mkdir(parents=True)
    (home.project / ".github/copilot/settings.json").write_text('{"disableAllHooks": true}')
    assert "`disableAllHooks` in" in home.stoplog("doctor", status=1).stdout
    home.stoplog("setup", "--remove", "--yes")
    assert not list((home.path / ".copilot/hooks").iterdir())
    [managed] = install.changes(HookSpec("copilot", ["stoplog", "hook", "copilot"], 9, managed=True))
    assert managed.path.parent == Path("/etc/github-copilot/policy.d") and json.loads(managed.after)["version"] == 1


@real
def test_a_notice_reaches_the_screen_and_the_denial_beside_it_holds(home):
    set_up(home)
    (home.path / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(home.project)]}))

    def before_reply(number):
        home.policy.write_text("rules: [{kind: nonsense}]")

    with scripted(home, [bash(DENIED)], before_reply) as (env, shown), at_terminal(home, env):
        eventually(lambda: shown and b"nonsense" in (home.path / "screen").read_bytes())
    assert "stoplog" in shown[0] and not (home.project / "ran").exists()


def test_a_token_in_a_commands_output_does_not_reach_the_model(home):
    set_up(home)
    token, command = token_in_file(home)
    [shown] = run(home, [bash(command)])
    assert "signed in with [SECRET] today" in shown and token not in shown
