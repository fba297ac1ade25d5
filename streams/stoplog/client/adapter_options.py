"""The arguments that every Python adapter takes."""

from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

import msgspec

from stoplog.client.reporter import APPROVAL_TIMEOUT, Reporter
from stoplog.records.decisions import Decision

if TYPE_CHECKING:
    from stoplog import Client, Guard

Decider: TypeAlias = "Guard | Client"

_USAGES_IN_FLIGHT = 64


class Options(TypedDict, total=False):
    """All but the last two are set on every event. With `wait`, no ask goes to the runtime's own approval flow."""

    session: str
    user: str
    agent: str
    workspace: str
    api_key: str
    project: str
    guardrails: list[str]
    labels: dict[str, str]
    wait: bool
    approval_timeout: float


class MappingClient:
    """A `Guard` or a `Client` as the reporter's engine."""

    def __init__(self, decider: Decider) -> None:
        if type(decider).__name__ == "AsyncClient" or not hasattr(decider, "check"):
            raise TypeError("An adapter takes a `Guard` or a `Client`, in async code too.")
        self._decider = decider

    def check(self, event: dict[str, Any]) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self._decider.check(event)))

    def count(self, usages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Side by side, so that a worker commits many at a time. After a failure, no more are sent."""
        with ThreadPoolExecutor(_USAGES_IN_FLIGHT) as pool:
            decisions = list(takewhile(lambda each: "policy" in each, pool.map(self.check, usages)))
            pool.shutdown(cancel_futures=True)
        return decisions

    def wait(self, decision: dict[str, Any], timeout: float) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self._decider.wait(msgspec.convert(decision, Decision), timeout)))


def reporter_for(decider: Decider, options: Options) -> Reporter:
    if strangers := options.keys() - Options.__optional_keys__:  # a misspelt `user` would escape its budget
        raise TypeError(f"Unknown option `{min(strangers)}`; there are {', '.join(Options.__annotations__)}.")
    identity = {name: value for name, value in options.items() if name not in ("wait", "approval_timeout")}
    timeout = options.get("approval_timeout", APPROVAL_TIMEOUT)
    return Reporter(MappingClient(decider), identity, options.get("wait", False), timeout)
