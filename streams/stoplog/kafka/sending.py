"""A stream of events through Kafka, with many in flight and the decisions in input order."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future

from stoplog.kafka.connection import PATIENCE, Connection, KafkaError, Unreachable
from stoplog.kafka.exchange import Exchange
from stoplog.records.intake import names_in
from stoplog.records.limits import MIB

_IN_FLIGHT = 4_000
_SHARE_BYTES = 64 * MIB // _IN_FLIGHT  # a larger event takes several places


def decisions_for(connection: Connection, events: Iterable[bytes], patience: float) -> Iterator[bytes]:
    """Raises `Unreachable` once it has waited `patience` seconds for the topics, or for the next decision."""
    connection.metadata(connection.admin(), patience=min(PATIENCE, patience))
    exchange = Exchange(connection, patience)
    try:
        deadline = time.monotonic() + patience
        while not exchange.ready.wait(0.1):
            if time.monotonic() > deadline or not isinstance(exchange.obstacle, Unreachable):
                raise exchange.obstacle
        # The input has a thread of its own, so that a decision is printed while stdin is still silent.
        replies: queue.Queue[Future[bytes] | BaseException | bool] = queue.Queue(_IN_FLIGHT)
        threading.Thread(target=_send_all, args=(exchange, events, replies), daemon=True).start()
        while (reply := replies.get()) is not False:
            if isinstance(reply, BaseException):
                raise reply
            if isinstance(reply, Future):
                yield _awaited(exchange, reply, patience)
    finally:
        exchange.close()


def _send_all(
    exchange: Exchange, events: Iterable[bytes], replies: "queue.Queue[Future[bytes] | BaseException | bool]"
) -> None:
    try:
        for raw in events:
            replies.put(exchange.send(raw, names_in(raw)[1]))
            for _ in range(len(raw) // _SHARE_BYTES):
                replies.put(True)
    except Exception as error:
        replies.put(error)
    replies.put(False)


def _awaited(exchange: Exchange, reply: "Future[bytes]", patience: float) -> bytes:
    try:
        return reply.result(patience)
    except TimeoutError:
        obstacle: KafkaError = exchange.obstacle
        raise type(obstacle)(f"No decision came for {patience:g} s. {obstacle}") from None
