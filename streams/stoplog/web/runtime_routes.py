"""What a runtime may ask."""

from asyncio import to_thread
from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, structs

from stoplog.host.clock import wall_clock
from stoplog.kernel.decide import FUTURE_TOLERANCE
from stoplog.records.clock import parse_stamp
from stoplog.records.decisions import Decision
from stoplog.records.events import AnyEvent
from stoplog.records.limits import EVENT_BYTES, RECORD_BYTES
from stoplog.web.access import Refused, parsed
from stoplog.web.routes import Asking, Routes
from stoplog.web.tokens import Role

routes = Routes()


class Wait(Struct):
    decision: Decision
    timeout: Annotated[float, Meta(ge=0, le=86_400, description="Seconds.")] = 60


@routes.add("POST", "/check", Role.RUNTIME, takes=AnyEvent, gives=Decision, limit=EVENT_BYTES)
async def check(asking: Asking) -> Decision:
    """The decision for an event. `id` and `time` are filled in, and an invalid event is denied."""
    event: dict[str, Any] = parsed(asking.body, dict[str, Any])
    if token := asking.token:
        event |= token.bindings()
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
    waiting: Wait = parsed(asking.body, Wait)
    asked = waiting.decision
    if asking.token and asked.session != asking.token.own_session(asked.session or ""):
        raise Refused(403, "forbidden", "The decision is of a session that is not this token's.")
    if asked.verdict != "ask":
        raise Refused(400, "invalid_request", "Only a decision whose verdict is `ask` can be waited for.")
    try:
        return await asking.log.wait(structs.replace(asked, obligations=None), waiting.timeout)
    except ValueError:
        raise Refused(400, "invalid_request", "The decision's `time` is not as it was given.") from None


@routes.add("GET", "/policy", Role.RUNTIME, Role.ADMIN)
async def policy(asking: Asking) -> dict[str, Any]:
    """The policy in force, as it was written, for a runtime that decides by it while the gateway is out of reach."""
    for applied in (await to_thread(asking.log.policies))[-1:]:
        return {"digest": applied.policy.digest, "policy": applied.policy.written}
    raise Refused(404, "not_found", "No policy has been applied.")
