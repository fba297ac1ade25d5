"""`broker` and `worker`."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from stoplog.cli.messages import start_logging
from stoplog.cli.options import Brokers, JsonOption, KafkaConfig, Prefix, load_policy
from stoplog.cli.printing import announce, say
from stoplog.host.files import InputError
from stoplog.kafka.connection import DEFAULT_PREFIX, Connection, KafkaError
from stoplog.records.clock import MINUTE, duration

commands = Typer()


@commands.command()
def broker(
    port: Annotated[int, Option(min=0, max=65_535, metavar="N", help="With 0, it takes a free port.")] = 9092,
    data_dir: Annotated[Path, Option(metavar="DIR")] = Path(".stoplog/broker"),
    json: JsonOption = False,
) -> None:
    """Run a real single-node Apache Kafka on loopback, for development and tests."""
    from stoplog.dev.broker import Broker

    with contextlib.suppress(KeyboardInterrupt), Broker(port, data_dir, say) as running:
        announce(json, {"brokers": running.address}, f"Kafka is ready at {running.address}. Ctrl-C stops it.")
        assert running.process is not None
        running.process.wait()
        raise KafkaError(f"The broker has stopped; see {running.log}.")


@commands.command()
def worker(
    data_dir: Annotated[Path, Option(envvar="STOPLOG_DATA_DIR", metavar="DIR", help="Where it keeps its state.")],
    policy: Annotated[
        Path | None, Option(envvar="STOPLOG_POLICY", metavar="FILE", help="Applied only if no policy has been yet.")
    ] = None,
    partitions: Annotated[
        int | None,
        Option(
            envvar="STOPLOG_PARTITIONS",
            min=1,
            max=1_000,
            help="Only `stoplog restore` changes it. By default 4 a broker, at most 12.",
        ),
    ] = None,
    replication: Annotated[
        int | None,
        Option(envvar="STOPLOG_REPLICATION", min=1, max=100, help="Copies of new topics. By default up to 3."),
    ] = None,
    min_insync_replicas: Annotated[
        int | None,
        Option(envvar="STOPLOG_MIN_INSYNC_REPLICAS", min=1, help="For new topics. By default 2 of 3 copies, else 1."),
    ] = None,
    retention: Annotated[
        str | None,
        Option(envvar="STOPLOG_RETENTION", metavar="DURATION", help="How long to keep the log. By default, for ever."),
    ] = None,
    standbys: Annotated[int, Option(envvar="STOPLOG_STANDBYS", min=0, help="Warm copies of each partition.")] = 1,
    metrics_port: Annotated[
        int | None, Option(envvar="STOPLOG_METRICS_PORT", min=1, max=65_535, help="Serve /metrics, /healthz, /readyz.")
    ] = None,
    metrics_host: Annotated[str, Option(envvar="STOPLOG_METRICS_HOST")] = "127.0.0.1",
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: Annotated[bool, Option("--json", help="Log JSON Lines on stdout.")] = False,
) -> None:
    """Decide events. Run as many as there are partitions, each with its own data directory."""
    from stoplog.kafka.topics import TopicOptions

    topic_options = TopicOptions(partitions, replication, min_insync_replicas, _retention(retention))
    connection, seed = Connection(brokers, prefix, kafka_config), load_policy(policy) if policy else None
    start_logging(json)
    from stoplog.worker import main

    address = None if metrics_port is None else (metrics_host, metrics_port)
    main.run(connection, main.WorkerOptions(data_dir, seed, topic_options, standbys, address))


def _retention(text: str | None) -> int | None:
    try:
        kept = None if text is None else duration(text)
    except ValueError as error:
        raise InputError(f"--retention: {error}") from None
    if kept is not None and kept < MINUTE:
        raise InputError("--retention must be at least 1m, or events could be deleted before they are decided.")
    return kept
