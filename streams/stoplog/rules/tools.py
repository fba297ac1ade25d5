"""Tool access by name."""

from collections.abc import Container
from typing import Annotated

from msgspec import Meta

from stoplog.readers.names import Patterns
from stoplog.records.events import ToolCall
from stoplog.rules.action import Action
from stoplog.rules.kind import Finding, Kind, quoted
from stoplog.rules.memory import Memory


class NamedTools(Kind, kw_only=True):
    tools: Annotated[list[str], Meta(min_length=1, description="Name patterns.")]

    def only_tools(self) -> Container[str]:
        return Patterns(self.tools)


class BlockTool(NamedTools):
    """Denies the tools. The agent gets the reason in place of a result."""

    names = ("block_tools", "BlockTool")
    example = """
        policy: {rules: [{kind: block_tools, params: {tools: ["drop_*"]}}]}
        steps:
          - {type: tool_call, tool: drop_table, expect: deny}
          - {type: tool_call, tool: list_tables, expect: allow}
    """

    def check(self, action: Action, memory: Memory) -> Finding:
        assert isinstance(action.event, ToolCall)
        return Finding("deny", f"The tool {quoted(action.event.tool)} is blocked by policy.")


class RequireApprovalForTools(NamedTools):
    """Asks before each call of the tools."""

    names = ("require_approval_for_tools",)
    example = """
        policy: {rules: [{kind: require_approval_for_tools, params: {tools: [deploy]}}]}
        steps:
          - {type: tool_call, tool: deploy, expect: ask}
          - {type: approval, ask: e1, approved: true, expect: allow}
    """

    def check(self, action: Action, memory: Memory) -> Finding:
        assert isinstance(action.event, ToolCall)
        return Finding("ask", f"The tool {quoted(action.event.tool)} needs approval.")
