"""`serve`, `token` and `tokens …`."""

import contextlib
import os
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from stoplog.cli.messages import start_logging
from stoplog.cli.options import Brokers, JsonOption, KafkaConfig, Prefix, private_key
from stoplog.cli.printing import announce, emit, say, show, table
from stoplog.cli.runtimes import ReplyTo, Timeout
from stoplog.gateway.roles import Role
from stoplog.hooks.command_options import TIMEOUT
from stoplog.host import places
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kafka.connection import DEFAULT_PREFIX, Connection
from stoplog.records.clock import LATEST, duration, instant, parse_time

commands, group = Typer(), Typer(no_args_is_help=True, help="List and revoke the gateway's tokens.")
commands.add_typer(group, name="tokens")

TokensFile = Annotated[Path, Option("--tokens", envvar="STOPLOG_TOKENS", metavar="FILE", help="Holds their hashes.")]


def _text(variable: str, metavar: str, help: str) -> object:
    return Option(envvar=f"STOPLOG_{variable}", metavar=metavar, help=help)


@commands.command()
def serve(
    host: Annotated[
        str, Option(envvar="STOPLOG_HOST", help="Any address but loopback needs --tokens or --issuer.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(envvar="STOPLOG_PORT", min=0, max=65_535, metavar="N")] = 8642,
    tokens: Annotated[
        Path | None,
        _text("TOKENS", "FILE", "Made by `stoplog token`. Without it or --issuer, private tokens are made."),
    ] = None,
    issuer: Annotated[str | None, _text("ISSUER", "URL", "Accept this OpenID provider's tokens.")] = None,
    audience: Annotated[
        str | None, _text("AUDIENCE", "NAME", "The `aud` that the provider's tokens must have.")
    ] = None,
    client_id: Annotated[
        str | None, _text("CLIENT_ID", "NAME", "The console's name at the provider. By default, the audience.")
    ] = None,
    scopes: Annotated[str, _text("SCOPES", "WORDS", "What a sign-in asks the provider for.")] = "openid profile email",
    trust_client: Annotated[
        list[str] | None, _text("TRUST_CLIENTS", "NAME", "Accept only bearer tokens with such an `azp`.")
    ] = None,
    name_claim: Annotated[str, _text("NAME_CLAIM", "CLAIM", "The claim that names the caller.")] = "sub",
    roles_claim: Annotated[str, _text("ROLES_CLAIM", "CLAIM", "The claim that lists roles or groups.")] = "roles",
    grant: Annotated[
        list[str] | None, _text("GRANTS", "ROLE=VALUE", "Give the role to callers with this value.")
    ] = None,
    workspaces_claim: Annotated[
        str | None, _text("WORKSPACES_CLAIM", "CLAIM", "The claim that lists a caller's workspaces; * is all.")
    ] = None,
    all_workspaces: Annotated[
        bool, Option("--all-workspaces", envvar="STOPLOG_ALL_WORKSPACES", help="Let everyone see every workspace.")
    ] = False,
    key: Annotated[Path | None, _text("GATEWAY_KEY", "FILE", "Sign each approver's answer with this key.")] = None,
    webhook: Annotated[str | None, _text("WEBHOOK", "URL", "Post held calls, halts and spent budgets here.")] = None,
    notify: Annotated[
        Path | None, _text("NOTIFY", "FILE", "Says which Slack, Teams, mail or webhook channel is told of what.")
    ] = None,
    public_url: Annotated[
        str | None, _text("PUBLIC_URL", "URL", "The console's address for sign-ins, and for links in messages.")
    ] = None,
    index_dir: Annotated[Path | None, _text("INDEX_DIR", "DIR", "Where the console's index is kept.")] = None,
    console: Annotated[bool, Option(help="With --no-console, serve only runtimes, and read no history.")] = True,
    metrics_port: Annotated[
        int | None, Option(envvar="STOPLOG_GATEWAY_METRICS_PORT", min=1, max=65_535, help="Serve /metrics here.")
    ] = None,
    metrics_host: Annotated[str, Option(envvar="STOPLOG_METRICS_HOST")] = "127.0.0.1",
    timeout: Timeout = TIMEOUT,
    reply_to: ReplyTo = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: JsonOption = False,
) -> None:
    """Run the HTTP gateway and the web console."""
    from stoplog.gateway import server
    from stoplog.gateway.access import Authenticator
    from stoplog.gateway.notifying.channels import channels_in, plain_webhook
    from stoplog.gateway.provider import Provider
    from stoplog.gateway.tokens import Tokens

    start_logging(json)
    if bool(issuer) != bool(audience):
        raise InputError(
            "Give --issuer and --audience together. Otherwise a token for any other service would sign in."
        )
    if issuer and bool(workspaces_claim) == all_workspaces:
        raise InputError(
            "--issuer needs exactly one of --workspaces-claim CLAIM, which limits each caller to the workspaces in "
            "that claim, and --all-workspaces, which lets every approver read every team's prompts."
        )
    authenticator = Authenticator(Tokens(tokens) if tokens else None) if tokens or issuer else None
    if authenticator and issuer and audience:
        from stoplog.gateway.sign_in import SignIn

        provider = Provider(
            issuer, audience, name_claim, roles_claim, workspaces_claim, grant or (), trust_client or ()
        )
        sign_in = SignIn(provider, client_id or audience, os.environ.get("STOPLOG_CLIENT_SECRET"), scopes)
        authenticator = authenticator._replace(provider=provider, sign_in=sign_in)
    index = index_dir or Path(places.state("index"))
    settings = server.GatewaySettings(
        authenticator,
        host,
        port,
        [*(channels_in(notify) if notify else ()), *([plain_webhook(webhook)] if webhook else ())],
        console,
        timeout,
        reply_to,
        private_key(key) if key else None,
        index,
        public_url,
        metrics_address=None if metrics_port is None else (metrics_host, metrics_port),
    )
    with contextlib.suppress(KeyboardInterrupt):
        connection = Connection(brokers, prefix, kafka_config)
        server.serve(connection, settings, partial(announce_gateway, json, connection))


def announce_gateway(as_json: bool, connection: Connection, url: str, link: str | None) -> None:
    announce(as_json, {"url": url, "link": link, "brokers": connection.brokers}, f"Serving at {url}. Ctrl-C stops it.")
    if link and not as_json:
        show(f"This link signs you in to the console: {link}")


@commands.command()
def token(
    name: Annotated[str, Argument(metavar="NAME", help="The log shows it, and its sessions' ids start with it.")],
    role: Annotated[list[Role], Option(help="May be given more than once.")],
    tokens: TokensFile,
    workspace: Annotated[
        list[str] | None, Option(metavar="NAME", help="Limit the token to this workspace. May be given more than once.")
    ] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Replaces the `agent` of each event.")] = None,
    user: Annotated[str | None, Option(metavar="NAME", help="Replaces the `user` of each event.")] = None,
    hook: Annotated[bool, Option("--hook", help="It is for a coding agent's hook, whose save points count.")] = False,
    own_prompt: Annotated[
        bool, Option("--own-prompt/--waits", help="Whether a yes at the agent's own prompt grants an ask.")
    ] = False,
    expires: Annotated[str | None, Option(metavar="WHEN", help="A duration such as 90d, a date or a time.")] = None,
    json: JsonOption = False,
) -> None:
    """Make a token for the gateway, and print it this once."""
    from stoplog.gateway.tokens import add_token

    secret = add_token(
        tokens, name, role, {"agent": agent, "user": user}, own_prompt, workspace or (), _expiry(expires), hook
    )
    announce(json, {"name": name, "token": secret}, secret)


def _expiry(text: str | None) -> int | None:
    try:
        end = None if text is None else wall_clock() + duration(text) if text[-1:] in "smhd" else parse_time(text)
    except ValueError:
        raise InputError(
            f"--expires takes a duration such as 90d, or a date such as 2027-03-01, not {text!r}."
        ) from None
    if end is not None and not wall_clock() < end < instant(LATEST):
        raise InputError("--expires must lie in the future, and before the year 9000.")
    return end


@group.command("list")
def list_(tokens: TokensFile, json: JsonOption = False) -> None:
    """List the tokens, without their secrets."""
    from stoplog.gateway.tokens import read_tokens

    found, damage = read_tokens(tokens)
    for line in damage:
        say(line)
    rows = [
        {"id": each.id, "name": each.name, "roles": each.roles, "workspaces": each.caller.workspaces}
        | {"expires": each.expires, "expired": each.has_expired}
        for each in found
    ]
    if json:
        for row in rows:
            emit(row)
        return
    table(
        (
            *(each.id, each.name, ", ".join(each.roles), ", ".join(each.caller.workspaces or ["every workspace"])),
            "expired" if each.has_expired else f"until {each.expires:%Y-%m-%d %H:%M}" if each.expires else "",
        )
        for each in found
    )


@group.command()
def revoke(
    name: Annotated[str, Argument(metavar="NAME", help="Revoke every token of this name, or the one with this id.")],
    tokens: TokensFile,
    json: JsonOption = False,
) -> None:
    """Revoke tokens. A gateway that reads this file refuses them at once."""
    from stoplog.gateway.tokens import revoke

    for each in revoke(tokens, name):
        announce(json, {"id": each.id, "name": each.name}, f"Revoked {each.id}, of {each.name}.")
