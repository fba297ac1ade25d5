"""Which asks are open and how the others ended, as a stream of decisions shows it.

`Guard`, the clients, the console and `stoplog approvals` all follow asks through this.
"""

import threading
from collections import OrderedDict
from concurrent.futures import Future
from typing import Any

from msgspec import Struct, field

from stoplog.records.canonical import canonical
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import Decision
from stoplog.records.limits import CALLERS_PER_ASK
from stoplog.records.log import Record
from stoplog.rules.context import Subject

AskKey = tuple[str, str]  # the session, and the id of the event that opened the ask

_ANSWERED_KEPT = 10_000


def ask_of(decision: Decision) -> AskKey:
    """The ask that a decision opens, joins or answers."""
    return decision.session or "", decision.resolves or decision.joins or decision.event or ""


def _terms(decision: Decision) -> object:
    return decision.hits, decision.covers, decision.changed and canonical(decision.obligations)


def _settled(decision: Decision) -> "Future[Decision]":
    (future := _uncancellable()).set_result(decision)
    return future


def _uncancellable() -> "Future[Decision]":
    """One waiter's timeout must not end another's wait."""
    future: Future[Decision] = Future()
    future.set_running_or_notify_cancel()
    return future


class OpenAsk(Struct, eq=False):
    first: Decision
    newest: Decision  # that showed the ask: a signature covers its digest
    record: Record | None = None  # of the first
    digests: list[str | None] = []  # of the decisions that showed just what `newest` does
    event: bytes | None = None  # for whoever has it to fill in
    subject: Subject = Subject()  # likewise: who made the call
    shown: dict[str, Any] | None = None  # likewise: how people see it
    callers: list[str] = []  # the repeats that joined it
    freed: Decision | None = None  # a remembered grant that covers it. It stays open until it is checked again
    final: "Future[Decision]" = field(default_factory=_uncancellable)


class OpenAsks:
    """Threads may share one. With `most`, the asks of the sessions that asked longest ago are forgotten past that."""

    def __init__(self, most: int | None = None) -> None:
        self._most, self._lock = most, threading.RLock()
        self._open: dict[str, dict[str, OpenAsk]] = {}
        self._latest: dict[str, Decision] = {}  # of each session that has open asks
        self._answered: OrderedDict[AskKey, Decision] = OrderedDict()

    def follows(self, session: str | None) -> bool:
        return session in self._open

    def observe(self, decision: Decision, record: Record | None = None) -> OpenAsk | None:
        """Takes a session's decisions in order, without resends. Returns the ask that this one opens."""
        session, name = key = ask_of(decision)
        if decision.time is None or decision.recheck:
            return None
        with self._lock:
            if decision.seq == 1:
                self._forget(session)
            ask, opened = self._open.get(session, {}).get(name), None
            if decision.verdict != "ask":
                if decision.resolves and (ask or not (decision.error and decision.error.code == "unknown_ask")):
                    self._close(key, decision)
                for other in decision.frees:
                    self._free((session, other), decision)
            elif ask is not None:
                is_same, ask.freed = _terms(ask.newest) == _terms(decision), None
                ask.digests = [*(ask.digests[1 - CALLERS_PER_ASK :] if is_same else ()), decision.digest]
                ask.newest, ask.callers = decision, [*ask.callers, decision.event or ""][-CALLERS_PER_ASK:]
            else:
                self._answered.pop(key, None)  # an approval that came before its ask answers nothing
                opened = self._add(key, OpenAsk(decision, decision, record, [decision.digest]))
            if session in self._open:
                self._latest[session] = decision
            return opened if name == decision.event else None

    def final(self, asked: Decision) -> tuple["Future[Decision]", bool]:
        """The decision that ends or frees the ask, and whether the ask was unknown, and so perhaps answered unseen."""
        session, name = key = ask_of(asked)
        with self._lock:
            if ask := self._open.get(session, {}).get(name):
                is_freed = ask.freed is not None and (ask.freed.seq or 0) > (asked.seq or 0)
                return _settled(ask.freed) if ask.freed and is_freed else ask.final, False
            if (answer := self._answered.get(key)) and (answer.seq or 0) > (asked.seq or 0):
                return _settled(answer), False
            return self._add(key, OpenAsk(asked, asked)).final, True

    def get(self, key: AskKey) -> OpenAsk | None:
        return self._open.get(key[0], {}).get(key[1])

    def sessions(self) -> list[str]:
        with self._lock:
            return list(self._open)

    def forget(self, asked: Decision) -> None:
        with self._lock:
            self._drop(ask_of(asked))

    def take_in(self, earlier: "OpenAsks") -> None:
        """Adds what another has seen of a stretch that ends no earlier than this one's start."""
        with self._lock:
            for key, answer in earlier._answered.items():
                ask = self._open.get(key[0], {}).get(key[1])
                if ask is None or (answer.seq or 0) > (ask.first.seq or 0):
                    self._close(key, answer)
            for session, asks in earlier._open.items():
                for name, ask in asks.items():
                    if name not in self._open.get(session, ()) and (session, name) not in self._answered:
                        self._add((session, name), ask)
                    elif ask.freed is not None:
                        self._free((session, name), ask.freed)

    def unexpired(self, ttl: int, now: int) -> list[OpenAsk]:
        """Oldest first. It forgets the others."""
        found = []
        with self._lock:
            for session, asks in list(self._open.items()):
                clock = max(now, parse_stamp(self._latest[session].time or ""))  # an answer is stamped with the present
                for name, ask in list(asks.items()):
                    opened = ask.record.time if ask.record else now
                    if now - opened > ttl or clock - parse_stamp(ask.first.time or "") > ttl:
                        self._drop((session, name))
                    elif name == ask.first.event:
                        found.append((opened, ask))
        return [ask for _, ask in sorted(found, key=lambda pair: pair[0])]

    def _add(self, key: AskKey, ask: OpenAsk) -> OpenAsk:
        self._open[key[0]] = self._open.pop(key[0], {}) | {key[1]: ask}
        self._latest.setdefault(key[0], ask.newest)
        if self._most is not None and len(self._open) > self._most:
            self._forget(next(iter(self._open)))
        return ask

    def _close(self, key: AskKey, answer: Decision) -> None:
        if ask := self._drop(key):
            ask.final.set_result(answer)
        self._answered.setdefault(key, answer)  # only the first answer counts
        if len(self._answered) > _ANSWERED_KEPT:
            self._answered.popitem(last=False)

    def _free(self, key: AskKey, grant: Decision) -> None:
        if ask := self.get(key):
            waited_for, ask.final, ask.freed = ask.final, _uncancellable(), grant
            waited_for.set_result(grant)

    def _drop(self, key: AskKey) -> OpenAsk | None:
        ask = self._open.get(key[0], {}).pop(key[1], None)
        if ask is not None and not self._open[key[0]]:
            self._forget(key[0])
        return ask

    def _forget(self, session: str) -> None:
        self._open.pop(session, None)
        self._latest.pop(session, None)
