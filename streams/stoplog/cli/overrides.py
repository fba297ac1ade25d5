"""`halt`, `exempt`, `top-up`, `allow` and `overrides …`."""

import uuid
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import JsonOption, OfAgent, OfSession, OfTool, OfUser, OfWorkspace
from stoplog.cli.printing import announce, emit, say, show, table
from stoplog.cli.where import Where, located
from stoplog.client.api import Api, Unavailable
from stoplog.host.clock import wall_clock
from stoplog.host.files import InputError
from stoplog.kafka.connection import KafkaError, Unreachable
from stoplog.records.clock import DAY
from stoplog.text.display import counted

commands, group = (
    Typer(),
    Typer(no_args_is_help=True, help="List and lift halts, exemptions, top-ups and standing grants."),
)
commands.add_typer(group, name="overrides")

OverrideReason = Annotated[str, Option("--reason", metavar="TEXT")]
OfKey = Annotated[str | None, Option("--api-key", metavar="NAME")]
Everyone = Annotated[bool, Option("--all", help="In place of a scope: everyone.")]
RequestId = Annotated[str | None, Option(metavar="ID", help="With the same id, a second try adds nothing.")]


@commands.command()
@located
def halt(
    where: Where,
    reason: OverrideReason,
    session: OfSession = None,
    user: OfUser = None,
    agent: OfAgent = None,
    workspace: OfWorkspace = None,
    api_key: OfKey = None,
    everyone: Everyone = False,
    tool: OfTool = None,
    lasts: Annotated[str | None, Option("--for", metavar="DURATION", help="By default, until it is lifted.")] = None,
    request_id: RequestId = None,
    json: JsonOption = False,
) -> None:
    """Deny every action in a scope, under any policy. It returns once every partition does."""
    scope = {"session": session, "user": user, "agent": agent, "workspace": workspace, "api_key": api_key}
    _order(where, "halt", scope | {"all": everyone, "reason": reason, "for": lasts, "tool": tool}, request_id, json)


@commands.command()
@located
def exempt(
    where: Where,
    rule: Annotated[str, Argument(metavar="RULE")],
    reason: OverrideReason,
    lasts: Annotated[str, Option("--for", metavar="DURATION", help="Such as 2h, and at most 30d.")],
    session: OfSession = None,
    user: OfUser = None,
    agent: OfAgent = None,
    workspace: OfWorkspace = None,
    api_key: OfKey = None,
    everyone: Everyone = False,
    request_id: RequestId = None,
    json: JsonOption = False,
) -> None:
    """Waive one rule's objections in a scope, for a while. They are still recorded, and its rewrites stay."""
    scope = {"session": session, "user": user, "agent": agent, "workspace": workspace, "api_key": api_key}
    _order(where, "exempt", scope | {"all": everyone, "reason": reason, "for": lasts, "rule": rule}, request_id, json)


@commands.command("top-up")
@located
def top_up(
    where: Where,
    budget: Annotated[str, Argument(metavar="BUDGET", help="The rule's name.")],
    amount: Annotated[float, Argument(metavar="AMOUNT", help="So much more, in its own unit: dollars or tokens.")],
    reason: OverrideReason,
    session: OfSession = None,
    user: OfUser = None,
    agent: OfAgent = None,
    workspace: OfWorkspace = None,
    api_key: OfKey = None,
    principal: Annotated[
        str | None, Option(metavar="NAME", help="An agent or API key, but only where it acts for no user.")
    ] = None,
    request_id: RequestId = None,
    json: JsonOption = False,
) -> None:
    """Raise a budget for one subject, until its window ends."""
    if not 0 < amount < float("inf"):
        raise InputError("The amount must be a number above 0.")
    scope = {"session": session, "user": user, "agent": agent, "workspace": workspace, "api_key": api_key}
    _order(
        where,
        "top-up",
        scope | {"reason": reason, "rule": budget, "amount": amount, "principal": principal},
        request_id,
        json,
    )


@commands.command()
@located
def allow(
    where: Where,
    session: Annotated[str, Argument(metavar="SESSION")],
    event: Annotated[str, Argument(metavar="EVENT", help="A call that was asked about.")],
    reason: OverrideReason = "",
    json: JsonOption = False,
) -> None:
    """Stop asking about this in the call's project, in every session, until the grant is lifted."""
    with where.api(0, lambda seen: True, keys=frozenset({session.encode(errors="replace")})) as api:
        made = api.post("overrides/allow", {"session": session, "event": event, "reason": reason})
    place = f" in {made['project_path']}" if made["project_path"] else ""
    allowed = f"{made['id']} allows {'; '.join(made['covers'])}{place}."
    announce(json, made, f"{allowed} `stoplog overrides lift {made['id']}` ends it.")
    require_adoption(made)


def _order(where: Where, kind: str, wanted: dict[str, Any], request_id: str | None, as_json: bool) -> None:
    """It takes effect first, since counting the sessions may mean reading a day of them."""
    request_id, tool = request_id or uuid.uuid4().hex[:16], wanted.get("tool")
    with where.api(wall_clock() - DAY, lambda seen: tool is not None and seen.fields.get("type") == "tool_call") as api:
        try:
            made = api.post(f"overrides/{kind}", wanted | {"request_id": request_id})
        except (Unavailable, Unreachable) as error:
            advice = f"It may have been made all the same. To try again safely, add --request-id {request_id}"
            raise Unavailable(f"{error} {advice}") from None
        if not as_json and not made["unadopted"]:
            show(f"{made['id']} is in force. `stoplog overrides lift {made['id']}` ends it.")
        sessions = _matches(api, made["scope"], tool)
        if as_json:
            announce(True, made | {"sessions": sessions}, "")
        elif sessions is not None:
            show(f"It matches {counted(sessions, 'session')} of the last day.")
        if sessions == 0 and made["scope"]:
            hint = " Through a gateway, a session's id starts with its token's name, as in `bot:s1`."
            say("Check the spelling." + hint * ("session" in made["scope"]))
    require_adoption(made)


def _matches(api: Api, scope: dict[str, str], tool: str | None) -> int | None:
    try:
        found = api.get("overrides/matches", **scope, tool=tool)
        if tool and not found["tool_called"]:
            say(f"No tool named `{tool}` was called in the last day. Check the spelling.")
        return int(found["sessions"])
    except (InputError, KafkaError, Unavailable) as error:
        say(f"The sessions that it matches could not be counted. {error}")
        return None


def require_adoption(made: dict[str, Any]) -> None:
    if left := made["unadopted"]:
        say(
            f"It is recorded as {made['id']}, but NOT in force in partition{'s' * (len(left) > 1)} "
            f"{', '.join(map(str, left))}. The worker there is down, is of an older release, or may not read the "
            "overrides topic. One that can read it adopts it before it decides anything."
        )
        raise Exit(1)


@group.command("list")
@located
def list_(
    where: Where,
    everything: Annotated[
        bool, Option("--all", help="Also those that have ended or were lifted, and erasures.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """List the overrides in force, oldest first."""
    with where.api() as api:
        found = api.get("overrides", all=everything)["overrides"]
    if json:
        for each in found:
            emit(each)
        return
    table((each["id"], _state(each), each["about"], each["author"], each["reason"]) for each in found)
    show(f"{counted(sum(each['state'] == 'in force' for each in found), 'override')} in force.")


def _state(override: dict[str, Any]) -> str:
    if "lifted" in override:
        return f"lifted by {override['lifted']['author']}" + (
            f": {why}" if (why := override["lifted"]["reason"]) else ""
        )
    end = f"{override['ends'][:19]}Z" if override["ends"] else "lifted"
    return f"until {end}" if override["state"] == "in force" else str(override["state"])


@group.command()
@located
def lift(
    where: Where,
    id: Annotated[str, Argument(metavar="ID", help="As `overrides list` shows it.")],
    reason: OverrideReason = "",
    json: JsonOption = False,
) -> None:
    """End an override."""
    with where.api() as api:
        made = api.post("overrides/lift", {"id": id, "reason": reason})
    if json or not made["unadopted"]:
        announce(json, made, f"{id} is lifted.")
    require_adoption(made | {"id": f"the lifting of {id}"})
