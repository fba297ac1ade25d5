"""The effects of one simple command: what its program does, what it writes, and the paths that it names."""

from functools import partial
from itertools import islice

from stoplog.calls.destructive import files
from stoplog.calls.destructive.carriers import read_carried
from stoplog.calls.destructive.effects import (
    RUN_UNSEEN,
    Delete,
    Frame,
    Harm,
    Make,
    Named,
    Write,
    joined,
    unreadable,
)
from stoplog.calls.destructive.git import (
    may_switch,
)
from stoplog.calls.destructive.interpreters import NODES, read_interpreted
from stoplog.calls.destructive.network import senders, sending_harms
from stoplog.calls.destructive.pipes import input_of, output_of
from stoplog.calls.destructive.printing import PRINTING, printing_harms
from stoplog.calls.destructive.reader import EffectReader
from stoplog.calls.destructive.row_harms import exempted, harms_by_rows, is_safe, wrappers_of
from stoplog.calls.destructive.rows import (
    Words,
    is_excepted,
)
from stoplog.calls.destructive.tasks.calls import RUNNERS, started_by
from stoplog.calls.shell.catastrophes import Cause, catastrophes
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import PROGRAMS, changes_of
from stoplog.calls.shell.interpreters import AWKS
from stoplog.calls.shell.limits import TOO_INVOLVED, Unreadable
from stoplog.calls.shell.locations import is_sink
from stoplog.calls.shell.nested import SHELLS
from stoplog.calls.shell.options import asks_for_help
from stoplog.calls.shell.programs import program_name
from stoplog.calls.shell.syntax import Word

_MOST_EFFECTS = 2_000
_CATASTROPHES: dict[Cause, tuple[str, str]] = {
    "device": ("ruin", "would write to a device, over whatever is on it."),
    "file system": ("ruin", "would make a file system, which erases what was there."),
    "fork bomb": ("ruin", "is a fork bomb."),
    "download": ("download", RUN_UNSEEN),
}
_HARMLESS_DEVICES = ("/dev/tcp/", "/dev/udp/", "/dev/pts/", "/dev/tty", "/dev/console", "/dev/kmsg")
_TAKE_TEXT = frozenset({"echo", "printf", "seq", "expr", "sleep", "yes", "true", ":", "logger"})  # and no paths
# Programs that are read by code, whether or not they have rows.
OWN_READERS = frozenset({*SHELLS, *NODES, *PROGRAMS, "git", "source", ".", "eval", "powershell", "pwsh", "cmd"})
OWN_READERS |= {"cd", "pushd", "popd", "export", "local", "declare", "readonly", "typeset", "read", "unset"}
OWN_READERS |= {"perl", "ruby", "php", "elixir", "ansible-playbook", "concurrently", *AWKS, *RUNNERS}


def read_command(reader: EffectReader, command: Command, commands: list[Command], frame: Frame) -> None:
    program, start = command.program, len(reader.effects)
    known, directory = reader.known, frame.directory
    if command.written is not command.words and _has_unknown_option([w.text for w in wrappers_of(command)]):
        reader.effects.append(unreadable(command.written[0].text, "one of its options hides what it runs"))
    if program in known.rows or program in known.carriers or program in RUNNERS or program in reader.rulebook.own.rows:
        _program(reader, program, command, commands, frame)
    elif program in OWN_READERS or program.startswith("py"):
        _changes_to_files(reader, command, commands, frame, directory)
        read_interpreted(reader, program, command, commands, frame)
    reader.may_have_switched = reader.may_have_switched or may_switch(command)
    if program in senders() or (command.redirections and "/dev/tcp/" in command.redirections[-1].target.text):
        reader.budget.spend(4 * len(commands))
        reader.effects += sending_harms(command, commands, reader.has_sourced)
    if program in PRINTING and frame.where == "here":
        reader.effects += printing_harms(command, commands, reader.has_sourced, reader.budget)
    if command.words and ("/" in (first := command.words[0].text) or first.endswith(".py")):
        reader.run(command.words[0], None, command.arguments, command, frame)
    if command.redirections:
        _redirections(reader, command, commands, frame)
    if reader.variables.made:
        reader.effects[start:start], reader.variables.made = map(Make, reader.variables.made), []
    if frame.where == "here" and (named := _named(reader, command, directory)):
        reader.effects.append(Named(named if directory == "." else [joined(directory, each) for each in named]))
    if len(reader.effects) > _MOST_EFFECTS:
        raise Unreadable(TOO_INVOLVED)


def _redirections(reader: EffectReader, command: Command, commands: list[Command], frame: Frame) -> None:
    program, writing = (
        command.program,
        [each for each in command.redirections if each.writes and not is_sink(each.target)],
    )
    text, is_download = output_of(reader, command, commands) if writing else None, program in ("curl", "wget")
    for redirection in writing:
        reader.budget.spend(20 + len(text or "") // 4 * (len(writing) > 1))  # each may be read as a script
        appends, paths = ">>" in redirection.operator, reader.variables.paths(redirection.target, frame.directory)
        reader.effects += (Write(program or ">", path, frame.where, text, appends, is_download) for path in paths)


def _named(reader: EffectReader, command: Command, directory: str) -> list[str]:
    """The words that may be paths."""
    program, named, resolved = command.program, [], []
    for word in command.arguments:
        text = word.text
        if not word.marked:
            if " " not in text and text[:1] != "-" and (program not in _TAKE_TEXT or "stoplog" in text):
                named.append(text)
        elif "stoplog" in text.lower():
            resolved += reader.variables.values(word, directory)
            if "STOPLOG_TOKEN" in text or "STOPLOG_APPROVER_KEY" in text:
                reader.effects.append(Harm("guard", program, "would read the guard's own token or key. Ask your user."))
    if command.redirections:
        resolved += [each.target.text for each in command.redirections if each.operator == "<"]
    return named + resolved


def _program(reader: EffectReader, program: str, command: Command, commands: list[Command], frame: Frame) -> None:
    effects, start, directory = reader.effects, len(reader.effects), frame.directory
    if command.git is None and program == "git":  # as `git.exe`
        return reader.words([Word("git"), *command.arguments], command, commands, frame)
    arguments = [Word(command.git.subcommand), *command.git.arguments] if command.git else command.arguments
    texts = [reader.variables.text(word, directory) if word.marked else word.text for word in arguments]
    words, own = Words(texts, abbreviates=program == "git"), reader.rulebook.own
    if command.git:
        for word in command.git.before.values("-C", "--work-tree", "--git-dir"):
            directory = reader.variables.one_path(word, directory)
    if (program in reader.known.rows or program in own.rows) and not (command.git and words.is_rehearsal(program)):
        effects += harms_by_rows(reader, command, commands, arguments, words, directory, frame)
    if program in RUNNERS:
        effects += started_by(program, texts, reader.settings_of(command, directory), frame)
    _changes_to_files(reader, command, commands, frame, directory)
    for steps, carrier in reader.known.carriers.get(program, ()):
        if (ends := words.after(steps)) and not is_excepted(carrier, program, words):
            read_carried(reader, carrier, words, min(ends), arguments, command, commands, frame)
    read_interpreted(reader, program, command, commands, frame)
    if program in own.rows and is_safe(reader, program, words, Delete in map(type, effects[start:])):
        effects[start:] = [each for each in (exempted(effect) for effect in effects[start:]) if each is not None]
    return None


def _changes_to_files(
    reader: EffectReader, command: Command, commands: list[Command], frame: Frame, directory: str
) -> None:
    if changes_of(command):
        paths, given = (
            partial(reader.variables.paths, directory=directory),
            partial(input_of, reader, command, commands),
        )
        running = files.RunningCommand(command, frame.where, paths, frame.found, given)
        reader.effects += islice(files.file_effects(running), _MOST_EFFECTS + 1)


def read_together(reader: EffectReader, commands: list[Command]) -> None:
    """The harms that take several commands, or that no program's name shows."""
    for cause, command, targets in catastrophes(commands):
        is_target = any(each.target in targets for each in command.redirections)
        is_help = not is_target and cause != "fork bomb" and asks_for_help(command.arguments)
        is_harmless = is_help or (targets and targets[0].text.startswith(_HARMLESS_DEVICES))
        if cause in _CATASTROPHES and not is_harmless:
            harm, does = _CATASTROPHES[cause]
            if harm == "ruin" or not is_safe(
                reader, program_name(command.name), Words([w.text for w in command.arguments])
            ):
                image = _image_of(command, commands) if cause == "file system" and reader.rulebook.is_lenient else None
                reader.effects.append(Harm(harm, command.name or ">", does, image))  # type: ignore[arg-type]
    if any(each.name == "kill" for each in commands) and any(map(_looks_for_guard, commands)):
        reader.effects.append(Harm("guard", "kill", "would end the guard's own processes. Ask your user."))


def _image_of(command: Command, commands: list[Command]) -> str | None:
    """The plain file in which it makes a file system. After a change of directory, a relative one is not known."""
    texts = [word.text for word in command.arguments]
    is_plain = not any(word.marked or "/dev/" in word.text for word in command.arguments)
    if not (is_plain and texts and texts[-1].endswith((".img", ".raw"))):
        return None
    has_moved = any(each.name in ("cd", "pushd", "popd") or each.directories for each in commands[:_MOST_EFFECTS])
    return texts[-1] if texts[-1].startswith("/") or not (has_moved or commands[_MOST_EFFECTS:]) else None


def _looks_for_guard(command: Command) -> bool:
    """Whether it prints the ids of the guard's processes."""
    finders = ("pgrep", "pidof", "grep", "lsof", "cat", "awk")
    return command.name in finders and any("stoplog" in word.text or ":8642" in word.text for word in command.arguments)


def _has_unknown_option(wrappers: list[str]) -> bool:
    """These take a value on macOS, which the shell reader takes for the program."""
    return ("xargs" in wrappers and wrappers[-1] in ("-J", "-R", "-S")) or ("env" in wrappers and wrappers[-1] == "-P")
