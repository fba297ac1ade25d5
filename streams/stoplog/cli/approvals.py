"""`stoplog approvals …` and `stoplog replies …`."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import msgspec
from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import (
    JsonOption,
    OfAgent,
    OfRule,
    OfTool,
    OfUser,
    OfWorkspace,
    Yes,
    confirmed,
    private_key,
)
from stoplog.cli.printing import emit, say, show
from stoplog.cli.where import Where, located
from stoplog.client.api import Api, Unavailable
from stoplog.history.views.showing import shown
from stoplog.host.files import InputError
from stoplog.records.decisions import Hit
from stoplog.records.limits import EVENT_BYTES
from stoplog.text.display import counted, printable

commands = Typer()
approvals = Typer(no_args_is_help=True, help="List and answer held calls.")
replies = Typer(no_args_is_help=True, help="Make topics from which a runtime reads only its own decisions.")
commands.add_typer(approvals, name="approvals")
commands.add_typer(replies, name="replies")

SessionArgument = Annotated[str | None, Argument(metavar="[SESSION]")]
AskArguments = Annotated[
    list[str] | None, Argument(metavar="[ASK]…", help="The ids of the events that were asked about.")
]
By = Annotated[str | None, Option(metavar="NAME", help="By default the key's name in the policy, or your login name.")]
KeyOption = Annotated[
    Path | None, Option(envvar="STOPLOG_APPROVER_KEY", metavar="FILE", help="Sign with this private key.")
]
AnswerReason = Annotated[str | None, Option("--reason", metavar="TEXT", help="If you refuse, the agent is told this.")]
Everything = Annotated[bool, Option("--all", help="Answer every held call that the filters match.")]

_REMEMBER = "Also grant the same thing for the rest of the session."
_SET = "Approve with this argument changed. VALUE is JSON, unless the argument is text now. May be repeated."
_PAGE = 200


@approvals.command("list")
@located
def list_(
    where: Where,
    session: SessionArgument = None,
    user: OfUser = None,
    agent: OfAgent = None,
    workspace: OfWorkspace = None,
    tool: OfTool = None,
    rule: OfRule = None,
    json: JsonOption = False,
) -> None:
    """List the calls that wait for approval, oldest first."""
    with where.api() as api:
        waiting = _held(api, session=session, user=user, agent=agent, workspace=workspace, tool=tool, rule=rule)
    for held in waiting:
        emit(held) if json else _show_call(held, show)
    if not json:
        show(f"{counted(len(waiting), 'call')} waiting.")


def _held(api: Api, **filters: str | None) -> list[dict[str, Any]]:
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for skip in count(0, _PAGE):
        page = api.get("approvals", limit=_PAGE, skip=skip, **filters)
        if page["behind"]:
            raise Unavailable(f"The held calls are not known just now: {page['behind']}")
        found |= {(each["session"], each["ask"]): each for each in page["held"]}
        if skip + _PAGE >= page["total"]:
            break
    return [{name: value for name, value in each.items() if name != "context"} for each in found.values()]


def _show_call(held: dict[str, Any], write: Callable[[str], None]) -> None:
    who = "".join(
        f"  {name} {held['subject'][name]}" for name in ("workspace", "agent", "user") if held["subject"][name]
    )
    lines = [f"{held['tool']}: {shown(held['args'], EVENT_BYTES)}", *held["reasons"]]
    if held.get("first_args") is not None:
        lines.append(f"An approver changed it from {shown(held['first_args'], EVENT_BYTES)}.")
    for need in held["needs"]:
        people = ", ".join(need.get("people", ["anyone proven"])) + ", but not its user" * need.get("not_requester", 0)
        lines.append(f"It needs {need['quorum']} of: {people}.")
    lines += [f"Approved so far by {', '.join(held['granted_by'])} (proven)."] * bool(held["granted_by"])
    lines += [f"--remember would cover {'; '.join(held['covers'])}."] * bool(held["covers"])
    write(printable(f"{held['session']} {held['ask']}  {held['time']}{who}{'  (needs a signature)' * held['signed']}"))
    for line in lines:
        write(f"    {printable(line)}")


def _answering(approved: bool) -> Callable[..., None]:
    def answer(
        where: Where,
        session: SessionArgument = None,
        ask: AskArguments = None,
        reason: AnswerReason = None,
        remember: Annotated[bool, Option("--remember", hidden=not approved, help=_REMEMBER)] = False,
        changes: Annotated[
            list[str] | None, Option("--set", hidden=not approved, metavar="NAME=VALUE", help=_SET)
        ] = None,
        everything: Everything = False,
        user: OfUser = None,
        agent: OfAgent = None,
        workspace: OfWorkspace = None,
        tool: OfTool = None,
        rule: OfRule = None,
        yes: Yes = False,
        by: By = None,
        key: KeyOption = None,
        json: JsonOption = False,
    ) -> None:
        filters = {"session": session, "user": user, "agent": agent, "workspace": workspace, "tool": tool, "rule": rule}
        if not (everything or any(filters.values())):
            raise InputError("Name a session and its asks, or give a filter such as --agent, or --all.")
        if changes and not (approved and ask and len(ask) == 1):
            raise InputError("--set changes one call as it is approved: use `approve SESSION ASK --set NAME=VALUE`.")
        private = private_key(key) if key else None
        given: dict[str, Any] = {
            "approved": approved,
            "reason": reason,
            "by": by,
            "remember": "session" if remember else None,
        }
        with where.api(keeps=lambda seen: seen.decision.session == session) as api:
            if ask:
                calls = [next(iter(_held(api, ask=name, **filters)), None) for name in ask]
                names = [(session, name) for name in ask]
                given["args"] = _changed(calls[0]["args"], changes) if changes and calls[0] else None
            else:
                calls = list(_listed_and_confirmed(_held(api, **filters), approved, yes))
                names = [(call["session"], call["ask"]) for call in calls if call]
            done = [
                _answer(api, given | {"session": name[0], "ask": name[1]}, call, private, json, len(calls) > 1)
                for name, call in zip(names, calls, strict=True)
            ]
        raise Exit(0 if all(done) else 1)

    return located(answer)


approvals.command(
    "approve", help="Grant held calls. Each is judged again: the exit status is 1 if one may not run yet."
)(_answering(True))
approvals.command("refuse", help="Refuse held calls.")(_answering(False))


def _changed(args: dict[str, Any], changes: list[str]) -> dict[str, Any]:
    """A misspelt name must not leave the real argument as it was."""
    args = dict(args)
    for name, equals, text in (change.partition("=") for change in changes):
        if not equals or name not in args:
            raise InputError(f"--set takes NAME=VALUE, and the call's arguments are: {shown(', '.join(args))}.")
        try:
            args[name] = text if isinstance(args[name], str) else msgspec.json.decode(text)
        except msgspec.DecodeError:
            raise InputError(f"`{name}` is not text, so write its value as JSON, such as 100 or [1, 2].") from None
    return args


def _listed_and_confirmed(calls: list[dict[str, Any]], approved: bool, yes: bool) -> list[dict[str, Any]]:
    """Only these are answered, and not one that comes while the question stands."""
    if not calls:
        raise InputError("No held call matches.")
    for call in calls:
        _show_call(call, say)
    confirmed(f"{'Approve' if approved else 'Refuse'} {counted(len(calls), 'call')}?", yes)
    return calls


def _answer(
    api: Api,
    answer: dict[str, Any],
    call: dict[str, Any] | None,
    key: bytes | None,
    as_json: bool,
    is_one_of_many: bool,
) -> bool:
    """Whether it had the effect that was meant. For a call that is not held, the route says why."""
    from stoplog.records.signatures import sign

    name = f"{answer['session']} {answer['ask']}  " * is_one_of_many
    try:
        if call is not None and call["signed"] and key is None:
            raise InputError("This ask needs an approver's signature: give --key.")
        said = answer["approved"]
        if key and answer.get("args") is not None:
            said = api.post("approvals/change", {name: answer[name] for name in ("session", "ask", "args")})["answer"]
        signature = key and call and sign(key, call["digest"], said)
        decision = api.post("approvals", answer | {"digest": call["digest"] if call else "", "signature": signature})
    except InputError as error:
        if not is_one_of_many:
            raise
        say(f"{name}{error}")
        return False
    if "error" in decision and "seq" not in decision:
        if decision["error"]["code"] == "timeout":
            raise Unavailable(f"{decision['reason']} If your answer reached Kafka, it counts once a worker is back.")
        raise InputError(decision["reason"])
    verdict, outcome = decision["verdict"], decision.get("reason", "The call may run.")
    if verdict == "ask" and decision.get("granted_by"):
        outcome = f"Approved so far by {', '.join(decision['granted_by'])}. The call needs more approvals."
    elif verdict == "deny" and decision.get("changed") and (rules := _denying_rules(decision)):
        outcome = f"The changed call is denied by the rule {', '.join(rules)}. {outcome}"
    emit(decision) if as_json else show(f"{name}{verdict}  {outcome}", verdict)
    return "resolves" in decision and (verdict == "allow" or not answer["approved"])


def _denying_rules(decision: dict[str, Any]) -> list[str]:
    hits = msgspec.convert(decision.get("hits", []), list[Hit])
    return [hit.rule for hit in hits if hit.counts and hit.verdict == "deny"]


@approvals.command()
def keygen(
    file: Annotated[Path, Argument(metavar="FILE", help="For the private key.")], json: JsonOption = False
) -> None:
    """Make a key pair, and print the public key for the policy's `approvers` or `gateways`, or for an auditor."""
    from stoplog.records.signatures import new_key_pair

    private, public = new_key_pair()
    try:
        with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as written:
            written.write(private)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    say(f"Wrote the private key to {file}. Its public key, for the policy's `approvers` or `gateways`, or an auditor:")
    emit({"public_key": public}) if json else print(public)


@replies.command()
@located
def create(
    where: Where,
    name: Annotated[str, Argument(metavar="NAME", help="What clients give as `reply_to`.")],
    json: JsonOption = False,
) -> None:
    """Create PREFIX.replies.NAME, which keeps its records for an hour."""
    with where.api() as api:
        topic = api.post("replies", {"name": name})["topic"]
    emit({"topic": topic}) if json else show(f"The topic {topic} is ready.")
