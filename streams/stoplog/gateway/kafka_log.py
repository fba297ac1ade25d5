"""Kafka as the gateway's log."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from stoplog.client.client import AsyncChecker
from stoplog.client.masking import Masking
from stoplog.client.masking_transport import MaskingTransport
from stoplog.client.outgoing import Checkable
from stoplog.gateway.trials import PastedTrials, ShadowTrials, TriedCandidate
from stoplog.history.log.following import Following
from stoplog.history.log.recent import SessionKeys
from stoplog.history.log.source import TopicSource
from stoplog.kafka import forwarders, overrides, policies, state, trimming
from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, Tail
from stoplog.kafka.topics import Topics
from stoplog.kafka.transport import KafkaTransport
from stoplog.policy.applied import Applied, Changes, Origin
from stoplog.policy.policy import Policy
from stoplog.records.clock import HOUR
from stoplog.records.decisions import Decision
from stoplog.records.log import LogPosition, Record


class KafkaLog:
    """It starts to read decisions when it first needs them."""

    def __init__(
        self,
        connection: Connection,
        timeout: float = 10,
        reply_to: str | None = None,
        refusal: Callable[[], str | None] = lambda: None,
        followed: Callable[[int], SessionKeys | None] = lambda since: None,
    ) -> None:
        """`followed` gives the only sessions that a follower from that time needs, if it does not need all."""
        self._followed = followed
        self._connection, self._timeout, self._reply_to, self.refusal = connection, timeout, reply_to, refusal
        self.masking, self.pasted, self._shadows = Masking(), PastedTrials(), ShadowTrials(connection)
        self.on_checked: Callable[[Decision], None] = lambda decision: None
        self._writer = overrides.OverridesWriter(connection)

    @cached_property
    def _transport(self) -> KafkaTransport:
        return KafkaTransport(self._connection, self._timeout, self._reply_to)

    @cached_property
    def _checker(self) -> AsyncChecker:
        return AsyncChecker(MaskingTransport(self._transport, self.masking))

    async def check(self, event: Checkable) -> Decision:
        self.on_checked(decision := await self._checker.check(event))
        return decision

    async def check_all(self, events: Sequence[Checkable]) -> list[Decision]:
        return await asyncio.gather(*map(self.check, events))

    async def wait(self, decision: Decision, timeout: float) -> Decision:
        return await self._checker.wait(decision, timeout)

    def obstacle(self) -> object:
        return self._transport.obstacle()

    def policies(self) -> list[Applied]:
        return policies.history(self._connection)

    def apply(self, policy: Policy, origin: Origin) -> tuple[int, Changes | None]:
        return policies.apply(self._connection, policy, origin)

    def shadows(self) -> dict[str, TriedCandidate]:
        return self._shadows.latest()

    def overrides(self) -> list[Record]:
        Offsets(self._connection).partitions(self._connection.events)
        return overrides.records(self._connection)

    def order(self, value: bytes) -> tuple[int, list[int]]:
        return self._writer.write(value)

    def create_replies(self, name: str) -> str:
        return Topics(self._connection).ensure_replies(name)

    def forwarders(self) -> dict[str, dict[int, LogPosition]]:
        return forwarders.positions(self._connection)

    def note_forwarded(self, name: str, positions: dict[int, LogPosition]) -> None:
        forwarders.note(self._connection, name, positions)

    def heads(self) -> Iterator[tuple[bytes, bytes | None]]:
        return state.heads_of_cut_partitions(self._connection)

    def trim(self, cuts: dict[int, LogPosition]) -> None:
        trimming.trim(self._connection, cuts)

    def source(self) -> TopicSource:
        return TopicSource(self._connection)

    def follow(self, since: int, positions: dict[int, LogPosition]) -> "_KafkaFollower":
        return _KafkaFollower(self._connection, since, positions, self._followed(since))


class _KafkaFollower(Following):
    def __init__(
        self, connection: Connection, since: int, positions: dict[int, LogPosition], keys: SessionKeys | None
    ) -> None:
        offsets = Offsets(connection)
        numbers = range(offsets.partitions(connection.decisions))
        self._applied = policies.history(connection)
        events = offsets.since(connection.events, numbers, since)
        decisions = offsets.since(connection.decisions, numbers, since - HOUR)  # stamped by the workers' clocks
        self._policies = Tail(
            connection, connection.policies, {0: self._applied[-1].offset + 1 if self._applied else 0}
        )
        super().__init__(
            connection, {number: (events[number], decisions[number]) for number in numbers} | positions, keys
        )

    def policies(self) -> list[Applied]:
        if new := policies.usable(self._policies.poll(0)):
            self._applied = self._applied + new
        return self._applied

    def close(self) -> None:
        self._policies.close()
        super().close()
