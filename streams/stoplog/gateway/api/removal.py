"""Erasing and trimming, and the forwarders' positions, which hold a trim back."""

from asyncio import to_thread
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from stoplog.gateway.api.overrides import written
from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role
from stoplog.history.removal.trimming import check_cut
from stoplog.host.files import InputError
from stoplog.kernel.erasures import sessions_with_state
from stoplog.records.events import Note
from stoplog.records.log import LogPosition
from stoplog.records.overrides import ErasedSessions, Erasure

routes = Routes()


class _ErasureTarget(Struct, forbid_unknown_fields=True):
    user: str | None = None
    session: str | None = None


class Erasing(Struct, forbid_unknown_fields=True):
    sessions: ErasedSessions
    reason: Note = ""
    keeps_state: bool = False
    person: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")] | None = None


class Trimming(Struct, forbid_unknown_fields=True):
    cuts: dict[int, LogPosition]
    proofs: dict[int, str] = {}
    ignored_forwarders: list[str] = []


class Forwarded(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,100}$")]
    positions: dict[int, LogPosition]


@routes.add("GET", "/erasures/sessions", Role.ADMIN, query=_ErasureTarget, is_global=True)
async def stored_sessions(request: ApiRequest) -> Json:
    """Sessions of this user or this id that still have state, though their events may have been deleted."""
    whose: _ErasureTarget = request.query
    return {"sessions": sorted(await to_thread(sessions_with_state, request.log.heads(), whose.user, whose.session))}


@routes.add("POST", "/erasures", Role.ADMIN, takes=Erasing, is_global=True)
async def erasures(request: ApiRequest) -> Json:
    """Records an order that `stoplog erase` has made. It returns once each partition has deleted the state."""
    given: Erasing = request.parsed(Erasing)
    # An offset in the future would hide events that have not come yet.
    await _check_within(request, [(each.partition, (each.last + 1, 0)) for each in given.sessions])
    by, proven = request.caller.name, request.caller.is_proven
    order = Erasure(v=1, by=by, proven=proven, **asdict(given))
    made = await written(request, order)
    if request.watcher.opened.is_set():
        await to_thread(lambda: request.watcher.erase(request.log.overrides()))
    return made


@routes.add("POST", "/trim", Role.ADMIN, takes=Trimming, is_global=True)
async def trim(request: ApiRequest) -> Json:
    """Deletes each partition's events and decisions before two offsets, given `stoplog trim`'s proof of a copy."""
    given: Trimming = request.parsed(Trimming)
    await _check_within(request, list(given.cuts.items()))

    def check_and_trim() -> None:
        source, known = request.log.source(), request.log.forwarders()
        forwarders = {name: reached for name, reached in known.items() if name not in given.ignored_forwarders}
        for partition, cut in given.cuts.items():
            check_cut(source, partition, cut, given.proofs.get(partition), forwarders)
        request.log.trim(given.cuts)

    try:
        if given.cuts:
            await to_thread(check_and_trim)
    except InputError as error:
        raise Refused(409, "unproven", str(error)) from None
    return {"cuts": given.cuts}


@routes.add("GET", "/forwarders", Role.ADMIN, Role.AUDITOR, is_global=True)
async def forwarders(request: ApiRequest) -> Json:
    """The next event and the next decision of each partition, for each forwarder."""
    return {"forwarders": await to_thread(request.log.forwarders)}


@routes.add("POST", "/forwarders", Role.ADMIN, Role.AUDITOR, takes=Forwarded, is_global=True)
async def forwarded(request: ApiRequest) -> Json:
    """Keeps a forwarder's positions."""
    given: Forwarded = request.parsed(Forwarded)
    if given.positions:
        await to_thread(request.log.note_forwarded, given.name, given.positions)
    return {"name": given.name}


async def _check_within(request: ApiRequest, positions: list[tuple[int, LogPosition]]) -> None:
    source = await to_thread(request.log.source)
    for partition, (event, decision) in positions:
        is_within = 0 <= event <= source.end("events", partition) and 0 <= decision <= source.end(
            "decisions", partition
        )
        if not (is_within and 0 <= partition < source.partitions):
            raise Refused(400, "invalid_request", f"The log has no such offset in partition {partition}.")
