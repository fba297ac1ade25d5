"""A matcher: a regex, and the tools and the argument in which it is searched."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from stoplog.records.events import ToolCall
from stoplog.records.heavy_work import heavy
from stoplog.rules.questions import RuleFailure
from stoplog.rules.reason import backticked
from stoplog.rules.validation import Path, Problem
from stoplog.text.args import ArgPath, Misfit, leaves_in, map_leaves, map_strings, strings_in
from stoplog.text.names import Patterns
from stoplog.text.regex import LIGHT_WORK, WORK, Allowance, Regex, compile_regex

ToolPattern = Annotated[str, Meta(min_length=1, description="A name pattern of tools.")]
Pattern = Annotated[str, Meta(min_length=1, description="An RE2 regex. It is searched for, not anchored.")]
Arg = Annotated[
    str,
    Meta(
        pattern=r"^[^.]+(\.[^.]+)*$",
        description="A dotted path into `args`, in which `*` is every element or key.",
        extra={"expected": "a dotted path such as items.*.price"},
    ),
]


class Matcher(Struct, kw_only=True, dict=True):
    """With no `arg`, every string in `args` is searched.

    With one, all that stands there is searched, numbers and booleans as their JSON text, so that sending a value as
    another type does not hide it.
    """

    tool: ToolPattern = "*"
    arg: Arg | None = None
    pattern: Pattern

    @cached_property
    def tools(self) -> Patterns:
        return Patterns([self.tool])

    @cached_property
    def subject(self) -> str:
        """For reasons, which never show the pattern: it may spell out the very secret."""
        return "an argument" if self.arg is None else f"the argument {backticked(self.arg)}"

    @cached_property
    def _regex(self) -> Regex:
        return compile_regex(self.pattern)

    @cached_property
    def _path(self) -> ArgPath | None:
        return None if self.arg is None else ArgPath(self.arg)

    @cached_property
    def _top_level(self) -> str | None:
        """The argument of the usual matcher, which has a plain name and a narrow pattern."""
        return None if self.arg in (None, "*") or "." in (self.arg or "") or self._regex.cost > 1 else self.arg

    def is_found_in(self, args: dict[str, Any]) -> bool:
        if (name := self._top_level) is not None:
            value = args.get(name)
            if value is None or type(value) is str:
                return value is not None and self._regex.search(value)
        distinct = dict.fromkeys(self.searched_in(args))
        check_regex_cost(self._regex, distinct)
        return any(map(self._regex.search, distinct))

    def searched_in(self, args: dict[str, Any]) -> list[str]:
        if self._path is None:
            return list(strings_in(args))
        values = [value.value if type(value) is Misfit else value for value in self._path.values(args)]
        return [_text(leaf) for leaf in leaves_in(values) if leaf is not None]

    def pieces_of(self, args: dict[str, Any]) -> list[str]:
        """The first match in each text."""
        return [piece for text in self.searched_in(args) if (piece := self._regex.first_in(text))]

    def redacted(self, args: dict[str, Any], replacement: str, allowance: Allowance) -> Any:
        """Raises `Overrun`."""

        def redact(leaf: Any) -> Any:
            if leaf is None:
                return None
            text = _text(leaf)
            replaced = self._regex.replace(text, replacement, allowance)
            return leaf if replaced == text else replaced

        if self._path is None:
            return map_strings(args, redact)
        return self._path.mapped(args, lambda value: map_leaves(value, redact))


Matchers = Annotated[
    list[Matcher],
    Meta(min_length=1, description="Each has a `pattern`, a `tool` (default all) and an `arg` (default every string)."),
]


def first_match(matchers: list[Matcher], call: ToolCall) -> Matcher | None:
    for matcher in matchers:
        if (matcher.tool == "*" or call.tool in matcher.tools) and matcher.is_found_in(call.args):
            return matcher
    return None


def matches_in(matchers: list[Matcher], call: ToolCall) -> list[str]:
    return [piece for each in matchers if call.tool in each.tools for piece in each.pieces_of(call.args)]


def check_regex_cost(regex: Regex, texts: Iterable[str]) -> None:
    """Raises `RuleFailure` if searching them all could stall a worker. It counts, so every machine agrees."""
    length = sum(map(len, texts)) if regex.cost > 1 else 0
    if length > (most := WORK // regex.cost):
        raise RuleFailure(f"its regex is too wide to search more than {most:,} characters")
    if length * regex.cost > LIGHT_WORK:
        heavy()


def regex_problems(pattern: str, path: Path) -> Iterator[Problem]:
    try:
        compile_regex(pattern)
    except ValueError as error:
        yield Problem(path, str(error))


def matcher_problems(matchers: list[Matcher]) -> Iterator[Problem]:
    for index, matcher in enumerate(matchers):
        yield from regex_problems(matcher.pattern, ("matchers", index, "pattern"))


def _text(leaf: str | float) -> str:
    return leaf if isinstance(leaf, str) else msgspec.json.encode(leaf).decode()
