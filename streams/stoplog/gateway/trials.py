"""The candidates that are being tried: by a shadow on live traffic, or by this server on the last days."""

import logging
import secrets
import threading
from collections.abc import Callable
from typing import Any, Protocol

from stoplog.gateway.refusals import Refused
from stoplog.history.log.source import LiveSource, Period, total_size
from stoplog.history.trial.changes import ChangeCounts
from stoplog.history.trial.diff import Comparison, diff_source
from stoplog.history.trial.shadow_changes import ShadowChanges
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.shadows import ShadowCandidate, ShadowNotes, ShadowProgress
from stoplog.kafka.tail import Offsets
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.clock import DAY, MINUTE, stamp

EXAMPLES = 50  # of each group
_PASTED_KEPT = 8

log = logging.getLogger("stoplog")


class TriedCandidate(Protocol):
    def policy(self) -> Policy: ...

    def state(self) -> dict[str, Any]:
        """What it is, and how far it has got."""

    def changes(self) -> dict[str, Any]:
        """As `ChangeCounts.described`, with `is_counted` false while some are missing."""


class _ShadowTrial:
    def __init__(self, connection: Connection, candidate: ShadowCandidate, progress: ShadowProgress) -> None:
        self._connection, self.candidate, self.progress = connection, candidate, progress
        self._changes, self._lock = ShadowChanges(connection, candidate.name, EXAMPLES), threading.Lock()

    def policy(self) -> Policy:
        try:
            policy = Policy.from_stored(self.candidate.policy)
        except PolicyError as error:
            raise Refused(400, "invalid_policy", f"This server cannot use the shadow's candidate: {error}") from None
        if policy.digest != self.candidate.digest:
            raise Refused(400, "invalid_policy", "The shadow's candidate does not match its digest.")
        return policy

    def state(self) -> dict[str, Any]:
        progress, offsets, events = self.progress, Offsets(self._connection), self._connection.events
        numbers = range(offsets.partitions(events))
        starts, ends = offsets.starts(events, numbers), offsets.ends(events, numbers)
        is_silent = progress.has_stopped or wall_clock() - progress.time > MINUTE
        return {
            "id": f"shadow/{progress.name}",
            "name": progress.name,
            "digest": self.candidate.digest,
            "state": "stopped" if is_silent else "live" if progress.is_caught_up else "catching up",
            "time": stamp(progress.time),
            "read": sum(max(progress.positions.get(each, (0, 0))[0] - starts[each], 0) for each in numbers),
            "events": sum(ends[each] - starts[each] for each in numbers),
        }

    def changes(self) -> dict[str, Any]:
        with self._lock:
            is_counted = self._changes.advance(1)
            return self._changes.tally.described(EXAMPLES) | {"is_counted": is_counted}


class ShadowTrials:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._notes, self._lock = connection, ShadowNotes(connection), threading.Lock()
        self._trials: dict[str, _ShadowTrial] = {}

    def latest(self) -> dict[str, TriedCandidate]:
        """By id."""
        with self._lock:
            known, self._trials = self._trials, {}
            for name, (candidate, progress) in self._notes.latest().items():
                trial = known.get(name) or _ShadowTrial(self._connection, candidate, progress)
                trial.candidate, trial.progress, self._trials[name] = candidate, progress, trial
            return {f"shadow/{name}": trial for name, trial in self._trials.items()}


class _Dropped(Exception):
    """Nobody can ask for this comparison any more."""


class PastedTrial:
    """It runs `diff` on a thread. Only one runs at a time, since the server also answers agents."""

    _turn = threading.Lock()

    def __init__(self, policy: Policy, days: int, by: str | None, source: Callable[[], LiveSource]) -> None:
        self.id, self.is_dropped = f"pasted/{secrets.token_hex(8)}", False
        self._policy, self._days, self._by, self._source, self._time = policy, days, by, source, wall_clock()
        self._start()

    def _start(self) -> None:
        self._tally: ChangeCounts | None = None
        self._failure: str | None = None
        self._read = self._events = self._erased = 0
        threading.Thread(target=self._compare, name="trial", daemon=True).start()

    def _compare(self) -> None:
        comparison = Comparison(self._policy, None, Period(self._time - self._days * DAY), EXAMPLES)
        try:
            with self._turn:
                self._tick(0)
                source = self._source()
                self._events, self._erased = total_size(source), source.erasures.read
                self._tally = diff_source(comparison, source, 1, self._tick)
        except _Dropped:
            pass
        except (InputError, KafkaError) as error:
            self._failure = str(error)
        except Exception as error:  # its own words could quote an event
            log.error("Trying a pasted candidate failed with %s.", type(error).__name__)
            self._failure = "The server failed. Try the candidate with `stoplog diff`."

    def _tick(self, count: int) -> None:
        self._read += count
        if self.is_dropped:
            raise _Dropped

    def policy(self) -> Policy:
        return self._policy

    def state(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "by": self._by,
            "days": self._days,
            "digest": self._policy.digest,
            "state": "failed" if self._failure else "done" if self._tally else "comparing",
            "failure": self._failure,
            "time": stamp(self._time),
            "read": self._events if self._tally else self._read,
            "events": self._events,
        }

    def changes(self) -> dict[str, Any]:
        tally, erased = self._tally, self._erased
        if tally is not None and self._source().erasures.read != erased:
            if self._tally is tally:
                self._start()
            tally = None
        return (tally or ChangeCounts(0)).described(EXAMPLES) | {"is_counted": tally is not None}


class PastedTrials(dict[str, PastedTrial]):
    """By id. They last as long as the server does."""

    def add(self, trial: PastedTrial) -> None:
        self[trial.id] = trial
        if len(self) > _PASTED_KEPT:
            self.pop(next(iter(self))).is_dropped = True
