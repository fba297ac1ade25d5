"""A rule of the policy's own, in CEL."""

from collections.abc import Container
from typing import Annotated

from msgspec import Meta

from stoplog.records.events import POST_PHASES, PRE_PHASES
from stoplog.rules.context import RuleContext
from stoplog.rules.custom.conditional import described
from stoplog.rules.kind import Check, Environment, Finding, Kind, Objection
from stoplog.rules.reason import Reason, backticked
from stoplog.rules.settings import Settings
from stoplog.rules.state import RuleState
from stoplog.rules.validation import InvalidPolicy, Problem
from stoplog.text.names import Patterns


class Require(Kind, kw_only=True):
    """Objects where a [CEL condition](../guides/writing-rules.md) is false. It can read the policy's `memory`.

    In `reason`, CEL between braces is replaced by its value, or by `?` if it fails, and `{{` is a brace.
    """

    names = ("require",)
    phases = PRE_PHASES + POST_PHASES
    default_phases = ("tool_call",)
    example = """
        policy:
          memory: {paid: {tools: [pay], add: args.amount, per: session}}
          rules:
            - kind: require
              params: {tools: [pay], that: paid() + args.amount <= 100, reason: "{paid()} of 100 is spent."}
        steps:
          - {type: tool_call, tool: pay, args: {amount: 70}, expect: allow}
          - {type: tool_call, tool: pay, args: {amount: 30.5}, expect: {verdict: deny, reason: 70 of 100 is spent.}}
    """

    that: Annotated[str, Meta(description="What must be true.")]
    tools: Annotated[list[str], Meta(min_length=1, description="Name patterns. Left out, all tools.")] | None = None
    action: Annotated[Objection, Meta(description="The verdict where it is false.")] = "deny"
    reason: Annotated[str, Meta(max_length=2_048, description="The message for either verdict.")] = ""

    def only_tools(self, settings: Settings) -> Container[str] | None:
        return None if self.tools is None else Patterns(self.tools)

    def denial(self) -> str:
        return ""

    def compile(self, environment: Environment) -> Check:
        from stoplog.rules.conditions.cel.compiling import Formula  # most policies never load its library
        from stoplog.rules.conditions.cel.templates import Template

        problems: list[Problem] = []
        try:
            condition = Formula(self.that, environment)
        except InvalidPolicy as invalid:
            problems += invalid.below("that")
        try:
            template = Template(self.reason, environment)
        except InvalidPolicy as invalid:
            problems += invalid.below("reason")
        if problems:
            raise InvalidPolicy(problems)
        written = backticked(" ".join(self.that.split()), 200)

        def check(context: RuleContext, state: RuleState) -> Finding | None:
            if condition.is_true(context):
                return None
            if self.reason:
                return Finding(self.action, template.filled(context))
            return Finding(self.action, Reason("{} fails the condition {}.", described(context), written))

        return Check(check, condition.needs | template.needs)
