"""Kafka as the gateway's log."""

from stoplog.history.log.following import Following
from stoplog.history.views.held import recent_decisions
from stoplog.kafka import policies
from stoplog.kafka.client import AsyncClient
from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, Tail
from stoplog.policy.applied import Applied, Changes
from stoplog.policy.policy import Policy
from stoplog.records.clock import HOUR
from stoplog.records.decisions import Decision


class KafkaLog(AsyncClient):
    def __init__(self, connection: Connection, timeout: float, reply_to: str | None) -> None:
        brokers, prefix, properties = connection.brokers, connection.prefix, connection.properties
        super().__init__(brokers, prefix=prefix, kafka_config=properties, timeout=timeout, reply_to=reply_to)
        self._connection = connection

    def obstacle(self) -> object:
        return self._obstacle()

    def policies(self) -> list[Applied]:
        return policies.history(self._connection)

    def apply(self, policy: Policy, by: str | None) -> tuple[int, Changes | None]:
        return policies.apply(self._connection, policy, by)

    def recent_decisions(self, session: str) -> list[Decision]:
        return recent_decisions(self._connection, session)

    def follow(self, since: int) -> "_Follower":
        return _Follower(self._connection, since)


class _Follower(Following):
    def __init__(self, connection: Connection, since: int) -> None:
        offsets = Offsets(connection)
        numbers = range(offsets.partitions(connection.decisions))
        self._applied = policies.history(connection)
        events = offsets.since(connection.events, numbers, since)
        decisions = offsets.since(connection.decisions, numbers, since - HOUR)  # stamped by the workers' clocks
        self._tail = Tail(connection, connection.policies, {0: self._applied[-1].offset + 1 if self._applied else 0})
        super().__init__(connection, {number: (events[number], decisions[number]) for number in numbers})

    def policies(self) -> list[Applied]:
        self._applied = self._applied + policies.usable(self._tail.poll(0))
        return self._applied

    def close(self) -> None:
        self._tail.close()
        super().close()
