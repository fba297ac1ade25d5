"""Candidates and each rule's record, in Chromium and through the commands."""

import random
import subprocess

import pytest
from playwright.sync_api import expect

from stoplog.host import children
from tests.commands import STOPLOG, call, eventually, write_policy
from tests.gateway.serving import Api, serving, signed_in

SCRIPT = "<img src=x onerror=document.title='owned'>"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ASKS = {"name": "asks", "kind": "RequireApproval", "params": {"tools": ["deploy", "wipe"]}}
CANDIDATE = [
    ASKS | {"params": {"tools": ["wipe"]}},
    {"name": "mail", "kind": "BlockTool", "params": {"tools": ["mail"]}},
]
RULES = [
    ASKS,
    {"name": "wipes", "kind": "BlockTool", "params": {"tools": ["wipe"]}},
    {"name": "two", "kind": "RequireApproval", "params": {"tools": ["ship"]}, "mode": "shadow"},
]


@pytest.fixture(scope="module")
def url(module_cluster):
    module_cluster.apply(*RULES)
    module_cluster.worker("--partitions", 2)
    module_cluster.send(
        [
            {"type": "request", "session": "first", "id": "e1", "text": f"Tell Pat. {SCRIPT}", "project": "shop"},
            call("first", "mail", "e2", body=f"{SECRET} {SCRIPT}"),
            call("first", "search", "e3", q="afterwards"),
            call("held", "deploy", "e1") | {"project": "site"},
            call("held", "ship", "e2"),
        ]
    )
    module_cluster.run("approvals", "approve", "held", "e1")
    with serving(module_cluster) as url:
        yield url


def traffic(seed):
    chance = random.Random(seed)
    tools = ["deploy", "mail", "search", "wipe"]
    return [call(f"s{chance.randrange(9)}", chance.choice(tools), f"{seed}-{n}", n=n, seed=seed) for n in range(40)]


def shows_what_diff_does(page, cluster, candidate):
    *groups, summary = cluster.run("diff", "--policy", candidate, "--json").lines
    assert summary["loosened"] and summary["tightened"]
    said = "{direction} {rule} {before} → {after}, {events} events in {sessions} sessions"
    expect(page.locator(".shift h2")).to_have_text([said.format(**each) for each in groups], timeout=60_000)
    directions = ("loosened", "tightened", "rewritten", "unevaluated")
    expect(page.locator(".tile")).to_have_text([f"{each} {summary[each]}" for each in directions])
    expect(page.locator("main")).to_contain_text(f"{summary['compared']} events compared", timeout=60_000)
    return groups


def untyped(groups):
    return [{name: value for name, value in each.items() if name != "type"} for each in groups]


def fits_a_phone(page):
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_console_and_log_show_each_rules_record_and_count_by_project(module_cluster, url, page):
    signed_in(page).goto(f"{url}/#policy")
    expect(page.get_by_role("row", name="asks RequireApproval")).to_contain_text("100% of 1", timeout=30_000)
    expect(page.get_by_role("row", name="two RequireApproval")).to_contain_text("1 ask in shadow")
    fits_a_phone(page)
    lines = [" ".join(line.split()) for line in module_cluster.run("log", "--by", "rule").out.splitlines()]
    assert lines[1].startswith("asks 0 1 ") and "100% of 1" in lines[1] and lines[2] == "two 0 0 1 - - 1 ask"
    page.goto(f"{url}/#decisions")
    page.get_by_label("Count by").select_option("project")
    page.get_by_role("link", name="shop", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(3)
    counted = module_cluster.run("log", "--by", "project", "--project", "shop", "--json").lines
    assert counted == [{"project": "shop", "total": 3, "ask": 0, "deny": 0}]


def test_an_author_watches_a_shadow_opens_a_change_and_applies_the_candidate(module_cluster, url, page, tmp_path):
    live, candidate = module_cluster, write_policy(tmp_path / "candidate", *CANDIDATE, RULES[1])
    live.send(traffic(1))
    options = ["shadow", "--name", "next", "--policy", candidate, "--data-dir", tmp_path / "shadow"]
    shadow = children.start([*STOPLOG, *map(str, options), *live.options], stdout=subprocess.DEVNULL)
    try:
        eventually(lambda: Api(url, {})(None, "/trials")["trials"])
        signed_in(page).goto(f"{url}/#policy")
        page.get_by_role("link", name="Shadow next").click()
        shows_what_diff_does(page, live, candidate)
        live.send(traffic(2))
        groups = shows_what_diff_does(page, live, candidate)
        expect(page.locator("h1")).to_have_text("Shadow next live", timeout=30_000)
        expect(page.locator("main")).to_contain_text("86 of the log's 86 events read", timeout=30_000)
    finally:
        children.stop(shadow, 20)
    expect(page.locator("h1")).to_have_text("Shadow next stopped", timeout=30_000)
    again = live.run(*options, "--once", "--json").lines
    assert [line["groups"] for line in again if "groups" in line] == [untyped(groups)]
    change = page.locator(".change", has_text="[SECRET]")
    change.locator("summary").click()
    expect(change.locator("li")).to_contain_text([f"Tell Pat. {SCRIPT}", "body:", "afterwards"], timeout=30_000)
    assert SECRET not in page.content() and page.title() != "owned"
    fits_a_phone(page)

    page.get_by_role("button", name="Apply…").click()
    expect(page.get_by_role("dialog").locator(".deny").first).to_contain_text("deploy", timeout=30_000)
    page.get_by_label("Message").fill("Deploys need no approval.")
    page.wait_for_timeout(450)
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("It is in force", timeout=30_000)
    newest = Api(url, {})(None, "/policies/history")["history"][-1]
    assert newest["policy"]["rules"] == [*CANDIDATE, RULES[1]] and newest["message"] == "Deploys need no approval."
    eventually(lambda: live.client().check(call("later", "mail")).verdict == "deny")


def test_a_pasted_candidate_shows_the_same_and_an_erased_session_leaves_both(module_cluster, url, page, tmp_path):
    live, api = module_cluster, Api(url, {})
    searches = {"name": "search", "kind": "BlockTool", "params": {"tools": ["search"]}}
    candidate = write_policy(tmp_path / "candidate", searches, ASKS, CANDIDATE[1])
    live.send(traffic(3))
    live.run("shadow", "--name", "other", "--policy", candidate, "--data-dir", tmp_path / "shadow", "--once")
    signed_in(page).goto(f"{url}/#policy")
    page.get_by_role("button", name="Try a candidate").click()
    page.wait_for_timeout(450)
    for text in ("rules: [{kind: nonsense}]", candidate.read_text()):
        page.get_by_label("The whole policy").fill(text)
        page.get_by_role("button", name="Try it").click()
        if "nonsense" in text:
            expect(page.get_by_role("alert")).to_contain_text("nonsense")
    groups = shows_what_diff_does(page, live, candidate)
    tried = [each for each in api(None, "/trials")["trials"] if each.get("name") != "next"]

    def counted(trial):
        found = eventually(lambda: (got := api(None, "/trials/changes", id=trial["id"]))["is_counted"] and got)
        return [each | {"examples": each["examples"][:3]} for each in found["groups"]]

    assert [counted(each) for each in tried] == [untyped(groups)] * 2
    live.run("erase", "--session", "first", "--yes")
    after = live.run("diff", "--policy", candidate, "--json").lines[:-1]
    assert after != groups and [counted(each) for each in tried] == [untyped(after)] * 2
    api(None, "/trials/context", status=404, session="first", event="e3")
    wish = {"id": tried[0]["id"], "digest": tried[0]["digest"]}
    api(None, "/trials/apply", wish | {"digest": "another"}, status=409)
    api(None, "/trials/apply", wish | {"replaces": "an earlier one"}, status=409)
