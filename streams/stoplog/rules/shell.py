"""The commands that a call of a shell tool would run."""

from stoplog.calls.shell.command import Command
from stoplog.calls.shell.tool_commands import commands_in
from stoplog.records.events import ToolCall
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext
from stoplog.rules.reason import Reason, quoted


def commands_of(context: RuleContext) -> list[Command]:
    """The commands of a call to a shell tool, and none for any other event. Use it through `context.read`."""
    call = context.event
    return commands_in(context.read(tool_of), call.args) if type(call) is ToolCall else []


def unreadable_reason(commands: list[Command]) -> Reason | str | None:
    """Why the first unreadable command is so, as a reason."""
    for command in commands:
        if command.unreadable:
            subject = Reason("The command {}", quoted(command.words[0].text, 40)) if command.words else "The command"
            return Reason("{} cannot be checked, because {}.", subject, command.unreadable)
    return None
