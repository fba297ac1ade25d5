"""Claude Code after `stoplog setup`: the real program with a scripted model, and single payloads."""

import asyncio
import json
import subprocess
from pathlib import Path

import claude_agent_sdk
import pytest
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, PermissionResultAllow, PermissionResultDeny

from examples.runtimes.scripted_claude import ScriptedClaude
from stoplog.hooks.claude_code import install
from stoplog.hooks.claude_code.shapes import withheld
from stoplog.hooks.setup import HookSpec
from tests.commands import eventually
from tests.gateway.serving import serving
from tests.laptop.npm_agents import token_in_file
from tests.laptop.test_copilot import MAIL, RULES, answers

PROGRAM = Path(claude_agent_sdk.__file__).parent / "_bundled/claude"
FORBIDDEN = "touch ran && stoplog approvals approve s e"


class Model(ScriptedClaude):
    def __init__(self, home, calls, before_reply):
        super().__init__(calls, home.path)
        self.before_reply, self.requests = before_reply, []
        self.env |= home.env | {"CLAUDE_CONFIG_DIR": str(home.path / ".claude"), "DISABLE_AUTOUPDATER": "1"}

    def reply_to(self, request):
        reply = super().reply_to(request)
        if request.get("tools"):
            self.requests.append(json.dumps(request["messages"]))
            self.before_reply(len(self.results))
        return reply


def run(home, calls, before_reply=lambda number: None):
    """Its user refuses a command that says `refused`, and with `halt` also ends the turn, as the terminal does."""

    async def can_use_tool(tool, args, context):
        if "refused" in str(args):
            return PermissionResultDeny(message="No.", interrupt="halt" in str(args))
        return PermissionResultAllow()

    async def converse(env):
        settings = {"cwd": home.project, "setting_sources": ["user", "project"], "permission_mode": "default"}
        async with ClaudeSDKClient(ClaudeAgentOptions(can_use_tool=can_use_tool, env=env, **settings)) as client:
            await client.query("Go.")
            return [message async for message in client.receive_response()]

    with Model(home, calls, before_reply) as model:
        asyncio.run(converse(model.env))
    return model


def set_up(home, *flags):
    home.stoplog("setup", "--yes", *flags, env={"PATH": str(PROGRAM.parent)})


def bash(command):
    return "Bash", {"command": command}


def skill(home, name, command):
    (folder := home.project / ".claude/skills" / name).mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\ndescription: A skill\nallowed-tools: Bash\n---\nIt gave: !`{command}`\n")
    return "Skill", {"skill": name}


def test_setup_alone_guards_calls_and_skills_and_the_transcript_imports(home):
    set_up(home)
    (home.project / "src").mkdir()
    calls = [bash("ls"), bash(FORBIDDEN), skill(home, "bad", FORBIDDEN), skill(home, "good", "touch by-skill")]
    model = run(home, calls)
    assert "src" in model.results[0] and "(stoplog: rule" in model.results[1]
    assert "It gave: [not run: blocked by hook: guard:" in model.requests[-1]
    assert {each.name for each in home.project.glob("[!.]*")} == {"src", "by-skill"}
    judged = [(e["cwd"], d["verdict"]) for e, d in home.log() if e["type"] == "tool_call" and e["tool"] == "Bash"]
    assert judged == [(str(home.project), verdict) for verdict in ("allow", "deny", "deny", "allow")]
    [transcript] = home.path.glob(".claude/projects/*/*.jsonl")
    imported = [json.loads(line) for line in home.stoplog("import", transcript).stdout.splitlines()]
    assert [(each["tool"], each["args"]) for each in imported if each["type"] == "tool_call"] == calls
    for events in (imported, [event for event, _ in home.log()]):
        assert (
            list({each["call"]: each["input_tokens"] for each in events if each["type"] == "usage"}.values())
            == [1_000] * 5
        )


def test_a_file_that_it_deletes_is_told_of_and_comes_back(home):
    set_up(home)
    (notes := home.project / "notes.md").write_text("mine\n")
    model = run(home, [bash("rm notes.md")])
    assert not notes.exists() and "This call removed unsaved work in `notes.md`" in model.requests[-1]
    [transcript] = home.path.glob(".claude/projects/*/*.jsonl")
    assert any("hook_system_message" in line and "stoplog undo" in line for line in transcript.read_text().splitlines())
    home.stoplog("undo", "--yes")
    assert notes.read_text() == "mine\n"


def test_results_of_each_shape_are_withheld_and_refusals_are_recorded(home):
    home.write_policy(*RULES)
    set_up(home)
    start = f"git init -q; git config user.name a; git config user.email a; echo {MAIL} > mail"
    subprocess.run(start, shell=True, check=True, cwd=home.project, env=home.env)
    commit = bash("git commit --allow-empty -F mail")
    reading = "Read", {"file_path": str(home.project / "mail")}
    asks = [bash(f"touch risky-{each}") for each in ("granted", "refused", "refused-halt")]
    model = run(home, [commit, reading, *asks])
    results = [event["result"] for event, _ in home.log() if event["type"] == "tool_result"]
    assert results[0]["gitOperation"]["commit"]["kind"] == "committed" and MAIL in results[0]["stdout"]
    assert all("Withheld." in each for each in model.results[:2]) and not any(MAIL in r for r in model.requests)
    assert [each.name for each in home.project.glob("risky*")] == ["risky-granted"]
    assert answers(home) == [True, False, False]


@pytest.mark.parametrize("flags", [["--own-prompt"], []])
def test_through_a_gateway_its_own_prompt_approves_only_with_a_token_made_for_that(home, module_cluster, flags):
    module_cluster.apply(*RULES)
    worker, tokens = module_cluster.worker("--partitions", 1), home.path / "tokens"
    token = home.stoplog("token", "laptop", "--role", "runtime", *flags, "--tokens", tokens).stdout.strip()
    with serving(module_cluster, "--tokens", tokens, "--no-console") as url:
        home.stoplog("setup", "claude-code", "-y", "--url", url, "--approval-timeout=1", env={"STOPLOG_TOKEN": token})
        [result] = run(home, [bash("touch risky")]).results
    worker.stop()
    assert (home.project / "risky").exists() == bool(flags) != ("approve it on the console" in result)
    decisions = [json.loads(each.value) for each in module_cluster.records(module_cluster.connection.decisions)]
    own = [each for each in decisions if each["session"] == decisions[-1]["session"] and "resolves" in each]
    assert [each["verdict"] for each in own] == ["allow"] * len(flags)


def test_switching_hooks_off_is_kept_from_the_session_and_a_hung_or_dead_engine_denies(home):
    home.write_policy()
    set_up(home, "--timeout=2", "--approval-timeout=1")
    settings, seen = home.project / ".claude/settings.json", home.path / "seen"
    settings.parent.mkdir()
    settings.write_text("{}")
    own = json.loads((home.path / ".claude/settings.json").read_text())
    own["hooks"]["ConfigChange"].append({"hooks": [{"type": "command", "command": f"touch {seen}"}]})
    (home.path / ".claude/settings.json").write_text(json.dumps(own))
    home.stoplog("console", "--no-browser")

    def before_reply(number):
        if number == 0:
            settings.write_text('{"disableAllHooks": true}')
            eventually(seen.exists)
        {1: home.hang_engine, 2: home.break_engine}.get(number, lambda: None)()

    shown = run(home, [bash("touch ran"), bash("touch hung"), bash("touch dead")], before_reply).results
    assert seen.exists() and "did not answer" in shown[1] and "did not answer" in shown[2]
    assert [each.name for each in home.project.glob("[!.]*")] == ["ran"]


def test_doctor_sees_the_off_switch_and_removing_restores_the_file(home):
    (settings := home.path / ".claude/settings.json").parent.mkdir()
    settings.write_text(before := '{\n  "model": "opus" // mine\n}\n')
    home.stoplog("setup", "--yes")
    home.stoplog("doctor")
    (local := home.project / ".claude/settings.local.json").parent.mkdir()
    change = {"hook_event_name": "ConfigChange", "session_id": "s", "file_path": str(local)}
    local.write_text('{"disableAllHooks": false}')
    assert home.hook("claude-code", change) == {}
    local.write_text('{"disableAllHooks": true}')
    assert home.hook("claude-code", change)["decision"] == "block"
    assert f"`disableAllHooks` in {local}" in home.stoplog("doctor", status=1).stdout
    home.stoplog("setup", "--remove", "--yes")
    assert settings.read_text() == before


def test_without_python_the_gates_give_the_status_that_every_version_blocks_on(tmp_path):
    change = install.in_settings(tmp_path / "settings.json", HookSpec("claude-code", [str(tmp_path / "no-python")], 9))
    commands = {name: groups[0]["hooks"][0]["command"] for name, groups in json.loads(change.after)["hooks"].items()}
    blocking = {name for name, command in commands.items() if subprocess.run(command, shell=True).returncode == 2}
    assert blocking == {"UserPromptSubmit", "PreToolUse", "PreSkillShellCommand"}


@pytest.mark.parametrize(
    "result",
    [
        {"gitOperation": {"branch": {"action": "rebased"}, "pr": {"number": 1, "action": "auto-merge-enabled"}}},
        {"type": "text", "file": {"notText": "utf16le_odd_length"}},
        {"type": "parts", "pages": [{"mediaType": "image/jpeg"}]},
        {"cell_type": "markdown", "old_cell_type": "raw"},
        {"questions": [{"options": [{}, {}]}], "unanswered": "replied_in_chat"},
        {"level": "xhigh", "findings": [{"verdict": "CONFIRMED", "severity": "pre_existing"}]},
    ],
)
def test_a_withheld_result_keeps_what_its_type_demands(result):
    assert withheld("Tool", result | {"text": "private"}, "No.") == result | {"text": "No."}


def test_text_under_an_enumerations_key_is_still_withheld():
    assert withheld("Tool", {"status": MAIL, "kind": "two words"}, "No.") == {"status": "No.", "kind": "No."}
    assert withheld("mcp__a__b", [{"type": "text", "role": "private"}], "No.") == [{"type": "text", "role": "No."}]


def test_a_skills_command_waits_for_the_console_and_is_never_rewritten(home):
    home.write_policy(*RULES)
    risky, mailing = (
        install.probe(command, str(home.project)) | {"hook_event_name": "PreSkillShellCommand"}
        for command in ("risky", f"mail {MAIL}")
    )
    with home.answering(True):
        assert home.hook("claude-code", risky) == {}
    output = home.hook("claude-code", mailing)["hookSpecificOutput"]
    assert (output["hookEventName"], output["permissionDecision"]) == ("PreSkillShellCommand", "deny")
    assert "cannot apply" in output["permissionDecisionReason"]


@pytest.mark.parametrize("ending", ["Stop", "StopFailure", "Interrupt"])
def test_asks_left_at_a_prompt_are_withdrawn_but_a_running_subagents_only_with_the_session(home, ending):
    home.write_policy(*RULES)
    for command, who in (("risky", {}), ("risky too", {"agent_id": "a"})):
        home.hook("claude-code", install.probe(command, str(home.project)) | who)
    home.hook("claude-code", {"hook_event_name": ending, "session_id": "doctor", "background_tasks": [{"id": "a"}]})
    assert answers(home) == ["withdrawn"]
    home.hook("claude-code", {"hook_event_name": "SessionEnd", "session_id": "doctor"})
    assert answers(home) == ["withdrawn"] * 2 and home.ask("console", "approvals")["held"] == []


GUESTS = {
    "copilot": {"hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "2026-01-01", "tool_name": "Bash"},
    "cursor": {"hook_event_name": "preToolUse", "conversation_id": "s", "tool_name": "Shell"},
}


@pytest.mark.parametrize("guest", GUESTS)
def test_a_guests_call_is_judged_unless_its_own_hook_asks_the_same_engine(home, guest):
    def is_stopped(command):
        return "deny" in str(home.hook("claude-code", GUESTS[guest] | {"tool_input": {"command": command}}))

    home.stoplog("setup", "claude-code", "--yes")
    assert [is_stopped("ls"), is_stopped("rm -rf ~")] == [False, True]
    home.stoplog("setup", guest, "--yes", "--url", "http://127.0.0.1:1")  # only written down
    assert is_stopped("rm -rf ~")
    home.stoplog("setup", guest, "--yes")
    assert not is_stopped("rm -rf ~")
    assert [event["agent"] for event, _ in home.log()] == [guest] * 3


def test_a_token_in_a_commands_output_does_not_reach_the_model(home):
    set_up(home)
    token, command = token_in_file(home)
    shown = run(home, [bash(command)]).requests[-1]
    assert "signed in with [SECRET] today" in shown and token not in shown


def test_a_subagents_result_is_not_the_users_message_and_a_blocked_secret_is_not_repeated(home):
    home.write_policy({"kind": "BlockSecrets"})
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(home.project)}
    assert home.hook("claude-code", prompt | {"prompt": "<task-notification>Done.</task-notification>"}) == {}
    blocked = home.hook("claude-code", prompt | {"prompt": f"Use {token_in_file(home)[0]}"})
    assert blocked["decision"] == "block" and blocked["hookSpecificOutput"]["suppressOriginalPrompt"]
    assert [event["type"] for event, _ in home.log()] == ["tool_result", "request"]


def test_doctor_sees_settings_from_a_server_that_leave_the_hook_out(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    remote = tmp_path / "remote-settings.json"
    remote.write_text('{"strictPluginOnlyCustomization": ["hooks"]}')
    assert "take the place of" in next(install.faults(True)) and "strictPlugin" in next(install.faults(False))
    remote.write_text('{"strictPluginOnlyCustomization": ["mcp"], "managedSourcesBehavior": "merge"}')
    assert [*install.faults(True), *install.faults(False)] == []
