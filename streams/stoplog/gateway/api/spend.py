"""Spend against each budget, and over time."""

from asyncio import to_thread
from collections import Counter
from itertools import islice
from typing import Annotated, Any

from msgspec import Meta, Struct

from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.index.finding import When, clock_of, within
from stoplog.gateway.index.meter import BudgetRule, budgets_of
from stoplog.gateway.index.spenders import Accounts, BudgetAccount, Spender
from stoplog.gateway.roles import READERS
from stoplog.history.views.showing import masked
from stoplog.host.clock import wall_clock
from stoplog.records.calendars import calendar_window
from stoplog.records.clock import DAY, stamp

routes = Routes()

_DAYS = 31
_STATES = ("denied", "shadow", "threshold", "exempt", "within")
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
        whose = " and ".join([within(request.caller, values), *named])
        where, watcher = f"day between :first and :last and {whose}", request.watcher
        rows, found = watcher.database.rows, {"first": values["first"], "last": values["last"]}
        found["days"] = rows(f"select day, {_SUMS} from spend where {where} group by 1 order by 1 desc", values)
        for name in ("user", "agent", "workspace"):
            ranked = "group by 1 order by usd desc, tokens desc limit :limit offset :skip"
            found[f"{name}s"] = rows(f"select {name} name, {_SUMS} from spend where {where} {ranked}", values)
        if policy is None:
            return found | {"budgets": []}
        accounts = Accounts(watcher.database, watcher.meter, policy, watcher.overrides.latest, clock, whose, values)
        budgets = (each for each in budgets_of(policy) if _is_shown(each, request, clock))
        return found | {"budgets": [_budget(each, accounts, wanted) for each in budgets]}

    return await to_thread(summed)


def _is_shown(budget: BudgetRule, request: ApiRequest, clock: int) -> bool:
    rule = budget.rule
    return (rule.workspace is None or request.caller.reaches(rule.workspace)) and clock <= (rule.expires or clock)


def _budget(budget: BudgetRule, accounts: Accounts, wanted: _SpendQuery) -> Json:
    rule, ceiling = budget
    window = ceiling.window
    period, _, ends = (
        ("", 0, None) if window == "session" else calendar_window(window, accounts.clock, ceiling.timezone)
    )
    found = list(islice(accounts.of(budget), wanted.skip, wanted.skip + wanted.limit + 1))
    return {"rule": rule.name, "mode": rule.mode, "scope": rule.scope, **ceiling._asdict()} | {
        "period": period,
        "ends": ends and stamp(ends),
        "is_conditional": rule.when is not None,
        "has_more": len(found) > wanted.limit,
        "accounts": [_account(budget, each, wanted.limit) for each in found[: wanted.limit]],
    }


def _account(budget: BudgetRule, account: BudgetAccount, most: int) -> Json:
    """`scope` is that of a top-up for all who share the account, and for nobody else."""
    ceiling, first = budget.ceiling, account.spenders[0].subject
    field = "agent" if ceiling.per == "agent" else "user" if first.user else "principal"
    scope = (
        {"session": account.who}
        if ceiling.window == "session"
        else {"workspace": account.workspace, field: account.who}
    )
    is_nameable = account.who or (account.workspace and ceiling.per == "workspace")
    spenders = sorted(map(_spender, account.spenders), key=lambda each: _STATES.index(each["state"]))
    top_up = min(each.top_up for each in account.spenders)
    return {name: getattr(account, name) for name in ("workspace", "who", "subagent", "spent")} | {
        "limit": ceiling.limit and ceiling.limit + top_up,
        "top_up": top_up,
        "states": Counter(each["state"] for each in spenders),
        "spenders": spenders[:most],
        "scope": {name: value for name, value in scope.items() if value} if is_nameable else None,
    }


def _spender(spender: Spender) -> Json:
    """Whether a threshold's ask has been granted is in the engine's state alone, so the page does not say."""
    hit, who = spender.hit, spender.subject
    state = "within" if hit is None else "exempt" if hit.waived else "threshold" if hit.verdict == "ask" else "denied"
    return {"user": who.user, "agent": who.agent, "api_key": who.api_key, "model": who.model} | {
        "session": spender.session,
        "state": "shadow" if hit and hit.mode == "shadow" and state == "denied" else state,
        "reason": masked(hit.reason) if hit and state == "denied" else None,
        "top_up": spender.top_up,
    }
