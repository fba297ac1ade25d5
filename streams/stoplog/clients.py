"""`Client` and `AsyncClient`: the one client of `client/`, with the transport that its arguments name."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from stoplog.client.client import AsyncChecker, Checker, OnTimeout, Transport
from stoplog.kafka.connection import DEFAULT_PREFIX, Connection, Properties
from stoplog.kafka.transport import KafkaTransport

if TYPE_CHECKING:
    from stoplog.client.http_transport import HttpTransport


class _Connected:
    def __init__(
        self,
        brokers: str | None = None,
        *,
        prefix: str = DEFAULT_PREFIX,
        kafka_config: Properties | None = None,
        timeout: float = 10.0,
        on_timeout: OnTimeout = "deny",
        reply_to: str | None = None,
        url: str | None = None,
        token: str | None = None,
        mask: Iterable[str] | None = None,
    ) -> None:
        """`kafka_config` is librdkafka's properties, or a file of them. With `reply_to`, decisions are read from that
        reply topic alone; if it is missing, `KafkaError` is raised. An unreachable cluster raises nothing.

        With `url` and `token` it asks that gateway over HTTP, and takes none of Kafka's options.

        `mask` lists the types that are masked before an event goes to Kafka. A gateway masks by its own list.
        """
        if on_timeout not in ("deny", "allow") or not 0 < timeout < 86_400:
            raise ValueError('`on_timeout` is "deny" or "allow", and `timeout` is a positive number of seconds.')
        self._connection: KafkaTransport | HttpTransport
        transport: Transport
        if url is None:
            from stoplog.client.masking import Masking
            from stoplog.client.masking_transport import MaskingTransport

            masking = Masking(mask)
            self._connection = KafkaTransport(Connection(brokers, prefix, kafka_config), timeout, reply_to)
            transport = MaskingTransport(self._connection, masking)
        elif brokers or kafka_config or reply_to or mask is not None:
            raise ValueError("`url` names a gateway, so leave out `brokers`, `kafka_config`, `reply_to` and `mask`.")
        else:
            from stoplog.client import http_transport  # a hook that asks Kafka should not load httpx

            self._connection = transport = http_transport.HttpTransport(url, token, timeout)
        super().__init__(transport, on_timeout, timeout)  # type: ignore[call-arg]  # the checker's


class Client(_Connected, Checker):
    """Sends events to the workers and returns their decisions. Threads may share one."""

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_Connected, AsyncChecker):
    """`Client` for asyncio."""

    async def close(self) -> None:
        await self._connection.close_async()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
