"""Money is a whole number of billionths of a dollar, so that sums are exact."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal

import msgspec

DOLLAR = 10**9

# What a tier multiplies the standard price by where no price list says. Any other tier is the standard one.
TIER_FACTORS = {"fast": "2", "priority": "2", "ultrafast": "6", "flex": "1", "batch": "1"}

# Our own context: the host program may have changed the thread's.
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


class Spend(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What usage events add up to. `cost` is the priced part."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: int = 0
    unpriced: bool = False
    estimate: int = 0  # for the rest

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.cost + other.cost,
            self.unpriced or other.unpriced,
            self.estimate + other.estimate,
        )


def billionths(usd: float) -> int:
    """The amount as its shortest decimal spelling reads, rounded half up."""
    scaled = usd * DOLLAR
    if 0 <= scaled < 1e13 and not 0.49 < scaled % 1 < 0.51:  # the float's own error is under 0.003 here
        return round(scaled)
    return int(_EXACT.to_integral_value(_EXACT.scaleb(Decimal(repr(usd)), 9)))


def token_cost(counts: Iterable[int], prices: Iterable[str], factor: str = "1") -> int:
    """The cost of token counts at these decimal prices per million, rounded once."""
    total = Decimal(0)
    for count, price in zip(counts, prices, strict=True):
        total = _EXACT.fma(Decimal(price), count, total)
    return int(_EXACT.to_integral_value(_EXACT.scaleb(_EXACT.multiply(total, Decimal(factor)), 3)))


def dollars(amount: int) -> str:
    """Two decimals, rounded half up, with no sign or separator."""
    cents = (amount + DOLLAR // 200) // (DOLLAR // 100)
    return f"{cents // 100}.{cents % 100:02}"
