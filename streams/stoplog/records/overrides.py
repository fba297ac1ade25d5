"""An operator's orders, as the overrides topic keeps them."""

from collections.abc import Callable
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta, Struct

from stoplog.records import limits
from stoplog.records.calendars import Window, zone_names
from stoplog.records.clock import DURATION
from stoplog.records.events import Id, Note

VERSION = 1

Lasts = Annotated[str, Meta(pattern=DURATION)]


class Scope(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Whom an override is for: those who match every field that is given. With none, everyone."""

    session: Id | None = None
    user: Id | None = None
    agent: Id | None = None
    workspace: Id | None = None
    api_key: Id | None = None
    principal: Id | None = None  # the user, or else the API key, or else the agent: whom a personal budget counts

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name in self.__struct_fields__ if (value := getattr(self, name)) is not None}

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self.given.items()) or "everyone"

    def with_names(self, changed: Callable[[str], str]) -> "Scope":
        return Scope(**{field: changed(name) for field, name in self.given.items()})


class Order(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    type: ClassVar[str]

    v: Literal[1]
    by: Id | None
    reason: Note
    proven: bool = False  # a gateway knew who `by` is
    request: Id | None = None  # a later override with the same is a retry, and has no effect


class Override(Order, frozen=True, kw_only=True):
    scope: Scope
    lasts: Lasts | None = None  # from the record's append time


class Halt(Override, frozen=True, kw_only=True, tag="halt"):
    type = "halt"
    tool: Id | None = None
    any_case: bool = False  # of the tool's name. Stored halts without it keep their meaning

    def stops(self, tool: str | None) -> bool:
        if self.any_case and self.tool and tool:
            return self.tool.casefold() == tool.casefold()
        return self.tool in (None, tool)


class Exemption(Override, frozen=True, kw_only=True, tag="exempt"):
    type = "exempt"
    rule: Id


class TopUp(Override, frozen=True, kw_only=True, tag="top-up"):
    type = "top-up"
    rule: Id
    amount: Annotated[float, Meta(gt=0, le=limits.DOLLARS)]  # in the budget's own unit
    window: Window | None = None  # it ends with the one that holds its append time
    timezone: str = "UTC"

    def __post_init__(self) -> None:
        if self.timezone != "UTC" and self.timezone not in zone_names():
            raise ValueError("unknown time zone")


class StandingGrant(Override, frozen=True, kw_only=True, tag="allow"):
    """It waives, in every session of one project, the asks that a remembered grant would."""

    type = "allow"
    project_path: str | None = None
    things: tuple[str, ...]  # their fingerprints
    covers: tuple[str, ...]  # in words


class Lift(Order, frozen=True, kw_only=True, tag="lift"):
    type = "lift"
    id: Id


class ErasedSession(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    """All that is left of a session's records up to the event at offset `last`."""

    hash: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]  # the SHA-256 of its id
    partition: Annotated[int, Meta(ge=0)]
    last: Annotated[int, Meta(ge=0)]
    events: Annotated[int, Meta(ge=0)]
    digest: Annotated[str, Meta(pattern="^([0-9a-f]{64})?$")]


ErasedSessions = Annotated[tuple[ErasedSession, ...], Meta(max_length=limits.SESSIONS_PER_ERASURE)]


class Erasure(Order, frozen=True, kw_only=True, tag="erase"):
    type = "erase"
    sessions: ErasedSessions
    # It is for events that were decided while an earlier order was on its way. That one has deleted the state.
    keeps_state: bool = False
    person: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")] | None = None  # the SHA-256 of a user whose totals go too


class Restoration(Struct, frozen=True, tag="restore"):
    """The first record that is a restored log's own. It orders nothing, and every later decision's digest covers it."""

    v: Literal[1]
    log: str  # the id of the archive's events topic
    partitions: int  # of that log, to which the partitions and offsets in all earlier records refer
    files: str  # a digest of the checksums of the archive's files
    heads: str  # a digest of each session's last digest


AnyOrder = Halt | Exemption | TopUp | StandingGrant | Lift | Erasure


class _OrderType(Struct):
    type: str


_decode = msgspec.json.Decoder(AnyOrder).decode


def is_restoration(value: bytes | None) -> bool:
    try:
        return bool(msgspec.json.decode(value or b"", type=_OrderType).type == "restore")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return False


def order_in(value: bytes | None) -> AnyOrder | None:
    """None for a record that every reader passes over."""
    try:
        order: AnyOrder = _decode(value or b"")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None
    return order
