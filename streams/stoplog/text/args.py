"""Values inside JSON: by dotted path, or every string at any depth."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Key = str | int


class Misfit(NamedTuple):
    """What a path met where it needed an object or a list to go on."""

    value: Any


class ArgPath:
    """A dotted path. `*` stands for every element or key, and a number also picks one element of a list."""

    __slots__ = ("_steps", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._steps = text.split(".")

    def values(self, args: Any) -> list[Any]:
        """An item for each branch, at least one: a value, a `Misfit`, or None (missing, null, `*` over nothing)."""
        found = [args]
        for depth in range(len(self._steps)):
            parents, found = found, []
            for parent in parents:
                if parent is None or type(parent) is Misfit:
                    found.append(parent)
                elif (keys := self._keys(parent, depth)) is None:
                    found.append(Misfit(parent))
                else:
                    found += [parent[key] for key in keys] or [None]
        return found

    def mapped(self, args: Any, change: Callable[[Any], Any], depth: int = 0) -> Any:
        """A copy with `change` applied to each value on the path, misfits included. The rest is shared."""
        if args is None:
            return None
        keys = self._keys(args, depth) if depth < len(self._steps) else None
        if keys is None:
            return change(args)
        copy = args.copy()
        for key in keys:
            copy[key] = self.mapped(args[key], change, depth + 1)
        return copy

    def _keys(self, parent: Any, depth: int) -> Sequence[Key] | None:
        """Where one step leads, or None if it does not fit a value of this type."""
        step = self._steps[depth]
        if isinstance(parent, dict):
            if step != "*":
                return (step,) if step in parent else ()
            # An object's fields differ in type as a matter of course, so a plain one is no misfit for `*.id`.
            is_last = depth + 1 == len(self._steps)
            return [key for key, child in parent.items() if is_last or isinstance(child, dict | list)]
        if isinstance(parent, list):
            if step == "*":
                return range(len(parent))
            if step.isdecimal() and len(step) < 10:
                return (int(step),) if int(step) < len(parent) else ()
        return None


def leaves_in(value: Any) -> list[Any]:
    """Everything but the objects and lists, in the order written. Keys are not values."""
    if not isinstance(value, dict | list):
        return [value]
    leaves, open_containers = [], [iter((value,))]
    while open_containers:
        for item in open_containers[-1]:
            if type(item) is dict or type(item) is list:
                open_containers.append(iter(item.values() if type(item) is dict else item))
                break
            leaves.append(item)
        else:
            open_containers.pop()
    return leaves


def strings_in(value: Any) -> list[str]:
    return [leaf for leaf in leaves_in(value) if type(leaf) is str]


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with `change` applied to each of `leaves_in(value)`, in that order."""
    if isinstance(value, dict):
        return {key: map_leaves(child, change) for key, child in value.items()}
    if isinstance(value, list):
        return [map_leaves(child, change) for child in value]
    return change(value)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    return map_leaves(value, lambda leaf: change(leaf) if type(leaf) is str else leaf)
