"""What a usage event adds."""

from msgspec.structs import astuple, replace

from stoplog.kernel import ledger
from stoplog.kernel.rows import Rows
from stoplog.kernel.session import Session
from stoplog.records.events import Usage
from stoplog.records.money import DOLLAR, Spend, billionths, token_cost
from stoplog.rules.context import RuleContext
from stoplog.rules.questions import RuleFailure

_NOTHING = Spend()
# What `on_unpriced: estimate` counts: dollars for a million of each of the four counts, and for a call with no counts.
_ESTIMATED_RATES = ("15", "75", "1.5", "18.75")
_ESTIMATE_FOR_A_CALL = DOLLAR
_LOCAL_SERVERS = ("ollama", "ollama_chat", "lmstudio", "lm_studio", "llama.cpp", "llamafile")


def measure(event: Usage, context: RuleContext, session: Session) -> tuple[Spend, Spend]:
    """What the event adds, and the highest report of its call after it."""
    noted = None if event.call is None else session.entry("u" + event.call)
    before = _NOTHING if noted is None else Spend(*noted)
    counts = Spend(
        max(event.input_tokens or 0, before.input_tokens),
        max(event.output_tokens or 0, before.output_tokens),
        max(event.cache_read_tokens or 0, before.cache_read_tokens),
        max(event.cache_write_tokens or 0, event.cache_write_1h_tokens or 0, before.cache_write_tokens),
    )
    cost: int | None = 0
    if event.cost_usd is not None:
        cost = billionths(event.cost_usd)
    elif event.unpriced:
        cost = None
    elif counts.tokens > before.tokens:
        try:
            cost = context.cost_of(counts, event.cache_write_1h_tokens or 0)
        except RuleFailure:
            cost = None
    highest = replace(counts, cost=max(cost or 0, before.cost), unpriced=cost is None)
    added = highest
    if noted is not None:
        excess = [new - old for new, old in zip(astuple(highest)[:5], noted, strict=False)]
        added = Spend(*excess, cost is None)  # type: ignore[call-arg]
    if cost is None and not _is_served_locally(context.subject.model or ""):
        is_uncounted = noted is None and not added.tokens
        estimate = _ESTIMATE_FOR_A_CALL if is_uncounted else token_cost(astuple(added)[:4], _ESTIMATED_RATES)
        added = replace(added, estimate=estimate)
    return added, highest


def _is_served_locally(model: str) -> bool:
    """Ollama's hosted models end in `cloud`."""
    return model.partition("/")[0].lower() in _LOCAL_SERVERS and not model.endswith("cloud")


def record(measured: tuple[Spend, Spend], context: RuleContext, into: Session, budgets: Rows, now: int) -> None:
    event, (added, highest) = context.event, measured
    assert type(event) is Usage
    if added == _NOTHING:
        return
    if event.call is not None:
        into.set_entry("u" + event.call, list(astuple(highest)[:5]))
    into.record_spend(added, event.subagent)
    ledger.record_spend(budgets, context.subject, added, context.clock, now)
