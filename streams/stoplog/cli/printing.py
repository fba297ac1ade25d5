"""Results go to stdout, and all else to stderr. No text from an event reaches a terminal unescaped."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import Self

import msgspec

from stoplog.text.display import counted, printable

_COLOURS = {"allow": 32, "ask": 33, "deny": 31, "loosened": 31, "tightened": 34, "objected": 31, "passed": 32}


def say(text: str) -> None:
    print("\r\033[K" * sys.stderr.isatty() + printable(text, "\n"), file=sys.stderr, flush=True)


def show(text: str = "", word: str = "") -> None:
    """One line. On a terminal, the first `word` in it is coloured by its meaning."""
    text = printable(text).rstrip()
    if sys.stdout.isatty():
        text = "\r\033[K" + (
            text.replace(word, f"\033[{_COLOURS[word]}m{word}\033[0m", 1) if word in _COLOURS else text
        )
    print(text, flush=True)


def emit(value: object) -> None:
    """One JSON line. Bytes are taken for JSON already."""
    sys.stdout.buffer.write((value if isinstance(value, bytes) else msgspec.json.encode(value)) + b"\n")


def table(rows: Iterable[Sequence[object]], coloured: int | None = None, indent: str = "") -> None:
    """Numbers are set to the right."""
    cells = [[(f"{cell:,}", True) if type(cell) is int else (printable(str(cell)), False) for cell in r] for r in rows]
    widths = [max(len(text) for text, _ in column) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (t.rjust(width) if number else t.ljust(width) for (t, number), width in zip(row, widths, strict=True))
        show(indent + "  ".join(padded), "" if coloured is None else row[coloured][0])


class Progress:
    """Silent for quick work. A terminal gets one line that is redrawn, and a log gets a line now and then."""

    def __init__(self, doing: str, total: int | None = None) -> None:
        self.done, self._doing, self._total = 0, doing, total
        self._every = 0.2 if sys.stderr.isatty() else 10.0
        self._due = time.monotonic() + max(self._every, 1)

    def __call__(self, count: int) -> None:
        self.done += count
        if time.monotonic() > self._due:
            self._due = time.monotonic() + self._every
            share = f" ({min(100 * self.done // self._total, 99)}%)" if self._total else ""
            text = f"{self._doing}: {counted(self.done, 'event')}{share}"
            print(f"\r\033[K{text}" if sys.stderr.isatty() else f"{text}\n", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def announce(as_json: bool, value: object, text: str) -> None:
    """At once, for a program that waits for it."""
    emit(value) if as_json else show(text)
    sys.stdout.flush()
