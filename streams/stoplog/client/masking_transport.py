"""Masking, in front of a transport that stores events."""

import asyncio
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import cast

from msgspec.structs import replace

from stoplog.client.client import AsyncTransport, Transport
from stoplog.client.masking import MaskedEvent, Masking, restored
from stoplog.host.files import InputError
from stoplog.records.decisions import Decision, Error, unjudged
from stoplog.records.heavy_work import LIGHT_BYTES
from stoplog.records.intake import names_in

_ASKS_KEPT = 10_000


class MaskingTransport:
    """It keeps the values of each held call, in memory alone, for the decision that releases it."""

    def __init__(self, inner: AsyncTransport, masking: Masking) -> None:
        self._inner, self._masking, self._lock = inner, masking, threading.Lock()
        self._held: OrderedDict[tuple[str | None, str | None], MaskedEvent] = OrderedDict()

    def decide(self, raw: bytes) -> Decision:
        return self.decide_by(self._inner.decide, raw)

    def decide_by(self, decide: Callable[[bytes], Decision], raw: bytes) -> Decision:
        event = self._masked(raw)
        return event if isinstance(event, Decision) else self._decided(decide(event.raw), event)

    async def decide_async(self, raw: bytes) -> Decision:
        event = self._masked(raw) if len(raw) <= LIGHT_BYTES else await asyncio.to_thread(self._masked, raw)
        return event if isinstance(event, Decision) else self._decided(await self._inner.decide_async(event.raw), event)

    def answer(self, asked: Decision, timeout: float) -> Decision | None:
        stored, names = self._masking.as_stored(asked)
        return self._released(cast(Transport, self._inner).answer(stored, timeout), stored, names)

    async def answer_async(self, asked: Decision, timeout: float) -> Decision | None:
        stored, names = self._masking.as_stored(asked)
        return self._released(await self._inner.answer_async(stored, timeout), stored, names)

    def _masked(self, raw: bytes) -> MaskedEvent | Decision:
        try:
            return self._masking.event(raw)
        except Exception as error:  # the words of an unforeseen one could quote the event
            cause = str(error) if isinstance(error, InputError) else f"Masking raised {type(error).__name__}."
            message = f"The event was not sent, because a secret in it could not be masked. {cause}"
            return unjudged(Error("masking_failed", message), *names_in(raw))

    def _decided(self, decision: Decision, event: MaskedEvent) -> Decision:
        if (ask := decision.releases or decision.resolves) is not None:
            held = self._held.get((decision.session, ask))
            is_for_approver = held is None and not (decision.event or "").startswith("recheck:")
            return restored(decision, replace(held or event, names=event.names), is_for_approver)
        if decision.verdict == "ask" and event.values:
            with self._lock:
                self._held[decision.session, decision.event] = replace(event, raw=b"")
                if len(self._held) > _ASKS_KEPT:
                    self._held.popitem(last=False)
        return restored(decision, event)

    def _released(self, final: Decision | None, asked: Decision, names: dict[str, str]) -> Decision | None:
        if final is None:
            return None
        if asked.recheck:  # the decision is another call's, and so are its obligations
            final = replace(final, obligations=None)
        return restored(final, replace(self._held.get((asked.session, asked.event), MaskedEvent(b"")), names=names))
