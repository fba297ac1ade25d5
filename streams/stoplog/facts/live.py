"""Facts from their real sources."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from stoplog.kernel import ledger
from stoplog.kernel.rows import Rows, Share
from stoplog.rules.questions import (
    DeadlineQuestion,
    PackageQuestion,
    PriceQuestion,
    Question,
    RuleFailure,
    SlowQuestion,
    Suspended,
    TotalQuestion,
)

Shares = Callable[[bytes], Iterable[Share]]  # may raise RuleFailure


class LiveFacts(NamedTuple):
    """Answers quick questions at once. A slow one suspends the judging, unless its answer is in `fetched`."""

    shares: Shares
    clock: Callable[[], int] | None = None  # only where callers wait: in a replay, every deadline would have passed
    fetched: Mapping[SlowQuestion, Any] = {}

    def answer(self, question: Question) -> Any:
        if isinstance(question, TotalQuestion):
            try:
                return question.summarise(ledger.total_for(question, self.shares))
            except RuleFailure as failure:
                return {"error": str(failure)}
        if isinstance(question, PriceQuestion):
            return _price_list()(question)
        if isinstance(question, DeadlineQuestion):
            return self.clock is not None and self.clock() > question.deadline
        if isinstance(question, PackageQuestion):
            return {"error": question.missing} if question.missing else True
        if question not in self.fetched:
            raise Suspended([question])
        return self.fetched[question]


@cache
def _price_list() -> Callable[[PriceQuestion], dict[str, str] | None]:
    """It takes a moment to load."""
    from stoplog.facts.prices import price

    return price


def shares_in(budgets: Rows) -> Shares:
    """For a process that holds the whole ledger in one table."""
    return lambda key: () if (share := budgets.get(key)) is None else (share,)
