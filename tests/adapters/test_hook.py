"""The hook's command by itself, and the reporter's bookkeeping."""

import json
import subprocess
import sys

import pytest

from stoplog import AsyncClient, Guard, Policy
from stoplog.client.adapter_options import reporter_for
from stoplog.client.reporter import Call
from stoplog.host import children
from tests.commands import stoplog

CALL = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "tool_name": "Bash", "tool_input": {}}
NOWHERE = f"127.0.0.1:{children.free_port()}"


def hook(given, *flags):
    text = given if isinstance(given, bytes) else json.dumps(given).encode()
    return json.loads(stoplog("hook", "claude-code", *flags, input=text).out)


@pytest.mark.parametrize(
    ("given", "flags", "cause"),
    [
        (CALL, ["--url", f"http://{NOWHERE}"], "did not answer"),
        (CALL, ["--brokers", NOWHERE, "--timeout=0.2"], "Kafka cannot be reached"),
        (CALL, ["--url", "nonsense"], "address"),
        (CALL, ["--usr", "me"], "no option --usr"),
        ({"hook_event_name": "PreToolUse"}, [], "session_id"),
        (b"{broken", [], "no verdict"),
        (b"", [], "no verdict"),
    ],
)
def test_with_no_answer_it_prints_a_denial(given, flags, cause):
    output = hook(given, *flags)["hookSpecificOutput"]
    assert output["permissionDecision"] == "deny" and cause in output["permissionDecisionReason"]


def test_with_no_answer_output_is_withheld_in_its_own_shape():
    response = {"type": "text", "file": {"content": "private", "numLines": 3}}
    given = CALL | {"hook_event_name": "PostToolUse", "tool_response": response}
    output = hook(given, "--url", f"http://{NOWHERE}")["hookSpecificOutput"]["updatedToolOutput"]
    assert (output["type"], output["file"]["numLines"]) == ("text", 3) and "no verdict" in output["file"]["content"]


def test_the_hook_loads_nothing_heavy():
    script = "import sys; before = set(sys.modules); import stoplog.hooks.pipe; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name for name in loaded if not name.startswith("stoplog")} <= {"_socket"} and len(loaded) <= 6


def test_installing_keeps_the_rest_and_replaces_itself(tmp_path):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
    file = tmp_path / "settings.json"
    file.write_text("\ufeff" + json.dumps({"model": "é", "hooks": {"PreToolUse": [theirs], "Other": []}}))
    stoplog("hook", "claude-code", "--install", file, "--user", "first")
    stoplog("hook", "claude-code", "--install", file, "--user", "a b; $(c)", env={"STOPLOG_TOKEN": "private"})
    settings = json.loads(file.read_text())
    kept, ours = settings["hooks"]["PreToolUse"]
    assert (settings["model"], settings["hooks"]["Other"], kept) == ("é", [], theirs)
    assert ours["hooks"][0]["command"].endswith(" '--user=a b; $(c)' || exit 2")
    assert ours["hooks"][0]["onFailure"] == "block"
    assert "private" not in file.read_text()
    file.write_text("{broken")
    assert "left as it is" in stoplog("hook", "claude-code", "--install", file, status=2).err
    assert file.read_text() == "{broken"


def reporter(*rules):
    return reporter_for(Guard(Policy.from_mapping({"rules": list(rules)})), {})


def test_a_model_that_reuses_its_call_ids_gets_fresh_verdicts():
    asking, call = reporter({"kind": "RequireApproval"}), Call("s", "call_0", "deploy", {})
    first = asking.call(call)
    assert asking.call(call).decision == first.decision
    assert asking.grant(call, first).verdict == "allow"
    asking.result(call, "ok")
    assert asking.call(call).decision["seq"] == 4
    assert asking.call(Call("s", "call_0", "deploy", {"other": 1})).verdict == "ask"


def test_a_grant_does_not_cover_a_cap_reached_meanwhile_or_an_older_repeat():
    capped = reporter({"kind": "RequireApproval"}, {"kind": "cost_budget", "params": {"max_cost_usd": 1}})
    old, new, other = Call("s", "1", "deploy", {}), Call("s", "2", "deploy", {}), Call("s", "3", "build", {})
    asked = [capped.call(call) for call in (old, new, other)]
    assert "newer repeat" in capped.grant(old, asked[0]).reason
    capped.report("s", "usage", cost_usd=2)
    assert "budget" in capped.grant(other, asked[2]).reason


def test_mistaken_arguments_are_refused_at_once():
    with pytest.raises(TypeError, match="`usr`"):
        reporter_for(Guard(Policy.parse("rules: []")), {"usr": "me"})
    with pytest.raises(TypeError, match="`Client`"):
        reporter_for(AsyncClient(NOWHERE), {})
