"""A client's transport through a gateway."""

from typing import Any

import msgspec

from stoplog.client.gateway import NoAnswer, Refusal
from stoplog.client.pooled import PooledGateway
from stoplog.records.decisions import Decision, Error, unjudged
from stoplog.records.intake import TOO_LARGE, names_in
from stoplog.records.limits import EVENT_BYTES

_Reply = dict[str, Any] | NoAnswer | Refusal


class HttpTransport(PooledGateway):
    def decide(self, raw: bytes) -> Decision:
        if len(raw) > EVENT_BYTES:
            return unjudged(TOO_LARGE, *names_in(raw))
        return self._decision_in(self._reply("check", raw, 0), *names_in(raw))

    async def decide_async(self, raw: bytes) -> Decision:
        if len(raw) > EVENT_BYTES:
            return unjudged(TOO_LARGE, *names_in(raw))
        return self._decision_in(await self._reply_async("check", raw, 0), *names_in(raw))

    def answer(self, asked: Decision, timeout: float) -> Decision | None:
        return self._answer_in(self._reply("wait", _waiting(asked, timeout), timeout), asked)

    async def answer_async(self, asked: Decision, timeout: float) -> Decision | None:
        return self._answer_in(await self._reply_async("wait", _waiting(asked, timeout), timeout), asked)

    def _reply(self, route: str, body: bytes, longer: float) -> _Reply:
        try:
            return self.ask(route, body, self.timeout + longer)
        except (NoAnswer, Refusal) as error:
            return error

    async def _reply_async(self, route: str, body: bytes, longer: float) -> _Reply:
        try:
            return await self.ask_async(route, body, self.timeout + longer)
        except (NoAnswer, Refusal) as error:
            return error

    def _answer_in(self, reply: _Reply, asked: Decision) -> Decision | None:
        final = self._decision_in(reply, asked.event, asked.session)
        is_open = isinstance(reply, dict) and final.seq is None and final.error and final.error.code == "timeout"
        return None if is_open else final

    def _decision_in(self, reply: _Reply, event: str | None, session: str | None) -> Decision:
        if isinstance(reply, NoAnswer):
            return unjudged(Error("timeout", f"The gateway at {self.url} did not answer: {reply}."), event, session)
        try:
            return msgspec.convert(reply, Decision)
        except msgspec.ValidationError:
            why = reply if isinstance(reply, Refusal) else "The reply is not a decision."
            return unjudged(Error("unavailable", f"stoplog gave no verdict. {why}"), event, session)


def _waiting(asked: Decision, timeout: float) -> bytes:
    return msgspec.json.encode({"decision": asked, "timeout": timeout})
