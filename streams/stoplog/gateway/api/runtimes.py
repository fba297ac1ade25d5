"""What a runtime may ask."""

from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, structs

from stoplog.gateway.api.table import ApiRequest, Routes
from stoplog.gateway.callers import Caller
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role
from stoplog.host.clock import wall_clock
from stoplog.kernel.decide import FUTURE_TOLERANCE
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import Decision
from stoplog.records.events import AnyEvent, Usage
from stoplog.records.limits import EVENT_BYTES, RECORD_BYTES, USAGES_AT_ONCE

routes = Routes()

_CANNOT_GRANT = (
    "This token can refuse or withdraw an ask, but cannot grant one: its asks are answered on the console. "
    "If a person approves calls at this agent's own prompt, make its token with `stoplog token --own-prompt`."
)


class Usages(Struct):
    events: Annotated[list[Usage], Meta(max_length=USAGES_AT_ONCE)]


class _UsagesAsSent(Struct):
    """One invalid event is denied by itself, and does not spoil the rest."""

    events: Annotated[list[dict[str, Any]], Meta(max_length=USAGES_AT_ONCE)]


class UsageDecisions(Struct):
    decisions: list[Decision]


class Wait(Struct):
    decision: Decision
    timeout: Annotated[float, Meta(ge=0, le=86_400, description="Seconds.")] = 60


@routes.add("POST", "/check", Role.RUNTIME, takes=AnyEvent, gives=Decision, limit=EVENT_BYTES)
async def check(request: ApiRequest) -> Decision:
    """The decision for an event. `id` and `time` are filled in, and an invalid event is denied."""
    decision = await request.log.check(_as_sent_by(request.caller, request.parsed(dict[str, Any])))
    return structs.replace(decision, needs_approver=decision.verdict == "ask" and not request.caller.own_prompt)


@routes.add("POST", "/usage", Role.RUNTIME, takes=Usages, gives=UsageDecisions, limit=EVENT_BYTES)
async def usage(request: ApiRequest) -> UsageDecisions:
    """The decisions for up to 1,000 usage events, in their order."""
    given: _UsagesAsSent = request.parsed(_UsagesAsSent)
    if any(event.get("type") != "usage" for event in given.events):
        raise Refused(400, "invalid_request", "This takes only events of the type `usage`. Send others to /check.")
    return UsageDecisions(await request.log.check_all([_as_sent_by(request.caller, event) for event in given.events]))


def _as_sent_by(caller: Caller, event: dict[str, Any]) -> dict[str, Any]:
    event |= caller.bindings
    if not caller.is_hook:
        event.pop("saved", None)
    if caller.workspaces is not None and len(caller.workspaces) == 1:
        event["workspace"] = caller.workspaces[0]
    if not caller.reaches(event.get("workspace")):
        raise Refused(403, "forbidden", "The event's `workspace` must be one of this token's workspaces.")
    if "time" in event and _is_backdated(event["time"]):  # or a runtime could spend another day's budget
        del event["time"]
    if isinstance(event.get("session"), str) and event["session"]:
        event["session"] = caller.own_session(event["session"])
    if event.get("type") == "approval":
        if event.get("signature") is not None:
            raise Refused(403, "forbidden", "A runtime's token may answer only the asks that need no signature.")
        if event.get("approved") is not False and not caller.own_prompt:
            raise Refused(403, "forbidden", _CANNOT_GRANT)
        event["by"] = caller.name
    return event


def _is_backdated(time: Any) -> bool:
    try:
        return parse_stamp(time) < wall_clock() - FUTURE_TOLERANCE
    except (ValidationError, TypeError):  # the worker denies it, and says why
        return False


@routes.add("POST", "/wait", Role.RUNTIME, takes=Wait, gives=Decision, limit=RECORD_BYTES)
async def wait(request: ApiRequest) -> Decision:
    """The final decision for an ask, or a denial with the error `timeout`."""
    waiting: Wait = request.parsed(Wait)
    asked = waiting.decision
    if not (asked.session or "").startswith(request.caller.prefix):
        raise Refused(403, "forbidden", "That decision belongs to another token's session.")
    if asked.verdict != "ask":
        raise Refused(400, "invalid_request", "Only a decision whose verdict is `ask` can be waited for.")
    try:
        return await request.log.wait(structs.replace(asked, obligations=None), waiting.timeout)
    except ValueError:
        raise Refused(
            400, "invalid_request", "The decision's `time` is not valid. Send the decision as you got it."
        ) from None
