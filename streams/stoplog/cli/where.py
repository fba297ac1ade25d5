"""Where a command finds the log: a gateway, the local engine, or Kafka itself."""

import inspect
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from stoplog.cli.options import Brokers, KafkaConfig, Prefix
from stoplog.cli.printing import say
from stoplog.client.api import Api, RemoteApi
from stoplog.client.gateway import Gateway
from stoplog.hooks.command_options import TIMEOUT
from stoplog.hooks.engines import LocalEngine
from stoplog.host import places
from stoplog.host.files import InputError
from stoplog.host.login import login_name
from stoplog.kafka.connection import DEFAULT_BROKERS, DEFAULT_PREFIX, Connection

if TYPE_CHECKING:
    from stoplog.gateway.index.adding import IndexedEvent
    from stoplog.history.log.recent import SessionKeys
    from stoplog.history.log.source import LiveSource, Source

_GatewayOption = Annotated[
    str | None,
    Option(
        "--url",
        metavar="URL",
        help="Ask this gateway, with $STOPLOG_TOKEN. Without --brokers, it defaults to $STOPLOG_URL.",
    ),
]
_Local = Annotated[bool, Option("--local", help="Ask the engine that `setup` installed on this machine.")]


class Where(NamedTuple):
    url: str | None = None
    local: bool = False
    brokers: str | None = None
    prefix: str = DEFAULT_PREFIX
    kafka_config: Path | None = None

    @property
    def is_named(self) -> bool:
        return bool(self.url or self.local or self.brokers or self.kafka_config)

    @property
    def connection(self) -> Connection:
        return Connection(self.brokers, self.prefix, self.kafka_config)

    def gateway(self) -> Gateway | None:
        """None where Kafka is meant."""
        url = self.url or (None if self.is_named else os.environ.get("STOPLOG_URL"))
        if url and self.local:
            raise InputError("Give --url or --local, not both.")
        if self.local and not os.path.exists(places.policy(False)):
            raise InputError("This machine has no local engine. `stoplog setup` installs one.")
        if self.local or (not url and not self.is_named and _has_only_an_engine()):
            return LocalEngine("console", TIMEOUT)
        if not url:
            return None
        from stoplog.client.pooled import PooledGateway

        try:
            return PooledGateway(url, os.environ.get("STOPLOG_TOKEN"), TIMEOUT, "console")
        except ValueError as error:
            raise InputError(f"{error}.") from None

    def remote(self) -> RemoteApi | None:
        gateway = self.gateway()
        if isinstance(gateway, LocalEngine):
            return RemoteApi(gateway, "The local engine")
        return RemoteApi(gateway, f"The gateway at {gateway.url}") if gateway else None

    @contextmanager
    def api(
        self,
        since: int | None = None,
        keeps: Callable[["IndexedEvent"], bool] = lambda seen: False,
        meters: bool = False,
        keys: "SessionKeys | None" = None,
    ) -> Iterator[Api]:
        """From Kafka it reads the held calls, and lists the decisions that `keeps` accepts.

        With `since`, it also reads all from then on: of the sessions with these `keys`, or else of all.
        """
        if remote := self.remote():
            yield remote
            return
        from stoplog.gateway.direct import DirectApi
        from stoplog.gateway.watching import IndexScope

        direct = DirectApi(self.connection, login_name(), IndexScope(since, keeps, meters), keys)
        try:
            yield direct
        finally:
            direct.finish()

    def live_source(self, workspace: str | None = None) -> "LiveSource":
        """Given a workspace, a gateway leaves out the others, as it must for a token that is limited to that one."""
        from stoplog.history.log.remote import GatewaySource
        from stoplog.history.log.source import TopicSource

        return GatewaySource(remote, workspace) if (remote := self.remote()) else TopicSource(self.connection)

    def source(self, archive: Path | None, workspace: str | None = None) -> "Source":
        from stoplog.history.log import journal
        from stoplog.history.log.archive import Archive

        if archive is None:
            return self.live_source(workspace)
        return journal.Journal(archive) if (archive / journal.MARKER).exists() else Archive(archive)


@cache
def _has_only_an_engine() -> bool:
    """So that on a laptop no option is needed."""
    if not os.path.exists(places.policy(False)) or not os.path.exists(places.state("setup.json")):
        return False
    host, _, port = DEFAULT_BROKERS.partition(":")
    try:
        socket.create_connection((host, int(port)), 1).close()
    except OSError:
        say("Asking this machine's local engine.")
        return True
    return False


def _options(
    url: _GatewayOption = None,
    local: _Local = False,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
) -> None:
    """Only its signature is used."""


def located(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command, whose first parameter is a `Where`, the options that make one."""
    own, added = (list(inspect.signature(each).parameters.values()) for each in (command, _options))

    @wraps(command)
    def run(**given: Any) -> None:
        command(Where(*map(given.pop, Where._fields)), **given)

    run.__signature__ = inspect.Signature(own[1:] + added)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in own[1:] + added}
    return run
