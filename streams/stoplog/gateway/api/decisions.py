"""Finding decisions, and looking into one. Whoever has no reader's role sees only their own sessions."""

from asyncio import to_thread
from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Struct, structs

from stoplog.gateway.api.approvals import visible_asks
from stoplog.gateway.api.overrides import in_force
from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.index.database import session_key
from stoplog.gateway.index.finding import Column, Filters
from stoplog.gateway.log import Log
from stoplog.gateway.refusals import Refused
from stoplog.gateway.watching import Watcher
from stoplog.history.log.source import Source
from stoplog.history.trial.copied import CopiedTest, copied_from
from stoplog.history.views.explain import Explanation, explain
from stoplog.history.views.replays import SessionStretch
from stoplog.history.views.showing import masked
from stoplog.host.files import InputError
from stoplog.records.events import Id
from stoplog.records.money import DOLLAR
from stoplog.rules.reason import backticked

routes = Routes()


class _Counting(Filters, kw_only=True):
    by: Column


class _SessionQuery(Struct, forbid_unknown_fields=True):
    session: Id


class EventQuery(_SessionQuery):
    event: Id | None = None
    offset: Annotated[int | None, Meta(description="The event's, for when its id was used twice.")] = None


class _Explaining(EventQuery):
    around: Annotated[int, Meta(ge=0, le=10_000, description="So many steps on each side of the event.")] | None = None


@routes.add("GET", "/status", watches=True)
async def status(request: ApiRequest) -> Json:
    """Who the caller is, the number of held calls, the halts in force, and why the console's view may be behind."""
    caller, is_reader = request.caller, request.caller.is_reader
    return {
        "name": caller.name,
        "points": request.services.has_points,
        "proven": caller.is_proven,
        "can_sign_out": caller.has_cookie,
        "roles": caller.roles,
        "workspaces": caller.workspaces,
        "behind": request.watcher.obstacle,
        "erased": request.watcher.erased,
        "held": len(await to_thread(visible_asks, request)) if is_reader else 0,
        "halts": [each for each in await to_thread(in_force, request) if each["type"] == "halt" and is_reader],
        "refusal": await to_thread(request.log.refusal) if is_reader and caller.workspaces is None else None,
    }


@routes.add("GET", "/decisions", query=Filters, watches=True)
async def decisions(request: ApiRequest) -> Json:
    """Recent decisions, newest first. `before` takes the `id` of the last one of a page."""
    return await to_thread(lambda: _extent(request) | {"decisions": request.finder.decisions(request.query)})


@routes.add("GET", "/decisions/counts", query=_Counting, watches=True)
async def counts(request: ApiRequest) -> Json:
    """The same decisions, counted by one of their fields. By rule, each row is that rule's record."""
    return await to_thread(
        lambda: _extent(request) | {"counts": request.finder.counts(request.query, request.query.by)}
    )


def _extent(request: ApiRequest) -> Json:
    return {"behind": request.watcher.obstacle, "oldest": request.finder.oldest()}


@routes.add("GET", "/session", query=_SessionQuery, watches=True)
async def session(request: ApiRequest) -> Json:
    """A session's lasting fields, its spend, and what its memories hold."""
    name, watcher = request.query.session, request.watcher

    def gathered() -> Json:
        query = "select workspace, agent, user, api_key, model from sessions where session = ?"
        subjects = watcher.database.rows(query, [name])
        if not subjects or not request.caller.sees_all(name, request.finder.subjects(name)):
            raise Refused(404, "not_found", "There is no such session in the recent history.")
        with watcher.database.lock:
            spend = watcher.meter.total(session_key(name))
        [latest] = watcher.database.rows("select seen from sessions where session = ?", [name])
        has_memories = watcher.policy and watcher.policy.memories.kept
        stretch = request.finder.stretch(name, None, 0, earlier=0) if has_memories else None
        memory = _memory(request.log, watcher, name, stretch, latest["seen"]) if has_memories else []
        amounts = {"usd": spend.nano_usd / DOLLAR, "tokens": spend.tokens, "unpriced": spend.unpriced}
        return {"session": name, "subject": masked(subjects[0]), "memory": memory} | amounts

    return await to_thread(gathered)


@lru_cache(maxsize=64)
def _memory(log: Log, watcher: Watcher, session: str, stretch: SessionStretch | None, latest: int) -> list[Json]:
    """It reads the session from the log, and the console asks every second. `latest` tells when to read it again."""
    rest, replay = watcher.replays.resumed(log.source(), session, stretch) if stretch else (log.source(), None)
    try:
        return explain(rest, session, None, lambda count: None, earlier=0, replay=replay).state.memory
    except InputError:  # the log has been trimmed
        return []


@routes.add("GET", "/explain", query=_Explaining, gives=Explanation, watches=True)
async def explanation(request: ApiRequest) -> Explanation:
    """A session's timeline and state, and with `event` that one whole, with every rule's part. It reads the log."""
    wanted: _Explaining = request.query
    return structs.replace((await to_thread(explained, request, wanted, wanted.around))[0], subjects=[])


@routes.add("GET", "/explain/test", query=EventQuery, gives=CopiedTest, watches=True)
async def policy_test(request: ApiRequest) -> CopiedTest:
    """A policy test that gives the event's verdict, with the earlier events that this needs; or why there is none."""
    if request.query.event is None:
        raise Refused(400, "invalid_request", "Name the `event` to copy.")
    found, source = await to_thread(explained, request, request.query, 0)
    return await to_thread(copied_from, source, request.query.session, found.steps[-1].offset)


def explained(request: ApiRequest, wanted: EventQuery, around: int | None) -> tuple[Explanation, Source]:
    """With the part of the log that holds the session so far. With no `around`, it has every earlier step."""
    caller, later, replays, live = request.caller, around or 0, request.watcher.replays, request.log.source()
    is_limited, stretch = caller.workspaces is not None or not caller.is_reader, None
    if wanted.event is not None or request.watcher.catch_up(1):
        stretch = request.finder.stretch(wanted.session, wanted.event, later, wanted.offset, around)
    rest, replay = replays.resumed(live, wanted.session, stretch) if stretch else (live, None)
    unseen = f"There is no such session {backticked(wanted.session)}, or no such event in it, that you may see."
    try:
        found = explain(rest, wanted.session, wanted.event, lambda count: None, later, wanted.offset, around, replay)
    except InputError as error:
        raise Refused(404, "not_found", unseen if is_limited else str(error)) from None
    if is_limited and not caller.sees_all(wanted.session, found.subjects):
        raise Refused(404, "not_found", unseen)
    return found, live.narrowed(*stretch[:3]) if stretch else live
