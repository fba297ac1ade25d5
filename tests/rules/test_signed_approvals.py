"""The `authenticated` tier: only an approver's signature, over this ask and this answer, grants."""

from base64 import b64decode, b64encode

import pytest

from stoplog import Guard, Policy, PolicyError
from stoplog.records.signatures import new_key_pair, sign

(ANN, ANN_PUBLIC), (BOB, BOB_PUBLIC), (STRANGER, _) = (new_key_pair() for _ in range(3))
APPROVERS = {"ann": ANN_PUBLIC, "bob": BOB_PUBLIC}
SIGNED = {"name": "signed", "kind": "RequireApproval", "params": {"tier": "authenticated"}}
PLAIN = {"name": "plain", "kind": "RequireApproval"}


def policy(*rules, approvers=APPROVERS):
    return Policy.from_mapping({"approvers": approvers, "rules": list(rules), "approval_ttl": "1h"})


class Desk(Guard):
    def send(self, **fields):
        return self.check({"session": "s", "time": "2026-03-01T10:00:00Z", **fields})

    def pay(self, amount=5, **fields):
        decision = self.send(type="tool_call", tool="pay", args={"amount": amount}, **fields)
        assert decision.verdict == "ask"
        return decision

    def answer(self, asked, signature, approved=True, **fields):
        signed = {} if signature is None else {"signature": signature}
        return self.send(type="approval", session=asked.session, ask=asked.event, approved=approved, **signed, **fields)

    def grant(self, asked, key=ANN, **fields):
        return self.answer(asked, sign(key, asked.digest, True), **fields)


@pytest.fixture
def desk():
    return Desk(policy(SIGNED))


def leaves_it_open(decision):
    return (decision.verdict, decision.resolves) == ("deny", None)


@pytest.mark.parametrize(("key", "fields"), [(ANN, {}), (BOB, {}), (BOB, {"by": "bob"})], ids=["ann", "bob", "by bob"])
def test_an_approver_grants(desk, key, fields):
    asked = desk.pay()
    granted = desk.grant(asked, key, **fields)
    assert (granted.verdict, granted.resolves) == ("allow", asked.event)


def flipped(signature):
    first, *rest = b64decode(signature)
    return b64encode(bytes([first ^ 1, *rest])).decode()


FORGERIES = {
    "none": lambda digest: None,
    "empty": lambda digest: "",
    "not base64": lambda digest: "trust me é",
    "zeros": lambda digest: b64encode(bytes(64)).decode(),
    "the public key": lambda digest: ANN_PUBLIC,
    "a stranger's": lambda digest: sign(STRANGER, digest, True),
    "one bit off": lambda digest: flipped(sign(ANN, digest, True)),
    "cut short": lambda digest: sign(ANN, digest, True)[:-4],
    "a refusal's": lambda digest: sign(ANN, digest, False),
}


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_grants_nothing_and_leaves_the_ask_open(desk, forge):
    asked = desk.pay()
    assert desk.answer(asked, forge(asked.digest)).verdict == "deny"
    assert desk.grant(asked).verdict == "allow"


@pytest.mark.parametrize("by", ["bob", "nobody"])
def test_a_signature_cannot_be_credited_to_another(desk, by):
    assert leaves_it_open(desk.grant(desk.pay(), ANN, by=by))


def test_only_a_signed_refusal_closes_the_ask(desk):
    asked = desk.pay()
    assert leaves_it_open(desk.answer(asked, None, approved=False))
    assert leaves_it_open(desk.answer(asked, sign(ANN, asked.digest, True), approved=False))
    assert desk.answer(asked, sign(ANN, asked.digest, False), approved=False).resolves == asked.event
    assert desk.grant(asked).verdict == "deny"


def test_a_signature_is_spent_by_its_grant(desk):
    asked = desk.pay()
    signature = sign(ANN, asked.digest, True)
    assert desk.answer(asked, signature).verdict == "allow"
    assert desk.answer(asked, signature).verdict == "deny"
    assert leaves_it_open(desk.answer(desk.pay(), signature))


@pytest.mark.parametrize("other", [{"amount": 5_000, "id": "big"}, {"session": "other", "id": "small"}])
def test_a_signature_answers_no_other_ask(desk, other):
    signature = sign(ANN, desk.pay(id="small").digest, True)
    assert leaves_it_open(desk.answer(desk.pay(**other), signature))


def test_joined_calls_get_one_grant_between_them(desk):
    first, second = desk.pay(), desk.pay()
    assert desk.grant(second).releases == second.event
    assert desk.grant(first).verdict == "deny"


def test_a_signature_does_not_outlive_the_ask(desk):
    assert desk.grant(desk.pay(), time="2026-03-01T11:00:01Z").verdict == "deny"


def test_a_removed_approver_grants_nothing(desk):
    asked = desk.pay()
    desk.policy = policy(SIGNED, approvers={"bob": BOB_PUBLIC})
    assert leaves_it_open(desk.grant(asked, ANN))
    assert desk.grant(asked, BOB).verdict == "allow"


def test_a_plain_ask_beside_it_does_not_lower_the_tier():
    desk = Desk(policy(PLAIN, SIGNED))
    assert leaves_it_open(desk.answer(desk.pay(), None))


def test_raising_the_tier_holds_a_call_that_was_already_waiting():
    desk = Desk(policy({**PLAIN, "name": "signed"}))
    asked = desk.pay()
    desk.policy = policy(SIGNED)
    again = desk.answer(asked, None)
    assert again.verdict == "ask"
    assert leaves_it_open(desk.answer(asked, None))
    assert desk.answer(asked, sign(ANN, again.digest, True)).verdict == "allow"


def test_a_signature_does_not_waive_an_ask_that_its_signer_never_saw(desk):
    asked = desk.pay()
    desk.policy = policy(SIGNED, PLAIN)
    assert desk.grant(asked).verdict == "ask"
    assert leaves_it_open(desk.grant(asked))


def test_a_shadow_tier_demands_no_signature():
    desk = Desk(policy(PLAIN, {**SIGNED, "mode": "shadow"}))
    assert desk.answer(desk.pay(), None).verdict == "allow"


@pytest.mark.parametrize("key", ["", "ssh-ed25519 AAAA", ANN.decode()], ids=["empty", "ssh", "private"])
def test_an_approver_needs_a_public_key(key):
    with pytest.raises(PolicyError, match="an Ed25519 public key in base64") as refused:
        policy(SIGNED, approvers={"ann": key})
    assert ANN.decode().splitlines()[1][24:] not in str(refused.value)


def test_signing_needs_a_private_key():
    with pytest.raises(ValueError, match="not an unencrypted Ed25519 private key"):
        sign(ANN_PUBLIC.encode(), "digest", True)
