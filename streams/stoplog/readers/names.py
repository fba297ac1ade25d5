"""Name patterns, in which only `*` is special, and the fixed groups of tool names."""

from collections.abc import Iterable

READ_TOOLS = frozenset(
    {"mcp__orca__read", "mcp__orca__glob", "mcp__orca__grep", "mcp__orca__list"}
    | {"Read", "Glob", "Grep", "LS", "NotebookRead", "read", "glob", "grep"}
)
WRITE_TOOLS = frozenset(
    {"mcp__orca__write", "mcp__orca__edit", "mcp__orca__delete"}
    | {"Write", "Edit", "NotebookEdit", "MultiEdit", "apply_patch", "write", "edit"}
)
SHELL_TOOLS = frozenset({"mcp__orca__bash", "Bash", "bash", "Shell", "shell"})
DISPATCH_TOOLS = frozenset({"Agent", "Task"})
SKILL_TOOLS = frozenset({"Skill"})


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
