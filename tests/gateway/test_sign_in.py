"""Signing in to the console through a real OpenID provider, in Chromium."""

import socket
import threading
import time
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx
import jwt
import msgspec
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from playwright.sync_api import expect

from stoplog.gateway.provider import Provider
from stoplog.gateway.refusals import Refused
from stoplog.host import children
from stoplog.records.signatures import new_key_pair
from tests.commands import call, eventually
from tests.gateway.serving import opened, serving
from tests.provider import AUDIENCE, start_provider

APPROVER = {"roles": ["approver"], "teams": "*"}
PEOPLE = {"a1": APPROVER | {"padding": "x" * 6_000}, "a2": APPROVER, "brief": APPROVER | {"lifetime": 5}}
ANSWER = {"session": "target", "ask": "e1", "approved": True}


@pytest.fixture(scope="module")
def urls(module_cluster):
    """Two gateways, of which the first has the public address."""
    private, public = new_key_pair()
    (module_cluster.folder / "key").write_bytes(private)
    rule = {"kind": "RequireApproval", "params": {"tools": ["refund"]}, "approval": {"from": ["a1", "a2"]}}
    module_cluster.apply(rule, gateways={"main": public})
    module_cluster.worker("--partitions", 1)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process, issuer = start_provider(PEOPLE, f"http://127.0.0.1:{port}/auth/callback")
    options = ["--issuer", issuer, "--audience", AUDIENCE, "--client-id", "console", "--workspaces-claim", "teams"]
    options += ["--key", module_cluster.folder / "key", "--public-url", f"http://127.0.0.1:{port}"]
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("STOPLOG_CLIENT_SECRET", "secret")
        with serving(module_cluster, *options, "--port", port) as first, serving(module_cluster, *options) as second:
            yield first, second
    children.stop(process, 0)


def sign_in(page, name):
    page.get_by_role("link", name="Sign in with your company account").click()
    page.get_by_label("Name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#who")).to_contain_text(f"{name} approver")


def test_a_person_signs_in_at_one_gateway_approves_at_another_and_signs_out(module_cluster, urls, page):
    client = module_cluster.client()
    asked = client.check(call("s", "refund", "e1"))
    page.goto(f"{urls[1]}/#held?session=s")  # the sign-in begins at one gateway, and ends at the other
    sign_in(page, "a1")
    assert page.url == f"{urls[0]}/#held?session=s" and page.evaluate("document.cookie + sessionStorage.length") == "0"
    page.goto(f"{urls[1]}/#held?session=s")
    opened(page, "refund").get_by_role("button", name="Approve").click()
    final = client.wait(asked, 60)
    assert (final.verdict, final.proven) == ("allow", "a1")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto(urls[0])
    sign_in(page, "a2")  # the provider asks again who it is


def test_a_sign_in_that_has_expired_is_taken_up_on_the_same_page(urls, page):
    page.goto(f"{urls[0]}/#decisions?verdict=deny")
    sign_in(page, "brief")
    expect(page.get_by_role("alert")).to_contain_text("Your sign-in has ended", timeout=20_000)
    page.get_by_role("link", name="Sign in with your company account").click()
    expect(page.get_by_label("Verdict")).to_have_value("deny")


def test_a_wrong_state_a_replayed_code_and_a_foreign_return_address_are_refused(urls, page):
    for address in ("https://elsewhere.invalid/", "//elsewhere.invalid", "#held\r\nX: y", "#token=x"):
        assert httpx.get(f"{urls[0]}/auth/sign-in", params={"page": address}).status_code == 400
    returns = []
    page.on("request", lambda request: "/auth/callback?" in request.url and returns.append(request.url))
    page.goto(urls[0])
    page.get_by_role("link", name="Sign in with your company account").click()
    page.get_by_label("Name").fill("a2")
    [flow] = (each for each in page.context.cookies() if each["name"] == "stoplog-flow")
    cookie = {"Cookie": f"stoplog-flow={flow['value']}"}
    wrong = httpx.get(f"{urls[0]}/auth/callback?code=x&state=wrong", headers=cookie)
    assert wrong.status_code == 400 and "set-cookie" not in wrong.headers
    page.keyboard.press("Enter")
    expect(page.locator("#who")).to_contain_text("a2")
    replayed = httpx.get(returns[0], headers=cookie)
    assert replayed.status_code == 401 and "invalid_grant" in replayed.text and "set-cookie" not in replayed.headers
    assert page.goto(returns[0]).status == 400


def test_the_cookie_gives_another_page_no_way_to_answer(module_cluster, urls, page):
    client = module_cluster.client()
    asked = client.check(call("target", "refund", "e1"))
    page.goto(f"{urls[0]}/#held?session=target")
    sign_in(page, "a2")
    eventually(lambda: page.locator("article").count())

    def blank(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/html")
        handler.end_headers()

    # Another port is the same site, so the browser sends the cookie.
    with HTTPServer(("127.0.0.1", 0), type("Blank", (SimpleHTTPRequestHandler,), {"do_GET": blank})) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        post = "([u, b, more]) => fetch(u, {method: 'POST', credentials: 'include', body: JSON.stringify(b), ...more})"
        with page.expect_response(route := f"{urls[0]}/api/v2/approvals") as response:
            page.evaluate(post, [route, ANSWER, {"mode": "no-cors"}])
        assert response.value.status == 403
        with pytest.raises(Exception, match="Failed to fetch"):
            page.evaluate(post, [route, ANSWER, {"headers": {"Stoplog-Console": "1"}}])
        other.shutdown()
    assert client.wait(asked, 0.5).error.code == "timeout"


@pytest.mark.parametrize(
    ("claims", "refusal"),
    [
        ({}, None),
        ({"exp": -45, "nbf": -90}, None),
        ({"nbf": 45}, None),
        ({"exp": -75}, "expired"),
        ({"email_verified": False}, "unverified"),
        ({"xms_edov": False}, "unverified"),
        ({"groups": None, "_claim_names": {"groups": "src1"}}, "too many groups"),
        ({"groups": None, "hasgroups": True}, "too many groups"),
        ({"aud": ["stoplog", "other"], "azp": "other"}, "azp"),
        ({"aud": ["stoplog", "other"], "azp": "stoplog"}, None),
    ],
)
def test_a_token_with_no_key_id_is_judged_by_its_claims(claims, refusal, monkeypatch):
    key, issuer = Ed25519PrivateKey.generate(), "https://provider.invalid"
    provider = Provider(issuer, "stoplog", "preferred_username", "groups")
    published = {"issuer": issuer, "jwks_uri": issuer}
    published["keys"] = [jwt.get_algorithm_by_name("EdDSA").to_jwk(key.public_key(), as_dict=True)]
    monkeypatch.setattr(provider, "_get", lambda url, shape: msgspec.convert(published, shape))
    who = {"preferred_username": "a@example.com", "email": "a@example.com", "groups": ["admin"]}
    claims = {"iss": issuer, "aud": "stoplog", "exp": 600} | who | claims
    claims |= {name: int(time.time()) + claims[name] for name in ("exp", "nbf") if name in claims}
    token = jwt.encode({name: value for name, value in claims.items() if value is not None}, key, "EdDSA")
    for reading in (provider.caller, lambda token: provider.caller_in(provider.identity(token, "stoplog"))):
        if refusal is None:
            assert reading(token).roles == ("admin",)
        else:
            with pytest.raises(Refused) as refused:
                reading(token)
            assert refusal in refused.value.message
