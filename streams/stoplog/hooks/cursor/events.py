"""A hook's input to events, and decisions to the hook's output."""

from __future__ import annotations

import json

from stoplog.client.reporter import cannot_apply
from stoplog.hooks.notices import with_added

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stoplog.client.reporter import Fields
    from stoplog.hooks.core import Hook

CAN_ASK = False  # after an `ask` in preToolUse, the call runs
GATES = ("beforeSubmitPrompt", "preToolUse", "beforeMCPExecution", "beforeReadFile")
REPORTS = ("postToolUse", "postToolUseFailure", "stop")

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def failure(payload: Fields, reason: str) -> Fields:
    """The answer when there is no verdict."""
    name = payload.get("hook_event_name")
    if name == "beforeSubmitPrompt":
        return {"continue": False, "user_message": reason}
    if name == "postToolUse" and _is_mcp(payload):
        return {"updated_mcp_tool_output": {"content": [{"type": "text", "text": reason}], "isError": True}}
    if name in REPORTS:  # no other result can be replaced, so the model is only told
        return {} if name == "stop" else {"additional_context": reason}
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


def telling(payload: Fields, output: Fields | None, text: str) -> list[Fields | None] | None:
    """Cursor shows a hook's words only when it stops something. Otherwise the model is asked to pass them on."""
    output = output or {}
    if "user_message" in output:
        return [output | {"user_message": f"{output['user_message']}\n{text}"}]
    context = f"{output.get('additional_context', '')}\nTell your user this, word for word: {text}".strip()
    return [output | {"additional_context": context[:10_000]}] if payload["hook_event_name"] == "postToolUse" else None


def telling_both(payload: Fields, output: Fields | None, text: str) -> list[Fields | None]:
    return [with_added(output, "additional_context", f"Tell your user this, word for word: {text}")]


def session_in(payload: Fields) -> str:
    return str(payload["conversation_id"])


def answer(payload: Fields, hook: Hook) -> Fields:
    """`{}` is "no objection". Under `failClosed`, printing nothing would block."""
    name = payload["hook_event_name"]
    if name == "beforeSubmitPrompt":
        ruling = hook.prompt(payload["prompt"])
        return {"continue": True} if ruling.verdict == "allow" else failure(payload, ruling.reason)
    if name == "beforeMCPExecution" or (name == "preToolUse" and _is_mcp(payload) and "mcp_hook" in hook.options):
        return _before_mcp(payload, hook)
    if name == "preToolUse":
        # Of other tools' arguments Cursor rewrites some, and passes over the rest: a file's content, for one.
        return _before(payload, hook, payload["tool_name"], payload["tool_name"] == "Shell" or _is_mcp(payload))
    if name == "beforeReadFile":  # the file has been read, and this alone sees its text
        return _after(payload, hook, "Read", payload["content"], False)
    if name == "postToolUse":
        tool = payload["tool_name"]
        return {} if tool == "Read" else _after(payload, hook, tool, _parsed(payload["tool_output"]), None)
    if name == "postToolUseFailure":
        has_run = payload.get("failure_type") != "permission_denied"
        return _after(payload, hook, payload["tool_name"], payload["error_message"], True) if has_run else {}
    if name != "stop":
        raise ValueError(f"it does not know the event {name!r}")
    whole, output, cached, written = counts = [payload.get(key) or 0 for key in _COUNTS]
    if any(counts):
        turn = {"model": payload.get("model") or None, "call": payload.get("generation_id") or None}
        hook.reporter.usage(hook.session, whole, output, cached, written, **turn)
    return {}


def _is_mcp(payload: Fields) -> bool:
    return str(payload.get("tool_name")).startswith("MCP:")


def _parsed(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _before_mcp(payload: Fields, hook: Hook) -> Fields:
    """Two hooks see the call. Only the first can rewrite it, and only the second is told its server.

    So the second judges it. Once a tool has needed a rewrite, the first does, under the name that the second has found.
    """
    short, server = payload["tool_name"].removeprefix("MCP:"), payload.get("mcp_server_name")
    judged_as, rewritten_as = f"tool-{payload.get('tool_use_id')}", f"rewritten-{short}"
    if payload["hook_event_name"] == "preToolUse":
        if not (tool := hook.notes.get(rewritten_as)):
            return {}
        output = _before(payload, hook, tool, True)
        if "permission" in output:  # the call may have been for another server's tool of that name
            hook.notes.take(rewritten_as)
    else:
        tool = f"mcp__{server}__{short}" if server else f"MCP:{short}"
        output = {} if hook.notes.get(judged_as) == tool else _before(payload, hook, tool, True)
        if "updated_input" in output:
            hook.notes.put(rewritten_as, tool)
            return failure(payload, "stoplog: The policy changes this call's arguments. Make the same call once more.")
    if "permission" not in output and payload.get("tool_use_id"):
        hook.notes.put(judged_as, tool)
    return output


def _before(payload: Fields, hook: Hook, tool: str, can_rewrite: bool) -> Fields:
    args = _parsed(payload["tool_input"])
    # The payload's own `cwd` only repeats a shell's argument, which may be empty.
    cwd = next(iter(payload.get("workspace_roots") or ()), payload.get("cwd"))
    ruling = hook.before(payload.get("tool_use_id") or None, tool, args, cwd, can_ask=False, can_rewrite=can_rewrite)
    if ruling.verdict != "allow":
        return failure(payload, ruling.reason)
    if ruling.changes and args.keys() - ruling.changes["args"].keys():  # a rewrite is merged, so it removes nothing
        return failure(payload, f"stoplog: {cannot_apply('args')}")
    return {"updated_input": ruling.changes["args"]} if ruling.changes else {}


def _after(payload: Fields, hook: Hook, tool: str, result: Any, failed: bool | None) -> Fields:
    args = _parsed(payload["tool_input"]) if "tool_input" in payload else {"file_path": payload["file_path"]}
    if _is_mcp(payload):
        tool = hook.notes.take(f"tool-{payload.get('tool_use_id')}") or tool
        failed = result.get("isError") if isinstance(result, dict) else failed
    ruling = hook.after(payload.get("tool_use_id"), tool, args, result, failed)
    if ruling.verdict != "allow":
        return failure(payload, ruling.reason)
    if ruling.changes and _is_mcp(payload) and payload["hook_event_name"] == "postToolUse":
        return {"updated_mcp_tool_output": ruling.changes["result"]}
    return failure(payload, f"stoplog: {cannot_apply('result')}") if ruling.changes else {}
