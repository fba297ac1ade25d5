"""Rules that exempt an action from later rules, or hold it for approval."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta, field

from stoplog.calls.tool_names import verb_of
from stoplog.records.events import PRE_PHASES
from stoplog.rules.access.tools import ForTools, NamedTools, ToolPatterns
from stoplog.rules.conditions.matchers import Matchers, first_match, matcher_problems, matches_in
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.grantable import the_tool
from stoplog.rules.kind import Finding, Grantable, Kind
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.settings import Settings
from stoplog.rules.state import RuleState
from stoplog.rules.validation import Problem
from stoplog.text.names import Patterns

_EXEMPT = Finding("allow")


class AllowRequest(Kind):
    """Skips the later rules of its own layer. Narrow it with `when`.

    Earlier rules, other layers, rewrites and `AllowCapabilities` still apply, and skipped rules go on counting.
    """

    names = ("AllowRequest",)
    phases = PRE_PHASES
    example = """
        policy:
          rules:
            - {kind: AllowRequest, scope: workspace, workspace: sandbox}
            - {kind: read_only_os, scope: workspace}
        steps:
          - {type: tool_call, workspace: sandbox, tool: Write, expect: allow}
          - {type: tool_call, workspace: production, tool: Write, expect: deny}
    """

    def check(self, context: RuleContext, state: RuleState) -> Finding:
        return _EXEMPT

    def may_allow(self) -> bool:
        return True


class AllowTool(NamedTools):
    """Like `AllowRequest`, for calls of these tools. It blocks no other tool: for that, put a `BlockTool` after it."""

    names = ("AllowTool",)
    example = """
        policy:
          rules:
            - {kind: AllowTool, params: {tools: ["get_*"]}}
            - {kind: BlockTool, params: {tools: ["*"]}}
        steps:
          - {type: tool_call, tool: get_order, expect: allow}
          - {type: tool_call, tool: cancel_order, expect: deny}
    """

    def check(self, context: RuleContext, state: RuleState) -> Finding:
        return _EXEMPT

    def may_allow(self) -> bool:
        return True


class RequireApprovalForTools(NamedTools):
    """Asks before each call of the tools."""

    names = ("require_approval_for_tools",)
    example = """
        policy: {rules: [{kind: require_approval_for_tools, params: {tools: [deploy]}}]}
        steps:
          - {type: tool_call, tool: deploy, expect: ask}
          - {type: approval, ask: e1, approved: true, expect: allow}
    """

    def check(self, context: RuleContext, state: RuleState) -> Finding:
        return _ask(context)


class RequireApproval(ForTools, kw_only=True):
    """Asks before a call that one of `tools`, `verbs` or `matchers` matches. With none, it asks before every call.

    At the `authenticated` tier, an answer counts only if a key in the policy's `approvers` has signed it, so a runtime
    cannot approve its own calls. Any other answer is denied, and the ask stays open.
    """

    names = ("RequireApproval",)
    example = """
        policy: {rules: [{kind: RequireApproval, params: {matchers: [{tool: deploy, arg: env, pattern: ^prod}]}}]}
        steps:
          - {type: tool_call, tool: deploy, args: {env: staging}, expect: allow}
          - {type: tool_call, tool: deploy, args: {env: production}, expect: ask}
          - {type: approval, ask: e2, approved: true, expect: allow}
    """

    tools: ToolPatterns | None = None
    matchers: Matchers | None = None
    verbs: Annotated[
        list[str],
        Meta(
            description="Words in lower case. `send` matches `sendEmail` and `mcp__mail__send`, but not `get_send_log`."
        ),
    ] = field(default_factory=list)
    tier: Annotated[Literal["anyone", "authenticated"], Meta(description="Whose answer counts.")] = "anyone"

    @cached_property
    def _always(self) -> Patterns:
        return Patterns(self.tools or ())

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        yield from matcher_problems(self.matchers or [])
        if self.tier == "authenticated" and not settings.approvers:
            yield Problem(("tier",), "the `authenticated` tier needs a public key in the policy's `approvers`")

    def tool_patterns(self) -> list[str]:
        if self.verbs:
            return ["*"]
        return [*(self.tools or ()), *(matcher.tool for matcher in self.matchers or ())] or ["*"]

    def matched(self, context: RuleContext, finding: Finding) -> list[str]:
        return matches_in(self.matchers or [], tool_call(context))

    def needs_signature(self) -> bool:
        return self.tier == "authenticated"

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call, signed = tool_call(context), self.needs_signature()
        if (self.matchers is None and not self.verbs) or call.tool in self._always or verb_of(call.tool, self.verbs):
            return _ask(context, signed)
        if matcher := first_match(self.matchers or [], call):
            words = Reason("calls of {} in which {} holds the same", quoted(call.tool), matcher.subject)
            values = [each.searched_in(call.args) for each in self.matchers or () if call.tool in each.tools]
            cause = Reason(" because of what {} holds", matcher.subject)
            return _ask(context, signed, cause, [Grantable([call.tool, values], words)])
        return None


def _ask(
    context: RuleContext, signed: bool = False, cause: Reason | str = "", about: Sequence[Grantable] = ()
) -> Finding:
    approval = "a signed approval" if signed else "approval"
    reason = Reason("The tool {} needs {}{}.", quoted(tool_call(context).tool), approval, cause)
    return Finding("ask", reason, signed=signed, about=about or the_tool(context))
