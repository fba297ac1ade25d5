"""What is known about programs, as data: the files in `programs/`, and a policy's own `commands`."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Annotated, Any, Literal

import msgspec
import yaml
from msgspec import Meta, Struct, field

from stoplog.calls.destructive.effects import Class, Loss, Machine
from stoplog.calls.shell.programs import program_name
from stoplog.text.names import Patterns

_ANY_WORDS = "..."
_BUNDLE = re.compile(r"-[A-Za-z]{2,4}")
_OFF = ("false", "none", "0")
_DRY_RUNS = ("--dry-run", "-dry-run", "--dryrun", "--dry_run", "--what-if", "--whatif", "-whatif")

Match = Annotated[str, Meta(pattern=r"^\s*[^\s-]", extra={"expected": "a program, and the words that follow it"})]


class CommandRow(Struct, kw_only=True):
    """A command and its class."""

    match: Annotated[Match, Meta(description="A program, and the words that must follow it, with options skipped.")]
    harm: Class | Literal["safe"] = field(name="class")
    needs: list[str] = field(default_factory=list, name="with")  # options or words, all of which must be there
    unless: list[str] = []  # options or words, any of which makes it pass
    but_not: list[Match] = field(default_factory=list, name="except")  # narrower commands that pass
    reason: str = ""
    dry_run: bool | list[str] = False  # whether `--dry-run` only rehearses it, or under which of its programs


class _RowWithExamples(CommandRow, kw_only=True, forbid_unknown_fields=True):
    loses: Loss | None = None  # where a save point of the repository covers it
    is_task: bool = False  # a project's script, which may not know `--help`
    stops: list[str]
    passes: list[str]


class Carrier(Struct, kw_only=True, forbid_unknown_fields=True):
    """A program that runs something that it is given."""

    match: Match
    # A command in its remaining words, those words joined as a script, or text for a database.
    runs: Literal["command", "script", "sql", "mongo", "redis"]
    skips: int = 0  # operands before the command, such as a host
    options: list[str] = []  # whose value is a script, in place of the remaining words
    values: str | None = None  # every option that takes a value; left out, any may
    where: Machine = "here"
    dialect: str | None = None  # of its SQL, as sqlglot names it
    but_not: list[Match] = field(default_factory=list, name="except")  # subcommands that carry nothing
    opens_file: bool = False  # its first operand is the database, and with none that is in memory
    stops: list[str]
    passes: list[str]


class ProgramFamily(Struct, forbid_unknown_fields=True):
    commands: list[_RowWithExamples] = []
    carriers: list[Carrier] = []


class Names(Struct, forbid_unknown_fields=True):
    """The lists in `names.yaml`, which says what each is."""

    disposable: list[str]
    guard_files: list[str]
    guard_secrets: list[str]
    startup_files: list[str]
    credential_files: list[str]
    not_secret: list[str]
    senders: list[str]
    key_options: list[str]
    shell_setups: list[str]
    never_open: list[str]
    pattern_first: list[str]
    only_read: list[str]
    waiting: list[str]
    token_printers: list[str]
    harmful_words: list[str]
    tool_verbs: dict[Class, list[str]]
    slight_things: list[str]
    agents_own_tools: list[str]


def _loaded(*path: str) -> Any:
    return yaml.load(files(__package__).joinpath(*path).read_bytes(), yaml.CSafeLoader)


@cache
def names() -> Names:
    return msgspec.convert(_loaded("names.yaml"), Names)


@cache
def families() -> dict[str, ProgramFamily]:
    found = sorted(
        each.name for each in files(__package__).joinpath("programs").iterdir() if each.name.endswith(".yaml")
    )
    return {name: msgspec.convert(_loaded("programs", name), ProgramFamily) for name in found}


class Words:
    """A command's words after its program. Any option may take a value, so the word after it may be one."""

    def __init__(self, words: list[str], abbreviates: bool = False) -> None:
        self.all, self._abbreviates = words, abbreviates
        self._end = words.index("--") if "--" in words else len(words)
        self.operands: list[
            tuple[int, str, bool]
        ] = []  # the place, the word in lower case, and whether it may be a value
        self._options: list[str] = []
        may_be_value = False
        for place, word in enumerate(words):
            if place <= self._end and word.startswith("-") and word != "-":
                may_be_value = "=" not in word and word != "--"
                self._options += [word] * (word != "--")
            else:
                self.operands.append((place, word.lower(), may_be_value))
                may_be_value = False

    def after(self, steps: list[Patterns | None]) -> set[int]:
        """Where in `operands` each way of matching these steps ends. None stands for any words."""
        reached, operands = {0}, self.operands
        for step in steps:
            starts, reached = reached, set()
            if step is None:
                reached = set(range(min(starts), len(operands) + 1))
                continue
            scanned = -1
            for start in sorted(starts):
                for index in range(max(start, scanned + 1), len(operands)):
                    scanned = index
                    if operands[index][1] in step:
                        reached.add(index + 1)
                    if not operands[index][2]:
                        break
            if not reached:
                break
        return reached

    def has(self, choices: str) -> bool:
        """Any of `a|b`: an option, an option with `=` and a pattern of its value, or a pattern of any word."""
        return any(map(self._has, choices.split("|")))

    def _has(self, wanted: str) -> bool:
        if not wanted.startswith("-"):
            pattern = _pattern(wanted)
            return any(word.lower() in pattern for word in self.all)
        name, equals, value = wanted.partition("=")
        if equals:
            pattern = _pattern(value)
            return any(each.lower() in pattern for each in self.values(name))
        for word in self._options:
            given, _, setting = word.partition("=")
            is_short = len(name) == 2 and name[1] in given[1:] and _BUNDLE.fullmatch(given)
            is_start = self._abbreviates and len(given) > 3 and given.startswith("--") and name.startswith(given)
            if (given == name or is_short or is_start) and setting.lower() not in _OFF:
                return True
        return False

    def values(self, name: str) -> Iterator[str]:
        for word, following in zip(self.all[: self._end], [*self.all[1:], ""], strict=False):
            if word == name:
                yield following
            elif word.startswith(name + "=") or (len(name) == 2 and word.startswith(name)):
                yield word[len(name) :].removeprefix("=")

    def is_rehearsal(self, program: str) -> bool:
        return self.asks_for_help(program) or self.is_dry_run()

    def is_dry_run(self) -> bool:
        if not any(word.lstrip("-")[:1] in "dw" for word in self._options):
            return False
        return any(self._has(name) and not any(v.lower() in _OFF for v in self.values(name)) for name in _DRY_RUNS)

    def asks_for_help(self, program: str) -> bool:
        is_last = program in ("aws", "gcloud") and self.all[-1:] == ["help"] and not self.operands[-1][2]
        return is_last or self.all[:1] == ["help"] or self.has("--help|-help")


@lru_cache(maxsize=4_096)
def _pattern(written: str) -> Patterns:
    return Patterns([written.lower()])


@lru_cache(maxsize=4_096)
def _steps(match: str) -> tuple[list[str], list[Patterns | None]]:
    programs, *words = match.lower().split()
    wanted = (None if word == _ANY_WORDS else Patterns(word.split("|")) for word in words if not word.startswith("-"))
    return [program_name(program) for program in programs.split("|")], list(wanted)


def is_excepted(entry: CommandRow | Carrier, program: str, words: Words) -> bool:
    return any(program in programs and words.after(steps) for programs, steps in map(_steps, entry.but_not))


def is_rehearsed(row: CommandRow, program: str, words: Words) -> bool:
    if words.asks_for_help(program) and not getattr(row, "is_task", False):
        return True
    return (row.dry_run is True or program in (row.dry_run or ())) and words.is_dry_run()


def names_other_targets(safe: CommandRow, harmful: list[CommandRow], words: Words) -> bool:
    """A safe row that goes on past the harmful command's own words names its targets, and covers no others."""
    steps = _steps(safe.match)[1]
    own_words = max((len(_steps(row.match)[1]) for row in harmful), default=0)
    if len(steps) <= own_words or steps[-1] is None:
        return False
    needed = Patterns(each.rpartition("=")[2].lower() for need in safe.needs for each in need.split("|"))
    return not all(word in needed or any(word in step for step in steps if step) for _, word, _ in words.operands)


class CommandRows:
    """Rows and carriers by their programs."""

    def __init__(self, rows: Iterable[CommandRow], carriers: Iterable[Carrier] = ()) -> None:
        # With each row, the words of which one must stand in the command, where its first step has no `*`.
        self.rows: dict[str, list[tuple[list[Patterns | None], CommandRow, frozenset[str]]]] = {}
        self.carriers: dict[str, list[tuple[list[Patterns | None], Carrier]]] = {}
        for row in rows:
            programs, steps = _steps(row.match)
            first = next((word for word in row.match.lower().split()[1:] if word != _ANY_WORDS and word[0] != "-"), "*")
            for program in programs:
                self.rows.setdefault(program, []).append(
                    (steps, row, frozenset(() if "*" in first else first.split("|")))
                )
        for carrier in carriers:
            programs, steps = _steps(carrier.match)
            for program in programs:
                self.carriers.setdefault(program, []).append((steps, carrier))

    def matching(self, program: str, words: Words) -> Iterator[tuple[CommandRow, int]]:
        """Each with the number of words that name the command."""
        operands = {word for _, word, _ in words.operands}
        for steps, row, firsts in self.rows.get(program, ()):
            if firsts and firsts.isdisjoint(operands):
                continue
            if ends := words.after(steps):
                options = [word for word in row.match.split() if word.startswith("-")]
                has_words = all(map(words.has, row.needs + options)) and not any(map(words.has, row.unless))
                if has_words and not is_excepted(row, program, words):
                    yield row, words.operands[min(ends) - 1][0] + 1 if min(ends) else 0


@cache
def built_in() -> CommandRows:
    known = families().values()
    return CommandRows((row for each in known for row in each.commands), (c for each in known for c in each.carriers))
