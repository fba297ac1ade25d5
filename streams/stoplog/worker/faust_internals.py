"""Every private name of Faust that stoplog touches. `tests/worker/test_faust_internals.py` pins each.

Faust keeps the group, assigns active and standby partitions, runs the agent and opens the tables' RocksDB stores.
Its consumer also fetches the changelogs, but each fetch is written to its store whole, and each partition recovers
by itself; `docs/design/architecture.md` gives the reasons.
"""

import asyncio
import contextlib
import dataclasses
import logging
from collections.abc import AsyncIterator
from functools import cached_property
from pathlib import Path
from typing import Any

import aiokafka
import faust
import uvloop
from aiokafka.errors import KafkaError as ConsumerError
from faust.app.base import BootStrategy
from faust.stores.rocksdb import RocksDBOptions
from faust.tables.manager import TableManager
from faust.tables.recovery import Recovery
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from rocksdict import Rdict

from stoplog.kafka.connection import Connection
from stoplog.kafka.topics import TABLES
from stoplog.records.limits import MIB
from stoplog.storage.opening import with_short_manifest
from stoplog.worker.aiokafka_internals import OAuthTokens, SilentBrokerGuard
from stoplog.worker.feeds import ChangelogFeed, Feed, FeedKey, Fetched
from stoplog.worker.member import Member

SESSION_TIMEOUT = 6  # the least that a broker accepts by default
_REBALANCE_SECONDS = 10
_FETCH_WAIT = 0.1  # a waiting fetch delays every handover

# Faust's services log under the name of the module that subclasses them, and their errors could quote an event.
logging.getLogger(__name__).disabled = True


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> Any:
        app: Any = self.app
        consumer = aiokafka.AIOKafkaConsumer(
            bootstrap_servers=[address.strip() for address in app.connection.brokers.split(",")],
            group_id=app.conf.id,
            partition_assignment_strategy=[app.assignor],
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",  # or recovery would restore aborted rows
            session_timeout_ms=SESSION_TIMEOUT * 1_000,
            heartbeat_interval_ms=250,
            rebalance_timeout_ms=_REBALANCE_SECONDS * 1_000,
            sasl_oauth_token_provider=OAuthTokens(app.connection.properties),
            max_poll_interval_ms=2**31 - 1,  # a full queue is no reason to leave the group
            fetch_max_wait_ms=int(_FETCH_WAIT * 1_000),
            max_partition_fetch_bytes=MIB,
            fetch_max_bytes=4 * MIB,
            **app.consumer_options,
        )
        SilentBrokerGuard(consumer._client, _REBALANCE_SECONDS)
        return consumer

    async def fetch(self, seeks: dict[FeedKey, int], wanted: set[FeedKey]) -> dict[Any, list[Any]]:
        """Runs in this thread. Seeking in the call that fetches leaves no moment to fetch from another offset."""
        consumer = self._ensure_consumer()
        for place, offset in seeks.items():
            consumer.seek(aiokafka.TopicPartition(*place), offset)
        paused = consumer.paused()
        consumer.pause(*(consumer.assignment() - paused - wanted))  # Faust's own pausing would still download them
        consumer.resume(*(paused & {aiokafka.TopicPartition(*place) for place in wanted}))
        if not wanted:
            await asyncio.sleep(0.01)
            return {}
        places = (aiokafka.TopicPartition(*place) for place in wanted)
        fetched: dict[Any, list[Any]] = await consumer.getmany(*places, timeout_ms=20, max_records=4_000)
        return fetched

    async def announce(self, positions: dict[FeedKey, int]) -> None:
        """The group's offsets serve only lag dashboards."""
        with contextlib.suppress(ConsumerError):
            offsets = {aiokafka.TopicPartition(*place): offset for place, offset in positions.items()}
            await self._ensure_consumer().commit(offsets)


class _Consumer(driver.Consumer):
    _thread: _ConsumerThread
    rebalances = 0
    _sought_in = -1
    _sought: dict[FeedKey, tuple[Feed, int]]

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon, thread_loop=uvloop.new_event_loop())

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.rebalances += 1
        self.flow_active = False
        await super().on_partitions_revoked(revoked)

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Any]]:
        app: Any = self.app
        rebalances = self.rebalances
        if not self.flow_active:
            await asyncio.sleep(0.005)
            return
        if self._sought_in != rebalances:
            self._sought_in, self._sought = rebalances, {}
        feeds = app.member.feeds()
        self._sought = {place: known for place, known in self._sought.items() if known[0] is feeds.get(place)}
        seeks = {place: feed.position() for place, feed in feeds.items() if place not in self._sought}
        self._sought |= {place: (feeds[place], offset) for place, offset in seeks.items()}
        wanted = {place for place, feed in feeds.items() if feed.is_hungry()}
        try:
            fetching = asyncio.run_coroutine_threadsafe(self._thread.fetch(seeks, wanted), self._thread.thread_loop)
            fetched = await asyncio.wrap_future(fetching)  # Faust's `call_thread` spends three more tasks
        except ConsumerError:
            if rebalances == self.rebalances:
                raise
            return
        feeds, events = app.member.feeds(), []
        for place, records in fetched.items():
            feed, start = self._sought[place]
            if rebalances != self.rebalances or feeds.get(place) is not feed:
                continue  # whoever reads the partition next seeks first
            self._sought[place] = feed, records[-1].offset + 1
            if isinstance(feed, ChangelogFeed):
                feed.take(records)
            else:
                events.append(Fetched(feed, start, records))
        if events:  # as one message: Faust spends four tasks on each
            whole = dataclasses.replace(events[0].records[-1], key=None, value=(rebalances, events))
            tp = TP(whole.topic, whole.partition)
            self._read_offset.pop(tp, None)  # or Faust drops what a restarted partition reads again
            yield tp, self._to_message(tp, whole)

    async def verify_all_partitions_active(self) -> None:
        """Faust's livelock warnings assume that it commits the offsets."""


class _FaustTransport(driver.Transport):
    Consumer = _Consumer


class _Recovery(Recovery):
    async def on_rebalance(self, assigned: Any, revoked: Any, newly_assigned: Any, generation_id: int = 0) -> None:
        app: Any = self.app
        actives = [tp.partition for tp in app.assignor.assigned_actives() if tp.topic == app.connection.events]
        standbys = [tp.partition for tp in app.assignor.assigned_standbys() if tp.topic == app.connection.events]
        await app.member.assign(actives, standbys, generation_id)
        app.consumer.rebalances += 1
        app.flow_control.resume()
        app.consumer.resume_flow()
        await app._fetcher.maybe_start()
        self.completed.set()
        app.on_rebalance_end()


class _TableManager(TableManager):
    @cached_property
    def recovery(self) -> Recovery:
        return _Recovery(self.app, self, beacon=self.beacon, loop=self.loop)

    async def on_start(self) -> None:
        await self._update_channels()  # Faust sleeps for a second first


class _StoreOptions(RocksDBOptions):
    def as_options(self) -> Any:
        return with_short_manifest(super().as_options())


class _FaustTable(faust.Table):  # type: ignore[type-arg]
    async def on_rebalance(self, *arguments: Any, **options: Any) -> None:
        """Faust would drop stores that are still in use, and collect garbage, in the middle of a handover."""


class _Boot(BootStrategy):
    enable_web = False
    enable_kafka_producer = False
    enable_sensors = False


class App(faust.App):
    """Set `member` before starting it."""

    BootStrategy = _Boot
    member: Member

    def __init__(self, connection: Connection, options: dict[str, Any], data_dir: Path, partitions: int, standbys: int):
        self.connection, self.consumer_options = connection, options
        super().__init__(
            connection.prefix,
            broker="kafka://unused",  # the consumer is built from the connection
            store="rocksdb://",
            datadir=data_dir,
            Table=_FaustTable,
            TableManager=_TableManager,
            key_serializer="raw",  # a record that Faust cannot decode would be dropped
            value_serializer="raw",
            topic_partitions=partitions,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            stream_buffer_maxsize=16,
            stream_wait_empty=False,
            table_standby_replicas=standbys,
        )
        store = {"block_cache_size": 2 * MIB, "write_buffer_size": 4 * MIB, "bloom_filter_size": 10}
        for name in TABLES:
            self.Table(name, partitions=partitions, key_type=bytes, value_type=bytes, options=dict(store))

        @self.agent(self.topic(connection.events, acks=False), name="decide")
        async def decide(stream: Any) -> None:
            async for event in stream.events():
                rebalances, fetches = event.message.value
                if rebalances == self._own_consumer.rebalances:
                    try:
                        for fetched in fetches:
                            self.member.accept(fetched.records[0].partition, fetched)
                    except Exception as error:  # Faust would restart the agent, and lose the fetch
                        await self.crash(error)

    @property
    def _own_consumer(self) -> _Consumer:
        assert isinstance(self.consumer, _Consumer)
        return self.consumer

    def _new_transport(self) -> Any:
        return _FaustTransport(self.conf.broker_consumer, self)

    def open(self, table: str, partition: int) -> Rdict:
        store = self._store_of(table)
        store.rocksdb_options = _StoreOptions(**store.options)
        db: Rdict = store._db_for_partition(partition)
        return db

    def close(self, table: str, partition: int) -> Path:
        store = self._store_of(table)
        if (db := store._dbs.pop(partition, None)) is not None:
            with contextlib.suppress(Exception):  # a damaged one fails its last flush, and closes all the same
                db.close()
        return Path(store.partition_path(partition))

    def _store_of(self, table: str) -> Any:
        found: Any = self.tables[table]
        return found.data

    def failure(self) -> BaseException | None:
        """Why a part of Faust has stopped, if one has."""
        parts = (self, self.consumer, self._fetcher, self._own_consumer._thread)
        return next((part.crash_reason for part in parts if part.crash_reason), None)

    async def announce(self, positions: dict[int, int]) -> None:
        thread = self._own_consumer._thread
        places = {(self.connection.events, number): offset for number, offset in positions.items()}
        await thread.call_thread(thread.announce, places)

    def event_ends(self) -> dict[int, int]:
        """A scrape calls this from its own thread. Faust builds its consumer on first use, with no lock."""
        if self.member.generation is None:
            return {}
        consumer = self._own_consumer._thread._ensure_consumer()
        places = [place for place in consumer.assignment() if place.topic == self.connection.events]
        return {place.partition: consumer.highwater(place) or 0 for place in places}

    async def leave(self) -> None:
        """Leaves the group at once, so that the others take over without waiting for a timeout."""
        self._own_consumer.rebalances += 1
        self._own_consumer.flow_active = False
        thread = self._own_consumer._thread
        if thread._consumer is not None:
            await thread.call_thread(thread._consumer.stop)
