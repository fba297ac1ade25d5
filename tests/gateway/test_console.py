"""The queue of held calls in Chromium, against a server with private tokens."""

import json
import random
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from stoplog import Client
from stoplog.cli.app import app_for
from stoplog.gateway.api.every import ROUTES
from stoplog.gateway.roles import Role
from stoplog.gateway.tokens import add_token, revoke
from stoplog.host import places
from stoplog.host.login import login_name
from tests.adapters import runtimes
from tests.commands import call, eventually
from tests.gateway.serving import Api, card, opened, private, serving, signed_in

SCRIPT = "<img src=x onerror=document.title='owned'><script>document.title='owned'</script>"

DESKTOP = {"width": 1280, "height": 900}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def url(live):
    with serving(live) as url:
        yield url


@pytest.fixture
def page(page):
    return signed_in(page)


def test_an_approval_lets_the_waiting_runtime_go_on(live, url, page, tmp_path):
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyzABCDEFGHIJ0123456789", k=36))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{url}/#held")
    expect(page.get_by_text("No call is waiting")).to_be_visible()
    scene = runtimes.Scene(
        tmp_path, f"{SCRIPT} {token} \u202e", live.client(), [], options={"wait": True, "approval_timeout": 40}
    )
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(runtimes.langchain, scene)
        shown = opened(page, "act")
        expect(shown.locator("dd pre")).to_have_text(f"{SCRIPT} ghp_[SECRET] \\u{{202e}}")
        assert scene.ran == [] and token not in page.content() and page.locator("main img, main script").count() == 0
        shown.get_by_role("button", name="Approve").click()
        assert running.result() == "all done" and len(scene.ran) == 1
    expect(shown.locator(".state")).to_have_text(f"Approved by {login_name()} (claimed).")
    assert "owned" not in page.title() and all(request.startswith(url) for request in requests)


def test_two_browsers_answer_a_moving_queue_and_no_answer_goes_astray(live, url, browser):
    """Each aims at a card, the queue then moves, and the press comes where the button was."""
    client, chance, aimed = live.client(), random.Random(5), {}
    pages = [signed_in(browser.new_context(**options).new_page()) for options in ({"viewport": DESKTOP}, PHONE)]

    def hold(number):
        client.check(call(f"moving-{number}", "deploy", "e1", mark=f"call-{number}.") | {"agent": "mover"})

    for number in range(4):
        hold(number)
    for page in pages:
        page.goto(f"{url}/#held?agent=mover")
    for turn in range(6):
        for page in pages:
            if turn in (3, 5):
                page.get_by_role("button", name=re.compile(r"Show \d+ new")).click(click_count=2)
        targets = [turn, turn or 1]
        places = []
        for page, target in zip(pages, targets, strict=True):
            shown = card(page, f"call-{target}.")
            shown = shown if shown.locator(".details").count() else opened(page, f"call-{target}.")
            name = chance.choice(["Approve", "Refuse"])
            (pressed := shown.get_by_role("button", name=name, exact=True)).scroll_into_view_if_needed()
            places.append((pressed, pressed.bounding_box()))
            aimed.setdefault(f"moving-{target}", set()).add(name == "Approve")
        hold(4 + turn)
        for page, (pressed, box) in zip(pages, places, strict=True):
            page.wait_for_timeout(1_100 if page is pages[1] else 450)  # the first's answer reaches the second's page
            assert pressed.bounding_box() == box
            point = box["x"] + 9, box["y"] + 9
            for _ in range(2):
                page.touchscreen.tap(*point) if page is pages[1] else page.mouse.dblclick(*point)
        expect(card(pages[1], f"call-{turn}.")).to_contain_text(re.compile("(Approved|Refused) by"))
        if turn in (2, 4):
            expect(pages[0].get_by_role("button", name=re.compile(r"Show \d+ new"))).to_be_visible()
    events = [json.loads(record.value) for record in live.records(live.connection.events)]
    answers = [event for event in events if event["type"] == "approval" and event["session"].startswith("moving")]
    assert {event["session"] for event in answers} == aimed.keys()
    assert all(event["approved"] in aimed[event["session"]] for event in answers)
    for page in pages:
        page.context.close()


def test_a_card_names_who_made_the_call_stays_small_and_warns_that_its_agent_went_on(live, url, page):
    client = live.client()
    client.check(call("handed-over", "deploy", text="line\n" * 1_500) | {"agent": "first", "user": "asker"})
    client.check({"type": "request", "session": "handed-over", "agent": "second", "user": "other", "text": "Go on."})
    page.goto(f"{url}/#held?session=handed-over")
    shown = opened(page, "deploy")
    expect(shown.locator(".opener")).to_contain_text("just now · first · asker")
    expect(shown.locator(".state")).to_contain_text("may have stopped waiting: it has sent 1 event since")
    assert shown.bounding_box()["height"] < 900


def test_an_answer_that_no_worker_has_taken_is_called_so_and_cannot_be_contradicted(live, page):
    client = live.client()
    asked = client.check(call("paused", "deploy", "e1"))
    with serving(live, "--timeout", 1) as url:
        page.goto(f"{url}/#held?session=paused&ask=e1")  # as the webhook links to it
        expect(page.locator(".details")).to_be_visible()
        page.wait_for_timeout(450)
        live.running.process.send_signal(signal.SIGSTOP)
        try:
            page.get_by_role("button", name="Approve", exact=True).click()
            expect(page.locator(".details button.working").first).to_be_visible()
            expect(page.locator(".state")).to_contain_text("it counts once one does")
            expect(page.get_by_role("button", name="Refuse", exact=True)).to_be_disabled()
        finally:
            live.running.process.send_signal(signal.SIGCONT)
        expect(page.locator(".state")).to_contain_text("Approved by")
        assert client.wait(asked, 60).verdict == "allow"
        page.goto(f"{url}/#held?session=nobody")
        expect(page.get_by_text("No waiting call matches")).to_be_visible()
    expect(page.get_by_text("Whether a call waits is not known")).to_be_visible()


def test_many_calls_are_reached_and_answered_by_keyboard_alone(live, url, page):
    client = live.client()
    live.send([call(f"many-{n}", "deploy", "e1", n=n) | {"agent": "busy"} for n in range(60)])
    page.goto(f"{url}/#held?agent=busy")
    eventually(lambda: page.keyboard.press("n") or page.locator("article").count() == 60)
    for keys, words in (("ja", "Approved by"), ("jr", "Refused by")):
        page.keyboard.press(keys[0])
        expect(page.locator("article:focus-within .details")).to_be_visible()
        page.wait_for_timeout(450)
        page.keyboard.press(keys[1])
        page.keyboard.press("Control+Enter")
        expect(page.locator("article:focus-within .state")).to_contain_text(words)
    page.get_by_label("Select all calls of deploy").press("Space")
    page.get_by_label("Refuse the selection").press("Enter")
    expect(page.get_by_role("dialog").locator("li")).to_have_count(58)
    late = client.check(call("many-late", "deploy") | {"agent": "busy"})
    page.wait_for_timeout(450)
    page.get_by_role("dialog").get_by_label("Reason").fill("Not today.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("(claimed): Not today.")).to_have_count(58)
    assert client.wait(late, 0).error.code == "timeout"


def test_a_key_is_chosen_once_names_its_owner_and_counts_towards_a_quorum(live, url, page):
    client = live.client()
    asked = client.check(call("bank", "wire", amount=12345678901234567891))
    client.check(call("bank", "refund"))
    page.goto(f"{url}/#held?session=bank")
    eventually(lambda: page.keyboard.press("n") or page.locator("article").count() == 2)
    wire = opened(page, "wire")
    expect(wire.locator("dd pre")).to_have_text("12345678901234567891")
    wire.locator("input[type=file]").set_input_files(__file__)
    expect(wire.locator(".state")).to_contain_text("That file is not a private key")
    wire.locator("input[type=file]").set_input_files(live.key)
    expect(wire).to_contain_text("Signing with key.pem")
    wire.get_by_label("Reason").fill("Too much.")
    wire.get_by_role("button", name="Refuse").click()
    assert client.wait(asked, 60).reason == "The call was refused by its approver. Too much."
    expect(wire.locator(".state")).to_have_text("Refused by pat (proven): Too much.")
    assert wire.locator(".tag").first.get_attribute("class") == "tag quiet"
    opened(page, "refund").get_by_role("button", name="Approve").click()
    expect(card(page, "refund").locator(".opener .tag")).to_have_text("1 of 2")


def test_a_grant_is_remembered_and_the_loser_of_a_race_is_told_who_won(live, url, page):
    client = live.client()
    client.check(call("again", "deploy", "e1"))
    page.goto(f"{url}/#held?session=again")
    shown = opened(page, "deploy")
    shown.get_by_label("also approve every call of deploy").check()
    shown.get_by_role("button", name="Approve").click()
    expect(shown.locator(".state")).to_contain_text("Approved")
    assert client.check(call("again", "deploy", n=2)).verdict == "allow"
    lost = Api(url, {}).reply(None, "/approvals", {"session": "again", "ask": "e1", "approved": False})
    assert f"approved by {login_name()} (claimed)" in lost.json()["error"]["message"]


def test_another_page_cannot_approve(live, url, page):
    client = live.client()
    asked = client.check(call("target", "deploy", id="e1"))
    eventually(lambda: Api(url, {})(None, "/approvals", session="target")["held"])
    answer = {"session": "target", "ask": "e1", "approved": True}
    with HTTPServer(("127.0.0.1", 0), type("Blank", (SimpleHTTPRequestHandler,), {"do_GET": _blank})) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        for route, body in (("approvals", answer), ("check", answer | {"type": "approval"})):
            posting = "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body: JSON.stringify(body)})"
            with page.expect_response(f"{url}/api/v2/{route}") as response:
                page.evaluate(posting, [f"{url}/api/v2/{route}", body])
            assert response.value.status == 401
        other.shutdown()
    assert "frame-ancestors 'none'" in httpx.get(url).headers["content-security-policy"]
    assert client.wait(asked, 0.5).error.code == "timeout"
    assert Api(url, {})(None, "/approvals", answer)["verdict"] == "allow"


def _blank(handler):
    handler.send_response(200)
    handler.send_header("Content-Type", "text/html")
    handler.end_headers()


def test_signing_in_takes_a_token_as_it_is_pasted_says_who_it_is_and_can_be_undone(live, page, tmp_path):
    token = add_token(tmp_path / "tokens", "pat", [Role.AUDITOR], {})
    live.client().check(call("read-only", "deploy"))
    with serving(live, "--tokens", tmp_path / "tokens") as url:
        page.goto(f"{url}/#held?session=read-only")
        for pasted, words in (("é", "That is not a token"), ("wrong", "not accepted"), (f" “{token}” ", "pat auditor")):
            page.get_by_label("Token").fill(pasted)
            page.keyboard.press("Enter")
            expect(page.locator("body")).to_contain_text(words)
        expect(opened(page, "deploy").locator(".state")).to_contain_text("Only someone with the role approver")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.locator("article").count() == 0 and page.evaluate("sessionStorage.length") == 0


def answers_in(live, start):
    events = [json.loads(record.value) for record in live.records(live.connection.events)]
    return [event for event in events if event["type"] == "approval" and event["session"].startswith(start)]


def test_by_default_only_health_answers_without_a_token_and_commands_find_theirs(live, url, tmp_path):
    for method, path in [(route.method, route.path) for route in ROUTES] + [("GET", "/openapi.json")]:
        assert httpx.request(method, url + path).status_code == 401, path
    assert [httpx.get(f"{url}/{path}").status_code for path in ("healthz", "readyz")] == [200, 200]
    assert Path(places.gateway("console.token")).stat().st_mode & 0o077 == 0
    with Client(url=url, timeout=60) as client:
        asked = client.check(call("found", "deploy", "e1"))
        assert client.check({"type": "approval", "session": "found", "ask": "e1", "approved": True}).verdict == "deny"
        assert Api(url, {"runtime": private("runtime")})("runtime", "/decisions")["decisions"] == []
        eventually(lambda: Api(url, {})(None, "/approvals", session="found")["held"])
        assert (
            CliRunner().invoke(app_for("approvals"), ["approvals", "approve", "found", "e1", "--url", url]).exit_code
            == 0
        )
        assert client.wait(asked, 60).verdict == "allow"
    assert places.private_token("127.0.0.1", live.running.port, "console") is None  # another program's port


def test_random_typing_scrolling_and_reopening_answers_no_call(live, url, page):
    chance, name = random.Random(0), "typed"
    live.send([call(f"{name}-{n}", "deploy", "e1", n=n) | {"agent": name} for n in range(25)])
    eventually(lambda: Api(url, {})(None, "/approvals", agent=name)["total"] == 25)
    page.clock.install()
    page.goto(address := f"{url}/#held?agent={name}")
    keys, reached = [*"aarrjkxn", "Tab", "Tab", "Tab", "Shift+Tab", "Space", "Space", "Enter", "Enter"], set()
    for _ in range(30):
        if page.url != address or not page.locator("article").count():  # a link or "Sign out" was pressed
            page.goto("about:blank")
            page.goto(address)
        if not page.locator("dialog[open]").count():
            page.locator(".opener").nth(chance.randrange(25)).click()
        elif chance.random() < 0.3:
            page.keyboard.press("Escape")
        for _ in range(8):
            page.clock.fast_forward(450)  # so that no press is ignored merely for coming too soon
            if (roll := chance.random()) < 0.1:
                page.mouse.wheel(0, chance.randrange(-2_000, 2_000))
            elif roll < 0.2:
                page.keyboard.type("Wait for Monday\n")
            else:
                if page.evaluate("document.activeElement.matches('.answers')"):
                    reached.add(key := chance.choice(["Space", "Enter"]))
                    page.keyboard.press(key)
                page.keyboard.press(chance.choice(keys))
    assert reached == {"Space", "Enter"} and answers_in(live, name) == []


def test_only_what_is_in_view_is_answered_and_only_what_is_shown_is_sent(live, url, page):
    live.send([call(f"shown-{n}", "deploy", "e1", mark=f"row-{n}.") | {"agent": "shower"} for n in range(40)])
    eventually(lambda: Api(url, {})(None, "/approvals", agent="shower")["total"] == 40)
    page.goto(f"{url}/#held?agent=shower")
    first, last = (re.search(r"row-\d+\.", page.locator(".opener").nth(n).inner_text())[0] for n in (0, 39))
    shown = opened(page, first)
    shown.get_by_label("also approve").check()
    shown.get_by_label("Reason").fill("Hidden.")
    shown.locator(".opener").click()
    for keys in ([], ["a"]):  # the focus is far below, on the row and then on its button
        opened(page, last)
        for key in keys:
            page.keyboard.press(key)
        page.evaluate("scrollTo(0, 0)")
        page.keyboard.press("a")
        page.keyboard.press("Control+Enter")
        card(page, last).locator(".opener").click()
    opened(page, first).get_by_role("button", name="Approve").click()
    expect(shown.locator(".state")).to_contain_text("Approved")
    [sent] = answers_in(live, "shown")
    assert sent["session"] == f"shown-{first[4:-1]}" and not {"reason", "remember"} & sent.keys()


def test_a_key_and_a_dialog_end_with_their_owners_token(live, browser, tmp_path):
    tokens = {name: add_token(tmp_path / "tokens", name, [Role.APPROVER], {}) for name in ("pat", "next")}
    live.client().check(call("handover", "wire"))
    with serving(live, "--tokens", tmp_path / "tokens") as url, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{url}/#token={tokens['pat']}")
        expect(page.locator("#who")).to_contain_text("pat")
        page.goto(f"{url}/#held?session=handover")
        opened(page, "wire").locator("input[type=file]").set_input_files(live.key)
        expect(page.get_by_role("button", name="Drop key")).to_be_visible()
        page.get_by_label("Select all calls of wire").check()
        page.get_by_label("Approve the selection").click()
        expect(page.get_by_role("dialog")).to_be_visible()
        revoke(tmp_path / "tokens", "pat")
        expect(page.get_by_role("dialog")).to_be_hidden()
        page.get_by_label("Token").fill(tokens["next"])
        page.keyboard.press("Enter")
        opened(page, "wire").get_by_role("button", name="Approve").click()
        expect(page.locator(".state")).to_contain_text("Choose your key file first")
    assert answers_in(live, "handover") == []
