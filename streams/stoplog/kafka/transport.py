"""A client's transport through Kafka."""

import asyncio
import contextlib
import ctypes
import os
import time
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial

import msgspec

from stoplog.client.client import awaited_within, result_within
from stoplog.kafka.connection import Connection, KafkaError, Unreachable
from stoplog.kafka.exchange import Exchange
from stoplog.kafka.resolutions import Resolutions, follow
from stoplog.records.decisions import Decision, Error, decode_decision, unjudged
from stoplog.records.intake import TOO_LARGE, names_in
from stoplog.records.limits import EVENT_BYTES

_RESEND_AFTER = 2.0  # a copy to a reply topic is written after the commit, and a crash in between loses it


class _Link:
    def __init__(self, connection: Connection, timeout: float, reply_to: str | None) -> None:
        self.resolutions = Resolutions()
        self.exchange = Exchange(connection, timeout, reply_to, partial(follow, self.resolutions.asks))


def _close_own(links: dict[int, _Link]) -> None:
    for process, link in list(links.items()):
        if process == os.getpid():
            link.exchange.close()
        else:  # inherited through a fork: destroying it would wait for threads that are gone
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(link))


class KafkaTransport:
    """With `reply_to` it reads that reply topic alone, and raises `KafkaError` if the topic is missing."""

    def __init__(self, connection: Connection, timeout: float, reply_to: str | None) -> None:
        self._timeout, self._patience = timeout, timeout if reply_to is None else _RESEND_AFTER
        self._connect = partial(_Link, connection, timeout, reply_to)
        self._links = {os.getpid(): self._connect()}
        self._closer = weakref.finalize(self, _close_own, self._links)
        if reply_to is not None:
            self._exchange.tried.wait(timeout)
            if not isinstance(self._exchange.obstacle, Unreachable):
                self.close()
                raise self._exchange.obstacle

    def decide(self, raw: bytes) -> Decision:
        if unsendable := self._unsendable(raw):
            return unsendable
        deadline, reply = time.monotonic() + self._timeout, Future[bytes]()
        if self._exchange.ready.wait(self._timeout):
            with contextlib.suppress(KafkaError):  # the reply keeps it
                for seconds in self._sends(raw, reply, deadline):
                    result_within(reply, seconds)
        return self._decision(raw, reply)

    async def decide_async(self, raw: bytes) -> Decision:
        if unsendable := self._unsendable(raw):
            return unsendable
        deadline, reply = time.monotonic() + self._timeout, Future[bytes]()
        try:
            if await self._ready(deadline):
                with contextlib.suppress(KafkaError):
                    for seconds in self._sends(raw, reply, deadline):
                        await awaited_within(reply, seconds)
        finally:
            reply.cancel()
        return self._decision(raw, reply)

    def answer(self, asked: Decision, timeout: float) -> Decision | None:
        deadline = time.monotonic() + timeout
        is_ready = self._exchange.ready.wait(timeout)
        return result_within(self._final(asked), deadline - time.monotonic()) if is_ready else None

    async def answer_async(self, asked: Decision, timeout: float) -> Decision | None:
        deadline = time.monotonic() + timeout
        is_ready = await self._ready(deadline)
        return await awaited_within(self._final(asked), deadline - time.monotonic()) if is_ready else None

    def obstacle(self) -> KafkaError | None:
        return None if self._exchange.ready.is_set() else self._exchange.obstacle

    def close(self) -> None:
        self._closer()

    async def close_async(self) -> None:
        await asyncio.to_thread(self.close)

    @property
    def _link(self) -> _Link:
        """Threads do not survive a fork, so a child process connects anew."""
        process = os.getpid()
        if process not in self._links and self._links.setdefault(process, new := self._connect()) is not new:
            new.exchange.close()  # another thread was quicker
        return self._links[process]

    @property
    def _exchange(self) -> Exchange:
        return self._link.exchange

    async def _ready(self, deadline: float) -> bool:
        while not self._exchange.ready.is_set() and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        return self._exchange.ready.is_set()

    def _unsendable(self, raw: bytes) -> Decision | None:
        if len(raw) > EVENT_BYTES:
            return unjudged(TOO_LARGE, *names_in(raw))
        if not self._closer.alive:
            return unjudged(Error("unavailable", "The client has been closed."), *names_in(raw))
        return None

    def _sends(self, raw: bytes, reply: "Future[bytes]", deadline: float) -> Iterator[float]:
        """Sends the event until it is answered or late, and gives the time to wait after each sending."""
        while not reply.done() and (left := deadline - time.monotonic()) > 0:
            self._exchange.send(raw, names_in(raw)[1], reply)
            yield min(left, self._patience)

    def _decision(self, raw: bytes, reply: "Future[bytes]") -> Decision:
        reply.cancel()
        try:
            if reply.cancelled():
                raise self._exchange.obstacle.with_traceback(None)
            return decode_decision(reply.result())
        except Unreachable as obstacle:
            return unjudged(Error("timeout", f"No verdict came within {self._timeout:g} s. {obstacle}"), *names_in(raw))
        except (KafkaError, msgspec.MsgspecError) as refusal:  # never allowed: it would not pass by itself
            return unjudged(Error("unavailable", str(refusal)), *names_in(raw))

    def _final(self, asked: Decision) -> "Future[Decision]":
        return self._link.resolutions.final(asked, self._exchange.connection, self._exchange.topic)
