"""Programs that run what they are given: a command, a script, or text for a database."""

import re
import shlex
from itertools import islice, takewhile

from msgspec.structs import replace

from stoplog.calls.destructive.effects import HOLE, Frame, Run, joined, unreadable
from stoplog.calls.destructive.interpreters import read_code
from stoplog.calls.destructive.pipes import input_of, run_input
from stoplog.calls.destructive.reader import EffectReader
from stoplog.calls.destructive.rows import Carrier, Words
from stoplog.calls.destructive.values import as_code
from stoplog.calls.shell.command import Command, Place
from stoplog.calls.shell.limits import TOO_INVOLVED, Unreadable
from stoplog.calls.shell.options import Syntax
from stoplog.calls.shell.scanner import lone_words
from stoplog.calls.shell.syntax import UNKNOWN, Word
from stoplog.text.names import Patterns

_MOST_STARTS = 6  # places in a carrier's words at which its command may start
_WORDS_BEFORE = 200  # that may stand before it
_STATEMENT_OPTIONS = ("-c", "--command", "-e", "--execute", "--eval", "-Q", "--query")
_SHELL_ESCAPE = re.compile(r"(?m)^[ \t]*+(?:\\!|\.shell |\.system )(.+)")
_SQL_FILE = re.compile(r"(?:^|[=\s])([^\s=]+\.sql)\b")


def read_carried(
    reader: EffectReader,
    carrier: Carrier,
    words: Words,
    end: int,
    arguments: list[Word],
    command: Command,
    commands: list[Command],
    frame: Frame,
) -> None:
    if carrier.runs in ("sql", "mongo", "redis"):
        return None if words.is_rehearsal(command.name) else _database(reader, carrier, words, command, commands, frame)
    if command.name == "bun" and words.all[:1] in (["-e"], ["--eval"], ["-p"], ["--print"]):  # the rest is the code's
        return None
    if carrier.where != "here":
        if any(word.text in ("psql", "mysql", "mariadb") for word in arguments):  # its input is a file of this machine
            run_input(reader, command, commands, "sql", frame)
        frame = Frame("~" if carrier.runs == "script" else HOLE, carrier.where, frame.depth)
    for script in (value for option in carrier.options for value in words.values(option)):
        reader.text(as_code(script), "bash", frame)
    rest = arguments[words.operands[end - 1][0] + 1 if end else 0 :]
    starts: list[list[Word]] = []
    if carrier.values is not None:
        syntax = Syntax(carrier.values, in_order=True)
        rest = syntax.parse(rest).operands
        for _ in range(carrier.skips):
            rest = syntax.parse(rest[1:]).operands
        starts = [rest]
    else:
        after = Words([word.text for word in rest[:_WORDS_BEFORE]])
        # Past `--` the command starts for sure. Otherwise it may start at any word that can follow the skipped ones.
        ends = sorted(after.after([Patterns(["*"])] * (carrier.skips + 1)))
        if len(rest) > _WORDS_BEFORE and ends[-1:] in ([], [len(after.operands)]):
            raise Unreadable(TOO_INVOLVED)
        past = after.operands[carrier.skips + 1][0] if len(after.operands) > carrier.skips + 1 else None
        places = [after.all.index("--") + 1] if "--" in after.all[:past] else []
        places += [after.operands[index - 1][0] for index in ends]
        starts = [rest[place:] for place in dict.fromkeys(places) if rest[place:]]
        starts = [each for each in starts if reader.is_of_interest(each[0]) or (each is starts[-1] and each[0].marked)]
    if command.name == "parallel" and not any(starts) and not words.is_rehearsal("") and not words.has("--version"):
        starts = [rest if ":::" in words.all else [Word(":::"), UNKNOWN]]  # its input is the commands
    for start in starts[-_MOST_STARTS:]:
        if command.name == "parallel":
            start = _parallel(start)
        if carrier.runs == "script" and start:
            _script(reader, start, command, commands, frame)
        elif start:
            reader.words(start, command, commands, frame)
        elif carrier.runs == "script" and (given := input_of(reader, command, commands)):
            reader.text(as_code(given), "bash", frame)
    return None


def _script(reader: EffectReader, words: list[Word], carrier: Command, commands: list[Command], frame: Frame) -> None:
    text = " ".join(reader.variables.text(word, frame.directory) for word in words)
    if input_of(reader, carrier, commands) is not None and (plain := lone_words(text)):
        reader.words(list(map(Word, plain)), carrier, commands, frame)
    else:
        reader.text(as_code(text), "bash", frame)


def _database(
    reader: EffectReader, carrier: Carrier, words: Words, command: Command, commands: list[Command], frame: Frame
) -> None:
    given, file = input_of(reader, command, commands), None
    if carrier.runs == "redis":
        for line in islice((given or "").splitlines(), 200):
            reader.words([Word(command.name), *map(Word, line.split())], Command("", [], [], Place(), []), [], frame)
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
    statements = [each for option in _STATEMENT_OPTIONS for each in words.values(option)] + [given or ""]
    if any(HOLE in each and not each.strip(HOLE + "!; \n") for each in statements):
        reader.effects.append(unreadable(command.name, "what it runs comes from a variable or substitution"))
    for text in filter(None, (*texts, given)):
        for escaped in _SHELL_ESCAPE.findall(text)[:8]:
            reader.text(as_code(escaped), "bash", frame)
        reader.budget.spend(len(text) // 2)
        if carrier.runs == "sql":
            harms = reader.sql_harms(text, carrier.dialect) if len(text.split(None, 1)) > 1 else []
            reader.effects += (replace(harm, unless_scratch=file) for harm in harms)
        elif "(" in text:
            read_code(reader, text, "javascript", frame, is_mongo=True)
    scripts = [path for text in (*words.all, given or "") for path in _SQL_FILE.findall(text[:1_024])]
    start = len(reader.effects)
    reader.effects += (Run(joined(frame.directory, path), "sql", frame.directory) for path in scripts[:8])
    run_input(reader, command, commands, "sql", frame)
    reader.effects[start:] = [replace(each, database=file) for each in reader.effects[start:] if type(each) is Run]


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
