"""Where a name is still stored, and until when."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from stoplog.history.log.source import IN_READING_ORDER, Source
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.tail import Offsets, read_whole
from stoplog.kafka.topics import TABLES, Topics
from stoplog.records.clock import HOUR
from stoplog.records.intake import fields_of
from stoplog.records.log import Record

_FOR_EVER = "for ever, since the audit rests on it"
_UNTIL_ERASED = "until that session is erased, or trimmed"


class Leftover(msgspec.Struct):
    store: str
    what: str
    count: int
    until: str


def _holds(record: Record, name: bytes) -> bool:
    return name in (record.value or b"") or name in (record.key or b"")


def in_log(source: Source, name: str, store: str, until_deleted: str) -> Iterator[Leftover]:
    found, wanted = Counter[tuple[str, str]](), name.encode(errors="replace")
    for topic in IN_READING_ORDER:
        for partition in range(source.partitions if topic in ("events", "decisions") else 1):
            for record in source.stored(topic, partition):
                if not _holds(record, wanted):
                    continue
                if topic in ("policies", "overrides"):
                    found[f"records of the {topic}, as their author, scope or text", _FOR_EVER] += 1
                elif source.erasures.hides(topic, record):
                    found[f"erased {topic}, which no command shows", until_deleted] += 1
                elif topic == "events" and fields_of(record.value).get("type") == "approval":
                    found["answers to other people's calls", _UNTIL_ERASED] += 1
                else:
                    found[f"{topic} of sessions that are not erased", _UNTIL_ERASED] += 1
    return (Leftover(store, what, count, until) for (what, until), count in found.items())


def stay_in(topics: Topics, names: list[str]) -> str:
    """By the topics' own settings, which a hosted service may have chosen."""
    try:
        stays = [topics.longest_stay(name) for name in names]
    except KafkaError:
        return "by settings that this Kafka user may not read"
    if None in stays:
        return "for which the topic's settings give no limit"
    hours = math.ceil(max(filter(None, stays), default=0) / HOUR)
    return f"within {hours} hour{'s' * (hours != 1)}" if hours < 48 else f"within {math.ceil(hours / 24):,} days"


def in_other_topics(connection: Connection, name: str) -> Iterator[Leftover]:
    """The changelogs, the shadows' topics and the reply topics."""
    topics = Topics(connection)
    untils = {each: f"until Kafka compacts it, {stay_in(topics, [each])}" for each in map(connection.changelog, TABLES)}
    for topic in topics.cluster.topics:
        if topic.startswith(connection.shadows) and topic != connection.shadow_notes:
            untils[topic] = "until `stoplog trim` has passed them, or the topic is deleted"
        elif topic.startswith(connection.reply_topic("x")[:-1]):
            untils[topic] = f"until Kafka deletes them, {stay_in(topics, [topic])}"
    offsets, wanted = Offsets(connection), name.encode(errors="replace")
    for topic, until in untils.items():
        records = (each for number in range(offsets.partitions(topic)) for each in read_whole(offsets, topic, number))
        if count := sum(_holds(record, wanted) for record in records):
            yield Leftover(topic, "records", count, until)


def in_files(folders: Iterable[Path], name: str) -> Iterator[Leftover]:
    """A compressed store may hold it unseen, so this adds to the search of the log and cannot replace it."""
    wanted = name.encode(errors="replace")
    for folder in folders:
        if count := sum(path.is_file() and _file_holds(path, wanted) for path in folder.rglob("*")):
            yield Leftover(str(folder), "files", count, "as long as the log holds it; delete any other by hand")


def _file_holds(path: Path, wanted: bytes) -> bool:
    try:
        with path.open("rb") as lines:
            return any(wanted in line for line in lines)
    except FileNotFoundError:  # a store's files come and go
        return False
