"""A constraint: an operator and its value, which an argument must satisfy."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta, Struct

from stoplog.rules.conditions.comparisons import COMPARISONS, TEXT_PREFIX, Comparator
from stoplog.rules.conditions.matchers import check_regex_cost
from stoplog.rules.conditions.operations import Steps
from stoplog.rules.reason import backticked
from stoplog.rules.settings import UNLISTED
from stoplog.rules.validation import InvalidPolicy, Path, Problem
from stoplog.text.args import Misfit, strings_in
from stoplog.text.prefixes import climbs, leaves, resolved
from stoplog.text.regex import Regex

# What each operator demands, as the end of "The argument must …".
_DEMANDS = {
    "fullmatch": "be text that matches {}",
    "search": "be text that holds a match of {}",
    "in": "be one of the values that the policy lists",  # which is not shown, since it often names people or accounts
    "prefix": "be text that starts with {}",
    "suffix": "be text that ends with {}",
    "range": "be a number from {0[0]} to {0[1]}",
    "within_days": "be an RFC 3339 date or time at most {} days ahead",
    "max_deviation_pct": "be a number within {}% of its reference, which cannot be 0",
}


class Constraint(Struct, kw_only=True, dict=True):
    """A subclass says where the argument is found, and narrows `op` to the operators that it offers."""

    op: str
    value: Annotated[Any, Meta(description="What the operator compares the argument with.")]
    optional: Annotated[bool, Meta(description="Whether the argument may be missing or null.")] = False
    lenient: Annotated[bool, UNLISTED] = False  # a path is any text

    def problems(self, path: Path) -> Iterator[Problem]:
        if self.op == "in" and not (type(self.value) is list and self.value):
            yield Problem((*path, "value"), "expected a list of one or more values")
            return
        try:
            self._operator.prepared(self.value)
        except InvalidPolicy as invalid:
            yield from invalid.below(*path, "value")

    def breach(self, values: Sequence[Any], references: Sequence[Any]) -> str | None:
        """How the values at an argument's path fall short, in words that follow its name, or None if they hold."""
        if isinstance(self._wanted, Regex):
            check_regex_cost(self._wanted, strings_in(list(values)))
        steps = Steps()
        steps.spent, steps.most = 0, math.inf
        for value, reference in zip(values, references, strict=True):
            if value is None:
                if not self.optional:
                    return f"is missing, and must {self._demand}"
            elif type(value) is Misfit or not self._is_met_by(steps, value, reference):
                return f"must {self._demand}"
            elif self._reads_paths and any(map(self._leads_elsewhere, strings_in(value))):
                return f"must {self._demand}, and not lead elsewhere through `..` or another host"
        return None

    def _is_met_by(self, steps: Steps, value: Any, reference: Any) -> bool:
        """A value of the wrong type falls short. A list meets it when each of its elements does."""
        operator = self._operator
        try:
            if operator.test(steps, value, (self._wanted, reference) if operator.takes_reference else self._wanted):
                return True
        except TypeError:
            pass
        spreads = type(value) is list and not operator.takes_reference
        return spreads and all(self._is_met_by(steps, element, reference) for element in value)

    def _leads_elsewhere(self, text: str) -> bool:
        if self.op == "prefix":
            return leaves(text, self.value)
        matches = self._wanted.search if self.op == "search" else self._wanted.fullmatch
        return climbs(text) and not matches(resolved(text))

    @cached_property
    def _reads_paths(self) -> bool:
        return not self.lenient and (self.op == "prefix" or (isinstance(self._wanted, Regex) and "/" in self.value))

    @property
    def _meant(self) -> str:
        return "fullmatch" if self.op == "match" else self.op

    @cached_property
    def _operator(self) -> Comparator:
        return TEXT_PREFIX if self.op == "prefix" else COMPARISONS[self._meant]

    @cached_property
    def _wanted(self) -> Any:
        return self._operator.prepared(self.value)

    @cached_property
    def _demand(self) -> str:
        return _DEMANDS[self._meant].format(backticked(self.value) if isinstance(self.value, str) else self.value)
