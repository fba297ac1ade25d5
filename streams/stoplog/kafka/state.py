"""Looking into the workers' state, which outlasts the events that it came from."""

from collections.abc import Iterator

from stoplog.kafka.connection import Connection
from stoplog.kafka.tail import Offsets, read_whole
from stoplog.kernel.rows import HEAD


def heads_of_cut_partitions(connection: Connection) -> Iterator[tuple[bytes, bytes | None]]:
    """Every version of each session's head row, in order, where the events have lost their beginning."""
    offsets = Offsets(connection)
    starts = offsets.starts(connection.events, range(offsets.partitions(connection.events)))
    for partition in (partition for partition, start in starts.items() if start):
        records = read_whole(offsets, connection.changelog("sessions"), partition)
        yield from ((each.key, each.value) for each in records if each.key and each.key[:1] == HEAD)
