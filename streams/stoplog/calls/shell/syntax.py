"""What a text is cut into: words, redirections, simple commands and scripts."""

import re

from msgspec import Struct

# In text that a second shell will read, this stands for the `$` of an expansion that the first one made. No quoting
# hides it there, and its substitutions are not read twice. Bash drops NUL, so no real text holds one.
EXPANDED = "\0"
UNKNOWN_TEXT = EXPANDED + "…"

_DESCRIPTOR = re.compile(r"[0-9]+-?|-")


class Word(Struct, frozen=True, gc=False):
    """A word without its quotes. Variables and substitutions stay in `text` as they were written."""

    text: str
    marked: str = ""  # if it has an expansion: the text with each one marked by EXPANDED
    unquoted: str = ""  # if it may be a glob or brace list: the text with each quoted part masked
    scripts: "tuple[Script, ...]" = ()  # its substitutions

    @property
    def has_expansion(self) -> bool:
        return bool(self.marked)

    @property
    def code(self) -> str:
        """What a shell that is given this word as a script would read."""
        return self.marked or self.text

    def after(self, length: int) -> "Word":
        """The word without a prefix, such as `--output=`."""
        marked = self.marked[length:]
        if self.marked and EXPANDED not in marked:
            marked = UNKNOWN_TEXT
        return Word(self.text[length:], marked, self.unquoted, self.scripts)

    def behind(self, prefix: str) -> "Word":
        return Word(prefix + self.text, self.marked and prefix + self.marked, self.unquoted, self.scripts)

    def replacing(self, placeholder: str, value: "Word") -> "Word":
        if placeholder not in self.text:
            return self
        marked = self.code.replace(placeholder, value.code) if self.marked or value.marked else ""
        return Word(self.text.replace(placeholder, value.text), marked, self.unquoted + value.unquoted, self.scripts)


UNKNOWN = Word("…", UNKNOWN_TEXT)


class Redirection(Struct, gc=False):
    operator: str  # without its descriptor number
    target: Word  # of a heredoc, the body

    @property
    def is_text(self) -> bool:
        """Whether it is a heredoc or here-string."""
        return self.operator.startswith("<<")

    @property
    def names_file(self) -> bool:
        """Whether the target is a path, and not text, a descriptor or a process substitution."""
        target = self.target
        if self.is_text or (self.operator.endswith("&") and _DESCRIPTOR.fullmatch(target.text)):
            return False
        return not (target.marked == UNKNOWN_TEXT and target.text.startswith(("<(", ">(")))

    @property
    def writes(self) -> bool:
        return ">" in self.operator and self.names_file


class Simple(Struct, gc=False):
    """A simple command as it was written. Tests, loop headers and case patterns are ones with no words."""

    words: list[Word]
    redirections: list[Redirection]
    scripts: "list[Script]"  # the substitutions in its words and assignments
    assignments: tuple[Word, ...] = ()  # each `name=value`; a loop's header has one for each of its words


class Script(Struct, gc=False):
    """A text as its simple commands and an outline, such as `if X ; then X | X ; fi`, with an X for each."""

    outline: str
    simples: list[Simple]
    trailers: dict[int, Simple]  # the redirections after a group, by where the group ends in the outline
    problem: str = ""  # why the scan stopped early
    is_output: bool = False  # it is the inside of `>(…)`
