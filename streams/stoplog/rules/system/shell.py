"""Kinds that judge shell commands."""

from collections.abc import Container
from functools import cached_property
from itertools import chain
from typing import Annotated, ClassVar

from msgspec import Meta

from stoplog.calls.shell.catastrophes import Catastrophe, Cause, catastrophes
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import write_targets
from stoplog.calls.shell.interpreters import is_inline_code
from stoplog.calls.shell.locations import Directories, is_known
from stoplog.calls.shell.moves import directory_changes, worktree_changes
from stoplog.calls.shell.risks import RiskFamily, risk_of
from stoplog.calls.shell.syntax import UNKNOWN, Word
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Finding, Kind, Objection
from stoplog.rules.reason import Reason, backticked, quoted
from stoplog.rules.settings import Settings
from stoplog.rules.shell import commands_of, unreadable_reason
from stoplog.rules.state import RuleState

_DEFAULT_ROOT = ".worktrees"
_CATASTROPHES: dict[Cause, str] = {
    "deletion": "{0} would delete {1} recursively",
    "find runs rm": "`find` would run `rm` on everything that it finds",
    "device": "{0} would write to the device {1}",
    "file system": "{0} would make a file system, which erases what was there",
    "fork bomb": "The function {0} is a fork bomb",
    "download": "What {0} downloads would be run unseen; save it to a file and read it first",
}


def _subject(command: Command) -> Reason | str:
    return quoted(command.name) if command.name else "A redirection"


def _path(word: Word) -> Reason | str:
    return "an unknown path" if word is UNKNOWN else quoted(word.text)


def _listed(directories: tuple[str, ...]) -> str:
    return ", ".join(map(backticked, directories[:10])) + (" and others" if len(directories) > 10 else "")


class ShellKind(Kind, kw_only=True):
    reads = ("shell",)

    def only_tools(self, settings: Settings) -> Container[str]:
        return settings.tools_that("run")


class BlastRadius(ShellKind, kw_only=True):
    """Denies shell commands that are catastrophic or cannot be read, and asks about risky ones.

    - **Catastrophic:** a recursive `rm`; `find` with `-delete` or an action that runs `rm`; a write to a device, and
      `wipefs` or `blkdiscard` on one; `mkfs` and its kin; a fork bomb; a download that a shell or interpreter runs.
    - **Risky:** `git push`, `rebase`, `filter-branch`, `filter-repo`, `reflog expire`, `reset --hard` and
      `commit --amend`; a recursive `chmod`, `chown` or `chgrp`; a `chmod` that gives everyone every permission.

    Wrappers such as `sudo` and nested scripts such as `bash -c` hide nothing, and quoted text is data.
    """

    names = ("blast_radius",)
    spellings: ClassVar = {"deny_reason": "reason"}
    example = """
        policy: {rules: [{kind: blast_radius, params: {disposable: [build]}}]}
        steps:
          - {type: tool_call, tool: Bash, args: {command: "sudo bash -c 'rm -rf /'"}, expect: deny}
          - {type: tool_call, tool: Bash, args: {command: "git commit -m 'rm -rf /'"}, expect: allow}
          - {type: tool_call, tool: Bash, args: {command: "rm -rf build"}, expect: allow}
          - {type: tool_call, tool: Bash, args: {command: "git push"}, expect: ask}
    """

    gate_pushes: Annotated[bool, Meta(description="Whether `git push` is risky.")] = True
    risky_action: Annotated[Objection, Meta(description="The verdict on a risky command.")] = "ask"
    disposable: Annotated[
        tuple[str, ...],
        Meta(
            description="Directories. A recursive `rm` or `find -delete` is safe when every target is known and "
            "inside one of them, with no `cd` before a relative one."
        ),
    ] = ()
    discards: Annotated[
        bool,
        Meta(
            description="Whether commands that throw away uncommitted work are risky: `git clean -f`, "
            "`git checkout -- …` or `.`, `git restore` of files, `git stash drop` or `clear`, and `git branch -D`."
        ),
    ] = True

    @cached_property
    def _disposable(self) -> Directories:
        return Directories(self.disposable)

    @cached_property
    def _is_gated(self) -> dict[RiskFamily, bool]:
        return {"push": self.gate_pushes, "discard": self.discards, "history": True, "permissions": True}

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        commands = context.read(commands_of)
        for catastrophe in catastrophes(commands):
            if reason := self._reason_against(catastrophe):
                return Finding("deny", reason)
        if reason := unreadable_reason(commands):
            return Finding("deny", reason)
        for command in commands:
            if (risk := risk_of(command)) and self._is_gated[risk.family]:
                return Finding(self.risky_action, f"`{risk.command}` {risk.effect}.")
        return None

    def _reason_against(self, catastrophe: Catastrophe) -> Reason | str | None:
        cause, command, targets = catastrophe
        target, advice = targets[0] if targets else UNKNOWN, ""
        if cause == "deletion" and self.disposable:
            if (kept := self._disposable.first_outside(targets, command.is_elsewhere)) is None:
                return None
            target = kept
            if self._disposable.hold(target):
                advice = ", and after a change of directory a relative path is not known to be disposable"
            else:
                advice = f", and only known paths inside {_listed(self.disposable)} are disposable"
        return Reason(_CATASTROPHES[cause] + "{2}.", _subject(command), _path(target), advice)


class BlockWorkingDirChanges(ShellKind, kw_only=True):
    """Stops shell commands that change the working directory or git's worktrees, and those that cannot be read.

    A change passes when its destination is known and inside an entry of `allowed_dirs`. Paths are compared as text.
    """

    names = ("block_working_dir_changes",)
    example = """
        policy: {rules: [{kind: block_working_dir_changes, params: {allowed_dirs: [.worktrees]}}]}
        steps:
          - {type: tool_call, tool: Bash, args: {command: "cd .worktrees/fix && make"}, expect: allow}
          - {type: tool_call, tool: Bash, args: {command: "git -C /etc status"}, expect: deny}
    """

    block_cd: Annotated[
        bool,
        Meta(
            description="Checks `cd`, `chdir`, `pushd` and `popd`; git's `-C`, `--work-tree` and `--git-dir`; and "
            "`env -C` and `sudo -D`."
        ),
    ] = True
    block_worktree: Annotated[bool, Meta(description="Checks `git worktree add`, `remove` and `move`.")] = True
    allowed_dirs: Annotated[tuple[str, ...], Meta(description="Directories, not patterns.")] = ()
    action: Annotated[Objection, Meta(description="The verdict on any other change.")] = "deny"

    @cached_property
    def _allowed(self) -> Directories:
        return Directories(self.allowed_dirs)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        if not (self.block_cd or self.block_worktree):
            return None
        commands = context.read(commands_of)
        for command in commands:
            for by, destination in chain(
                directory_changes(command) if self.block_cd else (),
                worktree_changes(command) if self.block_worktree else (),
            ):
                if not self._allowed.hold(destination):
                    allowed = f"only inside {_listed(self.allowed_dirs)}" if self.allowed_dirs else "nowhere"
                    return Finding(
                        self.action, Reason("`{}` leads to {}, and is allowed {}.", by, _path(destination), allowed)
                    )
        reason = unreadable_reason(commands)
        return Finding(self.action, reason) if reason else None


class WorktreeGuard(ShellKind, kw_only=True):
    """Denies shell commands that write outside one directory, or cannot be read.

    It sees redirections and the targets of common programs such as `cp`, `mv`, `rm`, `tee` and `sed -i`. A path with a
    variable, a relative path after a `cd`, and whatever inline code such as `python -c` writes, count as outside.
    Reads pass. So do other programs, script files and tools such as `Write`: it is no sandbox.
    """

    names = ("worktree_guard",)
    spellings: ClassVar = {"deny_reason": "reason"}
    example = """
        policy: {rules: [{kind: worktree_guard}]}
        steps:
          - {type: tool_call, tool: Bash, args: {command: "cp src/app.py .worktrees/fix/"}, expect: allow}
          - {type: tool_call, tool: Bash, args: {command: "echo done > src/app.py"}, expect: deny}
    """

    allowed_root: Annotated[str, Meta(description="Where writing is allowed. Empty means the default.")] = _DEFAULT_ROOT

    @cached_property
    def _root(self) -> Directories:
        return Directories([self.allowed_root or _DEFAULT_ROOT])

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        commands = context.read(commands_of)
        for command in commands:
            if deed := self._stray_write(command):
                root = backticked(self.allowed_root or _DEFAULT_ROOT)
                return Finding(
                    "deny", Reason("{} {}, and writing is allowed only inside {}.", _subject(command), deed, root)
                )
        reason = unreadable_reason(commands)
        return Finding("deny", reason) if reason else None

    def _stray_write(self, command: Command) -> Reason | str | None:
        if target := self._root.first_outside(write_targets(command), command.is_elsewhere):
            is_lost = command.is_elsewhere and is_known(target) and not target.text.startswith("/")
            return Reason("writes to {}{}", _path(target), " after a change of directory" if is_lost else "")
        return "runs inline code that could write anywhere" if is_inline_code(command) else None
