"""Tools that may not, or may only, follow others."""

from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import Meta

from stoplog.records.canonical import fingerprint
from stoplog.records.events import ToolCall
from stoplog.rules.context import Past, RuleContext
from stoplog.rules.grantable import the_tool
from stoplog.rules.kind import Finding, Kind, Objection
from stoplog.rules.reason import Reason, backticked, quoted
from stoplog.rules.state import RuleState, Value
from stoplog.text.names import Patterns

_MOST_NAMED = 5  # predecessors in a reason


_PROGRESS = Value[list[Any]]([])


class BlockToolSequence(Kind, kw_only=True):
    """Blocks a tool after certain others or, with `require`, until they have run.

    The last entry of `tools` is the guarded tool, and the others are its predecessors. They are looked for among all
    the calls of the session that were allowed or approved: in any turn, by any subagent, and before the rule was
    added too. A match does not wear off unless `freshness` is `immediate`.
    """

    names = ("BlockToolSequence",)
    stateful = True
    example = """
        policy: {rules: [{kind: BlockToolSequence, params: {tools: [read_hr_file, send_email]}}]}
        steps:
          - {type: tool_call, tool: send_email, expect: allow}
          - {type: tool_call, tool: read_hr_file, expect: allow}
          - {type: tool_call, tool: send_email, expect: deny}
    """

    tools: Annotated[
        list[str], Meta(min_length=2, description="Name patterns: the predecessors, then the guarded tool.")
    ]
    mode: Annotated[
        Literal["ordered", "strict"],
        Meta(description="`ordered` lets other calls come between the predecessors, and `strict` does not."),
    ] = "ordered"
    freshness: Annotated[
        Literal["any", "immediate"], Meta(description="With `immediate`, the match must end with the latest call.")
    ] = "any"
    require: Annotated[bool, Meta(description="Blocks the guarded tool unless the predecessors match.")] = False
    action: Annotated[Objection, Meta(description="The verdict on a blocked call.")] = "deny"

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        assert isinstance(context.event, ToolCall)
        longest, ending = self._catch_up(context.past, state)
        if context.event.tool not in self._guarded:
            return None
        whole = len(self._predecessors)
        matched = whole in ending if self.freshness == "immediate" else whole == longest
        if matched == self.require:
            return None
        return Finding(
            self.action, Reason("The tool {} {}.", quoted(context.event.tool), self._demand), about=the_tool(context)
        )

    def _catch_up(self, past: Past, state: RuleState) -> tuple[int, list[int]]:
        """The most predecessors that have ever matched, and the lengths of the matches that end with the latest call.

        It reads only the calls since its last run. They have happened, so what it learns is kept whatever the verdict.
        """
        progress, calls = _PROGRESS.get(state), past.tool_calls
        _, scanned, longest, ending = progress if progress and progress[0] == self._sought else (None, 0, 0, [])
        if scanned == calls:
            return longest, ending
        patterns = self._predecessors
        whole = len(patterns)
        for tool in (past.last_tool,) if scanned + 1 == calls else past.trajectory(scanned):
            extensible = (0, *ending) if self.mode == "strict" else (min(longest, whole - 1),)
            ending = [length + 1 for length in extensible if length < whole and tool in patterns[length]]
            if ending:
                longest = max(longest, ending[-1])
        _PROGRESS.set(state, [self._sought, calls, longest, ending], always=True)
        return longest, ending

    @cached_property
    def _sought(self) -> str:
        """Progress that was made under other predecessors or another mode means nothing."""
        return fingerprint((self.tools[:-1], self.mode))[:16]

    @cached_property
    def _predecessors(self) -> list[Patterns]:
        return [Patterns([pattern]) for pattern in self.tools[:-1]]

    @cached_property
    def _guarded(self) -> Patterns:
        return Patterns(self.tools[-1:])

    @cached_property
    def _demand(self) -> str:
        named = [backticked(pattern) for pattern in self.tools[:-1]]
        if len(named) > _MOST_NAMED:
            named[_MOST_NAMED - 1 : -1] = [f"{len(named) - _MOST_NAMED} more"]
        steps = (", directly followed by " if self.mode == "strict" else ", then ").join(named)
        after = "straight after" if self.freshness == "immediate" else "after"
        if self.action == "ask":
            return f"needs approval {'unless it comes ' if self.require else ''}{after} {steps}"
        return f"{'may only run' if self.require else 'may not run'} {after} {steps}"
