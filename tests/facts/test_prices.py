"""The bundled prices, under the names that services give a model."""

import pytest

from stoplog.facts.prices import price
from stoplog.rules.questions import PriceQuestion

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
