"""`check` and `wait`, over any transport: in process, through Kafka or through a gateway."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Literal, Protocol, TypeVar

from msgspec.structs import replace

from stoplog.client.gateway import Deadline, polls
from stoplog.client.open_asks import ask_of
from stoplog.client.outgoing import Checkable, serialise
from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import Decision, Error, unjudged

T = TypeVar("T")
OnTimeout = Literal["deny", "allow"]

_LEAVE_IT_TO_ANOTHER_ANSWER = ("unknown_ask", "unproven_answer", "unsigned_answer")


class Transport(Protocol):
    def decide(self, raw: bytes) -> Decision:
        """With no verdict it gives a denial, whose error is `timeout` only for an outage."""

    def answer(self, asked: Decision, timeout: float) -> Decision | None:
        """The decision that ends or frees the ask, or None if it is still open after that many seconds."""


class AsyncTransport(Protocol):
    def decide(self, raw: bytes) -> Decision: ...

    async def decide_async(self, raw: bytes) -> Decision: ...

    async def answer_async(self, asked: Decision, timeout: float) -> Decision | None: ...


class Checker:
    """With the transport's `timeout`, an event that would be denied for lack of a verdict carries a deadline."""

    def __init__(self, transport: Transport, on_timeout: OnTimeout = "deny", timeout: float = 0) -> None:
        self._transport, self._on_timeout = transport, on_timeout
        self._gives_up_after = timeout if on_timeout == "deny" else 0

    def check(self, event: Checkable) -> Decision:
        """The decision for a typed event or a mapping. It does not raise: an invalid event is denied."""
        for raw in _attempts(event, self._gives_up_after, decisions := list[Decision]()):
            decisions.append(self._transport.decide(raw))
        return _in_outage(decisions[-1], self._on_timeout)

    def wait(self, decision: Decision, timeout: float) -> Decision:
        """The final decision for an ask, or a denial if nobody answers it within that many seconds."""
        if decision.verdict != "ask":
            return decision
        for seconds in polls(timeout):
            while final := self._transport.answer(decision, seconds):
                if outcome := _outcome(decision, final, self._transport.decide):
                    return outcome
                decision = replace(decision, seq=final.seq)
        return _unanswered(decision, timeout)


class AsyncChecker:
    """`Checker` for asyncio."""

    def __init__(self, transport: AsyncTransport, on_timeout: OnTimeout = "deny", timeout: float = 0) -> None:
        self._transport, self._on_timeout = transport, on_timeout
        self._gives_up_after = timeout if on_timeout == "deny" else 0

    async def check(self, event: Checkable) -> Decision:
        for raw in _attempts(event, self._gives_up_after, decisions := list[Decision]()):
            decisions.append(await self._transport.decide_async(raw))
        return _in_outage(decisions[-1], self._on_timeout)

    async def wait(self, decision: Decision, timeout: float) -> Decision:
        if decision.verdict != "ask":
            return decision
        for seconds in polls(timeout):
            while final := await self._transport.answer_async(decision, seconds):
                if outcome := await asyncio.to_thread(_outcome, decision, final, self._transport.decide):
                    return outcome
                decision = replace(decision, seq=final.seq)
        return _unanswered(decision, timeout)


def _attempts(event: Checkable, timeout: float, decisions: list[Decision]) -> Iterator[bytes]:
    """What to send, given the decisions so far. For an event that cannot be sent, it adds the denial itself."""
    deadline = Deadline(timeout) if timeout else None
    raw = serialise(event, deadline.stamp if deadline else None)
    if isinstance(raw, Decision):
        decisions.append(raw)
        return
    yield raw
    if deadline and (error := decisions[-1].error) and deadline.is_misread(error.code):
        yield from _attempts(event, 0, decisions)


def _in_outage(decision: Decision, on_timeout: OnTimeout) -> Decision:
    is_outage = decision.seq is None and decision.error is not None and decision.error.code == "timeout"
    return replace(decision, verdict=on_timeout) if is_outage else decision


def _unanswered(asked: Decision, timeout: float) -> Decision:
    return unjudged(Error("timeout", f"Nobody answered the ask within {timeout:g} s."), asked.event, asked.session)


def recheck_of(ask: str, grant: Decision) -> dict[str, object]:
    """For an ask that the grant frees. Whoever sends it sends the same event, so it is decided once."""
    name = f"recheck:{fingerprint((ask, grant.digest))}"
    return {"id": name, "type": "approval", "session": grant.session, "ask": ask, "approved": True, "recheck": True}


def _outcome(asked: Decision, final: Decision, decide: Callable[[bytes], Decision]) -> Decision | None:
    """One grant releases one call, and a repeat of that call is denied. None says that the wait goes on.

    A call that waited behind the granted one, or that a remembered grant covers, is checked again.
    """
    if (ask := ask_of(asked)[1]) in final.frees:
        raw = serialise(recheck_of(ask, final))
        final = raw if isinstance(raw, Decision) else decide(raw)
        if final.verdict == "ask" or (final.error and final.error.code in _LEAVE_IT_TO_ANOTHER_ANSWER):
            return None
    if final.verdict != "allow" or asked.resolves or (final.releases or final.resolves) == asked.event:
        return final
    why = "The approval released a newer repeat of this call, so this one must not run."
    if asked.recheck:
        recheck = {"type": "approval", "session": asked.session, "ask": asked.event, "approved": True, "recheck": True}
        raw = serialise(recheck | {"id": f"recheck:{fingerprint(asked.event)}"})
        checked = raw if isinstance(raw, Decision) else decide(raw)
        if checked.verdict != "ask":
            return checked
        why = f"While the call waited, it came to need an approval of its own. Send it again. {checked.reason}"
    return unjudged(Error("superseded", why), asked.event, asked.session)


def result_within(future: "Future[T]", seconds: float) -> T | None:
    try:
        return future.result(seconds)
    except TimeoutError:
        return None


async def awaited_within(future: "Future[T]", seconds: float) -> T | None:
    """Unlike `asyncio.wrap_future`, it never cancels the future, which others may be waiting for."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def notify(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(done.set)

    future.add_done_callback(notify)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await done.wait()
    return future.result() if future.done() else None
