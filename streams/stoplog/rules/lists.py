"""A change to a list that something else gave: an included rule, or a kind's defaults."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar

from msgspec import Struct

from stoplog.rules.validation import Problem, unknown

T = TypeVar("T")


class ListChange(Struct, Generic[T], frozen=True, omit_defaults=True):
    add: list[T] = []
    remove: list[T] = []
    only: list[T] | None = None

    def applied_to(self, earlier: Sequence[T]) -> list[T]:
        kept = [each for each in self._start(earlier) if each not in self.remove]
        return kept + [each for each in self.add if each not in kept]

    def problems(self, earlier: Sequence[T]) -> Iterator[Problem]:
        """A misspelt entry of `remove` would otherwise leave the list as it was, in silence."""
        start = self._start(earlier)
        for index, each in enumerate(self.remove):
            if each not in start:
                yield Problem(("remove", index), f"nothing to remove: {unknown('entry', each, map(str, start))}")

    def then(self, later: "ListChange[Any]") -> "ListChange[Any]":
        """One change that does this one, and then the later one."""
        if later.only is not None:
            return later
        added = [each for each in self.add if each not in later.remove]
        removed = [each for each in later.remove if each not in self.add]
        return ListChange(added + later.add, self.remove + removed, self.only)

    def _start(self, earlier: Sequence[T]) -> Sequence[T]:
        return earlier if self.only is None else self.only
