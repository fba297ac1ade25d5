"""The held calls and their latest answers. The index keeps what it takes to know them again after a restart."""

from collections import OrderedDict
from typing import Any, NamedTuple

import msgspec

from stoplog.client.open_asks import AskKey, OpenAsk, OpenAsks, ask_of
from stoplog.gateway.index.adding import IndexedEvent
from stoplog.gateway.index.database import Database
from stoplog.history.views.held import answer_described
from stoplog.records.decisions import Decision, decode_decision
from stoplog.records.intake import fields_of
from stoplog.records.log import Record
from stoplog.rules.context import Subject

_ANSWERS_KEPT = 2_000


class EndedAsk(NamedTuple):
    subject: Subject  # of the call
    described: dict[str, Any]


class AskIndex:
    """Its caller holds the database's lock, and commits."""

    def __init__(self, database: Database) -> None:
        self._db = database.db
        self.load()

    def load(self) -> None:
        self.open, self.answers = OpenAsks(), OrderedDict[AskKey, EndedAsk]()
        for time, event, decision, subject in self._db.execute("select time, event, decision, subject from asks"):
            self._observe(time, event, decode_decision(decision), msgspec.json.decode(subject, type=Subject))

    def take(self, seen: IndexedEvent) -> OpenAsk | EndedAsk | None:
        """The ask that this shows or ends."""
        decision = seen.decision
        is_followed = self.open.follows(decision.session)
        if decision.verdict == "ask" or (is_followed and (decision.resolves or decision.seq == 1)):
            row = (
                seen.event.time,
                decision.session,
                seen.event.value,
                seen.record.value,
                msgspec.json.encode(seen.subject),
                seen.event.partition,
                seen.event.offset,
            )
            self._db.execute("insert into asks values (null, ?, ?, ?, ?, ?, ?, ?)", row)
        elif not is_followed:
            return None
        return self._observe(seen.event.time, seen.event.value, decision, seen.subject)

    def _observe(
        self, time: int, event: bytes | None, decision: Decision, subject: Subject
    ) -> OpenAsk | EndedAsk | None:
        key, answered = ask_of(decision), None
        if decision.resolves and decision.verdict != "ask" and (ended := self.open.get(key)):
            answered = self.answers[key] = EndedAsk(ended.subject, answer_described(fields_of(event), decision))
            if len(self.answers) > _ANSWERS_KEPT:
                self.answers.popitem(last=False)
        if opened := self.open.observe(decision, Record(0, 0, time, None, [], None)):
            opened.event, opened.subject = event, subject
        shown = self.open.get(key) if decision.verdict == "ask" and not decision.recheck else None
        return shown if shown and shown.event else answered

    def prune(self, oldest: int) -> None:
        self._db.execute("delete from asks where time < ?", [oldest])
