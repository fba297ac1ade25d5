"""What a runtime may ask."""

from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, structs

from stoplog.host.clock import wall_clock
from stoplog.kernel.decide import FUTURE_TOLERANCE
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import Decision
from stoplog.records.events import AnyEvent
from stoplog.records.limits import EVENT_BYTES, RECORD_BYTES
from stoplog.web.api.table import Asking, Routes
from stoplog.web.refusals import Refused
from stoplog.web.roles import Role

routes = Routes()


class Wait(Struct):
    decision: Decision
    timeout: Annotated[float, Meta(ge=0, le=86_400, description="Seconds.")] = 60


@routes.add("POST", "/check", Role.RUNTIME, takes=AnyEvent, gives=Decision, limit=EVENT_BYTES)
async def check(asking: Asking) -> Decision:
    """The decision for an event. `id` and `time` are filled in, and an invalid event is denied."""
    event: dict[str, Any] = asking.parsed(dict[str, Any])
    if (token := asking.caller).is_proven:
        event |= token.bindings
        if token.workspaces is not None and len(token.workspaces) == 1:
            event["workspace"] = token.workspaces[0]
        if not token.reaches(event.get("workspace")):
            raise Refused(403, "forbidden", "The event's `workspace` must be one of this token's.")
        if _is_backdated(event.get("time")):  # or a runtime could spend another day's budget
            del event["time"]
        if isinstance(event.get("session"), str) and event["session"]:
            event["session"] = token.own_session(event["session"])
        if event.get("type") == "approval":
            if event.get("signature") is not None:
                raise Refused(403, "forbidden", "A runtime's token may answer only the asks that need no signature.")
            if token.waits and event.get("approved") is not False and event.get("recheck") is not True:
                raise Refused(
                    403, "forbidden", "This token's asks are answered on the console, and not by its runtime."
                )
            event["by"] = token.name
    return await asking.log.check(event)


def _is_backdated(time: Any) -> bool:
    try:
        return parse_stamp(time) < wall_clock() - FUTURE_TOLERANCE
    except (ValidationError, TypeError):  # the worker denies it, and says why
        return False


@routes.add("POST", "/wait", Role.RUNTIME, takes=Wait, gives=Decision, limit=RECORD_BYTES)
async def wait(asking: Asking) -> Decision:
    """The final decision for an ask, or a denial with the error `timeout`."""
    waiting: Wait = asking.parsed(Wait)
    asked = waiting.decision
    if asking.caller.is_proven and asked.session != asking.caller.own_session(asked.session or ""):
        raise Refused(403, "forbidden", "The decision is of a session that is not this token's.")
    if asked.verdict != "ask":
        raise Refused(400, "invalid_request", "Only a decision whose verdict is `ask` can be waited for.")
    try:
        return await asking.log.wait(structs.replace(asked, obligations=None), waiting.timeout)
    except ValueError:
        raise Refused(400, "invalid_request", "The decision's `time` is not as it was given.") from None
