"""LiteLLM: a guardrail for its proxy. With a gateway, it needs none of stoplog's own dependencies."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from fastapi import HTTPException
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.types.guardrails import LitellmParams

from stoplog.adapters.litellm_formats import (
    FORMATS,
    REQUEST_TEXT,
    Fields,
    Format,
    ModelReply,
    at,
    events_of,
    put,
    request_texts,
    stream_of,
)
from stoplog.client.pooled import PooledGateway
from stoplog.client.reporter import APPROVAL_TIMEOUT, Call, Denied, Reporter
from stoplog.hooks.command_options import TIMEOUT
from stoplog.importers.usage import anthropic_side_usage, tier_in

if TYPE_CHECKING:
    from stoplog.client.reporter import VerdictSource

__all__ = ["Stoplog"]

T = TypeVar("T")

_ENGINES = ("url", "brokers", "policy")
_IDENTITY = ("session", "user", "agent", "workspace")
_OPTIONS = (
    *_ENGINES,
    "token",
    "prefix",
    "kafka_config",
    "reply_to",
    "timeout",
    "approval_timeout",
    *_IDENTITY,
    "only_when_named",
)
_MAX_TOKENS = ("max_completion_tokens", "max_output_tokens", "max_tokens")
_JUDGED = {*REQUEST_TEXT, *_MAX_TOKENS, "model", "tools", "reasoning_effort", "reasoning", "output_config", "thinking"}
_FALLBACKS = ("fallbacks", "context_window_fallbacks", "content_policy_fallbacks")
_THREADS = 512  # each tool call that waits for an approver holds one


class _ModelCall(NamedTuple):
    format: Format
    session: str
    call: str
    identity: Fields


class Stoplog(CustomGuardrail):  # type: ignore[misc]
    """LiteLLM makes it from an entry of `guardrails`, whose `litellm_params` are the options."""

    def __init__(self, guardrail_name: str, event_hook: Any, default_on: bool = False, **options: Any) -> None:
        try:
            if strangers := options.keys() - {*_OPTIONS, *LitellmParams.model_fields}:
                raise ValueError(f"Unknown option `{min(strangers)}`; there are {', '.join(_OPTIONS)}.")
            if not isinstance(event_hook, list) or sorted(event_hook) != ["post_call", "pre_call"]:
                raise ValueError("It needs `mode: [pre_call, post_call]`.")
            if not default_on and options.get("only_when_named") is not True:
                raise ValueError(
                    "It needs `default_on: true`, or a caller could leave it out of a request. "
                    "If callers are meant to choose, write `only_when_named: true`."
                )
            # In process there is no approver to wait for.
            patience = 0 if "policy" in options else float(options.get("approval_timeout", APPROVAL_TIMEOUT))
            identity = {name: str(options[name]) for name in _IDENTITY if name in options}
            self._reporter = Reporter(_engine(options), identity, True, patience)
        except Exception as error:  # after a ValueError or a TypeError, LiteLLM would start without the guardrail
            raise SystemExit(f"The guardrail {guardrail_name} cannot start. {error}") from None
        self._exchanges: WeakKeyDictionary[Any, _ModelCall] = WeakKeyDictionary()
        self._threads = ThreadPoolExecutor(_THREADS)
        super().__init__(guardrail_name=guardrail_name, event_hook=event_hook, default_on=default_on)

    async def async_pre_call_hook(self, user_api_key_dict: Any, cache: Any, data: Fields, call_type: str) -> Fields:
        if call_type not in FORMATS:
            raise HTTPException(400, f"stoplog cannot judge a call of the kind `{call_type}`.")
        exchange = self._exchanges[data["litellm_logging_obj"]] = _exchange(data, user_api_key_dict, FORMATS[call_type])
        await self._aside(self._request, exchange, data)
        return data

    async def async_post_call_success_hook(self, data: Fields, user_api_key_dict: Any, response: Any) -> Any:
        exchange = self._exchange_of(data)
        answer = exchange.format.answer([response])
        await self._aside(self._usage, exchange, data, answer)
        await self._aside(self._answer, exchange, answer)
        return response

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: Any, request_data: Fields
    ) -> AsyncIterator[Any]:
        """The stream is held until its end, since what was delivered cannot be taken back."""
        exchange, chunks = self._exchange_of(request_data), []
        try:
            async for chunk in response:
                chunks.append(chunk)
            is_bytes = any(isinstance(chunk, bytes | str) for chunk in chunks)
            if is_bytes:
                chunks = events_of(b"".join(each.encode() if isinstance(each, str) else each for each in chunks))
            answer = exchange.format.answer(chunks)
        except BaseException:  # the model failed or the client hung up, and tokens were spent all the same
            self._threads.submit(self._usage, exchange, request_data, ModelReply())
            raise
        # Where the provider counted nothing, LiteLLM ends a stream of chat with its own estimate.
        received = getattr(response, "chunks", None)
        is_estimate = received and not any(at(chunk, "usage") for chunk in received)
        await self._aside(self._usage, exchange, request_data, ModelReply() if is_estimate else answer)
        await self._aside(self._answer, exchange, answer)
        for chunk in stream_of(chunks) if is_bytes else chunks:
            yield chunk

    def _exchange_of(self, request: Fields) -> _ModelCall:
        """By LiteLLM's record of the call. Its id will not do: a caller can repeat one, and be charged once."""
        if (record := request.get("litellm_logging_obj")) not in self._exchanges:
            raise HTTPException(400, "stoplog was not shown the request that this answers.")
        return self._exchanges[record]

    async def _aside(self, work: Callable[..., T], *arguments: Any) -> T:
        try:
            return await asyncio.shield(asyncio.wrap_future(self._threads.submit(work, *arguments)))
        except Denied as denied:
            raise HTTPException(400, denied.reason) from None

    def _request(self, exchange: _ModelCall, request: Fields) -> None:
        if overridden := _JUDGED & (request.get("extra_body") or {}).keys():
            raise Denied(f"stoplog does not judge `{min(overridden)}` inside `extra_body`. Send it in the request.")
        texts, effort = request_texts(request), exchange.format.effort
        start = max((index + 1 for index, (role, _) in enumerate(texts) if role == "assistant"), default=0)
        for text in (text for role, text in texts[start:] if role == "user" and effort):
            ruling = self._reporter.report(exchange.session, "request", ("text",), text=str(text), **exchange.identity)
            text.replace(ruling.or_raise().get("text", str(text)))
        # A budget for thinking overrides the effort, which is then unknown.
        asked = at(request, *effort) if effort and not at(request, "thinking", "budget_tokens") else None
        tools = [at(tool, "function") or tool for tool in request.get("tools") or ()]
        changes = self._reporter.report(
            exchange.session,
            "llm_request",
            ("messages", "model", "reasoning_effort"),
            call=exchange.call,
            messages=[{"role": role, "content": str(text)} for role, text in texts],
            max_tokens=max((request[name] for name in _MAX_TOKENS if isinstance(request.get(name), int)), default=None),
            tier=tier_in(request),
            reasoning_effort=at(asked, "effort") or asked,
            tools=[{"name": at(tool, "type")} | tool for tool in tools if isinstance(tool, dict)] or None,
            **exchange.identity,
        ).or_raise()
        for (_, text), message in zip(texts, changes.get("messages", ()), strict="messages" in changes):
            text.replace(message["content"])
        if "model" in changes:
            exchange.identity["model"] = changes["model"]
            request |= {"model": changes["model"]} | {name: [] for name in _FALLBACKS if name in request}
        if "reasoning_effort" in changes and effort:
            holder = request
            for name in effort[:-1]:
                holder[name] = dict(holder.get(name) or {})
                holder = holder[name]
            holder[effort[-1]] = changes["reasoning_effort"]
            if at(request, "thinking", "budget_tokens"):
                del request["thinking"]

    def _usage(self, exchange: _ModelCall, request: Fields, answer: ModelReply) -> None:
        """It names the provider's model, which has a price, and not LiteLLM's name for it."""
        known = answer.usage if any(answer.usage.values()) else {"unpriced": True}
        model = at(request, "litellm_logging_obj", "model") or request.get("model")
        identity = exchange.identity | {"model": model}
        tier = answer.tier or tier_in({"speed": request.get("speed")})  # LiteLLM may not pass the reply's speed on
        for usage in anthropic_side_usage({"iterations": answer.iterations, "speed": tier}, model, exchange.call):
            self._reporter.report(exchange.session, "usage", **identity | usage)
        self._reporter.report(exchange.session, "usage", call=exchange.call, tier=tier, **known, **identity)

    def _answer(self, exchange: _ModelCall, answer: ModelReply) -> None:
        if not answer.is_whole:
            raise Denied("The model's answer broke off, so stoplog could not judge it.")
        shown = "llm_response" if answer.calls else "response"
        texts = [("llm_response", text) for text in answer.thoughts.values()]
        texts += [(shown, text) for text in answer.texts.values()]
        can_apply, is_changed = ("text",) if answer.can_rewrite else (), False
        for type, text in ((type, text) for type, text in texts if str(text)):
            ruling = self._reporter.report(exchange.session, type, can_apply, text=str(text), **exchange.identity)
            if changes := ruling.or_raise():
                text.replace(changes["text"])
                is_changed = True
        for use in answer.calls.values():
            call = Call(exchange.session, uuid.uuid4().hex, str(use.name), use.args(), **exchange.identity)
            if changes := self._reporter.call(call, answer.can_rewrite and use.can_be_replaced, False).or_raise():
                use.replace(changes["args"])
                is_changed = True
        for holder, key in answer.copies if is_changed else ():
            if at(holder, key):
                put(holder, key, None)


def _exchange(request: Fields, key: Any, format: Format) -> _ModelCall:
    """Callers name their own sessions, so each key has its own, and cannot reach another's."""
    name, call = key.key_alias or str(key.token or "")[:16] or None, uuid.uuid4().hex
    identity = {"api_key": name, "user": key.user_id, "workspace": key.team_alias or key.team_id}
    session = f"{name or 'litellm'}:{request.get('litellm_session_id') or call}"
    return _ModelCall(format, session, call, identity | {"model": request.get("model")})


def _engine(options: Fields) -> "VerdictSource":
    if sum(name in options for name in _ENGINES) != 1:
        raise ValueError("It needs one of `url`, `brokers` and `policy`.")
    timeout = float(options.get("timeout", TIMEOUT))
    if "url" in options:
        return PooledGateway(options["url"], options.get("token"), timeout)
    from stoplog.client.adapter_options import MappingClient

    if "policy" in options:
        from stoplog import Guard, Policy

        return MappingClient(Guard(Policy.load(Path(options["policy"]))))
    from stoplog import Client

    given = {name: options[name] for name in ("prefix", "kafka_config", "reply_to") if name in options}
    return MappingClient(Client(options["brokers"], timeout=timeout, **given))
