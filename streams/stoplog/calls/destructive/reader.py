"""What the readers of carriers, interpreters and pipes share while one call is read."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Container
from typing import NamedTuple

from stoplog.calls.destructive.effects import Effect, Frame, Harm, Language, Run
from stoplog.calls.destructive.rows import CommandRows, built_in
from stoplog.calls.destructive.values import Variables
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.limits import StepBudget
from stoplog.calls.shell.syntax import Word

_MOST, _LONGEST = 16, 300  # of the arguments and the settings that a script or a task is given


class Rulebook(NamedTuple):
    """What a policy says."""

    own: CommandRows
    protected: Container[str]  # branches
    is_lenient: bool = True  # what cannot be read passes, unless a word in it speaks of harm
    reads_names: bool = True  # of tools that are not known


class SharedBudgets(NamedTuple):
    """For all of a project's texts that one call runs."""

    syntax: StepBudget
    effects: StepBudget


class EffectReader(ABC):
    def __init__(self, rulebook: Rulebook, shared: SharedBudgets | None = None) -> None:
        self.rulebook, self.known = rulebook, built_in()
        self.variables = Variables(rulebook.is_lenient)
        self.budget = shared.effects if shared else StepBudget()
        self.syntax_budget = shared.syntax if shared else None  # with None, each text has its own
        self.effects: list[Effect] = []
        self.may_have_switched = False  # to another branch than the one that the call started on
        self.has_sourced = False  # a file of credentials
        self.exported: deque[Word] = deque(maxlen=16)  # rows see these as they see `NAME=value` before a command

    def sql_harms(self, text: str, dialect: str | None = None) -> list[Harm]:
        from stoplog.calls.destructive.sql import sql_harms

        if self.syntax_budget is not None:  # a project may have many short texts, each of which starts the parser
            self.budget.spend(400 * min(text.count(";") + 1, 40))
        return sql_harms(text, dialect, True, self.rulebook.is_lenient)

    def settings_of(self, command: Command, directory: str) -> tuple[str, ...]:
        """Each `NAME=value` that the call puts into the command's environment."""
        words = (*self.exported, *command.environment, *command.written[: len(command.written) - len(command.words)])
        return tuple(self.variables.text(word, directory)[:_LONGEST] for word in words[-_MOST:] if "=" in word.text)

    def run(self, path: Word, language: Language | None, arguments: list[Word], command: Command, frame: Frame) -> None:
        """For a file that the command runs."""
        if frame.where == "here":
            directory = frame.directory
            given = tuple(self.variables.text(word, directory)[:_LONGEST] for word in arguments[:_MOST])
            settings = self.settings_of(command, directory)
            self.effects += (
                Run(each, language, directory, given, None, settings) for each in self.variables.paths(path, directory)
            )

    @abstractmethod
    def text(self, text: str | list[str], language: Language, frame: Frame) -> None:
        """Reads a script that something runs."""

    @abstractmethod
    def words(self, words: list[Word], carrier: Command, commands: list[Command], frame: Frame) -> None:
        """Reads the words that a carrier runs, with the carrier's own input."""

    @abstractmethod
    def is_of_interest(self, word: Word) -> bool:
        """Whether a command that starts with this word could have any effect."""
