"""Whether a call only waits for something, only reads, or changes a file."""

from functools import cache
from typing import Any

from stoplog.calls.destructive.rows import CommandRow, CommandRows, Words, names
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import write_targets
from stoplog.calls.shell.interpreters import is_inline_code
from stoplog.calls.tools import Tool

_EDITORS = ("sed", "tee", "cp", "mv", "patch", "apply_patch", "perl")
_WRITES = ("write(", "write_text(", "writelines(", "writeFile")

_OPTIONS_THAT_ACT = (
    "--output",
    "--pre",
    "--ext-diff",
    "--open-files",
    "-O",
    "-exec",
    "-ok",
    "-delete",
    "-fprint",
    "-fls",
)


@cache
def _waiting() -> CommandRows:
    return CommandRows(CommandRow(match=match, harm="safe") for match in names().waiting)


def waits(tool: Tool, args: dict[str, Any], commands: list[Command]) -> bool:
    if tool.does == "wait":
        return not tool.subject_in(args)  # text that is sent to a process is no poll
    rows = _waiting()
    polls = (command for command in commands if command.name in rows.rows)
    return any(any(rows.matching(each.name, Words([word.text for word in each.arguments]))) for each in polls)


def edits(tool: Tool, args: dict[str, Any], commands: list[Command]) -> bool:
    if tool.does != "run":
        return tool.does in ("write", "patch") and args.get("command") != "view"
    for command in commands:
        if command.name in ("patch", "apply_patch") or (command.git and command.git.subcommand == "apply"):
            return True
        if (command.redirections or command.name in _EDITORS) and write_targets(command):
            return True
    text = str(tool.subject_in(args))
    return "write" in text and any(each in text for each in _WRITES) and any(map(is_inline_code, commands))


def only_reads(tool: Tool | None, args: dict[str, Any], commands: list[Command]) -> bool:
    """Whether that is known of the call."""
    if tool is None or tool.does != "run":
        is_poll = tool is not None and tool.does == "wait" and not tool.subject_in(args)
        return is_poll or (tool is not None and tool.does in ("read", "search", "fetch"))
    return all(map(_only_reads, commands))


def _only_reads(command: Command) -> bool:
    name = f"git {command.git.subcommand}" if command.git else command.words[0].text if command.words else ""
    is_plain = not (command.unreadable or command.environment or (command.git and command.git.before.has("-c")))
    acts = any(word.text.startswith(_OPTIONS_THAT_ACT) for word in command.arguments)
    is_wrapped = len(command.written) > len(command.words)
    return name in names().only_read and is_plain and not (acts or is_wrapped or write_targets(command))
