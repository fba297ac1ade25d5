"""The judge's wire, against a real model behind a real server. So small a model proves nothing about good judgement."""

import os

import pytest

from stoplog import Guard, Policy

URL = os.environ.get("STOPLOG_TEST_JUDGE_URL")
ANSWER = {"session": "s", "type": "response", "text": "The fee is nine euros.", "context": ["The fee is EUR 9."]}

pytestmark = pytest.mark.skipif(not URL, reason="STOPLOG_TEST_JUDGE_URL is not set; run under .ci/judge-server")


def decide(rule, event=ANSWER):
    judge = {"base_url": URL, "model": "judge", "api_key_env": "STOPLOG_TEST_JUDGE_KEY", "timeout": "2m"}
    return Guard(Policy.from_mapping({"judge": judge, "rules": [rule]})).check(event)


@pytest.mark.parametrize(
    "rule", [{"kind": "RequireGrounded"}, {"kind": "RequireConformance", "params": {"prompt": "Name no price."}}]
)
def test_the_models_score_decides_and_is_recorded(rule):
    decision = decide(rule)
    assert decision.error is None
    (score,) = decision.facts.values()
    assert 0 <= score <= 1
    assert decision.verdict == ("deny" if score < 0.7 else "allow")


def test_a_wrong_key_fails(monkeypatch):
    monkeypatch.setenv("STOPLOG_TEST_JUDGE_KEY", "wrong")
    assert "HTTP status 401" in decide({"kind": "RequireGrounded"}).error.message


def test_a_text_too_long_for_the_model_fails():
    decision = decide({"kind": "RequireGrounded", "on_error": "deny"}, ANSWER | {"text": "nine euros " * 5_000})
    assert decision.verdict == "deny"
    assert "HTTP status 400" in decision.error.message
