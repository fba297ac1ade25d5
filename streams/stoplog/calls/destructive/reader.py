"""What the readers of carriers, interpreters and pipes share while one call is read."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Container
from typing import NamedTuple

from stoplog.calls.destructive.effects import Effect, Frame, Language
from stoplog.calls.destructive.rows import CommandRows, built_in
from stoplog.calls.destructive.values import Variables
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.limits import StepBudget
from stoplog.calls.shell.syntax import Word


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
        self.variables = Variables()
        self.syntax_budget, self.budget = shared or (None, StepBudget())  # with None, each text has its own
        self.effects: list[Effect] = []
        self.may_have_switched = False  # to another branch than the one that the call started on
        self.has_sourced = False  # a file of credentials
        self.exported: deque[Word] = deque(maxlen=16)  # rows see these as they see `NAME=value` before a command

    @abstractmethod
    def text(self, text: str | list[str], language: Language, frame: Frame) -> None:
        """Reads a script that something runs."""

    @abstractmethod
    def words(self, words: list[Word], carrier: Command, commands: list[Command], frame: Frame) -> None:
        """Reads the words that a carrier runs, with the carrier's own input."""

    @abstractmethod
    def is_of_interest(self, word: Word) -> bool:
        """Whether a command that starts with this word could have any effect."""
