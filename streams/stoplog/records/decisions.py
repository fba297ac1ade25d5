"""What stoplog answers."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

VERSION = 1

Verdict = Literal["allow", "ask", "deny"]
Mode = Literal["enforce", "shadow"]

STRICTNESS: dict[Verdict, int] = {"allow": 0, "ask": 1, "deny": 2}


class Hit(Struct, frozen=True, omit_defaults=True, gc=False):
    """A rule that objected to the event or rewrote it."""

    rule: str
    kind: str
    mode: Mode
    verdict: Verdict
    reason: str
    waived: Literal["exemption", "grant", "saved"] | None = None  # a grant that was remembered

    @property
    def counts(self) -> bool:
        return self.mode == "enforce" and self.waived is None


class Requirement(Struct, frozen=True, omit_defaults=True):
    """Whose grants one rule wants. With no `people`, anyone's whose name is proven."""

    rule: str
    quorum: int
    people: tuple[str, ...] = ()
    not_requester: bool = False


class OverridesRead(Struct, frozen=True, omit_defaults=True, gc=False):
    """How many records of the overrides topic had been read, their digest, and the ids that changed the decision."""

    read: int
    digest: str
    applied: tuple[str, ...] = ()


class Cost(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a usage event added to its session's spend. Money is in billionths of a dollar."""

    nano_usd: int
    tokens: int
    estimate: int = 0  # what `on_unpriced: estimate` counts for the part that has no price
    unpriced: bool = False


class Error(Struct, frozen=True, omit_defaults=True, gc=False):
    """Why an event, or one rule, could not be judged. Programs may rely on `code`."""

    code: str
    message: str
    rule: str | None = None  # the one that failed


class Decision(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The one answer to one event."""

    v: int
    revision: int | None = None  # of the engine that decided; revision 1 did not name itself
    event: str | None = None
    session: str | None = None
    seq: int | None = None
    time: str | None = None
    verdict: Verdict
    reason: str | None = None
    hits: tuple[Hit, ...] = ()
    shadow_verdict: Verdict | None = None
    obligations: dict[str, Any] | None = None
    signed: bool = False  # only a signed approval answers this ask
    needs_approver: bool = False  # the caller's token cannot grant this ask. A gateway adds it, and no log holds it
    resolves: str | None = None
    joins: str | None = None
    releases: str | None = None
    recheck: bool = False  # the ask that it joins is another call's; once that is granted, this one is checked again
    frees: tuple[str, ...] = ()  # the other open asks that this remembered grant covers. Each is checked again
    changed: bool = False  # an approver has changed the call's arguments, which are among the obligations
    needs: tuple[Requirement, ...] = ()  # of an ask
    granted_by: tuple[str, ...] = ()  # those who count towards `needs` so far
    covers: tuple[str, ...] = ()  # what a grant of this ask would waive, if it were remembered
    proven: str | None = None  # the author of this answer, if a signature shows who it is
    cost: Cost | None = None  # of a usage event
    overrides: OverridesRead | None = None
    error: Error | None = None
    policy: str | None = None
    facts: dict[str, Any] | None = None
    digest: str | None = None


encode_decision = msgspec.json.Encoder().encode
decode_decision = msgspec.json.Decoder(Decision).decode


def unjudged(
    error: Error, event: str | None, session: str | None, policy: str | None = None, verdict: Verdict = "deny"
) -> Decision:
    """The decision for an event that no rule saw. It is no link of any chain."""
    return Decision(
        v=VERSION, event=event, session=session, verdict=verdict, reason=error.message, error=error, policy=policy
    )


class Outline(Struct, gc=False):
    """Enough of a decision to tell whether the rest is worth decoding."""

    verdict: str = ""
    session: str | None = None
    resolves: str | None = None

    @property
    def concerns_an_ask(self) -> bool:
        return self.verdict == "ask" or self.resolves is not None


decode_outline = msgspec.json.Decoder(Outline).decode
