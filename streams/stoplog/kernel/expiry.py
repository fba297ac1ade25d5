"""Deleting rows that have expired.

The kernel treats an expired row as gone whether or not it has been deleted, so when and how often a sweep runs
changes no decision.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from stoplog.kernel import approvals
from stoplog.kernel.decide import Kernel
from stoplog.kernel.rows import HEAD, SHARE, decode_row
from stoplog.kernel.session import Session
from stoplog.records.limits import ROWS_CLEARED_PER_SWEEP

# The rows of one table that begin with a letter: each key, with its stored form where that is at hand.
Walk = Callable[[bytes], Iterator[tuple[bytes, bytes | None]]]


class Sweeper:
    """Goes round the sessions' heads and the ledger's shares, a few at a time."""

    def __init__(self, kernel: Kernel, sessions: Walk, budgets: Walk) -> None:
        self._kernel, self._walks = kernel, {HEAD: sessions, SHARE: budgets}
        self._rounds = {letter: walk(letter) for letter, walk in self._walks.items()}

    def sweep(self, now: int, most: int, is_enough: Callable[[], bool] = lambda: False) -> None:
        """Looks at up to `most` rows of each table. `now` is the watermark of the next event to be decided."""
        for letter, rows in self._rounds.items():
            seen = 0
            for key, stored in islice(rows, most):
                seen += 1
                row = stored and decode_row(key, stored)  # a first look that leaves the cache alone
                if not row or row.sweep_at < now or (letter == HEAD and (row.held or row.retired)):
                    _sweep_row(self._kernel, key, now)
                    if is_enough():
                        return
            if seen < most:
                self._rounds[letter] = self._walks[letter](letter)


def walking(rows: dict[bytes, object]) -> Walk:
    """For a table in memory."""

    def walk(letter: bytes) -> Iterator[tuple[bytes, None]]:
        yield from ((key, None) for key in [key for key in rows if key[:1] == letter])

    return walk


def _sweep_row(kernel: Kernel, key: bytes, now: int) -> None:
    if key[:1] == SHARE:
        share = kernel.budgets.get(key)
        if share is not None and share.sweep_at < now:
            del kernel.budgets[key]
    else:
        session = Session(kernel.sessions, key[1:])
        if 0 < session.head.sweep_at < now or (session.head.retired and not session.head.seq):
            session.erase(ROWS_CLEARED_PER_SWEEP)
        elif session.head.retired:
            session.clear_retired(ROWS_CLEARED_PER_SWEEP)
            session.save()
        elif session.head.held:
            waiting = [ask for ask in approvals.every_ask(session) if not approvals.is_swept(ask, now)]
            if len(waiting) < session.head.held:
                approvals.keep(session, waiting)
                session.save()
