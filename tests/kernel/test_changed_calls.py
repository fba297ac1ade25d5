"""Approving with a change, and remembered grants that release the calls which already wait."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from stoplog import Guard, Policy
from stoplog.client.outgoing import serialise
from stoplog.client.reporter import Ruling
from stoplog.history.audit.corrections import as_it_was_read
from stoplog.records.signatures import change_to, new_key_pair, sign
from tests.commands import call

KEYS = {name: new_key_pair() for name in ("a1", "a2")}
BIG = {"name": "big", "kind": "require", "params": {"tools": ["refund"], "that": "args.amount <= 50", "action": "ask"}}
CAP = {"name": "cap", "kind": "require", "params": {"tools": ["refund"], "that": "paid() + args.amount <= 300"}}
EXPORTS = {"kind": "RequireApproval", "params": {"tools": ["export", "mail"]}}
CARD = "MASKED_credit_card_16c_x4242_3fa9c1_5d41402abc4b2a76b971Z"


def guarding(*rules):
    memory = {"memory": {"paid": {"tools": ["refund"], "add": "args.amount", "per": "session"}}} if CAP in rules else {}
    approvers = {name: pair[1] for name, pair in KEYS.items()}
    return Guard(Policy.from_mapping({"rules": rules, "approvers": approvers} | memory))


def grant(guard, ask="e1", **fields):
    return guard.check({"type": "approval", "session": "s", "ask": ask, "approved": True} | fields)


def signed(guard, name, asked, args=None, sent=None):
    signature = sign(KEYS[name][0], asked.digest, args is None or change_to(args))
    return grant(guard, signature=signature, args=sent or args)


def test_the_changed_call_is_the_one_that_runs_and_counts():
    guard = guarding(BIG, CAP)
    asked = guard.check(call("s", "refund", "e1", amount=250))
    grant(guard, args={"amount": 100})
    final = guard.wait(asked, 0)
    assert (final.verdict, final.changed, final.obligations) == ("allow", True, {"args": {"amount": 100}})
    assert [guard.check(call("s", "refund", amount=n)).verdict for n in (200, 201)] == ["ask", "deny"]
    cannot_rewrite = Ruling({"verdict": "allow", "changed": True, "obligations": final.obligations})
    assert cannot_rewrite.verdict == "deny" and "cannot apply a change" in cannot_rewrite.reason


def test_a_change_that_a_rule_denies_is_denied():
    guard = guarding(BIG, CAP)
    asked = guard.check(call("s", "refund", "e1", amount=250))
    denied = grant(guard, args={"amount": 301})
    assert [hit.rule for hit in denied.hits] == ["cap"] and guard.wait(asked, 0).verdict == "deny"


@pytest.mark.parametrize(
    ("first", "changed", "verdicts"),
    [
        ("rm -rf src", "rm -rf ~", ("ask", "deny")),
        ("rm -rf src", "rm -rf docs", ("ask",)),
        ("rm -rf src", "rm -rf src docs", ("ask",)),
        ("rm -rf $A", "rm -rf $B", ("ask",)),
        ("rm -rf src", "git push --force", ("ask", "deny")),
        ("rm -rf src docs", "rm -rf src", ("allow",)),
        ("rm -rf src", "ls src", ("allow",)),
    ],
)
def test_an_objection_about_another_thing_is_not_waived(first, changed, verdicts):
    guard = guarding({"kind": "destructive_actions"})
    assert guard.check(call("s", "Bash", "e1", command=first) | {"cwd": "/home/u/app"}).verdict == "ask"
    decision = grant(guard, args={"command": changed})
    assert decision.verdict in verdicts
    if decision.verdict == "ask":  # it has been shown now
        assert grant(guard, remember="session").error.code == "cannot_remember"
        assert grant(guard).obligations == {"args": {"command": changed}}


def test_a_change_has_its_own_signature_and_starts_the_count_again():
    guard, lower = guarding(BIG | {"approval": {"quorum": 2}}), {"amount": 100}
    asked = guard.check(call("s", "refund", "e1", amount=250))
    assert signed(guard, "a1", asked).granted_by == ("a1",)
    assert signed(guard, "a2", asked, sent=lower).error.code == "unproven_answer"
    assert signed(guard, "a2", asked, lower, sent={"amount": 101}).error.code == "unproven_answer"
    changed = signed(guard, "a2", asked, lower)
    assert (changed.verdict, changed.granted_by) == ("ask", ("a2",))
    assert signed(guard, "a1", asked).error.code == "unproven_answer"
    assert signed(guard, "a1", changed).granted_by == ("a2", "a1")
    assert guard.wait(asked, 0).obligations == {"args": lower}


def test_a_repeat_of_the_first_call_does_not_inherit_the_grant_of_its_change():
    guard = guarding(BIG | {"approval": {"quorum": 2}})
    changed = signed(guard, "a1", guard.check(call("s", "refund", "e1", amount=250)), {"amount": 100})
    repeat = guard.check(call("s", "refund", "e2", amount=250))
    assert signed(guard, "a2", changed).error.code == "unproven_answer"
    assert signed(guard, "a2", repeat).verdict == "ask"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"args": {"amount": 100, "card": CARD}}, None),
        ({"args": {"amount": 100}}, "cannot_change"),
        ({"args": {"amount": 100, "card": f"{CARD} "}}, "cannot_change"),
        ({"args": {"amount": 100, "card": [CARD]}}, "cannot_change"),
        ({"args": {"amount": 100, "card": CARD, "note": CARD}}, "cannot_change"),
        ({"args": {"amount": 100, "card": CARD, CARD: 1}}, "cannot_change"),
        ({"args": {"amount": 100, "card": CARD, "note": "[SECRET]"}}, "cannot_change"),
        ({"args": {"amount": 100, "card": CARD}, "recheck": True}, "cannot_change"),
        ({"args": {"amount": 100, "card": CARD}, "remember": "session"}, "cannot_remember"),
        ({"args": [100]}, "invalid_event"),
        ({"approved": "changed"}, "invalid_event"),
    ],
)
def test_a_change_that_cannot_be_made_leaves_the_ask_open(fields, code):
    guard = guarding(BIG)
    guard.check(call("s", "refund", "e1", amount=250, card=CARD))
    decision = grant(guard, **fields)
    assert (decision.error and decision.error.code) == code
    assert grant(guard).verdict == ("allow" if code else "deny")


def test_an_older_worker_cannot_take_a_change_for_a_grant():
    change = {"type": "approval", "session": "s", "ask": "e1", "approved": True, "args": {}}
    assert json.loads(serialise(change))["approved"] == "changed"  # which is not the boolean that it requires
    assert "args" not in json.loads(as_it_was_read(json.dumps(change).encode(), 2))
    assert "args" in json.loads(as_it_was_read(json.dumps(call("s", "approval", n=1)).encode(), 2))


def test_a_remembered_grant_releases_the_waiting_calls_that_it_covers():
    guard = guarding(
        EXPORTS, {"kind": "require", "params": {"tools": ["export"], "that": "!(args.n == 4)", "action": "ask"}}
    )
    asks = [guard.check(call("s", "mail" if n == 5 else "export", f"e{n}", n=n)) for n in range(1, 6)]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(guard.wait, asks[1], 30)
        assert grant(guard, remember="session").frees == ("e2", "e3")
        assert waiting.result().resolves == "e2"
    assert [guard.wait(ask, 0).verdict for ask in asks] == ["allow"] * 3 + ["deny"] * 2
    assert grant(guard, "e4").verdict == "allow"


def test_a_call_that_a_grant_frees_is_still_judged():
    guard = guarding({"kind": "RequireApproval", "params": {"tools": ["refund"]}}, CAP)
    asks = [guard.check(call("s", "refund", f"e{n}", amount=120 + n)) for n in (1, 2, 3)]
    grant(guard, remember="session")
    assert [guard.wait(ask, 0).verdict for ask in asks] == ["allow", "allow", "deny"]


@pytest.mark.parametrize(("amount", "paid"), [(100, [100]), (301, [])])
def test_an_edit_at_langchains_own_prompt_is_judged_as_a_change(amount, paid):
    from langchain.agents import create_agent
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    from stoplog.adapters.langchain import Stoplog
    from tests.adapters.runtimes import scripted_chat_model

    def refund(amount: int) -> str:
        """Refunds."""
        ran.append(amount)
        return "Refunded."

    ran, config = [], {"configurable": {"thread_id": "s"}}
    calling = AIMessage("", tool_calls=[{"id": "c1", "name": "refund", "args": {"amount": 250}}])
    model, middleware = scripted_chat_model([calling, "Done."]), [Stoplog(guarding(BIG, CAP))]
    agent = create_agent(model, [refund], middleware=middleware, checkpointer=InMemorySaver())
    assert agent.invoke({"messages": ["Go."]}, config)["__interrupt__"]
    edit = {"type": "edit", "edited_action": {"name": "refund", "args": {"amount": amount}}}
    agent.invoke(Command(resume={"decisions": [edit]}), config)
    assert ran == paid
