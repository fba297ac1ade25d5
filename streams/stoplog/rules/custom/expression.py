"""A rule written in CEL."""

import logging
import time
from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta

from stoplog.records.events import POST_PHASES, PRE_PHASES, Request
from stoplog.records.money import DOLLAR
from stoplog.rules.conditions.signals import ABSENT, KeyPath
from stoplog.rules.context import RuleContext
from stoplog.rules.custom.conditional import described
from stoplog.rules.kind import Check, Environment, Finding, Kind, Objection
from stoplog.rules.reason import Reason, backticked
from stoplog.rules.state import RuleState
from stoplog.rules.validation import InvalidPolicy, Problem

SLOW_SECONDS = 0.05

_SUBAGENT_COST = "subagent_cost_"

_log = logging.getLogger(__name__)


def _present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _tool(context: RuleContext, keys: KeyPath) -> Any:
    tool = getattr(context.event, "tool", None)
    return ABSENT if tool is None else {"name": tool, "input": getattr(context.event, "args", None) or {}}


def _session(context: RuleContext, keys: KeyPath) -> dict[str, Any]:
    event, subject = context.event, context.subject
    return _present(
        id=event.session,
        agent_id=subject.agent,
        turn_index=context.past.turn + (type(event) is Request),
        subagent_id=event.subagent,
        user=subject.user,
        workspace=subject.workspace,
    )


def _usage(context: RuleContext, keys: KeyPath) -> dict[str, Any]:
    spend = context.past.spend
    return _present(
        input_tokens=spend.input_tokens,
        output_tokens=spend.output_tokens,
        cache_read_tokens=spend.cache_read_tokens,
        cache_write_tokens=spend.cache_write_tokens,
        total_tokens=spend.tokens,
        total_cost_usd=None if spend.unpriced else spend.cost / DOLLAR,
    )


def _state(context: RuleContext, keys: KeyPath) -> dict[str, Any]:
    """Listing every subagent takes longer the more there are, so it is done only where no key is named."""
    past, spend = context.past, context.past.spend
    named = [key.removeprefix(_SUBAGENT_COST) for key in keys if key.startswith(_SUBAGENT_COST)]
    costs = {name: past.subagent_cost(name) for name in named} if keys else past.subagent_costs()
    return {
        "total_tokens": spend.tokens,
        "session_cost_usd": spend.cost / DOLLAR,
        "session_usage_has_unpriced": spend.unpriced,
        **{_SUBAGENT_COST + name: cost / DOLLAR for name, cost in costs.items() if cost},
    }


def _own(name: str) -> Callable[[RuleContext, KeyPath], Any]:
    return lambda context, keys: ABSENT if (value := getattr(context.event, name, None)) is None else value


_FIELDS: dict[str, Callable[[RuleContext, KeyPath], Any]] = {
    "phase": _own("type"),
    "tool": _tool,
    "result": lambda context, keys: getattr(context.event, "result", ABSENT),  # null is a value
    "text": _own("text"),
    "skill": _own("skill"),
    "session": _session,
    "model": lambda context, keys: _present(id=context.subject.model) or ABSENT,
    "usage": _usage,
    "state": _state,
}


class Expression(Kind, kw_only=True):
    """Passes where a [CEL](https://cel.dev) expression is true, and gives `on_false` where it is false.

    The rule must name its `phases`. The one variable is `event`, with the fields `phase`, `tool` (`name`, `input`),
    `result`, `text`, `skill`, `session`, `model`, `usage` and `state`. What the event lacks is absent, and `has(...)`
    tests for it. Reading an absent value, a type error and a result that is not a boolean are failures.
    """

    names = ("expression",)
    phases = PRE_PHASES + POST_PHASES
    default_phases = ()
    example = """
        policy:
          rules:
            - kind: expression
              phases: [tool_call]
              params: {expression: 'event.tool.name != "refund" || event.tool.input.amount <= 200', on_false: ask}
        steps:
          - {type: tool_call, tool: refund, args: {amount: 200}, expect: allow}
          - {type: tool_call, tool: refund, args: {amount: 200.5}, expect: ask}
    """

    expression: Annotated[str, Meta(max_length=4096, description="What must be true.")]
    on_false: Annotated[Objection, Meta(description="`deny`, or `ask` if the only phase is `tool_call`.")]
    reason: Annotated[str, Meta(max_length=1024, description="The message for either verdict.")] = ""

    def compile(self, environment: Environment) -> Check:
        from stoplog.rules.conditions.cel.compiling import EventFormula  # most policies never load its library

        problems = []
        if self.on_false == "ask" and set(environment.phases) - {"tool_call"}:
            problems.append(Problem(("on_false",), "only a `tool_call` can ask, so `ask` needs `phases: [tool_call]`"))
        try:
            condition = EventFormula(self.expression, environment, _FIELDS)
        except InvalidPolicy as invalid:
            problems += invalid.below("expression")
        if problems:
            raise InvalidPolicy(problems)

        def check(context: RuleContext, state: RuleState) -> Finding | None:
            started = time.perf_counter()  # for the log alone
            try:
                if condition.is_true(context):
                    return None
            finally:
                if (elapsed := time.perf_counter() - started) > SLOW_SECONDS:
                    _log.warning("The expression %s ran for %.0f ms.", backticked(self.expression), elapsed * 1000)
            written = backticked(self.expression.strip(), 200)
            return Finding(
                self.on_false, self.reason or Reason("{} fails the condition {}.", described(context), written)
            )

        return Check(check)
