"""What a word stands for, where the command itself says: its variables, `mktemp`, the home and working directories."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, product

from stoplog.calls.destructive.effects import HOLE, ROOT, joined
from stoplog.calls.shell.syntax import EXPANDED, UNKNOWN_TEXT, Word

GUARDED = HOLE + "!"  # a value that is not known, and cannot be empty
OVERRIDE = GUARDED + "!"  # what would take the place of a default, if the caller set the variable

_POSITIONS = "123456789"
_MOST = 32  # values of one word
_LONGEST = 4_096
_EXPANSION = re.compile(rf"{EXPANDED}(?:\{{(\w+)\}}|(\w+)|…)")
_PARAMETER = re.compile(r"\$\{?(\w+)(?:(:?[-?=]|%/)([^${}`]*))?\}?")
_ENTERS = re.compile(r"\$\( ?cd [^&]{1,300}&& pwd(?: -P)? ?\)")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[.*?\]|\+)?=")
_KNOWN = {"HOME": "~", "USERPROFILE": "~", "TMPDIR": "/tmp", "TEMP": "/tmp", "TMP": "/tmp", "RUNNER_TEMP": "/tmp"}
_KNOWN |= {"RANDOM": "0", "CLAUDE_PROJECT_DIR": ROOT, "XDG_CONFIG_HOME": "~/.config", "CODEX_HOME": "~/.codex"}
_KNOWN |= {"XDG_STATE_HOME": "~/.local/state", "XDG_DATA_HOME": "~/.local/share"}
_FROM_START = "<start>"  # such a value is a path from where the call starts, whatever `cd` follows


class Variables:
    """A name keeps every value that it was given, since which branches ran is not known."""

    def __init__(self, follows_cd: bool) -> None:
        self._follows_cd = follows_cd  # in `$(cd FOLDER && pwd)`
        self._values: dict[str, list[str]] = {}
        self.made: list[str] = []  # by `mktemp`, outside the temporary directory

    def assign(self, word: Word, directory: str) -> None:
        if found := _ASSIGNMENT.match(word.text):
            values = [HOLE] if found[2] else self.values(word.after(found.end()), directory)
            self._add(found[1], [value or HOLE for value in values])

    def sets(self, word: Word) -> bool:
        """Whether the command itself gives a value to a variable in the word."""
        return any((found[1] or found[2]) in self._values for found in _EXPANSION.finditer(word.marked))

    @contextmanager
    def given(self, arguments: list[list[str]]) -> Iterator[None]:
        """While a function runs: the values of `$1` and those after it."""
        outer = {name: self._values.pop(name) for name in _POSITIONS if name in self._values}
        self._values.update(zip(_POSITIONS, arguments, strict=False))
        yield
        for name in _POSITIONS:
            self._values.pop(name, None)
        self._values |= outer

    def forget(self, name: str) -> None:
        self._add(name, [HOLE])

    def _add(self, name: str, values: list[str]) -> None:
        known = list(dict.fromkeys([*self._values.get(name, ()), *values]))
        self._values[name] = known if len(known) <= _MOST else [*known[: _MOST - 1], HOLE]

    def paths(self, word: Word, directory: str) -> list[str]:
        """Each path that the word may name, from where the call starts."""
        if not word.marked and not word.unquoted:
            return [joined(directory, word.text)] if word.text else []
        values = self.values(word, directory)
        return [
            f".{value.removeprefix(_FROM_START)}" if value.startswith(_FROM_START) else joined(directory, value)
            for value in values
        ]

    def one_path(self, word: Word, directory: str) -> str:
        paths = self.paths(word, directory)
        return paths[0] if len(paths) == 1 and HOLE not in paths[0] and not word.unquoted else HOLE

    def values(self, word: Word, directory: str) -> list[str]:
        values = self._expanded(word, directory) if word.marked else [word.text]
        while "{" in word.unquoted and len(values) <= _MOST and any(map(_BRACES.search, values)):
            values = [each for value in values for each in _brace_choices(value)]
        fitting = [value if len(value) <= _LONGEST else HOLE for value in values[:_MOST]]
        return fitting + [HOLE] * (len(values) > _MOST)

    def text(self, word: Word, directory: str) -> str:
        """Its one value, with `HOLE` for what is not known. It may be long, as a script is."""
        values = self._expanded(word, directory) if word.marked else [word.text]
        return values[0].replace(_FROM_START, ".") if len(values) == 1 else _EXPANSION.sub(HOLE, word.marked)

    def _expanded(self, word: Word, directory: str) -> list[str]:
        pieces: list[list[str]] = []
        done = 0
        for found in islice(_EXPANSION.finditer(word.marked), 200):
            name = found[1] or found[2]
            pieces += (
                [word.marked[done : found.start()]],
                self._named(name, directory) if name else self._other(word, found, directory),
            )
            done = found.end()
        pieces.append([_EXPANSION.sub(HOLE, word.marked[done:])])
        return ["".join(each) for each in islice(product(*pieces), _MOST + 1)]

    def _named(self, name: str, directory: str) -> list[str]:
        if name in self._values:
            return self._values[name]
        if name == "PWD":
            return [joined(_FROM_START, directory)]
        return [_KNOWN.get(name, HOLE)]

    def _other(self, word: Word, found: re.Match[str], directory: str) -> list[str]:
        """A substitution, or a variable with a default. Only where it is the word's only one is its text known."""
        if word.marked.count(UNKNOWN_TEXT) > 1:
            return [HOLE]
        source = word.text[found.start() : len(word.text) - (len(word.marked) - found.end())]
        if parameter := _PARAMETER.fullmatch(source):
            values = self._named(parameter[1], directory)
            if HOLE in values and (parameter[2] or "").endswith(("?", "-", "=")):
                default = [parameter[3]] * (parameter[2][-1] != "?" and bool(parameter[3]))
                return [(OVERRIDE if default else GUARDED) if value == HOLE else value for value in values] + default
            return values
        simples = word.scripts[0].simples if len(word.scripts) == 1 else ()
        words = simples[0].words if len(simples) == 1 else []
        if self._follows_cd and _ENTERS.fullmatch(source) and len(simples) == 2 and len(simples[0].words) > 1:
            return [joined(_FROM_START, path) for path in self.paths(simples[0].words[-1], directory)]
        match [each.text for each in words]:
            case ["mktemp", *_]:
                return self._temporary(words[1:], directory)
            case ["pwd", *_]:
                return self._named("PWD", directory)
            case ["git", "rev-parse", "--show-toplevel"]:
                return [ROOT]
            case ["date", *_]:
                return ["0"]
        return ["0"] if source == "$$" else [HOLE]

    def _temporary(self, words: list[Word], directory: str) -> list[str]:
        templates = [word for word in words if "XXX" in word.text]
        if not templates or any(word.text.startswith(("-t", "-dt", "--tmpdir", "-p")) for word in words):
            return ["/tmp/mktemp"]  # wherever it is, it is new and the session's own
        self.made += self.paths(templates[0], directory)
        return self.values(templates[0], directory)


def _brace_choices(text: str) -> list[str]:
    found = _BRACES.search(text)
    if found is None:
        return [text]
    return [text[: found.start()] + choice + text[found.end() :] for choice in found[1].split(",")[: _MOST + 1]]


def as_code(text: str) -> str:
    """For a shell to read, with each hole as an expansion."""
    return text.replace(OVERRIDE, HOLE).replace(GUARDED, HOLE).replace(HOLE, UNKNOWN_TEXT)
