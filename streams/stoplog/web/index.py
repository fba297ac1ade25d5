"""Recent history as the console asks for it, in a temporary SQLite database. The topics remain the record."""

import sqlite3
import threading
from typing import Any

import msgspec

from stoplog.history.views.showing import masked, summary
from stoplog.records.decisions import Decision
from stoplog.records.money import DOLLAR, Spend
from stoplog.rules.context import Subject
from stoplog.rules.kind import Ceiling

Row = dict[str, Any]

DECISIONS_KEPT = 1_000_000

_TABLES = """
create table decisions (
    id integer primary key, session, event, seq, time, type, agent, user, action, verdict, reason, hits, shadow_verdict
);
create index by_session on decisions (session, id);
create index stopped on decisions (id) where verdict != 'allow';
create table sessions (session primary key, subject, cost real, tokens real, last integer);
create table spend (
    day, workspace, principal, agent, cost real, tokens real, primary key (day, workspace, principal, agent)
);
create table hits (rule, mode, verdict, count, primary key (rule, mode, verdict));
"""
_FILTERS = {
    "session": "session = :session",
    "verdict": "verdict = :verdict and (verdict != 'allow' or :verdict = 'allow')",
    "rule": "exists (select 1 from json_each(hits) where json_extract(value, '$.rule') = :rule)",
    "text": "instr(lower(printf('%s %s %s %s', session, agent, user, action)), lower(:text))",
    "before": "id < :before",
}
_TOP = 12


class Index:
    """One thread adds, and any may ask."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._db = sqlite3.connect("", check_same_thread=False)  # on disk, and gone with the process
        self._db.row_factory = sqlite3.Row
        self._db.executescript(f"pragma journal_mode = off; {_TABLES}")
        self._added = 0

    def subject_of(self, session: str) -> Subject:
        found = self._db.execute("select subject from sessions where session = ?", [session]).fetchone()
        return Subject() if found is None else msgspec.json.decode(found[0], type=Subject)

    def add(self, event: Row, decision: Decision, subject: Subject) -> None:
        self._added += 1
        hits = [{"rule": hit.rule, "mode": hit.mode, "verdict": hit.verdict} for hit in decision.hits]
        kind, session = event.get("type") if decision.seq else None, decision.session or ""
        row = [self._added, session, decision.event, decision.seq, decision.time, kind, subject.agent, subject.user]
        row += [summary(event, 400), decision.verdict, decision.reason and masked(decision.reason)]
        row += [msgspec.json.encode(hits).decode(), decision.shadow_verdict]
        self._db.execute("insert into decisions values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._db.execute(
            "insert into sessions values (?, ?, 0, 0, ?) on conflict do update set subject = ?2, last = ?3",
            [session, msgspec.json.encode(subject).decode(), self._added],
        )
        for hit in hits:
            counting = "insert into hits values (:rule, :mode, :verdict, 1) on conflict do update set count = count + 1"
            self._db.execute(counting, hit)
        if not self._added % 10_000:
            self._db.execute("delete from decisions where id <= ?", [self._added - DECISIONS_KEPT])
            self._db.execute("delete from sessions where last <= ?", [self._added - DECISIONS_KEPT])

    def add_spend(self, decision: Decision, subject: Subject, added: Spend) -> None:
        """In floats, which is exact enough to draw."""
        amounts = [added.cost / DOLLAR, float(added.tokens)]
        growing = "cost = cost + ?1, tokens = tokens + ?2"
        self._db.execute(f"update sessions set {growing} where session = ?3", [*amounts, decision.session])
        owner = [(decision.time or "")[:10], subject.workspace or "", subject.principal or "", subject.agent or ""]
        adding = f"insert into spend values (?3, ?4, ?5, ?6, ?1, ?2) on conflict do update set {growing}"
        self._db.execute(adding, [*amounts, *owner])

    def commit(self) -> None:
        self._db.commit()

    def _rows(self, query: str, values: Any = ()) -> list[Row]:
        with self.lock:
            return [dict(row) for row in self._db.execute(query, values)]

    def decisions(self, filters: dict[str, Any], limit: int) -> list[Row]:
        """Newest first."""
        where = " and ".join(["true", *(_FILTERS[name] for name in filters)])
        rows = self._rows(f"select * from decisions where {where} order by id desc limit {limit:d}", filters)
        return [row | {"hits": msgspec.json.decode(row["hits"])} for row in rows]

    def session(self, session: str) -> Row | None:
        for row in self._rows("select * from sessions where session = ?", [session]):
            subject = msgspec.structs.asdict(msgspec.json.decode(row["subject"], type=Subject))
            return {"session": session, "subject": masked(subject), "usd": row["cost"], "tokens": row["tokens"]}
        return None

    def hits(self) -> list[Row]:
        return self._rows("select * from hits")

    def days(self) -> list[Row]:
        return self._rows(
            "select day, sum(cost) usd, sum(tokens) tokens from spend group by 1 order by 1 desc limit 31"
        )

    def spenders(self, ceiling: Ceiling, workspace: str | None) -> list[Row]:
        """The largest, in the last day or month that has any spend."""
        amount = {"usd": "cost", "tokens": "tokens"}[ceiling.unit]
        if ceiling.window == "session":
            own = "?1 is null or json_extract(subject, '$[0]') = ?1"
            query = f"select session who, {amount} spent from sessions where spent and ({own})"
        else:
            period = f"substr(day, 1, {10 if ceiling.window == 'day' else 7})"
            who = {"principal": "principal", "agent": "agent", "workspace": "''"}[ceiling.per]
            query = (
                f"select {who} who, workspace, {period} period, sum({amount}) spent from spend "
                f"where period = (select max({period}) from spend) and (?1 is null or workspace = ?1) group by 1, 2"
            )
        return self._rows(f"{query} order by spent desc limit {_TOP}", [workspace])
