"""The log itself, unmasked, for `audit`, `export`, `diff` and `replay`."""

from asyncio import to_thread
from typing import Annotated

from msgspec import Meta, Struct

from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.roles import Role
from stoplog.history.log.archive import line_of
from stoplog.history.log.source import Extent, Topic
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


class Replies(Struct, forbid_unknown_fields=True):
    name: Id


@routes.add("GET", "/topics", Role.ADMIN, Role.AUDITOR, gives=Extent, is_global=True)
async def topics(request: ApiRequest) -> Extent:
    """Where each partition begins and ends."""
    return (await to_thread(request.log.source)).extent


@routes.add("GET", "/records", Role.ADMIN, Role.AUDITOR, query=_Stretch, is_global=True)
async def records(request: ApiRequest) -> Json:
    """Records as an archive's lines, without erased ones. `next` is the `start` of the next page."""
    wanted: _Stretch = request.query

    def page() -> Json:
        source, lines = request.log.source(), bytearray()
        for record in source.read(wanted.topic, wanted.partition, None, wanted.start):
            if record.offset >= wanted.end:
                break
            if len(lines) > _PAGE_BYTES:
                return {"lines": lines.decode(), "next": record.offset}
            lines += line_of(record)
        return {"lines": lines.decode(), "next": wanted.end}

    return await to_thread(page)


@routes.add("POST", "/replies", Role.ADMIN, takes=Replies, is_global=True)
async def replies(request: ApiRequest) -> Json:
    """Creates a reply topic."""
    given: Replies = request.parsed(Replies)
    return {"topic": await to_thread(request.log.create_replies, given.name)}
