"""What the benchmarks on Kafka share: a broker, the recorded events made many, and load on a schedule."""

import os
import tempfile
import time
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path

import msgspec

from benchmarks.recorded import CODING, recorded_events
from stoplog import Policy
from stoplog.dev.broker import Broker
from stoplog.kafka.tail import Offsets, read
from stoplog.records.intake import names_in
from stoplog.records.log import WAITING
from tests.cluster import Cluster
from tests.commands import eventually

STARTER = Path(__file__).resolve().parents[1] / "examples" / "coding.yaml"
SCALE = float(os.environ.get("STOPLOG_BENCHMARK_SCALE", "1"))  # of the large inputs


@contextmanager
def bench():
    """Gives the broker, and a function that makes a named set of topics with the starter policy."""
    with tempfile.TemporaryDirectory(prefix="stoplog-bench-") as folder, Broker(0, Path(folder, "broker")) as broker:

        def cluster(name, policy=None):
            made = Cluster(broker.address, name, Path(folder, name))
            written = dict((policy or Policy.load(STARTER)).written)
            made.apply(*written.pop("rules"), **written)
            return made

        yield broker, cluster
        broker.stop(0)


def coding_events(number=None, same_sessions=False):
    """The recorded coding sessions, side by side as if they ran at once, and again and again under new names."""
    sessions = {}
    for event in recorded_events(*CODING):
        sessions.setdefault(event["session"], []).append(event)
    placed = [(index / len(events), event) for events in sessions.values() for index, event in enumerate(events)]
    mixed = [event for _, event in sorted(placed, key=lambda pair: pair[0])]
    field = "id" if same_sessions else "session"
    again = (event | {field: f"{event[field]}-{lap}"} for lap in count() for event in mixed)
    return map(msgspec.json.encode, islice(again, number))


def publish(connection, events, rate=None):
    """With a rate, on that schedule, whatever the answers do. Returns how many were written."""
    producer, failures = connection.producer(linger_ms=20, message_timeout_ms=300_000), []
    began, sent = time.monotonic(), 0
    for sent, raw in enumerate(events, 1):
        if rate and not sent % 50:
            time.sleep(max(began + sent / rate - time.monotonic(), 0))
        while len(producer) > 50_000:
            producer.poll(0.05)
        key = (names_in(raw)[1] or "").encode()
        producer.produce(connection.events, raw, key, on_delivery=lambda error, _: error and failures.append(error))
        producer.poll(0)
    producer.flush()
    if failures:
        raise SystemExit(f"{len(failures)} events were not written: {failures[0]}")
    return sent


def await_decided(connection, patience=900):
    offsets = Offsets(connection)
    numbers = range(offsets.partitions(connection.events))
    last = {number: end - 1 for number, end in offsets.ends(connection.events, numbers).items() if end}

    def is_decided():
        time.sleep(0.2)
        ends = offsets.ends(connection.decisions, numbers)
        if any(ends[number] <= offset for number, offset in last.items()):
            return False
        near = {number: max(end - 5_000, 0) for number, end in ends.items()}
        newest = list(read(connection, connection.decisions, near, ends))
        is_parked = {record.partition: record.header(WAITING) for record in newest}.values()
        return {(record.partition, record.answers) for record in newest} >= last.items() and not any(is_parked)

    eventually(is_decided, patience)


def mebibytes(pid, field="VmHWM"):
    """The peak of a process's resident memory."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1_024
