"""Finding and counting decisions in the index, among those that the caller may see."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from stoplog.gateway.callers import Caller
from stoplog.gateway.index.database import Database, IndexRow
from stoplog.gateway.index.rule_records import rule_records
from stoplog.gateway.index.words import folded, terms_of
from stoplog.gateway.refusals import Refused
from stoplog.history.views.replays import SessionStretch
from stoplog.host.clock import wall_clock
from stoplog.records.clock import MINUTE, time_or_age
from stoplog.records.decisions import Decision, Verdict
from stoplog.records.overrides import Scope
from stoplog.rules.context import Subject

Column = Literal["rule", "user", "agent", "tool", "workspace", "session", "project"]
RowId = Annotated[int, Meta(ge=0, le=2**62)]
When = Annotated[str, Meta(description="A date, a time, or an age such as 1h.")]

_SHOWN = "id, session, event, seq, time, type, workspace, agent, user, tool, action, decisions.verdict, reason, hits"
_CONDITIONS = {
    name: f"{name} = :{name}" for name in ("session", "workspace", "agent", "user", "tool", "event", "project")
} | {
    "before": "id < :before",
    "after": "id > :after",
    "since": "clock >= :since and id >= (select min(first) from minutes where minute >= :since / :minute)",
    "until": "clock < :until and id <= (select max(last) from minutes where minute <= :until / :minute)",
}


class Filters(Struct, kw_only=True, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=1_000)] = 100
    session: str | None = None
    verdict: Verdict | None = None
    rule: Annotated[str | None, Meta(description="A name, or a part of one.")] = None
    text: Annotated[str | None, Meta(description="Words, each of which must be somewhere in the event.")] = None
    before: RowId | None = None
    after: Annotated[RowId | None, Meta(description="With it, the oldest come first.")] = None
    workspace: str | None = None
    agent: str | None = None
    user: str | None = None
    tool: str | None = None
    event: str | None = None
    project: str | None = None
    since: When | None = None
    until: When | None = None


def clock_of(text: str, name: str) -> int:
    try:
        return time_or_age(text, wall_clock())
    except ValueError as error:
        raise Refused(400, "invalid_request", f"`{name}` {error}") from None


def within(caller: Caller, values: dict[str, Any]) -> str:
    """The condition that a row is in one of the caller's workspaces. It adds what that needs to `values`."""
    if caller.workspaces is None:
        return "true"
    names = {f"workspace{number}": name for number, name in enumerate(caller.workspaces)}
    values |= names
    return f"workspace in ({', '.join(f':{name}' for name in names)})"


class IndexSearch:
    def __init__(self, database: Database, caller: Caller) -> None:
        self._rows, self._caller = database.rows, caller

    def decisions(self, filters: Filters) -> list[IndexRow]:
        """Newest first, unless `after` is given."""
        source, values = self._source(filters)
        order = f"{'hits.' * ('one_rule' in values)}id {'desc' * (filters.after is None)}"
        query = f"select {_SHOWN}, shadow_verdict, overrides, resolves, project, event_offset offset"
        query += f" from {source} order by {order} limit :limit"
        decode = msgspec.json.decode
        return [row | {name: decode(row[name]) for name in ("hits", "overrides")} for row in self._rows(query, values)]

    def counts(self, filters: Filters, by: Column) -> list[IndexRow]:
        """By rule it gives each one's record, and otherwise counts decisions. Whatever stopped most comes first."""
        source, values = self._source(filters, with_hits=by == "rule")
        if by == "rule":
            return rule_records(self._rows, source, values)
        sums = "count(*) total, sum(decisions.verdict = 'ask') ask, sum(decisions.verdict = 'deny') deny"
        ranked = "order by ask + deny desc, total desc, 1 limit :limit"
        return self._rows(f"select {by} name, {sums} from {source} group by 1 {ranked}", values)

    def _source(self, filters: Filters, with_hits: bool = False) -> tuple[str, dict[str, Any]]:
        values = {name: getattr(filters, name) for name in Filters.__struct_fields__}
        values = {name: value for name, value in values.items() if value is not None} | {"minute": MINUTE}
        values |= {name: clock_of(values[name], name) for name in ("since", "until") if name in values}
        conditions = [_CONDITIONS[name] for name in values if name in _CONDITIONS] + [self._visible(values)]
        for number, term in enumerate(terms_of(filters.text or "")):
            values[f"term{number}"] = term
            conditions.append(f"instr(folded, :term{number})")
        if filters.verdict:  # the second part lets the partial index serve
            conditions.append(
                "decisions.verdict = :verdict" + " and decisions.verdict != 'allow'" * (filters.verdict != "allow")
            )
        tables = "hits cross join decisions using (id)" if with_hits else "decisions"
        if filters.rule is not None:
            known = [row["rule"] for row in self._rows("select distinct rule from hit_counts")]
            rules = [filters.rule] if filters.rule in known else [n for n in known if folded(filters.rule) in folded(n)]
            values["rules"] = msgspec.json.encode(rules).decode()
            if len(rules) == 1:
                tables, values["one_rule"] = "hits cross join decisions using (id)", rules[0]
                conditions.append("rule = :one_rule")
            else:
                listed = "rule in (select value from json_each(:rules))"
                conditions.append(listed if with_hits else f"id in (select id from hits where {listed})")
        return f"{tables} where {' and '.join(conditions)}", values

    def _visible(self, values: dict[str, Any]) -> str:
        """As `Caller.sees`."""
        caller = self._caller
        if caller.is_reader:
            return within(caller, values)
        values |= {"name": caller.name, "prefix": caller.prefix, "past": caller.prefix and caller.prefix[:-1] + ";"}
        return f"{within(caller, values)} and (user = :name or session >= :prefix and session < :past)"

    def sent_since(self, decision: Decision) -> int:
        """How many events the agent has sent in that session since. Answers to asks are not the agent's."""
        start = "select coalesce(max(id), 0) from decisions where session = ?1 and seq = ?2"
        query = f"select count(*) found from decisions where session = ?1 and id > ({start}) and type != 'approval'"
        return int(self._rows(f"{query} and seq > ?2", [decision.session, decision.seq])[0]["found"])

    def oldest(self) -> str | None:
        return next((row["time"] for row in self._rows("select time from decisions order by id limit 1")), None)

    def subjects(self, session: str) -> list[Subject]:
        rows = self._rows("select distinct workspace, user from decisions where session = ? and seq", [session])
        return [Subject(**row) for row in rows]

    def stretch(
        self, session: str, event: str | None, later: int, offset: int | None = None, earlier: int | None = None
    ) -> SessionStretch | None:
        """What explains this event, or else the last, with so many steps around it. None if the start is not known."""
        values = {"session": session, "event": event, "offset": offset}

        def nearest(condition: str, order: str, most: int = 0) -> IndexRow | None:
            """The row that is `most` after the first that fits, or the last one."""
            query = "select id, part, event_offset, decision_offset, seq from decisions where session = :session"
            rows = self._rows(f"{query} and {condition} order by id {order} limit {most + 1}", values)
            return rows[-1] if rows else None

        named = "event = :event and (:offset is null or event_offset = :offset)"
        it = nearest("true", "desc") if event is None else nearest(named, "")
        first, judged = nearest("true", ""), nearest("seq", "")
        if it is None or first is None or judged is None or judged["seq"] != 1:
            return None
        last = nearest(f"id >= {it['id']}", "", later) or it
        shown = first if earlier is None else nearest(f"id <= {it['id']}", "desc", earlier) or it
        events, decisions = (range(first[name], last[name] + 1) for name in ("event_offset", "decision_offset"))
        return SessionStretch(first["part"], events, decisions, shown["event_offset"])

    def sessions(self, scope: Scope, since: int) -> int:
        values: dict[str, Any] = scope.given | {"since": since}
        columns = {"principal": "coalesce(nullif(user, ''), nullif(api_key, ''), agent)"}
        conditions = [
            *(f"{columns.get(name, name)} = :{name}" for name in scope.given),
            "seen >= :since",
            within(self._caller, values),
        ]
        return int(
            self._rows(f"select count(*) found from sessions where {' and '.join(conditions)}", values)[0]["found"]
        )

    def has_called(self, tool: str, since: int) -> bool:
        """In any case of its letters."""
        values: dict[str, Any] = {"since": since, "minute": MINUTE}
        where = f"tool is not null and {_CONDITIONS['since']} and {within(self._caller, values)}"
        called = self._rows(f"select distinct tool from decisions where {where}", values)
        return any(row["tool"].casefold() == tool.casefold() for row in called)

    def stopping_rules(self, since: int, limit: int) -> list[IndexRow]:
        """The enforced rules, by how many actions each has stopped."""
        values: dict[str, Any] = {"since": since, "minute": MINUTE, "limit": limit}
        rule, mode, said, waived = (f"json_extract(hit.value, '$.{n}')" for n in ("rule", "mode", "verdict", "waived"))
        stops = f"verdict != 'allow' and decisions.type != 'approval' and {mode} = 'enforce' and {waived} is null"
        recent = _CONDITIONS["since"].replace(" id ", " decisions.id ")
        return self._rows(
            f"select {rule} name, sum(verdict = 'ask') asks, sum(verdict = 'deny') denials "
            f"from decisions, json_each(hits) hit where {stops} and {said} = verdict and {recent} "
            f"and {within(self._caller, values)} group by 1 order by count(*) desc, 1 limit :limit",
            values,
        )

    def hit_counts(self, since_day: str) -> list[IndexRow]:
        values: dict[str, Any] = {"day": since_day}
        where = f"day >= :day and {within(self._caller, values)}"
        return self._rows(
            f"select rule, kind, mode, verdict, sum(count) count from hit_counts where {where} group by 1, 2, 3, 4",
            values,
        )
