"""Watching for the approvals of asks."""

import contextlib
import threading
from collections import OrderedDict
from concurrent.futures import Future, InvalidStateError

import msgspec

from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.tail import Offsets, read
from stoplog.kernel.decide import FUTURE_TOLERANCE
from stoplog.records.clock import HOUR, parse_stamp
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.log import DUPLICATE, Record
from stoplog.records.placement import partition_of
from stoplog.waiting import ask_of, is_final

_WATCHED = 10_000


class Resolutions:
    """The final decision of each ask that a client was given, whoever sent its approval."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._finals: OrderedDict[tuple[str | None, str], Future[Decision]] = OrderedDict()

    def observe(self, record: Record, ours: bool) -> None:
        value = record.value or b""
        if (self._finals and b'"resolves":' in value) or (ours and b'"verdict":"ask"' in value):
            with contextlib.suppress(msgspec.MsgspecError):
                decision = decode_decision(value)
                if is_final(decision):
                    self._resolve(decision)
                elif ours and decision.verdict == "ask" and record.header(DUPLICATE) is None:
                    self._watch(decision)

    def final(self, asked: Decision, connection: Connection, topic: str) -> "Future[Decision]":
        since = parse_stamp(asked.time) - FUTURE_TOLERANCE - HOUR if asked.time else 0
        future, is_new = self._watch(asked)
        if is_new:  # a resend's decision, or another client's: its approval may have come already
            threading.Thread(target=self._look_back, args=(asked, since, connection, topic), daemon=True).start()
        return future

    def _watch(self, asked: Decision) -> tuple["Future[Decision]", bool]:
        ask = ask_of(asked)
        with self._lock:
            is_new = ask not in self._finals
            if is_new:
                self._finals[ask] = Future()
                self._finals[ask].set_running_or_notify_cancel()  # one waiter's timeout must not cancel another's wait
                if len(self._finals) > _WATCHED:
                    self._finals.popitem(last=False)
            return self._finals[ask], is_new

    def _resolve(self, decision: Decision) -> None:
        if future := self._finals.get(ask_of(decision)):
            with contextlib.suppress(InvalidStateError):  # only the first answer counts
                future.set_result(decision)

    def _look_back(self, asked: Decision, since: int, connection: Connection, topic: str) -> None:
        key, ask = (asked.session or "").encode(), ask_of(asked)
        try:
            offsets = Offsets(connection)
            home = [partition_of(key, offsets.partitions(topic))]
            seen = False
            for record in read(connection, topic, offsets.since(topic, home, since), offsets.ends(topic, home)):
                if record.key == key and record.value:
                    decision = decode_decision(record.value)
                    if seen and is_final(decision) and ask_of(decision) == ask:
                        return self._resolve(decision)
                    seen = seen or decision.digest == asked.digest
        except (KafkaError, msgspec.MsgspecError):
            with self._lock:  # so that the next wait looks again
                self._finals.pop(ask, None)
