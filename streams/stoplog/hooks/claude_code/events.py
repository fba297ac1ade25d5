"""A hook's input to events, and decisions to the hook's output."""

from __future__ import annotations

import json
import time

from stoplog.client.reporter import cannot_apply
from stoplog.hooks import notices
from stoplog.hooks.core import only_advises
from stoplog.hooks.large_results import LARGEST_RESULT
from stoplog.importers.usage import claude_code_usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stoplog.client.reporter import Fields
    from stoplog.hooks.core import Hook

CAN_ASK = True
CALLS = ("PreToolUse", "PreSkillShellCommand")
_ENDINGS = ("Stop", "SubagentStop", "StopFailure", "Interrupt", "SessionEnd")
HOOKS = ("UserPromptSubmit", *CALLS, "PostToolUse", "PostToolUseFailure", "PostToolBatch", *_ENDINGS, "ConfigChange")


def permission(event: str, verdict: str, reason: str, **more: Any) -> Fields:
    output = {"hookEventName": event, "permissionDecision": verdict, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output | more}


def failure(payload: Fields, reason: str) -> Fields:
    """The answer when there is no verdict."""
    name = payload.get("hook_event_name")
    if name == "UserPromptSubmit":
        return {"decision": "block", "reason": reason}
    if name == "PostToolUse":
        from stoplog.hooks.claude_code.shapes import withheld

        return _output(withheld(str(payload.get("tool_name")), payload.get("tool_response"), reason), reason)
    if name in CALLS:
        return permission(name, "deny", reason)
    return {} if name in HOOKS else permission("PreToolUse", "deny", reason)


telling, telling_both = notices.told_to_user, notices.told_to_both


def session_in(payload: Fields) -> str:
    return str(payload["session_id"])


def answer(payload: Fields, hook: Hook, can_ask: bool = True) -> Fields:
    """`{}` is "no objection". An `allow` would skip the user's own permission prompt."""
    name = payload["hook_event_name"]
    if name in _ENDINGS:
        _end(payload, hook)
    elif name in ("UserPromptSubmit", *CALLS):
        _catch_up(payload, hook)
    if name == "PostToolBatch":
        for call in payload.get("tool_calls", ()):  # the ask of one that ran has been taken by now
            hook.refused(call["tool_use_id"])
        if reason := hook.notes.take(_stop_note(payload)):
            return {"continue": False, "stopReason": reason}
    if name == "UserPromptSubmit":
        return _prompt(payload, hook)
    if name in CALLS:
        return _before(payload, hook, can_ask)
    if name in ("PostToolUse", "PostToolUseFailure"):
        return _after(payload, hook)
    if name == "ConfigChange" and payload.get("file_path"):
        return _settings_changed(payload["file_path"])
    return {}


def _prompt(payload: Fields, hook: Hook) -> Fields:
    """A subagent's result comes as a prompt too. It starts no turn, and is not the user's word."""
    text = payload["prompt"]
    is_result = text.lstrip().startswith("<task-notification>") and payload.get("source") != "user"
    ruling = hook.after(None, "Agent", {}, text, False) if is_result else hook.prompt(text, payload.get("cwd"))
    if ruling.verdict == "allow" and not (is_result and ruling.changes):
        return {}
    blocked = failure(payload, cannot_apply("result") if ruling.verdict == "allow" else ruling.reason)
    if any("Secrets" in hit["kind"] for hit in ruling.decision.get("hits", ())):  # or the block's message repeats it
        blocked["hookSpecificOutput"] = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": True}
    return blocked


def _end(payload: Fields, hook: Hook) -> None:
    name = payload["hook_event_name"]
    deadline = time.monotonic() + 1  # the last reply, or a refusal, reaches the transcript a moment later
    while not _catch_up(payload, hook) and time.monotonic() < deadline:
        if name not in ("Stop", "SubagentStop") and not (name == "Interrupt" and hook.notes.starting("ask-")):
            break
        time.sleep(0.03)
    if name == "SessionEnd" or not payload.get("agent_id"):
        hook.withdraw_asks(of_subagents=name == "SessionEnd" or payload.get("background_tasks") == [])


def _settings_changed(path: str) -> Fields:
    """A block keeps the edit from this session. The file stays as it is, for `stoplog doctor` to find."""
    from pathlib import Path

    from stoplog.hooks.off_switches import switched_on

    reason = next(switched_on("disableAllHooks", [Path(path)]), None)
    return {"decision": "block", "reason": reason} if reason else {}


def _call_in(payload: Fields) -> tuple[str, str, Fields]:
    return payload["tool_use_id"], payload["tool_name"], payload["tool_input"]


def _subagent_in(payload: Fields) -> str | None:
    return payload.get("agent_type") or payload.get("agent_id") if payload.get("agent_id") else None


def _before(payload: Fields, hook: Hook, can_ask: bool) -> Fields:
    name = payload["hook_event_name"]
    is_tool = name == "PreToolUse"  # an ask or a rewrite would only stop a skill's command
    ruling = hook.before(
        *_call_in(payload),
        payload.get("cwd"),
        can_ask=can_ask and is_tool,
        can_rewrite=is_tool,
        subagent=_subagent_in(payload),
        subagent_run=payload.get("agent_id"),
    )
    rewritten = {"updatedInput": ruling.changes["args"]} if ruling.changes else {}
    if ruling.verdict == "deny":
        return permission(name, "deny", ruling.reason)
    if ruling.verdict == "ask":
        return permission(name, "ask", ruling.reason, **rewritten)
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | rewritten} if rewritten else {}


def _after(payload: Fields, hook: Hook) -> Fields:
    failed = payload["hook_event_name"] == "PostToolUseFailure"
    result = payload.get("error" if failed else "tool_response")
    if len(json.dumps(result)) > LARGEST_RESULT:
        from stoplog.hooks.claude_code.shapes import as_read

        result = as_read(payload["tool_name"], result)
    ruling = hook.after(*_call_in(payload), result, failed, _subagent_in(payload))
    if ruling.verdict == "allow" and not ruling.changes:
        return {}
    if failed:
        # An error's text cannot be replaced. If it must not be read, the run stops before the next call of the model.
        reason = cannot_apply("result") if ruling.changes else ruling.reason
        if only_advises(ruling):
            reason = reason.rpartition("\n\n")[2]  # the model reads the error itself
        else:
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
