"""A condition as a rule of its own."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from stoplog.records.decisions import Verdict
from stoplog.records.events import POST_PHASES, PRE_PHASES
from stoplog.rules.action import Action
from stoplog.rules.catalogues import covers
from stoplog.rules.conditions import Condition
from stoplog.rules.kind import Finding, Kind, Problem, quoted
from stoplog.rules.memory import Memory
from stoplog.rules.settings import Settings
from stoplog.rules.signals import ARGS, LABELS, SIGNALS
from stoplog.rules.validation import Refusal, unknown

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

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        prefixes = [entry.removesuffix("*").removesuffix(".") for entry in self.declared or ()]
        for index, prefix in enumerate(prefixes):
            if not prefix.startswith((ARGS, LABELS)) and not any(covers(prefix, name) for name in SIGNALS):
                yield Problem(("reads", index), unknown("signal", prefix, SIGNALS))
        try:
            # Kept for `check`: this is the one place that sees the settings before an event.
            self._condition = Condition(self.when, settings)
        except Refusal as refusal:
            yield from refusal.below("when")
            return
        for name in dict.fromkeys(self._condition.signals):
            if self.declared is not None and not any(covers(prefix, name) for prefix in prefixes):
                yield Problem(("reads",), f"`reads` does not cover `{name}`, which the condition reads")

    def inputs(self) -> frozenset[str]:
        return self._condition.inputs

    def check(self, action: Action, memory: Memory) -> Finding | None:
        if not self._condition.holds(action):
            return None
        return Finding(_VERDICTS[self.then.action], self.then.reason or self._cause(action))

    def _cause(self, action: Action) -> str:
        names = list(dict.fromkeys(self._condition.signals + self._condition.kinds))
        listed = ", ".join(map(quoted, names[:_NAMED_IN_A_REASON])) + (
            " and more" if names[_NAMED_IN_A_REASON:] else ""
        )
        return f"{described(action)} meets the policy's condition on {listed}."


def described(action: Action) -> str:
    """The event, as the start of a sentence."""
    tool = getattr(action.event, "tool", None)
    return f"This `{action.event.type}`" + (f" of {quoted(tool)}" if tool else "")
