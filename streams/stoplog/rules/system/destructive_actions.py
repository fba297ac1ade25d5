"""The guard for coding agents."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal, get_args

from msgspec import Meta, field

from stoplog.calls.destructive.activity import opens_prompt
from stoplog.calls.destructive.effects import Class, Effect, Named, unreadable
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.rows import CommandRow, CommandRows, names
from stoplog.calls.destructive.whole_call import effects_of_call, runs_in_background
from stoplog.records.decisions import STRICTNESS, Verdict
from stoplog.records.events import ToolResult
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.grantable import the_call
from stoplog.rules.kind import Finding, Grantable, Kind
from stoplog.rules.lists import ListChange
from stoplog.rules.reason import Reason
from stoplog.rules.settings import UNLISTED, Settings, Text
from stoplog.rules.shell import commands_of
from stoplog.rules.state import RuleState
from stoplog.rules.system.known_paths import KnownPaths, unmake
from stoplog.rules.system.objections import HarmFound, Leniency
from stoplog.rules.system.save_point import SaveClaim
from stoplog.rules.system.scratch import Disposable, Scratch, absolute
from stoplog.rules.validation import Problem
from stoplog.text.args import strings_in
from stoplog.text.names import Patterns

_CLASSES: tuple[Class, ...] = get_args(Class)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:[/\\]")
_REDACTING = ("claude-code", "codex", "copilot", "gemini", "opencode")
_EXISTS = ("File exists", "already exists")


class DestructiveActions(Kind, kw_only=True):
    """Stops what a coding agent could not take back, and passes what only reads, rehearses or tidies up.

    Each harm has a class. `ruin`, `guard` and `leak` are denied. `files`, `git`, `data`, `infrastructure`, `publish`,
    `startup`, `download`, `secret` and `unreadable` ask. [The coding guard](coding-guard.md) describes each.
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
    when_saved: Annotated[
        Literal["allow", "ask"],
        Meta(description="For an ask of the class `files` or `git`, when a save point holds all that would be lost."),
    ] = "allow"
    with_lease: Annotated[
        Literal["allow", "ask"],
        Meta(description="For `git push --force-with-lease` of a branch that is known and not protected."),
    ] = "allow"
    single_files: Annotated[
        bool,
        Meta(
            description="Ask before one file is deleted or replaced, unless it is saved, scratch or as committed. "
            "Let git restore a file that is as committed."
        ),
    ] = True
    assume_clean: Annotated[
        bool,
        Meta(description="Where a call says nothing of the disk, take a file that it edits to have been as committed."),
    ] = False
    tool_names: Annotated[
        bool, Meta(description="Judge a tool that is not known by the words of its name, and by its `command`.")
    ] = True
    lenient: Annotated[bool, UNLISTED] = True  # or all that cannot be read asks, and no settings may be edited

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        for path, message in self._disposable_change.problems(names().disposable):
            yield Problem(("disposable", *path), message)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        call, tool = tool_call(context), context.read(tool_of)
        cwd = absolute(call.cwd, "/", "/", "/") if call.cwd and _ABSOLUTE.match(call.cwd) else ""
        known = KnownPaths(state, cwd)
        commands = context.read(commands_of)
        effects = effects_of_call(call.tool, tool, call.args, commands, self._rulebook)
        if context.subject.agent == "codex" and (prompt := next(filter(opens_prompt, commands), None)):
            effects.append(unreadable(prompt.name, "Codex shows no hook what is typed at its prompt"))
        objections = self._objections(context, effects, known, cwd) if effects else None
        known.save(call.call)
        return self._finding(context, objections) if objections else None

    def _objections(self, context: RuleContext, effects: list[Effect], known: KnownPaths, cwd: str) -> list[HarmFound]:
        call = tool_call(context)
        scratch = Scratch(known, cwd, call, self._disposable, self.assume_clean)
        if _only_names(effects, scratch):  # as most calls do
            return []
        from stoplog.rules.system.assessment import Assessment  # with the readers of tasks, which are slow to load

        is_saved = call.saved is not None and not runs_in_background(call.tool, call.args, context.read(commands_of))
        leniency = Leniency(
            self.single_files,
            self.with_lease == "allow",
            call.branch,
            context.subject.agent in _REDACTING,
            context.settings.own_files,
        )
        assessment = Assessment(scratch, self._rulebook, SaveClaim(call.saved if is_saved else None, scratch), leniency)
        assessment.take(effects)
        return [each for each in assessment.found() if self._verdicts[each.harm] != "allow"]

    def _finding(self, context: RuleContext, objections: list[HarmFound]) -> Finding:
        waived = [each for each in objections if self._is_waived(each)]
        harm, reason, *_ = min(
            [each for each in objections if not self._is_waived(each)] or waived,
            key=lambda each: (-STRICTNESS[self._verdicts[each.harm]], _CLASSES.index(each.harm)),
        )
        if waived and len(waived) < len(objections) and self._verdicts[harm] == "ask":
            reason = Reason("{} Besides, {}", reason, waived[0].reason)
        others = dict.fromkeys(each.harm for each in objections if each.harm != harm)
        aside = f" It also falls under {', '.join(others)}." if others else ""
        about = [each.about if isinstance(each.about, Grantable) else the_call(context) for each in objections]
        return Finding(
            self._verdicts[harm],
            Reason("{}: {}{}", harm, reason, aside),
            " ".join(sorted([harm, *others])),
            about=() if any(each.about == "unknown" for each in objections) else about,
            is_grave=any(each.harm in ("ruin", "guard") for each in objections),
            is_saved=len(waived) == len(objections),
        )

    def _is_waived(self, found: HarmFound) -> bool:
        is_waivable = self.when_saved == "allow" and self._verdicts[found.harm] == "ask"
        return is_waivable and found.is_saved is not None and found.is_saved()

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
        return Rulebook(CommandRows(self.commands), Patterns(self.protected_branches), self.lenient, self.tool_names)


def _only_names(effects: list[Effect], scratch: Scratch) -> bool:
    """Whether the effects only name paths, and none that may be the guard's. If so, the session has noted them."""
    paths: list[str] = []
    for effect in effects:
        if type(effect) is not Named:
            return False
        paths += map(scratch.absolute, effect.paths)
    if "stoplog" in "".join(paths):
        return False
    for path in paths:
        scratch.known.name(path)
    return True
