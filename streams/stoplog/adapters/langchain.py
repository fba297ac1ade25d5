"""LangChain: a middleware for `create_agent`."""

import asyncio
import dataclasses
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Unpack, cast

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, hook_config
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt
from pydantic_core import to_json

from stoplog.client.adapter_options import Decider, Options, reporter_for
from stoplog.client.reporter import Call, Ruling
from stoplog.importers.usage import anthropic_side_usage, tier_in

__all__ = ["Stoplog"]

_ToolOutcome = ToolMessage | Command[Any]
_ROLES = {"human": "user", "ai": "assistant"}
_TIERS = ("", "priority_", "flex_")


class Stoplog(AgentMiddleware):
    """Put it last in `middleware`, so that it sees each call as it will run. The session is the `thread_id`."""

    def __init__(self, engine: Decider, **options: Unpack[Options]) -> None:
        self._reporter = reporter_for(engine, options)

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Every user message since the last reply. A denied one leaves the thread, and the reason is the answer."""
        messages, replaced, denials = state["messages"], [], []
        start = max((index + 1 for index, each in enumerate(messages) if isinstance(each, AIMessage)), default=0)
        for message in (each for each in messages[start:] if isinstance(each, HumanMessage)):
            ruling = self._reporter.report(_session(state), "request", ("text",), text=_text(message))
            if ruling.verdict != "allow":
                replaced.append(HumanMessage("[withheld]", id=message.id))
                denials.append(AIMessage(ruling.reason))
            elif ruling.changes:
                replaced.append(_with_text(message, ruling.changes["text"]))
        return {"messages": replaced + denials[:1]} | ({"jump_to": "end"} if denials else {}) if replaced else None

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        call = uuid.uuid4().hex
        return self._after_model(request, call, handler(self._before_model(request, call)))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        call = uuid.uuid4().hex
        response = await handler(await asyncio.to_thread(self._before_model, request, call))
        return await asyncio.to_thread(self._after_model, request, call, response)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolOutcome]
    ) -> _ToolOutcome:
        call = _call(request)
        ruling = self._before_tool(call)
        if ruling.verdict != "allow":
            return self._denied(call, request, ruling.reason)
        try:
            result = handler(_rewritten(request, ruling))
        except Exception as error:
            return self._failed(call, request, error)
        return cast(_ToolOutcome, self._after_tool(call, result))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolOutcome]]
    ) -> _ToolOutcome:
        call = _call(request)
        ruling = await asyncio.to_thread(self._before_tool, call)
        if ruling.verdict != "allow":
            return self._denied(call, request, ruling.reason)
        try:
            result = await handler(_rewritten(request, ruling))
        except Exception as error:
            return await asyncio.to_thread(self._failed, call, request, error)
        return cast(_ToolOutcome, await asyncio.to_thread(self._after_tool, call, result))

    def _before_model(self, request: ModelRequest, call: str) -> ModelRequest:
        if getattr(request.model, "stream_usage", False) is None:  # left unset, only OpenAI's own address is asked
            request = request.override(model=request.model.model_copy(update={"stream_usage": True}))
        system: list[BaseMessage] = [request.system_message] if request.system_message else []
        messages = [*system, *request.messages]
        changes = self._reporter.report(
            _session(request.state),
            "llm_request",
            ("messages",),
            call=call,
            model=_model_name(request),
            max_tokens=request.model_settings.get("max_tokens") or getattr(request.model, "max_tokens", None),
            messages=[{"role": _ROLES.get(each.type, each.type), "content": _text(each)} for each in messages],
            tools=[found for tool in request.tools if (found := convert_to_openai_tool(tool).get("function"))] or None,
        ).or_raise()
        if not changes:
            return request
        new: list[Any] = [_with_text(m, c["content"]) for m, c in zip(messages, changes["messages"], strict=True)]
        return request.override(system_message=new[0] if system else None, messages=new[len(system) :])

    def _after_model(self, request: ModelRequest, call: str, response: ModelResponse) -> ModelResponse:
        session = _session(request.state)
        for index, message in enumerate(response.result):
            if isinstance(message, AIMessage):
                self._report_usage(session, call, _model_name(request), message)
                if (text := _text(message)) and (message.tool_calls or response.structured_response is None):
                    shown = self._reporter.text(session, text, not message.tool_calls)
                    response.result[index] = _with_text(message, shown)
        if response.structured_response is not None:  # an object cannot take a rewrite
            text = to_json(response.structured_response, fallback=str).decode()
            self._reporter.report(session, "response", text=text).or_raise()
        return response

    def _report_usage(self, session: str, call: str, model: str | None, message: AIMessage) -> None:
        usage: Mapping[str, Any] = message.usage_metadata or {}
        provided = message.response_metadata.get("usage")  # Anthropic's own figures
        for side in anthropic_side_usage(provided, model, call) if isinstance(provided, dict) else ():
            self._reporter.report(session, "usage", **side)
        details = Counter({key: count or 0 for key, count in usage.get("input_token_details", {}).items()})
        # OpenAI's client puts the service tier before each key, and Anthropic's splits writes by how long they last.
        read, written = (sum(details[tier + key] for tier in _TIERS) for key in ("cache_read", "cache_creation"))
        hour = details["ephemeral_1h_input_tokens"]
        written = max(written, details["ephemeral_5m_input_tokens"] + hour)
        counts = usage.get("input_tokens", 0), usage.get("output_tokens", 0), read, written
        more = {"cache_write_1h_tokens": hour} if hour else {} if any(counts) else {"unpriced": True}
        tier = tier_in(provided, message.response_metadata)
        self._reporter.usage(session, *counts, call=call, model=model, tier=tier, **more)

    def _before_tool(self, call: Call) -> Ruling:
        # An interrupt can be resumed only from a checkpoint.
        can_ask = get_config().get("configurable", {}).get("__pregel_checkpointer") is not None
        ruling = self._reporter.call(call, can_ask=can_ask)
        if ruling.verdict != "ask":
            return ruling
        # The request and its answer have the form of LangChain's own HumanInTheLoopMiddleware.
        action = {"name": call.tool, "args": ruling.changes.get("args", call.args), "description": ruling.reason}
        review = {"action_name": call.tool, "allowed_decisions": ["approve", "edit", "reject"]}
        answer = interrupt({"action_requests": [action], "review_configs": [review]})
        decisions = answer.get("decisions") if isinstance(answer, dict) else None
        given = decisions[0] if decisions and isinstance(decisions[0], dict) else {}
        if given.get("type") == "approve":
            return self._reporter.grant(call, ruling)
        edited = given.get("edited_action") if given.get("type") == "edit" else None
        if isinstance(edited, dict) and edited.get("name") == call.tool and isinstance(edited.get("args"), dict):
            return self._reporter.grant(call, ruling, args=edited["args"])
        return self._reporter.refuse(call)

    def _denied(self, call: Call, request: ToolCallRequest, reason: str) -> ToolMessage:
        self._reporter.finish(call)
        return ToolMessage(reason, tool_call_id=request.tool_call["id"], name=call.tool, status="error")

    def _failed(self, call: Call, request: ToolCallRequest, error: Exception) -> ToolMessage:
        """Other middleware may show an exception to the model, so one that may not be read goes no further."""
        if isinstance(error, GraphBubbleUp):  # the tool's own interrupt is no result
            raise error
        ruling = self._reporter.result(call, f"{type(error).__name__}: {error}", True)
        if ruling.verdict == "allow" and not ruling.changes:
            raise error
        return self._denied(call, request, ruling.changes.get("result", ruling.reason))

    def _after_tool(self, call: Call, result: Any) -> Any:
        if isinstance(result, list):
            return [self._after_tool(call, each) for each in result]
        if isinstance(result, Command) and isinstance(result.update, dict) and result.update.get("messages"):
            given = result.update["messages"]
            messages = convert_to_messages(given if isinstance(given, list) else [given])
            return dataclasses.replace(result, update=result.update | {"messages": self._after_tool(call, messages)})
        if not isinstance(result, ToolMessage):
            return result
        ruling = self._reporter.result(call, result.content, result.status == "error" or None)
        if ruling.verdict == "allow":
            return result.model_copy(update={"content": ruling.changes.get("result", result.content)})
        return result.model_copy(update={"content": ruling.reason, "artifact": None, "status": "error"})


def _session(state: Any) -> str:
    """With no thread, the conversation is named by its first message."""
    thread = get_config().get("configurable", {}).get("thread_id")
    return str(thread if thread is not None else state["messages"][0].id)


def _call(request: ToolCallRequest) -> Call:
    made, messages = request.tool_call, request.state["messages"]
    reply = next((message.id for message in reversed(messages) if isinstance(message, AIMessage)), None)
    call = Call(_session(request.state), made["id"] or uuid.uuid4().hex, made["name"], made["args"], reply)
    return call.with_defaults(request.tool.args) if request.tool else call


def _rewritten(request: ToolCallRequest, ruling: Ruling) -> ToolCallRequest:
    return (
        request.override(tool_call={**request.tool_call, "args": ruling.changes["args"]}) if ruling.changes else request
    )


def _model_name(request: ModelRequest) -> str | None:
    names = (getattr(request.model, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), None)


def _text(message: BaseMessage) -> str:
    return str(message.text)


def _with_text(message: BaseMessage, text: str) -> Any:
    """Blocks that are not text stay."""
    if text == _text(message):
        return message
    blocks = [] if isinstance(message.content, str) else message.content
    others = [block for block in blocks if isinstance(block, dict) and block.get("type") != "text"]
    return message.model_copy(update={"content": [{"type": "text", "text": text}, *others] if others else text})
