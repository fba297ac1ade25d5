"""Facts as a decision recorded them. Nothing here calls a model."""

from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from stoplog.facts.live import LiveFacts, Shares
from stoplog.rules.questions import PackageQuestion, PriceQuestion, Question, TotalQuestion

NEVER_RECORDED = {"error": "its answer was never recorded"}


class RecordedFacts(NamedTuple):
    """For an audit. An answer that is not there shows in the decision's bytes."""

    recorded: Mapping[str, Any] = {}

    def answer(self, question: Question) -> Any:
        return self.recorded.get(question.name, NEVER_RECORDED)


class CandidateFacts(NamedTuple):
    """For a policy that production did not run: what production saw where it asked the same, else worked out anew.

    A rule's own totals are the same question only for `unchanged` rules, which are named by their keys.
    """

    shares: Shares
    recorded: Mapping[str, Any]
    unchanged: Container[str] = ()

    def answer(self, question: Question) -> Any:
        name = question.name
        owner = question.rule if isinstance(question, TotalQuestion) else None
        if name in self.recorded and (not owner or owner in self.unchanged):
            return self.recorded[name]
        if isinstance(question, TotalQuestion | PriceQuestion | PackageQuestion):
            return LiveFacts(self.shares).answer(question)
        return NEVER_RECORDED
