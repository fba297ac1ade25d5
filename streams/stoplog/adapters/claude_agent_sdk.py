"""The Claude Agent SDK: Claude Code's hooks, in process."""

import asyncio
import dataclasses
from typing import Any, Unpack

from claude_agent_sdk import ClaudeAgentOptions, HookMatcher, PermissionResultAllow, PermissionResultDeny
from claude_agent_sdk.types import PermissionResult, ToolPermissionContext

from stoplog.client.adapter_options import Decider, Options, reporter_for
from stoplog.client.reporter import APPROVAL_TIMEOUT
from stoplog.hooks.claude_code import events
from stoplog.hooks.core import Hook
from stoplog.hooks.notes import Notes

__all__ = ["guard"]


def guard(sdk_options: ClaudeAgentOptions, engine: Decider, **options: Unpack[Options]) -> ClaudeAgentOptions:
    """A copy of the SDK's options, guarded. An ask goes to their `can_use_tool`, or with none waits for an approver."""
    reporter, theirs = reporter_for(engine, options), sdk_options.can_use_tool
    sessions: dict[str, Hook] = {}

    async def on_hook(hook: Any, call: str | None, context: Any) -> Any:
        try:
            name = events.session_in(hook)
            session = sessions.get(name) or sessions.setdefault(name, Hook(name, reporter, Notes()))
            return await asyncio.to_thread(events.answer, hook, session, bool(theirs))
        except Exception as error:
            return events.failure(hook, f"stoplog gave no verdict: {type(error).__name__}.")

    async def can_use_tool(tool: str, args: dict[str, Any], context: ToolPermissionContext) -> PermissionResult:
        assert theirs is not None
        id = context.tool_use_id or ""
        asked = next(filter(None, (each.take_ask(id) for each in list(sessions.values()))), None)
        answer = await theirs(tool, args, context)
        is_edited = isinstance(answer, PermissionResultAllow) and answer.updated_input not in (None, args)
        if asked is None:
            unjudged = PermissionResultDeny(message="The approver changed the arguments, which stoplog has not judged.")
            return unjudged if is_edited else answer
        call, ruling = asked
        if isinstance(answer, PermissionResultDeny):
            await asyncio.to_thread(reporter.refuse, call)
            return answer
        final = await asyncio.to_thread(reporter.grant, call, ruling, True, answer.updated_input if is_edited else None)
        if final.verdict != "allow":
            return PermissionResultDeny(message=final.reason)
        return dataclasses.replace(answer, updated_input=final.changes.get("args", args))

    timeout = options.get("approval_timeout", APPROVAL_TIMEOUT) + 60
    hooks: dict[Any, list[HookMatcher]] = dict(sdk_options.hooks or {})
    for name in events.HOOKS:
        if name == "ConfigChange":  # no setting switches these hooks off
            continue
        hooks[name] = [*hooks.get(name, []), HookMatcher(hooks=[on_hook], timeout=timeout, on_failure="block")]
    return dataclasses.replace(sdk_options, hooks=hooks, can_use_tool=can_use_tool if theirs else None)
