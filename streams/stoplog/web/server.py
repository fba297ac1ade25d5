"""Putting the routes on a port."""

import logging
import socket
import sys
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import uvicorn
from starlette import routing
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from stoplog.host.files import InputError
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.records.decisions import Error
from stoplog.web import console_routes, runtime_routes
from stoplog.web.access import Refused, admitted, body_of, is_loopback
from stoplog.web.kafka_log import KafkaLog
from stoplog.web.log import Log
from stoplog.web.routes import Asking, Failure, Route, openapi
from stoplog.web.tokens import Role, Tokens
from stoplog.web.watching import Watcher
from stoplog.web.webhook import Webhook

_Endpoint = Callable[[Request], Awaitable[Response]]

_JSON = "application/json"
_PAGES = {"/": ("index.html", "text/html"), "/console.css": ("console.css", "text/css")}
_PAGES |= {f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("console", "pages", "parts")}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger("stoplog")


class Settings(NamedTuple):
    host: str = "127.0.0.1"
    port: int = 8642
    tokens: Path | None = None
    webhook: str | None = None
    console: bool = True
    timeout: float = 10.0
    reply_to: str | None = None


def serve(connection: Connection, settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Until SIGINT or SIGTERM."""
    if settings.tokens is None and not is_loopback(settings.host):
        raise InputError(f"Anyone who reaches {settings.host} could approve calls, so it needs --tokens.")
    if settings.webhook and not settings.console:
        raise InputError("--webhook needs the console's view of the held calls; leave out --no-console.")
    tokens = Tokens(settings.tokens) if settings.tokens else None
    on_held = Webhook(settings.webhook).tell if settings.webhook else lambda held: None
    with listening(settings.host, settings.port) as listener:
        source = KafkaLog(connection, settings.timeout, settings.reply_to)
        watcher = Watcher(source, on_held) if settings.console else None
        if watcher is not None:
            watcher.start()
        server = server_for(source, tokens, watcher)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        on_ready(f"http://{host}:{listener.getsockname()[1]}")
        try:
            server.run([listener])
        finally:
            if watcher is not None:
                watcher.stop()


def server_for(source: Log, tokens: Tokens | None, watcher: Any) -> uvicorn.Server:
    """A watcher that has not been started starts when the console first needs it. With none, there is no console."""
    sys.setswitchinterval(0.0005)  # a verdict should not queue behind the console's indexing
    app = _application(tokens, Asking(None, b"", None, source, watcher))
    return uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=1)
    )


def listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Port {port} of {host} cannot be used: {str(error.strerror).partition(' (')[0]}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(tokens: Tokens | None, shared: Asking) -> Starlette:
    routes = [*runtime_routes.routes, *(console_routes.routes if shared.watcher else ())]
    fixed = {"/openapi.json": (msgspec.json.encode(openapi(routes)), _JSON), "/healthz": (b"alive\n", "text/plain")}
    if shared.watcher:
        folder = files("stoplog.web") / "console"
        fixed |= {path: ((folder / name).read_bytes(), kind) for path, (name, kind) in _PAGES.items()}

    async def page(request: Request) -> Response:
        content, kind = fixed[request.scope["path"]]
        return Response(content, 200, _HEADERS, kind)

    async def ready(request: Request) -> Response:
        obstacle: object = shared.log.obstacle() or (shared.watcher and shared.watcher.obstacle)
        try:
            if tokens is not None:
                tokens.find("")
        except InputError as error:
            obstacle = error
        return Response("not ready\n" if obstacle else "ready\n", 503 if obstacle else 200, _HEADERS, "text/plain")

    async def no_route(request: Request, error: Any) -> Response:
        failure = Failure(Error("not_found", "There is no such route for this method. /openapi.json lists them."))
        return Response(msgspec.json.encode(failure), error.status_code, _HEADERS, _JSON)

    return Starlette(
        exception_handlers={404: no_route, 405: no_route},
        routes=[
            *(routing.Route(route.path, _endpoint(route, tokens, shared), methods=[route.method]) for route in routes),
            *(routing.Route(path, page) for path in fixed),
            routing.Route("/readyz", ready),
        ],
    )


def _endpoint(route: Route, tokens: Tokens | None, shared: Asking) -> _Endpoint:
    async def respond(request: Request) -> Response:
        try:
            token = admitted(request, tokens, route.roles)
            if Role.RUNTIME not in route.roles:
                shared.watcher.start()
            body = await body_of(request, route.limit) if route.takes else b""
            asking = shared._replace(token=token, body=body, query=_query(request, route))
            return Response(msgspec.json.encode(await route.handler(asking)), 200, _HEADERS, _JSON)
        except Refused as error:
            refused = error
        except KafkaError as error:
            refused = Refused(503, "unavailable", str(error))
        except Exception as error:  # its own words could quote an event
            log.error("%s %s failed with %s.", route.method, route.path, type(error).__name__)
            refused = Refused(500, "internal", "The server failed; its log says where.")
        headers = _HEADERS | {"Connection": "close"} | ({"WWW-Authenticate": "Bearer"} if refused.status == 401 else {})
        failure = Failure(Error(refused.code, refused.message))
        return Response(msgspec.json.encode(failure), refused.status, headers, _JSON)

    return respond


def _query(request: Request, route: Route) -> Any:
    try:
        return route.query and msgspec.convert(dict(request.query_params), route.query, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(400, "invalid_request", f"The query is not what this route takes: {error}") from None
