"""Facts as a decision recorded them. Nothing here calls a model."""

from collections.abc import Container
from typing import Any

from stoplog.facts.live import LiveFacts, Shares
from stoplog.rules.questions import PriceQuestion, Question, TotalQuestion

NEVER_RECORDED = {"error": "its answer was never recorded"}


class RecordedFacts:
    """For an audit. Set `recorded` before each event. An answer that is not there shows in the decision's bytes."""

    def __init__(self) -> None:
        self.recorded: dict[str, Any] = {}

    def answer(self, question: Question) -> Any:
        return self.recorded.get(question.name, NEVER_RECORDED)


class CandidateFacts:
    """For a policy that production did not run: what production saw where it asked the same, else worked out anew.

    A rule's own totals are the same question only for `unchanged` rules, which are named by their keys.
    """

    def __init__(self, shares: Shares) -> None:
        self._live = LiveFacts(shares)
        self.recorded: dict[str, Any] = {}
        self.unchanged: Container[str] = ()

    def answer(self, question: Question) -> Any:
        name = question.name
        owner = question.rule if isinstance(question, TotalQuestion) else None
        if name in self.recorded and (not owner or owner in self.unchanged):
            return self.recorded[name]
        if isinstance(question, TotalQuestion | PriceQuestion):
            return self._live.answer(question)
        return NEVER_RECORDED
