"""The commands that a call of a shell tool would run."""

from stoplog.records.events import ToolCall
from stoplog.rules.context import RuleContext
from stoplog.rules.reason import Reason, quoted
from stoplog.toolcalls.shell.command import Command
from stoplog.toolcalls.shell.reader import read_commands
from stoplog.toolcalls.tools import SHELL_TOOLS


def commands_of(context: RuleContext) -> list[Command]:
    """The commands of a call to a shell tool, and none for any other event. Use it through `action.read`."""
    event = context.event
    if isinstance(event, ToolCall) and event.tool in SHELL_TOOLS:
        return read_commands(event.args.get("command"))
    return []


def unreadable_reason(commands: list[Command]) -> Reason | str | None:
    """Why the first unreadable command is so, as a reason."""
    for command in commands:
        if command.unreadable:
            subject = Reason("The command {}", quoted(command.words[0].text, 40)) if command.words else "The command"
            return Reason("{} cannot be checked, because {}.", subject, command.unreadable)
    return None
