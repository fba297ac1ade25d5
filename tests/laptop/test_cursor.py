"""Cursor needs an account, so its hook gets payloads, shaped as the hook runner in `@cursor/sdk` 1.5.3 makes them."""

import json
import os
import subprocess
from pathlib import Path

from stoplog.hooks.cursor import install
from stoplog.hooks.setup import HookSpec, hook_words

MAIL = "kim@example.net"


def payload(home, name, **fields):
    common = {"conversation_id": "s", "generation_id": "g", "model": "gpt-5.5", "workspace_roots": [str(home.project)]}
    return common | {"hook_event_name": name, "tool_use_id": os.urandom(4).hex()} | fields


def send(home, name, *flags, **fields):
    return home.hook("cursor", payload(home, name, **fields), *flags)


def shell(home, command, *flags, cwd=""):
    return send(home, "preToolUse", *flags, tool_name="Shell", tool_input={"command": command, "cwd": cwd}, cwd=cwd)


def result(home, tool, output):
    return send(home, "postToolUse", tool_name=tool, tool_input={}, tool_output=json.dumps(output))


def mcp(home, server, tool, **args):
    """Both hooks of one call, in Cursor's order. Gives the denial, or the call's id and its final arguments."""
    call = {"tool_use_id": os.urandom(4).hex()}
    output = send(home, "preToolUse", "--mcp-hook", tool_name=f"MCP:{tool}", tool_input=args, **call)
    if "permission" not in output:
        args |= output.get("updated_input", {})
        named = {"tool_name": tool, "tool_input": json.dumps(args), "mcp_server_name": server}
        output = send(home, "beforeMCPExecution", "--mcp-hook", **named, **call)
    return output if "permission" in output else call | {"tool_input": args}


def mcp_text(text):
    return {"content": [{"type": "text", "text": text}], "isError": False}


def test_the_installed_command_guards_and_removal_restores_the_file(home):
    hooks = home.path / ".cursor/hooks.json"
    hooks.parent.mkdir()
    text = '{\n  // mine\n  "version": 1,\n  "hooks": {\n    "stop": [\n      {"command": "true"}\n    ]\n  }\n}\n'
    hooks.write_text(text)
    home.stoplog("setup", "--yes")
    [entry] = json.loads(hooks.read_text().replace("// mine", ""))["hooks"]["preToolUse"]
    call = json.dumps(payload(home, "preToolUse", tool_name="Shell", tool_input={"command": "rm -rf ~", "cwd": ""}))
    output = json.loads(subprocess.check_output(entry["command"], shell=True, input=call.encode(), env=home.env))
    assert entry["failClosed"] and output["permission"] == "deny" and "(stoplog: rule" in output["user_message"]
    assert "cursor: Its hook passes `ls`" in home.stoplog("doctor").stdout
    hooks.write_text(hooks.read_text().replace('"version": 1', '"version": 0'))
    assert '`"version": 1`' in home.stoplog("doctor", status=1).stdout
    hooks.write_text(hooks.read_text().replace('"version": 0', '"version": 1'))
    home.stoplog("setup", "--remove", "--yes")
    assert hooks.read_text() == text


def test_managed_hooks_go_to_the_systems_file():
    [change] = install.changes(HookSpec("cursor", hook_words("cursor", ["--local"]), 9, managed=True))
    assert change.path.parent in (Path("/etc/cursor"), Path("/Library/Application Support/Cursor"))
    assert json.loads(change.after)["hooks"]["preToolUse"][-1]["failClosed"]


def test_a_command_is_judged_in_its_own_directory(home):
    home.write_policy({"kind": "destructive_actions", "params": {"when_saved": "ask"}})
    home.stoplog("setup", "cursor", "--yes")
    (home.project / "sub/src").mkdir(parents=True)
    assert shell(home, "mkdir -p src fresh", cwd="sub") == {}
    (home.project / "sub/fresh").mkdir()
    assert shell(home, "rm -rf sub/fresh") == {}
    assert shell(home, "rm -rf sub/src", "--approval-timeout=0")["permission"] == "deny"


def test_an_ask_waits_for_the_console(home):
    home.write_policy({"kind": "RequireApproval"})
    with home.answering(True):
        assert shell(home, "deploy") == {}
    output = shell(home, "deploy again", "--approval-timeout=0.1")
    assert output["permission"] == "deny" and "`stoplog console`" in output["user_message"]


def test_a_hung_or_dead_engine_denies(home):
    home.write_policy()
    for harm in (home.hang_engine, home.break_engine):
        harm()
        output = shell(home, "ls", "--timeout=0.3")
        assert output["permission"] == "deny" and "stoplog doctor" in output["user_message"]
    assert send(home, "beforeSubmitPrompt", "--timeout=0.3", prompt="Go.")["continue"] is False


def test_a_rewrite_is_applied_where_cursor_takes_it_and_refused_elsewhere(home):
    home.write_policy(*({"kind": kind, "params": {"on_pii": "redact"}} for kind in ("BlockPII", "BlockResponsePII")))
    command = shell(home, f"echo {MAIL}")["updated_input"]["command"]
    assert command.startswith("echo ") and MAIL not in command
    write = send(home, "preToolUse", tool_name="Write", tool_input={"file_path": "a", "content": MAIL})
    assert write["permission"] == "deny" and "cannot apply" in write["user_message"]
    [block] = result(home, "MCP:find", mcp_text(f"Ask {MAIL}"))["updated_mcp_tool_output"]["content"]
    assert block["text"].startswith("Ask ") and MAIL not in block["text"]
    assert send(home, "beforeReadFile", file_path="a", content=MAIL)["permission"] == "deny"


def test_an_mcp_call_is_judged_once_and_under_its_servers_name(home):
    home.write_policy({"kind": "gmail_policy"}, {"kind": "BlockPII", "params": {"on_pii": "redact"}})
    home.stoplog("setup", "cursor", "--yes")
    hooks = json.loads((home.path / ".cursor/hooks.json").read_text())["hooks"]
    assert hooks["beforeMCPExecution"] == hooks["preToolUse"] and "--mcp-hook" in hooks["preToolUse"][0]["command"]
    assert "rule gmail_policy" in mcp(home, "gmail", "send")["user_message"]
    send(home, "postToolUse", tool_name="MCP:send", tool_output="{}", **mcp(home, "chat", "send"))
    assert "once more" in mcp(home, "chat", "send", text=MAIL)["user_message"]
    assert mcp(home, "chat", "send", text=MAIL)["tool_input"] == {"text": "[EMAIL]"}
    assert [(event["type"], event["tool"]) for event, _ in home.log()] == [
        ("tool_call", "mcp__gmail__send"),
        ("tool_call", "mcp__chat__send"),
        ("tool_result", "mcp__chat__send"),
        *[("tool_call", "mcp__chat__send")] * 2,
    ]
    assert "rule gmail_policy" in mcp(home, "gmail", "send")["user_message"]


def test_files_and_mcp_results_are_withheld_and_a_commands_output_cannot_be(home):
    home.write_policy({"kind": "BlockResponsePII", "phases": ["tool_result"], "params": {"reason": "Withheld."}})
    assert send(home, "beforeReadFile", file_path="a", content="plain") == {}
    assert send(home, "beforeReadFile", file_path="a", content=MAIL)["permission"] == "deny"
    replaced = result(home, "MCP:find", mcp_text(MAIL))["updated_mcp_tool_output"]
    assert replaced["isError"] and replaced["content"][0]["text"].startswith("Withheld.")
    assert result(home, "Shell", {"output": MAIL, "exitCode": 0})["additional_context"].startswith("Withheld.")


def test_what_a_turn_reports(home):
    home.write_policy()
    assert send(home, "beforeSubmitPrompt", prompt="Go.") == {"continue": True}
    for kind in ("permission_denied", "error"):
        send(home, "postToolUseFailure", tool_name="Shell", tool_input={}, error_message=kind, failure_type=kind)
    assert send(home, "stop", input_tokens=100, output_tokens=7, cache_read_tokens=30) == {}
    prompt, failed, used = (event for event, _ in home.log())
    assert (prompt["text"], failed["result"], failed["is_error"]) == ("Go.", "error", True)
    assert (used["input_tokens"], used["cache_read_tokens"], used["output_tokens"]) == (70, 30, 7)


def test_payloads_that_are_not_understood_are_denied(home):
    home.write_policy()
    for output, cause in [
        (home.hook("cursor", {}), "lacks 'conversation_id'"),
        (send(home, "preToolUse", tool_name="Shell", tool_input="ls"), "not an object"),
        (send(home, "novel"), "'novel'"),
    ]:
        assert output["permission"] == "deny" and cause in output["user_message"]
