"""Today at a glance."""

from asyncio import to_thread
from typing import Annotated, Any

from msgspec import Meta, Struct

from stoplog.gateway.api.approvals import visible_asks
from stoplog.gateway.api.overrides import in_force
from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.index.finding import within
from stoplog.gateway.roles import READERS
from stoplog.host.clock import wall_clock
from stoplog.records.clock import DAY, HOUR, stamp

routes = Routes()

_SUMS = ", ".join(f"coalesce(sum({name}), 0) {name}" for name in ("calls", "asks", "denials", "tokens"))
_SUMS += ", coalesce(sum(cost), 0) usd, coalesce(max(unpriced), 0) unpriced"


class _OverviewQuery(Struct, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=1_000, description="Of each list.")] = 8


@routes.add("GET", "/overview", *READERS, query=_OverviewQuery, watches=True)
async def overview(request: ApiRequest) -> Json:
    """The tool calls, stops and spend of this UTC day, by hour, agent and project, and the rules that stop most."""

    def summed() -> Json:
        start, rows = wall_clock() // DAY * DAY, request.watcher.database.rows
        values: dict[str, Any] = {"first": start // HOUR, "limit": request.query.limit}
        today = f"from activity where hour between :first and :first + 23 and {within(request.caller, values)}"
        ranked = "group by 1 order by calls desc, usd desc, 1 limit :limit"
        return {
            "day": stamp(start)[:10],
            "behind": request.watcher.obstacle,
            "held": len(visible_asks(request)),
            "halts": [each for each in in_force(request) if each["type"] == "halt"],
            "total": rows(f"select {_SUMS} {today}", values)[0],
            "hours": rows(f"select hour - :first hour, {_SUMS} {today} group by 1", values),
            "agents": rows(f"select agent name, {_SUMS} {today} {ranked}", values),
            "projects": rows(f"select project name, {_SUMS} {today} {ranked}", values),
            "rules": request.finder.stopping_rules(start, request.query.limit),
        }

    return await to_thread(summed)
