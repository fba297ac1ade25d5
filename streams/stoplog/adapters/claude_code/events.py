"""A hook's input to events, and decisions to the hook's output."""

from __future__ import annotations

import time

from stoplog.adapters.reporter import cannot_apply
from stoplog.importers.usage import claude_code_usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stoplog.adapters.hooks.core import Hook
    from stoplog.adapters.reporter import Fields

CAN_ASK = True
HOOKS = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop", "SubagentStop")

# A tool's output keeps its shape, or Claude Code ignores the replacement. These keys choose the shape.
_TAGS = ("type", "status", "mode", "media_type", "mimeType")


def permission(verdict: str, reason: str, **more: Any) -> Fields:
    output = {"hookEventName": "PreToolUse", "permissionDecision": verdict, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output | more}


def failure(payload: Fields, reason: str) -> Fields:
    """The answer when there is no verdict."""
    name = payload.get("hook_event_name")
    if name == "UserPromptSubmit":
        return {"decision": "block", "reason": reason}
    if name == "PostToolUse":
        return _output(_withheld(payload.get("tool_response"), reason), reason)
    return {} if name in HOOKS and name != "PreToolUse" else permission("deny", reason)


def session_in(payload: Fields) -> str:
    return str(payload["session_id"])


def answer(payload: Fields, hook: Hook, can_ask: bool = True) -> Fields:
    """`{}` is "no objection". An `allow` would skip the user's own permission prompt."""
    name = payload["hook_event_name"]
    if name in ("Stop", "SubagentStop"):
        deadline = time.monotonic() + 1  # the last reply reaches the transcript a moment later
        while not _catch_up(payload, hook) and time.monotonic() < deadline:
            time.sleep(0.03)
    elif name in ("UserPromptSubmit", "PreToolUse"):
        _catch_up(payload, hook)
    if name == "PostToolBatch" and (reason := hook.notes.take(_stop_note(payload))):
        return {"continue": False, "stopReason": reason}
    if name == "UserPromptSubmit":
        ruling = hook.prompt(payload["prompt"])
        return {} if ruling.verdict == "allow" else failure(payload, ruling.reason)
    if name == "PreToolUse":
        return _before(payload, hook, can_ask)
    if name in ("PostToolUse", "PostToolUseFailure"):
        return _after(payload, hook)
    return {}


def _call_in(payload: Fields) -> tuple[str, str, Fields]:
    return payload["tool_use_id"], payload["tool_name"], payload["tool_input"]


def _subagent_in(payload: Fields) -> str | None:
    return payload.get("agent_type") or payload.get("agent_id") if payload.get("agent_id") else None


def _before(payload: Fields, hook: Hook, can_ask: bool) -> Fields:
    ruling = hook.before(*_call_in(payload), payload.get("cwd"), can_ask=can_ask, subagent=_subagent_in(payload))
    rewritten = {"updatedInput": ruling.changes["args"]} if ruling.changes else {}
    if ruling.verdict == "deny":
        return permission("deny", ruling.reason)
    if ruling.verdict == "ask":
        return permission("ask", ruling.reason, **rewritten)
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | rewritten} if rewritten else {}


def _after(payload: Fields, hook: Hook) -> Fields:
    failed = payload["hook_event_name"] == "PostToolUseFailure"
    result = payload.get("error" if failed else "tool_response")
    ruling = hook.after(*_call_in(payload), result, failed, _subagent_in(payload))
    if ruling.verdict == "allow" and not ruling.changes:
        return {}
    if failed:
        # An error's text cannot be replaced. If it must not be read, the run stops before the next call of the model.
        kinds = {hit["kind"] for hit in ruling.decision.get("hits", ()) if hit["mode"] == "enforce"}
        reason = cannot_apply("result") if ruling.changes else ruling.reason
        if kinds != {"detect_thrashing"}:
            hook.notes.put(
                _stop_note(payload), f"{reason} The error is still in this conversation, so start a new one."
            )
        return {"hookSpecificOutput": {"hookEventName": "PostToolUseFailure", "additionalContext": reason}}
    return _output(ruling.changes["result"]) if ruling.verdict == "allow" else failure(payload, ruling.reason)


def _stop_note(payload: Fields) -> str:
    return f"stop-{payload.get('agent_id') or 'main'}"


def _output(result: Any, reason: str | None = None) -> Fields:
    output = {"hookEventName": "PostToolUse", "updatedToolOutput": result}
    return {"hookSpecificOutput": output | ({"additionalContext": reason} if reason else {})}


def _withheld(value: Any, reason: str) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _TAGS and len(str(v)) < 40 else _withheld(v, reason) for k, v in value.items()}
    if isinstance(value, list):
        return [_withheld(item, reason) for item in value[:1]]
    return reason if isinstance(value, str) and value else value


def _catch_up(payload: Fields, hook: Hook) -> bool:
    """Reports what only the transcript shows: usage, and refused asks. False while a turn's last reply is to come."""
    path, agent = payload.get("transcript_path") or "", payload.get("agent_id")
    if agent:
        path = payload.get("agent_transcript_path") or f"{path.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl"
    lines = hook.catch_up(path, claude_code_usage, agent or "main", subagent=_subagent_in(payload))
    messages = [line["message"] for line in lines if isinstance(line.get("message"), dict)]
    for message in messages:
        for block in message["content"] if isinstance(message.get("content"), list) else ():
            if block.get("type") == "tool_result":
                hook.refused(block["tool_use_id"])
    return any(message.get("stop_reason") not in (None, "tool_use") for message in messages)
