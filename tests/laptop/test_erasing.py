"""Erasing and trimming the local engine's log."""

import json

from tests.commands import call
from tests.history.searching import files_with

MARKER = "Zq7xKw3vJp9mRt"


def test_an_erased_user_leaves_no_byte_and_a_trimmed_log_goes_on(home, tmp_path):
    home.write_policy({"kind": "RequireApproval", "params": {"tools": ["ship"]}})
    archive, heads = tmp_path / "archive", tmp_path / "heads"

    def run(*words):
        return [json.loads(line) for line in home.stoplog(*words, "--local", "--json").stdout.splitlines()]

    def send(*events):
        home.stoplog("console", "--no-browser")
        return [home.ask("hook", "check", event) for event in events]

    send(call("gone", "ship", parcel=MARKER) | {"user": "leaving"}, call("stays"), call("gone", note=MARKER))
    run("export", archive)
    run("audit", "--heads", heads)
    assert run("log", "--user", "leaving") and len({path.parts[-2] for path in files_with(MARKER, home.engine)}) >= 3
    assert run("erase", "--user", "leaving", "--archive", archive, "--yes")[0]["events"] == 2
    assert not files_with(MARKER, home.engine, archive) and not run("approvals", "list")

    home.kill_engine()
    assert [each["seq"] for each in send(call("gone"), call("stays"))] == [1, 2]
    assert run("audit", "--heads", heads)[-1].items() >= {"verified": 3, "erased": 2}.items()
    run("export", archive)
    assert run("trim", "--archive", archive)[-1]["deleted"] == 5 and not home.log()
    home.kill_engine()
    assert send(call("stays"))[0]["seq"] == 3
    assert run("export", archive)[0].items() >= {"events": 1, "lost": 0}.items()
    audited = home.stoplog("audit", "--archive", archive, "--heads", heads).stdout
    assert "4 decisions verified, 2 erased" in audited
