"""Whether a call only waits for something, only reads, or changes a file."""

from functools import cache
from typing import Any

from stoplog.calls.destructive.rows import CommandRow, CommandRows, Words, names
from stoplog.calls.patches import patched_paths
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import write_targets
from stoplog.calls.shell.interpreters import is_inline_code
from stoplog.calls.shell.nested import SHELLS
from stoplog.calls.tools import Tool

_EDITORS = ("sed", "tee", "cp", "mv", "patch", "apply_patch", "perl")
_CLIENTS = ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "mongosh", "mongo", "redis-cli")
_GIVES_STATEMENT = "-c|--command|-e|--execute|--eval|-f|--file|-l|--list|-V|--version|-version|--help"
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


def opens_prompt(command: Command) -> bool:
    """Whether it starts a shell, or a database's client, that waits for what is typed."""
    if command.name not in SHELLS and command.name not in _CLIENTS:
        return False
    if command.place.has_input or command.place.depth > len(command.place.carriers):
        return False
    if any(each.operator.startswith("<") for each in command.redirections):
        return False
    words = Words([word.text for word in command.arguments])
    if command.name in SHELLS:
        return not words.operands and not words.has("--version|--help")
    has_statement = words.has(_GIVES_STATEMENT) or any(" " in word or word.startswith(".") for word in words.all)
    has_operand = command.name == "redis-cli" and any(not may_be_value for _, _, may_be_value in words.operands)
    return not (has_statement or has_operand)


def only_written(tool: Tool | None, args: dict[str, Any], commands: list[Command]) -> list[str]:
    """The files that a call writes, if that is all that it does."""
    if tool is not None and tool.does in ("write", "patch") and type(subject := tool.subject_in(args)) is str:
        return [subject] if tool.does == "write" else list(patched_paths(subject))
    if any(each.unreadable or each.name not in ("cat", "echo", "printf", "tee", "cd", "mkdir") for each in commands):
        return []
    paths = [word.text for each in commands if each.name != "mkdir" for word in write_targets(each)]
    return [] if any(path.startswith("/dev/") for path in paths) else paths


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
