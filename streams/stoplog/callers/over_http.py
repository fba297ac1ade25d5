"""What `Client` and `AsyncClient` do when they are given a gateway's address."""

import asyncio
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from stoplog.callers.gateway import Gateway, NoAnswer, answer_in
from stoplog.callers.waiting import no_answer
from stoplog.records.decisions import Decision, Error, unjudged
from stoplog.records.intake import names_in

_LONGEST_WAIT = 86_400  # that the gateway takes


class OverHttp:
    def __init__(self, url: str, token: str | None, timeout: float, on_timeout: Literal["deny", "allow"]) -> None:
        self._gateway, self._on_timeout = Gateway(url, token, timeout), on_timeout

    def check(self, raw: bytes) -> Decision:
        return self._checked(raw, self._ask("check", raw, 0))

    def wait(self, asked: Decision, timeout: float) -> Decision:
        return self._waited(asked, timeout, self._ask("wait", *_waiting(asked, timeout)))

    async def check_async(self, raw: bytes) -> Decision:
        return self._checked(raw, await self._ask_async("check", raw, 0))

    async def wait_async(self, asked: Decision, timeout: float) -> Decision:
        return self._waited(asked, timeout, await self._ask_async("wait", *_waiting(asked, timeout)))

    def _ask(self, route: str, body: bytes, longer: float) -> dict[str, Any] | OSError:
        try:
            return self._gateway.ask(route, body, self._gateway.timeout + longer)
        except NoAnswer as error:
            return error

    async def _ask_async(self, route: str, body: bytes, longer: float) -> dict[str, Any] | OSError:
        gateway = self._gateway
        try:
            async with asyncio.timeout(gateway.timeout + longer):
                reader, writer = await asyncio.open_connection(*gateway.address, ssl=gateway.is_secure or None)
                try:
                    writer.write(gateway.request(route, body))
                    return answer_in(await reader.read())
                finally:
                    writer.close()
        except OSError as error:
            return error

    def _checked(self, raw: bytes, answer: dict[str, Any] | OSError) -> Decision:
        if isinstance(answer, OSError):
            error = Error("timeout", f"The gateway at {self._gateway.url} did not answer: {answer or 'timed out'}.")
            return unjudged(error, *names_in(raw), verdict=self._on_timeout)
        decision = _decision_in(answer, *names_in(raw))
        is_late = decision.seq is None and decision.error is not None and decision.error.code == "timeout"
        return replace(decision, verdict=self._on_timeout) if is_late else decision

    def _waited(self, asked: Decision, timeout: float, answer: dict[str, Any] | OSError) -> Decision:
        if isinstance(answer, OSError):
            return no_answer(asked, timeout)
        return _decision_in(answer, asked.event, asked.session)


def _waiting(asked: Decision, timeout: float) -> tuple[bytes, float]:
    seconds = max(min(timeout, _LONGEST_WAIT), 0)
    return msgspec.json.encode({"decision": asked, "timeout": seconds}), seconds


def _decision_in(answer: dict[str, Any], event: str | None, session: str | None) -> Decision:
    try:
        return msgspec.convert(answer, Decision)
    except msgspec.ValidationError:  # a refusal, such as of the token. It is never allowed: it would not pass by itself
        return unjudged(Error("unavailable", str(answer.get("reason", "The reply is no decision."))), event, session)
