"""The commands that a call of a shell tool would run."""

from stoplog.records.events import ToolCall
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.reason import Reason, quoted
from stoplog.toolcalls.shell.command import Command
from stoplog.toolcalls.shell.reader import read_commands, read_translated
from stoplog.toolcalls.tools import TOOLS, Tool


def commands_of(context: RuleContext) -> list[Command]:
    """The commands of a call to a shell tool, and none for any other event. Use it through `action.read`."""
    event = context.event
    if isinstance(event, ToolCall) and event.tool in context.settings.shell_tools:
        return _read(TOOLS[event.tool], event)
    return []


def commands_by_table(context: RuleContext) -> list[Command]:
    """As `commands_of`, and for the shell tools that the policy adds too."""
    tool, call = context.read(tool_of), tool_call(context)
    if tool is None or tool.does != "run":
        return []
    return context.read(commands_of) if tool is TOOLS.get(call.tool) else _read(tool, call)


def _read(tool: Tool, call: ToolCall) -> list[Command]:
    if tool.shell == "bash":
        return read_commands(tool.subject_in(call.args))
    from stoplog.toolcalls.windows import powershell

    return read_translated(tool.subject_in(call.args), powershell.translate)


def unreadable_reason(commands: list[Command]) -> Reason | str | None:
    """Why the first unreadable command is so, as a reason."""
    for command in commands:
        if command.unreadable:
            subject = Reason("The command {}", quoted(command.words[0].text, 40)) if command.words else "The command"
            return Reason("{} cannot be checked, because {}.", subject, command.unreadable)
    return None
