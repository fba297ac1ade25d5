"""Starting a worker, keeping it going and stopping it."""

import asyncio
import contextlib
import fcntl
import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import uvloop

from stoplog.host.files import InputError
from stoplog.kafka import policies
from stoplog.kafka.connection import Connection, KafkaError, Unreachable
from stoplog.kafka.topics import Layout, TopicOptions, Topics, changed_partitions
from stoplog.policy.policy import Policy
from stoplog.worker.faust_internals import App
from stoplog.worker.followers import Ledger, OverridesFollower, Policies
from stoplog.worker.member import Member
from stoplog.worker.metrics import Metrics
from stoplog.worker.monitoring import Monitor
from stoplog.worker.parking import SlowWork
from stoplog.worker.partition import WorkerServices
from stoplog.worker.replies import ReplyCopier
from stoplog.worker.security import consumer_options
from stoplog.worker.stores import TrustedStores
from stoplog.worker.writer import Barriers

_ANNOUNCE_EVERY = 5.0

log = logging.getLogger("stoplog")


class WorkerOptions(NamedTuple):
    data_dir: Path
    seed: Policy | None
    topic_options: TopicOptions
    standbys: int
    metrics_address: tuple[str, int] | None


class _Prepared(NamedTuple):
    layout: Layout
    barriers: Barriers
    policies: Policies
    ledger: Ledger


def run(connection: Connection, options: WorkerOptions) -> NoReturn:
    """Raises for what an operator must mend. Otherwise it ends the process itself, on SIGTERM or SIGINT."""
    consumer = consumer_options(connection.properties)
    monitor = Monitor()
    with _locked(options.data_dir):
        if options.metrics_address is not None:
            monitor.serve(*options.metrics_address)
        prepared = _prepare(connection, options)
        uvloop.run(_serve(connection, options, consumer, prepared, monitor))


def _locked(data_dir: Path) -> contextlib.AbstractContextManager[Any]:
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        lock = (data_dir / "lock").open("w")
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"{data_dir} is in use by another worker.") from None
    except OSError as error:
        raise InputError(f"{data_dir}: {error.strerror}") from None
    return lock


def _prepare(connection: Connection, options: WorkerOptions) -> _Prepared:
    told = False
    while True:
        try:
            topics = Topics(connection, options.topic_options, patience=2)
            layout = topics.ensure_all()
            _ensure_overrides(topics)
            barriers = Barriers(connection, layout.partitions)
            if options.seed is not None:
                policies.seed(connection, options.seed)
            ledger = Ledger(connection, layout.partitions, options.data_dir / "ledger")
            return _Prepared(layout, barriers, Policies(connection), ledger)
        except Unreachable as error:
            if not told:
                log.warning("%s Waiting for it.", error)
            told = True
            time.sleep(0.3)


def _ensure_overrides(topics: Topics) -> None:
    """A worker that may not use the topic still starts, so that callers get a denial that names the cause."""
    try:
        topics.ensure_overrides()
    except KafkaError as error:
        if isinstance(error, Unreachable) or topics.connection.overrides in topics.cluster.topics:
            raise
        log.error("%s Run `ops/acls.py` to grant it.", error)


async def _serve(
    connection: Connection, options: WorkerOptions, consumer: dict[str, Any], prepared: _Prepared, monitor: Monitor
) -> NoReturn:
    layout, ledger = prepared.layout, prepared.ledger
    app = App(connection, consumer, options.data_dir.resolve(), layout.partitions, options.standbys)
    stores, replies = TrustedStores(app, layout, _give_up), ReplyCopier(connection)
    overrides = OverridesFollower(connection)
    services = WorkerServices(
        connection,
        layout.partitions,
        stores,
        prepared.barriers,
        prepared.policies,
        overrides,
        ledger,
        replies,
        Metrics(),
        SlowWork(),
    )

    def refuse(partition: int) -> None:
        _give_up(changed_partitions(connection, layout.partitions, partition + 1))

    member = app.member = Member(services, stores, refuse)
    monitor.running = member, services, app.event_ends
    follow_overrides = partial(overrides.follow, partial(asyncio.get_running_loop().call_soon_threadsafe, member.wake))
    for follow in (prepared.policies.follow, follow_overrides, overrides.probe, ledger.follow, ledger.probe):
        threading.Thread(target=_supervised, args=(follow,), daemon=True).start()
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)  # rows hold no cycles, and each full collection would walk the whole cache

    watching = asyncio.create_task(_watch(app, member, monitor))
    purging = asyncio.create_task(_purge(stores, overrides))
    await stopping.wait()
    watching.cancel()
    purging.cancel()
    await member.release(list(member.owned), 1)
    with contextlib.suppress(Exception):  # with Kafka away, there is nobody to tell
        await asyncio.wait_for(asyncio.gather(app.leave(), asyncio.to_thread(replies.flush)), 2)
    log.info("Stopped.")
    _exit(0)


async def _watch(app: App, member: Member, monitor: Monitor) -> None:
    starting = asyncio.create_task(app.start())
    announcing: asyncio.Task[None] | None = None
    announced_at, was_ready = time.monotonic(), False
    while True:
        await asyncio.sleep(0.05)
        monitor.beat = time.monotonic()
        if failure := (starting.exception() if starting.done() else None) or app.failure():
            _start_again(failure)
        ready = not member.obstacles()
        if ready and not was_ready:
            log.info("Ready.")
        was_ready = ready
        if ready and monitor.beat - announced_at > _ANNOUNCE_EVERY and (announcing is None or announcing.done()):
            announced_at, announcing = monitor.beat, asyncio.create_task(app.announce(member.positions()))


async def _purge(stores: TrustedStores, overrides: OverridesFollower) -> None:
    while True:
        await asyncio.sleep(0.25)
        await stores.purge(overrides.erasures)


def _supervised(follow: Callable[[], None]) -> None:
    try:
        follow()
    except KafkaError as error:
        _give_up(str(error))
    except Exception as error:
        _start_again(error)


def _start_again(failure: BaseException) -> NoReturn:
    """A failed transaction restarts only its partition. This is for faults of Faust or of a follower."""
    log.error("The worker starts again after %s: %s", type(failure).__name__, str(failure)[:200])
    time.sleep(1)
    # Exec is to close the files, RocksDB's locks among them. Closed now, they would abort the threads that still run.
    for descriptor in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):  # closed since it was listed
            os.set_inheritable(descriptor, descriptor <= 2)
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _give_up(cause: str) -> NoReturn:
    log.error("%s", cause)
    _exit(2)


def _exit(status: int) -> NoReturn:
    """All that matters is committed, and threads of Faust and librdkafka may wait long for a broker."""
    logging.shutdown()
    os._exit(status)
