"""The engine and the identity that a command's options name."""

from __future__ import annotations

import os
from functools import lru_cache

from stoplog.client.gateway import Gateway
from stoplog.client.reporter import APPROVAL_TIMEOUT, Reporter
from stoplog.hooks.engines import LocalEngine, WithFallback
from stoplog.hooks.environment import variable
from stoplog.host.login import login_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stoplog.client.reporter import VerdictSource

_IDENTITY = ("user", "agent", "workspace")
_PLACE = ("url", "token", "brokers", "prefix", "kafka_config", "reply_to")
OPTIONS = (*_IDENTITY, *_PLACE, "timeout", "wait", "approval_timeout")

TIMEOUT = 10.0

_IDLE_SECONDS = 50  # a model thinks for long between two calls, and most proxies keep a connection for a minute
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_NETWORK = (*_PROXIES, *map(str.lower, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR")


def reporter_for(options: dict[str, str], engine: VerdictSource | None = None) -> Reporter:
    user = options.get("user") or variable("LOGNAME") or variable("USER") or login_name()
    identity = {name: options.get(name) for name in _IDENTITY} | {"user": user}
    patience = float(options.get("approval_timeout", APPROVAL_TIMEOUT))
    return Reporter(engine or engine_for(options), identity, _waits(options), patience)


def _waits(options: dict[str, str]) -> bool:
    return options.get("wait", "0").lower() not in ("0", "false", "no", "off")


def engine_for(options: dict[str, str]) -> VerdictSource:
    """The gateway if a `url` is given, the local engine with `local`, and else Kafka. Connections stay open."""
    holder, offline = "waiting-hook" if _waits(options) else "hook", options.get("offline", "deny")
    timeout = float(options.get("timeout", TIMEOUT))
    if offline not in ("deny", "allow", "local"):
        raise ValueError("--offline is deny, allow or local")
    if "url" in options:
        gateway = _gateway(options["url"], options.get("token"), timeout, offline, tuple(map(variable, _NETWORK)))
        if offline == "deny":
            return gateway
        return WithFallback(gateway, LocalEngine(holder, timeout, is_offline=True) if offline == "local" else None)
    if "local" in options:
        return LocalEngine(holder, timeout)
    config = options.get("kafka_config")
    place = (options.get("brokers"), options.get("prefix", "stoplog"), config, options.get("reply_to"))
    return _kafka(*place, timeout, config and os.stat(config).st_mtime_ns)


@lru_cache(maxsize=16)
def _gateway(url: str, token: str | None, timeout: float, offline: str, network: tuple[str | None, ...]) -> Gateway:
    """Each `offline` has its own, since that decides whether it sets deadlines."""
    from stoplog.client.pooled import PooledGateway

    for name, value in zip(_NETWORK, network, strict=True):  # httpx and OpenSSL read them only from there
        os.environ.pop(name, None) if value is None else os.environ.update({name: value})
    return PooledGateway(url, token, timeout, idle_seconds=_IDLE_SECONDS)


@lru_cache(maxsize=16)
def _kafka(
    brokers: str | None, prefix: str, config: str | None, reply_to: str | None, timeout: float, changed_at: object
) -> VerdictSource:
    from stoplog.client.adapter_options import MappingClient
    from stoplog.clients import Client

    return MappingClient(Client(brokers, prefix=prefix, kafka_config=config, timeout=timeout, reply_to=reply_to))


def longest_hook(approval_timeout: float, timeout: float) -> float:
    """In seconds: one wait for an approver, and each verdict that one step can need."""
    return approval_timeout + 6 * timeout
