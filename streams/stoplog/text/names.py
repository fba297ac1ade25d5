"""Name patterns, in which only `*` is special."""

from collections.abc import Iterable


class Patterns:
    """`name in patterns` holds when one of them matches the whole name. Matching never backtracks."""

    __slots__ = ("_exact", "_wild")

    def __init__(self, patterns: Iterable[str]) -> None:
        written = list(patterns)
        self._exact = frozenset(pattern for pattern in written if "*" not in pattern)
        self._wild = [pattern.split("*") for pattern in written if "*" in pattern]

    def __contains__(self, name: object) -> bool:
        if name in self._exact:
            return True
        return bool(self._wild) and isinstance(name, str) and any(_fits(pieces, name) for pieces in self._wild)


def _fits(pieces: list[str], name: str) -> bool:
    start, end = len(pieces[0]), len(name) - len(pieces[-1])
    if start > end or not name.startswith(pieces[0]) or not name.endswith(pieces[-1]):
        return False
    for piece in pieces[1:-1]:
        start = name.find(piece, start, end)
        if start < 0:
            return False
        start += len(piece)
    return True
