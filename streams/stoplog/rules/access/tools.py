"""Tool access by name, by group and by who calls."""

from collections.abc import Container
from functools import cached_property
from typing import Annotated

from msgspec import Meta, field

from stoplog.calls.tools import DISPATCH_TOOLS, READ_TOOLS, SHELL_TOOLS, SKILL_TOOLS, WRITE_TOOLS
from stoplog.records.events import SkillLoad
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.grantable import the_tool
from stoplog.rules.kind import EveryAgentKind, Finding, Kind
from stoplog.rules.reason import Reason, backticked, quoted
from stoplog.rules.settings import Settings
from stoplog.rules.state import RuleState
from stoplog.text.names import Patterns

ToolPatterns = Annotated[list[str], Meta(min_length=1, description="Name patterns of tools.")]

_SUBJECT_FIELDS = ("agent", "user", "api_key")

_CHANGING = ("write", "patch", "delete", "run")


class ForTools(Kind):
    """A kind whose parameters name the tools that it concerns."""

    def tool_patterns(self) -> list[str]:
        raise NotImplementedError

    def only_tools(self, settings: Settings) -> Container[str]:
        return Patterns(self.tool_patterns())


class NamedTools(ForTools, kw_only=True):
    tools: ToolPatterns

    def tool_patterns(self) -> list[str]:
        return self.tools


class NamedOrAllTools(NamedTools, kw_only=True):
    tools: ToolPatterns = field(default_factory=lambda: ["*"])


class BlockTool(NamedTools):
    """Denies the tools. The agent gets the reason in place of a result."""

    names = ("block_tools", "BlockTool")
    example = """
        policy: {rules: [{kind: block_tools, params: {tools: ["drop_*"]}}]}
        steps:
          - {type: tool_call, tool: drop_table, expect: deny}
          - {type: tool_call, tool: list_tables, expect: allow}
    """

    def check(self, context: RuleContext, state: RuleState) -> Finding:
        return Finding("deny", Reason("The tool {} is blocked by policy.", quoted(tool_call(context).tool)))


class AskOnOsTools(EveryAgentKind):
    """Asks before each call of a tool that reads files, changes them or runs commands, whatever its arguments.

    It knows the tools of the coding agents, and those that the policy's `tools` declares.
    """

    names = ("ask_on_os_tools",)
    example = """
        policy: {rules: [{kind: ask_on_os_tools}]}
        steps:
          - {type: tool_call, tool: Read, args: {file_path: notes.md}, expect: ask}
          - {type: tool_call, tool: WebSearch, expect: allow}
    """

    def only_tools(self, settings: Settings) -> Container[str]:
        if self.every_agent:
            return settings.tools_that("read", "search", *_CHANGING)
        return READ_TOOLS | WRITE_TOOLS | SHELL_TOOLS

    def check(self, context: RuleContext, state: RuleState) -> Finding:
        tool = quoted(tool_call(context).tool)
        return Finding(
            "ask",
            Reason("The tool {} uses the file system or a shell, so it needs approval.", tool),
            about=the_tool(context),
        )


class ReadOnlyOs(EveryAgentKind):
    """Denies each tool that changes files or runs commands. It does not look at a command, so it denies `ls` as well.

    It knows the tools of the coding agents, and those that the policy's `tools` declares.
    """

    names = ("read_only_os",)
    example = """
        policy: {rules: [{kind: read_only_os}]}
        steps:
          - {type: tool_call, tool: Grep, args: {pattern: TODO}, expect: allow}
          - {type: tool_call, tool: Bash, args: {command: ls}, expect: deny}
    """

    def only_tools(self, settings: Settings) -> Container[str]:
        return settings.tools_that(*_CHANGING) if self.every_agent else WRITE_TOOLS | SHELL_TOOLS

    def check(self, context: RuleContext, state: RuleState) -> Finding:
        return Finding(
            "deny", Reason("The tool {} can write, and this agent may only read.", quoted(tool_call(context).tool))
        )


class BlockSkills(Kind, kw_only=True):
    """Denies a skill, whether it is loaded or called through the `Skill` tool.

    A call names its skill in the first of `skill`, `name` and `command` that is not null, and passes if that is not
    text. Case and the spaces around a name do not count. A pattern may match the whole name or what follows its
    last `:` or `/`. A `skill_load` is judged even if the rule's `phases` leave it out.
    """

    names = ("block_skills",)
    phases = ("tool_call", "skill_load")
    forced_phases = ("skill_load",)
    example = """
        policy: {rules: [{kind: block_skills, params: {blocked: ["release-*"]}}]}
        steps:
          - {type: skill_load, skill: "ops:Release-web", expect: deny}
          - {type: tool_call, tool: Skill, args: {skill: review}, expect: allow}
    """

    blocked: Annotated[list[str], Meta(min_length=1, description="Name patterns of skills, in any case.")]

    @cached_property
    def _blocked(self) -> Patterns:
        return Patterns(pattern.lower() for pattern in self.blocked)

    def only_tools(self, settings: Settings) -> Container[str]:
        return SKILL_TOOLS

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        if isinstance(context.event, SkillLoad):
            written: object = context.event.skill
        else:
            given = map(tool_call(context).args.get, ("skill", "name", "command"))
            written = next((value for value in given if value is not None), None)
        if not isinstance(written, str):
            return None
        name = written.strip().lower()
        if name in self._blocked or name.replace(":", "/").rpartition("/")[2] in self._blocked:
            return Finding("deny", Reason("The skill {} is blocked by policy.", quoted(written.strip())))
        return None


class SubagentPurposeGuard(Kind, kw_only=True):
    """Denies a call that starts a subagent, unless its `purpose` argument is one of the allowed purposes."""

    names = ("headless_subagent_purpose_guard",)
    spellings = {"deny_reason": "reason"}  # noqa: RUF012
    example = """
        policy: {rules: [{kind: headless_subagent_purpose_guard}]}
        steps:
          - {type: tool_call, tool: Agent, args: {purpose: review}, expect: allow}
          - {type: tool_call, tool: Agent, args: {prompt: Tidy up.}, expect: deny}
    """

    allowed_purposes: Annotated[list[str], Meta(min_length=1, description="Exact texts, not patterns.")] = field(
        default_factory=lambda: ["implement", "review", "explore", "search"]
    )

    def only_tools(self, settings: Settings) -> Container[str]:
        return DISPATCH_TOOLS

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call = tool_call(context)
        if call.args.get("purpose") in self.allowed_purposes:
            return None
        purposes = ", ".join(map(backticked, self.allowed_purposes))
        return Finding(
            "deny", Reason("A call of {} must give one of these as its `purpose`: {}.", quoted(call.tool), purposes)
        )


class RestrictToolToSubject(NamedOrAllTools, kw_only=True):
    """Denies the tools to everyone but the subjects.

    A plain pattern is matched against the principal: the `user`, else the `api_key`, else the `agent`. One that starts
    with `agent:`, `user:` or `api_key:` is matched against that field alone. Even `*` does not match a missing name.
    """

    names = ("RestrictToolToSubject",)
    example = """
        policy: {rules: [{kind: RestrictToolToSubject, params: {tools: [refund], subjects: ["agent:billing"]}}]}
        steps:
          - {type: tool_call, agent: billing, tool: refund, expect: allow}
          - {type: tool_call, agent: sales, tool: refund, expect: deny}
    """

    subjects: Annotated[list[str], Meta(description="Name patterns of those who may call the tools.")]

    @cached_property
    def _by_field(self) -> dict[str, Patterns]:
        found: dict[str, list[str]] = {}
        for subject in self.subjects:
            name, colon, pattern = subject.partition(":")
            if not colon or name not in _SUBJECT_FIELDS:
                name, pattern = "principal", subject
            found.setdefault(name, []).append(pattern)
        return {name: Patterns(patterns) for name, patterns in found.items()}

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        for name, patterns in self._by_field.items():
            if (who := getattr(context.subject, name)) and who in patterns:
                return None
        return Finding("deny", Reason("The tool {} is reserved for other callers.", quoted(tool_call(context).tool)))
