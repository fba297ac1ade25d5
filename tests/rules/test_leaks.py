"""The leak rules through the kernel, with credentials that are drawn at run time."""

import re
from random import Random

import msgspec
import pytest

from benchmarks import planted
from stoplog import Guard, Policy
from stoplog.detectors.flat import Span, flattened, unflattened
from stoplog.detectors.scanning import redacted
from stoplog.detectors.secrets import finder

TYPES = ["email", "phone", "ssn", "credit_card", "iban", "ip_address"]
BLOCK = [{"kind": "BlockSecrets"}, {"kind": "BlockPII", "params": {"types": TYPES}}]
REDACT = [
    {"kind": "BlockSecrets", "params": {"on_secret": "redact"}},
    {"kind": "BlockPII", "params": {"on_pii": "redact", "types": TYPES}},
]
MARKER = re.compile(r"\[(?:SECRET|EMAIL|PHONE|SSN|CREDIT_CARD|IBAN|IP_ADDRESS)\]")
PROSE = ["Thanks!", "naïve 東京 🙂", "at 2026-03-01T10:00:00Z,", "x = y[1::2];", "100%25 sure", "(v1.2.3)", "\0", "\\n"]
GLUE = ["", "", " ", "\n", "-", ".", "=", ":", "@", "/", "%20", "\\n", '"', "phone ", "token=", "4", "a"]
PLANTERS = planted.CREDENTIALS + planted.PERSONAL


def guard_of(rules):
    return Guard(Policy.from_mapping({"rules": rules}))


def call(guard, args):
    return guard.check({"session": "s", "type": "tool_call", "tool": "post", "args": args})


def is_cut_from(left, original):
    """Whether `left` is `original` with a marker in place of some stretches, and otherwise the same."""
    return re.fullmatch(".+".join(map(re.escape, MARKER.split(left))), original, re.DOTALL) is not None


@pytest.mark.parametrize("planter", PLANTERS, ids=lambda planter: planter.__name__)
def test_a_denial_never_repeats_the_value(planter):
    plant = planter(Random(1))
    decision = call(guard_of(BLOCK), {"lines": [{"text": plant.text}]})
    assert decision.verdict == "deny"
    assert decision.error is None
    assert plant.value[-8:] not in msgspec.json.encode(decision).decode()


def test_a_denial_names_only_a_few_types():
    tokens = [planted.drawn(template, Random(1)) for template in planted.TOKENS.values()]
    assert "(1password, adafruit, adobe, age, airtable and more)" in call(guard_of(BLOCK), {"a": tokens}).reason


def test_a_redacted_credential_is_gone_before_other_rules_look():
    token = planted.drawn("ghp_<a36>", Random(1))
    rules = [{"kind": "BlockToolArgMatch", "params": {"matchers": [{"pattern": token[-6:]}]}}, REDACT[0]]
    decision = call(guard_of(rules), {"title": "setup", "body": f"use {token} to clone"})
    assert (decision.verdict, decision.obligations) == (
        "allow",
        {"args": {"title": "setup", "body": "use [SECRET] to clone"}},
    )


def test_rules_share_one_scan(monkeypatch):
    scans = []
    find = finder._find
    monkeypatch.setattr(finder, "_find", lambda text: scans.append(text) or find(text))
    call(guard_of([{"name": "a", **BLOCK[0]}, {"name": "b", **BLOCK[0]}, REDACT[0]]), {"command": "ls"})
    assert len(scans) == 1


@pytest.mark.parametrize("seed", range(20))
def test_redaction_takes_the_values_and_leaves_the_rest(seed):
    random, redacting, blocking = Random(seed), guard_of(REDACT), guard_of(BLOCK)
    for _ in range(15):
        planters = random.choices(PLANTERS, k=3)
        plants = [planter(random) for planter in planters]
        prose = random.choices(PROSE, k=4)
        texts = [f"{before} | {plant.text} | {prose[-1]}" for before, plant in zip(prose, plants, strict=False)]
        left = call(redacting, {"a": texts[0], "b": [None, 1.5, {"c": texts[1:]}], "d": {}}).obligations["args"]
        first, rest = left["a"], left["b"][2]["c"]
        assert left == {"a": first, "b": [None, 1.5, {"c": rest}], "d": {}}
        assert call(blocking, left).verdict == "allow"
        for text, original, plant, planter in zip([first, *rest], texts, plants, planters, strict=True):
            value = plant.text if planter is planted.private_key else plant.value
            before, after = original.split(value)
            # Base64 is cut from where its ASCII begins, so the encoding of a few letters before that may stay.
            kept = range(0, 13 if planter is planted.in_base64 else 1, 4)
            assert MARKER.split(text) in ([before + value[:length], after] for length in kept)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("rule", [0, 1], ids=["secrets", "personal"])
def test_no_finding_is_left_when_values_are_run_together(seed, rule):
    random, redacting, blocking = Random(seed), guard_of([REDACT[rule]]), guard_of([BLOCK[rule]])
    for _ in range(15):
        text = "".join(random.choice(GLUE) + random.choice(PLANTERS)(random).value for _ in range(5))
        decision = call(redacting, {"a": text})
        left = decision.obligations["args"] if decision.obligations else {"a": text}
        assert decision.error is None
        assert call(blocking, left).verdict == "allow"
        assert is_cut_from(left["a"], text)


def test_a_string_in_which_each_marker_brings_out_another_finding_is_lost_whole():
    def find(text):
        return [Span(*match.span(), "x") for match in re.finditer(rb"(?<=\])x", text)]

    values = ["]xx.", "]" + "x" * 50, "kept"]
    text = flattened(values)
    assert unflattened(values, redacted(text, find(text), find, lambda _: "[]")) == ["][][].", "[]", "kept"]
