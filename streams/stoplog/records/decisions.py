"""What stoplog answers."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

VERSION = 1

Verdict = Literal["allow", "ask", "deny"]
Mode = Literal["enforce", "shadow"]

STRICTNESS: dict[Verdict, int] = {"allow": 0, "ask": 1, "deny": 2}


class Hit(Struct, frozen=True, gc=False):
    """A rule that objected to the event or rewrote it."""

    rule: str
    kind: str
    mode: Mode
    verdict: Verdict
    reason: str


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
    resolves: str | None = None
    joins: str | None = None
    releases: str | None = None
    recheck: bool = False  # the ask that it joins is another call's; once that is granted, this one is checked again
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
