"""The engine and the identity that a command's options name."""

from __future__ import annotations

from stoplog.client.gateway import Gateway
from stoplog.client.reporter import APPROVAL_TIMEOUT, Reporter
from stoplog.hooks.engines import LocalEngine, WithFallback
from stoplog.host.login import login_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stoplog.client.reporter import VerdictSource

_IDENTITY = ("user", "agent", "workspace")
_PLACE = ("url", "token", "brokers", "prefix", "kafka_config", "reply_to")
OPTIONS = (*_IDENTITY, *_PLACE, "timeout", "wait", "approval_timeout")

TIMEOUT = 10.0


def reporter_for(options: dict[str, str], engine: VerdictSource | None = None) -> Reporter:
    """With no `engine`, the gateway if a `url` is given, the local engine with `local`, and else Kafka."""
    identity = {name: options.get(name) for name in _IDENTITY} | {"user": options.get("user") or login_name()}
    waits = options.get("wait", "0").lower() not in ("0", "false", "no", "off")
    patience = float(options.get("approval_timeout", APPROVAL_TIMEOUT))
    return Reporter(
        engine or _engine(options, float(options.get("timeout", TIMEOUT)), waits), identity, waits, patience
    )


def _engine(options: dict[str, str], timeout: float, waits: bool) -> VerdictSource:
    holder, offline = "waiting-hook" if waits else "hook", options.get("offline", "deny")
    if offline not in ("deny", "allow", "local"):
        raise ValueError("--offline is deny, allow or local")
    if "url" in options:
        gateway = Gateway(options["url"], options.get("token"), timeout)
        if offline == "deny":
            return gateway
        return WithFallback(gateway, LocalEngine(holder, timeout, is_offline=True) if offline == "local" else None)
    if "local" in options:
        return LocalEngine(holder, timeout)
    from stoplog.client.adapter_options import MappingClient
    from stoplog.clients import Client

    prefix, config, reply_to = options.get("prefix", "stoplog"), options.get("kafka_config"), options.get("reply_to")
    return MappingClient(
        Client(options.get("brokers"), prefix=prefix, kafka_config=config, timeout=timeout, reply_to=reply_to)
    )


def longest_hook(approval_timeout: float, timeout: float) -> float:
    """In seconds: one wait for an approver, and each verdict that one step can need."""
    return approval_timeout + 6 * timeout
