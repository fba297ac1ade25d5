"""The overrides, as far as their topic has been read, and those of them that bear on one event."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from stoplog.policy.rule import Rule
from stoplog.records.calendars import calendar_window
from stoplog.records.clock import DAY, duration
from stoplog.records.decisions import Error, OverridesRead
from stoplog.records.events import PRE_PHASES, Event
from stoplog.records.limits import OVERRIDES_STALE_SECONDS, REQUESTS_REMEMBERED
from stoplog.records.log import Record
from stoplog.records.overrides import Exemption, Halt, Lift, Order, Override, Scope, StandingGrant, TopUp, order_in
from stoplog.rules.context import Subject
from stoplog.rules.reason import Masks, Reason, unquoted

STALE = Error(
    "overrides_stale",
    f"This worker has not read the overrides for {OVERRIDES_STALE_SECONDS} s, so it could be missing a halt.",
)


class Adopted(NamedTuple):
    """An override, with what its record's place in the topic gives it."""

    id: str
    time: int
    ends: int | None
    override: Override
    masked_scope: Scope | None = None  # of one from before masking, which names a token

    def is_for(self, session: str, who: Subject) -> bool:
        return is_in(self.override.scope, session, who) or bool(
            self.masked_scope and is_in(self.masked_scope, session, who)
        )

    def holds_at(self, received: int) -> bool:
        return self.ends is None or received < self.ends


def id_of(order: Order, offset: int) -> str:
    return f"{order.type}-{offset + 1}"


def adopted(override: Override, record: Record) -> Adopted:
    ends = None if override.lasts is None else record.time + duration(override.lasts)
    if isinstance(override, TopUp) and override.window:
        ends = calendar_window(override.window, record.time, override.timezone).end
    from stoplog.detectors.masking import with_tokens_masked

    scope = override.scope.with_names(with_tokens_masked)
    return Adopted(
        id_of(override, record.offset), record.time, ends, override, None if scope == override.scope else scope
    )


def chained(previous: str, record: Record) -> str:
    """Of a topic up to this record, from that of the records before it."""
    start = b"%s %d %d " % (previous.encode(), record.offset, record.time)
    return sha256(start + (record.value or b"")).hexdigest()[:32]


def is_in(scope: Scope, session: str, who: Subject) -> bool:
    return (
        scope.session in (None, session)
        and scope.user in (None, who.user)
        and scope.agent in (None, who.agent)
        and scope.workspace in (None, who.workspace)
        and scope.api_key in (None, who.api_key)
        and scope.principal in (None, who.principal)
    )


class Overrides(Struct, frozen=True, dict=True):
    read: int = 0  # the offset of the next record
    digest: str = ""
    standing: tuple[Adopted, ...] = ()  # not lifted, though some may have ended
    is_stale: bool = False
    requests: tuple[str, ...] = ()  # of the latest overrides

    def after(self, records: Iterable[Record]) -> "Overrides":
        read, digest, standing, requests = self.read, self.digest, self.standing, self.requests
        for record in records:
            order = order_in(record.value)
            # An event that waited in a backlog for longer than a day could only lose an exemption or a top-up.
            standing = tuple(
                each for each in standing if each.holds_at(record.time - DAY) or isinstance(each.override, Halt)
            )
            if isinstance(order, Lift):
                standing = tuple(each for each in standing if each.id != order.id)
            elif isinstance(order, Override) and order.request not in requests:
                standing += (adopted(order, record),)
                requests = (*requests[1 - REQUESTS_REMEMBERED :], order.request) if order.request else requests
            read, digest = record.offset + 1, chained(digest, record)
        return replace(self, read=read, digest=digest, standing=standing, requests=requests)

    def in_force(self, session: str, who: Subject, received: int) -> "OverridesInForce | None":
        by_name, names = self._by_name, (None, session, who.user, who.agent, who.workspace, who.api_key)
        if by_name.keys().isdisjoint(names):
            return None
        near = (self.standing[place] for place in sorted({at for name in names for at in by_name.get(name, ())}))
        return OverridesInForce(each for each in near if each.is_for(session, who) and each.holds_at(received)) or None

    @cached_property
    def _by_name(self) -> dict[str | None, list[int]]:
        """Their places in `standing`, by the narrowest name in each scope. None is for everyone."""
        found: dict[str | None, list[int]] = {}
        for place, each in enumerate(self.standing):
            for scope in (each.override.scope, each.masked_scope or each.override.scope):
                names = scope.session, scope.user, scope.api_key, scope.principal, scope.agent, scope.workspace
                found.setdefault(next(filter(None, names), None), []).append(place)
        return found

    def as_recorded(self, applied: Iterable[str]) -> OverridesRead | None:
        return OverridesRead(self.read, self.digest, tuple(dict.fromkeys(applied))) if self.read else None


NO_OVERRIDES = Overrides()


class OverridesInForce(list[Adopted]):
    """The overrides in force for one subject."""

    def halt(self, phase: str, tool: str | None) -> Adopted | None:
        """An approval stands for the session as a whole here. Ask about its held call too."""
        if phase not in (*PRE_PHASES, "approval"):
            return None
        return next((each for each in self if type(each.override) is Halt and each.override.stops(tool)), None)

    def exemption(self, rule: Rule) -> str | None:
        """The policy may have changed since the exemption was made, so the rule is asked again."""
        ids = (each.id for each in self if type(each.override) is Exemption and each.override.rule == rule.name)
        return None if rule.why_not_exempt else next(ids, None)

    def grants(self, call: Event, things: list[str]) -> tuple[str, ...]:
        """The ids of the standing grants that together cover all of these things in the call's project, if some do."""
        by_thing = {
            thing: each.id
            for each in self
            if type(grant := each.override) is StandingGrant and grant.project_path == call.project_path
            for thing in grant.things
        }
        return tuple(by_thing[thing] for thing in things) if by_thing.keys() >= set(things) else ()

    def top_ups(self, rule: Rule, clock: int) -> dict[str, float]:
        """Their amounts by id. An event whose own time lies in another window does not get them."""
        return {
            each.id: top_up.amount
            for each in self
            if type(top_up := each.override) is TopUp
            and top_up.rule == rule.name
            and rule.is_overridable
            and (top_up.window is None or calendar_window(top_up.window, clock, top_up.timezone).end == each.ends)
        }


def halted(halt: Adopted, masks: Masks) -> Error:
    reason = Reason("An operator has halted this ({}): {}", halt.id, unquoted(halt.override.reason, 1_000))
    return Error("halted", reason.worded(masks))
