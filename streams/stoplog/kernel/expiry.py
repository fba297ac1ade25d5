"""Deleting rows that have expired.

The kernel treats an expired row as gone whether or not it has been deleted, so when and how often a sweep runs
changes no decision.
"""

from stoplog.kernel import asks
from stoplog.kernel.decide import Kernel
from stoplog.kernel.rows import HEAD, SHARE
from stoplog.kernel.session import Session


def sweep(kernel: Kernel, key: bytes) -> None:
    """Looks at one session, by the key of its head, or at one share of the ledger."""
    now = kernel.watermark
    if key[:1] == SHARE:
        share = kernel.budgets.get(key)
        if share is not None and share.sweep_at < now:
            del kernel.budgets[key]
    elif key[:1] == HEAD:
        session = Session(kernel.sessions, key[1:])
        if 0 < session.head.sweep_at < now:
            session.erase()
        elif session.head.held:
            waiting = [ask for ask in asks.every_ask(session) if not asks.is_swept(ask, now)]
            if len(waiting) < session.head.held:
                asks.keep(session, waiting)
                session.save()
