"""How far each forwarder has sent, kept as the offsets of a consumer group that has no members."""

from confluent_kafka import ConsumerGroupTopicPartitions

from stoplog.kafka.connection import PATIENCE, Connection
from stoplog.kafka.tail import places_of
from stoplog.records.log import LogPosition


def positions(connection: Connection) -> dict[str, dict[int, LogPosition]]:
    admin, doing = connection.admin(), "list the forwarders"
    listed = connection.result(doing, admin.list_consumer_groups(request_timeout=PATIENCE))
    for error in listed.errors:  # a broker that did not answer may know of one
        raise connection.failure(doing, error)
    found = {}
    for group in (each.group_id for each in listed.valid if each.group_id.startswith(connection.forwarders)):
        asking = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)], request_timeout=PATIENCE)
        places = connection.result(doing, asking[group]).topic_partitions
        events = {each.partition: each.offset for each in places if each.topic == connection.events}
        found[group.removeprefix(connection.forwarders)] = {
            each.partition: (events.get(each.partition, 0), each.offset)
            for each in places
            if each.topic == connection.decisions
        }
    return found


def note(connection: Connection, name: str, reached: dict[int, LogPosition]) -> None:
    admin, group, doing = connection.admin(), connection.forwarders + name, "keep the forwarder's position"
    places = places_of(connection, reached)
    noting = admin.alter_consumer_group_offsets([ConsumerGroupTopicPartitions(group, places)], request_timeout=PATIENCE)
    for place in connection.result(doing, noting[group]).topic_partitions:
        if place.error is not None:
            raise connection.failure(doing, place.error)
