"""Pydantic AI: a capability."""

import contextlib
import copy
import json
from asyncio import to_thread
from dataclasses import replace
from typing import Any, Unpack

from pydantic_ai import RunContext, ToolDefinition
from pydantic_ai import messages as parts
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ApprovalRequired, ToolFailed, ToolFailedError, ToolRetryError
from pydantic_ai.models import ModelRequestContext
from pydantic_core import ValidationError, to_jsonable_python

from stoplog.client.adapter_options import Decider, Options, reporter_for
from stoplog.client.reporter import Call, cannot_apply
from stoplog.importers.usage import anthropic_usage, tier_in

__all__ = ["Stoplog"]

_ROLES = {
    "instruction": "system",
    "system-prompt": "system",
    "user-prompt": "user",
    "text": "assistant",
    "tool-return": "tool",
}


class Stoplog(AbstractCapability[Any]):
    """Put it last in `capabilities`, so that it sees each call as it will run. The session is the conversation.

    An ask defers the call, so the agent's `output_type` needs `DeferredToolRequests` unless `wait` is set.
    """

    def __init__(self, engine: Decider, **options: Unpack[Options]) -> None:
        self._reporter = reporter_for(engine, options)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        await to_thread(self._newest, ctx, request_context.messages)
        await to_thread(self._before_model, ctx, request_context)
        return request_context

    def _newest(self, ctx: RunContext[Any], messages: list[parts.ModelMessage]) -> None:
        """Reports a user's new message, and the calls that were refused. A rewrite reaches the history too."""
        newest = list(messages[-1].parts)
        for part in newest:
            if isinstance(part, parts.UserPromptPart):
                ruling = self._reporter.report(_session(ctx), "request", ("text",), text=_text(part))
                if changes := ruling.or_raise():
                    for same in (p for m in ctx.messages[-1:] for p in m.parts if p == part and p is not part):
                        _set_text(same, changes["text"])
                    _set_text(part, changes["text"])
            elif isinstance(part, parts.ToolReturnPart) and part.outcome == "denied":
                for call in _calls(ctx, part.tool_call_id):
                    self._reporter.refuse(call)

    def _before_model(self, ctx: RunContext[Any], request: ModelRequestContext) -> None:
        def texts() -> list[Any]:
            said = (part for message in request.messages for part in message.parts if part.part_kind in _ROLES)
            return [*(request.model_request_parameters.instruction_parts or ()), *said]

        tools = request.model_request_parameters.function_tools
        changes = self._reporter.report(
            _session(ctx),
            "llm_request",
            ("messages",),
            call=f"{ctx.run_id}:{ctx.run_step}",
            model=request.model.model_name,
            provider=request.model.system,
            max_tokens=(request.model_settings or {}).get("max_tokens"),
            messages=[{"role": _ROLES[part.part_kind], "content": _text(part)} for part in texts()],
            tools=[_definition(tool) for tool in tools] or None,
        ).or_raise()
        if changes:
            given = request.model_request_parameters
            request.model_request_parameters = replace(given, instruction_parts=copy.deepcopy(given.instruction_parts))
            request.messages = copy.deepcopy(request.messages)
            for part, message in zip(texts(), changes["messages"], strict=True):
                _set_text(part, message["content"])

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: parts.ModelResponse
    ) -> parts.ModelResponse:
        session = _session(ctx)
        await to_thread(self._report_usage, session, f"{ctx.run_id}:{ctx.run_step}", request_context, response)
        answers = [tool.name for tool in request_context.model_request_parameters.output_tools]
        for part in response.parts:
            if isinstance(part, parts.ToolCallPart) and part.tool_name in answers:
                part.args = await to_thread(self._reporter.text, session, part.args_as_json_str(), True, True)
            if isinstance(part, parts.TextPart) and part.content:
                part.content = await to_thread(self._reporter.text, session, part.content, not response.tool_calls)
        return response

    def _report_usage(
        self, session: str, call: str, request: ModelRequestContext, response: parts.ModelResponse
    ) -> None:
        used = response.usage
        advised = {key.removeprefix("advisor_"): n for key, n in used.details.items() if key.startswith("advisor_")}
        if advised.pop("iterations", 0):  # the runtime sums them, and leaves them out of the reply's counts
            advisors = (tool for tool in request.model_request_parameters.native_tools if tool.kind == "advisor")
            for usage in anthropic_usage(advised, getattr(next(advisors, None), "model", None), f"{call}:advisor"):
                self._reporter.report(session, "usage", **usage)
        counts = used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens
        self._reporter.usage(
            session,
            *counts,
            call=call,
            model=request.model.model_name,
            tier=tier_in(response.provider_details),
            cache_write_1h_tokens=used.cache_write_1h_tokens or None,
            unpriced=None if any(counts) else True,  # the runtime gives zeros where no usage came
        )

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: parts.ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        # As the model sent them, which is how a policy names them: validation renames, nests and converts.
        ours = _call(ctx, call).with_defaults(tool_def.parameters_json_schema.get("properties", {}))
        ruling = await to_thread(self._reporter.call, ours)
        if ruling.verdict == "ask":
            if not ctx.tool_call_approved:
                raise ApprovalRequired({"reason": ruling.reason})
            ruling = await to_thread(self._reporter.grant, ours, ruling)
        if ruling.verdict == "allow" and not ruling.changes:
            return args
        if ruling.verdict == "allow" and ctx.tool_manager and ctx.tool_manager.tools:
            with contextlib.suppress(ValidationError):
                validator = ctx.tool_manager.tools[call.tool_name].args_validator
                return dict(validator.validate_json(json.dumps(ruling.changes["args"]), context=ctx.validation_context))
        self._reporter.finish(ours)
        raise ToolFailed(cannot_apply("args") if ruling.verdict == "allow" else ruling.reason)

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: parts.ToolCallPart, tool_def: ToolDefinition, args: Any, handler: Any
    ) -> Any:
        """A tool that fails in words for the model has a result too."""
        try:
            return await handler(args)
        except (ToolRetryError, ToolFailedError) as error:
            ruling = await to_thread(self._reporter.result, _call(ctx, call), str(error), True)
            if ruling.verdict != "allow" or ruling.changes:
                raise ToolFailed(ruling.changes.get("result", ruling.reason)) from None
            raise

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: parts.ToolCallPart, tool_def: ToolDefinition, args: Any, result: Any
    ) -> Any:
        rich = result if isinstance(result, parts.ToolReturn) else None
        shown = _plain(result) if rich is None else [_plain(rich.return_value), _text(rich) if rich.content else ""]
        ruling = await to_thread(self._reporter.result, _call(ctx, call), shown)
        if ruling.verdict != "allow":
            raise ToolFailed(ruling.reason)
        if rich is None or not ruling.changes:
            return ruling.changes.get("result", result)
        rich.return_value, text = ruling.changes["result"]
        if rich.content:
            _set_text(rich, text)
        return rich


def _session(ctx: RunContext[Any]) -> str:
    return str(ctx.conversation_id or ctx.run_id)


def _call(ctx: RunContext[Any], call: parts.ToolCallPart) -> Call:
    reply = next((each.timestamp.isoformat() for each in reversed(ctx.messages) if each.kind == "response"), None)
    return Call(_session(ctx), call.tool_call_id, call.tool_name, call.args_as_dict(), reply)


def _calls(ctx: RunContext[Any], id: str) -> list[Call]:
    """Those of the last reply that have this id."""
    made = next((each.tool_calls for each in reversed(ctx.messages) if isinstance(each, parts.ModelResponse)), [])
    return [_call(ctx, call) for call in made if call.tool_call_id == id]


def _plain(value: Any) -> Any:
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)


def _definition(tool: ToolDefinition) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters_json_schema}


def _text(part: Any) -> str:
    if isinstance(part, parts.ToolReturnPart):
        return part.model_response_str()
    return part.content if isinstance(part.content, str) else "\n".join(c for c in part.content if isinstance(c, str))


def _set_text(part: Any, text: str) -> None:
    if text != _text(part):
        has_files = isinstance(part, parts.UserPromptPart | parts.ToolReturn) and not isinstance(part.content, str)
        part.content = (
            [text, *(item for item in part.content or () if not isinstance(item, str))] if has_files else text
        )
