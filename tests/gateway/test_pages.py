"""The console's other pages, in Chromium."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from stoplog.host.clock import wall_clock
from stoplog.records.clock import SECOND, stamp
from tests.commands import call, eventually, stoplog, write_policy
from tests.gateway.conftest import RULES
from tests.gateway.serving import Api, serving, signed_in

SCRIPT = "<img src=x onerror=document.title='owned'>"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
LONG = f"echo {SECRET} pat@example.com\n{'x' * 900}\ncat /etc/shadow"
DECISION = "#decision?session=look&event=e2"


@pytest.fixture(scope="module")
def url(live):
    who = {"agent": "coder", "user": "Émile", "workspace": "shop"}
    events = [
        {"type": "request", "session": "look", "text": f"Tidy up. {SCRIPT}"} | who,
        call("look", "fetch", command=LONG, beside="another argument") | {"subagent": "scout"},
        call("look", "mail", to="pat@example.com"),
        {"type": "usage", "session": "look", "cost_usd": 21},
        call("look", "search"),
        call(SCRIPT, "deploy", note="y" * 300) | {"agent": "z" * 200},
        call("bank", "refund", amount=500) | who,
    ]
    live.send([event | {"id": f"e{number}"} for number, event in enumerate(events, 1)])
    with serving(live) as url:
        yield url


@pytest.fixture
def page(page):
    return signed_in(page)


def test_a_decisions_page_has_all_of_it_and_leads_to_what_comes_next(live, url, page, tmp_path):
    page.goto(f"{url}/#session?session=look")
    page.get_by_role("link", name="fetch: echo").click()
    expect(page.locator("mark")).to_have_text(["[SECRET]", "/etc/shadow"])
    assert page.url.startswith(f"{url}/{DECISION}&offset=") and SECRET not in page.content()
    for words in ("another argument", "scout", "in shadow", "mask", "request: Tidy up.", "usage: cost_usd=21"):
        expect(page.locator("main")).to_contain_text(words)
    assert "`" not in page.inner_text("main") and "\\n" not in page.inner_text("main")
    page.get_by_role("button", name="Copy as a policy test").click()
    (tmp_path / "case.yaml").write_text(page.get_by_role("dialog").locator("pre").inner_text())
    policy = write_policy(tmp_path / "policy", RULES[3])
    assert "1 passed" in stoplog("policy", "test", tmp_path / "case.yaml", "--policy", policy).out
    page.keyboard.press("Escape")
    for button, done in (
        ("Exempt paths", "exempt-1 is in force"),
        ("Halt this agent", "halt-2 is in force. It matches 2"),
    ):
        page.get_by_role("button", name=button).press("Enter")
        page.wait_for_timeout(450)
        page.keyboard.type("A drill.")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text(done)
        page.keyboard.press("Escape")
    expect(page.locator("#strip")).to_contain_text("Halted: agent coder, workspace shop — A drill.")
    page.get_by_role("link", name="mail:").click()
    expect(page.locator("section", has_text="As rewritten")).to_contain_text("[EMAIL")
    page.get_by_role("link", name="Overrides").click()
    page.get_by_label("Lift halt-2").click()
    page.wait_for_timeout(450)
    page.get_by_role("dialog").get_by_label("Reason").fill("The drill is over.")
    page.get_by_role("button", name="Lift", exact=True).click()
    expect(page.get_by_role("row", name="halt-2")).to_contain_text("The drill is over.")
    expect(page.locator("#strip")).to_contain_text("No halt is in force")
    shown = live.run("explain", "look", "--event", "e2").out
    assert "cat /etc/shadow" in shown and "another argument" in shown and SECRET not in shown


def test_a_link_opens_the_same_decision_after_a_restart_without_the_index_and_elsewhere(live, url, page, tmp_path):
    def shown(at):
        page.goto(f"{at}/{DECISION}")
        expect(page.get_by_text("Around it")).to_be_visible()
        return page.inner_text("main"), Api(at, {})(None, "/approvals")["total"]

    first, kept = shown(url), ("--index-dir", tmp_path / "index")
    for damage in (lambda: None, lambda: None, lambda: shutil.rmtree(kept[1]), lambda: _overwrite(kept[1])):
        damage()
        with serving(live, *kept) as other:
            assert shown(other) == first
            assert len(Api(other, {})(None, "/decisions", session="look")["decisions"]) == 5


def _overwrite(folder):
    for path in folder.rglob("*.sqlite*"):
        path.write_text("This is no database. " * 500)


@pytest.mark.parametrize(
    ("query", "events"),
    [
        ({"text": "blocked pattern"}, ["e2"]),
        ({"text": "e3", "tool": "mail"}, ["e3"]),  # a random id may hold those letters too
        ({"text": "émile", "tool": "search"}, ["e5"]),
        ({"text": SECRET[4:20]}, []),
        ({"rule": "PATH"}, ["e2"]),
        ({"rule": "as", "agent": "coder"}, ["e3", "e2"]),
        ({"since": "1h", "verdict": "deny", "session": "look"}, ["e5", "e2"]),
        ({"until": "1h"}, []),
    ],
)
def test_search(url, query, events):
    assert [row["event"] for row in Api(url, {})(None, "/decisions", **query)["decisions"]] == events


def test_an_update_keeps_what_the_reader_was_doing(live, url, page):
    page.goto(f"{url}/#decisions?workspace=shop")
    expect(page.get_by_role("row", name="search")).to_contain_text("coder · Émile")
    page.get_by_label("Search").fill("half a wo")
    live.client().check(call("late") | {"workspace": "shop"})
    expect(page.get_by_role("button", name="Show 1 new")).to_be_visible()
    expect(page.get_by_label("Search")).to_be_focused()
    expect(page.get_by_label("Search")).to_have_value("half a wo")
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label("Since").fill("last week")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("write the date as 2026-03-01")


def test_pages_follow_arrival_steps_can_be_widened_and_back_keeps_the_place(live, url, page):
    """Each session's time is earlier than that of the one which arrived before it."""
    times = [stamp(wall_clock() - number * SECOND) for number in range(130)]
    live.send([call(f"paged-{n}", id="e") | {"agent": "pager", "time": time} for n, time in enumerate(times)])
    live.send([call("steps", id=f"e{n}", n=n) for n in range(30)])
    eventually(lambda: len(Api(url, {})(None, "/decisions", session="steps")["decisions"]) == 30)
    eventually(lambda: len(Api(url, {})(None, "/decisions", agent="pager", limit=200)["decisions"]) == 130)
    page.goto(f"{url}/#decisions?agent=pager")
    expect(page.locator("tbody time").first).to_contain_text("UTC")
    page.get_by_role("link", name="Open the next page").click()
    expect(page.locator("tbody tr")).to_have_count(30)
    page.go_back()
    page.get_by_role("button", name="Show older").click()
    expect(page.locator("tbody tr")).to_have_count(130)
    page.locator("a.action").last.click()
    expect(page.get_by_text("Around it")).to_be_visible()
    page.go_back()
    expect(page.locator("a.action").nth(129)).to_be_in_viewport()
    page.goto(f"{url}/#decision?session=steps&event=e20")
    page.get_by_role("button", name="Show more steps").click()
    expect(page.locator("section", has_text="Around it").locator("tbody tr")).to_have_count(30)


def test_the_first_page_is_the_overview_unless_a_call_waits_and_status_prints_the_same(live, url, page):
    page.goto(url)
    expect(page.get_by_role("heading", name="Held calls")).to_be_visible()
    live.run("approvals", "refuse", "--all", "--yes", "--key", live.key)
    eventually(lambda: not Api(url, {})(None, "/status")["held"])
    page.reload()
    expect(page.get_by_role("row", name="coder")).to_contain_text("$21.00")
    [printed], shown = live.run("status", "--json").lines, Api(url, {})(None, "/overview")
    assert printed == shown and "$21.00 spent" in live.run("status").out


def test_an_open_list_drops_what_is_erased(live, url, page):
    live.send([call(session, id="e1", note=session) | {"agent": "eraser"} for session in ("goes", "stays")])
    eventually(lambda: len(Api(url, {})(None, "/decisions", agent="eraser")["decisions"]) == 2)
    page.goto(f"{url}/#decisions?agent=eraser")
    expect(page.locator("tbody tr")).to_have_count(2)
    live.run("erase", "--session", "goes", "--yes")
    expect(page.locator("tbody tr")).to_have_text([re.compile("stays")], timeout=30_000)


def test_the_policy_page_shows_values_the_version_in_force_and_each_kinds_own_hits(live, url, page, tmp_path):
    page.goto(f"{url}/#policy")
    expect(page.get_by_role("row", name="trial block_tools")).to_contain_text("deny in shadow")
    written = Api(url, {})(None, "/policy")["policy"]
    text = json.dumps(written).replace('"max_cost_usd": 50', '"max_cost_usd": 75').replace("block_tools", "BlockTool")
    (tmp_path / "policy").write_text(text)
    assert "+    max_cost_usd: 75" in live.run("policy", "apply", tmp_path / "policy", "--dry-run").out
    live.run("policy", "apply", tmp_path / "policy", "-m", "A higher budget.", "--commit", "abc123")
    expect(page.get_by_role("row", name="in force")).to_contain_text("abc123 A higher budget.")
    expect(page.locator(".diff .deny").filter(has_text="max_cost_usd")).to_have_text("- max_cost_usd: 50")
    expect(page.get_by_role("row", name="trial BlockTool")).not_to_contain_text("deny")


@pytest.mark.parametrize(("width", "scheme"), [(390, "light"), (1280, "dark")])
def test_every_page_fits_and_axe_finds_no_serious_fault(live, url, browser, width, scheme):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    axe = cache / "stoplog/test-agents/axe/node_modules/axe-core/axe.min.js"
    if not axe.exists():
        pytest.skip("axe is not installed; run .ci/agents/axe")
    live.client().check(call("waits-again", "deploy", note="y" * 300) | {"agent": "z" * 200})
    waits_for = {"#held": "article", "#decisions": "td", "#session?session=look": "td", DECISION: "mark"}
    waits_for |= {
        "#overview": ".chart",
        "#spend": ".meter",
        "#overrides?all=true": "main button",
        "#policy": ".diff",
        "#decisions?by=rule": "td",
        f"#trial?id={Api(url, {})(None, '/trials', 'rules: []')['id']}": ".change",
        "#session?session=no": ".empty a",
    }
    with browser.new_context(viewport={"width": width, "height": 800}, color_scheme=scheme) as context:
        context.add_init_script(path=axe)
        page = signed_in(context.new_page())
        for address, selector in waits_for.items():
            page.goto("about:blank")
            page.goto(f"{url}/{address}")
            page.wait_for_selector(selector)
            for opener in (".opener", ".change summary", "button:text('Halt…')"):
                if page.locator(opener).count():
                    page.locator(opener).first.click()
                    page.wait_for_selector(".details, .nearby, dialog[open]")
            faults = page.evaluate("axe.run()")["violations"]
            serious = [(each["id"], each["nodes"][0]) for each in faults if each["impact"] in ("serious", "critical")]
            assert serious == [], address
            assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth"), (
                address
            )


def test_a_diff_report_says_what_it_compared_and_what_it_could_not(tmp_path):
    (tmp_path / "broken.jsonl").write_bytes(b"\x1f\x8b broken")
    events = [call("s", id="e1", command=LONG), call("s", id="e2", to="pat@example.com")]
    (tmp_path / "events.jsonl").write_text(
        "".join(json.dumps(e | {"time": "2026-03-01T10:30:00Z"}) + "\n" for e in events)
    )
    options = ("--policy", write_policy(tmp_path / "policy", *RULES[3:5]), "--html", report := tmp_path / "report.html")
    stoplog("diff", tmp_path / "broken.jsonl", *options, status=2)
    assert "Nothing was compared" in (text := report.read_text()) and "gzip data" in text and "No verdict" not in text
    stoplog("diff", tmp_path / "events.jsonl", "--since", "2026-03-01", *options)
    for words in ("events.jsonl", "from 2026-03-01 00:00", "between 2026-03-01 10:00", "cat /etc/shadow", "[EMAIL"):
        assert words in report.read_text()


def test_a_diff_report_keeps_arguments_apart_states_no_made_up_time_and_fits_a_phone(tmp_path, browser):
    args = {"model": "the-argument", "cwd": "/its/own", "password": "tulips", "command": f"cat /etc/shadow {'y' * 300}"}
    calling = {"id": "c1", "type": "function", "function": {"name": "fetch", "arguments": json.dumps(args)}}
    messages = [{"role": "user", "content": "Go."}, {"role": "assistant", "tool_calls": [calling]}]
    (tmp_path / "chat.json").write_text(json.dumps({"model": "the-model", "messages": messages}))
    policy = write_policy(
        tmp_path / "policy", RULES[3] | {"name": "a_rule_with_a_very_long_name_that_has_no_spaces_in_it"}
    )
    stoplog("diff", tmp_path / "chat.json", "--policy", policy, "--html", report := tmp_path / "report.html")
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        (page := context.new_page()).set_content(report.read_text())
        text = page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert "model: the-argument" in text and "(event's model): the-model" in text and "tulips" not in text
    assert "2026-01-01" not in text and "record no times" in text
