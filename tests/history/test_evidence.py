"""Archives and audits of a period or a workspace, and erasing a session that is still at work."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from stoplog.history.log.archive import Archive
from tests.commands import call, eventually, stoplog

FEBRUARY = "--since", "2026-02-01", "--until", "2026-03-01"
SESSIONS = {
    "january": [("01-30", "ours"), ("01-31", None)],
    "across": [("01-31", "ours"), ("02-01", None), ("03-02", None)],
    "moved": [("02-03", "ours"), ("02-04", "theirs"), ("02-05", "ours")],
    "theirs": [("02-10", "theirs")],
    "march": [("03-01", "ours")],
}


@pytest.fixture(scope="module")
def live(module_cluster):
    module_cluster.apply({"kind": "RequireApproval", "params": {"tools": ["<b>*"]}}, {"kind": "detect_loop"})
    module_cluster.worker("--partitions", 2)
    module_cluster.send(
        call(name, id=day) | {"time": f"2026-{day}T00:00:00Z"} | ({"workspace": workspace} if workspace else {})
        for name, events in SESSIONS.items()
        for day, workspace in events
    )
    return module_cluster


def sessions_in(folder):
    return sorted(event.key.decode() for number in (0, 1) for event in Archive(folder).read("events", number))


@pytest.mark.parametrize(
    ("choice", "names"),
    [
        (FEBRUARY, ["across", "moved", "theirs"]),
        (("--workspace", "ours"), ["across", "january", "march"]),
        ((*FEBRUARY, "--workspace", "ours"), ["across"]),
    ],
)
def test_an_archive_of_some_holds_whole_sessions_and_audits_alone(live, tmp_path, choice, names):
    live.run("export", tmp_path / "some", *choice)
    assert sessions_in(tmp_path / "some") == [name for name in names for _ in SESSIONS[name]]
    audited = stoplog("audit", "--archive", tmp_path / "some", "--json").lines
    assert audited == live.run("audit", "--json", *choice).lines and audited[-1]["verified_sessions"] == len(names)
    assert len(json.loads((tmp_path / "some/manifest.json").read_text())["choice"]) == len(choice) // 2
    assert "holds the sessions" in live.run("export", tmp_path / "some", status=2).err
    assert "holds only" in live.run("trim", "--archive", tmp_path / "some", status=2).err


def test_it_can_be_cut_from_a_whole_archive_and_follows_a_session_that_leaves(live, tmp_path):
    whole, ours, heads = tmp_path / "whole", tmp_path / "ours", tmp_path / "heads"
    for event, names in ((None, {"across", "january", "march"}), ({"workspace": "theirs"}, {"across", "january"})):
        live.send([call("march", id="left") | event] if event else [])
        live.run("export", whole)
        stoplog("export", ours, "--archive", whole, "--workspace", "ours")
        assert set(sessions_in(ours)) == names
        stoplog("audit", "--archive", ours)
    live.run("audit", "--heads", heads)
    kept = heads.read_text()
    assert "left as it is" in live.run("audit", "--heads", heads, *FEBRUARY).err and heads.read_text() == kept
    for command in (("audit",), ("export", tmp_path / "none")):
        assert "No session matches" in live.run(*command, "--workspace", "uors", status=2).err


def test_the_summary_says_who_did_what_and_keeps_their_text_as_text(live, tmp_path, page):
    live.client().check(call("s", "<b>ship", "e1"))
    live.run("approvals", "approve", "s", "e1", "--by", "<i>pat")
    live.run("halt", "--session", "s", "--reason", "<script>document.title = 'x'</script>")
    live.client().check(call("s"))
    live.run("audit", "--summary", tmp_path / "summary.html")
    page.goto((tmp_path / "summary.html").as_uri())
    rows = [row.split("\t") for row in page.locator("tr").all_inner_texts()]
    assert ["<i>pat (claimed)", "approved", "<b>ship", "RequireApproval", "1"] in rows
    assert rows[-1][3:] == ["session s", "<script>document.title = 'x'</script>", "1"]
    assert rows[1][2].strip() == "tests" and page.title() == "Audit summary: all holds"


def test_a_session_that_is_erased_at_work_leaves_only_its_new_chain(live):
    client, done, decisions = live.client(), Event(), []

    def work():
        while not done.is_set():
            decisions.append(client.check(call("busy", n=len(decisions))))

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        try:
            eventually(lambda: decisions)
            erased = live.run("erase", "--session", "busy", "--yes", "--json").lines[0]
        finally:
            done.set()
        working.result()
    assert [index for index, decision in enumerate(decisions) if decision.seq == 1] == [0, erased["events"]]
    assert [problem.status for problem in live.audit().problems] == ["erased"]
