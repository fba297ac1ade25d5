"""Rules on what a tool can do, whatever it is called."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta

from stoplog.records.decisions import Verdict
from stoplog.rules.catalogues import Slots, capabilities_of, covers
from stoplog.rules.conditions.constraints import Constraint
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.grantable import the_tool
from stoplog.rules.kind import EveryAgentKind, Finding
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.settings import Settings, Text
from stoplog.rules.state import RuleState
from stoplog.rules.validation import Path, Problem
from stoplog.text.args import ArgPath

Capability = Annotated[
    str,
    Meta(
        pattern=r"^[^.*]+(\.[^.*]+)*$",
        description="A dotted name, which covers those below it.",
        extra={"expected": "a dotted name such as fs.read, with no `*`: `fs` already covers all below it"},
    ),
]


class DenyCapability(EveryAgentKind, kw_only=True):
    """Denies a tool that has one of the capabilities, or one below it.

    It asks about a tool that neither stoplog nor the policy's `tools` knows. `capabilities: {}` says that one has none.
    """

    names = ("DenyCapability",)
    example = """
        policy:
          tools: {send_sms: {capabilities: {messaging.external: {recipient: number}}}}
          rules: [{kind: DenyCapability, params: {capabilities: [messaging]}}]
        steps:
          - {type: tool_call, tool: send_sms, expect: deny}
          - {type: tool_call, tool: Read, expect: allow}
          - {type: tool_call, tool: send_fax, expect: ask}
    """

    capabilities: Annotated[list[Capability], Meta(min_length=1, description="What no tool may be able to do.")]
    on_unknown: Annotated[Verdict, Meta(description="For a tool whose capabilities are not known.")] = "ask"

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        held = capabilities_of(context, self.every_agent)
        if held is None and self.on_unknown != "allow":
            words = "{} may have a capability that is blocked, since the policy's `tools` does not say what it can do."
            return Finding(self.on_unknown, Reason(words, _the_tool(context)), about=the_tool(context))
        for name in held or ():
            if any(covers(denied, name) for denied in self.capabilities):
                return Finding(
                    "deny", Reason("{} has the capability {}, which is blocked.", _the_tool(context), quoted(name))
                )
        return None


class AllowCapabilities(EveryAgentKind, kw_only=True):
    """An envelope: objects to a tool that has any capability outside the list, or none that is known.

    No allow rule skips it, so a call must fit every envelope that applies.
    """

    names = ("AllowCapabilities",)
    unskippable = True
    example = """
        policy: {rules: [{kind: AllowCapabilities, params: {capabilities: [fs]}}]}
        steps:
          - {type: tool_call, tool: Edit, expect: allow}
          - {type: tool_call, tool: Bash, expect: deny}
          - {type: tool_call, tool: not_in_the_catalogue, expect: deny}
    """

    capabilities: Annotated[list[Capability], Meta(description="All that a tool may be able to do.")]
    on_violation: Annotated[Literal["block", "escalate"], Meta(description="Whether to deny or to ask.")] = "block"

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        held = capabilities_of(context, self.every_agent) or {}
        outside = [name for name in held if not any(covers(allowed, name) for allowed in self.capabilities)]
        if held and not outside:
            return None
        cause = Reason("the capability {}", quoted(outside[0])) if held else "no known capability"
        reason = Reason("{} has {}, which puts it outside what is allowed here.", _the_tool(context), cause)
        return Finding("deny" if self.on_violation == "block" else "ask", reason, about=the_tool(context))


class SlotConstraint(Constraint, kw_only=True):
    slot: Annotated[Text, Meta(description="A slot of the capability.")]
    op: Literal["match", "fullmatch", "search", "in", "prefix", "suffix", "range", "within_days", "max_deviation_pct"]
    reference_slot: Annotated[Text, Meta(description="What `max_deviation_pct` measures from.")] | None = None

    def problems(self, path: Path) -> Iterator[Problem]:
        yield from super().problems(path)
        if self.op == "max_deviation_pct" and self.reference_slot is None:
            yield Problem(path, "`max_deviation_pct` needs a `reference_slot`")
        elif self.op != "max_deviation_pct" and self.reference_slot is not None:
            yield Problem((*path, "reference_slot"), "`reference_slot` has an effect only with `max_deviation_pct`")

    def objection(self, context: RuleContext, capability: str, slots: Slots) -> Reason | str | None:
        call = tool_call(context)
        for slot in (self.slot, self.reference_slot):
            if slot is not None and slot not in slots:
                return Reason(
                    "{} binds no argument to the slot {} of {}.", _the_tool(context), quoted(slot), quoted(capability)
                )
        for arg, values in _filled(slots[self.slot], call.args):
            if breach := self.breach(values, self._references(context, slots, len(values))):
                return Reason("The argument {} of {} {}.", quoted(arg), quoted(call.tool), breach)
        return None

    def _references(self, context: RuleContext, slots: Slots, count: int) -> list[Any]:
        """One for each value. Under `*`, a single reference serves them all, and as many as there are pair up."""
        if self.reference_slot is None:
            return [context.clock] * count
        found = [
            value for _, values in _filled(slots[self.reference_slot], tool_call(context).args) for value in values
        ]
        return found if len(found) == count else [found[0] if len(found) == 1 else None] * count


class ConstrainCapabilityArgs(EveryAgentKind, kw_only=True):
    """Like `ConstrainToolArgs`, for every tool that has the capability or one below it.

    A constraint names a slot, and the catalogue says which of each tool's arguments fills it. A tool that does not
    bind the slot is denied, even if the constraint is `optional`. One more operator is offered: `max_deviation_pct`
    holds when the number is within `value` percent of the one in `reference_slot`.
    """

    names = ("ConstrainCapabilityArgs",)
    example = """
        policy:
          tools: {pay: {capabilities: {payments.send: {amount: sum, expected: bill.total}}}}
          rules:
            - kind: ConstrainCapabilityArgs
              params:
                capability: payments
                constraints: [{slot: amount, op: max_deviation_pct, value: 2, reference_slot: expected}]
        steps:
          - {type: tool_call, tool: pay, args: {sum: 51, bill: {total: 50}}, expect: allow}
          - {type: tool_call, tool: pay, args: {sum: 500, bill: {total: 50}}, expect: deny}
    """

    capability: Capability
    constraints: Annotated[
        list[SlotConstraint],
        Meta(min_length=1, description="Each has a `slot`, `op`, `value`, and maybe `reference_slot` and `optional`."),
    ]

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        for index, constraint in enumerate(self.constraints):
            yield from constraint.problems(("constraints", index))

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        for name, slots in (capabilities_of(context, self.every_agent) or {}).items():
            if covers(self.capability, name):
                for constraint in self.constraints:
                    if reason := constraint.objection(context, name, slots):
                        return Finding("deny", reason)
        return None


def _filled(paths: tuple[str, ...], args: dict[str, Any]) -> list[tuple[str, list[Any]]]:
    """Every argument given for a slot, since the tool might use any of them; with none given, the first."""
    found = [(path, ArgPath(path).values(args)) for path in paths]
    return [(path, values) for path, values in found if values != [None]] or found[:1]


def _the_tool(context: RuleContext) -> Reason | str:
    return Reason("The tool {}", quoted(tool_call(context).tool))
