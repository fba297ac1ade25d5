"""Faust's private names that the worker leans on. If one moves, an override would silently stop being called."""

import asyncio
import contextlib
import inspect

import faust
import pytest
from aiokafka import AIOKafkaClient
from aiokafka.conn import AIOKafkaConnection
from faust.stores.rocksdb import Store as FaustStore

from stoplog.host.clock import wall_clock
from stoplog.kafka.connection import Connection
from stoplog.kafka.topics import Changelog, Layout
from stoplog.records.clock import DAY
from stoplog.worker import faust_internals
from stoplog.worker.aiokafka_internals import SilentBrokerGuard
from stoplog.worker.stores import TrustedStores

OVERRIDES = {
    faust_internals._ConsumerThread: ["_create_worker_consumer"],
    faust_internals._Consumer: [
        "_new_consumer_thread",
        "on_partitions_revoked",
        "getmany",
        "verify_all_partitions_active",
    ],
    faust_internals._Recovery: ["on_rebalance"],
    faust_internals._TableManager: ["on_start"],
    faust_internals.App: ["_new_transport"],
}
CALLED = {
    faust_internals._ConsumerThread: ["_ensure_consumer", "call_thread"],
    faust_internals._Consumer: ["_to_message", "resume_flow"],
    faust_internals._TableManager: ["_update_channels"],
    faust_internals.App: ["_fetcher", "on_rebalance_end", "flow_control"],
    FaustStore: ["_db_for_partition", "partition_path"],
}


@pytest.mark.parametrize(("ours", "name"), [(ours, name) for ours, names in OVERRIDES.items() for name in names])
def test_an_override_still_overrides(ours, name):
    theirs = getattr(ours.__mro__[1], name)
    assert list(inspect.signature(vars(ours)[name]).parameters) == list(inspect.signature(theirs).parameters)


def test_aiokafkas_client_is_as_impatience_expects():
    async def locks():
        client = AIOKafkaClient()
        before = client._get_conn_lock
        SilentBrokerGuard(client, 1)
        return client._conns, type(before), type(client._get_conn_lock)

    assert asyncio.run(locks()) == ({}, asyncio.Lock, contextlib.nullcontext)
    for ours, theirs in (
        (SilentBrokerGuard._send, AIOKafkaClient.send),
        (SilentBrokerGuard._connection, AIOKafkaClient._get_conn),
    ):
        assert list(inspect.signature(ours).parameters) == list(inspect.signature(theirs).parameters)
    assert "self._request_timeout)" in inspect.getsource(AIOKafkaConnection.send)


def test_what_is_called_is_still_there():
    assert [name for owner, names in CALLED.items() for name in names if not hasattr(owner, name)] == []
    assert faust.__version__ == "0.15.3"


@pytest.mark.parametrize(
    ("topic_id", "age", "end", "is_kept"),
    [("same", 3 * DAY, 9, True), ("other", 0, 9, False), ("same", 4 * DAY, 9, False), ("same", 0, 3, False)],
)
def test_a_store_that_may_have_missed_something_is_discarded(tmp_path, monkeypatch, topic_id, age, end, is_kept):
    async def reopened():
        app = faust_internals.App(Connection(), {}, tmp_path, 1, 1)
        app.finalize()
        app.tables["sessions"].data.path.mkdir(parents=True, exist_ok=True)

        def stores(topic_id):
            return TrustedStores(app, Layout(1, {"sessions": Changelog(topic_id, 7 * DAY)}), pytest.fail)

        first = stores("same")
        first.trusted("sessions", 0).write([(b"key", b"row")], 8, 0)
        first.keep_only(set())
        later = wall_clock() + age
        monkeypatch.setattr("stoplog.worker.stores.wall_clock", lambda: later)
        return stores(topic_id).trusted("sessions", 0, end).get(b"key")

    assert asyncio.run(reopened()) == (b"row" if is_kept else None)
