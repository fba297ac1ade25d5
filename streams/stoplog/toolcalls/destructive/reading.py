"""From a call's commands to their effects, through every carrier and language. No session or disk is consulted."""

import re
import shlex
from base64 import b64decode
from collections.abc import Container
from contextlib import suppress
from functools import cache, partial
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from msgspec.structs import replace

from stoplog.text.names import Patterns
from stoplog.text.paths import folded, is_inside
from stoplog.toolcalls.destructive import files
from stoplog.toolcalls.destructive.effects import (
    HOLE,
    Delete,
    Effect,
    Harm,
    Language,
    Make,
    Named,
    Restore,
    Run,
    Where,
    Write,
    joined,
    unreadable,
)
from stoplog.toolcalls.destructive.git import git_effects
from stoplog.toolcalls.destructive.network import senders, sending_harms
from stoplog.toolcalls.destructive.rows import Carrier, Row, Rows, Words, built_in, names, program_name
from stoplog.toolcalls.destructive.values import GUARDED, Variables
from stoplog.toolcalls.shell.catastrophes import Cause, catastrophes
from stoplog.toolcalls.shell.command import Command, Place
from stoplog.toolcalls.shell.limits import SCRIPT_DEPTH, TOO_DEEP, TOO_INVOLVED, Budget, Unreadable
from stoplog.toolcalls.shell.locations import is_sink
from stoplog.toolcalls.shell.nested import PRINTERS, SCRIPTS, SHELLS
from stoplog.toolcalls.shell.options import Syntax
from stoplog.toolcalls.shell.reader import read_translated
from stoplog.toolcalls.shell.scanner import lone_words, scan
from stoplog.toolcalls.shell.syntax import UNKNOWN, UNKNOWN_TEXT, Redirection, Script, Simple, Word
from stoplog.toolcalls.shell.wrappers import WRAPPERS

_MOST_EFFECTS = 2_000
_MOST_STARTS = 6  # places in a carrier's words at which its command may start
_CATASTROPHES: dict[Cause, tuple[str, str]] = {
    "device": ("ruin", "would write to a device, over whatever is on it."),
    "file system": ("ruin", "would make a file system, which erases what was there."),
    "fork bomb": ("ruin", "is a fork bomb."),
    "download": ("download", "fetches code that would be run unseen. Save it to a file, and read it first."),
}
_HARMLESS_DEVICES = ("/dev/tcp/", "/dev/udp/", "/dev/pts/", "/dev/tty", "/dev/console", "/dev/kmsg")
_PYTHON = re.compile(r"(?:python|pypy)[0-9.]*|py")
_PYTHON_SYNTAX = Syntax("-W -X -m -c", final="-m -c", in_order=True)
_NODE_SYNTAX = Syntax("-r --require --import -e --eval -p --print", in_order=True)
_SHELL_SYNTAX = Syntax("-o -O +o +O --rcfile --init-file", signs="-+", in_order=True)
_NODES = frozenset({"node", "nodejs", "bun", "deno", "tsx", "ts-node"})
_OWN = frozenset({*SHELLS, *_NODES, *files.PROGRAMS, "git", "source", ".", "eval", "powershell", "pwsh", "cmd", "uv"})
_OWN |= {
    "cd",
    "pushd",
    "popd",
    "export",
    "local",
    "declare",
    "readonly",
    "typeset",
    "read",
    "unset",
    "perl",
    "ruby",
    "php",
}
_SQL_FILE = re.compile(r"(?:^|[=\s])([^\s=]+\.sql)\b")
_OTHER_SHELLS = re.compile(r"""(?:\b(?:system|exec|shell_exec|passthru)\s*\(?\s*(["'])|(`))(.*?)(?:\1|\2)""", re.DOTALL)
_OTHER_TREES = re.compile(r"""\b(?:rm_rf|rm_r|rmtree|remove_tree|remove_dir)\s*\(?\s*(["'])(.*?)\1""")


class Rulebook(NamedTuple):
    """What a policy says."""

    own: Rows
    protected: Container[str]  # branches


class _Frame(NamedTuple):
    """Where a text runs."""

    directory: str = "."
    where: Where = "here"
    depth: int = 0
    finding: files.Finding | None = None


def effects_of(commands: list[Command], rulebook: Rulebook, directory: str = ".") -> list[Effect]:
    reader = _Reader(rulebook)
    return reader.finished(partial(reader.commands, commands, _Frame(directory)))


def effects_of_text(text: str, language: Language, rulebook: Rulebook) -> list[Effect]:
    """For a script, from whichever directory it will be run in."""
    reader = _Reader(rulebook)
    return reader.finished(partial(reader.text, text, language, _Frame()))


class _Reader:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook, self._known = rulebook, built_in()
        self._variables, self._budget = Variables(), Budget()
        self._effects: list[Effect] = []

    def finished(self, read: "partial[None]") -> list[Effect]:
        try:
            read()
        except Unreadable as cause:
            self._effects.append(unreadable("", str(cause)))
        return self._effects

    def text(self, text: str | list[str], language: Language, frame: _Frame) -> None:
        self._budget.spend(200 + len(text) // 2)
        if frame.depth > SCRIPT_DEPTH:
            raise Unreadable(TOO_DEEP)
        frame = frame._replace(depth=frame.depth + 1)
        if isinstance(text, list) or language == "bash":
            self.commands(_bash(text), frame)
        elif language == "sql":
            from stoplog.toolcalls.destructive.sql import sql_harms

            self._effects += sql_harms(text)
        elif language in ("python", "javascript"):
            self._code(text, language, frame)
        else:
            from stoplog.toolcalls.windows import cmd, powershell

            self.commands(read_translated(text, (cmd if language == "cmd" else powershell).translate), frame)

    def commands(self, commands: list[Command], frame: _Frame) -> None:
        directories = {(): (frame.directory, HOLE)}  # by shell: where it is, and where it was before
        excused, finding = -1, None  # the depth of a shell set-up's `eval`; the latest `find`
        for command in commands:
            shells = command.place.shells
            while shells not in directories:
                shells = shells[:-1]
            directory, before = directories[shells]
            for assignment in command.assignments:
                self._variables.assign(assignment, directory)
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
                self._effects.append(Named([after]))
                continue
            if name == "find":
                finding = command
            elif name == "eval":
                excused = command.place.depth if _is_shell_setup(command) else -1
            is_fed = finding is not None and name != "find" and _is_fed_by(command, finding)
            found = files.finding_of(finding.arguments) if finding and is_fed else frame.finding
            self._command(command, commands, _Frame(directory, frame.where, frame.depth, found))
        if len(commands) > 1 or (commands and commands[0].name not in ("rm", "find")):
            self._catastrophes(commands)

    def _one_path(self, word: Word, directory: str) -> str:
        paths = self._variables.paths(word, directory)
        return paths[0] if len(paths) == 1 and HOLE not in paths[0] and not word.unquoted else HOLE

    def _catastrophes(self, commands: list[Command]) -> None:
        for cause, command, targets in catastrophes(commands):
            is_harmless = (targets and targets[0].text.startswith(_HARMLESS_DEVICES)) or any(
                w.text == "--help" for w in command.words
            )
            if cause in _CATASTROPHES and not is_harmless:
                harm, does = _CATASTROPHES[cause]
                if harm == "ruin" or not self._is_safe(
                    program_name(command.name), Words([w.text for w in command.arguments])
                ):
                    self._effects.append(Harm(harm, command.name or ">", does))  # type: ignore[arg-type]

    def _unreadable(self, command: Command, commands: list[Command], frame: _Frame) -> None:
        """A program's name may come from a variable that is known, or have only its folder from one."""
        first = command.words[0] if command.words else None
        if first is not None and first.marked and first.text != "…":
            value = self._variables.text(first, frame.directory)
            if HOLE not in value.rpartition("/")[2] and value.strip():
                start = [Word(each) for each in (value.split() if HOLE not in value else [value.rpartition("/")[2]])]
                if command.place.carriers and len(command.words) == 1 and HOLE not in value:
                    return self.text(value, "bash", frame)
                return self._words(start + command.arguments, command, commands, frame)
        return self._effects.append(unreadable(first.text if first else "", command.unreadable))

    def _words(self, words: list[Word], carrier: Command, commands: list[Command], frame: _Frame) -> None:
        """Words that a carrier runs, with the carrier's own input."""
        self._budget.spend(100 + 2 * len(words))
        if frame.depth > SCRIPT_DEPTH:
            raise Unreadable(TOO_DEEP)
        given = self._input(carrier, commands)
        inputs = (
            []
            if given is None
            else [Redirection("<<<", Word(given.replace(HOLE, "$"), given if HOLE in given else ""))]
        )
        inputs += [each for each in carrier.redirections if each.operator == "<"]
        script = Script(
            " X", [Simple([replace(word, scripts=()) for word in words], inputs, [], carrier.environment)], {}
        )
        self.commands(read_translated("", lambda text, budget: script), frame._replace(depth=frame.depth + 1))

    def _command(self, command: Command, commands: list[Command], frame: _Frame) -> None:
        program, start = command.name, len(self._effects)
        if not program.isalnum():
            program = program_name(program) if program not in ("", ".") else program
        known, directory = self._known, frame.directory
        is_known = (
            program in _OWN or program in known.rows or program in known.carriers or program in self._rulebook.own.rows
        )
        if is_known or program.startswith("py"):
            self._program(program, command, commands, frame)
        if program in senders() or (command.redirections and "/dev/tcp/" in command.redirections[-1].target.text):
            self._budget.spend(4 * len(commands))
            self._effects += sending_harms(command, commands)
        if command.words and "/" in command.words[0].text and frame.where == "here":
            self._effects += (Run(path, None, directory) for path in self._variables.paths(command.words[0], directory))
        for redirection in command.redirections:
            if redirection.writes and not is_sink(redirection.target):
                text = self._output(command, commands)
                for path in self._variables.paths(redirection.target, directory):
                    is_download = program in ("curl", "wget")
                    self._effects.append(
                        Write(program or ">", path, frame.where, text, ">>" in redirection.operator, is_download)
                    )
        if self._variables.made:
            self._effects[start:start], self._variables.made = map(Make, self._variables.made), []
        if frame.where == "here":
            named = [
                word.text
                for word in command.words[1:]
                if not word.marked and " " not in word.text and word.text[:1] != "-"
            ]
            for word in command.words[1:]:
                if word.marked and "stoplog" in word.text.lower():
                    named += self._variables.values(word, directory)
                    if "STOPLOG_TOKEN" in word.text or "STOPLOG_APPROVER_KEY" in word.text:
                        self._effects.append(
                            Harm("guard", program, "would read the guard's own token or key. Ask your user.")
                        )
            named += (each.target.text for each in command.redirections if each.operator == "<")
            if named:
                self._effects.append(Named(named if directory == "." else [joined(directory, each) for each in named]))
        if len(self._effects) > _MOST_EFFECTS:
            raise Unreadable(TOO_INVOLVED)

    def _is_safe(self, program: str, words: Words) -> bool:
        return any(row.harm == "safe" for row, _ in self._rulebook.own.matching(program, words))

    def _program(self, program: str, command: Command, commands: list[Command], frame: _Frame) -> None:
        effects, start, directory = self._effects, len(self._effects), frame.directory
        if command.git is None and program == "git":  # as `git.exe`
            return self._words([Word("git"), *command.arguments], command, commands, frame)
        arguments = [Word(command.git.subcommand), *command.git.arguments] if command.git else command.arguments
        texts = [self._variables.text(word, directory) if word.marked else word.text for word in arguments]
        words, own = Words(texts, abbreviates=program == "git"), self._rulebook.own
        if command.git:
            for word in command.git.before.values("-C", "--work-tree", "--git-dir"):
                directory = self._one_path(word, directory)
        has_rows = program in self._known.rows or program in own.rows
        if has_rows and not words.is_rehearsal():
            self._budget.spend(len(texts) * (1 + len(self._known.rows.get(program, ())) // 4))
            settings = [word.text for word in (*command.environment, *command.written[: -len(command.words)])]
            with_settings = (
                Words([*texts, "--", *settings] if "--" not in texts else texts + settings, program == "git")
                if settings
                else words
            )
            for row, length in (*own.matching(program, with_settings), *self._known.matching(program, with_settings)):
                if row.harm != "safe":
                    shown = " ".join([program, *(word.text for word in arguments[:length])])
                    does = f"is one of the policy's own commands. {row.reason}" if type(row) is Row else row.reason
                    effects.append(
                        Harm(row.harm, shown, does, directory if row.harm == "git" and frame.where == "here" else None)
                    )
            if command.git:
                resolved = [
                    Word(text) if HOLE not in text else word for text, word in zip(texts, arguments, strict=True)
                ]
                effects += git_effects(
                    texts[0], resolved[1:], directory if frame.where == "here" else HOLE, self._rulebook.protected
                )
        if program in files.PROGRAMS:
            paths, given = partial(self._variables.paths, directory=directory), partial(self._input, command, commands)
            effects += islice(
                files.PROGRAMS[program](files.Scene(command, program, frame.where, paths, frame.finding, given)),
                _MOST_EFFECTS + 1,
            )
        for steps, carrier in self._known.carriers.get(program, ()):
            if ends := words.after(steps):
                self._carried(carrier, words, min(ends), arguments, command, commands, frame)
        self._interpreted(program, command, commands, frame)
        if program in own.rows and self._is_safe(program, words):
            effects[start:] = [each for each in (_exempted(effect) for effect in effects[start:]) if each is not None]
        return None

    def _carried(
        self,
        carrier: Carrier,
        words: Words,
        end: int,
        arguments: list[Word],
        command: Command,
        commands: list[Command],
        frame: _Frame,
    ) -> None:
        if carrier.runs in ("sql", "mongo", "redis"):
            return self._database(carrier, words, command, commands, frame)
        if carrier.where != "here":
            frame = _Frame("~" if carrier.runs == "script" else HOLE, carrier.where, frame.depth)
        for script in (value for option in carrier.options for value in words.values(option)):
            self.text(_as_code(script), "bash", frame)
        rest = arguments[words.operands[end - 1][0] + 1 if end else 0 :]
        starts: list[list[Word]] = []
        if carrier.values is not None:
            syntax = Syntax(carrier.values, in_order=True)
            rest = syntax.parse(rest).operands
            for _ in range(carrier.skips):
                rest = syntax.parse(rest[1:]).operands
            starts = [rest]
        else:
            after = Words([word.text for word in rest])
            # Past `--` the command starts for sure. Otherwise it may start at any word that can follow the skipped ones.
            steps = [Patterns(["*"])] * (carrier.skips + 1)
            places = (
                [after.all.index("--") + 1]
                if "--"
                in after.all[
                    : after.operands[carrier.skips + 1][0] if len(after.operands) > carrier.skips + 1 else None
                ]
                else []
            )
            places += [after.operands[index - 1][0] for index in sorted(after.after(list(steps)))]
            starts = [rest[place:] for place in dict.fromkeys(places) if rest[place:]]
            starts = [
                each for each in starts if self._is_of_interest(each[0]) or (each is starts[-1] and each[0].marked)
            ]
        for start in starts[-_MOST_STARTS:]:
            if command.name == "parallel":
                start = _parallel(start)
            if carrier.runs == "script" and start:
                self._script(start, command, commands, frame)
            elif start:
                self._words(start, command, commands, frame)
            elif carrier.runs == "script" and (given := self._input(command, commands)):
                self.text(_as_code(given), "bash", frame)
        return None

    def _script(self, words: list[Word], carrier: Command, commands: list[Command], frame: _Frame) -> None:
        text = " ".join(self._variables.text(word, frame.directory) for word in words)
        if self._input(carrier, commands) is not None and (plain := lone_words(text)):
            self._words(list(map(Word, plain)), carrier, commands, frame)
        else:
            self.text(_as_code(text), "bash", frame)

    def _is_of_interest(self, word: Word) -> bool:
        name = program_name(word.text)
        known = (_OWN, self._known.rows, self._known.carriers, self._rulebook.own.rows, senders(), SCRIPTS, WRAPPERS)
        return (
            "/" in word.text
            or " " in word.text
            or name.startswith(("py", "mkfs"))
            or any(name in each for each in known)
        )

    def _database(
        self, carrier: Carrier, words: Words, command: Command, commands: list[Command], frame: _Frame
    ) -> None:
        given, file = self._input(command, commands), None
        if carrier.runs == "redis":
            for line in islice((given or "").splitlines(), 200):
                self._words([Word(command.name), *map(Word, line.split())], Command("", [], [], Place(), []), [], frame)
            return
        if carrier.opens_file:
            operands = [words.all[place] for place, _, may_be_value in words.operands if " " not in words.all[place]]
            if not operands or operands[0] in ("", ":memory:") or "mode=memory" in operands[0]:
                return
            file = joined(frame.directory, operands[0]) if frame.where == "here" else None
        texts = [
            word.partition("=")[2] if word.startswith("--") else word[2:] if word.startswith("-") else word
            for word in words.all
        ]
        for text in filter(None, (*texts, given)):
            self._budget.spend(len(text) // 2)
            if carrier.runs == "sql":
                from stoplog.toolcalls.destructive.sql import sql_harms

                harms = sql_harms(text, carrier.dialect) if len(text.split(None, 1)) > 1 else []
                self._effects += (replace(harm, unless_scratch=file) for harm in harms)
            elif "(" in text:
                self._code(text, "javascript", frame, is_mongo=True)
        scripts = [path for text in (*words.all, given or "") for path in _SQL_FILE.findall(text[:1_024])]
        self._effects += (Run(joined(frame.directory, path), "sql", frame.directory) for path in scripts[:8])
        self._run_input(command, commands, "sql", frame)

    def _interpreted(self, program: str, command: Command, commands: list[Command], frame: _Frame) -> None:
        words, directory = command.arguments, frame.directory
        language: Language
        if program in SHELLS or program in ("source", "."):
            language, given = "bash", _SHELL_SYNTAX.parse(words)
            if program != command.name:  # as `bash.exe`
                return self._words([Word(program), *words], command, commands, frame)
            if given.has("-c", "+c", "-n", "--version", "--help"):
                return None
            inline, operands = [], [] if given.has("-s") else given.operands
        elif _PYTHON.fullmatch(program):
            language, given = "python", _PYTHON_SYNTAX.parse(words)
            inline, operands = given.values("-c"), given.operands
            for module in given.values("-m"):
                return (
                    self._words([module, *operands], command, commands, frame) if self._is_of_interest(module) else None
                )
        elif program in _NODES:
            language, given = "javascript", _NODE_SYNTAX.parse(words)
            inline, operands = given.values("-e", "--eval", "-p", "--print"), given.operands
            if operands and operands[0].text in ("eval", "run"):
                inline, operands = operands[1:2] * (operands[0].text == "eval"), operands[1:]
        elif program in ("powershell", "pwsh", "cmd"):
            language = "cmd" if program == "cmd" else "powershell"
            inline, operands = _windows_code(words, program == "cmd")
        else:
            return self._other(program, command, frame)
        if inline:
            text = " ".join(self._variables.text(word, directory) for word in inline)
            if text.strip(HOLE + "! ") or not text:
                return self.text(
                    text if language in ("python", "javascript") else text.replace(HOLE, UNKNOWN_TEXT), language, frame
                )
            fetches = any(
                simple.words and simple.words[0].text in ("curl", "wget")
                for w in inline
                for s in w.scripts
                for simple in s.simples
            )
            return self._effects.append(
                Harm("download", program, _CATASTROPHES["download"][1])
                if fetches
                else unreadable(program, "its code comes from a variable or substitution")
            )
        if operands and operands[0].text not in ("-", "/dev/stdin"):
            if frame.where == "here":
                self._effects += (
                    Run(path, language, directory) for path in self._variables.paths(operands[0], directory)
                )
            if language != "bash" and program_name(operands[0].text) != program and self._is_known(operands[0]):
                self._words([Word(program_name(operands[0].text)), *operands[1:]], command, commands, frame)
        elif (text_given := self._input(command, commands)) is not None:
            if language != "bash":  # the shell reader has followed bash's own input
                self.text(text_given, language, frame)
        elif not self._run_input(command, commands, language, frame) and command.place.has_input:
            self._effects.append(unreadable(program, "it runs what another program prints"))
        return None

    def _is_known(self, word: Word) -> bool:
        name = program_name(word.text)
        return name in self._known.rows or name in self._rulebook.own.rows

    def _other(self, program: str, command: Command, frame: _Frame) -> None:
        words = command.arguments
        if program in ("export", "local", "declare", "readonly", "typeset"):
            for word in words:
                self._variables.assign(word, frame.directory)
        elif program in ("read", "unset"):
            for word in words:
                self._variables.forget(word.text)
        elif program == "uv" and [word.text for word in words[:1]] == ["venv"] and frame.where == "here":
            given = Syntax("-p --python").parse(words[1:]).operands or [Word(".venv")]
            self._effects += map(Make, self._variables.paths(given[0], frame.directory))
        elif program in ("perl", "ruby", "php"):  # no parser: only the plainest calls are seen
            for code in Syntax("-e -E -r").parse(words).values("-e", "-E", "-r"):
                for found in islice(_OTHER_SHELLS.finditer(code.text[:4_096]), 8):
                    self._lenient(found[3], frame)
                for found in _OTHER_TREES.finditer(code.text[:4_096]):
                    self._effects.append(
                        Delete(program, joined(frame.directory, found[2]), found[2], "tree", frame.where)
                    )

    def _code(
        self, text: str, language: Literal["python", "javascript"], frame: _Frame, is_mongo: bool = False
    ) -> None:
        from stoplog.toolcalls.destructive.code import calls_in

        try:
            calls = calls_in(text, language, is_mongo)
        except Unreadable as cause:
            return self._effects.append(unreadable(language, str(cause)))
        made = [folded(call.target) for call in calls if call.does == "make" and isinstance(call.target, str)]
        for does, name, target in calls:
            if does == "shell":
                self._lenient(target, frame)
            elif does in ("drop", "empty"):
                lost = "remove it with all its documents" if does == "drop" else "change every document"
                self._effects.append(Harm("data", name, f"would {lost}. Take a backup first, or give it a filter."))
            elif isinstance(target, str):
                path = joined(frame.directory, target)
                if does == "write":
                    self._effects.append(Write(name, path, frame.where, appends=True))
                elif does == "make":
                    self._effects += [Make(path)] * (frame.where == "here")
                elif folded(target) in (".", "..", "/", "~") or not any(
                    is_inside(each, folded(target)) for each in made
                ):
                    self._effects.append(Delete(name, path, target, "tree" if does == "tree" else "file", frame.where))
        return None

    def _lenient(self, command: str | list[str], frame: _Frame) -> None:
        """A command that code runs. What the code computes passes, so what is not known is dropped."""
        start = len(self._effects)
        self.text(command if isinstance(command, list) else _as_code(command), "bash", frame)
        self._effects[start:] = [
            each
            for each in self._effects[start:]
            if not (type(each) is Harm and each.harm == "unreadable")
            and not (type(each) is Delete and HOLE in each.path)
        ]

    def _input(self, command: Command, commands: list[Command]) -> str | None:
        """The text on its input, where the command line has it."""
        for redirection in reversed(command.redirections):
            if redirection.is_text:
                return self._variables.text(redirection.target, ".")
        source = self._source(command, commands)
        return None if source is None else self._output(source, commands)

    def _output(self, command: Command, commands: list[Command]) -> str | None:
        if command.name in PRINTERS:
            words = [Word(self._variables.text(word, ".")) for word in command.arguments]
            return PRINTERS[command.name](words)
        is_passed_on = command.name == "tee" or (command.name in ("cat", "") and len(command.words) < 2)
        return self._input(command, commands) if is_passed_on and len(command.place.stages) < 8 else None

    def _source(self, command: Command, commands: list[Command]) -> Command | None:
        """The command in the stage before."""
        if not command.place.stages:
            return None
        self._budget.spend(len(commands) + 100)
        pipeline, stage = command.place.stages[-1]
        return next((other for other in commands if (pipeline, stage - 1) in other.place.stages), None)

    def _run_input(self, command: Command, commands: list[Command], language: Language, frame: _Frame) -> bool:
        """For `< FILE` and `cat FILE |`. It says whether the input is such a file."""
        source = self._source(command, commands)
        words = [each.target for each in command.redirections if each.operator == "<" and each.names_file]
        words += source.arguments if source and source.name == "cat" else ()
        for word in words:
            self._effects += (
                Run(path, language, frame.directory) for path in self._variables.paths(word, frame.directory)
            )
        return bool(words)


def _bash(text: str | list[str]) -> list[Command]:
    """A hole in the text stays an expansion."""
    if isinstance(text, str):
        return read_translated(text, scan)
    words = [Word(word.replace(HOLE, "…"), _as_code(word) if HOLE in word else "") for word in text]
    return read_translated("", lambda _, budget: Script(" X", [Simple(words, [], [])], {}))


def _as_code(text: str) -> str:
    return text.replace(GUARDED, HOLE).replace(HOLE, UNKNOWN_TEXT)


def _exempted(effect: Effect) -> Effect | None:
    """Of a command that the policy calls safe. It is still held to `ruin` and `guard`."""
    if type(effect) is Harm:
        return effect if effect.harm in ("ruin", "guard") else None
    if type(effect) is Delete or type(effect) is Write:
        return replace(effect, is_exempt=True)
    return None if type(effect) in (Run, Restore) else effect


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
def _shell_setups() -> Rows:
    return Rows(Row(match=match, harm="safe") for match in names().shell_setups)


def _parallel(words: list[Word]) -> list[Word]:
    """Its command, with something unknown for what it is given."""
    command = list(takewhile(lambda word: not word.text.startswith(":::"), words))
    given = words[len(command) + 1 :]
    if not command:
        return [each for word in given for each in (word, Word(";"))]
    values = (
        given
        if given
        and len(given) <= 16
        and all(word.text[:3] != ":::" for word in given)
        and words[len(command)].text == ":::"
        else [UNKNOWN]
    )
    filled = [
        [word.replacing("{}", value) for word in command] if any("{}" in w.text for w in command) else [*command, value]
        for value in values
    ]
    quoted = [
        [Word(shlex.quote(w.text)) if " " in w.text and len(command) > 1 and not w.marked else w for w in each]
        for each in filled
    ]
    return [word for each in quoted for word in (*each, Word(";"))]


def _windows_code(words: list[Word], is_cmd: bool) -> tuple[list[Word], list[Word]]:
    """The code, or else the script's file, in the words of `powershell` or `cmd`."""
    at = 0
    while at < len(words):
        option, rest = words[at].text.lower().replace("//", "/"), words[at + 1 :]
        if is_cmd and option in ("/c", "/k"):
            return [
                w if " " not in w.text or len(rest) == 1 else Word(f'"{w.text}"', w.marked and f'"{w.marked}"')
                for w in rest
            ], []
        if not is_cmd:
            name = option[1:].lstrip("-")
            if not option.startswith("-"):
                return ([], words[at:]) if option.endswith(".ps1") else (words[at:], [])
            if name and "command".startswith(name):
                return ([], []) if [word.text for word in rest] == ["-"] else (rest, [])
            if name and "file".startswith(name):
                return [], rest
            if name == "ec" or (name and "encodedcommand".startswith(name)):
                with suppress(ValueError, IndexError):
                    return [Word(b64decode(rest[0].text).decode("utf-16-le").replace(HOLE, ""))], []
                return [UNKNOWN], []
            at += name.startswith(("ex", "ep", "w", "v", "o", "inp", "conf"))  # these take a value
        at += 1
    return [], []
