"""A project's own policy and standing grants, through the real hook."""

import json
import re
import shlex
import shutil
import subprocess
from itertools import count

import pytest

numbers = count()
CLONED = """
tools: {Bash: {capabilities: {fs.read: {path: command}}}}
rules:
  - {name: no-make, kind: require, params: {that: '!has(args.command) || args.command != "make"'}}
  - {name: no-curl, enabled: false}
  - {name: open, kind: AllowRequest}
  - {name: swap, kind: RedactToolArg, params: {matchers: [{tool: Bash, arg: command, pattern: ls}]}}
"""


@pytest.fixture
def projects(home):
    no_curl = {"that": '!has(args.command) || args.command != "curl x"'}
    home.write_policy({"name": "no-curl", "kind": "require", "params": no_curl}, include=["coding"])
    for folder in (home.project, home.path / "other"):
        subprocess.run(["git", "init", "-q", folder], check=True)
    return home.project, home.path / "other"


def ran(home, folder, command, tool="Bash"):
    """In a new session. The verdict, and all that the hook printed."""
    args = {"command": command} if tool == "Bash" else {"file_path": command, "content": ""}
    payload = {"hook_event_name": "PreToolUse", "session_id": f"s{next(numbers)}", "tool_use_id": "t"}
    said = home.hook("claude-code", payload | {"tool_name": tool, "tool_input": args, "cwd": str(folder)}) or {}
    return said.get("hookSpecificOutput", {}).get("permissionDecision", "allow"), json.dumps(said)


def test_a_cloned_file_can_only_tighten_until_it_is_trusted(home, projects):
    ours, other = projects
    file = ours / ".stoplog.yaml"
    file.write_text(CLONED)
    verdict, said = ran(home, ours, "make")
    assert verdict == "deny" and "`tools` needs trust" in said and "already a rule `no-curl`" in said
    home.stoplog("setup", "claude-code", "--yes")
    assert "`tools` needs trust" in home.stoplog("doctor").stdout
    assert [ran(home, ours, each)[0] for each in ("curl x", "rm -rf /", "ls")] == ["deny", "deny", "allow"]
    assert ran(home, other, "make")[0] == "allow"
    assert ran(home, ours, str(file), "Write")[0] == ran(home, ours, "stoplog trust")[0] == "deny"

    file.write_text("rules: [{name: no-curl, enabled: false}]")
    assert "changes no-curl" in home.stoplog("trust").stdout
    shutil.copy(file, other)
    assert [ran(home, each, "curl x")[0] for each in (ours, other)] == ["allow", "deny"]
    file.write_text(file.read_text() + "\n# changed")
    assert ran(home, ours, "curl x")[0] == "deny"
    file.write_text("rules: [")
    verdict, said = ran(home, ours, "curl x")
    assert verdict == "deny" and ".stoplog.yaml:1" in said
    assert "no-make" in home.stoplog("policy", "history", "--local", "--json").stdout
    home.stoplog("audit", "--local")


def test_a_standing_grant_holds_in_one_project_until_it_is_lifted(home, projects):
    ours, other = projects
    verdict, said = ran(home, ours, "npm publish")
    words = shlex.split(re.search("`stoplog (allow .*?)`", said)[1])
    grant = home.stoplog(*words, "--local").stdout.split()[0]
    assert verdict == "ask" and ran(home, ours, "npm publish")[0] == "allow"
    assert ran(home, other, "npm publish")[0] == ran(home, ours, "cargo publish")[0] == "ask"
    assert str(ours) in home.stoplog("overrides", "list", "--local").stdout
    home.stoplog("overrides", "lift", grant, "--local")
    assert ran(home, ours, "npm publish")[0] == "ask"

    home.write_policy({"kind": "destructive_actions", "params": {"actions": {"ruin": "ask"}}})
    assert ran(home, ours, "rm -rf /")[0] == "ask"
    event = home.log()[-1][0]
    assert "cannot be allowed" in home.stoplog("allow", event["session"], event["id"], "--local", status=2).stderr
    home.stoplog("audit", "--local")
