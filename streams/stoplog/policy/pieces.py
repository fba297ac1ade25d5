"""Parts of policy files that can be put together, and still know the file and line of each key."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from stoplog.policy.document import Document, PolicyError
from stoplog.rules.validation import Path


class Piece(NamedTuple):
    value: Any
    places: dict[Path, tuple[str, int]]

    @classmethod
    def whole(cls, document: Document) -> "Piece":
        return cls(document.value, {path: (document.source, line) for path, line in document.lines.items()})

    @property
    def is_map(self) -> bool:
        return isinstance(self.value, Mapping)

    def children(self) -> "dict[Any, Piece]":
        keys = range(len(self.value)) if isinstance(self.value, list) else self.value
        found = {key: Piece(self.value[key], {}) for key in keys}
        for path, place in self.places.items():
            if path and path[0] in found:
                found[path[0]].places[path[1:]] = place
        return found

    def of(self, children: "Mapping[Any, Piece]", as_list: bool = False) -> "Piece":
        """The same place, with these in it."""
        places = {(key, *path): place for key, child in children.items() for path, place in child.places.items()}
        values = {key: child.value for key, child in children.items()}
        return Piece(list(values.values()) if as_list else values, self.holding(None).places | places)

    def holding(self, value: Any) -> "Piece":
        return Piece(value, {(): self.places[()]} if () in self.places else {})

    @property
    def place(self) -> str:
        source, line = self.places.get((), ("policy", 0))
        return f"{source}:{line}" if line else source

    def refuse(self, message: str) -> PolicyError:
        return PolicyError(f"{self.place}: {message}")
