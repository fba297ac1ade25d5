"""Options and operands, as getopt reads them."""

import re
from collections.abc import Sequence

from msgspec import Struct

from stoplog.calls.shell.syntax import Word


class Option(Struct, frozen=True, gc=False):
    name: str  # with its dashes; each letter of a bundle is an option of its own
    value: Word | None = None


class Arguments(Struct, frozen=True, gc=False):
    options: list[Option]
    operands: list[Word]

    @property
    def names(self) -> set[str]:
        return {option.name for option in self.options}

    def has(self, *names: str) -> bool:
        for option in self.options:  # noqa: SIM110 - a generator costs more than these few comparisons
            if option.name in names:
                return True
        return False

    def has_prefix_of(self, name: str) -> bool:
        """Whether a long option is given, in full or abbreviated."""
        return any(len(option.name) > 2 and name.startswith(option.name) for option in self.options)

    def values(self, *names: str) -> list[Word]:
        return [option.value for option in self.options if option.name in names and option.value is not None]


class Syntax:
    """How one program reads its words. Option names are written with spaces between them: `Syntax("-u --user")`.

    `values` take the rest of their bundle, the text after `=`, or else the next word. Any other long option has a
    value only after `=`, and one of `attached` only in the rest of its bundle. Options end at `--`, after one of
    `final`, and with `in_order` at the first operand. Words that start with `skipped` are dropped until then.
    """

    __slots__ = ("_attached", "_final", "_in_order", "_signs", "_skipped", "_values")

    def __init__(
        self,
        values: str = "",
        *,
        attached: str = "",
        final: str = "",
        in_order: bool = False,
        skipped: str = "",
        signs: str = "-",
    ) -> None:
        self._values = frozenset(values.split())
        self._attached = frozenset(attached.split())
        self._final = frozenset(final.split())
        self._in_order = in_order
        self._skipped = re.compile(skipped) if skipped else None
        self._signs = signs

    def parse(self, words: Sequence[Word]) -> Arguments:
        """`words` are those after the program's name."""
        options: list[Option] = []
        operands: list[Word] = []
        rest = iter(words)
        ended = False
        for word in rest:
            text = word.text
            if ended or len(text) < 2 or text[0] not in self._signs:
                if self._skipped and self._skipped.match(text):
                    continue
                operands.append(word)
                if self._in_order:
                    break
            elif text == "--":
                ended = True
            else:
                options += self._split(word) if len(text) > 2 else (Option(text),)
                last = options[-1]
                if last.value is None and last.name in self._values:
                    options[-1] = Option(last.name, next(rest, None))
                if last.name in self._final:
                    break
        operands += rest
        return Arguments(options, operands)

    def _split(self, word: Word) -> list[Option]:
        text = word.text
        if text.startswith("--"):
            name, equals, _ = text.partition("=")
            return [Option(name, word.after(len(name) + 1) if equals else None)]
        bundle: list[Option] = []
        for letter in dict.fromkeys(text[1:]):  # a repeat says nothing new, and a word may be very long
            name = text[0] + letter
            if name in self._values or name in self._attached:
                end = text.index(letter, 1) + 1
                return [*bundle, Option(name, word.after(end) if end < len(text) else None)]
            bundle.append(Option(name))
        return bundle


FLAGS_ONLY = Syntax()
_OPTIONS_FIRST = Syntax(in_order=True)


def asks_for_help(words: Sequence[Word]) -> bool:
    """Only before the first operand. After it, the programs of macOS take `--help` for one more file."""
    return _OPTIONS_FIRST.parse(words).has("--help", "--version")
