"""The commands put together, and the exit status of each kind of failure."""

import io
import os
import signal
import sys
from copy import copy
from typing import Annotated

import typer

from stoplog import __version__
from stoplog.cli import (
    approvals,
    audit,
    candidates,
    checkpoint,
    demo,
    events,
    explain,
    forward,
    gateway,
    laptop,
    log,
    mcp,
    overrides,
    policy,
    removal,
    restore,
    runtimes,
    servers,
    status,
    undo,
)
from stoplog.cli.printing import say
from stoplog.client.api import Unavailable
from stoplog.host.files import InputError
from stoplog.kafka.connection import KafkaError, Unreachable
from stoplog.records.failures import PolicyError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (
    laptop,
    undo,
    demo,
    servers,
    events,
    status,
    log,
    forward,
    explain,
    audit,
    checkpoint,
    removal,
    restore,
    candidates,
    policy,
    approvals,
    overrides,
    gateway,
    runtimes,
    mcp,
):
    app.add_typer(module.commands)


def _version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _stoplog(
    version: Annotated[bool, typer.Option("--version", callback=_version, is_eager=True, help="Print it.")] = False,
) -> None:
    """Guardrails for AI agents, with verdicts that replay to the same bytes.

    Exit status: 0 done, 1 a check found a difference or fault, 2 bad usage or input, 3 Kafka or gateway unreachable.
    """


def _narrowed(words: list[str]) -> typer.Typer:
    """Typer builds the options of every command before it runs one, so it gets only this one's module."""
    for group in app.registered_groups:
        own = group.typer_instance or typer.Typer()
        names = [each.name or getattr(each.callback, "__name__", "") for each in own.registered_commands]
        if words and words[0] in (*names, *(each.name for each in own.registered_groups)):
            narrow = copy(app)
            narrow.registered_groups = [group]
            return narrow
    return app


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # results quote users' text, which the locale may not be able to hold
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that children and scratch files are cleared away
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        try:
            _narrowed(sys.argv[1:2])(prog_name="stoplog")
        except SystemExit as exit:
            if isinstance(exit.__context__, BrokenPipeError):  # typer makes that status 1, which is a finding here
                os._exit(128 + signal.SIGPIPE)
            sys.stdout.flush()
            raise
    except (InputError, PolicyError, KafkaError, Unavailable, ChildProcessError) as error:
        say(str(error))
        sys.exit(3 if isinstance(error, Unreachable | Unavailable) else 2)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:  # a full disk, say
        say(f"{error.filename or 'The output cannot be written'}: {error.strerror}")
        os._exit(2)
