"""The local engine's files are damaged, its disk is full or its clock is wrong."""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import msgspec
import pytest

from stoplog import Policy
from stoplog.history.audit.whole import audit
from stoplog.history.log.journal import Journal
from stoplog.hooks.command import RUNTIMES, module_of
from stoplog.host.obstacles import obstacle_in
from stoplog.local import engine as engines
from stoplog.local.engine import Engine
from stoplog.policy.applied import Origin
from stoplog.records.clock import DAY, MINUTE, parse_stamp, stamp
from stoplog.records.overrides import Halt, Scope
from tests.commands import call, eventually
from tests.laptop.test_engine import ASKING, bash

CAP = {"kind": "max_tool_calls_per_session", "params": {"limit": 35}}
HARMS = ("deleted", "emptied", "cut", "zeroed", "overwritten", "one digit")


def harm(path, how):
    content, middle = path.read_bytes(), path.stat().st_size // 2
    digit = next((at for at in range(middle, len(content)) if content[at] in b"12345678"), None)
    changed = {
        "emptied": b"",
        "cut": content[:middle],
        "zeroed": content[:middle] + bytes(64) + content[middle + 64 :],
        "overwritten": random.Random(1).randbytes(len(content) or 64),
        "one digit": content if digit is None else content[:digit] + b"9" + content[digit + 1 :],
    }
    path.unlink() if how == "deleted" else path.write_bytes(changed[how])


def started(folder, *rules, most_bytes=1 << 26):
    engine = Engine(folder, most_bytes)
    engine.apply(Policy.from_mapping({"rules": list(rules)}), Origin())
    return engine


def decide(engine, session, tool="fetch", **fields):
    return engine.decide(json.dumps(call(session, tool, os.urandom(6).hex()) | fields).encode())


def halt(engine, lasts=None, **scope):
    engine.adopt(msgspec.json.encode(Halt(v=1, by="me", reason="lunch", scope=Scope(**scope), lasts=lasts)))


def logged(folder):
    return [record.value for record in Journal(folder / "log").read("decisions", 0)]


def audited(folder):
    found = audit(Journal(folder / "log"), [], 1, lambda count: None)
    return {each.status for each in found.problems} | set(found.damage)


def reports(engine):
    return list(engine.notices.take_reports())


def test_whichever_file_is_damaged_after_a_kill_the_halt_holds_and_no_decision_is_lost(home, tmp_path):
    home.write_policy(CAP)
    for _ in range(3):  # each start leaves a file of the store behind
        home.stoplog("console", "--no-browser")
        for session in ("a", "b") * 17:
            home.ask("hook", "check", call(session))
        home.kill_engine()
    home.stoplog("halt", "--session", "hook:b", "--reason", "lunch", "--local")
    home.kill_engine()
    before, folder = logged(home.engine), tmp_path / "copy"
    files = [path.relative_to(home.engine) for path in sorted(home.engine.glob("[lr]o[gw]*/**/*")) if path.is_file()]
    assert len(before) == 102 and {path.suffix for path in files} >= {".sst", ".log", ".json", ".jsonl"}
    for name, how in [*((name, how) for name in files for how in HARMS), ("log", None), ("rows", None)]:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(home.engine, folder, ignore=shutil.ignore_patterns("socket", "pipe", "index"))
        harm(folder / name, how) if how else shutil.rmtree(folder / name)
        engine = Engine(folder)
        try:
            engine.verify_store()
        except engines.DamagedStore:  # the process ends here, and the hook starts another
            engine._rows.close()
            engine = Engine(folder)
        capped, halted, told = decide(engine, "hook:a"), decide(engine, "hook:b"), reports(engine)
        engine.close()
        assert "lunch" in halted.reason and (capped.seq, capped.hits[0].verdict) == (52, "deny"), (name, how)
        assert logged(folder)[:-2] == before and not audited(folder), (name, how)
        assert not any(is_loss for _, is_loss in told), (name, how, told)
        assert told or not (str(name).endswith(".jsonl") or how is None), (name, how)
        if str(name).endswith(".jsonl") and how in HARMS[3:]:
            assert len(list(folder.glob("damaged/*"))) == 1


def test_hooks_go_on_after_damage_to_any_other_file_and_the_user_is_told(home):
    home.stoplog("setup", "claude-code", "--yes")
    assert bash(home, "npm publish", session="asking")[0] == "ask"
    home.stoplog("halt", "--session", "hook:s", "--reason", "lunch", "--local")
    (home.engine / "forwarders.json").write_text('{"v":1,"positions":{}}')
    others = [
        ["hook.token", "url", "index/*/*.sqlite", "../*code-1/*", "../saved-1/lock", "../saved-1/*/*"],
        ["lock", "index/*/*-wal"],
    ]
    others[1] += ["console.token", "waiting-hook.token", "messages.log", "rows/*.sst"]
    for how, patterns in [(how, each) for how in ("deleted", "cut", "zeroed") for each in others]:
        home.kill_engine()
        for path in (path for pattern in patterns for path in home.engine.glob(pattern)):
            harm(path, how)
        assert "lunch" in bash(home, "ls")[1] and len(home.ask("console", "approvals")["held"]) == 1, (how, patterns)
    for name in ("hook.token", "socket", "pipe"):  # while it runs
        harm(home.engine / name, "emptied") if name == "hook.token" else (home.engine / name).unlink()
        assert "lunch" in bash(home, "ls")[1]
    harm(next(home.engine.glob("log/events/*")), "zeroed")
    harm(home.engine / "forwarders.json", "cut")
    assert home.ask("console", "forwarders") == {"forwarders": {}}
    assert "Nothing was lost" in told(home, "other") and told(home, "other") is None
    assert len(home.stoplog("log", "--local").stdout.splitlines()) == len(home.log())
    said = home.stoplog("doctor", status=1).stdout
    assert "ok     state: Part of the log" in said and "WRONG  state: " in said and "forwarders.json" in said
    assert told(home, "third") is None and "Damaged files are kept" in home.stoplog("doctor").stdout


def told(home, session):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": "Go on."}
    return home.hook("claude-code", payload).get("systemMessage")


@pytest.mark.parametrize("how", HARMS[:5])
def test_an_order_that_neither_the_log_nor_the_store_has_halts_everything(tmp_path, how):
    engine = started(tmp_path)
    halt(engine, session="b")
    decide(engine, "a")
    engine.close()
    shutil.rmtree(tmp_path / "rows")
    harm(next(tmp_path.glob("log/overrides/*")), how)
    engine = Engine(tmp_path)
    assert "`stoplog overrides lift halt-2 --local`" in decide(engine, "b").reason
    assert any(is_loss and "overrides" in text for text, is_loss in reports(engine))
    engine.close()


def test_a_store_is_made_again_from_a_trimmed_log_and_follows_the_recorded_verdicts(tmp_path):
    engine = started(tmp_path, CAP, most_bytes=40_000)
    for _ in range(100):
        decide(engine, "long")
    for _ in range(34):
        decide(engine, "short")
    decide(engine, "short", "last")
    engine.close()
    shutil.rmtree(tmp_path / "rows")
    # As a revision that denied this call would have recorded it.
    newest = [path for path in sorted(tmp_path.glob("log/decisions/*")) if path.stat().st_size][-1]
    newest.write_bytes(b'"deny"'.join(newest.read_bytes().rsplit(b'"allow"', 1)))
    engine = Engine(tmp_path)
    assert [decide(engine, "short").verdict for _ in range(2)] == ["allow", "deny"]
    assert decide(engine, "long").seq == 101
    [(text, is_loss)] = reports(engine)
    assert is_loss and "before the log's oldest event" in text
    engine.close()


def test_time_goes_on_after_a_clock_that_was_a_day_ahead(tmp_path, monkeypatch):
    def at(minutes, days=0):
        now = parse_stamp("2026-03-01T10:00:00Z") + minutes * MINUTE + days * DAY
        monkeypatch.setattr(engines, "wall_clock", lambda: now)
        return decide(engine, "s", time=stamp(now)).verdict

    engine = started(tmp_path, {"kind": "SessionRateLimit", "params": {"max": 5, "window": "1m"}})
    assert [at(0), at(0, days=1), *(at(2 * step) for step in range(1, 11))] == ["allow"] * 12
    assert [at(30) for _ in range(6)][-2:] == ["allow", "deny"]
    at(40)
    halt(engine, "1m")
    assert [at(40), at(42)] == ["deny", "allow"]
    engine.close()
    assert not audited(tmp_path)


def test_the_first_listing_after_a_start_is_whole_and_has_an_ask_that_left_the_log(home):
    home.write_policy({"kind": "RequireApproval", "params": {"tools": ["ship", "Bash"]}})
    home.policy.with_name("engine.toml").write_text("log_megabytes = 0.03")
    assert bash(home, "deploy")[0] == "ask"
    ask = home.ask("hook", "check", call("t", "ship"))
    home.ask("hook", "check", {"type": "approval", "session": "t", "ask": ask["event"], "approved": False})
    for number in range(80):
        home.ask("hook", "check", call("s", id=f"e{number}"))
    home.kill_engine()
    assert all(event["type"] == "tool_call" and event["tool"] == "fetch" for event, _ in home.log())
    assert json.loads(home.stoplog("log", "--local", "--json").stdout.splitlines()[-1])["event"] == "e79"
    assert [each["tool"] for each in home.ask("console", "approvals")["held"]] == ["Bash"]
    assert home.answer(True)["verdict"] == "allow"


def test_a_disk_that_takes_no_more_is_named_and_calls_go_on_once_it_does(home):
    home.write_policy()
    assert bash(home, "ls")[0] == "allow"
    home.kill_engine()
    payload = json.dumps(module_of("claude-code", "install").probe("ls", str(home.project)))
    said = subprocess.run(
        [sys.executable, "-m", "stoplog", "hook", "claude-code", "--local", "--timeout=200"],
        input=payload,
        capture_output=True,
        text=True,
        env=home.env,
        timeout=100,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    ).stdout
    assert '"deny"' in said and "may not grow any larger" in said
    assert bash(home, "ls")[0] == "allow" and len(home.log()) == 2 and not (home.engine / "damaged").exists()
    with pytest.raises(OSError) as full, open("/dev/full", "wb", 0) as file:
        file.write(b"x")
    assert obstacle_in(full.value, "/x") == "The disk that holds /x is full. Free some space."


def test_a_result_over_the_limit_is_judged_logged_and_shown(home):
    home.write_policy()
    after = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_use_id": "1", "tool_input": {}}
    edit = {"filePath": "/a", "originalFile": "x" * 5_000_000, "newString": "y"}
    assert home.hook("claude-code", after | {"tool_name": "Edit", "tool_response": edit}) == {}
    output = {"stdout": "first " + "é" * 3_000_000 + " last", "interrupted": False}
    answer = home.hook("claude-code", after | {"tool_name": "Bash", "tool_response": output})
    shown = answer["hookSpecificOutput"]["updatedToolOutput"]
    assert shown["stdout"][:6] + shown["stdout"][-4:] == "first last" and "stoplog left out" in shown["stdout"]
    assert [event["result"] for event, _ in home.log()] == [edit | {"originalFile": ""}, shown]


def test_each_agent_tells_its_user_of_a_refused_policy_once_in_a_session(home):
    home.write_policy(ASKING)
    bash(home, "ls")
    home.policy.write_text("rules: [{kind: nonsense}]")
    home.policy.with_name("engine.toml").write_text("log_megabites = 1")
    home.kill_engine()
    places = {"copilot": "message", "cursor": "user_message", "opencode": "notice"}
    for runtime in RUNTIMES:
        payload = json.dumps(module_of(runtime, "install").probe("ls", str(home.project)))
        first, again = (
            home.stoplog("hook", runtime, "--local", "--approval-timeout=0", input=payload).stdout for _ in range(2)
        )
        text = json.loads(first.splitlines()[0])[places.get(runtime, "systemMessage")]
        assert "nonsense" in text and "log_megabites" in text and "nonsense" not in again, runtime
        assert '"ask"' in first or '"deny"' in first
    (team := home.project / "team.yaml").write_text(json.dumps({"rules": [ASKING]}))
    home.write_policy(include=[str(team)])
    home.policy.with_name("engine.toml").unlink()
    eventually(lambda: not (home.engine / "notices/settings").exists())
    assert told(home, "new") is None
    team.write_text("rules: [{kind: misspelt}]")
    assert "team.yaml:1" in told(home, "new")
    team.write_text("rules: []")
    assert told(home, "newer") is None


@pytest.mark.parametrize("lost", ["rows", "log"])
def test_an_earlier_releases_state_opens_without_its_store_or_its_log(lost, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored/2/local-engine.tar.gz") as folder:
        folder.extractall(tmp_path, filter="data")
    shutil.rmtree(tmp_path / lost)
    engine = Engine(tmp_path)
    assert engine.decide(json.dumps(call("s", "Bash", "e2", command="ls")).encode()).seq == 2
    assert reports(engine)
    engine.close()
