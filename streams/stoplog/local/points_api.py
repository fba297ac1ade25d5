"""The route that only the local engine has: this machine's save points, for the console."""

from asyncio import to_thread

from msgspec import Struct

from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.roles import Role
from stoplog.saving.store import PointStore
from stoplog.saving.wording import changed_by, outline_of

routes = Routes()

_LISTED = 200


class _WantedPoint(Struct, forbid_unknown_fields=True):
    point: str | None = None


@routes.add("GET", "/points", Role.ADMIN, query=_WantedPoint)
async def points(request: ApiRequest) -> Json:
    """The newest save points whose calls changed something, or the one that is named."""
    return await to_thread(_found, PointStore(), request.query.point)


def _found(store: PointStore, id: str | None) -> Json:
    found = [point for point in store.points() if (changed_by(point) if id is None else point.id == id)]
    return {"points": [outline_of(each) for each in found[:_LISTED]], "total": len(found), "bytes": store.measured()}
