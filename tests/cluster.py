"""A set of topics on a real broker, with real workers. The benchmarks use it too."""

import json
import sys
from concurrent.futures import wait

from stoplog import Client, Policy
from stoplog.dev.processes import WorkerProcess
from stoplog.history.audit.whole import audit
from stoplog.history.log.source import TopicSource
from stoplog.kafka import policies
from stoplog.kafka.connection import Connection
from stoplog.kafka.sending import decisions_for
from stoplog.kafka.tail import Offsets, read_whole
from stoplog.policy.applied import Origin
from stoplog.records.placement import partition_of
from tests.commands import eventually, stoplog


class Cluster:
    def __init__(self, brokers, prefix, folder, kafka_config=None):
        self.connection, self.folder = Connection(brokers, prefix, kafka_config), folder
        self._config = ["--kafka-config", str(kafka_config)] if kafka_config else []
        self.options = ["--brokers", brokers, "--prefix", prefix, *self._config]
        self._workers, self._clients = [], []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for client in self._clients:
            client.close()
        for worker in self._workers:
            worker.stop(0)

    def delete_topics(self):
        """A broker that the tests share would otherwise go through every earlier test's partitions each second."""
        admin = self.connection.admin()
        if topics := [name for name in admin.list_topics(timeout=60).topics if name.startswith(self.connection.prefix)]:
            wait(admin.delete_topics(topics, operation_timeout=0).values())

    def apply(self, *rules, **settings):
        """Returns once every running worker has it."""
        policy = Policy.from_mapping({"rules": list(rules)} | settings)
        offset, _ = policies.apply(self.connection, policy, Origin("tests"))
        sample = f'stoplog_policy_offset{{digest="{policy.digest}"}} {offset}.0'
        for worker in self._workers:
            eventually(lambda worker=worker: worker.process.poll() is not None or sample in worker.get("/metrics")[1])
        return policy

    def worker(self, *options, name="a", ready=True, program=None, python=sys.executable):
        """`program` is a Python file that runs in place of `-m stoplog`."""
        worker = WorkerProcess(self.connection, self.folder / name, [*self._config, *map(str, options)])
        worker.command[0] = str(python)
        if program:
            worker.command[1:3] = [str(program)]
        self._workers.append(worker.start())
        return worker.await_ready() if ready else worker

    def client(self, **options):
        connection = self.connection
        options = {"timeout": 60, "kafka_config": connection.properties} | options
        self._clients.append(Client(connection.brokers, prefix=connection.prefix, **options))
        return self._clients[-1]

    def send(self, events):
        lines = (event if isinstance(event, bytes) else json.dumps(event).encode() for event in events)
        return list(decisions_for(self.connection, lines, 120))

    def run(self, *arguments, **options):
        return stoplog(*arguments, *self.options, **options)

    def records(self, topic):
        offsets = Offsets(self.connection)
        return [r for number in range(offsets.partitions(topic)) for r in read_whole(offsets, topic, number)]

    def audit(self, jobs=1):
        return audit(TopicSource(self.connection), [], jobs, lambda count: None)

    def assert_audited(self, at_least=1):
        """Every event has exactly one decision, and it is the one that follows from the log."""
        findings = self.audit()
        assert findings.problems == []
        assert findings.counts.keys() == {"verified"}
        assert findings.counts["verified"] >= at_least


def owned_by(worker):
    prefix = 'stoplog_lag_events{partition="'
    return {int(line[len(prefix) :].partition('"')[0]) for line in metric_lines(worker, prefix)}


def metric_lines(worker, prefix):
    return [line for line in worker.get("/metrics")[1].splitlines() if line.startswith(prefix)]


def await_shared(workers, partitions=4):
    """Until each is ready and owns its part."""

    def is_shared():
        owned = [owned_by(worker) for worker in workers]
        whole = sorted(number for part in owned for number in part) == list(range(partitions))
        return whole and all(owned) and all(worker.get("/readyz")[0] == 200 for worker in workers)

    eventually(is_shared, 120)


def sessions_by_partition(partitions):
    return {partition_of(f"probe{n}".encode(), partitions): f"probe{n}" for n in range(99)}
