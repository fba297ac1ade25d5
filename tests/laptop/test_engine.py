"""The local engine, through real hooks."""

import json
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from stoplog import Policy
from stoplog.history.log.journal import Journal
from stoplog.hooks.claude_code.install import probe
from tests.commands import call, eventually, write_lines

ASKING = {"kind": "RequireApproval"}
UNSAVING = {"kind": "destructive_actions", "params": {"when_saved": "ask"}}


def bash(home, command, *flags, session="s", **more):
    """The verdict and its reason."""
    payload = probe(command, str(home.project)) | {"session_id": session} | more
    output = home.hook("claude-code", payload, *flags).get("hookSpecificOutput", {})
    return output.get("permissionDecision", "allow"), output.get("permissionDecisionReason", "")


def test_the_first_hook_starts_it_and_a_stop_can_be_looked_up(home):
    home.stoplog("setup", "claude-code", "--yes")
    assert bash(home, "ls") == ("allow", "")
    verdict, reason = bash(home, "rm -rf ~")
    decision = home.log()[-1][1]
    assert verdict == "deny" and reason.endswith(f"(stoplog: rule shell, session hook:s, event {decision['event']})")
    shown = home.stoplog("explain", "hook:s", "--event", decision["event"], "--archive", home.engine / "log").stdout
    assert "ruin" in shown
    assert not any(path.stat().st_mode & 0o077 for path in (home.engine, *home.engine.glob("*.token")))


def test_scratch_scripts_and_the_disk_are_known_across_a_kill(home):
    home.write_policy(UNSAVING)
    (home.project / "src").mkdir()
    assert bash(home, "mkdir -p src repro/a; echo 'rm -rf src' > tidy.sh")[0] == "allow"
    (home.project / "repro/a").mkdir(parents=True)
    home.kill_engine()
    assert [bash(home, each)[0] for each in ("rm -rf repro", "rm -rf src", "sh tidy.sh")] == ["allow", "ask", "ask"]


def test_only_an_edit_of_a_clean_file_may_be_undone(home):
    home.write_policy(UNSAVING)
    start = "git init -q; touch a.py b.py; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a"
    subprocess.run(f"{start}; echo unsaved > b.py", shell=True, check=True, cwd=home.project, env=home.env)
    for name in ("a.py", "b.py"):
        bash(home, "", tool_name="Edit", tool_input={"file_path": str(home.project / name), "new_string": "x"})
    assert [bash(home, f"git checkout {name}")[0] for name in ("a.py", "b.py")] == ["allow", "ask"]


def test_it_takes_a_saved_policy_at_once_and_keeps_the_last_good_one(home):
    assert "There is no policy" in bash(home, "ls")[1]
    home.write_policy()
    assert bash(home, "ls")[0] == "allow"
    home.write_policy(ASKING)
    assert bash(home, "ls")[0] == "ask"
    home.policy.write_text("rules: [{kind: nonsense}]")
    home.kill_engine()
    assert bash(home, "ls -l")[0] == "ask"


def test_an_ask_that_nobody_answered_is_good_for_one_call_once_granted(home):
    home.write_policy(ASKING)
    waiting = ("--wait", "--approval-timeout=0.2")
    verdict, reason = bash(home, "deploy", *waiting)
    assert verdict == "deny" and "`stoplog console`" in reason
    asked = home.log()[0][1]
    grant = {"type": "approval", "session": asked["session"], "ask": asked["event"], "approved": True}
    assert "answered on the console" in home.ask("waiting-hook", "check", grant)["reason"]
    assert home.ask("hook", "check", grant)["error"]["code"] == "unknown_ask"
    assert "role" in home.ask("hook", "approvals")["reason"]
    home.kill_engine()
    home.stoplog("console", "--no-browser")
    assert home.answer(True)["verdict"] == "allow"
    home.kill_engine()
    assert [bash(home, each, *waiting)[0] for each in ("deploy now", "deploy", "deploy")] == ["deny", "allow", "deny"]


def test_a_waiting_hook_goes_on_when_the_console_grants(home):
    home.write_policy(ASKING)
    with home.answering(True):
        assert bash(home, "deploy", "--wait")[0] == "allow"


def test_a_dead_or_hung_engine_denies(home):
    home.write_policy()
    home.hang_engine()
    assert "stoplog doctor" in bash(home, "ls", "--timeout=0.5")[1]
    home.break_engine()
    assert "stoplog doctor" in bash(home, "ls", "--timeout=0.5")[1]


def test_it_ends_when_idle_and_trims_its_log(home):
    home.write_policy({"kind": "max_tool_calls_per_session", "params": {"limit": 299}})
    home.policy.with_name("engine.toml").write_text("log_megabytes = 0.1\nidle_minutes = 0.03")
    bash(home, "ls")
    call = {"type": "tool_call", "session": "s", "tool": "t", "args": {}}
    assert [home.ask("hook", "check", call)["verdict"] for _ in range(299)][-2:] == ["allow", "deny"]
    eventually(lambda: not home.engine_process())
    assert 50_000 < sum(path.stat().st_size for path in home.engine.glob("log/*/*")) < 110_000
    assert "incomplete" in home.stoplog("audit", "--archive", home.engine / "log").stdout


def test_a_mistake_in_its_settings_unmasks_nothing_and_a_new_mask_needs_no_restart(home):
    def stores_an_address():
        bash(home, "echo ann@example.org")
        return "ann@example.org" in json.dumps(home.log()[-1][0])

    home.write_policy()
    (settings := home.policy.with_name("engine.toml")).write_text('mask = ["email"]\nlog_megabites = 1')
    assert not stores_an_address()
    settings.write_text('mask = ["secret"]')
    eventually(stores_an_address, 20)


def test_lines_that_a_power_cut_lost_or_tore_come_back(home):
    home.write_policy()
    bash(home, "ls")
    bash(home, "pwd")
    before = home.log()
    home.kill_engine()
    next(home.engine.glob("log/events/*")).write_bytes(b"\0" * 50)
    next(home.engine.glob("log/decisions/*")).unlink()
    bash(home, "id")
    assert (
        home.log()[:2] == before
        and "3 decisions verified" in home.stoplog("audit", "--archive", home.engine / "log").stdout
    )


def test_racing_hooks_and_kills_lose_nothing_and_give_a_workers_bytes(home, cluster):
    home.write_policy({"name": "calls", "kind": "max_tool_calls_per_session", "params": {"limit": 2}})
    chance, killed = random.Random(1), threading.Event()

    def agent(number):
        answers = []
        while len(answers) < 3 or not killed.is_set():
            id = f"{number}-{len(answers)}"
            answers.append((id, bash(home, "ls", "--timeout=90", session=str(number), tool_use_id=id)[0]))
            time.sleep(1 if len(answers) > 3 else 0)
        return answers

    def decided_so_far():
        return sum(path.stat().st_size for path in home.engine.glob("log/decisions/*"))

    with ThreadPoolExecutor(20) as pool:
        running = [pool.submit(agent, number) for number in range(20)]
        try:
            for _ in range(10):
                size = decided_so_far()
                eventually(lambda size=size: decided_so_far() > size)
                time.sleep(chance.random() / 20)
                home.kill_engine()
        finally:
            killed.set()
    answers = sorted(answer for each in running for answer in each.result())
    log = Journal(home.engine / "log")
    events, decisions = list(log.read("events", 0)), list(log.read("decisions", 0))
    firsts = [
        (json.loads(e.value), json.loads(d.value))
        for e, d in zip(events, decisions, strict=True)
        if not d.header("duplicate")
    ]
    assert sorted((event["call"], decision["verdict"]) for event, decision in firsts) == answers
    assert {verdict for id, verdict in answers if id.endswith(("-0", "-1"))} == {"allow"}
    assert home.stoplog("audit", "--archive", home.engine / "log").stdout.splitlines()[-2].startswith("OK")
    cluster.apply(*Policy.load(home.policy).written["rules"])
    cluster.worker()
    cluster.send(event.value for event in events)
    assert sorted(record.value for record in cluster.records(cluster.connection.decisions)) == sorted(
        d.value for d in decisions
    )


def test_overrides_reach_the_local_engine_outlive_it_and_audit(home):
    home.stoplog("setup", "claude-code", "--yes")
    assert bash(home, "stoplog exempt shell --all --for 1h --reason mine")[0] == "deny"
    assert "matches 1 session" in home.stoplog("halt", "--user", "dev", "--reason", "lunch", "--local").stdout
    home.kill_engine()
    assert "lunch" in bash(home, "ls")[1]
    home.stoplog("overrides", "lift", "halt-1", "--local")
    home.stoplog("exempt", "shell", "--all", "--for", "1h", "--reason", "tidying", "--local")
    assert bash(home, "git reset --hard")[0] == "allow"
    home.policy.write_text("rules: [{kind: nonsense}]")
    assert "nonsense" in home.ask("console", "status")["refusal"]
    assert "[shell (waived), exempt-3]" in home.stoplog("log", "--local").stdout
    home.stoplog("export", "archive", "--local")
    for folder in ("archive", home.engine / "log"):
        assert "3 decisions verified" in home.stoplog("audit", "--archive", folder).stdout


def test_a_call_that_reaches_the_engine_after_its_deadline_does_not_count(home):
    home.stoplog("setup", "claude-code", "--yes")
    bash(home, "ls", session="first")  # which starts the engine
    late = home.ask("hook", "check", call("s", id="e1") | {"deadline": "2020-01-01T00:00:00Z"})
    assert (late["verdict"], late["error"]["code"]) == ("deny", "late")
    assert home.ask("hook", "check", call("s", id="e1"))["seq"] == 1
    assert "3 decisions verified" in home.stoplog("audit", "--local").stdout


def test_the_console_keeps_its_port_and_its_link_signs_in_an_open_tab(home, page):
    home.write_policy()
    first = json.loads(home.stoplog("console", "--no-browser", "--json").stdout)
    page.goto(first["url"].partition("#")[0])
    page.get_by_label("Token").wait_for()
    home.kill_engine()
    assert json.loads(home.stoplog("console", "--no-browser", "--json").stdout) == first
    page.goto(first["url"])  # only the fragment changes, so the page is not loaded again
    page.get_by_role("heading", name="Today").wait_for()


def test_a_call_names_its_project_by_the_remote_without_credentials_or_else_by_its_folder(home):
    home.write_policy()
    subprocess.run(["git", "init", "-q"], cwd=home.project, check=True)
    bash(home, "ls")
    assert home.log()[-1][0]["project"] == home.project.name
    for remote, project in {
        "https://me:pass/w@rd@Git.example.com:8443/team/shop.git?token=x": "git.example.com/team/shop",
        "git@git.example.com:team/api.git": "git.example.com/team/api",
        "ssh://git@git.example.com:22/team/web": "git.example.com/team/web",
        "../beside/it": home.project.name,
    }.items():
        subprocess.run(["git", "config", "remote.origin.url", remote], cwd=home.project, check=True)
        bash(home, "ls")
        assert home.log()[-1][0]["project"] == project


def test_a_resumed_sessions_replies_count_once_and_an_invalid_one_holds_up_no_other(home, tmp_path):
    def reply(number, tokens=10):
        used = {"input_tokens": tokens, "output_tokens": 0}
        return {"type": "assistant", "message": {"id": f"m{number}", "model": f"model{number}", "usage": used}}

    home.write_policy({"kind": "token_budget", "params": {"max_total_tokens": 11_000}})
    path = write_lines(tmp_path / "transcript", [reply(0, -1), *map(reply, range(1, 1_100))])
    prompt = {
        "hook_event_name": "UserPromptSubmit",
        "prompt": "Go on.",
        "session_id": "s",
        "transcript_path": str(path),
    }
    assert home.hook("claude-code", prompt) == {}
    for note in home.engine.parent.glob("claude-code-1/*"):
        note.unlink()
    assert home.hook("claude-code", prompt) == {}
    log = home.log()
    assert sum(decision.get("cost", {}).get("tokens", 0) for _, decision in log) == 10_990
    assert [event.get("model") for event, _ in log[-2:]] == ["model1099", None]
    write_lines(path, [reply(0, -1), *map(reply, range(1, 1_102))])
    assert home.hook("claude-code", prompt)["decision"] == "block"
    assert len(home.log()) == len(log) + 3
    assert "OK" in home.stoplog("audit", "--local").stdout
