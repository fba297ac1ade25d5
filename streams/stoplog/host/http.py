"""How every HTTP client of stoplog's is made. Only the local engine's socket is spoken to without httpx."""

import logging
import os
import ssl
from collections import defaultdict, deque
from typing import Any, Generic, TypeVar

import httpx

from stoplog.host.listening import is_loopback

T = TypeVar("T")

_MOST_IDLE = 128

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each URL, and a webhook's is a secret


def client_options(url: str, authority: str | None = None, idle_seconds: float = 4) -> dict[str, Any]:
    """For a client that is kept, and asks only this server. It trusts the system's certificates, or that file's."""
    is_secure = url.lower().startswith("https:")
    return {
        "verify": ssl.create_default_context(cafile=authority)
        if is_secure
        else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        "trust_env": not is_loopback(httpx.URL(url).host),  # a proxy would reach its own machine, and read the token
        # No request queues behind slow ones. An idle connection is dropped before most servers would drop it.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=idle_seconds),
    }


class Idle(Generic[T]):
    """Clients that wait for their next request. Threads may share one, and a forked process starts with none.

    httpx looks through all the connections of a client for each request, which with 100 callers takes ten times as
    long as the request itself. So each request borrows a client, which never has more than one connection.
    """

    def __init__(self) -> None:
        self._by_process = defaultdict[int, deque[T]](deque)

    def take(self) -> T | None:
        """The one that was used last, whose connection is the likeliest to be open."""
        try:
            return self._by_process[os.getpid()].pop()
        except IndexError:
            return None

    def keeps(self, client: T) -> bool:
        """False if there are enough. The caller then closes it."""
        if has_room := len(idle := self._by_process[os.getpid()]) < _MOST_IDLE:
            idle.append(client)
        return has_room


def is_web_address(url: str) -> bool:
    try:
        parts = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        return False
    return parts.scheme in ("http", "https") and bool(parts.host) and (parts.port is None or 0 < parts.port < 1 << 16)
