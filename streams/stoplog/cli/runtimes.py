"""`hook`, `serve` and `token`: how runtimes reach the engine."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from stoplog.adapters.choosing import TIMEOUT
from stoplog.adapters.hooks.command import RUNTIMES
from stoplog.adapters.reporter import APPROVAL_TIMEOUT
from stoplog.cli.logs import start_logging
from stoplog.cli.options import Brokers, Json, KafkaConfig, Prefix
from stoplog.cli.printing import announce, say
from stoplog.kafka.connection import DEFAULT_PREFIX, Connection
from stoplog.web.tokens import Role, add_token

commands, hooks = (
    Typer(),
    Typer(no_args_is_help=True, help=f"Answer a coding agent's hooks: {', '.join(RUNTIMES)}. `setup` installs them."),
)
commands.add_typer(hooks, name="hook")

Url = Annotated[
    str | None, Option(envvar="STOPLOG_URL", metavar="URL", help="Ask the gateway, with $STOPLOG_TOKEN, and not Kafka.")
]
User = Annotated[str | None, Option(envvar="STOPLOG_USER", metavar="NAME", help="By default your login name.")]
Agent = Annotated[str | None, Option(envvar="STOPLOG_AGENT", metavar="NAME")]
Workspace = Annotated[str | None, Option(envvar="STOPLOG_WORKSPACE", metavar="NAME")]
ReplyTo = Annotated[str | None, Option(envvar="STOPLOG_REPLY_TO", metavar="NAME", help="Read this reply topic alone.")]
Timeout = Annotated[float, Option(envvar="STOPLOG_TIMEOUT", min=0.1, max=3_600, help="Seconds to wait for a verdict.")]
Wait = Annotated[bool, Option("--wait", envvar="STOPLOG_WAIT", help="Leave every ask to the console's approvers.")]
ApprovalTimeout = Annotated[
    float, Option(envvar="STOPLOG_APPROVAL_TIMEOUT", min=0, max=86_400, help="Seconds to wait for an approver.")
]

_DEFAULTS = {"prefix": DEFAULT_PREFIX, "timeout": TIMEOUT, "approval_timeout": APPROVAL_TIMEOUT, "wait": False}


def _given(**options: Any) -> dict[str, str]:
    wanted = {name: value for name, value in options.items() if value not in (None, _DEFAULTS.get(name))}
    return {name: str(value.resolve() if isinstance(value, Path) else value) for name, value in wanted.items()}


@hooks.command("claude-code")
def claude_code(
    file: Annotated[Path, Argument(metavar="[FILE]", help="For --install.")] = Path(".claude/settings.json"),
    install: Annotated[bool, Option("--install", help="Add the hook, with these options, to a settings file.")] = False,
    url: Url = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    reply_to: ReplyTo = None,
    user: User = None,
    agent: Agent = None,
    workspace: Workspace = None,
    timeout: Timeout = TIMEOUT,
    wait: Wait = False,
    approval_timeout: ApprovalTimeout = APPROVAL_TIMEOUT,
) -> None:
    """Read one hook's input on stdin and print its answer. With no verdict, a tool call is denied."""
    # Only --install and --help come this way: `main` sends a hook itself past the parser.
    from stoplog.adapters.claude_code.install import in_settings
    from stoplog.adapters.hooks.setup import Wanted, hook_words

    options = _given(url=url, brokers=brokers, prefix=prefix, kafka_config=kafka_config, reply_to=reply_to, user=user)
    options |= _given(agent=agent, workspace=workspace, timeout=timeout, wait=wait, approval_timeout=approval_timeout)
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    seconds = round(approval_timeout + 6 * timeout)
    in_settings(file, Wanted("claude-code", hook_words("claude-code", arguments), seconds)).make()
    say(f"Added the hook to {file}.")


@commands.command()
def serve(
    host: Annotated[str, Option(envvar="STOPLOG_HOST", help="Any but loopback needs --tokens.")] = "127.0.0.1",
    port: Annotated[int, Option(envvar="STOPLOG_PORT", min=0, max=65_535, metavar="N")] = 8642,
    tokens: Annotated[
        Path | None, Option(envvar="STOPLOG_TOKENS", metavar="FILE", help="From `stoplog token`.")
    ] = None,
    webhook: Annotated[
        str | None, Option(envvar="STOPLOG_WEBHOOK", metavar="URL", help="Told of each call that is held.")
    ] = None,
    console: Annotated[bool, Option(help="Without it, only check and wait are served, and no history is read.")] = True,
    timeout: Timeout = TIMEOUT,
    reply_to: ReplyTo = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: Json = False,
) -> None:
    """Run the HTTP gateway and the web console."""
    from stoplog.web import server

    start_logging(json)
    settings = server.Settings(host, port, tokens, webhook, console, timeout, reply_to)
    with contextlib.suppress(KeyboardInterrupt):
        connection = Connection(brokers, prefix, kafka_config)
        server.serve(connection, settings, lambda url: announce(json, {"url": url}, f"Serving at {url}."))


@commands.command()
def token(
    name: Annotated[str, Argument(metavar="NAME", help="It signs approvals, and starts its sessions' ids.")],
    role: Annotated[list[Role], Option(help="May be given more than once.")],
    tokens: Annotated[Path, Option(envvar="STOPLOG_TOKENS", metavar="FILE", help="Takes the token's hash.")],
    workspace: Annotated[str | None, Option(metavar="NAME", help="Overrides each event's.")] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Overrides each event's.")] = None,
    user: Annotated[str | None, Option(metavar="NAME", help="Overrides each event's.")] = None,
    waits: Annotated[bool, Option("--waits", help="Its runtime cannot grant its own asks.")] = False,
    json: Json = False,
) -> None:
    """Make a token for the gateway, and print it this once. Deleting its line revokes it."""
    secret = add_token(tokens, name, role, {"workspace": workspace, "agent": agent, "user": user}, waits)
    announce(json, {"name": name, "token": secret}, secret)
