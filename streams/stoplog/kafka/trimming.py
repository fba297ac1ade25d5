"""Deleting the beginnings of the events, the decisions and the shadows' decisions."""

from confluent_kafka import TopicPartition

from stoplog.kafka.connection import PATIENCE, Connection
from stoplog.kafka.tail import Offsets, places_of, read
from stoplog.records.log import LogPosition


def trim(connection: Connection, cuts: dict[int, LogPosition]) -> None:
    offsets = Offsets(connection)
    places = places_of(connection, cuts)
    for topic in connection.metadata(offsets.admin).topics:
        if topic.startswith(connection.shadows) and topic != connection.shadow_notes:
            places += (_shadow_cut(offsets, topic, partition, event) for partition, (event, _) in cuts.items())
    deleting = offsets.admin.delete_records(places, request_timeout=3 * PATIENCE, operation_timeout=2 * PATIENCE)
    for place, future in deleting.items():
        connection.result(f"trim {place.topic}", future)


def _shadow_cut(offsets: Offsets, topic: str, partition: int, first_event: int) -> TopicPartition:
    starts, ends = offsets.starts(topic, [partition]), offsets.ends(topic, [partition])
    kept = (each.offset for each in read(offsets.connection, topic, starts, ends) if (each.answers or 0) >= first_event)
    return TopicPartition(topic, partition, next(kept, ends[partition]))
