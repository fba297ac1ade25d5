"""Putting the routes on a port."""

import logging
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
from stoplog.host.listening import is_loopback, listening
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.records.decisions import Error
from stoplog.web.access import Door, body_of
from stoplog.web.api import runtimes
from stoplog.web.api.every import ROUTES
from stoplog.web.api.table import ROOT, Failure, Route, Services, openapi
from stoplog.web.kafka_log import KafkaLog
from stoplog.web.refusals import Refused
from stoplog.web.watching import Watcher
from stoplog.web.webhook import Webhook

_Endpoint = Callable[[Request], Awaitable[Response]]

_JSON = "application/json"
_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger("stoplog")


class Settings(NamedTuple):
    door: Door
    host: str = "127.0.0.1"
    port: int = 8642
    webhook: str | None = None
    console: bool = True
    timeout: float = 10.0
    reply_to: str | None = None
    key: bytes | None = None
    index_dir: Path | None = None
    public_url: str | None = None
    refusal: Callable[[], str | None] = lambda: None


def serve(connection: Connection, settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Until SIGINT or SIGTERM."""
    if not (settings.door.tokens or settings.door.provider or is_loopback(settings.host)):
        raise InputError(f"Anyone who reaches {settings.host} could approve calls, so it needs --tokens or --issuer.")
    if settings.webhook and not settings.console:
        raise InputError("--webhook needs the console's view of the held calls; leave out --no-console.")
    webhook = Webhook(settings.webhook) if settings.webhook else None
    with listening(settings.host, settings.port) as listener:
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"http://{host}:{listener.getsockname()[1]}"
        if webhook is not None:
            webhook.console = settings.public_url or url
        source = KafkaLog(connection, settings.timeout, settings.reply_to, settings.refusal)
        source.obstacle()  # it connects, and a reply topic that is missing ends the server here
        watcher = Watcher(source, webhook, settings.index_dir)
        if settings.console:
            watcher.start()
        server = server_for(Services(source, watcher, set(), settings.key), settings.door, settings.console)
        on_ready(url)
        try:
            server.run([listener])
        finally:
            watcher.stop()


def server_for(services: Services, door: Door, has_console: bool = True) -> uvicorn.Server:
    """A watcher that has not been started starts when a route first needs it."""
    sys.setswitchinterval(0.0005)  # a verdict should not queue behind the console's indexing
    app = _application(services, door, has_console)
    return uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=1)
    )


def _application(services: Services, door: Door, has_console: bool) -> Starlette:
    routes = [each for each in ROUTES if has_console or each in runtimes.routes or each.path == f"{ROOT}/policy"]
    fixed = {"/openapi.json": (msgspec.json.encode(openapi(routes)), _JSON), "/healthz": (b"alive\n", "text/plain")}
    for file in (files("stoplog.web") / "console").iterdir() if has_console else ():
        if kind := _KINDS.get(Path(file.name).suffix):
            fixed[f"/{file.name}".removesuffix("index.html")] = file.read_bytes(), kind

    async def page(request: Request) -> Response:
        content, kind = fixed[request.scope["path"]]
        return Response(content, 200, _HEADERS, kind)

    async def ready(request: Request) -> Response:
        obstacle: object = services.log.obstacle() or (has_console and services.watcher.obstacle)
        try:
            if door.tokens is not None:
                door.tokens.find("")
        except InputError as error:
            obstacle = error
        return Response("not ready\n" if obstacle else "ready\n", 503 if obstacle else 200, _HEADERS, "text/plain")

    async def no_route(request: Request, error: Any) -> Response:
        failure = Failure(Error("not_found", "There is no such route for this method. /openapi.json lists them."))
        return Response(msgspec.json.encode(failure), error.status_code, _HEADERS, _JSON)

    return Starlette(
        exception_handlers={404: no_route, 405: no_route},
        routes=[
            *(routing.Route(route.path, _endpoint(route, door, services), methods=[route.method]) for route in routes),
            *(routing.Route(path, page) for path in fixed),
            routing.Route("/readyz", ready),
        ],
    )


def _endpoint(route: Route, door: Door, services: Services) -> _Endpoint:
    async def respond(request: Request) -> Response:
        try:
            caller = await door.caller(request)
            route.admit(caller)
            body = await body_of(request, route.limit) if route.takes else b""
            return Response(await route.answer(caller, body, request.query_params, services), 200, _HEADERS, _JSON)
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
