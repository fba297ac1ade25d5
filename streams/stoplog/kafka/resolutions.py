"""Waiting for the answers to asks, whichever client was given the ask and whoever sends its approval."""

import contextlib
import threading
import time
from concurrent.futures import Future

import msgspec

from stoplog.client.open_asks import OpenAsks
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.tail import Offsets, read
from stoplog.kernel.decide import FUTURE_TOLERANCE
from stoplog.records.clock import HOUR, parse_stamp
from stoplog.records.decisions import Decision, decode_decision, decode_outline
from stoplog.records.log import DUPLICATE, Record
from stoplog.records.placement import partition_of

_SESSIONS_FOLLOWED = 10_000
_GATHERING = 0.1  # seconds, so that waits which come together share one reading


def follow(asks: OpenAsks, record: Record, event: Record | None = None) -> None:
    with contextlib.suppress(msgspec.MsgspecError):
        if decode_outline(record.value or b"").concerns_an_ask and record.header(DUPLICATE) is None:
            asks.observe(decode_decision(record.value or b""), event)


class Resolutions:
    """`asks` is to be shown every decision that the client reads. Older asks are looked up, by one thread for all."""

    def __init__(self) -> None:
        self.asks = OpenAsks(_SESSIONS_FOLLOWED)
        self._lock = threading.Lock()
        self._unknown: list[tuple[Decision, int]] = []  # each with a time before its ask was written
        self._is_looking = False

    def final(self, asked: Decision, connection: Connection, topic: str) -> "Future[Decision]":
        since = parse_stamp(asked.time) - FUTURE_TOLERANCE - HOUR if asked.time else 0
        future, is_unknown = self.asks.final(asked)
        if is_unknown:
            with self._lock:
                self._unknown.append((asked, since))
                if not self._is_looking:
                    self._is_looking = True
                    threading.Thread(target=self._look_back, args=(connection, topic), daemon=True).start()
        return future

    def _look_back(self, connection: Connection, topic: str) -> None:
        offsets = Offsets(connection)
        while True:
            time.sleep(_GATHERING)
            with self._lock:
                wanted, self._unknown = self._unknown, []
                self._is_looking = bool(wanted)
            if not wanted:
                return
            try:
                self.asks.take_in(_asks_around(offsets, topic, wanted))
            except KafkaError:
                for asked, _ in wanted:  # so that the next wait looks again
                    self.asks.forget(asked)


def _asks_around(offsets: Offsets, topic: str, wanted: list[tuple[Decision, int]]) -> OpenAsks:
    """Those of the sessions that are waited for, from their partitions."""
    keys, found = {(asked.session or "").encode() for asked, _ in wanted}, OpenAsks()
    count = offsets.partitions(topic)
    homes = {partition_of(key, count) for key in keys}
    starts = offsets.since(topic, homes, min(since for _, since in wanted))
    for record in read(offsets.connection, topic, starts, offsets.ends(topic, homes)):
        if record.key in keys:
            follow(found, record)
    return found
