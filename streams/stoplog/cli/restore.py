"""`stoplog restore`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from stoplog.cli.options import Brokers, JsonOption, KafkaConfig, Prefix
from stoplog.cli.printing import Progress, emit, say, show
from stoplog.kafka.connection import DEFAULT_PREFIX, Connection
from stoplog.text.display import counted

if TYPE_CHECKING:
    from stoplog.history.restore.restoring import Restored

commands = Typer()

OldFleetOption = StrEnum("OldFleetOption", ["lost", "stopped", "running"])

_OLD_FLEET = (
    "lost: it may have gone on after the export, so held calls are refused. stopped: it was stopped before the "
    "export. running: more will be exported, so the prefix stays closed to workers."
)


@commands.command()
def restore(
    archive: Annotated[Path, Argument(metavar="ARCHIVE", help="A folder that `stoplog export` wrote.")],
    old_fleet: Annotated[OldFleetOption, Option(help=_OLD_FLEET)] = OldFleetOption.lost,
    orders: Annotated[
        Path | None, Option(metavar="DIR", help="Take the policies and overrides from this newer export.")
    ] = None,
    partitions: Annotated[int | None, Option(min=1, max=1_000, help="By default 4 a broker, at most 12.")] = None,
    replication: Annotated[int | None, Option(min=1, max=100, help="Copies of the topics. By default up to 3.")] = None,
    min_insync_replicas: Annotated[int | None, Option(min=1, help="By default 2 of 3 copies, else 1.")] = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: JsonOption = False,
) -> None:
    """Audit an archive, and build new topics and the workers' state from it. Running it again goes on."""
    from stoplog.history.log.archive import Archive
    from stoplog.history.restore import restoring
    from stoplog.history.restore.rest import Original
    from stoplog.history.restore.target import Target
    from stoplog.kafka.topics import TopicOptions

    original = Original(Archive(archive), Archive(orders) if orders else None)
    connection = Connection(brokers, prefix, kafka_config)
    target = Target(connection, TopicOptions(partitions, replication, min_insync_replicas))
    fleet: Any = old_fleet.value
    with Progress("Audited") as audited, Progress("Copied") as copied:
        done = restoring.restore(original, target, fleet, audited, copied)
    emit(done) if json else _show(done, prefix)
    if done.old_fleet == "lost":
        say(f"The events and the spend after {done.last_event or 'the export'} are lost.")
    if done.old_fleet == "lost" and orders is None:
        say("So is each later halt, policy and erasure. Give those orders again before agents use this prefix.")
    if done.lacks_erased_spend:
        say("The archive has no totals.jsonl, so what erased sessions spent no longer counts toward shared budgets.")


def _show(done: "Restored", prefix: str) -> None:
    show(f"Copied {counted(done.events, 'event')} to {prefix}, in {counted(done.partitions, 'partition')}.")
    if done.old_fleet == "running":
        show("Workers cannot use it yet. Stop the old fleet, export again, and restore with --old-fleet stopped.")
        return
    fate = "refused" if done.old_fleet == "lost" else "kept"
    show(f"Restored {counted(done.sessions, 'session')}, and {fate} {counted(done.held_calls, 'held call')}.")
    if done.dropped:
        show(f"Left out {counted(done.dropped, 'action')} with no decision in the archive.")
    left = f" They will decide {counted(done.undecided, 'event')} that had no decision." * bool(done.undecided)
    show(f"Start workers with --prefix {prefix}.{left}")
