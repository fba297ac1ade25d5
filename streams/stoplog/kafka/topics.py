"""Creating topics, and refusing those whose settings would lose data."""

import logging
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from confluent_kafka import KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType
from confluent_kafka.cimpl import NewTopic

from stoplog.kafka.connection import PATIENCE, Connection, KafkaError, Unreachable
from stoplog.records.clock import DAY, HOUR, MILLISECOND
from stoplog.records.limits import RECORD_BYTES

TABLES = ("sessions", "budgets")

_FOR_EVER, _A_DAY = "-1", str(DAY // MILLISECOND)
_LOG = {"cleanup.policy": "delete", "retention.ms": _FOR_EVER, "retention.bytes": _FOR_EVER}
_TRIMMED = _LOG | {"segment.ms": _A_DAY}  # Kafka deletes only whole files, and never the open one
_CHANGELOG = {
    "cleanup.policy": "compact",
    "delete.retention.ms": str(7 * DAY // MILLISECOND),
    "segment.bytes": str(64 << 20),  # only closed segments are compacted, and a recovery reads the rest
    "segment.ms": _A_DAY,
    "max.compaction.lag.ms": _A_DAY,  # or an erased row could wait for ever for enough others to change
}
# Some hosted services refuse these. They tune a topic, and what it then has is checked like any other's.
_OPTIONAL = frozenset(
    {"segment.bytes", "segment.ms", "max.compaction.lag.ms", "delete.retention.ms"}
    | {"min.insync.replicas", "unclean.leader.election.enable"}
)

log = logging.getLogger("stoplog")


class TopicOptions(NamedTuple):
    """What an operator asked for. What is left out follows from the size of the cluster."""

    partitions: int | None = None
    replication: int | None = None
    min_insync: int | None = None
    retention: int | None = None


class Changelog(NamedTuple):
    topic_id: str
    tombstones_kept: int


class Layout(NamedTuple):
    partitions: int
    changelogs: dict[str, Changelog]


class Topics:
    def __init__(
        self, connection: Connection, topic_options: TopicOptions | None = None, patience: float = PATIENCE
    ) -> None:
        self.connection, self.topic_options = connection, topic_options or TopicOptions()
        self.admin: AdminClient = connection.admin()
        self.cluster = connection.metadata(self.admin, patience=patience)

    def ensure_policies(self) -> None:
        self._create(self.connection.policies, 1, _LOG)
        self._refuse(self._problems(self.connection.policies, "policies", 1))

    def ensure_overrides(self) -> None:
        self._create(self.connection.overrides, 1, _LOG | {"message.timestamp.type": "LogAppendTime"})
        self._refuse(self._problems(self.connection.overrides, "overrides", 1))

    def ensure_replies(self, name: str) -> str:
        hour = str(HOUR // MILLISECOND)
        topic = self.connection.reply_topic(name)
        self._create(topic, self.topic_options.partitions or 1, _LOG | {"retention.ms": hour, "segment.ms": hour})
        return topic

    def ensure_shadow(self, topic: str, partitions: int) -> None:
        self._create(topic, partitions, _TRIMMED)
        self._refuse(self._problems(topic, "decisions", partitions))
        self._create(self.connection.shadow_notes, 1, _CHANGELOG | {"segment.ms": str(HOUR // MILLISECOND)})

    def ensure_all(self) -> Layout:
        connection, topic_options = self.connection, self.topic_options
        kept = _TRIMMED | (
            {"retention.ms": str(topic_options.retention // MILLISECOND)} if topic_options.retention else {}
        )
        roles = {
            connection.events: ("events", kept | {"message.timestamp.type": "LogAppendTime"}),
            connection.decisions: ("decisions", kept),
            **{connection.changelog(table): ("changelog", _CHANGELOG) for table in TABLES},
        }
        if connection.restore in self.cluster.topics and self.is_closed:
            raise KafkaError(f"`stoplog restore` has not finished with the prefix {connection.prefix}. Run it again.")
        count = self.partition_count()
        self.ensure_policies()
        if not roles.keys() & self.cluster.topics.keys():
            _say_what_is_kept(topic_options.retention)
        for topic, (_, config) in roles.items():
            self._create(topic, count, config)
        self._refuse(problem for topic, (role, _) in roles.items() for problem in self._problems(topic, role, count))
        for topic in (connection.events, connection.decisions):
            self._settle_retention(topic, kept["retention.ms"])
        return Layout(count, {table: self._changelog(connection.changelog(table)) for table in TABLES})

    def partition_count(self) -> int:
        """Of the topics that exist, or for new ones."""
        connection, wanted, topics = self.connection, self.topic_options.partitions, self.cluster.topics
        names = (connection.events, connection.decisions, *map(connection.changelog, TABLES))
        existing = next((len(topics[name].partitions) for name in names if name in topics), None)
        if existing and wanted not in (None, existing):
            raise KafkaError(changed_partitions(connection, existing, wanted or 0))
        # Each partition commits by itself, so more of them cost more; and only a restore can raise their number.
        return existing or wanted or min(4 * len(self.cluster.brokers), 12)

    @property
    def is_closed(self) -> bool:
        """Whether the events topic is one that no worker would use, as it is while a restore fills it."""
        events = self.connection.events
        return events in self.cluster.topics and self._config(events)["message.timestamp.type"] == "CreateTime"

    def ensure_closed(self, partitions: int) -> None:
        """For a restore. It chooses the timestamps, and reads older rows back, so nothing is compacted yet."""
        connection, own_times = self.connection, {"message.timestamp.type": "CreateTime"}
        for topic in (connection.events, connection.decisions):
            self._create(topic, partitions, _TRIMMED | own_times)
        for topic in (connection.restore, connection.policies, connection.overrides):
            self._create(topic, 1, _LOG | own_times)
        for table in TABLES:
            self._create(connection.changelog(table), partitions, _CHANGELOG | _LOG)

    def open(self) -> None:
        """Ends a restore. The events topic comes last, since it lets the workers in."""
        connection = self.connection
        for table in TABLES:
            self._set(connection.changelog(table), "cleanup.policy", "compact")
        for topic in (connection.overrides, connection.events):
            self._set(topic, "message.timestamp.type", "LogAppendTime")

    def longest_stay(self, topic: str) -> int | None:
        """How long Kafka may keep a record that was replaced, or one of a topic with a retention. None is for ever."""
        config = self._config(topic)
        limit = int(
            config.get("max.compaction.lag.ms" if "compact" in config["cleanup.policy"] else "retention.ms") or -1
        )
        open_for = int(config.get("segment.ms") or -1)  # Kafka cleans only closed files
        return (limit + open_for) * MILLISECOND if min(limit, open_for) >= 0 and limit + open_for < 1 << 50 else None

    def topic_id(self, topic: str) -> str:
        return topic_id(self.admin, self.connection, topic)

    def _create(self, topic: str, partitions: int, config: dict[str, str]) -> None:
        if topic in self.cluster.topics:
            return
        replication = self.topic_options.replication or min(len(self.cluster.brokers), 3)
        in_sync = self.topic_options.min_insync or (2 if replication >= 3 else 1)
        if in_sync > replication:
            raise KafkaError(f"--min-insync-replicas is {in_sync}, and there would be only {replication} replicas.")
        config = config | {
            "max.message.bytes": str(RECORD_BYTES),
            "min.insync.replicas": str(in_sync),
            "unclean.leader.election.enable": "false",
        }
        refusal = self._ask_for(NewTopic(topic, partitions, replication, config=config))
        if refusal is not None and refusal.code() in (
            refusal.INVALID_CONFIG,
            refusal.POLICY_VIOLATION,
            refusal.INVALID_REQUEST,
        ):
            needed = {name: value for name, value in config.items() if name not in _OPTIONAL}
            for name in sorted(config.keys() & _OPTIONAL):
                more = needed | {name: config[name]}
                if self._ask_for(NewTopic(topic, partitions, replication, config=more), validate_only=True) is None:
                    needed = more
            cause, refusal = refusal.str(), self._ask_for(NewTopic(topic, partitions, replication, config=needed))
            if refusal is None:
                left_out = ", ".join(sorted(config.keys() - needed))
                log.warning(
                    "Kafka refused a setting of %s (%s), so it has the cluster's own %s.", topic, cause, left_out
                )
        if refusal is not None:
            raise self.connection.failure(f"create {topic}", refusal)
        deadline = time.monotonic() + PATIENCE
        while topic not in self.cluster.topics:
            if time.monotonic() > deadline:
                raise Unreachable(f"The topic {topic} was created, but the brokers do not list it yet.")
            time.sleep(0.02)
            self.cluster = self.connection.metadata(self.admin)

    def _ask_for(self, new: NewTopic, validate_only: bool = False) -> Any:
        """Kafka's refusal, or None."""
        try:
            self.admin.create_topics([new], request_timeout=PATIENCE, validate_only=validate_only)[new.topic].result()
        except KafkaException as error:
            if error.args[0].code() != error.args[0].TOPIC_ALREADY_EXISTS:  # another worker was quicker
                return error.args[0]
        return None

    def _problems(self, topic: str, role: str, partitions: int) -> Iterator[str]:
        config = self._config(topic)
        cleanup, found = config["cleanup.policy"], len(self.cluster.topics[topic].partitions)
        if found != partitions:
            yield f"{topic} has {found} partitions and must have {partitions}: the partition count cannot change"
        if role != "changelog" and "compact" in cleanup:
            yield f"{topic} has cleanup.policy={cleanup}, which would drop records: set it to delete"
        if role in ("changelog", "policies", "overrides") and "delete" in cleanup:
            for limit in ("retention.ms", "retention.bytes"):
                if config[limit] != _FOR_EVER:
                    remedy = "cleanup.policy to compact" if role == "changelog" else "it to -1"
                    yield f"{topic} has {limit}={config[limit]}, which would drop what is still needed: set {remedy}"
        if role in ("events", "overrides") and config["message.timestamp.type"] != "LogAppendTime":
            remedy = "unless `stoplog restore` is still filling it, set message.timestamp.type to LogAppendTime"
            yield f"{topic} lets producers choose its timestamps: {remedy}"
        if role in ("decisions", "changelog") and int(config["max.message.bytes"]) < RECORD_BYTES:
            yield f"{topic} would stall on a large record: set max.message.bytes to {RECORD_BYTES}"
        if config.get("unclean.leader.election.enable") == "true":
            yield f"{topic} can lose acknowledged records: set unclean.leader.election.enable to false"

    def _refuse(self, problems: Iterator[str]) -> None:
        if found := list(problems):
            raise KafkaError("\n".join(f"The topic {problem}." for problem in found))

    def _settle_retention(self, topic: str, wanted: str) -> None:
        found = self._config(topic)["retention.ms"]
        if found == wanted:
            return
        if self.topic_options.retention is None:
            log.warning("%s has retention.ms=%s; an audit reaches no further back unless you export.", topic, found)
            return
        self._set(topic, "retention.ms", wanted)

    def _set(self, topic: str, name: str, value: str) -> None:
        entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource(ResourceType.TOPIC, topic, incremental_configs=[entry])
        self.connection.result(f"set {name} of {topic}", self.admin.incremental_alter_configs([resource])[resource])

    def _changelog(self, topic: str) -> Changelog:
        kept = self._config(topic).get("delete.retention.ms") or _A_DAY  # Kafka's own default, where none is told
        return Changelog(self.topic_id(topic), sys.maxsize if kept == _FOR_EVER else int(kept) * MILLISECOND)

    def _config(self, topic: str) -> dict[str, str]:
        resource = ConfigResource(ResourceType.TOPIC, topic)
        described = self.admin.describe_configs([resource], request_timeout=PATIENCE)[resource]
        return {name: entry.value for name, entry in self.connection.result(f"describe {topic}", described).items()}


def _say_what_is_kept(retention: int | None) -> None:
    kept = "for ever" if retention is None else f"for {retention / DAY:.4g} days"
    log.info(
        "This is a new cluster. It keeps events unredacted, %s. --retention, `stoplog trim` and `stoplog erase` keep "
        "less; see docs/guides/data.md.",
        kept,
    )


def topic_id(admin: AdminClient, connection: Connection, topic: str) -> str:
    described = admin.describe_topics(TopicCollection([topic]), request_timeout=PATIENCE)[topic]
    return str(connection.result(f"describe {topic}", described).topic_id)


def changed_partitions(connection: Connection, before: int, now: int) -> str:
    return (
        f"The partition count of {connection.events} cannot change from {before} to {now}: sessions would move away "
        "from their state. To change it, run `stoplog export`, and `stoplog restore` with a new --prefix."
    )
