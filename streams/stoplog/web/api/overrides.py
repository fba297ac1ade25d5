"""Making, listing and lifting overrides."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec
from msgspec import Struct

from stoplog.callers.ordering import (
    Author,
    ExemptionRequest,
    HaltRequest,
    OverrideRequest,
    RefusedOrder,
    TopUpRequest,
    ending,
    lifting,
)
from stoplog.history.views.overrides import described_override, every_override
from stoplog.host.clock import wall_clock
from stoplog.kafka.connection import KafkaError
from stoplog.kernel.overrides import NO_OVERRIDES, id_of
from stoplog.records.clock import DAY
from stoplog.records.events import Id, Note
from stoplog.records.overrides import Order, Scope
from stoplog.web.api.approvals import halted_asks
from stoplog.web.api.policies import visible_policy
from stoplog.web.api.table import Asking, Json, Routes
from stoplog.web.callers import Caller
from stoplog.web.refusals import Refused
from stoplog.web.roles import READERS, Role

W = TypeVar("W", bound=OverrideRequest)

routes = Routes()

log = logging.getLogger("stoplog")


class Lifting(Struct, forbid_unknown_fields=True):
    id: Id
    reason: Note = ""


class _Listing(Struct, forbid_unknown_fields=True):
    all: bool = False


def _is_shown(scope: Json, caller: Caller) -> bool:
    """One that names a user or an agent, and no workspace, may be about another team."""
    return not scope or caller.reaches(scope.get("workspace"))


def in_force(asking: Asking) -> list[Json]:
    """As far as the watcher has read."""
    standing = (each for each in asking.watcher.overrides.latest.standing if each.holds_at(wall_clock()))
    return [described_override(each) for each in standing if _is_shown(each.override.scope.given, asking.caller)]


@routes.add("GET", "/overrides", *READERS, query=_Listing)
async def overrides(asking: Asking) -> Json:
    """The overrides in force, oldest first, or with `all` every one that there has been."""
    found = every_override(await to_thread(asking.log.overrides), wall_clock())
    wanted = (each for each in found if asking.query.all or each["state"] == "in force")
    return {"overrides": [each for each in wanted if _is_shown(each["scope"], asking.caller)]}


@routes.add("GET", "/overrides/matches", *READERS, query=Scope, watches=True)
async def matches(asking: Asking) -> Json:
    """How many sessions of the last day are in a scope."""
    return {"sessions": await to_thread(asking.finder.sessions, asking.query, wall_clock() - DAY)}


@routes.add("POST", "/overrides/halt", Role.ADMIN, takes=HaltRequest)
async def halt(asking: Asking) -> Json:
    """Denies every action in scope. It returns once each partition has adopted it; `unadopted` names the others."""
    wanted: HaltRequest = asking.parsed(HaltRequest)
    with _refusing():
        made = await written(asking, _limited(wanted, asking.caller).order(_author(asking)))
    asking.afterwards(_end_held_calls(asking))
    return made


@routes.add("POST", "/overrides/exempt", Role.ADMIN, takes=ExemptionRequest)
async def exempt(asking: Asking) -> Json:
    """Waives one rule's objections in scope, for a while."""
    wanted: ExemptionRequest = asking.parsed(ExemptionRequest)
    with _refusing():
        return await written(
            asking, _limited(wanted, asking.caller).order(_author(asking), await visible_policy(asking))
        )


@routes.add("POST", "/overrides/top-up", Role.ADMIN, takes=TopUpRequest)
async def top_up(asking: Asking) -> Json:
    """Raises one budget for one subject, until its window ends."""
    wanted: TopUpRequest = asking.parsed(TopUpRequest)
    with _refusing():
        return await written(
            asking, _limited(wanted, asking.caller).order(_author(asking), await visible_policy(asking))
        )


@routes.add("POST", "/overrides/lift", Role.ADMIN, takes=Lifting)
async def lift(asking: Asking) -> Json:
    """Ends an override."""
    given: Lifting = asking.parsed(Lifting)
    found = NO_OVERRIDES.after(await to_thread(asking.log.overrides))
    own = tuple(each for each in found.standing if asking.caller.reaches(each.override.scope.workspace))
    with _refusing():
        order = lifting(
            given.id, given.reason, _author(asking), msgspec.structs.replace(found, standing=own), wall_clock()
        )
    return await written(asking, order) | {"id": given.id}


def _author(asking: Asking) -> Author:
    return Author(asking.caller.name, asking.caller.is_proven)


def _limited(wanted: W, caller: Caller) -> W:
    if caller.workspaces is not None and len(caller.workspaces) == 1 and wanted.workspace is None:
        if not (wanted.all or wanted.session or wanted.user or wanted.agent or wanted.api_key):
            return wanted  # which is refused, for naming nobody
        wanted.workspace, wanted.all = caller.workspaces[0], False
    if not caller.reaches(wanted.workspace):
        raise Refused(403, "forbidden", "The override must name a workspace, and one of your token's.")
    return wanted


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except RefusedOrder as refusal:
        raise Refused(400, "invalid_override", str(refusal)) from None


async def written(asking: Asking, order: Order) -> Json:
    offset, unadopted = await to_thread(asking.log.order, msgspec.json.encode(order))
    return {"id": id_of(order, offset), "unadopted": unadopted, "scope": getattr(order, "scope", None)}


async def _end_held_calls(asking: Asking) -> None:
    """So that their callers are told now, and not when someone answers."""
    asking.watcher.start()
    try:
        await to_thread(asking.watcher.catch_up, None)
        found = await to_thread(halted_asks, asking)
    except KafkaError as error:
        return log.warning("The held calls under the halt could not be ended. %s", error)
    events = (ending(ask.first.session or "", ask.first.event or "", asking.caller.name, halt) for ask, halt in found)
    await asyncio.gather(*map(asking.log.check, events))
    return None
