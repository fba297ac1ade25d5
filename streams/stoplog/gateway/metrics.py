"""What Prometheus sees of a gateway. It has a port of its own, which need not be as open as the API's."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, start_http_server
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stoplog.gateway.api.every import ROUTES
from stoplog.gateway.api.table import ROOT
from stoplog.gateway.watching import Watcher
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.records.clock import SECOND
from stoplog.records.decisions import Decision

_PREFIX = "stoplog_gateway_"
_PATHS = frozenset(route.path for route in ROUTES)  # any other would let a caller choose a label


class GatewayMetrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(f"{_PREFIX}requests", "Of the API.", ("route", "status"), registry=registry)
        self._seconds = Histogram(f"{_PREFIX}check_seconds", "Until a check is answered.", registry=registry)
        self._timeouts = Counter(f"{_PREFIX}timeouts", "Checks that got no verdict in time.", registry=registry)
        self._waits = self._gauge("waits", "Requests that wait for the answer to an ask.")

    def count(self, decision: Decision) -> None:
        """The answer to a check."""
        if decision.seq is None and decision.error is not None and decision.error.code == "timeout":
            self._timeouts.inc()

    def watch(self, watcher: Watcher) -> None:
        def oldest() -> float:
            now = wall_clock()
            return (now - min((ask.record.time for ask in watcher.held() if ask.record), default=now)) / SECOND

        self._gauge("index_lag_seconds", "Since the index last had the whole log.").set_function(lambda: watcher.lag)
        self._gauge("oldest_held_call_seconds", "How long it has waited, or 0.").set_function(oldest)

    def around(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["path"] not in _PATHS:
                return await app(scope, receive, send)
            route, began, is_wait = scope["path"].removeprefix(ROOT), time.monotonic(), scope["path"] == f"{ROOT}/wait"

            async def noting(message: Message) -> None:
                if message["type"] == "http.response.start":
                    self._requests.labels(route, message["status"]).inc()
                    if route == "/check":
                        self._seconds.observe(time.monotonic() - began)
                await send(message)

            if not is_wait:
                return await app(scope, receive, noting)
            with self._waits.track_inprogress():
                return await app(scope, receive, noting)

        return counted

    @contextmanager
    def serving(self, host: str, port: int) -> Iterator[None]:
        try:
            server, _ = start_http_server(port, host, self._registry)
        except OSError as error:
            raise InputError(f"The metrics port {host}:{port} cannot be used: {error.strerror}.") from None
        try:
            yield
        finally:
            server.shutdown()

    def _gauge(self, name: str, help: str) -> Gauge:
        return Gauge(_PREFIX + name, help, registry=self._registry)
