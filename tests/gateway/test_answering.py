"""Changing a call, and what the queue says when others answer too, in Chromium."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from stoplog.records.signatures import new_key_pair
from tests.adapters.runtimes import scripted_chat_model
from tests.commands import call, eventually
from tests.gateway.serving import Api, card, opened, serving, signed_in

BIG = {"kind": "require", "params": {"tools": ["refund"], "that": "args.amount <= 50", "action": "ask"}}


@pytest.fixture(scope="module")
def url(module_cluster):
    keys = {name: new_key_pair() for name in ("a1", "a2")}
    for name, (private, _) in keys.items():
        (module_cluster.folder / name).write_bytes(private)
    module_cluster.apply(
        BIG | {"name": "big", "when": 'subject.agent != "quorum"'},
        BIG | {"name": "two", "when": 'subject.agent == "quorum"', "approval": {"quorum": 2}},
        {"name": "cap", "kind": "require", "params": {"tools": ["refund"], "that": "args.amount <= 300"}},
        approvers={name: pair[1] for name, pair in keys.items()},
    )
    module_cluster.worker("--partitions", 2)
    with serving(module_cluster) as url:
        yield url


def held(cluster, url, session, *amounts, **more):
    client = cluster.client()
    for number, amount in enumerate(amounts, 1):
        client.check(
            call(session, "refund", f"e{number}", **more, amount=amount) | {"agent": session, "cwd": "/srv/shop"}
        )
    eventually(lambda: Api(url, {})(None, "/approvals", session=session)["total"] == len(amounts))


def langchain(refund, client, **options):
    from langchain.agents import create_agent
    from langchain_core.messages import AIMessage

    from stoplog.adapters.langchain import Stoplog

    calls = [{"id": "c1", "name": "refund", "args": {"order": "A1", "amount": 250}}]
    model = scripted_chat_model([AIMessage("", tool_calls=calls), "Done."])
    create_agent(model, [refund], middleware=[Stoplog(client, **options)]).invoke({"messages": ["Go."]})


def pydantic_ai(refund, client, **options):
    from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from stoplog.adapters.pydantic_ai import Stoplog

    def scripted(messages, info):
        calling = ToolCallPart("refund", {"order": "A1", "amount": 250}, "c1")
        return ModelResponse([TextPart("Done.") if len(messages) > 1 else calling])

    asyncio.run(Agent(FunctionModel(scripted), tools=[refund], capabilities=[Stoplog(client, **options)]).run("Go."))


def change(page, row, **values):
    row.get_by_role("button", name="Change").click()
    for name, value in values.items():
        page.get_by_role("dialog").get_by_label(name).fill(value)
    page.wait_for_timeout(450)
    page.get_by_role("button", name="Approve with this change").click()


@pytest.mark.parametrize("agent", ["alone", "quorum"])
@pytest.mark.parametrize("runtime", [langchain, pydantic_ai])
def test_a_refund_that_is_lowered_runs_with_the_lower_amount(module_cluster, url, page, runtime, agent):
    session, paid = f"{runtime.__name__}-{agent}", []

    def refund(order: str, amount: int) -> str:
        """Refunds."""
        paid.append((order, amount))
        return "Refunded."

    with ThreadPoolExecutor(1) as pool:
        options = {"session": session, "agent": agent, "wait": True, "approval_timeout": 30}
        running = pool.submit(runtime, refund, module_cluster.client(), **options)
        [waiting] = eventually(lambda: Api(url, {})(None, "/approvals", session=session)["held"])
        signed_in(page).goto(f"{url}/#held?session={session}")
        row = opened(page, "refund")
        if agent == "quorum":
            row.locator("input[type=file]").set_input_files(module_cluster.folder / "a1")
        change(page, row, amount="100")
        if agent == "quorum":
            expect(row).to_contain_text("Before an approver changed it")
            expect(row.locator(".opener .tag")).to_have_text("1 of 2")
            assert paid == []
            module_cluster.run("approvals", "approve", session, waiting["ask"], "--key", module_cluster.folder / "a2")
        running.result()
    assert paid == [("A1", 100)]
    expect(row.locator(".state")).to_contain_text("It runs with amount 100, order A1.")


def test_an_approver_is_told_what_is_wrong_with_a_change(module_cluster, url, page):
    held(module_cluster, url, "wrong", 250, 251, 252)
    signed_in(page).goto(f"{url}/#held?session=wrong")
    change(page, opened(page, "250"), amount="1,000")
    expect(page.get_by_role("dialog")).to_contain_text("amount is not text")
    page.get_by_role("dialog").get_by_label("amount").fill("1000")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("dialog")).to_contain_text("denied by the rule cap")
    approve = ("approvals", "approve", "wrong")
    assert "arguments are: amount" in module_cluster.run(*approve, "e2", "--set", "amuont=9", status=2).err
    assert "denied by the rule cap" in module_cluster.run(*approve, "e2", "--set", "amount=900", status=1).out
    [allowed] = module_cluster.run(*approve, "e3", "--set", "amount=60", "--json").lines
    assert allowed["obligations"] == {"args": {"amount": 60}}


def test_a_bulk_refusal_shows_each_directory_and_says_if_someone_approved_one(module_cluster, url, page):
    held(module_cluster, url, "bulk", 70, 80)
    signed_in(page).goto(f"{url}/#held?session=bulk")
    page.get_by_label("Select all calls of refund").check()
    page.get_by_label("Refuse the selection").click()
    expect(page.get_by_role("dialog").get_by_text("/srv/shop")).to_have_count(2)
    Api(url, {})(None, "/approvals", {"session": "bulk", "ask": "e1", "approved": True})
    expect(card(page, "70")).to_contain_text("Approved by")
    page.wait_for_timeout(450)
    page.get_by_role("button", name="Refuse 2 calls").click()
    expect(page.get_by_role("alert")).to_contain_text("1 of the 2 calls did not end as you meant")
    expect(page.get_by_role("alert")).to_contain_text("Approved by")


def test_a_row_that_was_opened_offline_recovers_and_a_wrong_key_is_dropped(module_cluster, url, page):
    held(module_cluster, url, "quorum", 70)
    signed_in(page).goto(f"{url}/#held?session=quorum")
    expect(card(page, "70")).to_be_visible()
    page.context.set_offline(True)
    row = opened(page, "70")
    expect(row.locator(".state")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    expect(row.get_by_role("button", name="Approve", exact=True)).to_be_enabled()
    row.locator("input[type=file]").set_input_files(module_cluster.folder / "a1")
    expect(row).to_contain_text("Signing with a1")
    row.get_by_label("Drop this key").click()
    expect(row).not_to_contain_text("Signing with")


def test_a_phone_shows_the_amount_and_keeps_the_bulk_buttons_in_view(module_cluster, url, browser):
    held(module_cluster, url, "phone", *range(201, 221), note="The customer wrote a long letter. " * 9)
    with browser.new_context(viewport={"width": 390, "height": 844}, is_mobile=True) as context:
        signed_in(page := context.new_page()).goto(f"{url}/#held?session=phone")
        (last := page.locator("article").last).get_by_role("checkbox").check()
        expect(last.locator(".argument", has_text="amount 220")).to_be_in_viewport(ratio=1)
        expect(page.get_by_label("Refuse the selection")).to_be_in_viewport(ratio=1)


def test_a_secret_that_its_sender_masked_is_back_in_the_changed_call(module_cluster, url):
    client, token = module_cluster.client(), "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    asked = client.check(call("masked", "refund", "e1", amount=250, note=f"Use {token}") | {"agent": "masked"})
    approve = ("approvals", "approve", "masked", "e1", "--set")
    assert "holds a masked value" in module_cluster.run(*approve, "note=Another.", status=2).err
    assert token not in module_cluster.run(*approve, "amount=60", "--json").out
    assert client.wait(asked, 60).obligations == {"args": {"amount": 60, "note": f"Use {token}"}}


def test_the_log_of_all_that_audits(module_cluster, url):
    held(module_cluster, url, "last", 250)
    module_cluster.run("approvals", "approve", "last", "e1", "--set", "amount=60")
    decided = module_cluster.records(module_cluster.connection.decisions)
    assert module_cluster.run("audit", "--json").lines[-1]["verified"] == len(decided)
