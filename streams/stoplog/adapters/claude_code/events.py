"""A hook's input to events, and decisions to the hook's output."""

from __future__ import annotations

import json
import time

from stoplog.adapters.reporter import Call, cannot_apply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from stoplog.adapters.claude_code.notes import Notes
    from stoplog.adapters.reporter import Fields, Reporter

HOOKS = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop", "SubagentStop")

_COUNTS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cache_read_input_tokens",
    "cache_write_tokens": "cache_creation_input_tokens",
}
# A tool's output keeps its shape, or Claude Code ignores the replacement. These keys choose the shape.
_TAGS = ("type", "status", "mode", "media_type", "mimeType")


def permission(verdict: str, reason: str, **more: Any) -> Fields:
    output = {"hookEventName": "PreToolUse", "permissionDecision": verdict, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output | more}


def failure(hook: Fields, reason: str) -> Fields:
    """The answer when there is no verdict."""
    name = hook.get("hook_event_name")
    if name == "UserPromptSubmit":
        return {"decision": "block", "reason": reason}
    if name == "PostToolUse":
        return _output(_withheld(hook.get("tool_response"), reason), reason)
    return {} if name in HOOKS and name != "PreToolUse" else permission("deny", reason)


def call_in(hook: Fields) -> Call:
    subagent = hook.get("agent_type") or hook.get("agent_id") if hook.get("agent_id") else None
    return Call(hook["session_id"], hook["tool_use_id"], hook["tool_name"], hook["tool_input"], subagent=subagent)


def answer(hook: Fields, reporter: Reporter, notes: Notes, can_ask: bool = True) -> Fields:
    """`{}` is "no objection". An `allow` would skip the user's own permission prompt."""
    name = hook["hook_event_name"]
    if name in ("Stop", "SubagentStop"):
        deadline = time.monotonic() + 1  # the last reply reaches the transcript a moment later
        while not _catch_up(hook, reporter, notes) and time.monotonic() < deadline:
            time.sleep(0.03)
    elif name in ("UserPromptSubmit", "PreToolUse"):
        _catch_up(hook, reporter, notes)
    if name == "PostToolBatch" and (reason := notes.take(_stop_note(hook))):
        return {"continue": False, "stopReason": reason}
    if name == "UserPromptSubmit":
        ruling = reporter.report(hook["session_id"], "request", text=hook["prompt"])
        return {} if ruling.verdict == "allow" else failure(hook, ruling.reason)
    if name == "PreToolUse":
        return _before(call_in(hook), reporter, notes, can_ask)
    if name in ("PostToolUse", "PostToolUseFailure"):
        return _after(hook, reporter, notes)
    return {}


def _before(call: Call, reporter: Reporter, notes: Notes, can_ask: bool) -> Fields:
    ruling = reporter.call(call, can_ask=can_ask)
    rewritten = {"updatedInput": ruling.changes["args"]} if ruling.changes else {}
    if ruling.verdict == "deny":
        return permission("deny", ruling.reason)
    if ruling.verdict == "ask":
        notes.put(call.id, {"session": call.session, "tool": call.tool, "args": call.args, "asked": ruling.decision})
        return permission("ask", ruling.reason, **rewritten)
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | rewritten} if rewritten else {}


def _after(hook: Fields, reporter: Reporter, notes: Notes) -> Fields:
    call, failed = call_in(hook), hook["hook_event_name"] == "PostToolUseFailure"
    if asked := notes.take(call.id):  # it ran, so its user approved it
        reporter.ran(Call(call.session, call.id, asked["tool"], asked["args"]))
    ruling = reporter.result(call, hook.get("error") if failed else hook.get("tool_response"), failed)
    if ruling.verdict == "allow" and not ruling.changes:
        return {}
    if failed:
        # An error's text cannot be replaced. If it must not be read, the run stops before the next call of the model.
        kinds = {hit["kind"] for hit in ruling.decision.get("hits", ()) if hit["mode"] == "enforce"}
        reason = cannot_apply("result") if ruling.changes else ruling.reason
        if kinds != {"detect_thrashing"}:
            notes.put(_stop_note(hook), f"{reason} The error is still in this conversation, so start a new one.")
        return {"hookSpecificOutput": {"hookEventName": "PostToolUseFailure", "additionalContext": reason}}
    return _output(ruling.changes["result"]) if ruling.verdict == "allow" else failure(hook, ruling.reason)


def _stop_note(hook: Fields) -> str:
    return f"stop-{hook.get('agent_id') or 'main'}"


def _output(result: Any, reason: str | None = None) -> Fields:
    output = {"hookEventName": "PostToolUse", "updatedToolOutput": result}
    return {"hookSpecificOutput": output | ({"additionalContext": reason} if reason else {})}


def _withheld(value: Any, reason: str) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _TAGS and len(str(v)) < 40 else _withheld(v, reason) for k, v in value.items()}
    if isinstance(value, list):
        return [_withheld(item, reason) for item in value[:1]]
    return reason if isinstance(value, str) and value else value


def _catch_up(hook: Fields, reporter: Reporter, notes: Notes) -> bool:
    """Reports what only the transcript shows: usage, and refused asks. False while a turn's last reply is to come."""
    session, path, agent = hook["session_id"], hook.get("transcript_path") or "", hook.get("agent_id")
    if agent:
        path = hook.get("agent_transcript_path") or f"{path.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl"
    note, usages = f"read-{agent or 'main'}", {}
    start = end = notes.get(note) or 0
    for text in _lines_from(path, start):
        end += len(text)
        if b'"usage"' in text or b'"tool_result"' in text:
            message = _message_in(text)
            if message.get("usage") and message.get("model") != "<synthetic>":
                usages[message.get("id")] = message  # a reply takes several lines, and the last has the whole count
            for block in message["content"] if isinstance(message.get("content"), list) else ():
                if block.get("type") == "tool_result" and (asked := notes.take(block["tool_use_id"])):
                    reporter.refuse(Call(session, block["tool_use_id"], asked["tool"], asked["args"]))
    subagent = hook.get("agent_type") or agent if agent else None
    for call, message in usages.items():
        counts = {ours: message["usage"].get(theirs) or 0 for ours, theirs in _COUNTS.items()}
        ruling = reporter.report(session, "usage", model=message.get("model"), call=call, subagent=subagent, **counts)
        if "seq" not in ruling.decision:
            return True  # it is sent again next time; the same `call` counts once
    if end > start:
        notes.put(note, end)
    return any(message.get("stop_reason") not in (None, "tool_use") for message in usages.values())


def _lines_from(path: str, start: int) -> Iterator[bytes]:
    try:
        with open(path, "rb") as transcript:
            transcript.seek(start)
            yield from (line for line in transcript if line.endswith(b"\n"))
    except FileNotFoundError:  # nothing has been said yet
        return


def _message_in(text: bytes) -> Fields:
    try:
        return dict(json.loads(text)["message"])
    except (ValueError, LookupError, TypeError):
        return {}
