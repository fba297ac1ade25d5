"""State is rows: their keys, their shapes and their stored form.

A key is a type byte and then length-prefixed parts, so no session id can name another row. A stored value is a
version byte and then the row as a JSON array. A new field goes last and has a default; any other change needs a
new version, and a reader for the old one.
"""

from functools import lru_cache
from typing import Any, Protocol

import msgspec
from msgspec import Raw, Struct, field

from stoplog.records.money import Spend
from stoplog.rules.context import Subject

_FORMAT = b"\x02"  # format 1 had only fewer fields

HEAD, REMEMBERED, ENTRY, ASKS, HELD, SHARE, POSITION = b"h", b"r", b"n", b"a", b"c", b"s", b"p"
ADOPTION, PARKED = b"o", b"w"


class Retired(Struct, array_like=True):
    """Where the rows of an expired chain are, until they have all been deleted."""

    chain: int
    generation: int  # the newest of its remembered decisions
    ids: list[str]  # the end of that generation, and of the two before it
    last_entry: str
    has_asks: bool


class SessionRow(Struct, array_like=True):
    """One for each session, written at each of its events. Every other row of the session can be found from it."""

    clock: int = 0
    seq: int = 0
    digest: str = ""
    deadline: int = 0  # by the decision clock
    sweep_at: int = 0  # by append time; 0 where there is none
    subject: Subject = Subject()
    attached: tuple[str, ...] = ()
    turn: int = 0
    tool_calls: int = 0
    last_tool: str | None = None
    spend: Spend = Spend()
    policy: str = ""  # the end of the digest of the policy that `values` was last trimmed to
    values: dict[str, Any] = field(default_factory=dict)
    state_epochs: dict[str, int] = field(
        default_factory=dict
    )  # sets a rule's entries apart from those of a dropped namesake
    held: int = 0
    last_id: str = ""
    older_ids: tuple[str, str] = ("", "")  # where the chains of the two generations before this one end
    last_entry: str = ""
    last_subagent: str | None = None
    chain: int = 0  # above 0, it is in the keys of the other rows, and sets them apart from retired ones
    retired: tuple[Retired, ...] = ()
    project_path: str = ""  # of the project whose own policy it is under


class Remembered(Struct, array_like=True, gc=False):
    """A decision, kept to answer a resend. `previous` chains the rows of one generation."""

    seq: int
    content: str
    previous: str
    decision: Raw


class StateEntry(Struct, array_like=True, gc=False):
    """Whatever would make the head grow. `previous` chains all entries of a session."""

    previous: str
    value: Any


class Ask(Struct, array_like=True, frozen=True):
    """An open ask, without the call that it holds."""

    id: str
    call: str  # the fingerprint of what was asked
    asked: int
    sweep_at: int
    newest: str  # the caller that a grant releases
    callers: list[str]  # fingerprints of the ids that joined
    shown: list[str]
    signed: bool
    digests: list[str]  # the decisions that showed all of `shown`: a signature must cover one
    reply_to: list[str] = field(default_factory=list)  # where its callers listen
    shared: list[str] = field(default_factory=list)  # of `shown`, where those alone hold the call
    behind: str = ""  # the id of an ask with the same `shared`, which approvers see in place of this one
    rules: list[str] = field(default_factory=list)  # the keys of the enforced rules that have asked
    granted_by: list[str] = field(default_factory=list)
    things: list[str] = field(default_factory=list)  # what a remembered grant would cover


class Asks(Struct, array_like=True):
    open: list[Ask]


class HeldCall(Struct, array_like=True):
    event: Raw
    subject: Subject
    peaks: list[tuple[str, tuple[str, tuple[str, ...], int], dict[str, int]]]  # rule, account, what its ask raises
    changed: dict[str, Any] | None = None  # the arguments that an approver has put in place of the event's


class Share(Struct, array_like=True):
    """One partition's part of an account."""

    sweep_at: int = 0
    sums: dict[str, int] = field(default_factory=dict)
    peaks: dict[str, int] = field(default_factory=dict)
    holds: dict[str, tuple[int, int]] = field(default_factory=dict)  # amount and deadline
    quarters: dict[str, list[int]] = field(default_factory=dict)  # of a day's spend: each sum by quarter of an hour


class PartitionProgress(Struct, array_like=True):
    """How far a partition has been decided."""

    offset: int = 0  # of the next event
    policy: int = -1  # the offset of the adopted policy
    watermark: int = 0  # the highest append time so far
    erased: int = 0  # the offset after the last order to erase that deleted rows here
    parked: int = 0  # how many events before `offset` are not decided yet


class Parked(Struct, array_like=True):
    """An event that waits. Its bytes stay in the events topic, and a new owner reads them again."""

    offset: int
    watermark: int  # as it was when the event was read


class Adoption(Struct, array_like=True):
    """How far a partition has read the overrides. It lies among the budgets, where a command can watch for it."""

    read: int = 0


class Rows(Protocol):
    """Whoever alters a row that they got must put it."""

    def get(self, key: bytes, /) -> Any: ...

    def __setitem__(self, key: bytes, row: Any, /) -> None: ...

    def __delitem__(self, key: bytes, /) -> None: ...


def part(text: str) -> bytes:
    data = text.encode()
    return len(data).to_bytes(2) + data


recurring_part = lru_cache(maxsize=4_096)(part)

_SHAPES = {
    HEAD: SessionRow,
    REMEMBERED: Remembered,
    ENTRY: StateEntry,
    ASKS: Asks,
    HELD: HeldCall,
    SHARE: Share,
    POSITION: PartitionProgress,
    ADOPTION: Adoption,
    PARKED: Parked,
}
_DECODERS = {letter[0]: msgspec.json.Decoder(shape).decode for letter, shape in _SHAPES.items()}
_encode = msgspec.json.Encoder().encode


class UnreadableRow(Exception):
    """A fault of this machine's storage or release. It must never become a verdict, which no replay would repeat."""


def encode_row(row: Struct) -> bytes:
    return _FORMAT + _encode(row)


def decode_row(key: bytes, value: bytes) -> Any:
    if value[:1] not in (b"\x01", _FORMAT):
        raise UnreadableRow(f"the stored state has format {value[0]}, which a newer release of stoplog wrote")
    return _DECODERS[key[0]](value[1:])
