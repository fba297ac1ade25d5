"""Spend against each budget, and over time."""

from asyncio import to_thread
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.index.database import IndexRow
from stoplog.gateway.index.finding import When, clock_of, within
from stoplog.gateway.index.meter import BudgetRule, budgets_of
from stoplog.gateway.roles import READERS
from stoplog.history.views.showing import masked
from stoplog.host.clock import wall_clock
from stoplog.records.clock import DAY, calendar_window, stamp
from stoplog.rules.context import Subject

routes = Routes()

_DAYS = 31
_SUMS = "sum(cost) usd, sum(tokens) tokens, max(unpriced) unpriced"


class _SpendQuery(Struct, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=1_000, description="Of each list.")] = 12
    skip: Annotated[int, Meta(ge=0, le=2**31)] = 0
    at: Annotated[When | None, Meta(description="Shows the day and the month of this time.")] = None
    workspace: str | None = None
    agent: str | None = None
    user: str | None = None


@routes.add("GET", "/spend", *READERS, query=_SpendQuery, watches=True)
async def spend(request: ApiRequest) -> Json:
    """Each budget with those to whom it has applied, largest first; and 31 days by day, user, agent and workspace."""
    wanted: _SpendQuery = request.query
    clock, policy = wall_clock() if wanted.at is None else clock_of(wanted.at, "at"), request.watcher.policy

    def summed() -> Json:
        values: dict[str, Any] = {
            name: getattr(wanted, name) for name in ("workspace", "agent", "user", "limit", "skip")
        }
        values |= {"first": stamp(max(clock - (_DAYS - 1) * DAY, 0))[:10], "last": stamp(clock)[:10]}
        named = [f"{name} = :{name}" for name in ("workspace", "agent", "user") if values[name] is not None]
        where = " and ".join(["day between :first and :last", within(request.caller, values), *named])
        rows, found = request.watcher.database.rows, {"first": values["first"], "last": values["last"]}
        found["days"] = rows(f"select day, {_SUMS} from spend where {where} group by 1 order by 1 desc", values)
        for name in ("user", "agent", "workspace"):
            ranked = "group by 1 order by usd desc, tokens desc limit :limit offset :skip"
            found[f"{name}s"] = rows(f"select {name} name, {_SUMS} from spend where {where} {ranked}", values)
        budgets = [each for each in budgets_of(policy) if _is_shown(each, request, clock)] if policy else []
        return found | {"budgets": [_budget(request, each, clock) for each in budgets]}

    return await to_thread(summed)


def _is_shown(budget: BudgetRule, request: ApiRequest, clock: int) -> bool:
    rule = budget.rule
    return (rule.workspace is None or request.caller.reaches(rule.workspace)) and clock <= (rule.expires or clock)


def _budget(request: ApiRequest, budget: BudgetRule, clock: int) -> Json:
    (name, rule, ceiling), wanted, database = budget, request.query, request.watcher.database
    period, ends = ("", None) if ceiling.window == "session" else calendar_window(ceiling.window, clock // DAY)
    values = {"budget": name, "period": period, "clock": clock, "limit": wanted.limit, "skip": wanted.skip}
    conditions = ["budget = :budget and period = :period and ends >= :clock", within(request.caller, values)]
    for index, field in enumerate(("workspace", "agent", "user")):
        if (value := getattr(wanted, field)) is not None:
            values[field] = value
            conditions.append(f"json_extract(cast(subject as text), '$[{index}]') = :{field}")
    source = f"from spenders where {' and '.join(conditions)}"
    rows = database.rows(f"select * {source} order by spent desc, who limit :limit offset :skip", values)
    return {"rule": rule.name, "mode": rule.mode, "scope": rule.scope, **ceiling._asdict()} | {
        "period": period,
        "ends": ends and stamp(ends),
        "is_conditional": rule.when is not None,
        "total": database.rows(f"select count(*) found {source}", values)[0]["found"],
        "spenders": [_spender(request, budget, row, clock) for row in rows],
    }


def _spender(request: ApiRequest, budget: BudgetRule, row: IndexRow, clock: int) -> Json:
    """Its verdict is the budget's latest. After newer usage or a newer override, it follows from the amounts."""
    (_, rule, ceiling), overrides = budget, request.watcher.overrides.latest
    subject = msgspec.json.decode(row["subject"], type=Subject)
    in_force = overrides.in_force(row["session"], subject, clock)
    extra = sum(in_force.top_ups(rule, clock).values()) if in_force and ceiling.limit else 0
    is_exempt, verdict = bool(in_force and in_force.exemption(rule)), row["verdict"]
    if row["overrides"] != overrides.read and ceiling.limit and row["spent"] >= ceiling.limit:
        verdict = "deny" if row["spent"] >= ceiling.limit + extra else "allow" if verdict == "deny" else verdict
    scope = {"session": row["session"]}
    if ceiling.window != "session":
        field = next(
            (name for name in ("user", "api_key") if getattr(subject, name) and ceiling.per == "principal"), "agent"
        )
        named = {"workspace": subject.workspace} | (
            {} if ceiling.per == "workspace" else {field: getattr(subject, field)}
        )
        scope = {name: value for name, value in named.items() if value}
    return {name: row[name] for name in ("who", "workspace", "period", "subagent", "spent")} | {
        "limit": ceiling.limit and ceiling.limit + extra,
        "top_up": extra,
        "is_exempt": is_exempt,
        "verdict": "allow" if is_exempt else verdict,
        "reason": masked(row["reason"]) if verdict == row["verdict"] else None,
        "scope": scope,
    }
