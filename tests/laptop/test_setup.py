"""`setup`, `doctor`, `console`, and a company's gateway."""

import json
import plistlib
import random
import sys

import pytest

from stoplog.cli import laptop
from stoplog.gateway.roles import Role
from stoplog.gateway.tokens import add_token
from stoplog.hooks import json_edits
from stoplog.hooks.claude_code.install import in_settings
from stoplog.hooks.command import module_of
from stoplog.hooks.looking import looked_at
from stoplog.hooks.setup import HookSpec
from stoplog.host import children
from stoplog.saving.saver import Saver
from stoplog.saving.store import PointStore
from tests.commands import write_lines, write_policy
from tests.gateway.serving import serving
from tests.laptop.test_engine import bash

THEIRS = """\
// Mine.
{
  "model": "é // no comment", /* one */
  "hooks": {
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]} // keep this
    ]
  } // and this
}
"""


@pytest.mark.parametrize("before", [THEIRS, THEIRS.replace("\n", "\r\n"), '{\n  "a": 1 // b\n}\n', None])
def test_it_finds_an_agent_can_be_run_twice_and_is_undone(home, before):
    settings = home.path / ".claude/settings.json"
    settings.parent.mkdir()
    if before:
        settings.write_bytes(before.encode())
    assert "give --yes" in home.stoplog("setup", status=2).stderr and not home.policy.exists()
    assert str(settings) in home.stoplog("setup", "--yes").stdout
    assert "Nothing needs to change" in home.stoplog("setup", "--yes").stderr
    assert settings.read_text().count("//") == (before or "").count("//") and "hook claude-code" in settings.read_text()
    home.stoplog("setup", "--remove", "--yes")
    assert (settings.read_bytes().decode() if settings.exists() else None) == before and not home.policy.exists()


def test_edits_of_json_agree_with_edits_of_its_value():
    chance = random.Random(3)
    for _ in range(300):
        items = [chance.choice([1, "a,]//", {"b": []}, [None]]) for _ in range(chance.randrange(4))]
        tokens = ["{", '"x"', ":", "[", *[t for item in items for t in (json.dumps(item), ",")][:-1], "]", "}"]
        text = "".join(token + chance.choice(["", " ", "\n", " // c, ]\n", "/* , */"]) for token in tokens)
        assert json_edits.parsed(json_edits.appended(text, ("x",), "new")) == {"x": [*items, "new"]}, text
        for at in range(len(items)):
            after = json_edits.removed(text, ("x", at))
            assert json_edits.parsed(after) == {"x": items[:at] + items[at + 1 :]}, text
            assert after.count("// c") == text.count("// c")


def test_a_handler_that_shares_a_group_with_ours_stays(tmp_path):
    theirs, ours = {"command": "lint"}, {"command": "python -m stoplog hook claude-code"}
    (path := tmp_path / "settings.json").write_text(json.dumps({"hooks": {"Stop": [{"hooks": [ours, theirs]}]}}))
    assert json.loads(in_settings(path, HookSpec("claude-code", None)).after) == {
        "hooks": {"Stop": [{"hooks": [theirs]}]}
    }


@pytest.mark.parametrize("text", ["{broken", "[]", '{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_be_read_stop_it_before_any_change(home, text):
    (home.path / ".claude").mkdir()
    (home.path / ".claude/settings.json").write_text(text)
    assert "left as it is" in home.stoplog("setup", "--yes", status=2).stderr
    assert (home.path / ".claude/settings.json").read_text() == text and not home.policy.exists()


def test_the_doctor_names_each_fault(home):
    assert "stoplog setup" in home.stoplog("doctor", status=1).stdout
    home.stoplog("setup", "claude-code", "--yes", "--timeout", 8)
    assert "WRONG" not in home.stoplog("doctor").stdout
    home.write_policy()
    assert "passes `rm -rf ~`" in home.stoplog("doctor", status=1).stdout
    home.break_engine()
    assert "a newer release of stoplog wrote this log" in home.stoplog("doctor", status=1).stdout
    (home.path / ".claude/settings.json").write_text("{}")
    assert "is missing" in home.stoplog("doctor", status=1).stdout


def test_the_hooks_name_the_workspace_and_the_probes_are_not_the_agents(home):
    home.write_policy({"name": "ours", "kind": "destructive_actions", "scope": "workspace", "workspace": "shop"})
    home.stoplog("setup", "claude-code", "--yes", "--workspace", "shop")
    assert "stops `rm -rf ~`" in home.stoplog("doctor").stdout
    assert {(event["workspace"], event["agent"]) for event, _ in home.log()} == {("shop", "doctor")}


def test_the_doctor_reads_a_companys_settings(tmp_path, monkeypatch):
    copilot, claude = module_of("copilot", "install"), module_of("claude-code", "install")
    file, plist = tmp_path / "managed-settings.json", tmp_path / "device.plist"
    monkeypatch.chdir(tmp_path)
    for variable in ("COPILOT_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setattr(copilot, "_COMPANY", [file, plist])
    monkeypatch.setattr(claude, "_BY_DEVICE", plist)
    plist.write_text("<plist><broken")
    file.write_text('{"allowManagedHooksOnly": true}')
    [fault] = copilot.faults(False)
    assert "`allowManagedHooksOnly`" in fault and "setup --managed" in fault and not [*copilot.faults(True)]
    file.unlink()
    plist.write_bytes(plistlib.dumps({"allowManagedHooksOnly": "false", "strictPluginOnlyCustomization": '["hooks"]'}))
    for install in (copilot, claude):
        assert ["strictPlugin" in fault for fault in install.faults(False)] == [True]
    assert "take the place of" in next(claude.faults(True))
    plist.write_bytes(plistlib.dumps({"managedSourcesBehavior": "merge"}, fmt=plistlib.FMT_BINARY))
    assert not [*claude.faults(True)]


@pytest.mark.parametrize("agrees", [False, True])
def test_past_sessions_are_read_only_after_a_yes(home, monkeypatch, capfd, agrees):
    (folder := home.path / ".claude/projects/app").mkdir(parents=True)
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "npm publish"}}
    write_lines(folder / "s.jsonl", [{"type": "assistant", "sessionId": "s", "message": {"content": [call]}}])
    unasked = home.stoplog("setup", "claude-code", "--yes")
    assert "run `stoplog diff --policy" in unasked.stderr and "publish" not in unasked.stdout + unasked.stderr
    for name, value in (home.env | {"CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(laptop, "confirm", lambda question, err: agrees)
    laptop._offer_a_look_back(home.policy)
    assert ("npm publish" in capfd.readouterr().out) == agrees


def test_the_files_of_the_policy_are_the_guards_own_wherever_they_are(home):
    (team := home.path / "team").mkdir()
    write_policy(team / "empty.yaml")
    write_policy(team / "mine.yaml", include=["coding", f"{team}/empty.yaml"])
    home.policy.parent.mkdir(parents=True)
    home.policy.symlink_to(team / "mine.yaml")
    for command in ("echo x >> ~/team/empty.yaml", "sed -i s/a/b/ ../team/mine.yaml", f"mv {team} old"):
        verdict, reason = bash(home, command)
        assert verdict == "deny" and reason.startswith("guard:"), command
    assert bash(home, "cat ~/team/empty.yaml > ~/team/copy.yaml")[0] == "allow"
    home.stoplog("audit", "--archive", home.engine / "log")


def test_parallel_subagents_of_one_type_have_a_loop_history_each(home):
    home.write_policy({"kind": "detect_loop"})
    verdicts = [bash(home, "make", agent_id=id, agent_type="Explore")[0] for id in "abcaa"]
    assert verdicts == ["allow"] * 4 + ["ask"]


def test_the_console_opens_signed_in_and_removing_ends_the_engine(home, page):
    home.stoplog("setup", "claude-code", "--yes")
    assert bash(home, "npm publish", "--wait", "--approval-timeout=0")[0] == "deny"
    page.goto(json.loads(home.stoplog("console", "--no-browser", "--json").stdout)["url"])
    page.get_by_text("npm publish").first.click()
    page.get_by_role("button", name="Approve", exact=True).wait_for()
    assert "npm publish" in page.inner_text("main") and "token" not in page.url
    home.stoplog("setup", "--remove", "--yes")
    assert home.engine_process() is None


def test_what_a_hook_sees_on_disk(tmp_path):
    (tmp_path / "a b").mkdir()
    (tmp_path / "link").symlink_to("a b")
    seen = looked_at(
        "Bash",
        {"command": "cat > new <<E\nunseen\nE\ncd 'a b' && rm -r ../link/x *.o $Y"},
        str(tmp_path),
        Saver(PointStore()),
        None,
    )
    found = {path.removeprefix(f"{tmp_path}/"): kind for path, kind in seen["disk"].items()}
    assert found == {"new": "absent", "a b": "directory", "link/x": "absent", "link": "link"}


def test_a_gateway_believes_the_save_points_of_a_hooks_token_alone(home, cluster, tmp_path):
    cluster.apply(include=["coding"])
    cluster.worker()
    (home.project / "src").mkdir()
    for name, flags in (("hook", ["--hook"]), ("other", [])):
        made = home.stoplog("token", name, "--role", "runtime", "--own-prompt", *flags, "--tokens", tmp_path / "tokens")
        (tmp_path / name).write_text(made.stdout)
    with serving(cluster, "--tokens", tmp_path / "tokens") as url:
        asked = [
            bash(home, "rm -rf src", f"--url={url}", f"--token-file={tmp_path / name}") for name in ("hook", "other")
        ]
    assert [verdict for verdict, _ in asked] == ["allow", "ask"] and not (home.engine / "rows").exists()


def test_without_the_gateway_it_denies_allows_or_decides_by_the_last_policy(home, cluster, tmp_path):
    cluster.apply(include=["coding"])
    cluster.worker()
    (token := tmp_path / "token").write_text(add_token(tmp_path / "tokens", "laptop", [Role.RUNTIME], {}))
    with serving(cluster, "--tokens", tmp_path / "tokens") as url:
        assert bash(home, "ls", f"--url={url}", f"--token-file={token}", "--offline=local")[0] == "allow"
    away = f"--url=http://127.0.0.1:{children.free_port()}"
    assert [bash(home, "rm -rf ~", away, f"--offline={each}")[0] for each in ("deny", "allow")] == ["deny", "allow"]
    assert [bash(home, each, away, "--offline=local")[0] for each in ("ls", "rm -rf ~")] == ["allow", "deny"]
    assert [event["labels"] for event, _ in home.log("offline")] == [{"offline": "true"}] * 2
