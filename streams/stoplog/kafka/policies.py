"""Writing and reading the policies topic."""

import contextlib
from collections.abc import Iterable

from stoplog.kafka.appending import append
from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read_whole
from stoplog.kafka.topics import Topics
from stoplog.policy.applied import Applied, Changes, Origin, applied_in, changes, stored_form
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


def apply(connection: Connection, policy: Policy, origin: Origin) -> tuple[int, Changes | None]:
    """The policy's offset and what it changes, which is None if it was in force already."""
    Topics(connection).ensure_policies()
    before = history(connection)
    if before and before[-1].policy.digest == policy.digest:
        return before[-1].offset, None
    offset = append(connection, connection.policies, stored_form(policy, seed=False, origin=origin))
    return offset, changes(before[-1].policy if before else None, policy)


def seed(connection: Connection, policy: Policy) -> None:
    """Only an empty topic is seeded, so a restart cannot roll production back."""
    if not Offsets(connection).ends(connection.policies, [0], committed=False)[0]:
        append(connection, connection.policies, stored_form(policy, seed=True, origin=Origin()))
