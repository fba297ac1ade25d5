"""What model calls in flight may still cost.

A reservation against a day or a month lies in the ledger, and one against a session in the rule's state. Either way
an entry under the call's id says where it is, so that usage settles it although the day or the subject has changed.
"""

from operator import attrgetter
from typing import Any, NamedTuple

from stoplog.records.canonical import fingerprint
from stoplog.records.clock import MINUTE
from stoplog.rules.context import RuleContext
from stoplog.rules.questions import Account
from stoplog.rules.state import RuleState, Table, Value

_LAPSES_AFTER = 10 * MINUTE


_QUEUE = Value[list[Any]]([])  # the unit, the first and the next number, and their sum
_QUEUED = Table[list[int]]("hold/")  # the amount and the deadline
_BY_CALL = Table[list[Any]]("call/")


class _Reservation(NamedTuple):
    place: Any  # its number in the session's queue, or its account as a list
    amount: int
    deadline: int


class SessionReservations:
    """A queue of entries, numbered from `first` to before `end`. The clock never goes back, so they lapse in order."""

    def __init__(self, context: RuleContext, state: RuleState, unit: str) -> None:
        self._context, self._state, self._unit = context, state, unit
        stored_unit, first, end, held = _QUEUE.get(state) or (unit, 0, 0, 0)
        self._first: int = first
        self._end: int = end
        self.held: int = held if stored_unit == unit else 0  # tokens cannot weigh on dollars
        while self.held:
            amount, deadline = _QUEUED.get(state, str(self._first)) or (0, 0)
            if amount and context.clock < deadline:
                break
            self.held -= amount
            self._first += 1
        if not self.held:
            self._first = self._end
        if self._first != first:
            self._save(always=True)

    def place(self, call: str | None, amount: int) -> None:
        reservation = _Reservation(self._end, amount + self.settle(call), self._context.clock + _LAPSES_AFTER)
        _QUEUED.set(self._state, str(reservation.place), [reservation.amount, reservation.deadline])
        _note(self._state, call, reservation)
        self._end += 1
        self.held += reservation.amount
        self._save()

    def settle(self, call: str | None) -> int:
        """Returns the amount that the call held."""
        reservation = _open_reservation(self._context, self._state, call)
        if reservation is None or type(reservation.place) is not int or reservation.place < self._first:
            return 0
        _QUEUED.set(self._state, str(reservation.place), [0, 0])
        _note(self._state, call, None)
        self.held -= reservation.amount
        self._save()
        return reservation.amount

    def _save(self, always: bool = False) -> None:
        _QUEUE.set(self._state, [self._unit, self._first, self._end, self.held], always=always)


class SharedReservations:
    """The reservations of all sessions on one account."""

    def __init__(self, context: RuleContext, state: RuleState, unit: str, account: Account) -> None:
        self._context, self._state = context, state
        self._account = account._replace(label=f"{account.label}/held-{unit}")

    @property
    def held(self) -> int:
        held: int = self._state.shared(self._context, self._account, attrgetter("held"))
        return held

    def place(self, call: str | None, amount: int) -> None:
        label, owner, ends = self._account
        reservation = _Reservation(
            [label, list(owner), ends], amount + self.settle(call), self._context.clock + _LAPSES_AFTER
        )
        self._state.hold(self._account, self._key(call), reservation.amount, reservation.deadline)
        _note(self._state, call, reservation)

    def settle(self, call: str | None) -> int:
        """Returns the amount that the call held on this account."""
        reservation = _open_reservation(self._context, self._state, call)
        if reservation is None or type(reservation.place) is not list:
            return 0
        label, owner, ends = reservation.place
        account = Account(label, tuple(owner), ends)
        self._state.hold(account, self._key(call), 0, 0)
        _note(self._state, call, None)
        return reservation.amount if account == self._account else 0

    def _key(self, call: str | None) -> str:
        event = self._context.event
        return fingerprint((event.session, call) if call else (event.session, event.id, self._context.clock))


def _open_reservation(context: RuleContext, state: RuleState, call: str | None) -> _Reservation | None:
    noted = _BY_CALL.get(state, call) if call else None
    return reservation if noted and context.clock < (reservation := _Reservation(*noted)).deadline else None


def _note(state: RuleState, call: str | None, reservation: _Reservation | None) -> None:
    if call and reservation:
        _BY_CALL.set(state, call, list(reservation))
    elif call:
        _BY_CALL.delete(state, call)
