"""The routes in a command's own process, for whoever has Kafka's credentials. Its ACLs say what they may do."""

import asyncio
import json

from stoplog.client.api import Api, Json, Unavailable
from stoplog.gateway.api.every import ROUTES
from stoplog.gateway.api.table import ROOT, Services
from stoplog.gateway.callers import Caller
from stoplog.gateway.kafka_log import KafkaLog
from stoplog.gateway.refusals import Refused
from stoplog.gateway.watching import IndexScope, Watcher
from stoplog.history.log.recent import SessionKeys, sessions_that_asked
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kafka.connection import Connection


class DirectApi(Api):
    def __init__(self, connection: Connection, name: str | None, reach: IndexScope, keys: SessionKeys | None) -> None:
        """It reads the sessions with these keys, or else all. With no `reach.since`, it needs only those that asked."""
        log = KafkaLog(
            connection, followed=lambda since: sessions_that_asked(connection, since) if reach.since is None else keys
        )
        reach = reach._replace(since=wall_clock()) if reach.since is None else reach
        self._services, self._caller = Services(log, Watcher(log, reach=reach), set()), Caller.unchecked(name)
        self._loop = asyncio.new_event_loop()

    def _ask(self, route: str, body: bytes | None, query: dict[str, str]) -> Json:
        method, watcher = "GET" if body is None else "POST", self._services.watcher
        [found] = (each for each in ROUTES if (each.method, each.path) == (method, f"{ROOT}/{route}"))
        if found.watches and watcher.obstacle:
            watcher.start()
            if not watcher.catch_up(None) and watcher.failure:
                raise watcher.failure
        try:
            answer = self._loop.run_until_complete(found.answer(self._caller, body or b"", query, self._services))
        except Refused as refusal:
            raise (Unavailable if refusal.status == 503 else InputError)(refusal.message) from None
        return dict(json.loads(answer))

    def finish(self) -> None:
        """Does what the routes have left for after their answers."""
        if self._services.tasks:
            self._loop.run_until_complete(asyncio.wait(self._services.tasks))
        self._services.watcher.stop()
