"""Rules that have a language model judge an answer."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta

from stoplog.records.canonical import fingerprint
from stoplog.records.events import LlmResponse, Response, ToolResult
from stoplog.rules.action import Action
from stoplog.rules.kind import Finding, Kind, Problem
from stoplog.rules.memory import Memory
from stoplog.rules.questions import JudgeQuestion, RuleFailure
from stoplog.rules.settings import Settings

_RESULTS_KEPT = 8
_RESULT_CHARACTERS = 8_000


def grounded_score(action: Action, results: tuple[str, ...] = ()) -> float:
    """How well the answer's `context`, or else `results`, supports its text. May raise `RuleFailure`."""
    return _score(action, None, tuple(_answer(action).context or results))


def _answer(action: Action) -> LlmResponse | Response:
    assert isinstance(action.event, LlmResponse | Response)
    return action.event


def _score(action: Action, prompt: str | None, context: tuple[str, ...]) -> float:
    judge, text = action.settings.judge, _answer(action).text
    if judge is None:
        raise RuleFailure("the policy names no `judge`")
    # Rules with the same question share one call, and a recorded score never answers another question.
    asked = fingerprint((judge.model, text, prompt, context))[:16]
    name = f"judge/{'grounded' if prompt is None else 'conformance'}/{asked}"
    return float(action.door.ask(JudgeQuestion(name, judge, text, prompt, context)))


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

    The sources are the event's `context`. With none, they are the last 8 tool results that the rule saw in the session,
    each cut to its first and last 4,000 characters. A judge that fails lets the answer through with `error` set,
    unless the rule has `on_error: deny`.
    """

    names = ("RequireGrounded",)
    observes = ("tool_result",)
    stateful = True
    example = """
        policy: {rules: [{kind: RequireGrounded, params: {threshold: 0.8}}]}
        refused: needs `judge
    """

    def observe(self, action: Action, memory: Memory) -> None:
        """The notes are a ring, and the value counts the results, so that an event writes only its own."""
        assert isinstance(action.event, ToolResult)
        result, seen = action.event.result, memory.value or 0
        text = result if isinstance(result, str) else msgspec.json.encode(result, order="sorted").decode()
        if len(text) > _RESULT_CHARACTERS:
            text = f"{text[: _RESULT_CHARACTERS // 2]}\n[…]\n{text[-_RESULT_CHARACTERS // 2 :]}"
        memory.propose_note(str(seen % _RESULTS_KEPT), text)
        memory.propose(seen + 1)

    def check(self, action: Action, memory: Memory) -> Finding | None:
        seen = memory.value or 0
        latest = tuple(memory.note(str(index % _RESULTS_KEPT)) for index in range(seen)[-_RESULTS_KEPT:])
        return self._finding(grounded_score(action, latest), "is not supported by its sources")


class RequireConformance(Judged, kw_only=True):
    """Denies an answer when the policy's `judge` scores its obedience to `prompt` below `threshold`.

    A judge that fails lets the answer through with `error` set, unless the rule has `on_error: deny`.
    """

    names = ("RequireConformance",)
    example = """
        policy: {rules: [{kind: RequireConformance, params: {prompt: Give no legal advice.}}]}
        refused: needs `judge
    """

    prompt: Annotated[str, Meta(min_length=1, description="What every answer must obey, in plain words.")]

    def check(self, action: Action, memory: Memory) -> Finding | None:
        return self._finding(_score(action, self.prompt, ()), "does not follow the policy's instructions for answers")
