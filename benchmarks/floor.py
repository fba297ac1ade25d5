"""A worker's policy and transaction in a bare confluent-kafka loop: no Faust, group, recovery, ledger or metrics."""

import argparse
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from confluent_kafka import TopicPartition

from stoplog.facts.live import LiveFacts
from stoplog.kafka import policies
from stoplog.kafka.connection import Connection
from stoplog.kafka.topics import TABLES, Topics
from stoplog.records.placement import Arrival
from stoplog.storage.opening import open_local
from stoplog.storage.store import Store
from stoplog.worker.state import PartitionState
from stoplog.worker.writer import PartitionWriter


def run(connection, number, partitions, folder, started):
    applied, writer = policies.history(connection)[-1], PartitionWriter(connection, number)
    stores = [Store(open_local(folder / f"{table}-{number}", durable=True), "", 0) for table in TABLES]
    shard = PartitionState(*stores, LiveFacts(lambda key: ()), 12 << 20)
    consumer = connection.consumer()
    consumer.assign([TopicPartition(connection.events, number, 0)])
    started.wait()

    async def publish(batch):
        return writer.commit(batch)

    while True:
        if first := consumer.poll(1):
            for record in (first, *consumer.consume(2_000, 0)):
                arrival = Arrival(record.key(), number, partitions, record.timestamp()[1] * 1_000)
                shard.decide(applied, record.offset(), record.value(), arrival)
            next(shard.commit(publish).__await__(), None)  # nothing in it waits, so it needs no event loop


class Ready(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in ("command", "--brokers", "--prefix", "--data-dir", "--metrics-port"):
        parser.add_argument(name)
    options = parser.parse_args()
    ours = Connection(options.brokers, options.prefix)
    count = Topics(ours).ensure_all().partitions
    Path(options.data_dir).mkdir(parents=True)
    barrier = threading.Barrier(count + 1)
    for each in range(count):
        threading.Thread(target=run, args=(ours, each, count, Path(options.data_dir), barrier), daemon=True).start()
    barrier.wait()
    HTTPServer(("127.0.0.1", int(options.metrics_port)), Ready).serve_forever()
