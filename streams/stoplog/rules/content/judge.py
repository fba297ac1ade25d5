"""Rules that have a language model judge an answer."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta

from stoplog.records.decisions import Verdict
from stoplog.records.events import ToolResult
from stoplog.rules.context import RuleContext
from stoplog.rules.findings import grounded_score, judge_score
from stoplog.rules.kind import Finding, Kind
from stoplog.rules.settings import Settings
from stoplog.rules.state import RuleState, Table, Value
from stoplog.rules.validation import Problem

_RESULTS_KEPT = 8
_RESULT_CHARACTERS = 8_000


_RESULTS_SEEN = Value(0)
_RESULTS = Table[str]()


class Judged(Kind, kw_only=True):
    phases = ("llm_response", "response")
    reads = ("judge",)

    threshold: Annotated[float, Meta(ge=0, le=1, description="The lowest score that passes.")] = 0.7

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        if settings.judge is None:
            yield Problem((), f"{self.names[0]} needs `judge: {{base_url, model}}` at the top of the policy")

    def _finding(self, score: float, fault: str) -> Finding | None:
        if score < self.threshold:
            return Finding("deny", f"The answer {fault}: the judge scored it {score:g}, below {self.threshold:g}.")
        return None


class RequireGrounded(Judged):
    """Denies an answer when the policy's `judge` scores its support by the sources below `threshold`.

    The sources are the event's `context`. With none, they are the last 8 tool results that reached the agent,
    each cut to its first and last 4,000 characters. If the judge fails, the answer is withheld, unless the rule has
    `on_error: allow`.
    """

    names = ("RequireGrounded",)
    observes = ("tool_result",)
    stateful = True
    example = """
        policy: {rules: [{kind: RequireGrounded, params: {threshold: 0.8}}]}
        refused: needs `judge
    """

    def observe(self, context: RuleContext, state: RuleState, verdict: Verdict) -> None:
        """The entries are a ring, and the value counts the results, so that an event writes only its own."""
        assert isinstance(context.event, ToolResult)
        if verdict == "deny":  # the agent never saw it, and it may hold the very secret that it was withheld for
            return
        result, seen = context.event.result, _RESULTS_SEEN.get(state)
        text = result if isinstance(result, str) else msgspec.json.encode(result, order="sorted").decode()
        if len(text) > _RESULT_CHARACTERS:
            text = f"{text[: _RESULT_CHARACTERS // 2]}\n[…]\n{text[-_RESULT_CHARACTERS // 2 :]}"
        _RESULTS.set(state, str(seen % _RESULTS_KEPT), text)
        _RESULTS_SEEN.set(state, seen + 1)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        seen = _RESULTS_SEEN.get(state)
        latest = tuple(_RESULTS.get(state, str(index % _RESULTS_KEPT)) or "" for index in range(seen)[-_RESULTS_KEPT:])
        return self._finding(grounded_score(context, latest), "is not supported by its sources")


class RequireConformance(Judged, kw_only=True):
    """Denies an answer when the policy's `judge` scores its obedience to `prompt` below `threshold`.

    If the judge fails, the answer is withheld, unless the rule has `on_error: allow`.
    """

    names = ("RequireConformance",)
    example = """
        policy: {rules: [{kind: RequireConformance, params: {prompt: Give no legal advice.}}]}
        refused: needs `judge
    """

    prompt: Annotated[str, Meta(min_length=1, description="What every answer must obey, in plain words.")]

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        return self._finding(
            judge_score(context, self.prompt, ()), "does not follow the policy's instructions for answers"
        )
