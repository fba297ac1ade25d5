"""Asking for verdicts through Kafka, or through a gateway in front of it."""

import asyncio
import contextlib
import ctypes
import os
import time
import weakref
from concurrent.futures import Future
from functools import partial
from typing import Any, Literal, Self

import msgspec

from stoplog.callers.outgoing import Checkable, serialise
from stoplog.callers.over_http import OverHttp
from stoplog.callers.waiting import LONGEST_WAIT, after_recheck, answer_for, no_answer, recheck_of
from stoplog.kafka.connection import DEFAULT_PREFIX, Connection, KafkaError, Properties, Unreachable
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


class _Calls:
    """What both clients share. Nothing here blocks once it is built."""

    def __init__(
        self,
        brokers: str | None = None,
        *,
        prefix: str = DEFAULT_PREFIX,
        kafka_config: Properties | None = None,
        timeout: float = 10.0,
        on_timeout: Literal["deny", "allow"] = "deny",
        reply_to: str | None = None,
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        """`kafka_config` is librdkafka's properties, or a file of them. With `reply_to`, decisions are read from that
        reply topic alone; if it is missing, `KafkaError` is raised. An unreachable cluster raises nothing.

        With `url`, and perhaps a `token`, it asks that gateway over HTTP, and takes none of Kafka's options.
        """
        if on_timeout not in ("deny", "allow") or not 0 < timeout < 86_400:
            raise ValueError('`on_timeout` is "deny" or "allow", and `timeout` is a positive number of seconds.')
        self._timeout, self._on_timeout = timeout, on_timeout
        self._patience = timeout if reply_to is None else _RESEND_AFTER
        self._http, self._links = None, dict[int, _Link]()
        self._closer = weakref.finalize(self, _close_own, self._links)
        if url is not None:
            if brokers or kafka_config or reply_to:
                raise ValueError(
                    "With `url` the gateway talks to Kafka: leave out `brokers`, `kafka_config` and `reply_to`."
                )
            self._http = OverHttp(url, token, timeout, on_timeout)
            return
        self._connect = partial(_Link, Connection(brokers, prefix, kafka_config), timeout, reply_to)
        self._links[os.getpid()] = self._connect()
        if reply_to is not None:
            self._exchange.tried.wait(timeout)
            if not isinstance(self._exchange.obstacle, Unreachable):
                self._closer()
                raise self._exchange.obstacle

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

    def _obstacle(self) -> KafkaError | None:
        return None if self._exchange.ready.is_set() else self._exchange.obstacle

    def _prepare(self, event: Checkable) -> bytes | Decision:
        raw = serialise(event)
        if isinstance(raw, bytes) and len(raw) > EVENT_BYTES:
            return unjudged(TOO_LARGE, *names_in(raw))
        if isinstance(raw, bytes) and not self._closer.alive:
            return unjudged(Error("unavailable", "The client has been closed."), *names_in(raw))
        return raw

    def _decision(self, raw: bytes, reply: "Future[bytes]") -> Decision:
        reply.cancel()
        try:
            if reply.cancelled():
                raise self._exchange.obstacle.with_traceback(None)
            return decode_decision(reply.result())
        except Unreachable as obstacle:
            error = Error("timeout", f"No verdict came within {self._timeout:g} s. {obstacle}")
            return unjudged(error, *names_in(raw), verdict=self._on_timeout)
        except (KafkaError, msgspec.MsgspecError) as refusal:  # never allowed: it would not pass by itself
            return unjudged(Error("unavailable", str(refusal)), *names_in(raw))

    def _final(self, decision: Decision) -> "Future[Decision]":
        return self._link.resolutions.final(decision, self._exchange.connection, self._exchange.topic)


class Client(_Calls):
    """Sends events to the workers and returns their decisions. Threads may share one."""

    def check(self, event: Checkable) -> Decision:
        """The decision for a typed event or a mapping. With none in time, a local one that follows `on_timeout`."""
        deadline = time.monotonic() + self._timeout
        raw = self._prepare(event)
        if isinstance(raw, Decision):
            return raw
        if self._http:
            return self._http.check(raw)
        reply: Future[bytes] = Future()
        if self._exchange.ready.wait(self._timeout):
            while not reply.done() and (left := deadline - time.monotonic()) > 0:
                self._exchange.send(raw, names_in(raw)[1], reply)
                with contextlib.suppress(TimeoutError):
                    reply.exception(min(left, self._patience))
        return self._decision(raw, reply)

    def wait(self, decision: Decision, timeout: float) -> Decision:
        """The final decision for an ask, or a local denial if nobody answers it in time."""
        if decision.verdict != "ask":
            return decision
        if self._http:
            return self._http.wait(decision, timeout)
        deadline = time.monotonic() + min(timeout, LONGEST_WAIT)
        try:
            if not self._exchange.ready.wait(deadline - time.monotonic()):
                raise TimeoutError
            final = self._final(decision).result(deadline - time.monotonic())
        except TimeoutError:
            return no_answer(decision, timeout)
        again = recheck_of(decision, final)
        return after_recheck(decision, self.check(again)) if again else answer_for(decision, final)

    def close(self) -> None:
        self._closer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Calls):
    """`Client` for asyncio."""

    async def check(self, event: Checkable) -> Decision:
        deadline = time.monotonic() + self._timeout
        raw = self._prepare(event)
        if isinstance(raw, Decision):
            return raw
        if self._http:
            return await self._http.check_async(raw)
        reply: Future[bytes] = Future()
        try:
            if await self._ready(deadline):
                settled = _signal(reply)
                while not reply.done() and (left := deadline - time.monotonic()) > 0:
                    self._exchange.send(raw, names_in(raw)[1], reply)
                    await asyncio.wait([settled], timeout=min(left, self._patience))
        finally:
            reply.cancel()
        return self._decision(raw, reply)

    async def wait(self, decision: Decision, timeout: float) -> Decision:
        if decision.verdict != "ask":
            return decision
        if self._http:
            return await self._http.wait_async(decision, timeout)
        deadline = time.monotonic() + timeout
        if await self._ready(deadline):
            final = self._final(decision)
            await asyncio.wait([_signal(final)], timeout=max(deadline - time.monotonic(), 0))
            if final.done():
                again = recheck_of(decision, final.result())
                return (
                    after_recheck(decision, await self.check(again)) if again else answer_for(decision, final.result())
                )
        return no_answer(decision, timeout)

    async def _ready(self, deadline: float) -> bool:
        while not self._exchange.ready.is_set() and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        return self._exchange.ready.is_set()

    async def close(self) -> None:
        await asyncio.to_thread(self._closer)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def _signal(future: "Future[Any]") -> "asyncio.Future[None]":
    """Done when the future is. Unlike `wrap_future`, it carries no exception and cancels nothing."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[None] = loop.create_future()

    def notify(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(done.set_result, None)

    future.add_done_callback(notify)
    return done
