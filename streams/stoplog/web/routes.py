"""The table of routes, from which both the server and its OpenAPI description are made."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

import msgspec

from stoplog import __version__
from stoplog.records.decisions import Error
from stoplog.records.limits import MIB
from stoplog.web.log import Log
from stoplog.web.tokens import Role, Token
from stoplog.web.watching import Watcher

ROOT = "/api/v2"


class Asking(NamedTuple):
    """A request that has been admitted. `query` is of its route's type."""

    token: Token | None
    body: bytes
    query: Any
    log: Log
    watcher: Watcher


class Failure(msgspec.Struct):
    error: Error


Handler = TypeVar("Handler", bound=Callable[[Asking], Awaitable[Any]])


class Route(NamedTuple):
    method: str
    path: str
    roles: tuple[Role, ...]
    handler: Callable[[Asking], Awaitable[Any]]
    gives: Any = dict[str, Any]
    takes: Any = None  # `str` stands for plain text
    query: Any = None
    limit: int = MIB


class Routes(list[Route]):
    def add(self, method: str, path: str, *roles: Role, **shapes: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.append(Route(method, ROOT + path, roles, handler, **shapes))
            return handler

        return register


def openapi(routes: list[Route]) -> dict[str, Any]:
    components: dict[str, Any] = {}

    def content(shape: Any) -> dict[str, Any]:
        [schema], named = msgspec.json.schema_components([shape], ref_template="#/components/schemas/{name}")
        components.update(named)
        return {"content": {"text/plain" if shape is str else "application/json": {"schema": schema}}}

    paths: dict[str, Any] = {}
    for route in routes:
        query = msgspec.json.schema(route.query)["$defs"][route.query.__name__] if route.query else {"properties": {}}
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": route.handler.__name__,
            "description": f"{' '.join((route.handler.__doc__ or '').split())} Role: {' or '.join(route.roles)}.",
            "parameters": [
                {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
                for name, schema in query["properties"].items()
            ],
            **({"requestBody": {"required": True} | content(route.takes)} if route.takes else {}),
            "responses": {
                "200": {"description": "Done."} | content(route.gives),
                "default": {"description": "Refused. A runtime treats this as a denial."} | content(Failure),
            },
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "stoplog", "version": __version__},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}],
    }
