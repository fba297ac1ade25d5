"""What model calls in flight may still cost.

A hold against a day or a month lies in the ledger, and one against a session in the rule's memory. Either way a note
under the call's id says where it is, so that usage settles it although the day or the subject has changed since.
"""

from operator import attrgetter
from typing import Any, NamedTuple

from stoplog.records.canonical import fingerprint
from stoplog.records.clock import MINUTE
from stoplog.rules.context import RuleContext
from stoplog.rules.questions import Account
from stoplog.rules.state import RuleState

_LAPSES_AFTER = 10 * MINUTE


class _Hold(NamedTuple):
    place: Any  # its number in the session's queue, or its account as a list
    amount: int
    deadline: int


class SessionHolds:
    """A queue of notes, numbered from `first` to before `end`. The clock never goes back, so they lapse in order."""

    def __init__(self, context: RuleContext, state: RuleState, unit: str) -> None:
        self._context, self._state, self._unit = context, state, unit
        stored_unit, first, end, held = state.value or (unit, 0, 0, 0)
        self._first: int = first
        self._end: int = end
        self.held: int = held if stored_unit == unit else 0  # tokens cannot weigh on dollars
        while self.held:
            amount, deadline = state.note(f"hold/{self._first}")
            if amount and context.clock < deadline:
                break
            self.held -= amount
            self._first += 1
        if not self.held:
            self._first = self._end
        if self._first != first:
            self._save(always=True)

    def place(self, call: str | None, amount: int) -> None:
        hold = _Hold(self._end, amount + self.settle(call), self._context.clock + _LAPSES_AFTER)
        self._state.propose_note(f"hold/{hold.place}", [hold.amount, hold.deadline])
        _note(self._state, call, hold)
        self._end += 1
        self.held += hold.amount
        self._save()

    def settle(self, call: str | None) -> int:
        """Returns the amount that the call held."""
        hold = _open_hold(self._context, self._state, call)
        if hold is None or type(hold.place) is not int or hold.place < self._first:
            return 0
        self._state.propose_note(f"hold/{hold.place}", [0, 0])
        _note(self._state, call, None)
        self.held -= hold.amount
        self._save()
        return hold.amount

    def _save(self, always: bool = False) -> None:
        self._state.propose([self._unit, self._first, self._end, self.held], always=always)


class SharedHolds:
    """The holds of all sessions on one account."""

    def __init__(self, context: RuleContext, state: RuleState, unit: str, account: Account) -> None:
        self._context, self._state = context, state
        self._account = account._replace(label=f"{account.label}/held-{unit}")

    @property
    def held(self) -> int:
        held: int = self._state.shared(self._context, self._account, attrgetter("held"))
        return held

    def place(self, call: str | None, amount: int) -> None:
        label, owner, ends = self._account
        hold = _Hold([label, list(owner), ends], amount + self.settle(call), self._context.clock + _LAPSES_AFTER)
        self._state.hold(self._account, self._key(call), hold.amount, hold.deadline)
        _note(self._state, call, hold)

    def settle(self, call: str | None) -> int:
        """Returns the amount that the call held on this account."""
        hold = _open_hold(self._context, self._state, call)
        if hold is None or type(hold.place) is not list:
            return 0
        label, owner, ends = hold.place
        account = Account(label, tuple(owner), ends)
        self._state.hold(account, self._key(call), 0, 0)
        _note(self._state, call, None)
        return hold.amount if account == self._account else 0

    def _key(self, call: str | None) -> str:
        event = self._context.event
        return fingerprint((event.session, call) if call else (event.session, event.id, self._context.clock))


def _open_hold(context: RuleContext, state: RuleState, call: str | None) -> _Hold | None:
    noted = state.note("call/" + call) if call else None
    return hold if noted and context.clock < (hold := _Hold(*noted)).deadline else None


def _note(state: RuleState, call: str | None, hold: _Hold | None) -> None:
    if call:
        state.propose_note("call/" + call, hold and list(hold))
