"""The options that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, confirm

from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError, opened
from stoplog.kafka.connection import DEFAULT_BROKERS
from stoplog.records.clock import WHEN, time_or_age

if TYPE_CHECKING:
    from stoplog.history.log.source import Period
    from stoplog.policy.policy import Policy

Brokers = Annotated[
    str | None, Option(envvar="STOPLOG_BROKERS", metavar="HOST:PORT,…", help=f"By default {DEFAULT_BROKERS}.")
]
Prefix = Annotated[str, Option(envvar="STOPLOG_PREFIX", metavar="NAME", help="The start of every topic's name.")]
KafkaConfig = Annotated[
    Path | None, Option(envvar="STOPLOG_KAFKA_CONFIG", metavar="FILE", help="librdkafka properties, for TLS and SASL.")
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON Lines on stdout, and nothing else there.")]
PolicyFile = Annotated[Path, Option("--policy", envvar="STOPLOG_POLICY", metavar="FILE", help="YAML or JSON.")]
ArchiveOption = Annotated[
    Path | None, Option(metavar="DIR", help="Read this export, or local log, in place of the topics.")
]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Processes to use. By default, one for each core.")]
Since = Annotated[str | None, Option(metavar="TIME", help=f"Report from here: {WHEN}.")]
Until = Annotated[str | None, Option(metavar="TIME", help="Report up to just before here.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Go ahead without asking.")]
# Filters, and the scope of an override.
OfSession = Annotated[str | None, Option("--session", metavar="ID")]
OfUser = Annotated[str | None, Option("--user", metavar="NAME")]
OfAgent = Annotated[str | None, Option("--agent", metavar="NAME")]
OfWorkspace = Annotated[str | None, Option("--workspace", metavar="NAME")]
OfTool = Annotated[str | None, Option("--tool", metavar="NAME")]
OfRule = Annotated[str | None, Option("--rule", metavar="NAME")]


def load_policy(path: Path) -> "Policy":
    from stoplog.policy.policy import Policy

    return Policy.load(path)


def clock_of(text: str | None, option: str) -> int | None:
    try:
        return None if text is None else time_or_age(text, wall_clock())
    except ValueError as error:
        raise InputError(f"{option} {error}") from None


def period_of(since: str | None, until: str | None) -> "Period":
    from stoplog.history.log.source import Period

    first, last = clock_of(since, "--since"), clock_of(until, "--until")
    if first is not None and last is not None and first >= last:
        raise InputError("--since must be earlier than --until.")
    return Period(first, last)


def private_key(path: Path) -> bytes:
    from stoplog.records.signatures import public_key_of

    with opened(path) as file:
        private = file.read(1 << 16)
    try:
        public_key_of(private)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return private


def confirmed(question: str, yes: bool) -> None:
    """Ends the command unless the answer is yes."""
    if not yes and not sys.stdin.isatty():
        raise InputError("Nothing was changed. There is no terminal to ask at, so give --yes.")
    if not yes and not confirm(question, err=True):
        raise Exit(1)
