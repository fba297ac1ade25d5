"""In Chromium, against a server with no tokens."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx
import pytest
from playwright.sync_api import expect

from stoplog.web.tokens import Role, add_token
from tests.adapters import runtimes
from tests.commands import call, eventually
from tests.gateway import serving

SCRIPT = "<img src=x onerror=document.title='owned'><script>document.title='owned'</script>"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def url(live):
    with serving(live) as url:
        yield url


def test_an_approval_lets_the_waiting_runtime_go_on(live, url, page, tmp_path):
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijklmnopqrstuvwxyzABCDEFGHIJ0123456789", k=36))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    expect(page.get_by_text("No call is waiting")).to_be_visible()
    scene = runtimes.Scene(tmp_path, f"{SCRIPT} {token} \u202e", live.client(), [], options={"wait": True})
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(runtimes.langchain, scene)
        expect(page.locator("dd pre")).to_have_text(f"{SCRIPT} [SECRET] \\u{{202e}}")
        assert scene.ran == [] and token not in page.content() and page.locator("main img, main script").count() == 0
        page.get_by_role("button", name="Approve").click()
        assert running.result() == "all done" and len(scene.ran) == 1
    expect(page.get_by_text("No call is waiting")).to_be_visible()
    assert page.title() == "stoplog" and all(request.startswith(url) for request in requests)


def test_a_signed_refusal_is_made_in_the_browser(live, url, page):
    client = live.client()
    asked = client.check(call("bank", "wire", amount=12345678901234567891))
    page.goto(url)
    expect(page.locator("dd pre")).to_have_text("12345678901234567891")
    page.locator("input[type=file]").set_input_files(live.key)
    page.get_by_role("button", name="Refuse").click()
    assert client.wait(asked, 60).reason == "The call was refused by its approver."


def test_the_other_pages_show_decisions_spend_and_hits(live, url, page):
    client = live.client()
    client.check(call(SCRIPT, "fetch", page=1) | {"user": "spender"})
    client.check({"type": "usage", "session": SCRIPT, "cost_usd": 21})
    client.check(call(SCRIPT, "fetch", page=2))
    page.goto(f"{url}/#decisions")
    page.get_by_label("Rule").fill("trial")
    page.get_by_label("Verdict").select_option("deny")
    expect(page.locator("td code")).to_have_text(['fetch: {"page":2}'])
    page.get_by_role("link", name=SCRIPT).click()
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator("td code")).to_have_count(3)
    page.get_by_role("link", name="Spend").click()
    expect(page.get_by_role("row", name="spender")).to_contain_text("$21.00")
    page.get_by_role("link", name="Policy").click()
    expect(page.get_by_role("row", name="trial block_tools").locator("td").last).to_have_text("2 deny")


def test_another_page_cannot_approve(live, url, page):
    client = live.client()
    asked = client.check(call("target", "deploy", id="e1"))
    eventually(lambda: httpx.get(f"{url}/api/v2/status").json()["held"])
    answer = {"session": "target", "ask": "e1", "approved": True}
    with HTTPServer(("127.0.0.1", 0), type("Blank", (SimpleHTTPRequestHandler,), {"do_GET": _blank})) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        for route, body in (("approvals", answer), ("check", answer | {"type": "approval"})):
            posting = "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body: JSON.stringify(body)})"
            with page.expect_response(f"{url}/api/v2/{route}") as response:
                page.evaluate(posting, [f"{url}/api/v2/{route}", body])
            assert response.value.status == 403
        other.shutdown()
    assert httpx.post(f"{url}/api/v2/approvals", json=answer, headers={"Host": "rebound.example"}).status_code == 403
    assert "frame-ancestors 'none'" in httpx.get(url).headers["content-security-policy"]
    assert client.wait(asked, 0.5).error.code == "timeout"
    assert httpx.post(f"{url}/api/v2/approvals", json=answer, timeout=60).json()["verdict"] == "allow"


def _blank(handler):
    handler.send_response(200)
    handler.send_header("Content-Type", "text/html")
    handler.end_headers()


def test_with_tokens_the_console_asks_for_one(live, page, tmp_path):
    token = add_token(tmp_path / "tokens", "pat", [Role.APPROVER], {})
    with serving(live, "--tokens", tmp_path / "tokens") as url:
        page.goto(f"{url}/#policy")
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("Rules in force")).to_be_visible()
