"""The table of routes, from which both the server and its OpenAPI description are made."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

from stoplog import __version__
from stoplog.client.api import Json as Json
from stoplog.gateway.callers import Caller
from stoplog.gateway.index.finding import IndexSearch
from stoplog.gateway.log import Log
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role
from stoplog.gateway.watching import Watcher
from stoplog.records.decisions import Error
from stoplog.records.limits import MIB

ROOT = "/api/v2"

T = TypeVar("T")


class Services(NamedTuple):
    log: Log
    watcher: Watcher
    tasks: set[asyncio.Task[None]]  # that go on after their request
    key: bytes | None = None  # with which this gateway vouches for those whom it knows
    patience: float = 0  # seconds for which a route waits until the index has all that has been decided
    has_points: bool = False  # it is a laptop's, and serves that machine's save points

    async def opened(self) -> None:
        """Returns once there is an index to ask."""
        if not self.watcher.opened.is_set():
            self.watcher.start()
            if not await asyncio.to_thread(self.watcher.opened.wait, 3):
                raise Refused(503, "unavailable", f"The server is not ready. {self.watcher.obstacle}")


class ApiRequest(NamedTuple):
    """A request that has been admitted. `query` is of its route's type."""

    caller: Caller
    body: bytes
    query: Any
    services: Services

    @property
    def log(self) -> Log:
        return self.services.log

    @property
    def watcher(self) -> Watcher:
        return self.services.watcher

    @property
    def finder(self) -> IndexSearch:
        return IndexSearch(self.watcher.database, self.caller)

    def parsed(self, shape: type[T] | Any) -> T:
        try:
            found: T = msgspec.json.decode(self.body, type=shape)
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            message = f"The request's body is not valid: {str(error)[:200]}"
            raise Refused(400, "invalid_request", message) from None
        return found

    def afterwards(self, work: Coroutine[Any, Any, None]) -> None:
        self.services.tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self.services.tasks.discard)


class RefusalBody(msgspec.Struct):
    error: Error


Handler = TypeVar("Handler", bound=Callable[[ApiRequest], Awaitable[Any]])


class Route(NamedTuple):
    method: str
    path: str
    roles: tuple[Role, ...]  # with none, any caller who is known
    handler: Callable[[ApiRequest], Awaitable[Any]]
    gives: Any = dict[str, Any]
    takes: Any = None  # `str` stands for plain text
    query: Any = None
    limit: int = MIB
    watches: bool = False  # it reads the index
    is_global: bool = False  # it is about every workspace

    def admit(self, caller: Caller) -> None:
        if self.roles and not set(self.roles) & set(caller.roles):
            raise Refused(403, "forbidden", f"This needs a token with the role {' or '.join(self.roles)}.")
        if self.is_global and caller.workspaces is not None:
            raise Refused(403, "forbidden", "This affects every workspace, and your token is limited to some of them.")

    async def answer(self, caller: Caller, body: bytes, query: Mapping[str, str], services: Services) -> bytes:
        names = services.watcher.names if self.watches or self.path.startswith(f"{ROOT}/overrides") else None
        if names is not None:
            query, body = names.in_query(query), names.in_body(body)
        try:
            given = self.query and msgspec.convert(dict(query), self.query, strict=False)
        except msgspec.ValidationError as error:
            raise Refused(400, "invalid_request", f"The request's query is not valid: {error}") from None
        if self.watches:
            await services.opened()
        if self.watches and services.patience:
            await asyncio.to_thread(services.watcher.catch_up, services.patience)
        answer = msgspec.json.encode(await self.handler(ApiRequest(caller, body, given, services)))
        return answer if names is None else names.in_answer(answer, services.log.masking)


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
        roles = " or ".join(route.roles) or "any"
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": route.handler.__name__,
            "description": " ".join([*(route.handler.__doc__ or "").split(), f"Role: {roles}."]),
            "parameters": [
                {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
                for name, schema in query["properties"].items()
            ],
            **({"requestBody": {"required": True} | content(route.takes)} if route.takes else {}),
            "responses": {
                "200": {"description": "Done."} | content(route.gives),
                "default": {"description": "Refused. A runtime treats this as a denial."} | content(RefusalBody),
            },
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "stoplog", "version": __version__},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}],
    }
