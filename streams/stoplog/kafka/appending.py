"""Adding one record to a topic of one partition."""

from typing import Any

from confluent_kafka import Producer

from stoplog.kafka.connection import PATIENCE, Connection


def appender(connection: Connection, topic: str) -> Producer:
    producer = connection.producer(message_timeout_ms=int(PATIENCE * 1_000))
    connection.partitions(producer, topic)
    return producer


def append(connection: Connection, topic: str, value: bytes, producer: Producer | None = None) -> int:
    """The record's offset."""
    producer = appender(connection, topic) if producer is None else producer
    reports: list[Any] = []
    producer.produce(topic, value, partition=0, on_delivery=lambda *report: reports.extend(report))
    producer.flush()
    error, message = reports
    if error is not None:
        raise connection.failure(f"write to {topic}", error)
    return int(message.offset())
