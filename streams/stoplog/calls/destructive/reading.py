"""From a call's commands to their effects, through every carrier and language. No session or disk is consulted."""

from functools import cache, partial

from msgspec.structs import replace

from stoplog.calls.destructive import files
from stoplog.calls.destructive.command_effects import OWN_READERS, read_command, read_together
from stoplog.calls.destructive.effects import (
    HOLE,
    Effect,
    FoundFiles,
    Frame,
    Language,
    Named,
    unreadable,
)
from stoplog.calls.destructive.functions import Function, Functions
from stoplog.calls.destructive.interpreters import read_code
from stoplog.calls.destructive.leniency import has_harmless_arguments, names_harmful_program
from stoplog.calls.destructive.network import senders
from stoplog.calls.destructive.pipes import inputs_of
from stoplog.calls.destructive.reader import EffectReader, Rulebook, SharedBudgets
from stoplog.calls.destructive.rows import (
    CommandRow,
    CommandRows,
    Words,
    names,
)
from stoplog.calls.destructive.values import as_code
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.limits import INVALID, SCRIPT_DEPTH, TOO_DEEP, StepBudget, Unreadable
from stoplog.calls.shell.nested import SCRIPTS
from stoplog.calls.shell.programs import program_name
from stoplog.calls.shell.reader import read_translated
from stoplog.calls.shell.scanner import scan
from stoplog.calls.shell.syntax import UNKNOWN_TEXT, Script, Simple, Word
from stoplog.calls.shell.wrappers import WRAPPERS

# Some runtimes name their shell tool `Bash` on Windows too. One of these in a command shows that it is PowerShell.
_CMDLETS = frozenset({"remove-item", "ri", "move-item", "set-content", "add-content", "out-file", "clear-content"})
_CMDLETS |= {"iex", "invoke-expression", "write-output", "get-childitem", "format-volume", "clear-disk"}


def effects_of(
    commands: list[Command],
    rulebook: Rulebook,
    directory: str = ".",
    text: object = None,
    shared: SharedBudgets | None = None,
) -> list[Effect]:
    reader = _CallReader(rulebook, shared)
    reader.source = text if type(text) is str else " ".join(map(str, text)) if type(text) is list else None
    return reader.finished(partial(reader.commands, commands, Frame(directory)))


def is_powershell(commands: list[Command]) -> bool:
    for command in commands:
        for word in command.words[: 3 if command.name == "." else 1]:
            if word.text.lower() in _CMDLETS:
                return True
    return False


def effects_of_text(
    text: str, language: Language, rulebook: Rulebook, directory: str = ".", shared: SharedBudgets | None = None
) -> list[Effect]:
    """For a script, from whichever directory it will be run in."""
    reader = _CallReader(rulebook, shared)
    return reader.finished(partial(reader.text, text, language, Frame(directory)))


class _CallReader(EffectReader):
    source: str | None = None  # the text whose commands are being read

    def finished(self, read: "partial[None]") -> list[Effect]:
        try:
            read()
        except Unreadable as cause:
            self.effects.append(unreadable("", str(cause)))
        return self.effects

    def text(self, text: str | list[str], language: Language, frame: Frame) -> None:
        self.budget.spend(
            200 + len(text) * (1 if language == "bash" else 4 if language in ("cmd", "powershell") else 2)
        )
        if frame.depth > SCRIPT_DEPTH:
            raise Unreadable(TOO_DEEP)
        frame = frame._replace(depth=frame.depth + 1)
        if isinstance(text, list) or language == "bash":
            outer, self.source = self.source, text if isinstance(text, str) else None
            self.commands(_bash(text, self.syntax_budget), frame)
            self.source = outer
        elif language == "sql":
            self.effects += self.sql_harms(text)
        elif language in ("python", "javascript"):
            read_code(self, text, language, frame)
        else:
            from stoplog.calls.windows import cmd, powershell

            self.commands(
                read_translated(text, (cmd if language == "cmd" else powershell).translate, self.syntax_budget), frame
            )

    def commands(self, commands: list[Command], frame: Frame) -> None:
        functions = Functions()
        self._walk(commands, commands, frame, functions)
        for function in (
            functions.never_called() if functions.by_name else ()
        ):  # here, though a trap or another script may call it
            self._walk(function.body, commands, frame._replace(directory=function.directory), functions, function)
        if len(commands) > 1 or (commands and commands[0].name not in ("rm", "find")):
            read_together(self, commands)

    def _walk(
        self,
        walked: list[Command],
        commands: list[Command],
        frame: Frame,
        functions: Functions,
        inside: Function | None = None,
    ) -> dict[tuple[int, ...], tuple[str, str]]:
        """It returns, by shell, the directory that it ends in and the one before."""
        directories: dict[tuple[int, ...], tuple[str, str]] = {(): (frame.directory, HOLE)}
        excused, finding = -1, None  # the depth of a shell set-up's `eval`; the latest `find`
        picked: FoundFiles | None = None  # by that
        for command in walked:
            shells = command.place.shells
            while shells not in directories:
                shells = shells[:-1]
            directory, before = directories[shells]
            if command.place.functions and inside is None and self.rulebook.is_lenient:
                for assignment in functions.define(command, directory):
                    self.variables.assign(assignment, directory)
                continue
            for assignment in command.assignments:
                self.variables.assign(assignment, directory)
            for _, word in command.directories:
                directory = self.variables.one_path(word, directory)
            if inside is not None and inside.arguments is not None:
                written, command = command, inside.with_arguments(command)
                if command.unreadable and command.words and not command.words[0].marked and command is not written:
                    self.words(command.words, command, commands, frame._replace(directory=directory))
                    continue
            if command.unreadable:
                if not ("eval" in command.place.carriers and command.place.depth == excused + 1 > 0):
                    self._unreadable(command, commands, frame._replace(directory=directory))
                continue
            name = command.name
            if name in ("cd", "pushd", "popd"):
                to = [word for word in command.arguments if word.text == "-" or not word.text.startswith("-")]
                goes_back = name == "popd" or (to and to[0].text == "-")
                after = before if goes_back else self.variables.one_path(to[0], directory) if to else "~"
                directories[command.place.shells] = after, HOLE if name == "popd" else directory
                self.effects.append(Named([after]))
                continue
            if name == "find":
                finding, picked = command, None
            elif name == "eval":
                excused = command.place.depth if _is_shell_setup(command) else -1
            is_fed = finding is not None and name != "find" and _is_fed_by(command, finding)
            if finding and is_fed and picked is None:
                picked = files.found_by(finding.arguments)
            here = Frame(directory, frame.where, frame.depth, picked if is_fed else frame.found)
            read_command(self, command, commands, here)
            if functions.by_name and (function := functions.called_by(command)):
                self.budget.spend(50 + 20 * len(function.body))
                with function.called_with(
                    command.arguments, inputs_of(self, command, commands), self.variables, directory
                ):
                    ends = self._walk(function.body, commands, here, functions, function)
                if (end := ends.get(shells) or ends[()])[0] != directory:
                    directories[command.place.shells] = end
        return directories

    def _unreadable(self, command: Command, commands: list[Command], frame: Frame) -> None:
        """A program's name may come from a variable that is known, or have only its folder from one."""
        first = command.words[0] if command.words else None
        if first is not None and first.marked and first.text != "…":
            value = self.variables.text(first, frame.directory)
            if HOLE not in value.rpartition("/")[2] and value.strip():
                start = [Word(each) for each in (value.split() if HOLE not in value else [value.rpartition("/")[2]])]
                if command.place.carriers and len(command.words) == 1 and HOLE not in value:
                    return self.text(value, "bash", frame)
                return self.words(start + command.arguments, command, commands, frame)
            choices = self.variables.values(first, frame.directory)
            if self.rulebook.is_lenient and all(HOLE not in each and each.strip() for each in choices):
                for each in choices:
                    self.words([*map(Word, each.split()), *command.arguments], command, commands, frame)
                return None
            if self.rulebook.is_lenient and has_harmless_arguments(command) and not self.variables.sets(first):
                return None
        if self.rulebook.is_lenient and command.unreadable == INVALID and self.source is not None:
            self.budget.spend(len(self.source) // 2)
            if not names_harmful_program(self.source, self.rulebook):
                return None
        return self.effects.append(unreadable(first.text if first else "", command.unreadable))

    def words(self, words: list[Word], carrier: Command, commands: list[Command], frame: Frame) -> None:
        self.budget.spend(100 + 2 * len(words))
        if frame.depth > SCRIPT_DEPTH:
            raise Unreadable(TOO_DEEP)
        inputs = inputs_of(self, carrier, commands)
        script = Script(
            " X", [Simple([replace(word, scripts=()) for word in words], inputs, [], carrier.environment)], {}
        )
        self.commands(
            read_translated("", lambda text, budget: script, self.syntax_budget), frame._replace(depth=frame.depth + 1)
        )

    def is_of_interest(self, word: Word) -> bool:
        name = program_name(word.text)
        known = (
            OWN_READERS,
            self.known.rows,
            self.known.carriers,
            self.rulebook.own.rows,
            senders(),
            SCRIPTS,
            WRAPPERS,
        )
        return (
            "/" in word.text
            or " " in word.text
            or word.text.endswith(".py")
            or name.startswith(("py", "mkfs"))
            or any(name in each for each in known)
        )


def _bash(text: str | list[str], budget: StepBudget | None) -> list[Command]:
    """A hole in the text stays an expansion."""
    if isinstance(text, str):
        return read_translated(text, scan, budget)
    words = [Word(word.replace(HOLE, "…"), as_code(word) if HOLE in word else "") for word in text]
    return read_translated("", lambda *_: Script(" X", [Simple(words, [], [])], {}), budget)


def _is_fed_by(command: Command, find: Command) -> bool:
    if "find" in command.place.carriers:
        return True
    stages = dict(command.place.stages)
    is_later = any(stage < stages.get(pipeline, -1) for pipeline, stage in find.place.stages)
    return is_later and ("xargs" in [word.text for word in command.written[:3]] or command.name == "parallel")


def _is_shell_setup(command: Command) -> bool:
    words = command.arguments
    if len(words) != 1 or words[0].marked != UNKNOWN_TEXT or len(words[0].scripts) != 1:
        return False
    simples = words[0].scripts[0].simples
    printed = [word.text for word in simples[0].words] if len(simples) == 1 else []
    return bool(printed) and any(True for _ in _shell_setups().matching(program_name(printed[0]), Words(printed[1:])))


@cache
def _shell_setups() -> CommandRows:
    return CommandRows(CommandRow(match=match, harm="safe") for match in names().shell_setups)
