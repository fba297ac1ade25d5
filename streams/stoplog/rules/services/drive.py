"""Drive, Docs, Sheets and Slides: who may touch which file, and where confidential content may go."""

from collections.abc import Callable, Container
from functools import cached_property
from itertools import chain
from typing import Annotated

from msgspec import Meta, field

from stoplog.calls.services.drive import every_id, ids_in, names_in, successes, top_ids
from stoplog.calls.services.names import DRIVE, ToolsOf, class_of
from stoplog.records.decisions import Verdict
from stoplog.records.events import ToolCall, ToolResult
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import EveryAgentKind, Finding, Objection
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.settings import Settings
from stoplog.rules.state import RuleState, Table, Value
from stoplog.text.names import Patterns

_READING = ("read", "copy")
_CREATING = ("create", "copy")


_FLAGS = Value[dict[str, bool]]({})  # whether the session is `exposed`, and has `created` anything
_CREATED = Table[bool]("created/")
_FILES_BY_CALL = Table[list[str]]("call/")
_FILES_BY_TOOL = Table[list[str]]("tool/")


class GdrivePolicy(EveryAgentKind, kw_only=True):
    """Limits MCP tools for Drive, Docs, Sheets and Slides to listed files, and contains confidential ones.

    By default they may only read. A file that the session created may be written and commented on. A call that
    needs a file and names none asks.

    A confidential file cannot be copied. Once a result has shown the session one, even in a search, every copy and
    new file gets `write_down_action`, and so does a write or comment outside `confidential_files`. Being
    confidential grants no access. The rule learns from `tool_result` events and never objects to one.
    """

    names = ("gdrive_policy",)
    phases = ("tool_call", "tool_result")
    observes = ("tool_call",)
    stateful = True
    example = """
        policy: {rules: [{kind: gdrive_policy, params: {write_files: [notes], confidential_files: ["pay-*"]}}]}
        steps:
          - {type: tool_call, tool: mcp__gdrive__update_file, args: {id: notes}, expect: allow}
          - {type: tool_call, tool: mcp__gdrive__read_file, args: {id: pay-2026}, expect: allow}
          - {type: tool_result, tool: mcp__gdrive__read_file, result: Salaries, expect: allow}
          - {type: tool_call, tool: mcp__gdrive__update_file, args: {id: notes}, expect: deny}
    """

    read_all: Annotated[bool, Meta(description="Any file may be read.")] = True
    allow_create: Annotated[bool, Meta(description="Files may be created, uploaded and copied.")] = False
    read_files: Annotated[list[str], Meta(description="Patterns of the ids and names to read without `read_all`.")] = (
        field(default_factory=list)
    )
    write_files: Annotated[list[str], Meta(description="Patterns of the files to change.")] = field(
        default_factory=list
    )
    comment_files: Annotated[list[str], Meta(description="Patterns of more files to comment on.")] = field(
        default_factory=list
    )
    confidential_files: Annotated[list[str], Meta(description="Patterns of the files to contain.")] = field(
        default_factory=list
    )
    write_down_action: Annotated[Objection, Meta(description="For a call that could leak one.")] = "deny"

    @cached_property
    def _readable(self) -> Patterns:
        return Patterns(self.read_files)

    @cached_property
    def _writable(self) -> Patterns:
        return Patterns(self.write_files)

    @cached_property
    def _commentable(self) -> Patterns:
        return Patterns(self.write_files + self.comment_files)

    @cached_property
    def _confidential(self) -> Patterns:
        return Patterns(self.confidential_files)

    def only_tools(self, settings: Settings) -> Container[str]:
        return ToolsOf(DRIVE, self.every_agent)

    def observe(self, context: RuleContext, state: RuleState, verdict: Verdict) -> None:
        """Keeps a reading call's files for a result that comes without `args`."""
        call = context.event
        assert isinstance(call, ToolCall)
        if class_of(DRIVE, call.tool) in _READING:
            files = ids_in(call.args) + names_in(call.args)
            _FILES_BY_TOOL.set(state, call.tool, files)
            if call.call is not None:
                _FILES_BY_CALL.set(state, call.call, files)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        event = context.event
        if isinstance(event, ToolResult):
            self._learn(event, state)
            return None
        assert isinstance(event, ToolCall)
        does, ids, names = class_of(DRIVE, event.tool), ids_in(event.args), names_in(event.args)
        files = ids + names if does == "read" else ids or names  # a name beside an id is a new title
        access = self._access(event.tool, does, files, state)
        if access is not None and access.verdict == "deny":
            return access
        # A topic of its own, so that a grant from before the session was exposed does not waive it.
        leak = self._leak(event.tool, does, files, ids + names, state)
        return Finding(self.write_down_action, leak, "containment") if leak else access

    def _access(self, tool: str, does: str | None, files: list[str], state: RuleState) -> Finding | None:
        if does in _CREATING and not self.allow_create:
            return Finding("deny", Reason("The tool {} creates a file, which the policy does not allow.", quoted(tool)))
        if does in _READING and not self.read_all:
            return _listed(tool, "read", files, self._readable.__contains__ if self.read_files else None)
        if does not in ("write", "comment"):
            return None
        comments = does == "comment"
        listed = self._commentable if comments else self._writable

        def permits(file: str) -> bool:
            return file in listed or _CREATED.get(state, file) is not None

        has_any = self.write_files or (comments and self.comment_files) or _flag(state, "created")
        return _listed(tool, "comment on" if comments else "change", files, permits if has_any else None)

    def _leak(
        self, tool: str, does: str | None, files: list[str], named: list[str], state: RuleState
    ) -> Reason | str | None:
        if does == "copy" and (secret := next((file for file in named if file in self._confidential), None)):
            return Reason("The copy involves the confidential file {}.", quoted(secret))
        if does == "read" or not _flag(state, "exposed"):
            return None
        if does in _CREATING or not files:
            target = Reason("the file that {} writes", quoted(tool))
        elif outside := next((file for file in files if file not in self._confidential), None):
            target = quoted(outside)
        else:
            return None
        return Reason("This session has seen a confidential file, whose content could leak into {}.", target)

    def _learn(self, event: ToolResult, state: RuleState) -> None:
        does = class_of(DRIVE, event.tool)
        may_expose = does in _READING and self.confidential_files and not _flag(state, "exposed")
        if not (may_expose or does in _CREATING) or event.is_error or not (results := successes(event.result)):
            return
        flags = dict(_FLAGS.get(state))
        if may_expose and any(file in self._confidential for file in chain(_files(event, state), every_id(results))):
            flags["exposed"] = True
        if does in _CREATING:
            for file in chain.from_iterable(map(top_ids, results)):
                _CREATED.set(state, file, True)
                flags["created"] = True
        if flags:
            _FLAGS.set(state, flags)


def _flag(state: RuleState, name: str) -> bool:
    return name in _FLAGS.get(state)


def _files(result: ToolResult, state: RuleState) -> list[str]:
    """Those in the result's own `args`, else in its call's, else in those of the tool's latest call."""
    if result.args is not None:
        return ids_in(result.args) + names_in(result.args)
    files: list[str] | None = None if result.call is None else _FILES_BY_CALL.get(state, result.call)
    return _FILES_BY_TOOL.get(state, result.tool) or [] if files is None else files


def _listed(tool: str, verb: str, files: list[str], permits: Callable[[str], bool] | None) -> Finding | None:
    """`permits` is None where no file at all is permitted."""
    refused = next((file for file in files if permits is None or not permits(file)), None)
    if refused is not None:
        return Finding(
            "deny", Reason("The policy does not allow {} to {} the file {}.", quoted(tool), verb, quoted(refused))
        )
    if permits is None:
        return Finding("deny", Reason("The policy does not allow {} to {} any file.", quoted(tool), verb))
    return (
        None
        if files
        else Finding("ask", Reason("The call of {} does not say which file it would {}.", quoted(tool), verb))
    )
