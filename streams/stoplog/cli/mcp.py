"""`mcp`: the proxy for MCP servers."""

import contextlib
import uuid
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import Brokers, KafkaConfig, Prefix, load_policy
from stoplog.cli.printing import announce
from stoplog.cli.runtimes import (
    Agent,
    ApprovalTimeout,
    ReplyTo,
    Timeout,
    UrlOption,
    User,
    WaitOption,
    WorkspaceOption,
    given,
)
from stoplog.client.reporter import APPROVAL_TIMEOUT
from stoplog.hooks.command_options import TIMEOUT, reporter_for
from stoplog.host.files import InputError
from stoplog.kafka.connection import DEFAULT_PREFIX

commands = Typer()


@commands.command()
def mcp(
    command: Annotated[list[str] | None, Argument(metavar="[-- CMD…]", help="An MCP server on stdio.")] = None,
    upstream: Annotated[str | None, Option(metavar="URL", help="An MCP server on Streamable HTTP.")] = None,
    host: Annotated[str, Option(help="Where to listen, with --upstream.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, metavar="N", help="With --upstream.")] = 8643,
    policy: Annotated[Path | None, Option(metavar="FILE", help="Decide in this process, with no Kafka.")] = None,
    name: Annotated[str | None, Option(metavar="NAME", help="Report tools as mcp__NAME__TOOL.")] = None,
    session: Annotated[str | None, Option(metavar="ID", help="By default a new one for each run.")] = None,
    url: UrlOption = None,
    token: Annotated[str | None, Option(envvar="STOPLOG_TOKEN", hidden=True)] = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    reply_to: ReplyTo = None,
    user: User = None,
    agent: Agent = None,
    workspace: WorkspaceOption = None,
    timeout: Timeout = TIMEOUT,
    wait: WaitOption = False,
    approval_timeout: ApprovalTimeout = APPROVAL_TIMEOUT,
) -> None:
    """Stand between an MCP client and a server, and guard its tool calls and what they return."""
    from stoplog.adapters.mcp import relay
    from stoplog.client.adapter_options import MappingClient
    from stoplog.client.guard import Guard
    from stoplog.client.pooled import PooledGateway

    if bool(command) == (upstream is not None):
        raise InputError("Name one MCP server: its command after `--`, or its address with --upstream.")
    options = given(url=url, token=token, brokers=brokers, prefix=prefix, kafka_config=kafka_config, reply_to=reply_to)
    # In process there is no approver to wait for.
    options |= given(user=user, agent=agent, workspace=workspace, approval_timeout=0 if policy else approval_timeout)
    try:
        gateway = PooledGateway(url, token, timeout) if url else None
        engine = MappingClient(Guard(load_policy(policy))) if policy else gateway
        reporter = reporter_for(options | given(timeout=timeout, wait=wait), engine)
    except ValueError as error:
        raise InputError(str(error)) from None
    tool_prefix = f"mcp__{name}__" if name else ""
    if upstream is None:
        raise Exit(relay(command or (), reporter, session or uuid.uuid4().hex, tool_prefix))
    from stoplog.adapters.mcp_http import Proxy

    proxy = Proxy(upstream, reporter, session, tool_prefix)
    with contextlib.suppress(KeyboardInterrupt):
        proxy.serve(host, port, lambda url: announce(False, None, f"Serving at {url}"))
