"""The bundled price list, from `genai-prices`. It is read offline and never refreshed."""

import re
from datetime import UTC, date, datetime
from decimal import Context, Decimal
from functools import lru_cache

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, Provider, TieredPrices

from stoplog.records.clock import moment
from stoplog.records.money import TIER_FACTORS
from stoplog.rules.context import RATES
from stoplog.rules.questions import PriceQuestion

_WITH_COLON = re.compile(r"(?!ft:|arn:)[a-z_-]+:[a-z]")
_BEDROCK = re.compile(
    r"(?:[a-z-]{2,6}\.)?[a-z][a-z0-9]*[a-z1]\.[a-z][a-z0-9]"
)  # `vendor.model`, perhaps behind a region
_VERTEX = ("models", "vertex", "vertex_ai", "vertex_ai_beta", "vertexai", "google-vertex", "google_vertexai")

# What the providers publish for the models that the list gives no price of that tier: by provider or model.
_FACTORS = {
    ("claude-opus-4-6", "fast"): "6",
    ("claude-opus-4-7", "fast"): "6",
    ("anthropic", "priority"): "1",  # capacity that was bought ahead, and is drawn down at the standard rates
    ("google", "priority"): "1.8",
    **{(provider, tier): "0.5" for provider in ("anthropic", "google", "openai") for tier in ("batch", "flex")},
}
_DIGITS = Context(prec=12)


def price(question: PriceQuestion) -> dict[str, str] | None:
    if (found := _listed(question.model)) is None:
        return None
    (provider, model), tier, time = found, question.tier, moment(question.clock)
    if (rates := _rates(model.get_prices(time), question.input_tokens)) is None:
        return None
    if tier is not None:
        context = dict.fromkeys(("speed", "service_tier", "processing"), tier)
        variants = [each for each in model.price_variants or () if each.when.items() <= context.items()]
        if variants:
            # The list dates a tier's first price from the day on which it was noted, and the tier is older.
            first = min(getattr(each.constraint, "start_date", date.min) for each in variants)
            time = max(time, datetime(first.year, first.month, first.day, tzinfo=UTC))
            standard, rates = rates["input"], _rates(model.get_prices(time, context), question.input_tokens) or rates
            factor = _DIGITS.divide(rates["input"], standard) if standard else Decimal(1)
        else:
            factor = Decimal(_FACTORS.get((model.id, tier)) or _FACTORS.get((provider.id, tier)) or TIER_FACTORS[tier])
            rates = {name: _DIGITS.multiply(rate, factor) for name, rate in rates.items()}
        rates["factor"] = factor
    return {name: format(rate, "f") for name, rate in rates.items()}


def _rates(prices: ModelPrice, input_tokens: int) -> dict[str, Decimal] | None:
    rates = {}
    for name in RATES:
        rate = vars(prices).get(f"{name}_mtok")
        if isinstance(rate, TieredPrices):
            reached = [step.price for step in rate.tiers if input_tokens > step.start]
            rate = reached[-1] if reached else rate.base
        if isinstance(rate, Decimal):
            rates[name] = rate
    if "input" not in rates:  # charged by the second or the image, or not known
        return None
    return {name: rates.get(name, Decimal(0) if name == "output" else rates["input"]) for name in RATES}


@lru_cache(maxsize=1_024)
def _listed(model: str) -> tuple[Provider, ModelInfo] | None:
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
            return get_snapshot().find_provider_model(reference, None, provider_id, None)
        except LookupError:
            continue
    return None
