"""Workers that die, on a real broker. `benchmarks/faults.py` is the long form."""

import random
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import KafkaException

from benchmarks import faults
from stoplog.dev.broker import Broker
from stoplog.kafka.topics import Topics
from stoplog.worker.state import Batch, Decided
from stoplog.worker.writer import PartitionWriter
from tests.cluster import Cluster, await_shared, metric_lines, owned_by, sessions_by_partition
from tests.commands import call, eventually, write_policy
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events

CRASHING = """
import os, sys
from stoplog.cli import main
from stoplog.worker.writer import PartitionWriter

commit = PartitionWriter.commit

def commit_and_die(self, batch):
    if not any(b'"event":"fatal"' in decided.value for decided in batch.decisions):
        return commit(self, batch)
    if {reaches_kafka}:
        commit(self, batch)
    os._exit(9)

PartitionWriter.commit = commit_and_die
main()
"""

FAILING_FOLLOWER = """
import os, threading, time
from stoplog.cli import main
from stoplog.worker.followers import Ledger

probe, execv = Ledger.probe, os.execv

def probe_until_told(self):
    threading.Thread(target=probe, args=(self,), daemon=True).start()
    while not os.path.exists({trigger!r}):
        time.sleep(0.05)
    os.remove({trigger!r})
    raise RuntimeError("told to")

Ledger.probe = probe_until_told
os.execv = lambda *arguments: (time.sleep(0.5), execv(*arguments))  # the other threads run meanwhile
main()
"""


def decided_by(worker):
    return sum(float(line.split()[1]) for line in metric_lines(worker, "stoplog_decisions_total"))


def test_a_worker_killed_in_mid_stream_answers_every_event_once(cluster):
    cluster.apply(*SESSION_RULES, *LEDGER_RULES)
    worker = cluster.worker()
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(cluster.send, random_events(random.Random(2), 30_000, sessions=200))
        eventually(lambda: decided_by(worker) > 3_000)
        worker.stop(0)
        assert not sending.done()
        cluster.worker()
        assert len(sending.result()) == 30_000
    cluster.assert_audited(30_000)


@pytest.mark.parametrize("reaches_kafka", [False, True])
def test_a_crash_on_either_side_of_the_transaction_counts_the_event_once(cluster, tmp_path, reaches_kafka):
    """It fails if RocksDB is written before Kafka."""
    program = tmp_path / "crashing.py"
    program.write_text(CRASHING.format(reaches_kafka=reaches_kafka))
    cluster.apply({"kind": "max_tool_calls_per_session", "params": {"limit": 3}})
    worker, client = cluster.worker("--partitions", 1, program=program), cluster.client()
    client.check(call("s"))
    with ThreadPoolExecutor(1) as pool:
        fatal = pool.submit(client.check, call("s", id="fatal"))
        assert worker.process.wait(60) == 9
        cluster.worker()
        assert fatal.result().seq == 2
    assert [client.check(call("s")).verdict for _ in range(2)] == ["allow", "deny"]
    cluster.assert_audited(4)


def test_a_worker_starts_itself_again_after_a_followers_fault(cluster, tmp_path):
    program, trigger = tmp_path / "failing.py", tmp_path / "trigger"
    program.write_text(FAILING_FOLLOWER.format(trigger=str(trigger)))
    cluster.apply()
    worker, client = cluster.worker(program=program), cluster.client()
    assert client.check(call("s")).seq == 1
    trigger.touch()
    eventually(lambda: worker.process.poll() is not None or worker.log.read_text().count("Ready.") == 2)
    assert worker.process.poll() is None, worker.log.read_text()
    assert "starts again after RuntimeError: told to" in worker.log.read_text()
    assert client.check(call("s")).seq == 2


def test_a_new_owner_fences_the_old(cluster):
    Topics(cluster.connection).ensure_all()
    batch = Batch([Decided(0, b"s", b"{}", False, ())], {b"p": b"row"}, {})
    old = PartitionWriter(cluster.connection, 0)
    old.commit(batch)
    new = PartitionWriter(cluster.connection, 0)
    with pytest.raises(KafkaException):
        old.commit(batch)
    new.commit(batch)
    eventually(lambda: len(cluster.records(cluster.connection.decisions)) == 2)


def test_held_calls_and_totals_survive_a_pause_a_stop_and_a_lost_disk(cluster):
    budget = {"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 8}}
    cluster.apply({"kind": "require_approval_for_tools", "params": {"tools": ["deploy"]}}, budget)
    a, b = cluster.worker(name="a", ready=False), cluster.worker(name="b", ready=False)
    await_shared([a, b])
    client, sessions = cluster.client(), [f"s{n}" for n in range(8)]
    asks = [client.check(call(session, "deploy")) for session in sessions]
    for session in sessions:
        client.check({"type": "usage", "session": f"spender-{session}", "user": "u", "cost_usd": 1})
    for session in sessions:  # each worker learns of the other's share
        eventually(lambda session=session: client.check(call(f"spender-{session}")).verdict == "deny")

    a.process.send_signal(signal.SIGSTOP)
    assert [client.check(call(session)).seq for session in sessions] == [2] * 8
    a.process.send_signal(signal.SIGCONT)
    assert [client.check(call(session)).seq for session in sessions] == [3] * 8
    await_shared([a, b])

    for worker in (a, b):
        worker.stop()
        shutil.rmtree(worker.data_dir)
    assert owned_by(cluster.worker(name="a")) == {0, 1, 2, 3}
    answers = [{"type": "approval", "session": ask.session, "ask": ask.event, "approved": True} for ask in asks]
    assert [client.check(answer).verdict for answer in answers] == ["allow"] * 8
    assert client.check(call("late") | {"user": "u"}).verdict == "deny"
    cluster.assert_audited(40)


def test_the_short_fault_run():
    assert faults.run(25_000, seed=1, rate=600, rest=2) == []


def test_a_recovery_behind_a_hanging_transaction_is_reported_and_then_goes_on(cluster, tmp_path):
    program = tmp_path / "impatient.py"
    program.write_text(
        "from stoplog import cli\nfrom stoplog.worker import partition\npartition.STUCK_AFTER = 2\ncli.main()"
    )
    cluster.apply()
    Topics(cluster.connection).ensure_all()
    hanging = cluster.connection.producer(transactional_id=f"stranger-{cluster.connection.prefix}")
    hanging.init_transactions(60)
    hanging.begin_transaction()
    hanging.produce(cluster.connection.changelog("sessions"), b"never committed", b"p", 2)
    hanging.flush()
    worker = cluster.worker(program=program, ready=False)
    eventually(lambda: worker.get("/readyz")[1].startswith("partition 2: its recovery makes no progress"))
    client, sessions = cluster.client(), sessions_by_partition(4)
    assert client.check(call(sessions[0])).seq == 1
    hanging.abort_transaction(60)
    assert client.check(call(sessions[2])).seq == 1


def test_a_worker_waits_for_a_broker_that_is_down_and_says_so_once(tmp_path):
    broker = Broker(0, tmp_path / "broker")
    with Cluster(broker.address, "stoplog", tmp_path) as cluster:
        worker = cluster.worker("--policy", write_policy(tmp_path / "policy"), ready=False)
        eventually(lambda: "Waiting" in worker.log.read_text())
        assert (worker.get("/healthz")[0], worker.get("/readyz")) == (200, (503, "it is waiting for Kafka\n"))
        with broker:
            assert cluster.client().check(call("s")).seq == 1
            broker.stop(0)
    assert worker.log.read_text().partition("Ready.")[0].count("cannot be reached") == 1
