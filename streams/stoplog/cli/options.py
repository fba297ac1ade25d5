"""The options that several commands share."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kafka.connection import DEFAULT_BROKERS, Connection
from stoplog.records.clock import duration, instant

if TYPE_CHECKING:
    from stoplog.history.log.source import Source
    from stoplog.policy.policy import Policy

Brokers = Annotated[
    str | None, Option(envvar="STOPLOG_BROKERS", metavar="HOST:PORT,…", help=f"By default {DEFAULT_BROKERS}.")
]
Prefix = Annotated[str, Option(envvar="STOPLOG_PREFIX", metavar="NAME", help="The start of every topic's name.")]
KafkaConfig = Annotated[
    Path | None, Option(envvar="STOPLOG_KAFKA_CONFIG", metavar="FILE", help="librdkafka properties, for TLS and SASL.")
]
Json = Annotated[bool, Option("--json", help="Print JSON Lines on stdout, and nothing else there.")]
PolicyFile = Annotated[Path, Option("--policy", envvar="STOPLOG_POLICY", metavar="FILE", help="YAML or JSON.")]
Archive = Annotated[Path | None, Option(metavar="DIR", help="Read this export, or local log, in place of the topics.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Processes to use. By default, one for each core.")]
_WHEN = "a date, a time (UTC unless it says otherwise) or an age such as 7d"
Since = Annotated[str | None, Option(metavar="TIME", help=f"Report from here: {_WHEN}.")]
Until = Annotated[str | None, Option(metavar="TIME", help="Report up to just before here.")]


def load_policy(path: Path) -> "Policy":
    from stoplog.policy.policy import Policy

    return Policy.load(path)


def source_of(archive: Path | None, brokers: str | None, prefix: str, kafka_config: Path | None) -> "Source":
    from stoplog.history.log import archive as archives
    from stoplog.history.log import journal
    from stoplog.history.log.source import TopicSource

    if archive is not None and (archive / journal.MARKER).exists():
        return journal.Journal(archive)
    return TopicSource(Connection(brokers, prefix, kafka_config)) if archive is None else archives.Archive(archive)


def clock_of(text: str | None, option: str) -> int | None:
    if text is None:
        return None
    try:
        if text[-1:] in "smhd":
            return wall_clock() - duration(text)
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise InputError(f"{option} takes {_WHEN}: write the date as 2026-03-01, not {text!r}.") from None
    return instant(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
