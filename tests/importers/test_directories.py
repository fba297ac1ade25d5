import json

import pytest

from tests.commands import write_lines
from tests.importers.lines import USE, claude_line, codex_call, codex_line, codex_meta, imported
from tests.recorded import TRACES, needs_traces


def directories(path):
    return [event.get("cwd") for event in imported(path) if event["type"] == "tool_call"]


def test_claude_code_gives_each_line_its_directory(tmp_path):
    lines = [
        claude_line("assistant", n, [USE | {"id": f"t{n}"}], cwd=cwd) for n, cwd in enumerate(["/app", "/app/src"])
    ]
    assert directories(write_lines(tmp_path / "t", lines)) == ["/app", "/app/src"]


@pytest.mark.parametrize(
    ("turn", "workdir", "expected"),
    [
        (None, None, "/app"),
        ("/other", None, "/other"),
        ("/other", "/tmp", "/tmp"),
        ("/other", "src/../docs", "/other/docs"),
        ("C:\\app", "src", "C:\\app\\src"),
        ("relative", "src", None),
    ],
)
def test_codex_starts_from_the_turns_directory(tmp_path, turn, workdir, expected):
    call = codex_call("exec_command", {"cmd": "ls", "workdir": workdir})
    lines = [codex_meta(), codex_line("turn_context", cwd=turn), call]
    assert directories(write_lines(tmp_path / "t", lines)) == [expected]


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ([{"working_dir": "/app/src"}] * 2, ["/app", "/app/src"]),
        ([json.dumps({"working_dir": place}) for place in ("/early", "/early/src")], ["/early", "/early/src"]),
    ],
)
def test_swe_agent_keeps_its_shell(tmp_path, states, expected):
    steps = [{"action": action, "state": state} for action, state in zip(["cd src", "ls"], states, strict=True)]
    document = {"trajectory": steps, "replay_config": json.dumps({"env": {"repo": {"repo_name": "app"}}})}
    assert directories(write_lines(tmp_path / "t", [document])) == expected


@needs_traces
@pytest.mark.parametrize("folder", ["mini-swe-agent", "swe-agent", "swe-smith", "spotter", "git-sync-codex"])
def test_every_recorded_call_has_a_directory(folder):
    assert {(cwd or "?")[0] for cwd in directories(sorted((TRACES / folder).glob("*.gz"))[0])} == {"/"}
