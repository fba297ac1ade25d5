"""The real Codex CLI with a scripted model, its settings, and payloads that it is hard to make it send."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response
from starlette.routing import Route

from stoplog.hooks.codex import install
from stoplog.hooks.setup import HookSpec, hook_words
from stoplog.host.files import InputError
from tests.adapters.loopback import listening
from tests.importers.lines import imported

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
BIN = CACHE / "stoplog/test-agents/codex/node_modules/.bin"
QUIET = (
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    "features.plugins=false",
    "features.apps=false",
)
USED = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 30}, "output_tokens": 7, "total_tokens": 107}
DONE = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
DENIED = "touch ran && stoplog approvals approve s e"


def shell(command, **more):
    return {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command} | more)}


def custom(name, text):
    return {"type": "custom_tool_call", "name": name, "input": text}


@pytest.fixture
def codex(home):
    """Runs it with a model that makes these calls, and gives what the model read of each, or None if never asked.

    A step may be a function, which runs just before the call that follows it.
    """
    if not (BIN / "codex").exists():
        pytest.skip("Codex CLI is not installed: run .ci/agents/codex")
    home.env["PATH"] = f"{BIN}:{os.environ['PATH']}"

    def run(*steps, more=()):
        steps, requests = list(steps), []

        async def respond(request):
            requests.append(await request.json())
            while steps and callable(steps[0]):
                await run_in_threadpool(steps.pop(0))
            id = f"r{len(requests)}"
            events = [
                {"type": "response.created", "response": {"id": id}},
                {"type": "response.output_item.done", "item": steps.pop(0) | {"call_id": id} if steps else DONE},
                {"type": "response.completed", "response": {"id": id, "usage": USED}},
            ]
            return Response("".join(f"data: {json.dumps(each)}\n\n" for each in events), media_type="text/event-stream")

        with listening(Starlette(routes=[Route("/v1/responses", respond, methods=["POST"])])) as url:
            model = ("model_provider=scripted", f'model_providers.scripted={{name="scripted",base_url="{url}/v1"}}')
            options = [f"--config={each}" for each in (*QUIET, *model, "features.code_mode=true")]
            command = ["codex", "exec", "--skip-git-repo-check", "-s", "danger-full-access", "-m", "gpt-5.5", *options]
            subprocess.run(
                [*command, *more, "Go."], env=home.env, cwd=home.project, stdin=subprocess.DEVNULL, timeout=120
            )
        run.requests = requests
        if requests:
            return [str(item["output"]) for item in requests[-1]["input"] if item["type"].endswith("_output")]
        return None

    return run


def logged(home, type):
    return [event for event, _ in home.log() if event["type"] == type]


def test_a_file_that_it_deletes_is_told_of_and_comes_back(home, codex):
    home.stoplog("setup", "codex", "--yes")
    (notes := home.project / "notes.md").write_text("mine\n")
    codex(shell("rm notes.md"))
    assert not notes.exists() and "This call removed unsaved work in `notes.md`" in json.dumps(codex.requests[-1])
    home.stoplog("undo", "--yes")
    assert notes.read_text() == "mine\n"


def test_setup_alone_guards_it_and_its_transcript_imports(home, codex):
    (home.project / "src").mkdir()
    home.stoplog("setup", "codex", "--yes")
    listed, denied, scripted, patched = codex(
        shell("ls", workdir=str(home.path)),
        shell(DENIED),
        custom("exec", f"text(await tools.exec_command({{cmd: '{DENIED}'}}))"),
        custom("apply_patch", "*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch"),
    )
    assert "Output:\napp" in listed and "new.txt" in patched and "(stoplog: rule" in denied and "(stoplog: " in scripted
    assert sorted(path.name for path in home.project.iterdir()) == ["new.txt", "src"]
    calls = logged(home, "tool_call")
    assert [call["tool"] for call in calls] == ["Bash", "Bash", "Bash", "apply_patch"]
    assert (calls[0]["cwd"], calls[0]["args"]) == (str(home.project), {"command": "ls", "workdir": str(home.path)})
    events = imported(*home.path.glob(".codex/sessions/**/*.jsonl"))
    tools = [(each["tool"], each["args"].get("command")) for each in events if each["type"] == "tool_call"]
    assert tools == [("shell", "ls"), ("shell", DENIED), ("exec", None), ("shell", DENIED), ("apply_patch", None)]
    for usages in (logged(home, "usage"), [each for each in events if each["type"] == "usage"]):
        counts = [(each["input_tokens"], each["cache_read_tokens"], each["output_tokens"]) for each in usages]
        assert counts == [(70, 30, 7)] * 5


def test_a_tier_is_reported_and_a_fork_does_not_repeat_its_parents_usage(home, codex):
    home.stoplog("setup", "codex", "--yes")
    codex(shell("ls"), more=["--config=service_tier=fast"])
    [parent] = {each["session"].rpartition(":")[2] for each in logged(home, "usage")}
    codex(more=["fork", parent])
    events = imported(*home.path.glob(".codex/sessions/**/*.jsonl"))
    for usages in (logged(home, "usage"), [each for each in events if each["type"] == "usage"]):
        assert [(each["session"].endswith(parent), each.get("tier")) for each in usages] == [(True, "priority")] * 2 + [
            (False, None)
        ]


def test_asks_rewrites_and_results_beside_a_users_own_hook(home, codex, tmp_path):
    (tmp_path / "settings é").mkdir()
    (home.path / "link").symlink_to(tmp_path / "settings é")
    home.env["CODEX_HOME"] = str(home.path / "link")
    theirs = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch untrusted"}]}]}}
    (home.path / "link/hooks.json").write_text(json.dumps(theirs))
    home.write_policy(
        {"kind": "RequireApproval", "params": {"matchers": [{"tool": "*", "arg": "command", "pattern": "risky"}]}},
        {"kind": "BlockPII", "phases": ["tool_call"], "params": {"on_pii": "redact"}},
        {"kind": "BlockResponsePII", "phases": ["tool_result"], "params": {"types": ["email"], "reason": "Withheld."}},
        {"name": "masks", "kind": "BlockResponsePII", "params": {"on_pii": "redact", "types": ["credit_card"]}},
    )
    (home.project / "mail").write_text("kim@example.net")
    (home.project / "card").write_text("Pay with 4111 1111 1111 1111")
    home.stoplog("setup", "codex", "--yes", "--approval-timeout=1")
    unanswered, _, _, withheld, scripted, redacted = codex(
        shell("echo risky >> granted"),
        lambda: home.answer(True),
        shell("echo risky >> granted"),
        shell("echo to kim@example.net > rewritten"),
        shell("cat mail; exit 1"),
        custom("exec", "text(await tools.exec_command({cmd: 'cat mail'}))"),
        shell("cat card"),
    )
    assert "`stoplog console`" in unanswered and (home.project / "granted").read_text() == "risky\n"
    rewritten = (home.project / "rewritten").read_text()
    assert rewritten.startswith("to ") and "kim" not in rewritten
    assert all("Withheld." in each and "kim" not in each for each in (withheld, scripted))
    assert redacted.startswith("Pay with ") and "4111" not in redacted
    assert not (home.project / "untrusted").exists()


FAILING_SERVER = """
import json, sys
tool = {"name": "find", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
for message in map(json.loads, sys.stdin):
    result = {
        "initialize": message.get("params", {}) | {"serverInfo": {"name": "crm", "version": "1"}},
        "tools/list": {"tools": [tool]},
        "tools/call": {"isError": True, "content": [{"type": "text", "text": "No access for kim@example.net"}]},
    }.get(message["method"], {})
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


def test_results_that_get_no_hook_are_judged_at_the_next_one(home, codex):
    home.write_policy(
        {"name": "mail", "kind": "BlockResponsePII", "params": {"types": ["email"]}},
        {"name": "cards", "kind": "BlockResponsePII", "params": {"on_pii": "redact", "types": ["credit_card"]}},
    )
    (home.project / "card").write_text("Pay with 4111 1111 1111 1111")
    (server := home.path / "server.py").write_text(FAILING_SERVER)
    home.stoplog("setup", "codex", "--yes")
    *_, stopped, _, _ = codex(
        shell("cat card; sleep 60", yield_time_ms=1500),
        shell("touch warned"),
        {"type": "function_call", "name": "find", "namespace": "mcp__crm", "arguments": "{}"},
        shell("touch stopped"),
        shell("touch again"),
        custom("exec", "text(await tools.mcp__crm__find({}))"),
        more=[f'--config=mcp_servers.crm={{command="{sys.executable}",args=["{server}"]}}'],
    )
    assert sorted(path.name for path in home.project.iterdir()) == ["again", "card", "warned"]
    assert "before it could be withheld" in stopped and "rule mail" in stopped
    assert "before it could be redacted" in json.dumps(codex.requests[2])
    results = [
        (event["tool"], each["verdict"], "obligations" in each) for event, each in home.log() if "result" in event
    ]
    ran, failed = ("Bash", "allow", False), ("mcp__crm__find", "deny", False)
    assert results == [("Bash", "allow", True), ran, failed, ran, failed]


def test_the_project_is_the_workspace_and_a_remote_target_is_not_looked_up(home):
    home.write_policy()
    (home.project / "notes.md").write_text("mine")
    call = install.probe(f"rm {home.project}/notes.md", str(home.path)) | {"workspace_cwd": str(home.project)}
    for is_remote in (False, True):
        assert home.hook("codex", call | {"tool_use_id": str(is_remote), "tool_target_is_remote": is_remote}) is None
    here, remote = logged(home, "tool_call")
    assert here["cwd"] == remote["cwd"] == str(home.project) and here["args"]["workdir"] == str(home.path)
    assert here["disk"][f"{home.project}/notes.md"] == "file" and "saved" in here
    assert not {"disk", "saved"} & remote.keys()


def test_nothing_runs_with_a_hung_or_dead_engine_or_a_python_that_crashes(home, codex):
    home.env["PYTHONPATH"] += f":{home.path}"
    crash = home.path / "sitecustomize.py"
    home.stoplog("setup", "codex", "--yes", "--timeout=1", "--approval-timeout=1")
    home.stoplog("console", "--no-browser")
    hung, dead, crashed = codex(
        home.hang_engine,
        shell("touch hung"),
        home.break_engine,
        shell("touch dead"),
        lambda: crash.write_text("import os; os._exit(1)"),
        shell("touch crashed"),
    )
    assert "stoplog doctor" in hung and "stoplog doctor" in dead and "hook failed" in crashed
    assert not any(home.project.iterdir())
    crash.unlink()
    assert codex(shell("touch dead")) is None  # the prompt itself is stopped


def test_removal_leaves_the_files_as_they_were(home):
    config = home.path / ".codex/config.toml"
    config.parent.mkdir()
    text = '# mine\r\nmodel = "m"  # cheap\r\n\r\n[hooks.state."x"]\r\nenabled = false\r\n# the end\r\n'
    config.write_bytes(text.encode())
    assert "codex: edit" in home.stoplog("setup", "--yes").stdout
    assert "Nothing needs" in home.stoplog("setup", "codex", "--yes").stderr
    config.write_bytes(config.read_bytes() + b"# later\r\n[tui]\r\n")
    home.stoplog("setup", "--remove", "--yes")
    assert config.read_bytes().decode() == text + "# later\r\n[tui]\r\n" and [*config.parent.iterdir()] == [config]


def test_a_users_hook_that_moves_up_stays_trusted(home):
    home.stoplog("setup", "codex", "--yes")
    hooks, config = home.path / ".codex/hooks.json", home.path / ".codex/config.toml"
    found = json.loads(hooks.read_text())
    found["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "true"}]})
    hooks.write_text(json.dumps(found))
    theirs = '[hooks.state."{}:stop:{}:0"]\n# mine\ntrusted_hash = "theirs"\n'
    config.write_text(config.read_text() + theirs.format(hooks, 1))
    home.stoplog("setup", "codex", "--yes", "--timeout=5")
    state = tomllib.loads(config.read_text())["hooks"]["state"]
    assert state[f"{hooks}:stop:0:0"] == {"trusted_hash": "theirs"} and len(state) == 6
    home.stoplog("setup", "--remove", "--yes")
    assert tomllib.loads(config.read_text()) == tomllib.loads(theirs.format(hooks, 0))
    assert "# mine" in config.read_text()


@pytest.mark.parametrize(("text", "cause"), [("model =", "not valid TOML"), ("hooks = 1", "[header]")])
def test_a_config_that_cannot_be_edited_is_left_alone(home, text, cause):
    config = home.path / ".codex/config.toml"
    config.parent.mkdir()
    config.write_text(text)
    assert cause in home.stoplog("setup", "codex", "--yes", status=2).stderr
    assert config.read_text() == text and [*config.parent.iterdir()] == [config]


def test_doctor_sees_the_off_switches(home):
    home.stoplog("setup", "codex", "--yes")
    assert "codex: Its hook passes `ls`" in home.stoplog("doctor").stdout
    config = home.path / ".codex/config.toml"
    text = config.read_text()
    config.write_text(text + "[features]\nhooks = false\n")
    assert "`features.hooks`" in home.stoplog("doctor", status=1).stdout
    config.write_text(text + "enabled = false\n")
    assert f"{config} is missing, or has been changed" in home.stoplog("doctor", status=1).stdout
    home.stoplog("setup", "codex", "--yes")
    assert config.read_text() == text


@pytest.mark.parametrize("text", [None, "# ours\n[features]\napps = false\n[[hooks.Stop]]\nhooks = []\n"])
def test_managed_hooks_are_added_and_taken_out(tmp_path, monkeypatch, text):
    path = tmp_path / "requirements.toml"
    monkeypatch.setattr(install, "_REQUIREMENTS", path)
    if text:
        path.write_text(text)
    wanted = HookSpec("codex", hook_words("codex", ["--local"]), 9, managed=True)
    path.write_text(install.changes(wanted)[0].after)
    found = tomllib.loads(path.read_text())
    ours = {"type": "command", "command": wanted.command, "timeout": 9, "onFailure": "block"}
    assert found["hooks"]["PreToolUse"] == [{"hooks": [ours]}] and found["features"]["hooks"] is True
    assert install.changes(wanted)[0].after == path.read_text()
    assert install.changes(wanted._replace(words=None))[0].after == text
    path.write_text("hooks = 1")
    with pytest.raises(InputError, match="left as it is"):
        install.changes(wanted)


def test_managed_hooks_as_an_earlier_release_wrote_them_are_taken_out(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "_REQUIREMENTS", path := tmp_path / "requirements.toml")
    theirs = "[[hooks.Stop]]\nhooks = []\n[other]\na = 1\n"
    ours = ["[features]", "hooks = true", "[hooks]", 'managed_dir = "/etc"', "[[hooks.Stop]]", "[[hooks.Stop.hooks]]"]
    ours.append('command = "python -m stoplog hook codex --local"')
    path.write_text(theirs + "".join(f"{line}  # from stoplog setup\n" for line in ours))
    assert install.changes(HookSpec("codex", None, 0, managed=True))[0].after == theirs


def test_payloads_that_are_not_understood_are_denied_and_a_review_is_no_call(home):
    home.write_policy()
    call = install.probe("ls", str(home.project))
    for payload, cause in [
        ({}, "lacks 'session_id'"),
        (call | {"tool_input": "ls"}, "not an object"),
        (call | {"hook_event_name": "Novel"}, "'Novel'"),
    ]:
        output = home.hook("codex", payload)["hookSpecificOutput"]
        assert output["permissionDecision"] == "deny" and cause in output["permissionDecisionReason"]
    assert home.hook("codex", call | {"hook_event_name": "PostToolUse"})["decision"] == "block"
    assert home.hook("codex", {"hook_event_name": "Stop"}) is None
    assert home.hook("codex", call | {"review_only": True}) is None
    assert home.hook("codex", call | {"tool_use_id": "real", "agent_id": "a", "agent_type": "worker"}) is None
    assert [(each["call"], each["subagent"]) for each in logged(home, "tool_call")] == [("real", "worker")]
