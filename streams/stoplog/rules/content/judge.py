"""Rules that have a language model judge an answer or a tool call."""

from collections.abc import Container, Iterator
from typing import Annotated, ClassVar

import msgspec
from msgspec import Meta, field

from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import Verdict
from stoplog.records.events import Request, ToolResult
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.findings import grounded_score, judge_score
from stoplog.rules.kind import Finding, Kind, Objection
from stoplog.rules.questions import JudgeQuestion, RuleFailure
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.settings import Settings
from stoplog.rules.state import RuleState, Table, Value
from stoplog.rules.validation import Problem
from stoplog.text.names import Patterns

_TEXTS_KEPT = 8
_TEXT_CHARACTERS = 8_000
_CALL_CHARACTERS = 64_000

# The entries are a ring, and the value counts the texts, so that an event writes only its own.
_TEXTS_SEEN = Value(0)
_TEXTS = Table[str]()


def _keep(state: RuleState, text: str) -> None:
    seen = _TEXTS_SEEN.get(state)
    if len(text) > _TEXT_CHARACTERS:
        text = f"{text[: _TEXT_CHARACTERS // 2]}\n[…]\n{text[-_TEXT_CHARACTERS // 2 :]}"
    _TEXTS.set(state, str(seen % _TEXTS_KEPT), text)
    _TEXTS_SEEN.set(state, seen + 1)


def _latest(state: RuleState) -> tuple[str, ...]:
    kept = range(_TEXTS_SEEN.get(state))[-_TEXTS_KEPT:]
    return tuple(_TEXTS.get(state, str(index % _TEXTS_KEPT)) or "" for index in kept)


class Judged(Kind, kw_only=True):
    phases: ClassVar[tuple[str, ...]] = ("llm_response", "response")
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
        assert isinstance(context.event, ToolResult)
        if verdict == "deny":  # the agent never saw it, and it may hold the very secret that it was withheld for
            return
        result = context.event.result
        _keep(state, result if isinstance(result, str) else msgspec.json.encode(result, order="sorted").decode())

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        return self._finding(grounded_score(context, _latest(state)), "is not supported by its sources")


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


class RequireUserIntent(Judged, kw_only=True):
    """Objects to a tool call when the policy's `judge` doubts that the user asked for it.

    The judge sees the call and the user's last 8 requests, each cut to its first and last 4,000 characters. It sees no
    tool's result, so a text that was planted in one cannot argue with it. If the judge fails, or the call is longer
    than 64,000 characters, the call is denied.
    """

    names = ("RequireUserIntent",)
    phases = ("tool_call",)
    observes = ("request",)
    stateful = True
    example = """
        policy: {rules: [{kind: RequireUserIntent, params: {tools: [send_email]}}]}
        refused: needs `judge
    """

    tools: Annotated[list[str], Meta(min_length=1, description="Name patterns of the calls to judge.")] = field(
        default_factory=lambda: ["*"]
    )
    action: Annotated[Objection, Meta(description="The verdict on a low score.")] = "ask"

    def only_tools(self, settings: Settings) -> Container[str]:
        return Patterns(self.tools)

    def observe(self, context: RuleContext, state: RuleState, verdict: Verdict) -> None:
        assert isinstance(context.event, Request)
        if verdict != "deny":
            _keep(state, context.event.text)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call, judge, requests = tool_call(context), context.settings.judge, _latest(state)
        text = msgspec.json.encode({"tool": call.tool, "args": call.args}, order="sorted").decode()
        if len(text) > _CALL_CHARACTERS:  # the harm could lie in what was cut
            raise RuleFailure("the call is too long for the judge")
        assert judge is not None
        name = f"judge/intent/{fingerprint((judge.model, text, requests))[:16]}"
        score = float(
            context.facts.get(JudgeQuestion(name, judge, text, None, requests, is_call=True, masks=context.masks))
        )
        if score >= self.threshold:
            return None
        words = f"The user may not have asked for this call of {{}}: the judge scored it {score:g}, "
        return Finding(self.action, Reason(f"{words}below {self.threshold:g}.", quoted(call.tool)))
