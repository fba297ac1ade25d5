"""A gateway as a process that lives on asks it: with one TLS context, and connections that are kept.

It needs only httpx, since LiteLLM's environment has none of stoplog's other libraries.
"""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from stoplog.client.gateway import OUTAGES, Gateway, Refusal, answer_in, hang_up, trouble_of
from stoplog.host.http import client_options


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
        self._pools: dict[int, httpx.Client] = {}  # by process: a child must not write to its parent's connections
        self._async_pool: tuple[asyncio.AbstractEventLoop, httpx.AsyncClient] | None = None

    def ask(self, route: str, body: bytes | None, timeout: float) -> dict[str, Any]:
        pool = self._pools.get(os.getpid()) or self._pools.setdefault(os.getpid(), httpx.Client(**self._options))
        with _translated(body):
            reply = pool.send(self._request(route, body, timeout))
        return answer_in(reply.status_code, reply.content)

    async def ask_async(self, route: str, body: bytes | None, timeout: float) -> dict[str, Any]:
        loop, kept = asyncio.get_running_loop(), self._async_pool
        if kept is None or kept[0] is not loop:  # a connection belongs to the loop that opened it
            self._async_pool = kept = loop, httpx.AsyncClient(**self._options)
        with _translated(body):
            async with asyncio.timeout(timeout):
                reply = await kept[1].send(self._request(route, body, None))
        return answer_in(reply.status_code, reply.content)

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    async def close_async(self) -> None:
        kept, self._async_pool = self._async_pool, None
        if kept and kept[0] is asyncio.get_running_loop():
            await kept[1].aclose()

    def _request(self, route: str, body: bytes | None, timeout: float | None) -> httpx.Request:
        method, url = "GET" if body is None else "POST", f"{self.url.rstrip('/')}/api/v2/{route}"
        limits = {"timeout": httpx.Timeout(timeout).as_dict()}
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
