"""How Faust's consumer connects. `tests/worker/test_faust_internals.py` pins the private names of aiokafka here."""

import asyncio
import contextlib
import logging
from typing import Any

from aiokafka import AIOKafkaClient
from aiokafka.abc import AbstractTokenProvider
from aiokafka.client import ConnectionGroup
from aiokafka.errors import KafkaConnectionError, RequestTimedOutError
from aiokafka.protocol.group import JoinGroupRequest, SyncGroupRequest

from stoplog.kafka.oauth import NoToken, oauth_extensions, token_for

_GLANCE = 0.05  # seconds for which a broker that has been silent is waited for

log = logging.getLogger("stoplog")


class OAuthTokens(AbstractTokenProvider):  # type: ignore[misc]
    """A token for each new connection. The broker closes one whose token has expired, and aiokafka opens another."""

    def __init__(self, properties: dict[str, str]) -> None:
        self._properties = properties

    async def token(self) -> str:
        try:
            return await asyncio.to_thread(token_for, self._properties)
        except NoToken as error:
            log.warning("%s", error)
            raise KafkaConnectionError from None  # which is tried again

    def extensions(self) -> dict[str, str]:
        return oauth_extensions(self._properties)


class SilentBrokerGuard:
    """Keeps a silent broker from holding up what a client asks of the others.

    By itself aiokafka opens one connection at a time, and asks any broker for the new leaders or the coordinator. So
    each attempt on a paused broker costs a whole timeout, and heartbeats wait behind them until the worker is expelled.
    """

    def __init__(self, client: Any, rebalance_seconds: float) -> None:
        self._client, self._rebalance_seconds = client, rebalance_seconds
        self._silent: set[int] = set()
        self._attempts: dict[tuple[int, int], asyncio.Task[Any]] = {}
        client.send, client._get_conn = self._send, self._connection
        client._get_conn_lock_value = contextlib.nullcontext()

    async def _connection(self, node_id: int, *, group: int = ConnectionGroup.DEFAULT, no_hint: bool = False) -> Any:
        client, place = self._client, (node_id, group)
        if (connection := client._conns.get(place)) is not None and connection.connected():
            return connection
        if place not in self._attempts:
            self._attempts[place] = asyncio.create_task(self._connect(node_id, group))
        attempt = self._attempts[place]
        await asyncio.wait([attempt], timeout=_GLANCE if node_id in self._silent else None)
        if attempt.done():
            return attempt.result()
        client.force_metadata_update()
        return None

    async def _connect(self, node: int, group: int) -> Any:
        try:
            connection = await AIOKafkaClient._get_conn(self._client, node, group=group)
        finally:
            del self._attempts[node, group]
        (self._silent.add if connection is None else self._silent.discard)(node)
        return connection

    async def _send(self, node_id: int, request: Any, *, group: int = ConnectionGroup.DEFAULT) -> Any:
        """aiokafka has one timeout for all requests. Ours is short, and joining may take a whole rebalance."""
        client, is_joining = self._client, isinstance(request, JoinGroupRequest | SyncGroupRequest)
        joining = await self._connection(node_id, group=group) if is_joining else None
        if joining is not None:
            joining._request_timeout += self._rebalance_seconds
        try:
            return await AIOKafkaClient.send(client, node_id, request, group=group)
        except RequestTimedOutError:
            self._silent.add(node_id)
            raise
        finally:
            if joining is not None:
                joining._request_timeout -= self._rebalance_seconds
