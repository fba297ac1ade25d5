"""A condition as a rule of its own."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from stoplog.records.decisions import Verdict
from stoplog.records.events import POST_PHASES, PRE_PHASES
from stoplog.rules.catalogues import covers
from stoplog.rules.conditions.signals import ARGS, LABELS, SIGNALS
from stoplog.rules.conditions.trees import Condition
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Check, Environment, Finding, Kind
from stoplog.rules.reason import Reason, backticked, quoted
from stoplog.rules.state import RuleState
from stoplog.rules.validation import InvalidPolicy, Problem, unknown

_VERDICTS: dict[str, Verdict] = {
    "deny": "deny",
    "block": "deny",
    "ask": "ask",
    "require_approval": "ask",
    "allow": "allow",
}
_NAMED_IN_A_REASON = 4


class Then(Struct, frozen=True):
    action: Annotated[
        Literal["deny", "ask", "allow", "block", "require_approval"],
        Meta(description="`block` is `deny`, and `require_approval` is `ask`."),
    ]
    reason: Annotated[str, Meta(description="The message of the ask or denial.")] = ""


class Conditional(Kind, kw_only=True):
    """Denies, asks or allows where a condition holds. `allow` skips the later rules of the layer.

    A condition is `all` or `any` of a list of conditions, `not` of one, a leaf `{signal, op, value}`, or
    `{kind, params}`, which holds when that stateless kind would object. A leaf on an absent value is false, and one
    on a value of the wrong type is a failure. The rule judges every pre phase unless `phases` names others.
    """

    names = ("Conditional",)
    phases = PRE_PHASES + POST_PHASES
    default_phases = PRE_PHASES
    example = """
        policy:
          rules:
            - kind: Conditional
              params:
                when:
                  all:
                    - {signal: request.tool, op: eq, value: refund}
                    - not: {signal: state.path.tools, op: contains, value: find_order}
                then: {action: deny, reason: Look the order up first.}
        steps:
          - {type: tool_call, tool: refund, expect: deny}
          - {type: tool_call, tool: find_order, expect: allow}
          - {type: tool_call, tool: refund, expect: allow}
    """

    when: Annotated[dict[str, Any], Meta(description="The condition.")]
    then: Annotated[Then, Meta(description="What happens where it holds: `action`, and optionally `reason`.")]
    declared: Annotated[
        list[str] | None,
        Meta(description="Signals or their prefixes. If given, they must cover all that `when` reads."),
    ] = field(default=None, name="reads")

    def may_allow(self) -> bool:
        return self.then.action == "allow"

    def compile(self, environment: Environment) -> Check:
        prefixes = [entry.removesuffix("*").removesuffix(".") for entry in self.declared or ()]
        problems = [
            Problem(("reads", index), unknown("signal", prefix, SIGNALS))
            for index, prefix in enumerate(prefixes)
            if not prefix.startswith((ARGS, LABELS)) and not any(covers(prefix, name) for name in SIGNALS)
        ]
        try:
            condition = Condition(self.when, environment)
        except InvalidPolicy as invalid:
            raise InvalidPolicy(problems + invalid.below("when")) from None
        for name in dict.fromkeys(condition.signals):
            if self.declared is not None and not any(covers(prefix, name) for prefix in prefixes):
                problems.append(Problem(("reads",), f"`reads` does not cover `{name}`, which the condition reads"))
        if problems:
            raise InvalidPolicy(problems)

        def check(context: RuleContext, state: RuleState) -> Finding | None:
            if not condition.is_true(context):
                return None
            return Finding(_VERDICTS[self.then.action], self.then.reason or _cause(condition, context))

        return Check(check, condition.needs, condition.warnings)


def _cause(condition: Condition, context: RuleContext) -> Reason | str:
    names = list(dict.fromkeys(condition.signals + condition.kinds))
    listed = ", ".join(map(backticked, names[:_NAMED_IN_A_REASON])) + (
        " and more" if names[_NAMED_IN_A_REASON:] else ""
    )
    return Reason("{} meets the policy's condition on {}.", described(context), listed)


def described(context: RuleContext) -> Reason | str:
    """The event, as the start of a sentence."""
    tool = getattr(context.event, "tool", None)
    return Reason("This `{}` of {}", context.event.type, quoted(tool)) if tool else f"This `{context.event.type}`"
