"""Three real brokers on loopback, each also a controller. The benchmarks use it too."""

from contextlib import contextmanager

from stoplog.dev.broker import Broker, new_cluster_id
from stoplog.host import children
from stoplog.kafka.connection import Connection
from tests.commands import eventually


@contextmanager
def three_brokers(folder):
    controllers = {node: f"127.0.0.1:{children.free_port()}" for node in (1, 2, 3)}
    shared = {
        "controller.quorum.voters": ",".join(f"{node}@{address}" for node, address in controllers.items()),
        "broker.session.timeout.ms": "6000",
        "offsets.topic.replication.factor": "3",
        "transaction.state.log.replication.factor": "3",
        "transaction.state.log.min.isr": "2",
    }
    brokers, cluster_id = [], new_cluster_id()
    try:
        for node, controller in controllers.items():
            port = children.free_port()
            own = {"node.id": str(node), "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://{controller}"}
            brokers.append(Broker(port, folder / f"broker-{node}", settings=shared | own, cluster_id=cluster_id))
            brokers[-1].start(wait=False)
        for broker in brokers:
            broker.await_ready()
        await_whole(brokers)
        yield brokers
    finally:
        for broker in brokers:
            broker.stop(0)


def await_whole(brokers):
    """Until every broker knows all three, and every replica is in sync."""

    def is_whole(broker):
        connection = Connection(broker.address)
        known = connection.metadata(connection.admin(), patience=30)
        partitions = [partition for topic in known.topics.values() for partition in topic.partitions.values()]
        return len(known.brokers) == 3 and all(len(each.isrs) == len(each.replicas) for each in partitions)

    eventually(lambda: all(map(is_whole, brokers)), 120)
