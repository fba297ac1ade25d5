"""Follows a text through its groups, wrappers and nested scripts to every command that it would run."""

from collections.abc import Callable, Iterator
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from stoplog.calls.shell import limits
from stoplog.calls.shell.command import CHANGES_DIRECTORY, Command, Place
from stoplog.calls.shell.git import git_call
from stoplog.calls.shell.grammar import ParseStep, steps_of
from stoplog.calls.shell.limits import StepBudget, Unreadable
from stoplog.calls.shell.nested import CODE, PRINTERS, SCRIPTS, SHELLS, find_actions
from stoplog.calls.shell.scanner import lone_words, scan
from stoplog.calls.shell.syntax import EXPANDED, Script, Simple, Word
from stoplog.calls.shell.wrappers import unwrap

_TOP = Place()
_CARRIERS = frozenset({*SCRIPTS, "find"})


def read_commands(command: object, budget: StepBudget | None = None) -> list[Command]:
    """The simple commands of a text, or of a list of words, in the order of the text. It never raises."""
    reader = _BashReader(budget or StepBudget())
    try:
        if isinstance(command, str):
            _check_length(len(command))
            if words := lone_words(command):
                reader.split(words)
            else:
                reader.script(scan(command.replace(EXPANDED, ""), reader.budget), _TOP)
        elif isinstance(command, list) and all(isinstance(word, str) for word in command):
            _check_length(sum(map(len, command)) + len(command) - 1)
            reader.split([word.replace(EXPANDED, "") for word in command])
        elif command is not None:
            raise Unreadable("it is neither text nor a list of words")
    except Unreadable as unreadable:
        reader.give_up(str(unreadable), _TOP)
    return reader.commands


def read_translated(
    text: object, translate: Callable[[str, StepBudget], Script], budget: StepBudget | None = None
) -> list[Command]:
    """As `read_commands`, for another shell's text. `translate` gives the commands that would do the same in bash."""
    if not isinstance(text, str):
        return read_commands(text, budget)
    reader = _BashReader(budget or StepBudget())
    try:
        _check_length(len(text))
        if (script := translate(text, reader.budget)).outline or script.problem:
            reader.script(script, _TOP)
    except Unreadable as unreadable:
        reader.give_up(str(unreadable), _TOP)
    return reader.commands


def _check_length(characters: int) -> None:
    if characters > limits.CHARACTERS:
        raise Unreadable(limits.TOO_LONG)


class _PipedText(Struct, gc=False):
    """Text that goes down a pipeline: a heredoc, or what a command prints. The first shell after it runs it."""

    source: Word | Command
    is_taken: bool = False

    def take(self) -> str:
        self.is_taken = True
        source = self.source
        return source.code if isinstance(source, Word) else PRINTERS[source.name](source.arguments)


class _BashReader:
    __slots__ = ("assignments", "budget", "commands", "feeds", "follows_cd", "numbers")

    def __init__(self, budget: StepBudget) -> None:
        self.budget = budget
        self.commands: list[Command] = []
        self.follows_cd = False
        self.assignments: tuple[Word, ...] = ()
        self.numbers = count()  # for pipelines and functions
        self.feeds: dict[int, list[tuple[int, _PipedText]]] = {}  # by pipeline, each with its stage

    def give_up(self, cause: str, place: Place) -> None:
        self.commands.append(Command("", [], [], place, [], self.follows_cd, cause))

    def split(self, words: list[str]) -> None:
        """Reads one command that is already cut into words."""
        self.budget.spend(len(words) * limits.WORD)
        self._run(Simple(list(map(Word, words)), [], []), _TOP)

    def script(self, script: Script, place: Place) -> None:
        if place.depth > limits.SCRIPT_DEPTH:
            self.give_up(limits.TOO_DEEP, place)
        elif not script.problem and (steps := steps_of(script.outline)) is not None:
            self._walk(steps, script, place)
        else:
            self.give_up(script.problem or limits.INVALID, place)
            for simple in (*script.simples, *script.trailers.values()):  # bash runs the lines before an error
                self.simple(simple, place)

    def simple(self, simple: Simple, place: Place) -> None:
        if simple.redirections or simple.scripts:
            place = self._connected(simple, place)
        self._run(simple, place)

    def _walk(self, steps: tuple[ParseStep, ...], script: Script, place: Place) -> None:
        simples = iter(script.simples)
        outer: list[Place] = []
        for move, end in steps:
            if move == "run":
                self.simple(next(simples), place)
            elif move == "stage":
                place = _shifted(place, 1)
            elif move == "leave":
                if end in script.trailers:
                    self._run(script.trailers[end], place)
                place = outer.pop()
            else:
                outer.append(place)
                if move == "pipeline":
                    place = self._in_pipeline(place, 0)
                elif move == "background":
                    place = replace(place, in_background=True)
                elif move == "function":
                    function = next(simples).words[0].text, next(self.numbers)
                    place = replace(place, functions=(*place.functions, function), in_background=False)
                elif end in script.trailers:
                    place = self._connected(script.trailers[end], place)
                if move == "subshell":
                    place = replace(place, shells=(*place.shells, next(self.numbers)))

    def _in_pipeline(self, place: Place, stage: int) -> Place:
        return replace(place, stages=(*place.stages, (next(self.numbers), stage)))

    def _connected(self, simple: Simple, place: Place) -> Place:
        """The place of a command or group, in a pipeline of its own with its input and its `>(…)`, if it has any."""
        inputs = [
            each for each in simple.redirections if each.operator[0] == "<" and (each.is_text or each.target.scripts)
        ]
        if inputs:
            place = self._in_pipeline(place, 1)
            for redirection in inputs:
                if redirection.is_text:
                    self._offer(redirection.target, _shifted(place, -1))
        elif any(script.is_output for script, _ in _substitutions(simple)):
            place = self._in_pipeline(place, 0)
        return place

    def _run(self, simple: Simple, place: Place) -> None:
        command = Command("", simple.words, simple.redirections, place, simple.words, self.follows_cd)
        if simple.words:
            command.environment = simple.assignments
        elif simple.assignments:
            self.assignments += simple.assignments
        if simple.words or simple.redirections:
            command.assignments, self.assignments = self.assignments, ()
            self.commands.append(command)
        try:
            unwrap(command, self.budget)
            if command.name == "git":
                command.git = git_call(command.arguments)
        except Unreadable as unreadable:
            command.unreadable = str(unreadable)
        name = command.name
        if command.directories:
            command.place = replace(place, is_moved=True)
        if place.stages:
            self.budget.spend(len(place.stages))
            if name in PRINTERS:
                self._offer(command, place)
        if simple.scripts or simple.redirections:
            self._substitute(simple, command, place)
        if name in _CARRIERS:
            self._carry(command)
        elif name in CHANGES_DIRECTORY:
            self.follows_cd = True

    def _substitute(self, simple: Simple, command: Command, place: Place) -> None:
        runs_code = command.name in CODE
        code = (
            {id(each) for word in CODE[command.name](command.arguments) for each in word.scripts} if runs_code else ()
        )
        for script, is_input in _substitutions(simple):
            is_code = place.is_code or (runs_code and is_input) or id(script) in code
            shift = 1 if script.is_output else -1 if is_input else 0
            self.budget.spend(len(place.stages))
            shells = (*place.shells, next(self.numbers))
            self.script(script, replace(_shifted(place, shift), depth=place.depth + 1, is_code=is_code, shells=shells))

    def _carry(self, command: Command) -> None:
        name, outer = command.name, command.place
        shells = outer.shells if name == "eval" else (*outer.shells, next(self.numbers))
        place = replace(outer, depth=outer.depth + 1, carriers=(*outer.carriers, name), shells=shells)
        if name == "find":
            for words in find_actions(command.arguments, self.budget):
                letters = sum(len(word.text) for word in words if word.text.startswith(("-", "+")))  # each an option
                self.budget.spend(limits.COMMAND + (len(words) + letters) * limits.WORD)
                self.script(Script(" X", [Simple(words, [], [])], {}), place)
            return
        texts = SCRIPTS[name](command.arguments)
        if not texts and name in SHELLS:
            texts = self._taken(place)
        for text in texts:
            self.budget.spend(limits.COMMAND + len(text) // limits.CHARACTERS_PER_STEP)
            self.script(scan(text, self.budget), place)

    def _offer(self, source: Word | Command, place: Place) -> None:
        feed = _PipedText(source)
        self.budget.spend(len(place.stages))
        for pipeline, stage in place.stages:
            self.feeds.setdefault(pipeline, []).append((stage, feed))

    def _taken(self, place: Place) -> list[str]:
        """The text from the stages before this place that no shell has run yet."""
        texts = []
        for pipeline, stage in place.stages:
            offered = self.feeds.get(pipeline, ())
            self.budget.spend(len(offered))
            texts += [feed.take() for source, feed in offered if source < stage and not feed.is_taken]
        return texts


def _shifted(place: Place, by: int) -> Place:
    """A place some stages further along the innermost pipeline."""
    if not by:
        return place
    pipeline, stage = place.stages[-1]
    return replace(place, stages=(*place.stages[:-1], (pipeline, stage + by)))


def _substitutions(simple: Simple) -> Iterator[tuple[Script, bool]]:
    """Each one, and whether it supplies the command's input."""
    for script in simple.scripts:
        yield script, False
    for redirection in simple.redirections:
        for script in redirection.target.scripts:
            yield script, redirection.operator[0] == "<"
