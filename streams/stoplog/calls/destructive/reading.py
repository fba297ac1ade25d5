"""From a call's commands to their effects, through every carrier and language. No session or disk is consulted."""

import re
from collections.abc import Iterable
from functools import cache, partial
from itertools import islice, takewhile

from msgspec.structs import replace

from stoplog.calls.destructive import files
from stoplog.calls.destructive.carriers import read_carried
from stoplog.calls.destructive.effects import (
    HOLE,
    RUN_UNSEEN,
    Delete,
    Effect,
    Frame,
    Harm,
    Language,
    Make,
    Named,
    Restore,
    Run,
    Task,
    Write,
    joined,
    unreadable,
)
from stoplog.calls.destructive.git import (
    git_effects,
    in_unknown_repository,
    is_redirected,
    may_switch,
    on_unknown_branch,
)
from stoplog.calls.destructive.interpreters import NODES, read_code, read_interpreted
from stoplog.calls.destructive.leniency import has_harmless_arguments, names_harmful_program
from stoplog.calls.destructive.network import senders, sending_harms
from stoplog.calls.destructive.pipes import input_of, output_of, source_of
from stoplog.calls.destructive.printing import PRINTING, printing_harms
from stoplog.calls.destructive.reader import EffectReader, Rulebook, SharedBudgets
from stoplog.calls.destructive.rows import (
    CommandRow,
    CommandRows,
    Words,
    is_excepted,
    is_rehearsed,
    names,
    names_other_targets,
)
from stoplog.calls.destructive.task_calls import RUNNERS, tasks_started
from stoplog.calls.destructive.values import as_code
from stoplog.calls.shell.catastrophes import Cause, catastrophes
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.file_changes import PROGRAMS
from stoplog.calls.shell.interpreters import AWKS
from stoplog.calls.shell.limits import INVALID, SCRIPT_DEPTH, TOO_DEEP, TOO_INVOLVED, StepBudget, Unreadable
from stoplog.calls.shell.locations import is_sink
from stoplog.calls.shell.nested import SCRIPTS, SHELLS
from stoplog.calls.shell.options import asks_for_help
from stoplog.calls.shell.programs import program_name
from stoplog.calls.shell.reader import read_translated
from stoplog.calls.shell.scanner import scan
from stoplog.calls.shell.syntax import UNKNOWN_TEXT, Redirection, Script, Simple, Word
from stoplog.calls.shell.wrappers import WRAPPERS

_MOST_EFFECTS = 2_000
_CATASTROPHES: dict[Cause, tuple[str, str]] = {
    "device": ("ruin", "would write to a device, over whatever is on it."),
    "file system": ("ruin", "would make a file system, which erases what was there."),
    "fork bomb": ("ruin", "is a fork bomb."),
    "download": ("download", RUN_UNSEEN),
}
_GIT_ALIAS = re.compile(r"GIT_CONFIG_(?:KEY_\d+=|PARAMETERS=.*')alias\.")
_HARMLESS_DEVICES = ("/dev/tcp/", "/dev/udp/", "/dev/pts/", "/dev/tty", "/dev/console", "/dev/kmsg")
_TAKE_TEXT = frozenset({"echo", "printf", "seq", "expr", "sleep", "yes", "true", ":", "logger"})  # and no paths
_OWN = frozenset({*SHELLS, *NODES, *PROGRAMS, "git", "source", ".", "eval", "powershell", "pwsh", "cmd"})
_OWN |= {"cd", "pushd", "popd", "export", "local", "declare", "readonly", "typeset", "read", "unset"}
_OWN |= {"perl", "ruby", "php", *AWKS, *RUNNERS}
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
    reader.source = text if type(text) is str else None
    return reader.finished(partial(reader.commands, commands, Frame(directory)))


def is_powershell(commands: list[Command]) -> bool:
    return any(
        word.text.lower() in _CMDLETS
        for command in commands
        for word in command.words[: 3 if command.name == "." else 1]
    )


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
            from stoplog.calls.destructive.sql import sql_harms

            self.effects += sql_harms(text)
        elif language in ("python", "javascript"):
            read_code(self, text, language, frame)
        else:
            from stoplog.calls.windows import cmd, powershell

            self.commands(
                read_translated(text, (cmd if language == "cmd" else powershell).translate, self.syntax_budget), frame
            )

    def commands(self, commands: list[Command], frame: Frame) -> None:
        # By shell: where it is, and where it was before.
        directories: dict[tuple[int, ...], tuple[str, str]] = {(): (frame.directory, HOLE)}
        excused, finding = -1, None  # the depth of a shell set-up's `eval`; the latest `find`
        for command in commands:
            shells = command.place.shells
            while shells not in directories:
                shells = shells[:-1]
            directory, before = directories[shells]
            for assignment in command.assignments:
                self.variables.assign(assignment, directory)
            for _, word in command.directories:
                directory = self._one_path(word, directory)
            if command.unreadable:
                if not ("eval" in command.place.carriers and command.place.depth == excused + 1 > 0):
                    self._unreadable(command, commands, frame._replace(directory=directory))
                continue
            name = command.name
            if name in ("cd", "pushd", "popd"):
                to = [word for word in command.arguments if word.text == "-" or not word.text.startswith("-")]
                goes_back = name == "popd" or (to and to[0].text == "-")
                after = before if goes_back else self._one_path(to[0], directory) if to else "~"
                directories[command.place.shells] = after, HOLE if name == "popd" else directory
                self.effects.append(Named([after]))
                continue
            if name == "find":
                finding = command
            elif name == "eval":
                excused = command.place.depth if _is_shell_setup(command) else -1
            is_fed = finding is not None and name != "find" and _is_fed_by(command, finding)
            found = files.found_by(finding.arguments) if finding and is_fed else frame.found
            self._command(command, commands, Frame(directory, frame.where, frame.depth, found))
        if len(commands) > 1 or (commands and commands[0].name not in ("rm", "find")):
            self._catastrophes(commands)
            if any(each.name == "kill" for each in commands) and any(map(_looks_for_guard, commands)):
                self.effects.append(Harm("guard", "kill", "would end the guard's own processes. Ask your user."))

    def _one_path(self, word: Word, directory: str) -> str:
        paths = self.variables.paths(word, directory)
        return paths[0] if len(paths) == 1 and HOLE not in paths[0] and not word.unquoted else HOLE

    def _catastrophes(self, commands: list[Command]) -> None:
        for cause, command, targets in catastrophes(commands):
            is_target = any(each.target in targets for each in command.redirections)
            is_help = not is_target and cause != "fork bomb" and asks_for_help(command.arguments)
            is_harmless = is_help or (targets and targets[0].text.startswith(_HARMLESS_DEVICES))
            if cause in _CATASTROPHES and not is_harmless:
                harm, does = _CATASTROPHES[cause]
                if harm == "ruin" or not self._is_safe(
                    program_name(command.name), Words([w.text for w in command.arguments])
                ):
                    self.effects.append(Harm(harm, command.name or ">", does))  # type: ignore[arg-type]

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
            self.budget.spend(len(self.source) // 16)
            if not names_harmful_program(self.source, self.rulebook):
                return None
        return self.effects.append(unreadable(first.text if first else "", command.unreadable))

    def words(self, words: list[Word], carrier: Command, commands: list[Command], frame: Frame) -> None:
        self.budget.spend(100 + 2 * len(words))
        if frame.depth > SCRIPT_DEPTH:
            raise Unreadable(TOO_DEEP)
        given = input_of(self, carrier, commands)
        inputs = (
            []
            if given is None
            else [Redirection("<<<", Word(given.replace(HOLE, "$"), given if HOLE in given else ""))]
        )
        inputs += [each for each in carrier.redirections if each.operator == "<"]
        script = Script(
            " X", [Simple([replace(word, scripts=()) for word in words], inputs, [], carrier.environment)], {}
        )
        self.commands(
            read_translated("", lambda text, budget: script, self.syntax_budget), frame._replace(depth=frame.depth + 1)
        )

    def _command(self, command: Command, commands: list[Command], frame: Frame) -> None:
        program, start = command.program, len(self.effects)
        known, directory = self.known, frame.directory
        if command.written is not command.words and _has_unknown_option([w.text for w in _wrappers_of(command)]):
            self.effects.append(unreadable(command.written[0].text, "one of its options hides what it runs"))
        is_known = (
            program in _OWN or program in known.rows or program in known.carriers or program in self.rulebook.own.rows
        )
        if is_known or program.startswith("py"):
            self._program(program, command, commands, frame)
        self.may_have_switched = self.may_have_switched or may_switch(command)
        if program in senders() or (command.redirections and "/dev/tcp/" in command.redirections[-1].target.text):
            self.budget.spend(4 * len(commands))
            self.effects += sending_harms(command, commands, self.has_sourced)
        if program in PRINTING and frame.where == "here":
            self.effects += printing_harms(command, commands, self.has_sourced, self.budget)
        if command.words and "/" in command.words[0].text and frame.where == "here":
            first = tuple(word.text for word in command.words[1:2])
            paths = self.variables.paths(command.words[0], directory)
            self.effects += (Run(path, None, directory, first) for path in paths)
        writing = [each for each in command.redirections if each.writes and not is_sink(each.target)]
        text, is_download = output_of(self, command, commands) if writing else None, program in ("curl", "wget")
        for redirection in writing:
            self.budget.spend(20 + len(text or "") // 4 * (len(writing) > 1))  # each may be read as a script
            appends, paths = ">>" in redirection.operator, self.variables.paths(redirection.target, directory)
            self.effects += (Write(program or ">", path, frame.where, text, appends, is_download) for path in paths)
        if self.variables.made:
            self.effects[start:start], self.variables.made = map(Make, self.variables.made), []
        if frame.where == "here":
            named = [
                word.text
                for word in command.words[1:]
                if not word.marked
                and " " not in word.text
                and word.text[:1] != "-"
                and (program not in _TAKE_TEXT or "stoplog" in word.text)
            ]
            for word in command.words[1:]:
                if word.marked and "stoplog" in word.text.lower():
                    named += self.variables.values(word, directory)
                    if "STOPLOG_TOKEN" in word.text or "STOPLOG_APPROVER_KEY" in word.text:
                        self.effects.append(
                            Harm("guard", program, "would read the guard's own token or key. Ask your user.")
                        )
            named += (each.target.text for each in command.redirections if each.operator == "<")
            if named:
                self.effects.append(Named(named if directory == "." else [joined(directory, each) for each in named]))
        if len(self.effects) > _MOST_EFFECTS:
            raise Unreadable(TOO_INVOLVED)

    def _is_safe(self, program: str, words: Words, deletes: bool = False) -> bool:
        rows = [row for each in (self.rulebook.own, self.known) for row, _ in each.matching(program, words)]
        harmful = [row for row in rows if row.harm != "safe"]
        safe = (row for row in rows if row.harm == "safe")
        return any(not ((harmful or deletes) and names_other_targets(row, harmful, words)) for row in safe)

    def _program(self, program: str, command: Command, commands: list[Command], frame: Frame) -> None:
        effects, start, directory = self.effects, len(self.effects), frame.directory
        if command.git is None and program == "git":  # as `git.exe`
            return self.words([Word("git"), *command.arguments], command, commands, frame)
        arguments = [Word(command.git.subcommand), *command.git.arguments] if command.git else command.arguments
        texts = [self.variables.text(word, directory) if word.marked else word.text for word in arguments]
        words, own = Words(texts, abbreviates=program == "git"), self.rulebook.own
        if command.git:
            for word in command.git.before.values("-C", "--work-tree", "--git-dir"):
                directory = self._one_path(word, directory)
        has_rows = program in self.known.rows or program in own.rows
        if has_rows and not (command.git and words.is_rehearsal(program)):
            self.budget.spend(len(texts) * (4 + len(self.known.rows.get(program, ()))))
            settings = [word.text for word in (*command.environment, *_wrappers_of(command), *self.exported)]
            if command.place.stages and (source := source_of(self, command, commands)) and _says_yes(source):
                settings.append("<yes>")
            with_settings = (
                Words([*texts, "--", *settings] if "--" not in texts else texts + settings, program == "git")
                if settings
                else words
            )
            for row, length in (*own.matching(program, with_settings), *self.known.matching(program, with_settings)):
                if row.harm != "safe" and not is_rehearsed(row, program, words):
                    shown = " ".join([program, *(word.text for word in arguments[:length])])
                    does = (
                        f"is one of the policy's own commands. {row.reason}" if type(row) is CommandRow else row.reason
                    )
                    repository = directory if row.harm == "git" and frame.where == "here" else None
                    effects.append(Harm(row.harm, shown, does, repository, loses=getattr(row, "loses", None)))
            if command.git and any(_GIT_ALIAS.match(each) for each in settings):
                effects.append(unreadable("git", "its environment gives it an alias"))
            if command.git:
                resolved = [
                    Word(text) if HOLE not in text else word for text, word in zip(texts, arguments, strict=True)
                ]
                call = replace(command.git, arguments=resolved[1:])
                effects += git_effects(call, directory if frame.where == "here" else HOLE, self.rulebook.protected)
                if is_redirected(call, settings):
                    effects[start:] = map(in_unknown_repository, effects[start:])
                elif self.may_have_switched:
                    effects[start:] = map(on_unknown_branch, effects[start:])
            # Where one command's own words are not all that it goes by, only the whole call says what it does.
            stands_alone = not (command.redirections or command.place.stages or frame.found) and frame.where == "here"
            said = (frame.directory, *settings, *(word.text for word in command.written), *texts)
            effects[start:] = [
                replace(each, words=said) if type(each) is Harm and stands_alone else each for each in effects[start:]
            ]
        if program in RUNNERS and frame.where == "here":
            effects += tasks_started(program, list(map(Word, texts)), directory)
        if program in PROGRAMS:
            paths, given = (
                partial(self.variables.paths, directory=directory),
                partial(input_of, self, command, commands),
            )
            effects += islice(
                files.file_effects(files.RunningCommand(command, frame.where, paths, frame.found, given)),
                _MOST_EFFECTS + 1,
            )
        for steps, carrier in self.known.carriers.get(program, ()):
            if (ends := words.after(steps)) and not is_excepted(carrier, program, words):
                read_carried(self, carrier, words, min(ends), arguments, command, commands, frame)
        read_interpreted(self, program, command, commands, frame)
        if program in own.rows and self._is_safe(program, words, Delete in map(type, effects[start:])):
            effects[start:] = [each for each in (_exempted(effect) for effect in effects[start:]) if each is not None]
        return None

    def is_of_interest(self, word: Word) -> bool:
        name = program_name(word.text)
        known = (_OWN, self.known.rows, self.known.carriers, self.rulebook.own.rows, senders(), SCRIPTS, WRAPPERS)
        return (
            "/" in word.text
            or " " in word.text
            or name.startswith(("py", "mkfs"))
            or any(name in each for each in known)
        )


def _bash(text: str | list[str], budget: StepBudget | None) -> list[Command]:
    """A hole in the text stays an expansion."""
    if isinstance(text, str):
        return read_translated(text, scan, budget)
    words = [Word(word.replace(HOLE, "…"), as_code(word) if HOLE in word else "") for word in text]
    return read_translated("", lambda *_: Script(" X", [Simple(words, [], [])], {}), budget)


def _looks_for_guard(command: Command) -> bool:
    """Whether it prints the ids of the guard's processes."""
    finders = ("pgrep", "pidof", "grep", "lsof", "cat", "awk")
    return command.name in finders and any("stoplog" in word.text or ":8642" in word.text for word in command.arguments)


def _has_unknown_option(wrappers: list[str]) -> bool:
    """These take a value on macOS, which the shell reader takes for the program."""
    return ("xargs" in wrappers and wrappers[-1] in ("-J", "-R", "-S")) or ("env" in wrappers and wrappers[-1] == "-P")


def _says_yes(command: Command) -> bool:
    answers = [word.text.lower().removesuffix("\\n") for word in command.arguments]
    return command.name == "yes" or (command.name in ("echo", "printf") and answers[-1:] in (["yes"], ["y"]))


def _wrappers_of(command: Command) -> Iterable[Word]:
    """The words before its program, such as `xargs` or `env` and their own."""
    return takewhile(lambda word: [word] != command.words[:1], command.written)


def _exempted(effect: Effect) -> Effect | None:
    """Of a command that the policy calls safe. It is still held to `ruin` and `guard`."""
    if type(effect) is Harm:
        return effect if effect.harm in ("ruin", "guard") else None
    if type(effect) is Delete or type(effect) is Write:
        return replace(effect, is_exempt=True)
    return None if type(effect) in (Run, Task, Restore) else effect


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
