"""What the gateway needs of the log behind it, which is Kafka or the local engine."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from stoplog.client.masking import Masking
from stoplog.client.outgoing import Checkable
from stoplog.gateway.trials import PastedTrials, TriedCandidate
from stoplog.history.log.source import LiveSource
from stoplog.policy.applied import Applied, Changes, Origin
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision
from stoplog.records.log import LogPosition, Record


class Follower(Protocol):
    @property
    def is_behind(self) -> bool:
        """Whether some of what was there at the start, or at the last `look_ahead`, has not been taken."""

    def look_ahead(self) -> None: ...

    def take(self) -> list[tuple[Record, Record]]:
        """Events with their decisions. With nothing to give, it first waits a moment."""

    def policies(self) -> list[Applied]:
        """Every policy so far, oldest first."""

    def overrides(self) -> list[Record]:
        """Those that are new, and perhaps older ones too."""

    def close(self) -> None: ...


class Log(Protocol):
    """The methods that are not `async` may block, and may raise `KafkaError`."""

    masking: Masking
    pasted: PastedTrials

    def __hash__(self) -> int: ...

    async def check(self, event: Checkable) -> Decision: ...

    async def check_all(self, events: Sequence[Checkable]) -> list[Decision]: ...

    async def wait(self, decision: Decision, timeout: float) -> Decision: ...

    def obstacle(self) -> object:
        """Why no verdict can be had just now, if there is a cause. It never blocks."""

    def refusal(self) -> str | None:
        """Why the policy file, as it was last saved, is not in force."""

    def policies(self) -> list[Applied]: ...

    def apply(self, policy: Policy, origin: Origin) -> tuple[int, Changes | None]: ...

    def shadows(self) -> dict[str, TriedCandidate]:
        """By id."""

    def overrides(self) -> list[Record]: ...

    def order(self, value: bytes) -> tuple[int, list[int]]:
        """Adds a record to the overrides. Returns its offset, and the partitions that have not adopted it in time."""

    def create_replies(self, name: str) -> str: ...

    def forwarders(self) -> dict[str, dict[int, LogPosition]]:
        """How far each has sent each partition."""

    def note_forwarded(self, name: str, positions: dict[int, LogPosition]) -> None: ...

    def heads(self) -> Iterable[tuple[bytes, bytes | None]]:
        """Sessions' head rows, at least of those whose events may have been deleted. The last of a key counts."""

    def trim(self, cuts: dict[int, LogPosition]) -> None:
        """Deletes what lies before them."""

    def source(self) -> LiveSource: ...

    def follow(self, since: int, positions: dict[int, LogPosition]) -> Follower:
        """From the positions, and from that time in the partitions that have none."""
