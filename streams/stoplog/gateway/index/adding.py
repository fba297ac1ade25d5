"""Adding decisions to the index. A batch and the positions after it are one transaction."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

import msgspec
from msgspec.structs import astuple

from stoplog.gateway.index.database import Database
from stoplog.history.views.showing import fields_of, masked, summary
from stoplog.history.views.subjects import subject_after
from stoplog.records.clock import DAY, MINUTE, parse_stamp, stamp
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.log import DUPLICATE, LogPosition, Record, position_after
from stoplog.rules.context import Subject

DAYS_KEPT, DECISIONS_KEPT = 32, 5_000_000  # so that a month's spend is whole

_encode = msgspec.json.Encoder().encode


class IndexedEvent(NamedTuple):
    """An event that was no resend, with who acted."""

    event: Record
    record: Record
    fields: dict[str, Any]
    decision: Decision
    subject: Subject
    clock: int


class DecisionIndexer:
    """Only the decisions of the sessions that `keeps` accepts are listed. Of the others, it notes who they are."""

    def __init__(self, database: Database, keeps: Callable[[str], bool]) -> None:
        self._db, self._keeps = database.db, keeps
        self._last: int = self._db.execute("select coalesce(max(id), 0) from decisions").fetchone()[0]

    def positions(self) -> dict[int, LogPosition]:
        return {part: (event, decision) for part, event, decision in self._db.execute("select * from positions")}

    def add(self, pairs: list[tuple[Record, Record]], ttl: int) -> list[IndexedEvent]:
        """The caller commits. `ttl` is how long an idle session lasts."""
        sessions: dict[str, IndexedEvent] = {}
        batch = list(self._seen(pairs, sessions))
        rows = [(name, *astuple(each.subject), each.event.time, each.clock + ttl) for name, each in sessions.items()]
        self._db.executemany("replace into sessions values (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._list([each for each in batch if self._keeps(each.decision.session or "")])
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
            before = sessions[name].subject if name in sessions else self._of(name)
            subject = subject_after(before, fields, decision)
            seen = IndexedEvent(
                event, record, fields, decision, subject, parse_stamp(decision.time) if decision.time else event.time
            )
            if decision.seq is not None:
                sessions[name] = seen
            yield seen

    def _of(self, session: str) -> Subject:
        query = "select workspace, agent, user, api_key, model from sessions where session = ?"
        return Subject(*(self._db.execute(query, [session]).fetchone() or ()))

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
        add(f"insert into decisions values ({', '.join('?' * 22)})", rows)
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


def _row(seen: IndexedEvent) -> tuple[object, ...]:
    event, record, fields, decision, who, clock = seen
    hits = [{"rule": h.rule, "mode": h.mode, "verdict": h.verdict, "waived": h.waived} for h in decision.hits]
    action, reason = summary(fields, 400, decision.proven), decision.reason and masked(decision.reason)
    tool = fields.get("tool") if decision.seq else None
    names = filter(None, (decision.session, decision.event, who.workspace, who.agent, who.user))
    words = (masked(" ".join(names)), action, reason)
    return (
        *(event.partition, event.offset, record.offset, clock, decision.session or "", decision.event, decision.seq),
        *(decision.time or stamp(clock), fields.get("type") if decision.seq else None),
        *(who.workspace, who.agent, who.user, tool if type(tool) is str else None, action, decision.verdict, reason),
        *(_encode(hits).decode(), decision.shadow_verdict),
        *(_encode(decision.overrides.applied if decision.overrides else ()).decode(), decision.resolves),
        folded(" ".join(filter(None, words))),
    )


def folded(text: str) -> str:
    return text.lower() if text.isascii() else normalize("NFKC", text).casefold()
