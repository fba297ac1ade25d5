"""Making, listing and lifting overrides."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec
from msgspec import Struct

from stoplog.client.ordering import (
    Author,
    ExemptionRequest,
    HaltRequest,
    OverrideRequest,
    RefusedOrder,
    TopUpRequest,
    ending,
    lifting,
)
from stoplog.gateway.api.approvals import halted_asks
from stoplog.gateway.api.policies import visible_policy
from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.callers import Caller
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import READERS, Role
from stoplog.history.views.overrides import described_override, every_override
from stoplog.host.clock import wall_clock
from stoplog.kafka.connection import KafkaError
from stoplog.kernel.overrides import NO_OVERRIDES, id_of
from stoplog.records.clock import DAY
from stoplog.records.events import Id, Note
from stoplog.records.limits import NOTE_CHARACTERS
from stoplog.records.overrides import Lift, Order, Override, Scope, order_in

W = TypeVar("W", bound=OverrideRequest)

routes = Routes()

log = logging.getLogger("stoplog")


class Lifting(Struct, forbid_unknown_fields=True):
    id: Id
    reason: Note = ""


class _Listing(Struct, forbid_unknown_fields=True):
    all: bool = False


class _Matching(Scope, frozen=True):
    tool: Id | None = None


def _is_shown(scope: Json, request: ApiRequest) -> bool:
    """One that names no workspace may be about another team. It is shown once it matches a session of the caller's."""
    if not scope or request.caller.reaches(scope.get("workspace")):
        return True
    return "workspace" not in scope and request.finder.sessions(Scope(**scope), 0) > 0


def in_force(request: ApiRequest) -> list[Json]:
    """As far as the watcher has read."""
    standing = (each for each in request.watcher.overrides.latest.standing if each.holds_at(wall_clock()))
    return [described_override(each) for each in standing if _is_shown(each.override.scope.given, request)]


@routes.add("GET", "/overrides", *READERS, query=_Listing)
async def overrides(request: ApiRequest) -> Json:
    """The overrides in force, oldest first, or with `all` every one that there has been."""
    if request.caller.workspaces is not None:
        await request.services.opened()

    def listed() -> list[Json]:
        found = every_override(request.log.overrides(), wall_clock())
        wanted = (each for each in found if request.query.all or each["state"] == "in force")
        shown = (each for each in wanted if _is_shown(each["scope"], request))
        return [each | {"is_wider": not request.caller.reaches(each["scope"].get("workspace"))} for each in shown]

    return {"overrides": await to_thread(listed)}


@routes.add("GET", "/overrides/matches", *READERS, query=_Matching, watches=True)
async def matches(request: ApiRequest) -> Json:
    """How many sessions of the last day are in a scope, and whether any session called the tool in that day."""
    given, since = request.query.given, wall_clock() - DAY
    tool = given.pop("tool", None)
    return {
        "sessions": await to_thread(request.finder.sessions, Scope(**given), since),
        "tool_called": tool and await to_thread(request.finder.has_called, tool, since),
    }


@routes.add("POST", "/overrides/halt", Role.ADMIN, takes=HaltRequest)
async def halt(request: ApiRequest) -> Json:
    """Denies every action in scope. It returns once each partition has adopted it; `unadopted` names the others."""
    wanted: HaltRequest = request.parsed(HaltRequest)
    with refusing():
        made = await written(request, _limited(wanted, request.caller).order(author_of(request)))
    request.afterwards(_end_held_calls(request))
    return made


@routes.add("POST", "/overrides/exempt", Role.ADMIN, takes=ExemptionRequest)
async def exempt(request: ApiRequest) -> Json:
    """Waives one rule's objections in scope, for a while."""
    return await _about_a_rule(request, request.parsed(ExemptionRequest))


@routes.add("POST", "/overrides/top-up", Role.ADMIN, takes=TopUpRequest)
async def top_up(request: ApiRequest) -> Json:
    """Raises one budget for one subject, until its window ends."""
    return await _about_a_rule(request, request.parsed(TopUpRequest))


async def _about_a_rule(request: ApiRequest, wanted: ExemptionRequest | TopUpRequest) -> Json:
    with refusing():
        order = _limited(wanted, request.caller).order(author_of(request), await visible_policy(request))
        return await written(request, order)


@routes.add("POST", "/overrides/lift", Role.ADMIN, takes=Lifting)
async def lift(request: ApiRequest) -> Json:
    """Ends an override. To lift it once more does no harm."""
    given: Lifting = request.parsed(Lifting)
    records = await to_thread(request.log.overrides)
    others = (record for record in records if not (isinstance(o := order_in(record.value), Lift) and o.id == given.id))
    found = NO_OVERRIDES.after(others)
    own = tuple(each for each in found.standing if request.caller.reaches(each.override.scope.workspace))
    with refusing():
        order = lifting(
            given.id, given.reason, author_of(request), msgspec.structs.replace(found, standing=own), wall_clock()
        )
    return await written(request, order) | {"id": given.id}


def author_of(request: ApiRequest) -> Author:
    return Author(request.caller.name, request.caller.is_proven)


def _limited(wanted: W, caller: Caller) -> W:
    if caller.workspaces is not None and len(caller.workspaces) == 1 and wanted.workspace is None:
        if not (wanted.all or wanted.session or wanted.user or wanted.agent or wanted.api_key or wanted.principal):
            return wanted  # which is refused, for naming nobody
        wanted.workspace, wanted.all = caller.workspaces[0], False
    if not caller.reaches(wanted.workspace):
        raise Refused(403, "forbidden", "The override must name a workspace, and one of your token's.")
    return wanted


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except RefusedOrder as refusal:
        raise Refused(400, "invalid_override", str(refusal)) from None


async def written(request: ApiRequest, order: Order) -> Json:
    masking = request.log.masking
    order = msgspec.structs.replace(order, reason=masking.text(order.reason)[:NOTE_CHARACTERS])
    if isinstance(order, Override):
        order = msgspec.structs.replace(order, scope=order.scope.with_names(masking.name))
    offset, unadopted = await to_thread(request.log.order, msgspec.json.encode(order))
    name = id_of(order, offset) if order.request is None else await to_thread(_first_made, request, order, offset)
    return {"id": name, "unadopted": unadopted, "scope": getattr(order, "scope", None)}


def _first_made(request: ApiRequest, order: Order, offset: int) -> str:
    """The workers pass over a retry, however many gateways wrote one. This finds the order that counted."""
    name, is_same, read = id_of(order, offset), True, NO_OVERRIDES
    for record in request.log.overrides():
        first, is_retry, read = order_in(record.value), order.request in read.requests, read.after([record])
        if first is not None and first.request == order.request and not is_retry and record.offset <= offset:
            name, is_same = id_of(first, record.offset), first == order
    if not is_same:
        raise Refused(409, "changed", f"This request was already made with other values, as {name}. Nothing was added.")
    if name != id_of(order, offset) and all(each.id != name for each in read.standing):
        raise Refused(409, "changed", f"This request was already made, as {name}, which is no longer in force.")
    return name


async def _end_held_calls(request: ApiRequest) -> None:
    """So that their callers are told now, and not when someone answers."""
    request.watcher.start()
    try:
        await to_thread(request.watcher.catch_up, None)
        found = await to_thread(halted_asks, request)
    except KafkaError as error:
        return log.warning("The held calls under the halt could not be ended. %s", error)
    events = (ending(ask.first.session or "", ask.first.event or "", request.caller.name, halt) for ask, halt in found)
    await asyncio.gather(*map(request.log.check, events))
    return None
