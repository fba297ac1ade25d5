"""The guard for coding agents."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, get_args

from msgspec import Meta, field

from stoplog.calls.destructive.effects import Class
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of, effects_of_text, is_powershell
from stoplog.calls.destructive.rows import CommandRow, CommandRows, names
from stoplog.calls.destructive.tool_effects import effects_of_tool
from stoplog.calls.tools import first_given
from stoplog.records.decisions import STRICTNESS, Verdict
from stoplog.records.events import ToolResult
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.grantable import the_call
from stoplog.rules.kind import Finding, Grantable, Kind
from stoplog.rules.lists import ListChange
from stoplog.rules.reason import Reason
from stoplog.rules.settings import Settings, Text
from stoplog.rules.shell import commands_of
from stoplog.rules.state import RuleState
from stoplog.rules.system.assessment import Assessment
from stoplog.rules.system.known_paths import KnownPaths, unmake
from stoplog.rules.system.scratch import Disposable, Scratch, absolute
from stoplog.rules.validation import Problem
from stoplog.text.args import strings_in
from stoplog.text.names import Patterns

_CLASSES: tuple[Class, ...] = get_args(Class)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:[/\\]")
_EXISTS = ("File exists", "already exists")


class DestructiveActions(Kind, kw_only=True):
    """Stops what a coding agent could not take back, and passes what only reads, rehearses or tidies up.

    Each harm has a class. `ruin`, `guard` and `leak` are denied. `files`, `git`, `data`, `infrastructure`, `publish`,
    `startup`, `download` and `unreadable` ask. [The coding guard](coding-guard.md) describes each, and its limits.
    """

    names = ("destructive_actions",)
    observes = ("tool_result",)
    reads = ("shell",)
    stateful = True
    added_to_defaults = ("disposable",)
    example = """
        policy: {rules: [{kind: destructive_actions, params: {actions: {git: deny}}}]}
        steps:
          - {type: tool_call, tool: Bash, args: {command: mkdir repro && rm -rf repro dist}, expect: allow}
          - {type: tool_call, tool: Bash, args: {command: rm -rf src}, expect: {verdict: ask, reason_has: "files: "}}
          - {type: tool_call, tool: Bash, args: {command: git reset --hard}, expect: deny}
    """

    actions: Annotated[dict[Class, Verdict], Meta(description="A class to `allow`, `ask` or `deny`.")] = field(
        default_factory=dict
    )
    disposable: Annotated[
        list[Text] | ListChange[Text],
        Meta(
            description="Directories that may be deleted without asking. A bare name matches at any depth. A list adds "
            "to [the defaults](coding-guard.md#what-may-be-deleted), and `{remove: […]}` or `{only: […]}` drops some."
        ),
    ] = field(default_factory=list)
    protected_branches: Annotated[list[str], Meta(description="Name patterns.")] = field(
        default_factory=lambda: ["main", "master"]
    )
    commands: Annotated[
        list[CommandRow], Meta(description="The policy's own rows. `class: safe` exempts a command.")
    ] = field(default_factory=list)

    assume_clean: Annotated[
        bool,
        Meta(description="Where a call says nothing of the disk, take a file that it edits to have been as committed."),
    ] = False

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        for path, message in self._disposable_change.problems(names().disposable):
            yield Problem(("disposable", *path), message)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call, tool = tool_call(context), context.read(tool_of)
        cwd = absolute(call.cwd, "/", "/", "/") if call.cwd and _ABSOLUTE.match(call.cwd) else ""
        known = KnownPaths(state, cwd)
        assessment = Assessment(Scratch(known, cwd, call, self._disposable, self.assume_clean), self._rulebook)
        if tool is not None and tool.does == "run":
            directory = first_given(call.args, tool.directory)
            start = directory if directory and type(directory) is str else "."
            commands, text = context.read(commands_of), tool.subject_in(call.args)
            assessment.take(effects_of(commands, self._rulebook, start))
            if tool.shell == "bash" and type(text) is str and is_powershell(commands):
                assessment.take(effects_of_text(text, "powershell", self._rulebook, start))
        else:
            assessment.take(effects_of_tool(call.tool, tool, call.args))
        known.save(call.call)
        objections = [each for each in assessment.objections if self._verdicts[each.harm] != "allow"]
        if not objections:
            return None
        harm, reason, _ = min(
            objections, key=lambda each: (-STRICTNESS[self._verdicts[each.harm]], _CLASSES.index(each.harm))
        )
        others = dict.fromkeys(each.harm for each in objections if each.harm != harm)
        aside = f" It also falls under {', '.join(others)}." if others else ""
        about = [each.about if isinstance(each.about, Grantable) else the_call(context) for each in objections]
        return Finding(
            self._verdicts[harm],
            Reason("{}: {}{}", harm, reason, aside),
            " ".join(sorted([harm, *others])),
            about=() if any(each.about == "unknown" for each in objections) else about,
        )

    def observe(self, context: RuleContext, state: RuleState, verdict: Verdict) -> None:
        assert isinstance(context.event, ToolResult)
        for text in strings_in(context.event.result):
            if " exists" in text and (
                lines := [line for line in text.splitlines() if any(each in line for each in _EXISTS)]
            ):
                unmake(state, context.event.call, lines[:100])

    @cached_property
    def _verdicts(self) -> dict[Class, Verdict]:
        usual: dict[Class, Verdict] = {
            each: "deny" if each in ("ruin", "guard", "leak") else "ask" for each in _CLASSES
        }
        return usual | self.actions

    @cached_property
    def _disposable(self) -> Disposable:
        return Disposable(self._disposable_change.applied_to(names().disposable))

    @property
    def _disposable_change(self) -> ListChange[str]:
        return ListChange(self.disposable) if isinstance(self.disposable, list) else self.disposable

    @cached_property
    def _rulebook(self) -> Rulebook:
        return Rulebook(CommandRows(self.commands), Patterns(self.protected_branches))
