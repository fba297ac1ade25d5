"""`forward`."""

import contextlib
import time
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from stoplog.cli.options import JsonOption, clock_of
from stoplog.cli.printing import announce, say
from stoplog.cli.where import Where, located
from stoplog.client.api import Unavailable
from stoplog.host import places
from stoplog.host.files import InputError
from stoplog.kafka.connection import TOPIC_NAME, Unreachable
from stoplog.text.display import counted

commands = Typer()

_PAUSE, _LONGEST_PAUSE = 1.0, 60.0


@commands.command()
@located
def forward(
    where: Where,
    otlp: Annotated[str, Option(metavar="URL", help="The collector's address for OTLP over HTTP.")],
    name: Annotated[str, Option(metavar="NAME", help="Give each forwarder its own, to keep its position.")] = "otlp",
    arguments: Annotated[
        bool, Option("--arguments", "--args", help="Also send arguments and reasons, masked.")
    ] = False,
    since: Annotated[str | None, Option(metavar="TIME", help="Leave out older decisions.")] = None,
    data_dir: Annotated[
        Path | None, Option(metavar="DIR", help="For its state. By default in ~/.local/state/stoplog.")
    ] = None,
    once: Annotated[bool, Option("--once", help="Stop on catching up, or when the collector is down.")] = False,
    json: JsonOption = False,
) -> None:
    """Send decisions to an OpenTelemetry collector as log records, at least once."""
    from stoplog.history.forwarding.forwarder import Forwarder

    try:
        from stoplog.history.forwarding.otlp import Collector
    except ImportError:
        raise InputError("Forwarding needs the `forward` extra. Install it with `pip install '.[forward]'`.") from None
    if not TOPIC_NAME.fullmatch(name) or len(name) > 100:
        raise InputError("A forwarder's name may hold only letters, digits, `.`, `_` and `-`, and at most 100 of them.")
    collector, folder = Collector(otlp, arguments), data_dir or Path(places.state("forwarders"))
    with where.api() as api:
        forwarder = Forwarder(name, where.live_source, api, collector, folder, clock_of(since, "--since") or 0)
        pause = _PAUSE
        with contextlib.suppress(KeyboardInterrupt), contextlib.closing(forwarder):
            while True:
                try:
                    is_all = forwarder.round()
                except (Unavailable, Unreachable) as error:
                    if once:
                        raise
                    if pause == _PAUSE:
                        say(f"{error} Trying again until it works.")
                    is_all, pause = True, min(pause * 1.5, _LONGEST_PAUSE)  # each try may repeat what was taken
                else:
                    if pause > _PAUSE:
                        say("It works again.")
                    pause = _PAUSE
                if is_all and once:
                    break
                time.sleep(pause * is_all)
    announce(json, {"sent": forwarder.count}, f"Sent {counted(forwarder.count, 'decision')}.")
