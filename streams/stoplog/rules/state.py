"""A rule's own state. A rule only proposes changes; the kernel applies them once the outcome is known.

Values must be plain JSON (dicts with text keys, lists, text, numbers, booleans), because a worker may store and
reload them between any two events. A rule never alters a value that it was given: it builds a new one.
State outlives a change of the rule's parameters, so it must make sense under any of them.
"""

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from stoplog.rules.context import RuleContext
from stoplog.rules.questions import Account, Total, TotalQuestion

T = TypeVar("T")
Operation = Literal["value", "entry", "add", "peak", "hold"]


class Change(Struct, frozen=True, array_like=True, gc=False):
    operation: Operation
    rule: str
    target: Any  # an entry's key, or an account
    value: Any
    always: bool = False  # or only if the action runs


class Value(Generic[T]):
    """A rule's one value in a session. It is written with every event of the session, so it must stay small."""

    def __init__(self, at_first: T) -> None:
        self._at_first = at_first

    def get(self, state: "RuleState") -> T:
        found: T = state.values.get(state.rule) or self._at_first
        return found

    def set(self, state: "RuleState", value: T, *, always: bool = False) -> None:
        state.changes.append(Change("value", state.rule, None, value, always))


class Table(Generic[T]):
    """A rule's entries in a session, by key. Each is a row of its own, written only when it changes.

    No `name` of a rule's tables may start with another.
    """

    def __init__(self, name: str = "") -> None:
        self._name = name

    def get(self, state: "RuleState", key: str) -> T | None:
        found: T | None = state.entries(state.rule, self._name + key)
        return found

    def set(self, state: "RuleState", key: str, value: T, *, always: bool = False) -> None:
        state.changes.append(Change("entry", state.rule, self._name + key, value, always))

    def delete(self, state: "RuleState", key: str, *, always: bool = False) -> None:
        state.changes.append(Change("entry", state.rule, self._name + key, None, always))


class RuleState(Struct, eq=False):
    """The state of whichever rule is being evaluated. Proposals are not visible to the event that makes them.

    Within the session it is reached through a `Value` and through `Table`s, which give it its types.
    """

    values: dict[str, Any]
    entries: Callable[[str, str], Any]
    rule: str = ""
    changes: list[Change] = []

    def blank(self) -> "RuleState":
        """The same state, with no proposals."""
        return RuleState(self.values, self.entries)

    # Across sessions. Each rule has its own copy of an account.

    def shared(
        self, context: RuleContext, account: Account, summarise: Callable[[Total], Any], suffix: str = ""
    ) -> Any:
        """Only the summary is recorded and returned, so it should be no more than the verdict needs.

        A `suffix` sets the fact apart from another summary of the same account in this decision.
        """
        own = owned_by(self.rule, account)
        return context.facts.get(TotalQuestion(own.label + suffix, own, context.clock, summarise, self.rule))

    def add(self, account: Account, amounts: dict[str, int]) -> None:
        self.changes.append(Change("add", self.rule, account, amounts))

    def raise_to(self, account: Account, peaks: dict[str, int]) -> None:
        """Proposed beside an ask, this is applied on the grant even if the account's window has ended by then."""
        self.changes.append(Change("peak", self.rule, account, peaks))

    def hold(self, account: Account, key: str, amount: int, deadline: int) -> None:
        """Holds an amount until just before the deadline. Holding 0 under the same key settles it."""
        self.changes.append(Change("hold", self.rule, account, (key, amount, deadline)))


def owned_by(rule: str, account: Account) -> Account:
    return Account(f"rule/{rule}/{account.label}", account.owner, account.ends)


def state_of(context: RuleContext, key: str) -> RuleState:
    """To read the state that is kept under a key."""
    return RuleState(context.past.rule_values, context.past.rule_entry, key)
