"""A gateway as a process that lives on asks it: with one TLS context, and connections that are kept.

It needs only httpx, since LiteLLM's environment has none of stoplog's other libraries.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import httpx

from stoplog.client.gateway import OUTAGES, Gateway, Refusal, answer_in, hang_up, trouble_of
from stoplog.host.http import Idle, client_options

_parsed = lru_cache(maxsize=32)(httpx.URL)


class PooledGateway(Gateway):
    """Threads may share one."""

    def __init__(
        self, url: str, token: str | None, timeout: float, holder: str = "runtime", idle_seconds: float = 4
    ) -> None:
        super().__init__(url, token, timeout, holder)
        try:
            self._options = client_options(url, idle_seconds=idle_seconds)
        except httpx.InvalidURL as error:
            raise ValueError(f"The gateway's address cannot be used: {error}") from None
        self._idle = Idle[httpx.Client]()
        self._async_idle: tuple[asyncio.AbstractEventLoop | None, Idle[httpx.AsyncClient]] = None, Idle()

    def ask(self, route: str, body: bytes | None, timeout: float) -> dict[str, Any]:
        client = self._idle.take() or httpx.Client(**self._options)
        try:
            with _translated(body):
                reply = client.send(self._request(route, body, timeout))
        finally:
            if not self._idle.keeps(client):
                client.close()
        return answer_in(reply.status_code, reply.content)

    async def ask_async(self, route: str, body: bytes | None, timeout: float) -> dict[str, Any]:
        loop, idle = self._async_idle
        if loop is not asyncio.get_running_loop():  # a connection belongs to the loop that opened it
            self._async_idle = loop, idle = asyncio.get_running_loop(), Idle[httpx.AsyncClient]()
        client = idle.take() or httpx.AsyncClient(**self._options)
        try:
            with _translated(body):
                async with asyncio.timeout(timeout):
                    reply = await client.send(self._request(route, body, None))
        finally:
            if not idle.keeps(client):
                await client.aclose()
        return answer_in(reply.status_code, reply.content)

    def close(self) -> None:
        while client := self._idle.take():
            client.close()

    async def close_async(self) -> None:
        loop, idle = self._async_idle
        while loop is asyncio.get_running_loop() and (client := idle.take()):
            await client.aclose()

    def _request(self, route: str, body: bytes | None, timeout: float | None) -> httpx.Request:
        method, url = "GET" if body is None else "POST", _parsed(f"{self.url.rstrip('/')}/api/v2/{route}")
        limits = {"timeout": dict.fromkeys(("connect", "read", "write", "pool"), timeout)}
        return httpx.Request(method, url, content=body, headers=self.headers(), extensions=limits)


@contextmanager
def _translated(body: bytes | None) -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, OSError) as error:
        is_garbled = isinstance(error, httpx.RemoteProtocolError) and "disconnected" not in str(error)
        is_barred = isinstance(error, httpx.ProxyError) and not str(error).startswith(tuple(map(str, OUTAGES)))
        if is_garbled or is_barred:
            raise Refusal("refused", f"The reply is not a gateway's: {str(error)[:100]}.") from None
        if isinstance(error, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError):
            raise hang_up(body) from None
        raise trouble_of(error) from None
