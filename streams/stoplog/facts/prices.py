"""The bundled price list, from `genai-prices`. It is read offline and never refreshed."""

import re
from decimal import Decimal
from functools import lru_cache

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, TieredPrices

from stoplog.records.clock import moment
from stoplog.rules.context import RATES
from stoplog.rules.questions import PriceQuestion

_WITH_COLON = re.compile(r"(?!ft:|arn:)[a-z_-]+:[a-z]")
_BEDROCK = re.compile(
    r"(?:[a-z-]{2,6}\.)?[a-z][a-z0-9]*[a-z1]\.[a-z][a-z0-9]"
)  # `vendor.model`, perhaps behind a region
_VERTEX = ("models", "vertex", "vertex_ai", "vertex_ai_beta", "vertexai", "google-vertex", "google_vertexai")


def price(question: PriceQuestion) -> dict[str, str] | None:
    model = _listed(question.model)
    if model is None:
        return None
    listed = vars(model.get_prices(moment(question.clock)))
    rates = {}
    for name in RATES:
        rate = listed.get(f"{name}_mtok")
        if isinstance(rate, TieredPrices):
            reached = [tier.price for tier in rate.tiers if question.input_tokens > tier.start]
            rate = reached[-1] if reached else rate.base
        if isinstance(rate, Decimal):
            rates[name] = format(rate, "f")
    if "input" not in rates:  # charged by the second or the image, or not known
        return None
    return {name: rates.get(name, "0" if name == "output" else rates["input"]) for name in RATES}


@lru_cache(maxsize=1_024)
def _listed(model: str) -> ModelInfo | None:
    """By its bare name, as `provider/model` or `provider:model`, or as Bedrock or Vertex names it."""
    provider, _, name = model.removeprefix("@").partition(":" if _WITH_COLON.match(model) else "/")
    tries: list[tuple[str, str | None]] = [(name, provider), (name, None)] if name else [(model, None)]
    last = (name or model).rpartition("/")[2]
    if _BEDROCK.match(last):
        tries.insert(0, (last, "aws"))
    elif "publishers/" in model or provider in _VERTEX:
        tries.insert(0, (last, "google"))
    for reference, provider_id in tries:
        try:
            return get_snapshot().find_provider_model(reference, None, provider_id, None)[1]
        except LookupError:
            continue
    return None
