"""What an audit finds."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec import Struct

from stoplog.history.audit.activity import Activity
from stoplog.history.audit.heads import ChainTip, TopicTip

Status = Literal[
    "changed",
    "missing",
    "extra",
    "reordered",
    "rewritten",
    "shortened",
    "other_engine",
    "incomplete",
    "corrected",
    "not_halted",
    "erased",
    "unconfirmed",
]

HARMLESS = ("incomplete", "corrected", "erased")
OUTCOMES = ("verified", "corrected", "unverified", "other_engine", "incomplete", "pending", "erased")


class AuditProblem(Struct, omit_defaults=True, tag="problem"):
    """The first bad event of a session. `offset` is the event's."""

    status: Status
    message: str
    session: str | None = None
    event: str | None = None
    partition: int | None = None
    offset: int | None = None
    hash: str | None = None  # in place of an erased session's id


class OldDecision(NamedTuple):
    """A session's last decision by an older revision."""

    revision: int  # the highest of those in the session
    partition: int
    offset: int


class Completeness(NamedTuple):
    """What checkpoints have proven: that none of these sessions is missing or altered, up to the last one."""

    sessions: str
    checkpoint: int
    time: str
    is_stamped: bool  # a timestamp service has confirmed the time of each
    is_latest: bool  # the auditor's own copy of one is among them


@dataclass
class AuditResult:
    """`counts` has every event once: under one of `OUTCOMES`."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: list[AuditProblem] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)
    heads: list[ChainTip] = field(default_factory=list)  # of the chains that hold
    topic_heads: list[TopicTip] = field(default_factory=list)
    sessions: int = 0
    whole_sessions: int = 0
    revisions: dict[int, set[int]] = field(default_factory=dict)  # by partition
    activity: Activity = field(default_factory=Activity)
    unheld_orders: list[str] = field(default_factory=list)  # the ids of erasures that came after the kept heads
    old_sessions: dict[str, OldDecision] = field(default_factory=dict)
    confirmed_sessions: int = 0  # of those, by their own release
    completeness: Completeness | None = None

    def note_old(self, session: str, decision: OldDecision) -> None:
        earlier = self.old_sessions.get(session, decision)
        self.old_sessions[session] = decision._replace(revision=max(decision.revision, earlier.revision))

    @property
    def is_sound(self) -> bool:
        return not self.damage and all(problem.status in HARMLESS for problem in self.problems)

    @property
    def first_fault(self) -> str:
        return [*self.damage, *(each.message for each in self.problems if each.status not in HARMLESS), ""][0]

    def add(self, other: "AuditResult") -> None:
        """Those of one more partition."""
        self.counts += other.counts
        self.problems += other.problems
        self.damage += other.damage
        self.heads += other.heads
        self.revisions |= other.revisions
        self.old_sessions |= other.old_sessions
        self.sessions += other.sessions
        self.whole_sessions += other.whole_sessions
        self.activity.add(other.activity)
