"""Kinds that judge shell commands."""

from stoplog.readers.names import SHELL_TOOLS
from stoplog.readers.shell import Command, read_commands
from stoplog.records.events import ToolCall
from stoplog.rules.action import Action


def commands_of(action: Action) -> list[Command]:
    """The commands of a call to a shell tool, and none for any other event. Use it through `action.read`."""
    event = action.event
    if isinstance(event, ToolCall) and event.tool in SHELL_TOOLS:
        return read_commands(event.args.get("command"))
    return []
