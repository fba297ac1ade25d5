"""The commands in the arguments of a shell tool."""

from typing import Any

from stoplog.calls.shell.command import Command
from stoplog.calls.shell.reader import read_commands, read_translated
from stoplog.calls.tools import Tool


def commands_in(tool: Tool | None, args: dict[str, Any]) -> list[Command]:
    """There are none unless the tool is a shell."""
    if tool is None or tool.does != "run":
        return []
    if tool.shell == "bash":
        return read_commands(tool.subject_in(args))
    from stoplog.calls.windows import powershell

    return read_translated(tool.subject_in(args), powershell.translate)
