"""Putting the routes on a port."""

import fcntl
import logging
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, cast

import msgspec
import uvicorn
from starlette import routing
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from stoplog.gateway.access import Authenticator, body_of
from stoplog.gateway.api import runtimes
from stoplog.gateway.api.every import ROUTES
from stoplog.gateway.api.table import ROOT, ApiRequest, Json, RefusalBody, Route, Services, openapi
from stoplog.gateway.callers import Caller
from stoplog.gateway.kafka_log import KafkaLog
from stoplog.gateway.metrics import GatewayMetrics
from stoplog.gateway.notifying.channels import Channel
from stoplog.gateway.notifying.notifier import Notifier
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role
from stoplog.gateway.watching import Watcher
from stoplog.host import places
from stoplog.host.files import InputError
from stoplog.host.http import is_web_address
from stoplog.host.listening import is_loopback, listening
from stoplog.host.login import login_name
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.records.decisions import Error

_Endpoint = Callable[[Request], Awaitable[Response]]

_JSON = "application/json"
_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger("stoplog")


class GatewaySettings(NamedTuple):
    authenticator: Authenticator | None = None  # with none, it makes private tokens
    host: str = "127.0.0.1"
    port: int = 8642
    channels: Sequence[Channel] = ()
    console: bool = True
    timeout: float = 10.0
    reply_to: str | None = None
    key: bytes | None = None
    index_dir: Path | None = None
    public_url: str | None = None
    refusal: Callable[[], str | None] = lambda: None
    metrics_address: tuple[str, int] | None = None


def serve(connection: Connection, settings: GatewaySettings, on_ready: Callable[[str, str | None], None]) -> None:
    """Until SIGINT or SIGTERM. `on_ready` is given the address and, with private tokens, a link that signs in."""
    if settings.authenticator is None and not is_loopback(settings.host):
        raise InputError(f"To serve other machines on {settings.host}, the gateway needs --tokens or --issuer.")
    if settings.channels and not settings.console:
        raise InputError("--notify and --webhook need the console's view of the held calls; leave out --no-console.")
    if settings.public_url and not is_web_address(settings.public_url):
        raise InputError("--public-url must be the console's address, such as https://stoplog.example.com.")
    with ExitStack() as stack:
        listener = stack.enter_context(listening(settings.host, settings.port))
        host, port = f"[{settings.host}]" if ":" in settings.host else settings.host, listener.getsockname()[1]
        url, authenticator, link = f"http://{host}:{port}", settings.authenticator, None
        if authenticator is None:
            authenticator = stack.enter_context(_private_authenticator(settings.host, port))
            link = f"{url}/#token={places.private_token(settings.host, port, 'console')}" if settings.console else None
        public_url = (settings.public_url or url).rstrip("/")
        if authenticator.sign_in is not None:
            authenticator.sign_in.console = public_url
        notifier = Notifier(settings.channels, public_url) if settings.channels else None
        source = KafkaLog(connection, settings.timeout, settings.reply_to, settings.refusal)
        source.obstacle()  # it connects, and a reply topic that is missing ends the server here
        watcher = Watcher(source, notifier, settings.index_dir)
        stack.callback(watcher.stop)
        if settings.console:
            watcher.start()
        server = server_for(Services(source, watcher, set(), settings.key), authenticator, settings.console)
        if settings.metrics_address is not None:
            metrics = GatewayMetrics()
            source.on_checked, server.config.app = metrics.count, metrics.around(cast(Starlette, server.config.app))
            if settings.console:
                metrics.watch(watcher)
            stack.enter_context(metrics.serving(*settings.metrics_address))
        on_ready(url, link)
        server.run([listener])


@contextmanager
def _private_authenticator(host: str, port: int) -> Iterator[Authenticator]:
    """While it holds the lock of its address, this user's commands and clients send their private tokens there."""
    callers = {
        "console": Caller(login_name() or "console", tuple(Role), names_sessions=True),
        "runtime": Caller("runtime", (Role.RUNTIME,), names_sessions=True),
    }
    authenticator, path = (
        Authenticator.with_private_tokens(Path(places.gateway()), callers),
        Path(places.gateway_lock(host, port)),
    )
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield authenticator
        finally:
            path.unlink(missing_ok=True)


def server_for(
    services: Services, authenticator: Authenticator, has_console: bool = True, more: Sequence[Route] = ()
) -> uvicorn.Server:
    """A watcher that has not been started starts when a route first needs it."""
    app = _application(services, authenticator, has_console, more)
    config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=1)
    config.timeout_keep_alive = 75  # longer than any client's, or a check could meet a connection as it closes
    # A verdict needs the interpreter several times, and would wait 5 ms each time behind a page that recomputes.
    sys.setswitchinterval(0.0002)
    return uvicorn.Server(config)


def _application(
    services: Services, authenticator: Authenticator, has_console: bool, more: Sequence[Route]
) -> Starlette:
    routes = [each for each in ROUTES if has_console or each in runtimes.routes or each.path == f"{ROOT}/policy"]
    routes += more
    fixed: dict[str, tuple[bytes, str]] = {}  # the sign-in page needs them, and they hold no data
    for file in (files("stoplog.gateway") / "console").iterdir() if has_console else ():
        if kind := _KINDS.get(Path(file.name).suffix):
            fixed[f"/{file.name}".removesuffix("index.html")] = file.read_bytes(), kind

    async def page(request: Request) -> Response:
        content, kind = fixed[request.scope["path"]]
        return Response(content, 200, _HEADERS, kind)

    async def described(asking: ApiRequest) -> Json:
        return openapi(routes)

    async def alive(request: Request) -> Response:
        is_stuck = services.watcher.is_stuck
        return Response("stuck\n" if is_stuck else "alive\n", 503 if is_stuck else 200, _HEADERS, "text/plain")

    async def ready(request: Request) -> Response:
        obstacle: object = services.log.obstacle() or (has_console and services.watcher.obstacle)
        try:
            if authenticator.tokens is not None:
                authenticator.tokens.find("")
        except InputError as error:
            obstacle = error
        return Response("not ready\n" if obstacle else "ready\n", 503 if obstacle else 200, _HEADERS, "text/plain")

    async def no_route(request: Request, error: Any) -> Response:
        failure = RefusalBody(Error("not_found", "There is no such route for this method. /openapi.json lists them."))
        return Response(msgspec.json.encode(failure), error.status_code, _HEADERS, _JSON)

    return Starlette(
        exception_handlers={404: no_route, 405: no_route},
        routes=[
            *(
                routing.Route(route.path, _endpoint(route, authenticator, services), methods=[route.method])
                for route in routes
            ),
            *(routing.Route(path, page) for path in fixed),
            *(authenticator.sign_in.routes(_HEADERS) if authenticator.sign_in and has_console else ()),
            routing.Route(
                "/openapi.json", _endpoint(Route("GET", "/openapi.json", (), described), authenticator, services)
            ),
            routing.Route("/healthz", alive),
            routing.Route("/readyz", ready),
        ],
    )


def _endpoint(route: Route, authenticator: Authenticator, services: Services) -> _Endpoint:
    async def respond(request: Request) -> Response:
        try:
            caller = await authenticator.caller(request)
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
        if refused.status == 401 and authenticator.sign_in:
            headers["Stoplog-Sign-In"] = "auth/sign-in"
        failure = RefusalBody(Error(refused.code, refused.message))
        return Response(msgspec.json.encode(failure), refused.status, headers, _JSON)

    return respond
