"""Users' regular expressions. RE2 runs them, so one search takes time linear in the text."""

import re
from typing import Any

from stoplog.records.heavy_work import heavy
from stoplog.text.placeholders import MARK, settled
from stoplog.text.regex_width import width

# What one search, or one rule's replacements, may cost in an event, in bytes scanned at full speed.
WORK = 1 << 31
LIGHT_WORK = WORK >> 9
_WORK_PER_MATCH = 1 << 12
_WORK_PER_PLACE = 4  # of a wide pattern, for each byte
_NARROW = 12  # up to this width, RE2 can cache every state

# A search reads far past its match only if an endless repeat has more of the pattern after it, as in `a.*b|a`.
# This errs on the safe side: it takes an escaped `+` for a repeat too.
_INNER_REPEAT = re.compile(r"(?:[*+]|,\})(?!\??\Z)|\)(?:[*+]|\{\d+,\})")
_PLAIN = re.compile(r"[A-Za-z0-9 _/=:@-]{1,64}")
_NOT_LINEAR = re.compile(r"invalid (?:escape sequence: \\[1-9gk]|perl operator: \(\?(?:<?[=!]|P))")


class Overrun(Exception):
    """Replacing would take more time or memory than one event may have."""


class Allowance:
    """What is left for one rule's replacements in one event. It is counted, not timed, so every machine agrees."""

    def __init__(self, room: int) -> None:
        self._work = WORK
        self._room = room  # the bytes by which the texts may grow

    def spend(self, work: int, growth: int) -> None:
        self._work -= work
        self._room -= growth
        if self._work < 0:
            raise Overrun("the pattern is too wide, or matches too often, for a text of this length")
        if self._work < WORK - LIGHT_WORK:
            heavy()
        if self._room < 0:
            raise Overrun("the replacements would make the text too large")


class Regex:
    """A checked pattern. Build one with `compile_regex`.

    RE2 is given bytes, because its wrapper spends longer on turning offsets into characters than on matching.
    """

    __slots__ = ("_compiled", "_literal", "_reads_ahead", "cost")

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        self._literal: str | None = compiled.pattern if _PLAIN.fullmatch(compiled.pattern) else None
        self._reads_ahead = _INNER_REPEAT.search(compiled.pattern) is not None
        places = width(compiled.pattern)
        self.cost = 1 if places <= _NARROW else places * _WORK_PER_PLACE  # of a byte, at worst

    def search(self, text: str) -> bool:
        """Like `fullmatch` and `replace`, it raises `RuleFailure` if the answer depends on a masked value."""
        if MARK in text:
            return settled(self._search, text, self._compiled.pattern)
        return self._search(text) if self._literal is None else self._literal in text  # calling RE2 costs more

    def _search(self, text: str) -> bool:
        if len(text) * self.cost > LIGHT_WORK:
            heavy()
        return self._compiled.search(text.encode()) is not None

    def first_in(self, text: str) -> str | None:
        found = self._compiled.search(text.encode())
        return None if found is None else found.group().decode(errors="ignore")

    def fullmatch(self, text: str) -> bool:
        return settled(self._fullmatch, text, self._compiled.pattern)

    def _fullmatch(self, text: str) -> bool:
        if len(text) * self.cost > LIGHT_WORK:
            heavy()
        return self._compiled.fullmatch(text.encode()) is not None

    def replace(self, text: str, replacement: str, allowance: Allowance) -> str:
        """The text with the literal replacement for each match that is not empty. Raises `Overrun`.

        Each search is linear, but one for every match need not be, so each is charged the most that it could read.
        """
        return settled(lambda each: self._replace(each, replacement, allowance), text, self._compiled.pattern)

    def _replace(self, text: str, replacement: str, allowance: Allowance) -> str:
        data, filler = text.encode(), replacement.encode()
        kept, done = [], 0
        allowance.spend(len(data) * self.cost, 0)
        for match in self._compiled.finditer(data):
            start, end = match.span()
            unread = len(data) - end if self._reads_ahead else 0
            allowance.spend(_WORK_PER_MATCH + unread * self.cost, len(filler) - (end - start) if end > start else 0)
            if end > start:
                kept.append(data[done:start])
                done = end
        # `\C` matches a single byte, and so can cut a character in two.
        return filler.join([*kept, data[done:]]).decode(errors="replace") if kept else text


def compile_regex(pattern: str, memory: int = 8 << 20) -> Regex:
    """Raises `ValueError`, in words for the pattern's author."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = memory
    try:
        return Regex(re2.compile(pattern, options))
    except re2.error as error:
        raise ValueError(_refusal(error.args[0].decode(errors="replace"))) from None


def _refusal(cause: str) -> str:
    hint = "; backreferences and lookaround cannot be matched in linear time" if _NOT_LINEAR.match(cause) else ""
    return f"not a valid RE2 regex: {cause[:120]}{hint}"
