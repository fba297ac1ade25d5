"""What a command is given and what it prints, as far as the command line itself says."""

from stoplog.calls.destructive.effects import HOLE, Frame, Language, Run
from stoplog.calls.destructive.reader import EffectReader
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.nested import PRINTERS
from stoplog.calls.shell.syntax import Redirection, Word


def input_of(reader: EffectReader, command: Command, commands: list[Command]) -> str | None:
    """The text on its input, where the command line has it."""
    for redirection in reversed(command.redirections):
        if redirection.is_text:
            return reader.variables.text(redirection.target, ".")
    source = source_of(reader, command, commands)
    return None if source is None else output_of(reader, source, commands)


def inputs_of(reader: EffectReader, command: Command, commands: list[Command]) -> list[Redirection]:
    """What would give the same input to a command that this one runs."""
    given, files = input_of(reader, command, commands), [each for each in command.redirections if each.operator == "<"]
    if given is None:
        return files
    return [Redirection("<<<", Word(given.replace(HOLE, "$"), given if HOLE in given else "")), *files]


def output_of(reader: EffectReader, command: Command, commands: list[Command]) -> str | None:
    if command.name in PRINTERS:
        words = [Word(reader.variables.text(word, ".")) for word in command.arguments]
        return PRINTERS[command.name](words)
    is_passed_on = command.name == "tee" or (command.name in ("cat", "") and len(command.words) < 2)
    return input_of(reader, command, commands) if is_passed_on and len(command.place.stages) < 8 else None


def source_of(reader: EffectReader, command: Command, commands: list[Command]) -> Command | None:
    """The command in the stage before."""
    if not command.place.stages:
        return None
    reader.budget.spend(len(commands) + 100)
    pipeline, stage = command.place.stages[-1]
    return next((other for other in commands if (pipeline, stage - 1) in other.place.stages), None)


def run_input(
    reader: EffectReader, command: Command, commands: list[Command], language: Language, frame: Frame
) -> bool:
    """For `< FILE` and `cat FILE |`. It says whether the input is such a file."""
    source = source_of(reader, command, commands)
    words = [each.target for each in command.redirections if each.operator == "<" and each.names_file]
    words += source.arguments if source and source.name == "cat" else ()
    for word in words:
        reader.effects += (
            Run(path, language, frame.directory) for path in reader.variables.paths(word, frame.directory)
        )
    return bool(words)
