"""Standing grants from the console, in Chromium."""

from playwright.sync_api import expect

from tests.commands import call
from tests.gateway.serving import opened, serving, signed_in


def test_an_admin_allows_a_call_for_good_in_its_project_and_lifts_that(live, page):
    client = live.client()

    def verdict(session, tool, path):
        return client.check(call(session, tool, "e1") | {"user": "pat", "project_path": path}).verdict

    def confirm():
        page.get_by_role("button", name="Always in this project").click()
        expect(page.get_by_role("dialog")).to_contain_text("In /work/<b>shop, for user pat", timeout=30_000)
        page.wait_for_timeout(450)
        page.get_by_role("button", name="Always allow").click()
        expect(page.get_by_role("dialog")).to_contain_text("is in force", timeout=30_000)

    shop = "/work/<b>shop"
    assert [verdict(tool, tool, shop) for tool in ("deploy", "act", "wire")] == ["ask"] * 3
    with serving(live) as url:
        signed_in(page).goto(f"{url}/#held")
        expect(opened(page, "wire").get_by_role("button", name="Always")).to_have_count(0)
        held = opened(page, "deploy")
        confirm()
        page.keyboard.press("Escape")
        expect(held.locator(".opener .tag")).to_have_text("approved")
        assert [verdict("same", "deploy", shop), verdict("elsewhere", "deploy", "/work/site")] == ["allow", "ask"]
        page.goto(f"{url}/#decision?session=act&event=e1")
        expect(page.get_by_text("Around it")).to_be_visible(timeout=30_000)
        confirm()
        assert verdict("acts-again", "act", shop) == "allow"
        page.goto(f"{url}/#overrides")
        row = page.get_by_role("row", name="Always allow every call of deploy")
        expect(row).to_contain_text(f"In {shop}, for user pat")
        row.get_by_role("button").click()
        page.wait_for_timeout(450)
        page.get_by_role("button", name="Lift", exact=True).click()
        expect(page.get_by_role("dialog")).to_be_hidden(timeout=30_000)
        assert verdict("lifted", "deploy", shop) == "ask"
