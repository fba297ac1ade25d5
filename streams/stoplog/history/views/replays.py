"""How far a session has been recomputed, so that a long one need not be recomputed from its start for each page."""

import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from stoplog.history.audit.corrections import OldSession
from stoplog.history.log.source import LiveSource
from stoplog.records.limits import MIB
from stoplog.records.log import LogPosition, Record
from stoplog.rules.context import Subject

_KEPT_EVERY, _MOST_BYTES = 1_000, 64 * MIB  # steps, and the size of all that are kept


class SessionStretch(NamedTuple):
    """The offsets of one partition in which a session lies, from its start."""

    partition: int
    events: range
    decisions: range
    shown_from: int  # the offset of the first event that is wanted


class SessionReplay:
    def __init__(self, keep: Callable[[LogPosition, bytes], None] | None = None, kept: bytes | None = None) -> None:
        self.rows: dict[bytes, Any] = {}
        self.old_sessions: dict[bytes | None, OldSession] = {}
        self.subjects: dict[Subject, None] = {}  # all that it has had
        self.policy: str | None = None  # the digest of the last
        self._keep, self._steps = keep, 0
        if kept:  # by this process, and never stored
            self.rows, self.old_sessions, self.subjects, self.policy = pickle.loads(kept)

    def passed(self, event: Record, decision: Record | None, subject: Subject) -> None:
        self.subjects[subject], self._steps = None, self._steps + 1
        if decision is None:
            self._keep = None  # it may yet be decided
        elif self._keep and not self._steps % _KEPT_EVERY:
            state = self.rows, self.old_sessions, self.subjects, self.policy
            self._keep((event.offset + 1, decision.offset + 1), pickle.dumps(state))


class KeptReplays:
    """Threads may share one. It holds sessions' content, so an erasure must replace it."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[str, int, LogPosition], bytes] = OrderedDict()
        self._lock = threading.Lock()

    def resumed(self, source: LiveSource, session: str, stretch: SessionStretch) -> tuple[LiveSource, SessionReplay]:
        """The latest that is kept from before the wanted steps, or a new one, and what is left of the source."""
        whose, (partition, events, decisions, shown_from) = (session, stretch.events.start), stretch
        with self._lock:
            earlier = (key[2] for key in self._kept if key[:2] == whose and key[2][0] <= shown_from)
            at = max(earlier, default=(events.start, decisions.start))
            if kept := self._kept.get((*whose, at)):
                self._kept.move_to_end((*whose, at))
        rest = source.narrowed(partition, range(at[0], events.stop), range(at[1], decisions.stop))
        return rest, SessionReplay(partial(self._keep, *whose), kept)

    def _keep(self, session: str, start: int, at: LogPosition, state: bytes) -> None:
        with self._lock:
            self._kept[session, start, at] = state
            while sum(map(len, self._kept.values())) > _MOST_BYTES:
                self._kept.popitem(last=False)
