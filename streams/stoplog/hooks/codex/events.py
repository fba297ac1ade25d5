"""A hook's input to events, and decisions to the hook's output."""

from __future__ import annotations

import json
import os

from stoplog.client.reporter import cannot_apply
from stoplog.hooks import notices
from stoplog.importers.usage import codex_usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stoplog.client.reporter import Fields
    from stoplog.hooks.core import Hook

CAN_ASK = False  # Codex takes `ask` for a failure of the hook
ENDINGS = ("Stop", "SubagentStop")  # blocking one of these would make the agent go on


def failure(payload: Fields, reason: str) -> Fields | None:
    """The answer when there is no verdict."""
    name = payload.get("hook_event_name")
    if name in ("UserPromptSubmit", "PostToolUse"):
        return {"decision": "block", "reason": reason}
    return None if name in ENDINGS else _permission("deny", permissionDecisionReason=reason)


def _permission(verdict: str, **more: object) -> Fields:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": verdict} | more}


telling, telling_both = notices.told_to_user, notices.told_to_both


def session_in(payload: Fields) -> str:
    return str(payload["session_id"])


def answer(payload: Fields, hook: Hook) -> Fields | None:
    """None is "no objection". Codex takes an `allow` only together with a rewrite."""
    name, subagent = payload["hook_event_name"], payload.get("agent_type") or payload.get("agent_id")
    if name == "PostToolUse":
        return _after(payload, hook, subagent)
    if name not in ("UserPromptSubmit", "PreToolUse", *ENDINGS):
        raise ValueError(f"it does not know the event {name!r}")
    if path := payload.get("agent_transcript_path" if name == "SubagentStop" else "transcript_path"):
        thread = str(payload.get("agent_id") or payload["session_id"])
        hook.catch_up(path, lambda line: codex_usage(line, thread), os.path.basename(path), subagent=subagent)
    if name in ENDINGS or payload.get("review_only"):  # a review runs nothing, so it must not count as a call
        return None
    if name == "PreToolUse":
        return _before(payload, hook, subagent)
    hook.notes.put("project", payload.get("cwd"))
    ruling = hook.prompt(payload["prompt"], payload.get("cwd"))
    return None if ruling.verdict == "allow" else failure(payload, ruling.reason)


def _before(payload: Fields, hook: Hook, subagent: str | None) -> Fields | None:
    """Codex gives a command's `workdir` as `cwd`. It is put back, or the model would choose what the project is."""
    id, tool, args = _call_in(payload)
    cwd, moved = payload.get("cwd"), {}
    project = hook.notes.get("project") or payload.get("workspace_cwd")
    if tool in ("Bash", "apply_patch") and isinstance(args, dict) and project:
        cwd, moved = project, {} if cwd in (project, None) else {"workdir": cwd}
    args, is_remote = args | moved if moved else args, bool(payload.get("tool_target_is_remote"))
    ruling = hook.before(id, tool, args, cwd, can_ask=False, subagent=subagent, is_remote=is_remote)
    if ruling.verdict != "allow":
        return failure(payload, ruling.reason)
    if not ruling.changes:
        return None
    rewritten = dict(ruling.changes["args"])
    if moved and rewritten.pop("workdir", None) != moved["workdir"]:
        return failure(payload, f"stoplog: {cannot_apply('args')}")
    return _permission("allow", updatedInput=rewritten)


def _call_in(payload: Fields) -> tuple[str, str, Fields]:
    return payload["tool_use_id"], payload["tool_name"], payload["tool_input"]


def _after(payload: Fields, hook: Hook, subagent: str | None) -> Fields | None:
    """The model reads a block's reason in place of the result, so a redacted result is given as one too."""
    ruling = hook.after(*_call_in(payload), payload["tool_response"], None, subagent)
    if ruling.verdict != "allow":
        return failure(payload, ruling.reason)
    if not ruling.changes:
        return None
    result = ruling.changes["result"]
    return failure(payload, result if isinstance(result, str) and result.strip() else json.dumps(result))
