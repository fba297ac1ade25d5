"""The bundled prices, under the names that services give a model."""

import json

import pytest

from stoplog.facts.prices import price
from stoplog.kernel.rows import part
from stoplog.kernel.session import Session
from stoplog.policy.policy import Policy
from stoplog.records.money import DOLLAR
from stoplog.rules.questions import PriceQuestion
from tests.deciding import decider

CLOCK = 1_772_359_200_000_000


@pytest.mark.parametrize(
    ("model", "per_million"),
    [
        ("openai:gpt-5", 1.25),
        ("openai/gpt-5", 1.25),
        ("anthropic:claude-sonnet-4-5", 3),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3),
        ("bedrock/converse/us.anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3),
        ("bedrock:amazon.nova-pro-v1:0", 0.8),
        ("arn:aws:bedrock:us-east-1::foundation-model/amazon.nova-pro-v1:0", 0.8),
        ("vertex_ai/gemini-2.5-pro", 1.25),
        ("google-vertex:gemini-2.5-pro", 1.25),
        ("publishers/google/models/gemini-2.5-pro", 1.25),
        ("projects/p/locations/l/publishers/google/models/gemini-2.5-pro", 1.25),
    ],
)
def test_input_prices(model, per_million):
    assert float(price(PriceQuestion(name="price", model=model, clock=CLOCK, input_tokens=1))["input"]) == per_million


def cost(model, tier, time="2026-06-01T09:00:00Z", **settings):
    """In dollars, of 100,000 tokens in and 10,000 out."""
    budgets, sessions = {}, {}
    event = {"id": "u", "session": "s", "time": time, "type": "usage", "model": model, "tier": tier}
    raw = json.dumps(event | {"input_tokens": 100_000, "output_tokens": 10_000.0}).encode()
    decider(Policy.from_mapping({"rules": []} | settings), sessions, budgets)(raw)
    return Session(sessions, part("s")).spend.cost / DOLLAR


@pytest.mark.parametrize(
    ("model", "tier", "dollars"),
    [
        ("claude-opus-4-6", None, 0.75),
        ("claude-opus-4-6", "standard", 0.75),
        ("claude-opus-4-6", 3, 0.75),
        ("claude-opus-4-6", "fast", 4.5),
        ("claude-opus-4-8", "fast", 1.5),
        ("claude-opus-4-6", "batch", 0.375),
        ("claude-opus-4-6", "priority", 0.75),
        ("gpt-5", "priority", 0.45),
        ("gpt-5", "flex", 0.1125),
        ("gpt-4.1", "priority", 0.49),
        ("gemini-2.5-pro", "priority", 0.405),
    ],
)
def test_a_tier_has_its_own_price(model, tier, dollars):
    assert cost(model, tier) == dollars


@pytest.mark.parametrize(
    ("model", "tier", "dollars"), [("claude-opus-4-6", "fast", 1.2), ("ours", "priority", 0.4), ("ours", "batch", 0.2)]
)
def test_a_tier_scales_a_policys_own_price(model, tier, dollars):
    assert cost(model, tier, models={"*": {"price": {"input": 1, "output": 10}}}) == dollars
