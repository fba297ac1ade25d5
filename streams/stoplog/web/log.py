"""What the gateway needs of the log behind it, which is Kafka or the local engine."""

from typing import Protocol

from stoplog.callers.outgoing import Checkable
from stoplog.policy.applied import Applied, Changes
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision
from stoplog.records.log import Record


class Follower(Protocol):
    partitions: int

    @property
    def is_behind(self) -> bool:
        """Whether some of what was there at the start has not been taken."""

    def take(self) -> list[tuple[Record, Record]]:
        """Events with their decisions. With nothing to give, it first waits a moment."""

    def policies(self) -> list[Applied]:
        """Every policy so far, oldest first."""

    def close(self) -> None: ...


class Log(Protocol):
    """The methods that are not `async` may block, and may raise `KafkaError`."""

    async def check(self, event: Checkable) -> Decision: ...

    async def wait(self, decision: Decision, timeout: float) -> Decision: ...

    def obstacle(self) -> object:
        """Why no verdict can be had just now, if there is a cause. It never blocks."""

    def policies(self) -> list[Applied]: ...

    def apply(self, policy: Policy, by: str | None) -> tuple[int, Changes | None]: ...

    def recent_decisions(self, session: str) -> list[Decision]:
        """At least those within which an ask can still be open."""

    def follow(self, since: int) -> Follower: ...
