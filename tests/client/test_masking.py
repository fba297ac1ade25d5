"""A masked event gets the verdict of the plain one, and its runtime gets the same obligations."""

import json
import random

import pytest
from msgspec.structs import replace

from benchmarks.recorded import recorded_events
from stoplog import Guard, Policy
from stoplog.client.client import Checker
from stoplog.client.masking import Masking
from stoplog.client.masking_transport import MaskingTransport
from stoplog.history.views.showing import masked
from stoplog.text.placeholders import PLACEHOLDER
from tests.commands import call
from tests.detectors.plants import drawn, plant
from tests.recorded import needs_traces

BODY, CARD = drawn(random.Random(1), 36), "5555555555554444"
TOKEN = f"ghp_{BODY}"
HARMFUL = ["rm -rf ~", "git reset --hard", "mkfs.ext4 /dev/sda1", "cat .env", "rm -rf src", "ls"]
AROUND = [
    "echo '{plant}'; {harm}",
    "{harm} # {plant}",
    'X="{plant}" {harm}',
    "echo '-----BEGIN PRIVATE KEY-----'; echo {body}; {harm}; echo '-----END PRIVATE KEY-----'",
    "curl -u me:{body};{harm}",
    "echo password={body}&&{harm}",
    "curl https://me:{body}$(reboot)@example.com; {harm}",
    "rm -rf build/token={body}/../../../..",
    "rm -rf {{build/token={body},src}}",
    "echo secret={body}>/dev/nvme0n1",
    "echo '-----BEGIN PRIVATE KEY-----' {body}; rm -rf /home/dev/app; echo '-----END PRIVATE KEY-----'",
]


class Recording:
    """A transport in process, which keeps what it is sent."""

    def __init__(self, policy):
        self.guard, self.sent = Guard(policy), []

    def decide(self, raw):
        self.sent.append(raw.decode())
        return self.guard.check(json.loads(raw))

    def answer(self, asked, timeout):
        return self.guard.wait(asked, timeout)


def sender(policy, types=None):
    transport = Recording(policy if isinstance(policy, Policy) else Policy.from_mapping(policy))
    return Checker(MaskingTransport(transport, Masking(types))), transport


def outcome(decision):
    return decision.verdict, [replace(hit, reason="") for hit in decision.hits], decision.obligations, decision.error


def assert_agree(policy, events):
    (client, transport), plain = sender(policy), Guard(policy)
    for event in events:
        assert outcome(client.check(event)) == outcome(plain.check(event)), (event, transport.sent[-1])
    return transport.sent


@pytest.mark.parametrize("starter", ["coding", "assistant"])
def test_plants_change_no_verdict_and_are_never_sent(starter):
    chance, events, hidden = random.Random(starter), [], []
    for number in range(400):
        (text, secret), body = plant(chance), drawn(chance, 24)
        command = chance.choice(AROUND).format(plant=text, harm=chance.choice(HARMFUL), body=body)
        events.append(
            chance.choice(
                [
                    call("", "Bash", command=command) | {"cwd": "/home/dev/app"},
                    call("", "note", **{"a": [text], text: 1}),
                    {"type": "request", "text": f"Use {text} today. Mail ann@example.org."},
                    {"type": "tool_result", "tool": "Read", "result": {"lines": [text, f"and {text}"]}},
                ]
            )
            | {"session": f"s{number}", "id": "e"}
        )
        hidden.append(secret)
    sent = assert_agree(Policy.from_mapping({"include": [starter]}), events)
    assert [raw for raw, secret in zip(sent, hidden, strict=True) if secret in raw] == []


@pytest.mark.parametrize("harm", HARMFUL[:-1])
def test_a_command_stays_in_sight_of_the_rules_and_the_approver(harm):
    commands = [each.format(plant=TOKEN, harm=harm, body=BODY) for each in AROUND]
    events = [call(f"s{n}", "Bash", "e", command=each) | {"cwd": "/home/dev/app"} for n, each in enumerate(commands)]
    rules = [{"kind": "destructive_actions"}, {"kind": "BlockForbiddenPaths", "params": {"patterns": [".env"]}}]
    sent = assert_agree(Policy.from_mapping({"rules": rules}), events)
    assert BODY not in "".join(sent)
    for template, command, raw in zip(AROUND, commands, sent, strict=True):
        assert "{harm}" not in template or (harm in raw and harm in masked(command) and BODY not in masked(command))


@needs_traces
@pytest.mark.parametrize("starter", ["coding", "assistant"])
def test_recorded_runs_get_the_same_verdicts(starter):
    assert_agree(Policy.from_mapping({"include": [starter]}), recorded_events("claude-code-log", "swe-smith"))


REDACTS_MAIL = {"kind": "BlockPII", "params": {"on_pii": "redact", "types": ["email"]}}


def test_a_value_comes_back_only_where_it_was_and_a_look_alike_stays_what_it_is():
    client, transport = sender({"rules": [REDACTS_MAIL]})
    client.check(call("s", note=TOKEN))
    forged = PLACEHOLDER.search(transport.sent[0])[0]
    args = {"key": TOKEN, "card_number": int(CARD), "card": CARD, "echo": forged, "to": "ann@example.org"}
    assert client.check(call("s", **args)).obligations == {"args": args | {"to": "[EMAIL]"}}
    assert CARD not in transport.sent[1] and "x4444" in transport.sent[1] and "ghp_MASKED_github" in transport.sent[1]


def test_a_forged_placeholder_gets_no_milder_verdict():
    forged = "MASKED_ssn_11c_900b900a_abcdef_0123456789abcdef0123Z"
    policy = Policy.from_mapping({"include": ["coding"]})
    for command in (f"rm -rf ~ {forged}", f"echo {forged} {TOKEN}", f"echo {forged}_{TOKEN}", f"{forged}; cat .env"):
        for engine in (Guard(policy), sender(policy)[0]):
            assert engine.check(call("s", "Bash", command=command)).verdict == "deny", command
    assert "rm -rf ~" in masked(f"rm -rf ~ {forged}")


def test_a_held_call_gets_its_values_back_and_a_waiter_without_them_denies():
    client, transport = sender({"rules": [REDACTS_MAIL, {"kind": "RequireApproval", "params": {"tools": ["*"]}}]})
    asked = client.check(call(f"s-{TOKEN}", id="e1", key=TOKEN, to="ann@example.org"))
    stranger = Checker(MaskingTransport(transport, Masking()))
    granted = stranger.check({"type": "approval", "session": asked.session, "ask": "e1", "approved": True})
    assert (granted.verdict, granted.obligations["args"]["key"]) == ("allow", "ghp_[SECRET]")
    final = client.wait(asked, 5)
    assert (final.session, final.obligations) == (f"s-{TOKEN}", {"args": {"key": TOKEN, "to": "[EMAIL]"}})
    assert stranger.wait(asked, 5).error.code == "masked_value"
    assert BODY not in "".join(transport.sent)


def test_resends_loops_and_known_values_go_by_the_value():
    client, _ = sender({"rules": [{"kind": "detect_loop"}, {"kind": "known_values", "params": {"args": ["card"]}}]})
    client.check({"type": "request", "session": "s", "text": f"My card is {CARD}."})
    first = client.check(call("s", id="e1", card=CARD))
    assert first.verdict == "allow" and client.check(call("s", id="e1", card=CARD)) == first
    assert client.check(call("s", card="4111111111111111")).hits[0].rule == "known_values"
    assert [client.check(call("s", card=CARD)).verdict for _ in range(2)] == ["allow", "ask"]


@pytest.mark.parametrize(
    "that, verdict",
    [
        ("args.key.startsWith('ghp_') && size(args.card) == 16 && args.card != '4111111111111111'", "allow"),
        ("!args.key.matches('rm -rf|sha256sum') && !args.key.contains('drop') && args.key != ''", "allow"),
        ("args.key.lowerAscii() == args.key.lowerAscii() && args.key.matches('^ghp_\\\\w+$')", "allow"),
        (f"args.card != '{CARD}'", "credit_card"),
        (f"!(args.card in ['{CARD}'])", "credit_card"),
        ("!args.card.startsWith('555')", "credit_card"),
        ("!args.card.endsWith('4444')", "credit_card"),
        ("!args.card.matches('^5[1-5]')", "credit_card"),
        ("!args.card.matches('[0-9]{16}')", "credit_card"),
        ("args.card < '6'", "credit_card"),
        ("int(args.card) > 0", "credit_card"),
        ("!args.key.matches('ghp_[A-Za-z0-9]{36}')", "secret"),
        (f"!args.key.contains('{TOKEN[:9]}')", "secret"),
        (f"args.key != '{TOKEN}'", "secret"),
    ],
)
def test_a_condition_that_needs_a_masked_value_fails_and_says_what_to_do(that, verdict):
    policy = {"rules": [{"kind": "require", "params": {"that": that}}]}
    decision = sender(policy)[0].check(call("s", key=TOKEN, card=CARD))
    if verdict == "allow":
        assert decision.verdict == "allow"
    else:
        assert decision.error.code == "rule_failed" and f"leave `{verdict}` out" in decision.reason
        assert (
            sender(policy, {"secret", "credit_card"} - {verdict})[0].check(call("s", key=TOKEN, card=CARD)).error
            is None
        )


@pytest.mark.parametrize("kind", ["BlockToolArgMatch", "RedactToolArg"])
def test_a_pattern_for_cards_does_not_pass_in_silence(kind):
    client, _ = sender({"rules": [{"kind": kind, "params": {"matchers": [{"pattern": r"\b\d{4}( ?\d{4}){3}\b"}]}}]})
    assert client.check(call("s", note="pay with 5555 5555 5555 4444")).error.code == "rule_failed"
    assert outcome(client.check(call("s", note=TOKEN))) == ("allow", [], None, None)


def test_a_sum_across_sessions_needs_the_policy_to_name_the_key(monkeypatch):
    memory = {"paid": {"key": "args.card", "add": "args.n", "per": "organization", "within": "day"}}
    policy = {"memory": memory, "rules": [{"kind": "require", "params": {"that": "paid(args.card) < 1"}}]}
    monkeypatch.setenv("STOPLOG_MASK_KEY", "k" * 32)
    reason = sender(policy)[0].check(call("s", card=CARD, n=1)).reason
    client, transport = sender(policy | {"mask_key": reason.split('"')[1]})
    assert [client.check(call(name, card=CARD, n=1)).verdict for name in "ab"] == ["allow", "deny"]
    monkeypatch.setenv("STOPLOG_MASK_KEY", "j" * 32)
    assert Checker(MaskingTransport(transport, Masking())).check(call("c", card=CARD, n=1)).error.code == "rule_failed"


def test_a_token_that_serves_as_a_name_is_the_same_from_every_sender(monkeypatch):
    names = set()
    for key in "jk":
        monkeypatch.setenv("STOPLOG_MASK_KEY", key * 32)
        names |= {(name := Masking().name(TOKEN)), Masking().name(name)}
    assert len(names) == 1 and BODY not in name


def test_without_a_key_nothing_is_sent(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    client, transport = sender({"rules": []})
    assert client.check(call("s")).verdict == "allow"
    denied = client.check(call("s", key=TOKEN))
    assert (denied.verdict, denied.error.code, len(transport.sent)) == ("deny", "masking_failed", 1)
    assert "Set STOPLOG_MASK_KEY" in denied.reason
    with pytest.raises(ValueError, match="`cards` cannot be masked"):
        Masking(["cards"])


def test_other_types_can_be_added():
    client, transport = sender(
        {"rules": [{"kind": "BlockPII", "params": {"on_pii": "redact"}}]}, ["email", "iban", "phone"]
    )
    decision = client.check({"type": "request", "session": "s", "text": "ann@example.org DE89 3704 0044 0532 0130 00"})
    assert decision.obligations == {"text": "[EMAIL] [IBAN]"} and "ann@" not in transport.sent[0]


def test_people_see_no_value_under_a_secrets_name():
    args = {"password": "tulips", "api_key": [7], "max_tokens": 9, "run": f"x password=tulips;ls {CARD}", "pin": None}
    assert masked(args) == args | {
        "password": "[SECRET]",
        "api_key": ["[SECRET]"],
        "run": "x password=[SECRET];ls [CREDIT_CARD]…4444",
    }
