"""Deleting rows that have expired.

The kernel treats an expired row as gone whether or not it has been deleted, so when and how often a sweep runs
changes no decision.
"""

from stoplog.kernel import approvals
from stoplog.kernel.decide import Kernel
from stoplog.kernel.rows import HEAD, SHARE
from stoplog.kernel.session import Session
from stoplog.records.limits import ROWS_CLEARED_PER_SWEEP


def sweep(kernel: Kernel, key: bytes) -> None:
    """Looks at one session, by the key of its head, or at one share of the ledger."""
    now = kernel.watermark
    if key[:1] == SHARE:
        share = kernel.budgets.get(key)
        if share is not None and share.sweep_at < now:
            del kernel.budgets[key]
    elif key[:1] == HEAD:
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
