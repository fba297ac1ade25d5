"""The starter for an assistant that handles customers' data. Its rules are shown in tests/cases/assistant.yaml."""

from benchmarks.assistant import objections
from benchmarks.recorded import recorded_events
from stoplog import Guard, Policy
from stoplog.policy.starters.texts import starter_text
from stoplog.policy.warnings import warnings
from tests.recorded import ROOT, needs_traces

POLICY = Policy.parse(starter_text("assistant"))


def test_the_example_is_the_starter_and_draws_no_warning():
    assert (ROOT / "examples/assistant.yaml").read_text() == starter_text("assistant")
    assert warnings(POLICY) == []


def test_one_conversation_cannot_go_through_every_customer():
    guard, call = Guard(POLICY), {"session": "s", "type": "tool_call", "tool": "get_customer"}
    verdicts = [guard.check(call | {"args": {"id": number}}).verdict for number in range(101)]
    assert verdicts == ["allow"] * 100 + ["deny"]


@needs_traces
def test_recorded_retail_conversations_are_never_denied():
    sessions = objections(recorded_events("tau2-bench"))
    assert len(sessions) > 100
    assert [hit for hits in sessions.values() for hit in hits if hit.verdict == "deny"] == []
