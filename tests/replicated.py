"""Three real brokers on loopback, each also a controller, and each with a proxy. The benchmarks use it too."""

from contextlib import contextmanager

from stoplog.dev.broker import Broker, new_cluster_id
from stoplog.host import children
from stoplog.kafka.connection import Connection
from tests.commands import eventually
from tests.proxy import Proxy


@contextmanager
def three_brokers(folder):
    """A client that starts at a broker's `proxy` reaches all three through theirs."""
    controllers = {node: f"127.0.0.1:{children.free_port()}" for node in (1, 2, 3)}
    shared = {
        "controller.quorum.voters": ",".join(f"{node}@{address}" for node, address in controllers.items()),
        "broker.session.timeout.ms": "6000",
        "request.timeout.ms": "3000",  # for which a commit marker waits at a paused broker
        "offsets.topic.replication.factor": "3",
        "transaction.state.log.num.partitions": "3",
        "transaction.state.log.replication.factor": "3",
        "transaction.state.log.min.isr": "2",
        "leader.imbalance.check.interval.seconds": "5",  # so that a broker that is back leads again
        "inter.broker.listener.name": "PLAINTEXT",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT",
    }
    brokers, cluster_id = [], new_cluster_id()
    try:
        for node, controller in controllers.items():
            port, inner = children.free_port(), children.free_port()
            proxy, direct = Proxy(children.free_port(), inner), f"PLAINTEXT://127.0.0.1:{port}"
            own = {
                "node.id": str(node),
                "listeners": f"{direct},CONTROLLER://{controller},PROXIED://127.0.0.1:{inner}",
                "advertised.listeners": f"{direct},PROXIED://{proxy.address}",
            }
            brokers.append(Broker(port, folder / f"broker-{node}", settings=shared | own, cluster_id=cluster_id))
            brokers[-1].proxy = proxy
            brokers[-1].start(wait=False)
        for broker in brokers:
            broker.await_ready()
        await_whole(brokers)
        yield brokers
    finally:
        for broker in brokers:
            broker.stop(0)
            broker.proxy.close()


def known_to(broker):
    """The brokers, and every partition."""
    connection = Connection(broker.address)
    known = connection.metadata(connection.admin(is_for_offsets=True), patience=30)
    return known.brokers, [partition for topic in known.topics.values() for partition in topic.partitions.values()]


def await_whole(brokers):
    """Until every broker knows all three, and every replica is in sync."""

    def is_whole(broker):
        nodes, partitions = known_to(broker)
        return len(nodes) == 3 and all(len(each.isrs) == len(each.replicas) for each in partitions)

    eventually(lambda: all(map(is_whole, brokers)), 240)
