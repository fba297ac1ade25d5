"""Standing grants."""

from asyncio import to_thread

from stoplog.client.ordering import GrantRequest
from stoplog.gateway.api.decisions import EventQuery, explained
from stoplog.gateway.api.overrides import author_of, refusing, written
from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role

routes = Routes()


@routes.add("POST", "/overrides/allow", Role.ADMIN, takes=GrantRequest, watches=True)
async def allow(request: ApiRequest) -> Json:
    """Makes a standing grant: what one call was asked about then passes in every session of its project."""
    wanted: GrantRequest = request.parsed(GrantRequest)
    found = (await to_thread(explained, request, EventQuery(session=wanted.session, event=wanted.event), 0))[0]
    with refusing():
        order = wanted.order(author_of(request), found.state.subject, found.project_path, found.grantable)
    if not request.caller.reaches(order.scope.workspace):
        raise Refused(403, "forbidden", "The call must be of one of your token's workspaces.")
    return await written(request, order) | {"covers": order.covers, "project_path": order.project_path}
