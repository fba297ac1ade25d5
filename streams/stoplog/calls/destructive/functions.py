"""The functions that a shell text defines. A body is read where it is called, with that call's arguments."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from stoplog.calls.destructive.effects import HOLE
from stoplog.calls.destructive.values import Variables
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.git import git_call
from stoplog.calls.shell.limits import Unreadable
from stoplog.calls.shell.syntax import UNKNOWN, Redirection, Word

_ALL_ARGUMENTS = ("$@", "${@}")
_POSITIONAL = re.compile(r"\$\{?[1-9@*]")
_MOST_RUNNING = 8


class Function:
    def __init__(self, directory: str) -> None:
        self.body: list[Command] = []
        self.directory = directory  # in which it was defined
        self.was_called = False
        self.arguments: list[Word] | None = None  # while it runs
        self._inputs: list[Redirection] = []

    @contextmanager
    def called_with(
        self, words: list[Word], inputs: list[Redirection], variables: Variables, directory: str
    ) -> Iterator[None]:
        self._inputs = inputs
        self.was_called, self.arguments = True, [_resolved(word, variables, directory) for word in words]
        values = [variables.values(word, directory) for word in words[:32]]
        if any(command.name == "shift" for command in self.body):  # perhaps in a loop
            values = [[each for later in values[at:] for each in later][:32] for at in range(len(values[:9]))]
        with variables.given(values[:9]):
            yield
        self.arguments = None

    def with_arguments(self, command: Command) -> Command:
        """A command of its body, with the call's arguments in place of `"$@"`, and with its input."""
        assert self.arguments is not None
        if command.name == "shift":
            count = command.arguments[0].text if command.arguments else "1"
            self.arguments = self.arguments[int(count) :] if count in tuple("123456789") else [UNKNOWN]
        if self._inputs and not (command.unreadable or command.place.has_input):
            command = replace(command, redirections=[*self._inputs, *command.redirections])
        if not any(word.marked and word.text in _ALL_ARGUMENTS for word in command.words):
            return command
        words = [
            each
            for word in command.words
            for each in (self.arguments if word.marked and word.text in _ALL_ARGUMENTS else [word])
        ][:1_000]
        written = [*command.written[: len(command.written) - len(command.words)], *words]
        command = replace(command, words=words, written=written, changes=None)
        if command.name == "git":
            with suppress(Unreadable):
                return replace(command, git=git_call(words[1:]), unreadable="")
        return command if words else replace(command, unreadable="")


def _resolved(word: Word, variables: Variables, directory: str) -> Word:
    if not word.marked or not _POSITIONAL.search(word.text):
        return word
    text = variables.text(word, directory)
    return UNKNOWN if HOLE in text else Word(text)


class Functions:
    def __init__(self) -> None:
        self.by_name: dict[str, Function] = {}
        self._defined: dict[int, Function] = {}

    def define(self, command: Command, directory: str) -> list[Word]:
        """Takes a command of a body. It returns those of its assignments that may stand before the definition."""
        name, number = command.place.functions[0]
        if number not in self._defined:
            self.by_name[name] = self._defined[number] = Function(directory)
        body = self._defined[number].body
        body.append(command)
        return [word for word in command.assignments if not _POSITIONAL.search(word.text)] if len(body) == 1 else []

    def called_by(self, command: Command) -> Function | None:
        """A trap runs at the end, when every variable has its value."""
        function = self.by_name.get(command.words[0].text) if command.words else None
        if function is None or function.arguments is not None or "trap" in command.place.carriers:
            return None
        return function if sum(each.arguments is not None for each in self.by_name.values()) < _MOST_RUNNING else None

    def never_called(self) -> Iterator[Function]:
        """Callers come after what they call, so they are given first."""
        return (each for each in reversed(self._defined.values()) if not each.was_called)
