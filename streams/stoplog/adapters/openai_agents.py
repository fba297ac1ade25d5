"""OpenAI Agents: `needs_approval` and guardrails on each tool, and hooks on the model's calls."""

import copy
import inspect
import json
import uuid
import weakref
from asyncio import to_thread
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, TypeVar, Unpack

from agents import Agent, AgentHooks, FunctionTool, Handoff, ModelSettings, RunContextWrapper, UserError
from agents import ToolGuardrailFunctionOutput as Output
from agents.items import ModelResponse
from agents.models import get_default_model
from agents.tool_guardrails import ToolInputGuardrail, ToolOutputGuardrail
from pydantic_core import to_jsonable_python

from stoplog.client.adapter_options import Decider, Options, reporter_for
from stoplog.client.reporter import Call, Reporter
from stoplog.importers.usage import tier_in

__all__ = ["guard"]

A = TypeVar("A", bound=Agent[Any])


def guard(runtime_agent: A, engine: Decider, **options: Unpack[Options]) -> A:
    """A guarded copy of the agent and of those that it hands off to.

    The runtime has no name for a conversation, so `session` is required. Give the same one when a run is resumed.
    """
    if "session" not in options:
        raise TypeError("Name the conversation with `session=`, and make a guarded agent for each.")
    return _Guarding(reporter_for(engine, options), options["session"]).agent(runtime_agent)


@dataclass
class _Ours(ToolInputGuardrail[Any]):
    owner: object = None


class _Guarding:
    def __init__(self, reporter: Reporter, session: str) -> None:
        self.reporter, self.session = reporter, session
        self._copies: dict[int, tuple[Agent[Any], Any]] = {}

    def agent(self, original: A) -> A:
        if id(original) not in self._copies:
            guarded: Any = copy.copy(original)
            self._copies[id(original)] = original, guarded
            self._copies[id(guarded)] = guarded, guarded

            kind: Any = type(original)

            async def get_all_tools(agent: Agent[Any], *arguments: Any, **more: Any) -> list[Any]:
                return [self._tool(tool) for tool in await kind.get_all_tools(agent, *arguments, **more)]

            # In a class, so that a clone is guarded too, with whatever tools and MCP servers it is given.
            guarded.__class__ = type(kind.__name__, (kind,), {"get_all_tools": get_all_tools})
            guarded.tools = [self._tool(tool) for tool in original.tools]
            guarded.model_settings = _asking_for_usage(original)
            guarded.hooks = _ModelHooks(self, original.hooks or AgentHooks())
            guarded.handoffs = [self._handoff(target) for target in original.handoffs]
        found: A = self._copies[id(original)][1]
        return found

    def _handoff(self, target: Any) -> Any:
        if not isinstance(target, Handoff):
            return self.agent(target)

        async def on_invoke_handoff(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            chosen: Agent[Any] = await target.on_invoke_handoff(context, arguments)
            return self.agent(chosen)

        guarded = copy.copy(target)
        guarded.on_invoke_handoff = on_invoke_handoff
        known = target._agent_ref and target._agent_ref()
        if isinstance(known, Agent):  # by which a serialised run finds its agent
            guarded._agent_ref = weakref.ref(self.agent(known))
        return guarded

    def call(self, id: str, tool: str, arguments: str) -> Call:
        try:
            args = json.loads(arguments or "{}")
        except ValueError:
            args = arguments  # not an object, so the event is denied
        return Call(self.session, id, tool, args)

    def _tool(self, original: Any) -> FunctionTool:
        if not isinstance(original, FunctionTool):
            raise UserError(f"stoplog can guard only function and MCP tools, and {type(original).__name__} is neither.")
        if any(isinstance(each, _Ours) and each.owner is self for each in original.tool_input_guardrails or ()):
            return original
        reporter, theirs = self.reporter, original.needs_approval
        properties = original.params_json_schema.get("properties", {})

        async def needs_approval(context: RunContextWrapper[Any], args: dict[str, Any], id: str) -> bool:
            # This runs before the guardrails, which then get the same decision again.
            ruling = await to_thread(
                reporter.announce, Call(self.session, id, original.name, args).with_defaults(properties), False
            )
            wanted = theirs(context, args, id) if callable(theirs) else theirs
            wanted = await wanted if inspect.isawaitable(wanted) else wanted
            return ruling.verdict != "deny" and (
                bool(wanted) or (ruling.verdict == "ask" and reporter.is_for_runtime(ruling))
            )

        async def before(data: Any) -> Output:
            context = data.context
            call = self.call(context.tool_call_id, original.name, context.tool_arguments).with_defaults(properties)
            ruling = await to_thread(reporter.call, call, False)
            if ruling.verdict == "ask":
                if not context.is_tool_approved(context.qualified_tool_name, context.tool_call_id):
                    return Output.reject_content(ruling.reason)
                ruling = await to_thread(reporter.grant, call, ruling, False)
            if ruling.verdict == "allow":
                return Output.allow()
            reporter.finish(call)
            return Output.reject_content(ruling.reason)

        async def after(data: Any) -> Output:
            call = self.call(data.context.tool_call_id, original.name, data.context.tool_arguments)
            # The model is shown the `str` of any other object, with fields that its JSON may leave out.
            is_plain = isinstance(data.output, dict | list)
            output = (
                to_jsonable_python(data.output, bytes_mode="base64", fallback=str) if is_plain else str(data.output)
            )
            ruling = await to_thread(reporter.result, call, output)
            if ruling.verdict == "allow" and not ruling.changes:
                return Output.allow()
            shown = ruling.changes.get("result", ruling.reason)
            return Output.reject_content(shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False))

        tool = copy.copy(original)
        tool.needs_approval = needs_approval
        if not callable(theirs) and original._mcp_tool_binding is None:
            # Seeing its own invoker, the runtime would interrupt each call whose arguments it must convert or complete.
            tool.on_invoke_tool = lambda context, arguments: original.on_invoke_tool(context, arguments)
        tool.tool_input_guardrails = [*(original.tool_input_guardrails or ()), _Ours(before, "stoplog", self)]
        tool.tool_output_guardrails = [ToolOutputGuardrail(after, "stoplog"), *(original.tool_output_guardrails or ())]
        return tool


class _ModelHooks(AgentHooks[Any]):
    """The agent's own hooks still run."""

    def __init__(self, guarding: _Guarding, theirs: AgentHooks[Any]) -> None:
        self._guarding, self._theirs, self._call = guarding, theirs, ""
        for name in ("on_start", "on_end", "on_handoff", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(theirs, name))

    async def on_llm_start(
        self, context: RunContextWrapper[Any], agent: Agent[Any], system_prompt: str | None, input_items: list[Any]
    ) -> None:
        await to_thread(self._before_model, context, agent, system_prompt, input_items)
        await self._theirs.on_llm_start(context, agent, system_prompt, input_items)

    def _before_model(
        self, context: RunContextWrapper[Any], agent: Agent[Any], system: str | None, items: list[Any]
    ) -> None:
        reporter, session = self._guarding.reporter, self._guarding.session
        calls = {item["call_id"]: item for item in items if item.get("type") == "function_call"}
        for item in reversed(list(takewhile(_is_input, reversed(items)))):
            call = calls.get(item.get("call_id"))
            if "role" in item:
                reporter.report(session, "request", text=_text(item)).or_raise()
            elif call and context.is_tool_approved(call["name"], call["call_id"]) is False:
                reporter.refuse(self._guarding.call(call["call_id"], call["name"], call["arguments"]))
        model = agent.model or get_default_model()
        name = model if isinstance(model, str) else getattr(model, "model", None)
        messages = [{"role": "system", "content": system}] * bool(system)
        messages += [{"role": item.get("role", "tool"), "content": text} for item in items if (text := _text(item))]
        self._call = uuid.uuid4().hex
        fields = {"model": name, "max_tokens": agent.model_settings.max_tokens, "messages": messages}
        reporter.report(session, "llm_request", call=self._call, tier=_tier(agent), **fields).or_raise()

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        reporter, session, used = self._guarding.reporter, self._guarding.session, response.usage
        details = used.input_tokens_details
        counts = used.input_tokens, used.output_tokens, details.cached_tokens or 0, details.cache_write_tokens or 0
        unknown = {} if any(counts) else {"unpriced": True}  # the runtime gives zeros where no usage came
        await to_thread(reporter.usage, session, *counts, call=self._call, tier=_tier(agent), **unknown)
        is_final = not any(item.type == "function_call" for item in response.output)
        is_structured = is_final and agent.output_type not in (None, str)
        for item in response.output:
            for part in item.content if item.type == "message" else ():
                if part.type == "output_text" and part.text:
                    part.text = await to_thread(reporter.text, session, part.text, is_final, is_structured)
        await self._theirs.on_llm_end(context, agent, response)


def _tier(agent: Agent[Any]) -> str | None:
    """The one that was asked for. The runtime does not pass on which one served the request."""
    return tier_in(agent.model_settings.extra_body, agent.model_settings.extra_args)


def _asking_for_usage(agent: Agent[Any]) -> ModelSettings:
    """A stream of Chat Completions has usage only if asked, and by itself the runtime asks only OpenAI's address."""
    settings = agent.model_settings
    # Settings that the runtime chose for a reasoning model would, once changed, be sent to any other that a run names.
    are_its_own = any(getattr(settings, name) is not None for name in agent._implicit_request_fields())
    return settings if are_its_own or settings.include_usage is not None else replace(settings, include_usage=True)


def _text(item: dict[str, Any]) -> str:
    content = item.get("content") or item.get("output") or ""
    return "\n".join(part.get("text", "") for part in content) if isinstance(content, list) else str(content)


def _is_input(item: dict[str, Any]) -> bool:
    return item.get("role") == "user" or item.get("type") == "function_call_output"
