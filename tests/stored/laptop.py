"""A laptop in the middle of its sessions: making one, packing it without this machine's paths, and going on with it."""

import io
import json
import subprocess
import tarfile

from tests.commands import call
from tests.stored import old_defaults

AGENTS = (".claude", ".codex", ".gemini", ".copilot", ".cursor", ".config/opencode")
_LEFT_OUT = ("LOG", "engine.log", "url", "lock")


def use(home):
    """Its policy names no version, and version 2 refuses it, since its sum does not say whose it is."""
    for name in AGENTS:
        (home.path / name).mkdir(parents=True)
    home.stoplog("setup", "--yes")
    home.write_policy(*old_defaults.RULES, **old_defaults.SETTINGS, session_ttl="99999d", approval_ttl="99999d")
    home.policy.with_name("engine.toml").write_text("idle_minutes = 5\n")
    assert verdict_of_hook(home, "mkdir made") is None
    assert verdict_of_hook(home, "git push --force origin topic") == "ask"
    for event in old_defaults.BEGINNINGS:
        home.ask("hook", "check", event)
    home.stoplog("halt", "--agent", "rogue", "--reason", "sample", "--local")


def go_on(home):
    assert verdict_of_hook(home, "rm -rf ~") == "deny" and home.log()[-1][1]["seq"] == 3
    assert home.ask("hook", "check", call("s", id="e1") | {"agent": "rogue"})["error"]["code"] == "halted"
    verdicts = {event["session"]: home.ask("hook", "check", event)["verdict"] for event in old_defaults.ENDS}
    assert verdicts == old_defaults.VERDICTS[1]
    assert any("--force" in json.dumps(held) for held in home.ask("console", "approvals")["held"])
    summary = json.loads(home.stoplog("audit", "--local", "--json").stdout.splitlines()[-1])
    assert summary["verified"] == len(home.log())


def verdict_of_hook(home, command):
    """By the very command that `setup` wrote into Claude Code's settings."""
    [group] = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/home/dev/app", "tool_name": "Bash"}
    payload |= {"tool_input": {"command": command}, "tool_use_id": command}
    hook = group["hooks"][0]["command"]
    done = subprocess.run(hook, shell=True, input=json.dumps(payload), capture_output=True, text=True, env=home.env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("permissionDecision")


def pack(home, packed):
    with tarfile.open(packed, "w:gz") as files:
        for path in sorted(home.path.rglob("*")):
            if path.is_file() and path.name not in _LEFT_OUT:
                data = path.read_bytes()
                for mark, place in _places(home).items():
                    data = data.replace(place, mark)
                entry = tarfile.TarInfo(str(path.relative_to(home.path)))
                entry.size, entry.mode = len(data), path.stat().st_mode & 0o777
                files.addfile(entry, io.BytesIO(data))


def unpack(packed, home):
    with tarfile.open(packed) as files:
        files.extractall(home.path, filter="data")
    for path in filter(lambda path: path.is_file(), home.path.rglob("*")):
        data = path.read_bytes()
        for mark, place in _places(home).items():
            data = data.replace(mark, place)
        path.write_bytes(data)


def _places(home):
    return {b"<the home>": bytes(home.path), b"<the python>": str(home.python).encode()}
