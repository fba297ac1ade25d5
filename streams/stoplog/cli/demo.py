"""`demo` and `dev`: everything on one machine."""

import contextlib
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from stoplog.cli.gateway import announce_gateway
from stoplog.cli.messages import start_logging
from stoplog.cli.options import JsonOption, load_policy
from stoplog.cli.printing import emit, say, show
from stoplog.history.views.showing import summary
from stoplog.host.login import login_name
from stoplog.kafka.connection import Connection

commands = Typer()

Port = Annotated[int, Option(min=0, max=65_535, metavar="N", help="The console's port. With 0, it takes a free one.")]


@commands.command()
def demo(
    console: Annotated[bool, Option("--console", help="Afterwards, keep running and serve the console.")] = False,
    port: Port = 0,
    json: JsonOption = False,
) -> None:
    """Play a short story through a real broker and worker, then replay it to the same digests."""
    from stoplog.dev.broker import Broker
    from stoplog.dev.demo import story as demo
    from stoplog.dev.processes import WorkerProcess

    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stoplog-demo-")))
        say("Starting Apache Kafka...")
        broker = stack.enter_context(Broker(0, folder / "broker", say))
        stack.callback(broker.stop, 0)  # nothing of it is kept
        connection = Connection(broker.address)
        say("Starting a worker...")
        stack.enter_context(WorkerProcess(connection, folder / "worker", ["--policy", str(demo.POLICY)])).await_ready()
        if not _matches(connection, _played(connection, json), json):
            raise Exit(1)
        if console:
            demo.leave_a_call_waiting(connection)
            _serve_console(connection, port, json)


def _played(connection: Connection, as_json: bool) -> dict[str | None, str | None]:
    from stoplog.dev.demo import story as demo

    heads, scene = {}, None
    for moment in demo.play(connection):
        decision = moment.decision
        heads[decision.session] = decision.digest
        if as_json:
            emit(decision)
            continue
        if moment.scene != scene:
            show()
            show(f"{(scene := moment.scene)}:")
        show(f"  {decision.verdict:5} {moment.seconds * 1_000:4.0f} ms  {summary(moment.event)}", decision.verdict)
        if decision.reason:
            show(f"{'':17}{decision.reason}")
    return heads


def _matches(connection: Connection, live: dict[str | None, str | None], as_json: bool) -> bool:
    from stoplog.dev.demo import story as demo

    replayed = demo.replayed_heads(connection)
    same = all(replayed.get(session) == digest for session, digest in live.items())
    if as_json:
        emit({"digests_match": same})
        return same
    show()
    show("Replaying the events topic. Each digest covers its session's whole history:")
    for session, digest in live.items():
        show(f"  {session:11} live {(digest or '')[:16]}  replayed {(replayed.get(session) or '')[:16]}")
    show("The digests match." if same else "The digests differ.")
    return same


@commands.command()
def dev(
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="Applied whenever it is saved. By default, the coding starter.")
    ] = None,
    data_dir: Annotated[Path, Option(metavar="DIR")] = Path(".stoplog"),
    port: Port = 8642,
    broker_port: Annotated[int, Option(min=0, max=65_535, metavar="N")] = 9092,
    json: JsonOption = False,
) -> None:
    """Run a broker, a worker and the console together."""
    from stoplog.dev.broker import Broker
    from stoplog.dev.processes import PolicyWatch, WorkerProcess, starter_in

    path = policy or starter_in(data_dir)
    load_policy(path)
    start_logging(json)
    say("Starting Apache Kafka...")
    with contextlib.suppress(KeyboardInterrupt), Broker(broker_port, data_dir / "broker", say) as broker:
        connection = Connection(broker.address)
        with (
            PolicyWatch(connection, path, login_name()) as watch,
            WorkerProcess(connection, data_dir / "worker") as worker,
        ):
            worker.await_ready()
            say(f"Kafka is at {broker.address}. Saving {path} applies it.")
            _serve_console(connection, port, json, data_dir / "index", lambda: watch.refusal)


def _serve_console(
    connection: Connection,
    port: int,
    as_json: bool,
    index: Path | None = None,
    refusal: Callable[[], str | None] = lambda: None,
) -> None:
    from stoplog.gateway.server import GatewaySettings, serve

    settings = GatewaySettings(port=port, index_dir=index, refusal=refusal)
    serve(connection, settings, partial(announce_gateway, as_json, connection))
