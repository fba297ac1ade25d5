"""Writing and reading the policies topic."""

import contextlib
from collections.abc import Iterable
from typing import Any

from stoplog.kafka.connection import PATIENCE, Connection
from stoplog.kafka.tail import Offsets, read_whole
from stoplog.kafka.topics import Topics
from stoplog.policy.applied import Applied, Changes, applied_in, changes, stored_form
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.log import Record


def usable(records: Iterable[Record]) -> list[Applied]:
    """The policies that workers adopt, oldest first. They pass over every other record too."""
    found = []
    for record in records:
        with contextlib.suppress(PolicyError):
            if applied := applied_in(record):
                found.append(applied)
    return found


def history(connection: Connection) -> list[Applied]:
    offsets = Offsets(connection)
    offsets.partitions(connection.policies)
    return usable(read_whole(offsets, connection.policies, 0))


def apply(connection: Connection, policy: Policy, by: str | None) -> tuple[int, Changes | None]:
    """The policy's offset and what it changes, which is None if it was in force already."""
    Topics(connection).ensure_policies()
    before = history(connection)
    if before and before[-1].policy.digest == policy.digest:
        return before[-1].offset, None
    offset = _append(connection, stored_form(policy, seed=False, by=by))
    return offset, changes(before[-1].policy if before else None, policy)


def seed(connection: Connection, policy: Policy) -> None:
    """Only an empty topic is seeded, so a restart cannot roll production back."""
    if not Offsets(connection).ends(connection.policies, [0], committed=False)[0]:
        _append(connection, stored_form(policy, seed=True, by=None))


def _append(connection: Connection, value: bytes) -> int:
    producer = connection.producer(message_timeout_ms=int(PATIENCE * 1_000))
    connection.partitions(producer, connection.policies)
    reports: list[Any] = []
    producer.produce(connection.policies, value, partition=0, on_delivery=lambda *report: reports.extend(report))
    producer.flush()
    error, message = reports
    if error is not None:
        raise connection.failure(f"write to {connection.policies}", error)
    return int(message.offset())
