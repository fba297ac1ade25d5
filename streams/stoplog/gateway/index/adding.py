"""Adding decisions to the index. A batch and the positions after it are one transaction."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple

from stoplog.gateway.index.database import Database
from stoplog.gateway.index.words import content_of, searchable
from stoplog.history.views.showing import masked, summary
from stoplog.history.views.subjects import subject_after
from stoplog.records.clock import DAY, HOUR, MINUTE, parse_stamp, stamp
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.intake import fields_of
from stoplog.records.limits import ID_CHARACTERS
from stoplog.records.log import DUPLICATE, LogPosition, Record, position_after
from stoplog.rules.context import Subject

DAYS_KEPT, DECISIONS_KEPT = 32, 5_000_000  # so that a month's spend is whole

ADD_ACTIVITY = """insert into activity values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict do update
    set calls = calls + ?5, asks = asks + ?6, denials = denials + ?7,
    cost = cost + ?8, tokens = tokens + ?9, unpriced = unpriced or ?10"""

_encode = msgspec.json.Encoder().encode
_masked_name = lru_cache(maxsize=1_024)(masked)


class IndexedEvent(NamedTuple):
    """An event that was no resend, with who acted."""

    event: Record
    record: Record
    fields: dict[str, Any]
    decision: Decision
    subject: Subject
    clock: int
    attached: tuple[str, ...] = ()  # the rules that its session has switched on
    project: str | None = None  # the last that its session named

    @property
    def activity_key(self) -> tuple[int, str, str, str]:
        return self.clock // HOUR, self.subject.workspace or "", self.subject.agent or "", self.project or ""


class DecisionIndexer:
    """Only the decisions that `keeps` accepts are listed. Of the others, it notes who made them."""

    def __init__(self, database: Database, keeps: Callable[[IndexedEvent], bool]) -> None:
        self._db, self._keeps = database.db, keeps
        self._last: int = self._db.execute("select coalesce(max(id), 0) from decisions").fetchone()[0]

    def positions(self) -> dict[int, LogPosition]:
        return {part: (event, decision) for part, event, decision in self._db.execute("select * from positions")}

    def add(self, pairs: list[tuple[Record, Record]], ttl: int) -> list[IndexedEvent]:
        """The caller commits. `ttl` is how long an idle session lasts."""
        sessions: dict[str, IndexedEvent] = {}
        batch = list(self._seen(pairs, sessions))
        rows = [
            (
                name,
                *astuple(each.subject),
                each.event.time,
                each.clock + ttl,
                _encode(each.attached).decode(),
                each.project,
            )
            for name, each in sessions.items()
        ]
        self._db.executemany("replace into sessions values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._count([each for each in batch if each.fields.get("type") != "approval"])
        self._list(list(filter(self._keeps, batch)))
        return batch

    def reached(self, pairs: list[tuple[Record, Record]]) -> None:
        last = {pair[0].partition: pair for pair in pairs}
        ends = ((partition, *position_after(*pair)) for partition, pair in last.items())
        self._db.executemany("replace into positions values (?, ?, ?)", ends)

    def _seen(self, pairs: list[tuple[Record, Record]], sessions: dict[str, IndexedEvent]) -> Iterator[IndexedEvent]:
        for event, record in pairs:
            if record.header(DUPLICATE) is not None:
                continue
            decision, fields = decode_decision(record.value or b""), fields_of(event.value)
            name = decision.session or ""
            last = sessions.get(name)
            before, attached, project = (last.subject, last.attached, last.project) if last else self._of(name)
            if decision.seq is not None:  # or else its fields may be of any form
                attached, project = ((), None) if decision.seq == 1 else (attached, project)
                if guardrails := fields.get("guardrails"):
                    attached = tuple(sorted({*attached, *guardrails}))
                if type(named := fields.get("project")) is str and 0 < len(named) <= ID_CHARACTERS:
                    project = _masked_name(named)
            clock = parse_stamp(decision.time) if decision.time else event.time
            subject = subject_after(before, fields, decision)
            seen = IndexedEvent(event, record, fields, decision, subject, clock, attached, project)
            if decision.seq is not None:
                sessions[name] = seen
            yield seen

    def _of(self, session: str) -> tuple[Subject, tuple[str, ...], str | None]:
        query = "select attached, project, workspace, agent, user, api_key, model from sessions where session = ?"
        attached, project, *subject = self._db.execute(query, [session]).fetchone() or ("[]", None)
        return Subject(*subject), tuple(msgspec.json.decode(attached)), project

    def _count(self, batch: list[IndexedEvent]) -> None:
        sums = defaultdict[tuple[int, str, str, str], Counter[str]](Counter)
        for seen in batch:
            counts = sums[seen.activity_key]
            counts[seen.decision.verdict] += 1
            counts["call"] += seen.fields.get("type") == "tool_call"
        self._db.executemany(ADD_ACTIVITY, ((*key, n["call"], n["ask"], n["deny"], 0, 0, 0) for key, n in sums.items()))

    def _list(self, batch: list[IndexedEvent]) -> None:
        rows, hits, minutes, counts = [], {}, dict[int, list[int]](), Counter[tuple[str, ...]]()
        for seen in batch:
            self._last += 1
            rows.append((self._last, *_row(seen)))
            minutes.setdefault(seen.clock // MINUTE, [self._last, 0])[1] = self._last
            for hit in seen.decision.hits:
                mode = "waived" if hit.waived else hit.mode
                hits[hit.rule, self._last] = hit.verdict if hit.counts else mode
                counts[stamp(seen.clock)[:10], seen.subject.workspace or "", hit.rule, hit.kind, mode, hit.verdict] += 1
        add = self._db.executemany
        add(f"insert into decisions values ({', '.join('?' * 23)})", rows)
        add("insert into hits values (?, ?, ?)", ((*key, verdict) for key, verdict in hits.items()))
        add(
            "insert into minutes values (?, ?, ?) on conflict do update set last = ?3",
            ((m, *ids) for m, ids in minutes.items()),
        )
        add(
            "insert into hit_counts values (?, ?, ?, ?, ?, ?, ?) on conflict do update set count = count + ?7",
            ((*key, count) for key, count in counts.items()),
        )

    def prune(self, now: int) -> None:
        """Spend by day stays, being small."""
        oldest = (now - DAYS_KEPT * DAY) // MINUTE
        recent = self._db.execute("select min(first) from minutes where minute >= ?", [oldest]).fetchone()[0]
        first = max(recent or 0, self._last - DECISIONS_KEPT)
        for table, column in (("decisions", "id"), ("hits", "id"), ("minutes", "last")):
            self._db.execute(f"delete from {table} where {column} < ?", [first])
        self._db.execute("delete from activity where hour < ?", [oldest // 60])


def _row(seen: IndexedEvent) -> tuple[object, ...]:
    event, record, fields, decision, who, clock, _, project = seen
    hits = [{"rule": h.rule, "mode": h.mode, "verdict": h.verdict, "waived": h.waived} for h in decision.hits]
    names = [decision.session, decision.event, who.workspace, who.agent, who.user]
    content, reason, proven, *names = masked([content_of(fields), decision.reason, decision.proven, *names])
    action = summary(content, 400, proven, is_masked=True)
    tool = fields.get("tool") if decision.seq else None
    return (
        *(event.partition, event.offset, record.offset, clock, decision.session or "", decision.event, decision.seq),
        *(decision.time or stamp(clock), fields.get("type") if decision.seq else None),
        *(who.workspace, who.agent, who.user, tool if type(tool) is str else None, action, decision.verdict, reason),
        *(_encode(hits).decode(), decision.shadow_verdict),
        *(_encode(decision.overrides.applied if decision.overrides else ()).decode(), decision.resolves),
        *(searchable([*content.values(), *names, project, action, reason]), project),
    )
