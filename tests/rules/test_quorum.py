"""A refund that needs two of a group."""

import pytest

from stoplog import Guard, Policy
from stoplog.history.trial.changes import shift_between
from stoplog.records.signatures import new_key_pair, sign
from tests.commands import call

KEYS = {name: new_key_pair() for name in ("a1", "a2", "a3", "outsider", "gate", "unlisted")}
TWO = {"from": ["finance"], "quorum": 2, "not_requester": True}
REFUND = {"name": "refund", "kind": "RequireApproval", "params": {"tools": ["refund"]}}


def policy(*rules, finance=("a1", "a2", "a3")):
    approvers = {name: KEYS[name][1] for name in ("a1", "a2", "a3", "outsider")}
    keys = {"approvers": approvers, "gateways": {"gate": KEYS["gate"][1]}}
    return Policy.from_mapping({"rules": rules or [REFUND | {"approval": TWO}], "groups": {"finance": finance}} | keys)


class Held:
    def __init__(self, *rules):
        self.guard = Guard(policy(*rules))
        self.ask = self.guard.check(call("s", "refund", "e1", amount=500) | {"user": "a3"})

    def answer(self, approved=True, **fields):
        return self.guard.check({"type": "approval", "session": "s", "ask": "e1", "approved": approved} | fields)

    def by_key(self, name, approved=True, **fields):
        return self.answer(approved, signature=sign(KEYS[name][0], self.ask.digest, approved), **fields)

    def by_token(self, name, key="gate", by=None):
        return self.answer(by=by or name, gateway="gate", signature=sign(KEYS[key][0], self.ask.digest, True, name))


@pytest.mark.parametrize(
    ("second", "code"),
    [
        (lambda held: held.by_key("a3"), "not_an_approver"),
        (lambda held: held.by_token("a3"), "not_an_approver"),
        (lambda held: held.by_key("a1"), None),
        (lambda held: held.by_token("a1"), None),
        (lambda held: held.by_token("A1"), "not_an_approver"),
        (lambda held: held.by_key("outsider"), "not_an_approver"),
        (lambda held: held.by_key("outsider", False), "not_an_approver"),
        (lambda held: held.answer(by="a2"), "unproven_answer"),
        (lambda held: held.answer(False, by="a2"), "unproven_answer"),
        (lambda held: held.answer(recheck=True), "unproven_answer"),
        (lambda held: held.by_key("a1", by="a2"), "unproven_answer"),
        (lambda held: held.by_token("a1", by="a2"), "unproven_answer"),
        (lambda held: held.by_token("a2", key="unlisted"), "unproven_answer"),
        (lambda held: held.by_token("a2", key="a1"), "unproven_answer"),
        (lambda held: held.by_key("gate", by="a2", gateway="gate"), "unproven_answer"),
        (lambda held: held.by_key("a2", remember="session"), "cannot_remember"),
    ],
)
def test_only_a_second_proven_member_releases_it(second, code):
    held = Held()
    first = held.by_key("a1")
    assert (first.verdict, first.proven, first.granted_by) == ("ask", "a1", ("a1",))
    decision = second(held)
    assert (decision.verdict, decision.error and decision.error.code) == ("deny" if code else "ask", code)
    assert held.guard.wait(held.ask, 0).error.code == "timeout"
    assert held.by_token("a2").granted_by == ("a1", "a2")
    assert held.guard.wait(held.ask, 0).verdict == "allow"


def test_one_refusal_ends_it():
    held = Held()
    held.by_key("a1")
    assert held.by_key("a2", False, reason="Too much.").reason.endswith("Too much.")
    assert held.by_key("a2").error.code == "unknown_ask"


def test_each_rules_requirement_must_be_met():
    held = Held(REFUND | {"approval": {"from": ["a1"]}}, REFUND | {"name": "legal", "approval": {"from": ["outsider"]}})
    assert [held.by_key(name).verdict for name in ("a2", "a1", "a1", "outsider")] == ["deny", "ask", "ask", "allow"]


def test_the_policy_of_the_moment_says_who_counts():
    held = Held()
    held.by_key("a1")
    held.guard.policy = policy(finance=["a2", "outsider"])
    assert [held.by_key(name).verdict for name in ("a2", "outsider")] == ["ask", "allow"]
    open_to_all = Held(REFUND)
    open_to_all.guard.policy = policy()
    assert open_to_all.answer().error.code == "unproven_answer"


def test_a_reason_that_nobody_has_seen_starts_the_count_again():
    held = Held(REFUND | {"approval": TWO}, {"kind": "cost_budget", "params": {"ask_thresholds_usd": [1]}})
    held.by_key("a1")
    held.guard.check({"type": "usage", "session": "s", "cost_usd": 1})
    again = held.by_key("a2")
    assert (again.verdict, again.granted_by) == ("ask", ())
    assert held.by_key("a1").error.code == "unproven_answer"
    held.ask = again
    assert [held.by_key(name).verdict for name in ("a1", "a2")] == ["ask", "allow"]


def test_a_gateways_word_is_not_an_approvers_own_signature():
    held = Held(REFUND | {"params": {"tier": "authenticated"}})
    assert [held.by_token("a1").verdict, held.by_key("a1").verdict] == ["deny", "allow"]


@pytest.mark.parametrize(
    ("strong", "weak"),
    [
        ({"params": {"tier": "authenticated"}}, {}),
        ({"approval": TWO}, {}),
        ({"approval": TWO}, {"approval": TWO | {"quorum": 1}}),
        ({"approval": TWO}, {"approval": TWO | {"not_requester": False}}),
        ({"approval": TWO}, {"approval": TWO | {"from": ["finance", "outsider"]}}),
        ({"approval": TWO}, {"approval": {"quorum": 2, "not_requester": True}}),
    ],
)
def test_a_diff_counts_a_weaker_requirement(strong, weak):
    one, other = Held(REFUND | strong).ask, Held(REFUND | weak).ask
    assert shift_between(one, other) == ("loosened", "refund", "ask", "ask")
    assert shift_between(other, one).direction == "tightened"
    assert shift_between(one, one) is None
