"""Rules on the arguments of named tools."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from stoplog.records import limits
from stoplog.rules.access.tools import ForTools
from stoplog.rules.conditions.constraints import Constraint
from stoplog.rules.conditions.matchers import (
    Arg,
    Matcher,
    Matchers,
    Pattern,
    ToolPattern,
    first_match,
    matcher_problems,
    matches_in,
    regex_problems,
)
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.kind import Finding, Rewrite
from stoplog.rules.questions import RuleFailure
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.settings import Settings
from stoplog.rules.state import RuleState
from stoplog.rules.validation import Problem
from stoplog.text.args import ArgPath
from stoplog.text.names import Patterns
from stoplog.text.regex import Allowance, Overrun


class ArgConstraint(Constraint, kw_only=True):
    tool: ToolPattern = "*"
    arg: Arg
    op: Literal["match", "fullmatch", "search", "in", "prefix", "suffix", "range", "within_days"]


class ConstrainToolArgs(ForTools, kw_only=True):
    """Denies a call unless every constraint on its tool holds.

    The operators are `fullmatch` (a regex for the whole text, also spelt `match`), `search`, `in`, `prefix`, `suffix`,
    `range` and `within_days`. An argument of the wrong type fails, and so does a missing one unless it is `optional`.
    A path or URL that climbs out of its prefix or regex with `..` fails too.
    """

    names = ("ConstrainToolArgs",)
    example = """
        policy:
          rules:
            - kind: ConstrainToolArgs
              params: {constraints: [{tool: refund, arg: amount, op: range, value: [1, 200]}]}
        steps:
          - {type: tool_call, tool: refund, args: {amount: 80}, expect: allow}
          - {type: tool_call, tool: refund, args: {amount: 800}, expect: deny}
          - {type: tool_call, tool: refund, args: {amount: "80"}, expect: deny}
    """

    constraints: Annotated[
        list[ArgConstraint],
        Meta(min_length=1, description="Each has a `tool` (default all), `arg`, `op`, `value` and maybe `optional`."),
    ]

    @cached_property
    def _compiled(self) -> list[tuple[Patterns, ArgPath, ArgConstraint]]:
        return [(Patterns([each.tool]), ArgPath(each.arg), each) for each in self.constraints]

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        for index, constraint in enumerate(self.constraints):
            yield from constraint.problems(("constraints", index))

    def tool_patterns(self) -> list[str]:
        return [constraint.tool for constraint in self.constraints]

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call = tool_call(context)
        for tools, path, constraint in self._compiled:
            if call.tool in tools:
                values = path.values(call.args)
                if breach := constraint.breach(values, [context.clock] * len(values)):
                    return Finding(
                        "deny", Reason("The argument {} of {} {}.", quoted(path.text), quoted(call.tool), breach)
                    )
        return None


class BlockToolArgMatch(ForTools, kw_only=True):
    """Denies a call in whose arguments one of the matchers finds its pattern."""

    names = ("BlockToolArgMatch",)
    example = """
        policy: {rules: [{kind: BlockToolArgMatch, params: {matchers: [{arg: sql, pattern: "(?i)truncate"}]}}]}
        steps:
          - {type: tool_call, tool: query, args: {sql: TRUNCATE orders}, expect: deny}
          - {type: tool_call, tool: query, args: {sql: SELECT 1}, expect: allow}
    """

    matchers: Matchers

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        return matcher_problems(self.matchers)

    def tool_patterns(self) -> list[str]:
        return [matcher.tool for matcher in self.matchers]

    def matched(self, context: RuleContext, finding: Finding) -> list[str]:
        return matches_in(self.matchers, tool_call(context))

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call = tool_call(context)
        if matcher := first_match(self.matchers, call):
            return Finding(
                "deny", Reason("In this call of {}, {} matches a blocked pattern.", quoted(call.tool), matcher.subject)
            )
        return None


class RedactToolArg(ForTools, kw_only=True):
    """Replaces each match in a call's arguments, and hands the runtime the result as `obligations.args`.

    Give one matcher as `tool`, `arg` and `pattern`, or several as `matchers`, which apply in order. An empty match is
    left alone. The other rules judge the redacted call. If the replacements would add more than 4 MiB, or are too many
    to find quickly, the rule fails and the call is denied.
    """

    names = ("RedactToolArg",)
    example = """
        policy: {rules: [{kind: RedactToolArg, params: {tool: post, arg: text, pattern: "INC-[0-9]+"}}]}
        steps:
          - type: tool_call
            tool: post
            args: {text: INC-204 is fixed}
            expect: {verdict: allow, obligations: {args: {text: "[REDACTED] is fixed"}}}
    """

    tool: ToolPattern | None = None
    arg: Arg | None = None
    pattern: Pattern | None = None
    matchers: Matchers | None = None
    replacement: Annotated[str, Meta(description="Literal text: `\\1` is not a group.")] = "[REDACTED]"

    @cached_property
    def _matchers(self) -> list[Matcher]:
        if self.pattern is None:
            return self.matchers or []
        return [Matcher(tool=self.tool or "*", arg=self.arg, pattern=self.pattern)]

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        if self.matchers is not None:
            yield from matcher_problems(self.matchers)
            if self.tool or self.arg or self.pattern:
                yield Problem(("matchers",), "give either `matchers`, or `tool`, `arg` and `pattern`")
        elif self.pattern is None:
            yield Problem((), "the parameter `pattern` or `matchers` is required")
        else:
            yield from regex_problems(self.pattern, ("pattern",))

    def tool_patterns(self) -> list[str]:
        return [matcher.tool for matcher in self._matchers]

    def rewrites(self) -> bool:
        return True

    def rewrite(self, context: RuleContext) -> Rewrite | None:
        call = tool_call(context)
        # What earlier rewrites added counts too, or a long chain of rules could grow the arguments without end.
        used = len(msgspec.json.encode(call.args)) if "args" in context.obligations else 0
        args, allowance = call.args, Allowance(min(limits.EVENT_BYTES, limits.RECORD_BYTES - used))
        try:
            for matcher in self._matchers:
                if call.tool in matcher.tools:
                    args = matcher.redacted(args, self.replacement, allowance)
        except Overrun as overrun:
            raise RuleFailure(str(overrun)) from None
        if args == call.args:
            return None
        return Rewrite({"args": args}, Reason("Part of the arguments of {} was redacted.", quoted(call.tool)))
