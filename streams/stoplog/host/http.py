"""How every HTTP client of stoplog's is made. Only the local engine's socket is spoken to without httpx."""

import logging
import ssl
from typing import Any

import httpx

from stoplog.host.listening import is_loopback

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


def is_web_address(url: str) -> bool:
    try:
        parts = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        return False
    return parts.scheme in ("http", "https") and bool(parts.host) and (parts.port is None or 0 < parts.port < 1 << 16)
