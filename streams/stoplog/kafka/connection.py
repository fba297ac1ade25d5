"""Where the cluster is, what the topics are called, and how every client is set up."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stoplog.records.limits import RECORD_BYTES

if TYPE_CHECKING:  # every command imports this file, and most need no Kafka
    from concurrent.futures import Future

    import confluent_kafka
    from confluent_kafka import Consumer, Producer
    from confluent_kafka.admin import AdminClient, ClusterMetadata

DEFAULT_BROKERS = "localhost:9092"
DEFAULT_PREFIX = "stoplog"
PATIENCE = 10.0  # seconds for which a command waits for the cluster
TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,200}")

# A broker that is paused or cut off keeps its connections open. Only giving up on a request makes a client look for
# the new leader, and it must do so well before Kafka has chosen one.
REQUEST_MILLISECONDS = 3_000
_IMPATIENT: dict[str, Any] = {
    "socket.timeout.ms": REQUEST_MILLISECONDS,
    "socket.connection.setup.timeout.ms": REQUEST_MILLISECONDS,
    "topic.metadata.refresh.interval.ms": 1_000,  # an idle client would otherwise lose a timeout on its next request
    "metadata.max.age.ms": 900_000,  # the usual value, which follows the one above unless it is set
}

# The guarantees rest on these.
_OURS = frozenset(
    {"partitioner", "acks", "request.required.acks", "enable.idempotence", "transactional.id", "isolation.level"}
    | {"group.id", "enable.auto.commit", "auto.offset.reset", "enable.partition.eof", "message.max.bytes"}
    | {"allow.auto.create.topics", "message.timeout.ms", "delivery.timeout.ms", "transaction.timeout.ms"}
)
# librdkafka's own log repeats itself many times a second in an outage.
_LIBRARY_LOG = logging.getLogger("stoplog.librdkafka")
_LIBRARY_LOG.disabled = True

Properties = Mapping[str, str] | str | os.PathLike[str]


class KafkaError(Exception):
    """The cluster, its topics or the client properties cannot be used as they are."""


class Unreachable(KafkaError):
    """No answer came, and trying again may help."""


class Connection:
    """Holds no socket, so it can be handed to another process."""

    def __init__(self, brokers: str | None = None, prefix: str = DEFAULT_PREFIX, properties: Properties | None = None):
        self.properties = dict(properties) if isinstance(properties, Mapping) else read_properties(properties)
        in_file = self.properties.pop("bootstrap.servers", None)
        if brokers and in_file and brokers != in_file:
            raise KafkaError(f"The brokers are given twice: {brokers}, and {in_file} as bootstrap.servers.")
        self.brokers = brokers or in_file or DEFAULT_BROKERS
        if not TOPIC_NAME.fullmatch(prefix):
            raise KafkaError("The prefix may hold only letters, digits, `.`, `_` and `-`, and at most 200 of them.")
        if ours := sorted(_OURS & self.properties.keys()):
            raise KafkaError(f"The Kafka property {ours[0]} cannot be set: stoplog's guarantees rest on its own value.")
        self.prefix = prefix
        self.events = f"{prefix}.events"
        self.decisions = f"{prefix}.decisions"
        self.policies = f"{prefix}.policies"
        self.overrides = f"{prefix}.overrides"
        self.restore = f"{prefix}.restore"  # how far `stoplog restore` has got
        self.replies = f"{prefix}.replies."
        self.shadows = f"{prefix}.shadow."
        self.shadow_notes = f"{self.shadows}_notes"  # so named that a shadow's ACLs cover it
        self.forwarders = f"{prefix}.forward."  # consumer groups
        self.last_error = ""

    def changelog(self, table: str) -> str:
        return f"{self.prefix}-{table}-changelog"

    def reply_topic(self, name: str) -> str:
        """`name` may be the whole name, or only its last part."""
        topic = name if name.startswith(self.replies) else self.replies + name
        if not TOPIC_NAME.fullmatch(topic.removeprefix(self.replies)):
            raise KafkaError("A reply topic's name may hold only letters, digits, `.`, `_` and `-`.")
        return topic

    def producer(self, **settings: Any) -> Producer:
        """Settings are librdkafka's, with `_` for `.`."""
        from confluent_kafka import Producer

        ours = {"enable.idempotence": True, "partitioner": "murmur2_random", "linger.ms": 0} | _IMPATIENT
        producer: Producer = self._client(Producer, ours, settings)
        return producer

    def consumer(self, **settings: Any) -> Consumer:
        """For `assign`. librdkafka demands a group's name, and the group is never joined."""
        from confluent_kafka import Consumer

        ours = {
            "group.id": f"{self.prefix}.reader",
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
            "auto.offset.reset": "earliest",
            "fetch.queue.backoff.ms": 1,
            "fetch.error.backoff.ms": 100,
            "queued.max.messages.kbytes": 8_192,
        }
        consumer: Consumer = self._client(Consumer, ours | _IMPATIENT, settings)
        return consumer

    def admin(self, is_for_offsets: bool = False) -> AdminClient:
        """Other requests may rightly take long."""
        from confluent_kafka.admin import AdminClient

        admin: AdminClient = self._client(AdminClient, _IMPATIENT if is_for_offsets else {}, {})
        return admin

    def _client(self, kind: Any, ours: dict[str, Any], settings: dict[str, Any]) -> Any:
        from confluent_kafka import KafkaException

        from stoplog.kafka.oauth import COMMAND, NoToken, command_tokens, oauth_extensions

        common: dict[str, Any] = {
            "bootstrap.servers": self.brokers,
            "message.max.bytes": RECORD_BYTES,
            "allow.auto.create.topics": False,
            "socket.nagle.disable": True,
            "reconnect.backoff.ms": 20,  # a new client may wait half of this before its first connection
            "reconnect.backoff.max.ms": 500,
            "logger": _LIBRARY_LOG,
            "error_cb": self._note,
        }
        given = dict(self.properties)
        try:
            if COMMAND in given:
                tokens, extensions = command_tokens(given.pop(COMMAND)), oauth_extensions(given)
                common["oauth_cb"] = lambda config: (*tokens(), "", extensions)  # librdkafka adds them only to its own
                tokens()  # so that a failure is told with its cause
            return kind(common | ours | {k.replace("_", "."): v for k, v in settings.items()} | given)
        except NoToken as error:
            raise Unreachable(str(error)) from None
        except KafkaException as error:
            raise KafkaError(f"The Kafka properties cannot be used: {error.args[0].str()}") from None

    def _note(self, error: confluent_kafka.KafkaError) -> None:
        if error.code() in (error._AUTHENTICATION, error._SSL):
            self.last_error = " ".join(error.str().split())

    def result(self, doing: str, future: Future[Any]) -> Any:
        """Of an admin client's request."""
        from confluent_kafka import KafkaException

        try:
            return future.result()
        except KafkaException as error:
            raise self.failure(doing, error.args[0]) from None

    def metadata(self, client: Any, topic: str | None = None, patience: float = PATIENCE) -> ClusterMetadata:
        from confluent_kafka import Consumer, KafkaException

        deadline = time.monotonic() + patience
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(KafkaException):  # it may have asked the one broker that does not answer
                found: ClusterMetadata = client.list_topics(topic, left)
                return found
            time.sleep(0.02)
        if not isinstance(client, Consumer):
            client.poll(0)  # hands over the cause
        raise self.unreachable()

    def partitions(self, client: Any, topic: str, patience: float = PATIENCE) -> int:
        """0 for a topic that does not exist yet."""
        found = self.metadata(client, topic, patience).topics[topic]
        if found.error is not None and found.error.code() == found.error.TOPIC_AUTHORIZATION_FAILED:
            raise KafkaError(f"This Kafka user is not authorised to use the topic {topic}.")
        return len(found.partitions)

    def unreachable(self) -> Unreachable:
        return Unreachable(
            f"Kafka cannot be reached at {self.brokers}{': ' if self.last_error else '.'}{self.last_error}"
        )

    def failure(self, doing: str, error: confluent_kafka.KafkaError) -> KafkaError:
        passing = (error._TIMED_OUT, error._TRANSPORT, error._MSG_TIMED_OUT, error._ALL_BROKERS_DOWN)
        moving = (error.NOT_LEADER_FOR_PARTITION, error.LEADER_NOT_AVAILABLE, error.UNKNOWN_TOPIC_OR_PART)
        epochs = (error.FENCED_LEADER_EPOCH, error.UNKNOWN_LEADER_EPOCH, error.OFFSET_NOT_AVAILABLE)
        if error.code() in passing:
            return self.unreachable()
        kind = Unreachable if error.code() in moving + epochs or error.retriable() else KafkaError
        return kind(f"Kafka refused to {doing}: {error.str()}")


def read_properties(path: str | os.PathLike[str] | None) -> dict[str, str]:
    """`name=value` lines, with librdkafka's names."""
    if path is None:
        return {}
    try:
        lines = Path(path).read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise KafkaError(f"{path}: {getattr(error, 'strerror', 'not UTF-8')}") from None
    properties = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and line[0] not in "#!":
            name, equals, value = line.partition("=")
            if not equals:
                raise KafkaError(f"{path}:{number}: expected name=value")
            properties[name.strip()] = value.strip()
    return properties
