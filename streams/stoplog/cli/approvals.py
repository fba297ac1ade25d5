"""`stoplog approvals …` and `stoplog replies …`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from stoplog.adapters.choosing import login_name
from stoplog.cli.options import Brokers, Json, KafkaConfig, Prefix
from stoplog.cli.printing import counted, emit, say, show
from stoplog.history.views.showing import shown
from stoplog.host.files import InputError, opened
from stoplog.kafka.connection import DEFAULT_PREFIX, Connection, KafkaError, Unreachable
from stoplog.records.events import Approval
from stoplog.records.limits import EVENT_BYTES

commands = Typer()
approvals = Typer(no_args_is_help=True, help="List and answer held calls.")
replies = Typer(no_args_is_help=True, help="Reply topics, so that a runtime reads only its own decisions.")
commands.add_typer(approvals, name="approvals")
commands.add_typer(replies, name="replies")

Session = Annotated[str, Argument(metavar="SESSION")]
Ask = Annotated[str, Argument(metavar="ASK", help="The id of the event that was asked about.")]
By = Annotated[str | None, Option(metavar="NAME", help="By default the key's name in the policy, or your login name.")]
Key = Annotated[Path | None, Option(envvar="STOPLOG_APPROVER_KEY", metavar="FILE", help="Sign with this private key.")]


@approvals.command("list")
def list_(
    session: Annotated[str | None, Argument(metavar="[SESSION]")] = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: Json = False,
) -> None:
    """List the calls that wait for approval, oldest first."""
    from stoplog.history.views.held import described, held_calls

    waiting = held_calls(Connection(brokers, prefix, kafka_config), session)
    for held in map(described, waiting):
        if json:
            emit(held)
            continue
        show(f"{held['session']} {held['ask']}  {held['time']}{'  (needs a signature)' * held['signed']}")
        show(f"    {held['tool']}: {shown(held['args'], EVENT_BYTES)}")
        for reason in held["reasons"]:
            show(f"    {reason}")
    if not json:
        show(f"{counted(len(waiting), 'call')} waiting.")


@approvals.command()
def approve(
    session: Session,
    ask: Ask,
    by: By = None,
    key: Key = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: Json = False,
) -> None:
    """Grant a held call. It is judged again, so the exit status is 1 if it still may not run."""
    _answer(Connection(brokers, prefix, kafka_config), session, ask, True, by, key, json)


@approvals.command()
def refuse(
    session: Session,
    ask: Ask,
    by: By = None,
    key: Key = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: Json = False,
) -> None:
    """Refuse a held call."""
    _answer(Connection(brokers, prefix, kafka_config), session, ask, False, by, key, json)


def _answer(
    connection: Connection, session: str, ask: str, approved: bool, by: str | None, key: Path | None, as_json: bool
) -> None:
    from stoplog.history.views.held import held_calls, named, recent_decisions, why_not_held
    from stoplog.kafka import policies
    from stoplog.kafka.client import Client
    from stoplog.records.signatures import public_key_of, sign

    held = named(held_calls(connection, session), session, ask)
    if held is None:
        raise InputError(why_not_held(recent_decisions(connection, session), session, ask))
    signature = None
    if key is not None:
        with opened(key) as file:
            private = file.read(1 << 16)
        try:
            signature, public = sign(private, held.newest.digest or "", approved), public_key_of(private)
        except ValueError as error:
            raise InputError(f"{key}: {error}") from None
        approvers = policies.history(connection)[-1].policy.settings.approvers
        by = by or next((name for name in approvers if approvers[name] == public), None)
    elif held.newest.signed:
        raise InputError("This ask needs an approver's signature: give --key.")
    with Client(connection.brokers, prefix=connection.prefix, kafka_config=connection.properties) as client:
        answer = Approval(session=session, ask=ask, approved=approved, by=by or login_name(), signature=signature)
        decision = client.check(answer)
    if decision.error is not None and decision.seq is None:
        if decision.error.code == "timeout":
            raise Unreachable(
                f"{decision.error.message} If your answer reached Kafka, it counts once a worker is back."
            )
        raise KafkaError(decision.error.message)
    emit(decision) if as_json else show(
        f"{decision.verdict}  {decision.reason or 'The call may run.'}", decision.verdict
    )
    if decision.resolves is None or (approved and decision.verdict != "allow"):
        raise Exit(1)


@approvals.command()
def keygen(file: Annotated[Path, Argument(metavar="FILE", help="For the private key.")], json: Json = False) -> None:
    """Make an approver's key pair, and print the public key for the policy's `approvers`."""
    from stoplog.records.signatures import new_key_pair

    private, public = new_key_pair()
    try:
        with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as written:
            written.write(private)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    say(f"Wrote the private key to {file}. Put its public key under `approvers` in the policy:")
    emit({"public_key": public}) if json else print(public)


@replies.command()
def create(
    name: Annotated[str, Argument(metavar="NAME", help="What clients give as `reply_to`.")],
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    json: Json = False,
) -> None:
    """Create PREFIX.replies.NAME, which keeps its records for an hour."""
    from stoplog.kafka.topics import Topics

    topic = Topics(Connection(brokers, prefix, kafka_config)).ensure_replies(name)
    emit({"topic": topic}) if json else show(f"{topic} is there.")
