"""What a worker waits for, and what it refuses."""

import json

import pytest
from confluent_kafka.admin import NewPartitions, NewTopic

from stoplog import Client, KafkaError
from stoplog.host import children
from stoplog.kafka import policies
from stoplog.kafka.connection import Connection
from stoplog.kafka.topics import TopicOptions, Topics
from stoplog.records.clock import DAY
from stoplog.worker.security import consumer_options
from tests.commands import call, eventually, stoplog, write_lines, write_policy

BLOCK = {"kind": "block_tools", "params": {"tools": ["fetch"]}}
SOUND = {"message.timestamp.type": "LogAppendTime", "retention.ms": "-1"}

SLOW_TO_BUILD = """
import threading, time
from stoplog.cli import main
from stoplog.worker.faust_internals import App

build = App._new_consumer

def build_slowly(self):
    print("A consumer is built in", threading.current_thread().name, flush=True)
    time.sleep(0.5)
    return build(self)

App._new_consumer = build_slowly
main()
"""


def create(cluster, topic, partitions, config):
    admin = cluster.connection.admin()
    admin.create_topics([NewTopic(topic, partitions, 1, config=config)])[topic].result()
    eventually(lambda: cluster.connection.partitions(admin, topic))


def test_it_waits_for_a_policy_and_a_seed_cannot_roll_back(cluster, tmp_path):
    worker = cluster.worker("--json", "--partitions", 2, ready=False)
    eventually(lambda: "waiting for a policy" in worker.get("/readyz")[1])
    assert cluster.client(timeout=1).check(call("s")).error.code == "timeout"
    cluster.apply(BLOCK)
    assert cluster.client().check(call("s")).verdict == "deny"
    assert "in use by another worker" in cluster.run("worker", "--data-dir", worker.data_dir, status=2).err
    worker.stop()
    assert worker.process.returncode == 0
    messages = [json.loads(line)["message"] for line in worker.log.read_text().splitlines()]
    assert sum("no policy" in message for message in messages) == 1 and "[^" not in "".join(messages)  # Faust's mark

    worker = cluster.worker("--policy", write_policy(tmp_path / "open.json"))
    assert cluster.client().check(call("s")).verdict == "deny"
    assert len(policies.history(cluster.connection)) == 1
    worker.stop()

    connection, admin = cluster.connection, cluster.connection.admin()
    assert "from 2 to 3" in cluster.run("worker", "--data-dir", tmp_path / "b", "--partitions", 3, status=2).err
    for topic in (connection.events, connection.decisions, *map(connection.changelog, ("sessions", "budgets"))):
        admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
        eventually(lambda topic=topic: connection.partitions(admin, topic) == 3)
    assert "from 2 to 3" in cluster.run("worker", "--data-dir", tmp_path / "b", status=2).err


def test_a_scrape_during_the_start_does_not_disturb_it(cluster, tmp_path):
    program = tmp_path / "slow.py"
    program.write_text(SLOW_TO_BUILD)
    cluster.apply()
    worker = cluster.worker(program=program, ready=False)
    eventually(lambda: "stoplog_ready 1.0" in worker.get("/metrics")[1] or worker.process.poll() is not None, 30)
    built = [line for line in worker.log.read_text().splitlines() if "is built" in line]
    assert built == ["A consumer is built in MainThread"]
    assert cluster.client().check(call("s")).seq == 1


@pytest.mark.parametrize(
    ("topic", "config", "cause"),
    [
        (".events", SOUND | {"cleanup.policy": "compact"}, "cleanup.policy=compact"),
        (".events", {}, "LogAppendTime"),
        (".events", SOUND | {"unclean.leader.election.enable": "true"}, "unclean"),
        (".decisions", {}, "max.message.bytes"),
        (".policies", {}, "retention.ms"),
        ("-sessions-changelog", {"max.message.bytes": "9000000"}, "cleanup.policy to compact"),
    ],
)
def test_settings_that_would_lose_data_are_refused(cluster, topic, config, cause):
    create(cluster, cluster.connection.prefix + topic, 1, config)
    with pytest.raises(KafkaError, match=cause):
        Topics(cluster.connection).ensure_all()


def test_an_administrators_topic_sets_the_count_and_takes_the_retention(cluster):
    create(cluster, cluster.connection.events, 3, SOUND)
    assert Topics(cluster.connection, TopicOptions(retention=DAY)).ensure_all().partitions == 3
    eventually(lambda: Topics(cluster.connection)._config(cluster.connection.events)["retention.ms"] == "86400000")


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ({"sasl.kerberos.keytab": "k"}, "cannot honour the Kafka property sasl.kerberos.keytab"),
        ({"security.protocol": "SASL_SSL", "sasl.mechanism": "GSSAPI"}, "sasl.mechanism"),
        ({"ssl.ca.location": "ca.pem"}, "no effect"),
        ({"security.protocol": "SSL", "ssl.ca.location": "nowhere.pem"}, "TLS files"),
        ({"partitioner": "random"}, "partitioner cannot be set"),
    ],
)
def test_a_property_that_cannot_be_honoured_is_refused(properties, cause):
    with pytest.raises(KafkaError, match=cause):
        consumer_options(Connection(properties=properties).properties)


def test_an_unreachable_broker_is_one_line_and_status_3(tmp_path):
    nowhere = f"127.0.0.1:{children.free_port()}"
    events = write_lines(tmp_path / "events", [call("s")])
    ran = stoplog("send", events, "--timeout", 1, status=3, env={"STOPLOG_BROKERS": nowhere})
    assert (ran.out, ran.err) == ("", f"Kafka cannot be reached at {nowhere}.\n")


@pytest.mark.parametrize("on_timeout", ["deny", "allow"])
def test_a_client_with_no_answer_follows_on_timeout(on_timeout):
    with Client(f"127.0.0.1:{children.free_port()}", timeout=0.2, on_timeout=on_timeout) as client:
        decision = client.check(call("s"))
        assert (decision.verdict, decision.error.code) == (on_timeout, "timeout")
        assert client.check(call("s", n=float("nan"))).verdict == "deny"
