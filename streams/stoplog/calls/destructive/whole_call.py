"""The effects of a call of any tool, as the rule that judges it and the hook that saves before it both read them."""

from typing import Any

from stoplog.calls.destructive.effects import Effect
from stoplog.calls.destructive.reader import Rulebook
from stoplog.calls.destructive.reading import effects_of, effects_of_text, is_powershell
from stoplog.calls.destructive.tool_effects import effects_of_tool
from stoplog.calls.destructive.unknown_tools import effects_of_unknown
from stoplog.calls.shell.command import Command
from stoplog.calls.tools import Tool, first_given

_IN_BACKGROUND = ("run_in_background", "is_background", "background", "detach")


def start_of(tool: Tool | None, args: dict[str, Any]) -> str:
    """The directory that a shell's call names for itself."""
    directory = first_given(args, tool.directory) if tool is not None and tool.does == "run" else None
    return directory if directory and type(directory) is str else "."


def effects_of_call(
    name: str, tool: Tool | None, args: dict[str, Any], commands: list[Command], rulebook: Rulebook
) -> list[Effect]:
    if tool is None:
        return list(effects_of_unknown(name, args, rulebook))
    if tool.does != "run":
        return list(effects_of_tool(name, tool, args))
    start, text = start_of(tool, args), tool.subject_in(args)
    effects = effects_of(commands, rulebook, start, text)
    if tool.shell == "bash" and type(text) is str and is_powershell(commands):
        effects += effects_of_text(text, "powershell", rulebook, start)
    return effects


def runs_in_background(name: str, args: dict[str, Any], commands: list[Command]) -> bool:
    """Such a call may lose what is written long after its save point."""
    is_asked = name == "Monitor" or args.get("mode") == "async" or any(map(args.get, _IN_BACKGROUND))
    return is_asked or any(command.place.in_background for command in commands)
