"""`stoplog log`."""

import sys
import time
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from stoplog.cli.options import (
    JsonOption,
    OfAgent,
    OfRule,
    OfSession,
    OfTool,
    OfUser,
    OfWorkspace,
    Since,
    Until,
    clock_of,
)
from stoplog.cli.printing import emit, say, show, table
from stoplog.cli.where import Where, located
from stoplog.client.api import Api
from stoplog.host.files import InputError
from stoplog.records.clock import stamp

if TYPE_CHECKING:
    from stoplog.gateway.index.adding import IndexedEvent
    from stoplog.history.log.recent import LogEnd

commands = Typer()

VerdictOption = StrEnum("VerdictOption", ["allow", "ask", "deny"])
ColumnOption = StrEnum("ColumnOption", ["rule", "user", "agent", "tool", "workspace", "session", "project"])

_PAGE = 1_000


@commands.command()
@located
def log(
    where: Where,
    user: OfUser = None,
    agent: OfAgent = None,
    tool: OfTool = None,
    rule: OfRule = None,
    workspace: OfWorkspace = None,
    session: OfSession = None,
    project: Annotated[str | None, Option(metavar="NAME", help="Only this project's.")] = None,
    verdict: VerdictOption | None = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Find events that hold each of these words.")] = None,
    since: Since = "1d",
    until: Until = None,
    limit: Annotated[int, Option(min=0, metavar="N", help="Show the newest N. 0 shows all.")] = 100,
    by: Annotated[ColumnOption | None, Option(help="Count by this field. By rule, show each one's record.")] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing new decisions as they come.")] = False,
    json: JsonOption = False,
) -> None:
    """List decisions, oldest first, with their user, agent, tool and rules."""
    if follow and (by or until):
        raise InputError("--follow cannot be combined with --by or --until.")
    first, last = clock_of(since, "--since") or 0, clock_of(until, "--until")
    if last is not None and first >= last:
        raise InputError("--since must be earlier than --until. If you leave it out, it is one day ago.")
    filters: dict[str, Any] = {"user": user, "agent": agent, "tool": tool, "rule": rule, "workspace": workspace}
    filters |= {
        "session": session,
        "project": project,
        "verdict": verdict,
        "text": text,
        "since": stamp(first),
        "until": last and stamp(last),
    }
    # What cannot match is not indexed, when Kafka itself is read. A count by rule also needs the answers to asks.
    wanted = {} if by else {name: filters[name] for name in ("user", "agent", "workspace") if filters[name]}

    def keeps(end: "LogEnd | None", seen: "IndexedEvent") -> bool:
        is_theirs = all(getattr(seen.subject, name) == value for name, value in wanted.items())
        return is_theirs and (bool(by) or verdict in (None, seen.decision.verdict)) and (not end or end.has(seen.event))

    own = None if session is None else frozenset({session.encode(errors="replace"), None})  # or sent with no key
    for end in chain(_ends(where, limit) if limit and not (by or follow or own) else (), [None]):
        with where.api(first, partial(keeps, end), keys=end.keys if end else own) as api:
            if by:
                counting = {"by": by, "limit": min(limit or _PAGE, _PAGE)}
                _show_counts(_asked(api, "decisions/counts", filters | counting), by, json)
            elif (start := _start(api, filters, limit)) or end is None or end.since < first:
                for rows in _pages(api, filters, start, follow):
                    for row in rows:
                        emit(row) if json else _show_row(row)
                    sys.stdout.flush()
                break


def _ends(where: Where, limit: int) -> Iterator["LogEnd"]:
    """Of Kafka's log, to try before the whole is read."""
    if where.gateway() is None:
        from stoplog.history.log.recent import end_of_log

        for events in (2 * limit + 50, 50 * limit + 5_000):
            if (end := end_of_log(where.connection, events)) is None:
                return
            yield end


def _asked(api: Api, route: str, query: dict[str, Any]) -> dict[str, Any]:
    answer = api.get(route, **query)
    if answer["behind"]:
        say(f"Some decisions may be missing, because the gateway has not read the whole log: {answer['behind']}")
    return answer


def _start(api: Api, filters: dict[str, Any], limit: int) -> int:
    """The id just before the first row to show."""
    before, left = None, limit + 1
    while left:
        rows = _asked(api, "decisions", filters | {"before": before, "limit": min(left, _PAGE)})["decisions"]
        if len(rows) < min(left, _PAGE):
            break
        before, left = rows[-1]["id"], left - len(rows)
    if limit and not left:
        say(f"These are the newest {limit:,} decisions. Raise --limit to see more.")
        return before or 0
    return 0


def _pages(api: Api, filters: dict[str, Any], after: int, follow: bool) -> Iterator[list[dict[str, Any]]]:
    while True:
        rows = api.get("decisions", **filters, after=after, limit=_PAGE)["decisions"]
        yield rows
        after = rows[-1]["id"] if rows else after
        if len(rows) < _PAGE:
            if not follow:
                return
            time.sleep(0.3)


def _show_row(row: dict[str, Any]) -> None:
    rules = ", ".join(
        dict.fromkeys(
            hit["rule"] + " (waived)" * bool(hit["waived"]) + " (shadow)" * (hit["mode"] == "shadow")
            for hit in row["hits"]
        )
    )
    causes = ", ".join(filter(None, [rules, *row["overrides"]]))
    who = f"{row['user'] or '-'}  {row['agent'] or '-'}  {row['session']} {row['event'] or '-'}"
    when = row["time"][:19].replace("T", " ") + "Z"
    show(f"{when}  {row['verdict']:5}  {who}  {row['action'][:120]}{f'  [{causes}]' * bool(causes)}", row["verdict"])


def _show_counts(answer: dict[str, Any], by: str, as_json: bool) -> None:
    if as_json:
        for row in answer["counts"]:
            emit({by: row.pop("name")} | row)
    elif by == "rule":
        table([(by, "deny", "ask", "hits", "approved", "median wait", "in shadow"), *map(_record, answer["counts"])])
    else:
        rows = [(row["name"] or "-", row["deny"], row["ask"], row["total"]) for row in answer["counts"]]
        table([(by, "deny", "ask", "decisions"), *rows])


def _record(row: dict[str, Any]) -> tuple[object, ...]:
    """The share is rounded down, so that 100% means that nobody refused."""
    share = wait = "-"
    if answered := row["approved"] + row["refused"]:
        seconds = row["median_wait_seconds"]
        size, unit = (1, "s") if seconds < 120 else (60, "min") if seconds < 7_200 else (3_600, "h")
        share, wait = f"{100 * row['approved'] // answered}% of {answered:,}", f"{seconds / size:.0f} {unit}"
    in_shadow = ", ".join(f"{n:,} {verdict}" for verdict in ("deny", "ask") if (n := row[f"shadow_{verdict}"]))
    return row["name"], row["deny"], row["ask"], row["total"], share, wait, in_shadow or "-"
