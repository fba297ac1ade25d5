"""The commands put together, and the exit status of each kind of failure."""

import io
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from stoplog import __version__
from stoplog.cli.printing import say
from stoplog.client.api import Unavailable
from stoplog.host.files import InputError
from stoplog.kafka.connection import KafkaError, Unreachable
from stoplog.records.failures import PolicyError

# Each has some `commands`. This is their order in the help.
_MODULES = (
    *("laptop", "undo", "demo", "servers", "events", "status", "log", "forward", "explain", "audit", "checkpoint"),
    *("removal", "restore", "candidates", "policy", "approvals", "overrides", "gateway", "runtimes", "mcp"),
)


def _version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


def _stoplog(
    version: Annotated[bool, typer.Option("--version", callback=_version, is_eager=True, help="Print it.")] = False,
) -> None:
    """Guardrails for AI agents, with verdicts that replay to the same bytes.

    Exit status: 0 done, 1 a check found a difference or fault, 2 bad usage or input, 3 Kafka or gateway unreachable.
    """


def app_for(word: str = "--help") -> typer.Typer:
    """Typer builds every command that it is given, so it gets only the module that has this one."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_stoplog)
    modules = []
    for name in sorted(_MODULES, key=lambda name: name != word):
        modules.append(own := import_module(f"stoplog.cli.{name}").commands)
        names = [each.name or each.callback.__name__ for each in own.registered_commands]
        if word in (*names, *(each.name for each in own.registered_groups)):
            modules = [own]
            break
    for own in modules:
        app.add_typer(_outline_of(own) if word == "--help" else own)
    return app


def _outline_of(commands: typer.Typer) -> typer.Typer:
    """The same names and descriptions, without the options that take so long to build."""
    outline = typer.Typer()
    for each in commands.registered_commands:
        name, about = each.name or getattr(each.callback, "__name__", ""), each.help or each.callback.__doc__
        outline.command(name, help=about, hidden=each.hidden)(lambda: None)
    for group in commands.registered_groups:
        outline.add_typer(typer.Typer(help=(group.typer_instance or commands).info.help), name=group.name)
    return outline


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # results quote users' text, which the locale may not be able to hold
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that children and scratch files are cleared away
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        try:
            app_for(*sys.argv[1:2])(prog_name="stoplog")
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
