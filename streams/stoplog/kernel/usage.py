"""What a usage event adds."""

from msgspec.structs import astuple, replace

from stoplog.kernel import ledger
from stoplog.kernel.rows import Rows
from stoplog.kernel.session import Session
from stoplog.records.events import Usage
from stoplog.records.money import Spend, billionths
from stoplog.rules.context import RuleContext
from stoplog.rules.questions import RuleFailure

_NOTHING = Spend()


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
    if noted is None:
        return highest, highest
    excess = [new - old for new, old in zip(astuple(highest)[:5], noted, strict=False)]
    return Spend(*excess, cost is None), highest  # type: ignore[call-arg]


def record(measured: tuple[Spend, Spend], context: RuleContext, into: Session, budgets: Rows, now: int) -> None:
    event, (added, highest) = context.event, measured
    assert type(event) is Usage
    if added == _NOTHING:
        return
    if event.call is not None:
        into.set_entry("u" + event.call, list(astuple(highest)[:5]))
    into.record_spend(added, event.subagent)
    ledger.record_spend(budgets, context.subject, added, context.clock, now)
