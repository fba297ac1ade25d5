"""The log itself, unmasked, for `audit`, `export`, `diff` and `replay`."""

from asyncio import to_thread
from typing import Annotated

from msgspec import Meta, Struct

from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role
from stoplog.history.log.archive import line_of
from stoplog.history.log.hiding import handed_over
from stoplog.history.log.source import Extent, Selection, Topic
from stoplog.records.events import Id
from stoplog.records.limits import MIB

routes = Routes()

_PAGE_BYTES = 16 * MIB
_Offset = Annotated[int, Meta(ge=0, le=2**62)]


class _Stretch(Struct, forbid_unknown_fields=True):
    topic: Topic
    partition: _Offset
    start: _Offset
    end: _Offset
    workspace: Id | None = None


class _ExtentQuery(Struct, forbid_unknown_fields=True):
    workspace: Id | None = None


class Replies(Struct, forbid_unknown_fields=True):
    name: Id


@routes.add("GET", "/topics", Role.ADMIN, Role.AUDITOR, gives=Extent, query=_ExtentQuery)
async def topics(request: ApiRequest) -> Extent:
    """Where each partition begins and ends."""
    _check_reach(request)
    return (await to_thread(request.log.source)).extent


@routes.add("GET", "/records", Role.ADMIN, Role.AUDITOR, query=_Stretch)
async def records(request: ApiRequest) -> Json:
    """Records as an archive's lines, without erased ones. `next` is the `start` of the next page."""
    _check_reach(request)
    wanted: _Stretch = request.query
    choice = None if wanted.workspace is None else Selection(workspace=wanted.workspace)

    def page() -> Json:
        source, lines = handed_over(request.log.source(), choice), bytearray()
        for record in source.read(wanted.topic, wanted.partition, None, wanted.start):
            if record.offset >= wanted.end:
                break
            if len(lines) > _PAGE_BYTES:
                return {"lines": lines.decode(), "next": record.offset}
            lines += line_of(record)
        return {"lines": lines.decode(), "next": wanted.end}

    return await to_thread(page)


def _check_reach(request: ApiRequest) -> None:
    if not request.caller.reaches(request.query.workspace):
        raise Refused(403, "forbidden", "Your token is limited to some workspaces. Name one of them with --workspace.")


@routes.add("POST", "/replies", Role.ADMIN, takes=Replies, is_global=True)
async def replies(request: ApiRequest) -> Json:
    """Creates a reply topic."""
    given: Replies = request.parsed(Replies)
    return {"topic": await to_thread(request.log.create_replies, given.name)}
