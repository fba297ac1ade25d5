"""Has tree-sitter-bash parse an outline into pipelines, groups and functions.

The parser never sees the command's own text. On that it can crash the process (`{` before a high code point), take
gigabytes (dangling pipes), miss substitutions in heredocs and `${…}`, and reject valid heredocs and redirections.
An outline has none of these, and since few outlines differ, most are parsed only once.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Transition = Literal["run", "pipeline", "stage", "background", "function", "group", "subshell", "leave"]
# `run` and `function` take the script's next simple command. `leave` ends a pipeline, background job, function or
# group. The number is where a group ends in the outline, and 0 for the rest.
ParseStep = tuple[Transition, int]

_GROUPS = frozenset(
    {"subshell", "compound_statement", "if_statement", "while_statement", "for_statement", "case_statement"}
)
_LEAVE: ParseStep = ("leave", 0)
_LONGEST_KEPT = 200


def steps_of(outline: str) -> tuple[ParseStep, ...] | None:
    """The outline's structure in the order of the text, or None if it is not valid bash."""
    return kept_steps(outline) if len(outline) <= _LONGEST_KEPT else _steps(outline)


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _steps(outline: str) -> tuple[ParseStep, ...] | None:
    from tree_sitter import Parser

    root = Parser(_bash()).parse(outline.encode()).root_node  # a parser of its own, as threads cannot share one
    if root.has_error:
        return None
    steps: list[ParseStep] = []
    waiting: list[Node | ParseStep] = [root]  # a stack: a chain of `&&` is a tree as deep as the chain is long
    while waiting:
        item = waiting.pop()
        if isinstance(item, tuple):
            steps.append(item)
        elif item.type != "command":
            waiting += reversed(list(_parts(item)))
        elif item.text == b"X":
            steps.append(("run", 0))
        else:  # the parser takes a stray `fi` or `done` for a command's name
            return None
    return tuple(steps)


kept_steps = lru_cache(maxsize=1_024)(_steps)


def _parts(node: "Node") -> "Iterator[Node | ParseStep]":
    if node.type == "pipeline":
        for index, stage in enumerate(node.named_children):
            yield ("stage" if index else "pipeline", 0)
            yield stage
        yield _LEAVE
    elif node.type == "function_definition":
        yield from (("function", 0), node.named_children[-1], _LEAVE)
    elif node.type in _GROUPS:
        yield from (
            ("subshell" if node.type == "subshell" else "group", node.end_byte),
            *_statements(node),
            ("leave", node.end_byte),
        )
    else:
        yield from _statements(node)


def _statements(node: "Node") -> "Iterator[Node | ParseStep]":
    children = node.children
    for child, following in zip(children, [*children[1:], node], strict=False):
        if following.type == "&":
            yield from (("background", 0), child, _LEAVE)
        elif child.is_named:
            yield child
