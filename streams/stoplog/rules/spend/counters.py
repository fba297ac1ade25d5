"""Caps on how often a session acts: in all, in one turn, or in a sliding window."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import Annotated

from msgspec import Meta, field

from stoplog.records.clock import duration
from stoplog.records.events import PRE_PHASES, ToolCall
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Finding, Kind, Objection
from stoplog.rules.series import Series, StoredSeries
from stoplog.rules.settings import Duration, Settings
from stoplog.rules.state import RuleState, Value
from stoplog.rules.validation import Problem
from stoplog.text.names import Patterns

_CALLS = Value(0)
_DISPATCHES = Value[list[int]]([])  # the turn, and its count
_TIMES = Value[StoredSeries]([])
_DISPATCHING = ("Agent", "Task", "Workflow", "task", "invoke_agent", "spawn_agent")


class MaxToolCallsPerSession(Kind, kw_only=True):
    """Lets `limit` tool calls through in a session, those of its subagents included, and denies the rest.

    A call counts once it is allowed or approved. A rule that is added in mid-session counts from then on.
    """

    names = ("max_tool_calls_per_session",)
    stateful = True
    example = """
        policy: {rules: [{kind: max_tool_calls_per_session, params: {limit: 1}}]}
        steps:
          - {type: tool_call, tool: search, expect: allow}
          - {type: tool_call, tool: fetch, expect: deny}
    """

    limit: Annotated[int, Meta(ge=1, description="How many calls may run.")] = 100

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        count = _CALLS.get(state)
        _CALLS.set(state, count + 1)
        if count < self.limit:
            return None
        return Finding("deny", f"This session has reached its tool call limit of {self.limit}.")


class SpawnBounds(Kind, kw_only=True):
    """Caps the subagents that are dispatched in one turn, by the main agent and its subagents together.

    Every `request` starts a new turn, even one that is denied.
    """

    names = ("spawn_bounds",)
    stateful = True
    example = """
        policy: {rules: [{kind: spawn_bounds, params: {max_dispatches_per_turn: 1}}]}
        steps:
          - {type: tool_call, tool: Agent, args: {prompt: Read the logs.}, expect: allow}
          - {type: tool_call, tool: Agent, args: {prompt: Read the tests.}, expect: deny}
          - {type: request, text: Go on., expect: allow}
          - {type: tool_call, tool: Agent, args: {prompt: Read the tests.}, expect: allow}
    """

    max_dispatches_per_turn: Annotated[int, Meta(ge=1, description="How many dispatches may run in a turn.")] = 5
    dispatch_tools: Annotated[list[str], Meta(description="Name patterns of the tools that start a subagent.")] = field(
        default_factory=lambda: list(_DISPATCHING)
    )
    action: Annotated[Objection, Meta(description="With `ask`, a grant allows as many dispatches again.")] = "deny"

    def only_tools(self, settings: Settings) -> Container[str]:
        return Patterns(self.dispatch_tools or _DISPATCHING)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        # The count names its turn: a rule that only a subagent brings is never shown the main agent's requests.
        turn, counted = context.past.turn, _DISPATCHES.get(state)
        count = counted[1] if counted and counted[0] == turn else 0
        _DISPATCHES.set(state, [turn, count + 1])
        if count < self.max_dispatches_per_turn or (self.action == "ask" and count % self.max_dispatches_per_turn):
            return None
        return Finding(
            self.action, f"This turn has reached its subagent dispatch limit of {self.max_dispatches_per_turn}."
        )


class SessionRateLimit(Kind, kw_only=True):
    """Denies an event when the session has already had `max` allowed within `window`.

    Requests, model requests, tool calls and skill loads all count. The window slides by the decision clock, and an
    event leaves it exactly `window` after it was allowed.
    """

    names = ("SessionRateLimit",)
    phases = PRE_PHASES
    stateful = True
    example = """
        policy: {rules: [{kind: SessionRateLimit, params: {max: 1, window: 60s, tools: ["send_*"]}}]}
        steps:
          - {type: tool_call, tool: send_email, time: "2026-03-01T10:00:00Z", expect: allow}
          - {type: tool_call, tool: send_sms, time: "2026-03-01T10:00:59Z", expect: deny}
          - {type: tool_call, tool: send_sms, time: "2026-03-01T10:01:00Z", expect: allow}
    """

    max: Annotated[int, Meta(ge=1, description="How many events may be allowed in the window.")]
    window: Annotated[Duration, Meta(description="A duration such as `60s`. Left out, the whole session.")] | None = (
        None
    )
    tools: (
        Annotated[list[str], Meta(min_length=1, description="Name patterns. Only calls of these tools then count.")]
        | None
    ) = None

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        if self._span == 0:
            yield Problem(("window",), "a window of no length could never fill")
        if self.tools and "tool_call" not in phases:
            yield Problem(("tools",), "with `tools`, the rule's `phases` must include tool_call")

    def only_tools(self, settings: Settings) -> Container[str] | None:
        return Patterns(self.tools) if self.tools else None

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        if self.tools and type(context.event) is not ToolCall:
            return None
        times = Series(state, "times", _TIMES.get(state), self.max)
        _TIMES.set(state, times.with_added(context.clock))
        if times.length < self.max:
            return None
        counted = "calls of these tools" if self.tools else "actions"
        if self._span is None:
            return Finding("deny", f"This session has reached its limit on {counted}, which is {self.max}.")
        oldest = times.from_end(self.max)
        if oldest is None or abs(context.clock - oldest) >= self._span:  # the clock may have been set back
            return None
        return Finding("deny", f"This session has reached its rate limit on {counted}, {self.max} in {self.window}.")

    @cached_property
    def _span(self) -> int | None:
        return None if self.window is None else duration(self.window)
