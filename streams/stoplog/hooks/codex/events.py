"""A hook's input to events, and decisions to the hook's output."""

from __future__ import annotations

import json
import os

from stoplog.client.reporter import cannot_apply
from stoplog.hooks import notices
from stoplog.hooks.codex import late_results
from stoplog.hooks.core import only_advises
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
    if payload.get("review_only"):  # a review runs nothing, so it must not count as a call
        return None
    late, thread = [], _thread_of(payload)
    if path := payload.get("agent_transcript_path" if name == "SubagentStop" else "transcript_path"):
        lines = hook.catch_up(path, lambda line: codex_usage(line, thread), os.path.basename(path), subagent=subagent)
        late = late_results.judged(hook, lines, thread, subagent)
    warning = "\n".join(dict.fromkeys(map(late_results.warning_of, late)))
    if name in ENDINGS:
        return {"systemMessage": warning} if late else None
    if name == "PreToolUse" and any(each.verdict != "allow" and not only_advises(each) for each in late):
        # This is the first call that the model has chosen since it read that result.
        reason = f"{warning} Make this call again only if your user's request needs it."
        return notices.with_added(failure(payload, reason), "systemMessage", warning)
    output = _before(payload, hook, subagent) if name == "PreToolUse" else _prompt(payload, hook)
    return notices.with_message_and_context(name, output, warning) if late else output


def _thread_of(payload: Fields) -> str:
    return str(payload.get("agent_id") or payload["session_id"])


def _prompt(payload: Fields, hook: Hook) -> Fields | None:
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
    ruling = hook.before(
        id, tool, args, cwd, can_ask=False, subagent=subagent, subagent_run=payload.get("agent_id"), is_remote=is_remote
    )
    if ruling.verdict != "allow":
        return failure(payload, ruling.reason)
    rewritten = dict(ruling.changes.get("args", args))
    if moved and rewritten.pop("workdir", None) != moved["workdir"]:
        return failure(payload, f"stoplog: {cannot_apply('args')}")
    late_results.expect(hook, id, tool, _thread_of(payload))
    return _permission("allow", updatedInput=rewritten) if ruling.changes else None


def _call_in(payload: Fields) -> tuple[str, str, Fields]:
    return payload["tool_use_id"], payload["tool_name"], payload["tool_input"]


def _after(payload: Fields, hook: Hook, subagent: str | None) -> Fields | None:
    """The model reads a block's reason in place of the result, so a redacted result is given as one too."""
    late_results.arrived(hook, payload["tool_use_id"])
    ruling = hook.after(*_call_in(payload), payload["tool_response"], None, subagent)
    if ruling.verdict != "allow":
        return failure(payload, ruling.reason)
    if not ruling.changes:
        return None
    result = ruling.changes["result"]
    return failure(payload, result if isinstance(result, str) and result.strip() else json.dumps(result))
