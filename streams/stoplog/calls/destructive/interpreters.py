"""Shells and interpreters: the code in their words, on their input, or in a file."""

import re
from base64 import b64decode
from contextlib import suppress
from itertools import islice
from typing import Literal

from stoplog.calls.destructive.effects import (
    HOLE,
    RUN_UNSEEN,
    Delete,
    Frame,
    Harm,
    Language,
    Make,
    Write,
    joined,
    unreadable,
)
from stoplog.calls.destructive.pipes import input_of, run_input, source_of
from stoplog.calls.destructive.places import is_credential
from stoplog.calls.destructive.reader import EffectReader
from stoplog.calls.destructive.scripts import is_certain
from stoplog.calls.destructive.values import as_code
from stoplog.calls.shell.command import Command
from stoplog.calls.shell.interpreters import AWKS
from stoplog.calls.shell.limits import Unreadable
from stoplog.calls.shell.nested import SHELLS
from stoplog.calls.shell.options import Syntax
from stoplog.calls.shell.programs import program_name, syntax_of
from stoplog.calls.shell.syntax import UNKNOWN, UNKNOWN_TEXT, Word
from stoplog.text.paths import folded, is_inside

_PYTHON = re.compile(r"(?:python|pypy)[0-9.]*|py")
NODES = frozenset({"node", "nodejs", "bun", "deno", "tsx", "ts-node"})
_OTHER_SHELLS = re.compile(r"""(?:\b(?:system|exec|shell_exec|passthru)\s*\(?\s*(["'])|(`))(.*?)(?:\1|\2)""", re.DOTALL)
_AWK_SYSTEM = re.compile(r"""\bsystem\s*\(\s*(?:"((?:[^"\\]|\\.)*+)"\s*\))?""")
# Programs that run the first file with one of these endings.
_RUNS_FILES: dict[str, tuple[str, ...]] = {"php": (".php",), "perl": (".pl",), "go": (".go",)}
_RUNS_FILES |= {"ruby": (".rb",), "rails": (".rb",), "elixir": (".exs",), "mix": (".exs",)}
_RUNS_FILES |= {"mongosh": (".js",), "mongo": (".js",), "ansible-playbook": (".yml", ".yaml")}
_SHORTHAND = re.compile(r"^(npm|pnpm|yarn|bun):")
_ONLY_CHECKS = ("--check", "-C", "--syntax-check", "--list-tasks", "--list-hosts", "--list-tags")
_OTHER_TREES = re.compile(r"""\b(?:rm_rf|rm_r|rmtree|remove_tree|remove_dir)\s*\(?\s*(["'])(.*?)\1""")


def read_interpreted(
    reader: EffectReader, program: str, command: Command, commands: list[Command], frame: Frame
) -> None:
    words, directory = command.arguments, frame.directory
    language: Language
    if program in SHELLS or program in ("source", "."):
        language, given = "bash", syntax_of("sh").parse(words)
        if program != command.name:  # as `bash.exe`
            return reader.words([Word(program), *words], command, commands, frame)
        if given.has("-c", "+c", "-n", "--version", "--help"):
            return None
        inline, operands = [], [] if given.has("-s") else given.operands
    elif _PYTHON.fullmatch(program):
        language, given = "python", syntax_of("python").parse(words)
        inline, operands = given.values("-c"), given.operands
        for module in given.values("-m"):
            if reader.is_of_interest(module):
                return reader.words([module, *operands], command, commands, frame)
            if "." in module.text:  # of the project, perhaps
                reader.run(Word(module.text.replace(".", "/") + ".py"), "other", operands, command, frame)
            return None
    elif program in NODES:
        language, given = "javascript", syntax_of("node").parse([Word("-p") if w.text == "-pe" else w for w in words])
        inline, operands = given.values("-e", "--eval", "-p", "--print"), given.operands
        if operands and operands[0].text in ("eval", "run"):
            inline, operands = operands[1:2] * (operands[0].text == "eval"), operands[1:]
    elif program in ("powershell", "pwsh", "cmd"):
        language = "cmd" if program == "cmd" else "powershell"
        inline, operands = _windows_code(words, program == "cmd")
    else:
        return _other(reader, program, command, frame)
    if inline:
        text = " ".join(reader.variables.text(word, directory) for word in inline)
        if text.strip(HOLE + "! ") or not text:
            return reader.text(
                text if language in ("python", "javascript") else text.replace(HOLE, UNKNOWN_TEXT), language, frame
            )
        fetches = any(
            simple.words and simple.words[0].text in ("curl", "wget")
            for w in inline
            for s in w.scripts
            for simple in s.simples
        )
        return reader.effects.append(
            Harm("download", program, RUN_UNSEEN)
            if fetches
            else unreadable(program, "its code comes from a variable or substitution")
        )
    if operands and operands[0].text not in ("-", "/dev/stdin"):
        reader.run(operands[0], language, operands[1:], command, frame)
        if frame.where == "here" and program in ("source", "."):
            reader.has_sourced |= any(map(is_credential, reader.variables.paths(operands[0], directory)))
        if language != "bash" and program_name(operands[0].text) != program and _has_rows(reader, operands[0]):
            reader.words([Word(program_name(operands[0].text)), *operands[1:]], command, commands, frame)
    elif (text_given := input_of(reader, command, commands)) is not None:
        if language != "bash":  # the shell reader has followed bash's own input
            reader.text(text_given, language, frame)
    elif not run_input(reader, command, commands, language, frame) and command.place.has_input:
        source = source_of(reader, command, commands)
        if source is not None and source.name in ("curl", "wget"):
            reader.effects.append(Harm("download", source.name, RUN_UNSEEN))
        else:
            reader.effects.append(unreadable(program, "it runs what another program prints"))
    return None


def _has_rows(reader: EffectReader, word: Word) -> bool:
    name = program_name(word.text)
    return name in reader.known.rows or name in reader.rulebook.own.rows


def _other(reader: EffectReader, program: str, command: Command, frame: Frame) -> None:
    words = command.arguments
    if endings := _RUNS_FILES.get(program):
        for at in islice(
            (at for at, word in enumerate(words) if word.text.endswith(endings) and words[at - 1].text != "-i"), 1
        ):
            is_rehearsal = program == "ansible-playbook" and any(word.text in _ONLY_CHECKS for word in words)
            if not is_rehearsal and (program not in ("go", "mix", "rails") or words[0].text in ("run", "runner", "r")):
                reader.run(words[at], "other", words[at + 1 :], command, frame)
    if program in ("export", "local", "declare", "readonly", "typeset"):
        for word in words:
            reader.variables.assign(word, frame.directory)
        reader.exported += words if program == "export" else ()
    elif program in ("read", "unset"):
        for word in words:
            reader.variables.forget(word.text)
    elif program == "concurrently":
        for word in [word for word in words if " " in word.text or ":" in word.text][:8]:
            _lenient(reader, _SHORTHAND.sub(r"\1 run ", reader.variables.text(word, frame.directory)), frame)
    elif program in AWKS:
        for found in (each for word in words[:16] for each in islice(_AWK_SYSTEM.finditer(word.text[:4_096]), 8)):
            if found[1] is None or "\\" in found[1].replace('\\"', ""):
                reader.effects.append(unreadable(program, "it runs a command that it computes"))
            else:
                reader.text(found[1].replace('\\"', '"'), "bash", frame)
    elif program in ("perl", "ruby", "php"):  # no parser: only the plainest calls are seen
        for code in Syntax("-e -E -r").parse(words).values("-e", "-E", "-r"):
            if code.marked == UNKNOWN_TEXT:
                reader.effects.append(unreadable(program, "its code comes from a variable or substitution"))
            for found in islice(_OTHER_SHELLS.finditer(code.text[:4_096]), 8):
                _lenient(reader, found[3], frame)
            for found in _OTHER_TREES.finditer(code.text[:4_096]):
                reader.effects.append(Delete(program, joined(frame.directory, found[2]), found[2], "tree", frame.where))


def read_code(
    reader: EffectReader, text: str, language: Literal["python", "javascript"], frame: Frame, is_mongo: bool = False
) -> None:
    from stoplog.calls.destructive.code import calls_in

    try:
        calls = calls_in(text, language, is_mongo)
    except Unreadable as cause:
        return reader.effects.append(unreadable(language, str(cause)))
    made = [folded(call.target) for call in calls if call.does == "make" and isinstance(call.target, str)]
    for does, name, target in calls:
        if does == "shell":
            _lenient(reader, target, frame)
        elif does in ("drop", "empty"):
            lost = "remove it with all its documents" if does == "drop" else "change every document"
            reader.effects.append(Harm("data", name, f"would {lost}. Take a backup first, or give it a filter."))
        elif isinstance(target, str):
            path = joined(frame.directory, target)
            if does == "write":
                reader.effects.append(Write(name, path, frame.where, appends=True))
            elif does == "make":
                reader.effects += [Make(path)] * (frame.where == "here")
            elif folded(target) in (".", "..", "/", "~") or not any(is_inside(each, folded(target)) for each in made):
                reader.effects.append(Delete(name, path, target, "tree" if does == "tree" else "file", frame.where))
    return None


def _lenient(reader: EffectReader, command: str | list[str], frame: Frame) -> None:
    """A command that code runs. What the code computes passes, so what is not known is dropped."""
    start = len(reader.effects)
    reader.text(command if isinstance(command, list) else as_code(command), "bash", frame)
    reader.effects[start:] = filter(is_certain, reader.effects[start:])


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
