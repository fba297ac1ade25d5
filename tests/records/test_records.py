import json
import random
from fractions import Fraction
from math import floor

import jsonschema
import msgspec
import pytest
from confluent_kafka import murmur2
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas import generated
from stoplog import Guard, Policy, ToolResult
from stoplog.records.canonical import canonical, fingerprint
from stoplog.records.intake import InvalidEvent, read_event
from stoplog.records.money import billionths
from stoplog.records.placement import partition_of
from tests.recorded import ROOT
from tests.stories import SESSION_RULES, random_events

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)
HEAD = b'{"id":"e","session":"s","time":"2026-01-01T00:00:00Z","type":'


@given(VALUES)
@settings(derandomize=True, max_examples=300, deadline=None, database=None)
def test_the_canonical_form_is_the_standard_librarys(value):
    assert canonical(value) == json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def test_fingerprints_ignore_key_order_and_a_zero_fraction():
    assert fingerprint({"a": 1.0, "b": "1.0"}) == fingerprint({"b": "1.0", "a": 1}) != fingerprint({"a": 1, "b": "1"})


def test_sessions_are_placed_as_kafkas_own_partitioner_does():
    chance = random.Random(1)
    for key in (chance.randbytes(chance.randrange(1, 40)) for _ in range(500)):
        assert partition_of(key, 12) == murmur2(key, 12)


def test_money_adds_exactly():
    assert billionths(0.1) + billionths(0.2) == billionths(0.3) == 300_000_000


def test_an_amount_counts_as_it_is_spelt_rounded_half_up():
    chance = random.Random(1)
    for _ in range(20_000):
        whole, rest = (
            chance.randrange(10 ** chance.randrange(1, 16)),
            chance.choice(("0", "48", "499", "5", "501", "52")),
        )
        usd = float(f"{whole}.{rest}e-9")
        assert billionths(usd) == floor(Fraction(repr(usd)) * 10**9 + Fraction(1, 2)), usd


def test_a_resend_may_spell_its_cost_otherwise():
    guard = Guard(Policy.from_mapping({"rules": []}))
    usage = {"id": "e", "session": "s", "type": "usage"}
    assert guard.check(usage | {"cost_usd": 2}) == guard.check(usage | {"cost_usd": 2.0})
    assert guard.check(usage | {"cost_usd": 2.5}).error.code == "id_reused"


@pytest.mark.parametrize(
    ("raw", "code", "words"),
    [
        (b'{"id":', "invalid_event", "not valid JSON"),
        (b"[]", "invalid_event", "not a JSON object"),
        (HEAD + b'"tool_cal"}', "invalid_event", "`type`"),
        (HEAD + b'"tool_call","tool":7}', "invalid_event", "`tool`"),
        (HEAD + b'"request","text":"\\ud800"}', "invalid_event", "surrogate"),
        (HEAD + b'"request","text":"\xed\xa0\x80"}', "invalid_event", "UTF-8"),
        (HEAD + b'"usage","cost_usd":NaN}', "invalid_event", "NaN"),
        (HEAD + b'"usage","cost_usd":1e999}', "invalid_event", "range"),
        (HEAD + b'"usage","input_tokens":' + b"9" * 30 + b"}", "invalid_event", "`input_tokens`"),
        (HEAD + b'"usage","input_tokens":' + b"9" * 9_000 + b"}", "invalid_event", "range"),
        (HEAD + b'"usage","input_tokens":-1}', "invalid_event", "`input_tokens`"),
        (HEAD.replace(b":00Z", b":00") + b'"request","text":""}', "invalid_event", "`time`"),
        (HEAD + b'"llm_request"}', "invalid_event", "`text`, `messages` or both"),
        (HEAD.replace(b'"e"', b'"%s"' % (b"e" * 257)) + b'"request","text":""}', "too_large", "256"),
        (HEAD + b'"tool_result","tool":"t","result":' + b"[" * 64 + b"]" * 64 + b"}", "too_large", "64 levels"),
        (b"[" * 100_000, "too_large", "64 levels"),
        (b" " * (4 * 2**20 + 1), "too_large", "4 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_event_is_denied_in_words(raw, code, words):
    with pytest.raises(InvalidEvent) as raised:
        read_event(raw)
    assert raised.value.error.code == code and words in raised.value.error.message


@pytest.mark.parametrize("result", [float("nan"), "\ud800", object(), [{"command": b"rm -rf /"}]])
def test_a_python_value_with_no_json_form_is_denied_and_the_next_event_decided(result):
    guard = Guard(Policy.parse("rules: []"))
    assert guard.check(ToolResult(session="s", tool="t", result=result)).error.code == "invalid_event"
    assert guard.check(ToolResult(session="s", tool="t", result=None)).seq == 1


def test_generated_files_are_not_stale():
    assert [path.name for path, text in generated().items() if path.read_text() != text] == [], "python -m schemas"


def test_the_schemas_accept_real_events_and_decisions():
    events, decisions = (
        jsonschema.Draft202012Validator(json.loads((ROOT / f"schemas/{name}.json").read_text()))
        for name in ("event", "decision")
    )
    guard = Guard(Policy.from_mapping({"rules": SESSION_RULES}))
    for event in map(json.loads, random_events(random.Random(1), 200)):
        decision = json.loads(msgspec.json.encode(guard.check(event)))
        decisions.validate(decision)
        assert events.is_valid(event) == (decision.get("error", {}).get("code") != "invalid_event")
