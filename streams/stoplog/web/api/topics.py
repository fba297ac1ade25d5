"""The log itself, unmasked, for `audit`, `export`, `diff` and `replay`."""

from asyncio import to_thread
from typing import Annotated

from msgspec import Meta, Struct

from stoplog.history.log.archive import line_of
from stoplog.history.log.source import Extent, Topic
from stoplog.records.events import Id
from stoplog.records.limits import MIB
from stoplog.web.api.table import Asking, Json, Routes
from stoplog.web.roles import Role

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
async def topics(asking: Asking) -> Extent:
    """Where each partition begins and ends."""
    return (await to_thread(asking.log.source)).extent


@routes.add("GET", "/records", Role.ADMIN, Role.AUDITOR, query=_Stretch, is_global=True)
async def records(asking: Asking) -> Json:
    """Records as an archive's lines, without erased ones. `next` is the `start` of the next page."""
    wanted: _Stretch = asking.query

    def page() -> Json:
        source, lines = asking.log.source(), bytearray()
        for record in source.read(wanted.topic, wanted.partition, None, wanted.start):
            if record.offset >= wanted.end:
                break
            if len(lines) > _PAGE_BYTES:
                return {"lines": lines.decode(), "next": record.offset}
            lines += line_of(record)
        return {"lines": lines.decode(), "next": wanted.end}

    return await to_thread(page)


@routes.add("POST", "/replies", Role.ADMIN, takes=Replies, is_global=True)
async def replies(asking: Asking) -> Json:
    """Creates a reply topic."""
    given: Replies = asking.parsed(Replies)
    return {"topic": await to_thread(asking.log.create_replies, given.name)}
