"""A rule's own state. A rule only proposes changes; the kernel applies them once the outcome is known.

Values must be plain JSON (dicts with text keys, lists, text, numbers, booleans), because a worker may store and
reload them between any two events. A rule never alters a value that it was given: it builds a new one.
State outlives a change of the rule's parameters, so it must make sense under any of them.
"""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from stoplog.rules.context import RuleContext
from stoplog.rules.questions import Account, Total, TotalQuestion

Operation = Literal["value", "note", "add", "peak", "hold"]


class Change(Struct, frozen=True, array_like=True, gc=False):
    operation: Operation
    rule: str
    target: Any  # a note's key, or an account
    value: Any
    always: bool = False  # or only if the action runs


class RuleState(Struct, eq=False):
    """The state of whichever rule is being evaluated. Proposals are not visible to the event that makes them."""

    values: dict[str, Any]
    _notes: Callable[[str, str], Any]
    rule: str = ""
    changes: list[Change] = []

    def blank(self) -> "RuleState":
        """The same state, with no proposals."""
        return RuleState(self.values, self._notes)

    # Within the session.

    @property
    def value(self) -> Any:
        """None at first. It is written with every event of the session, so it must stay small."""
        return self.values.get(self.rule)

    def propose(self, value: Any, *, always: bool = False) -> None:
        self.changes.append(Change("value", self.rule, None, value, always))

    def note(self, key: str) -> Any:
        """None at first. A note is a row of its own, written only when it changes and kept as long as the session."""
        return self._notes(self.rule, key)

    def propose_note(self, key: str, value: Any, *, always: bool = False) -> None:
        self.changes.append(Change("note", self.rule, key, value, always))

    # Across sessions. Each rule has its own copy of an account.

    def shared(self, context: RuleContext, account: Account, summarise: Callable[[Total], Any]) -> Any:
        """Only the summary is recorded and returned, so it should be no more than the verdict needs."""
        own = owned_by(self.rule, account)
        return context.facts.get(TotalQuestion(own.label, own, context.clock, summarise))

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
