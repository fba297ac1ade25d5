"""A hook's input to events, and decisions to the hook's output."""

from __future__ import annotations

import json
import os

from stoplog.client.reporter import cannot_apply
from stoplog.hooks.core import likeness
from stoplog.hooks.environment import variable
from stoplog.hooks.notes import FileNotes
from stoplog.hooks.notices import with_added
from stoplog.importers.usage import copilot_usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stoplog.client.reporter import Fields
    from stoplog.hooks.core import Hook

CAN_ASK = True
HOOKS = ("userPromptSubmitted", "preToolUse", "postToolUse", "postToolUseFailure", "agentStop", "sessionEnd")

# A hook that it found in Claude Code's settings gets the same under other keys.
_OWN_KEYS = {
    "session_id": "sessionId",
    "tool_name": "toolName",
    "tool_input": "toolArgs",
    "tool_result": "toolResult",
    "text_result_for_llm": "textResultForLlm",
    "stop_reason": "stopReason",
    "agent_id": "agentId",
    "agent_type": "agentType",
    "parent_agent_id": "parentAgentId",
}


def home() -> str:
    return variable("COPILOT_HOME") or os.path.expanduser("~/.copilot")


def _own(payload: Fields) -> Fields:
    return {_OWN_KEYS.get(key, key): value for key, value in payload.items()}


def _event_of(payload: Fields) -> str | None:
    """Its own payloads do not name their event."""
    if "toolName" in payload:
        return (
            "postToolUse" if "toolResult" in payload else "postToolUseFailure" if "error" in payload else "preToolUse"
        )
    marks = {"prompt": "userPromptSubmitted", "stopReason": "agentStop", "reason": "sessionEnd"}
    return next((name for key, name in marks.items() if key in payload), None)


def failure(payload: Fields, reason: str) -> Fields | None:
    """The answer when there is no verdict."""
    return stop(_event_of(_own(payload)), reason)


def stop(event: str | None, reason: str) -> Fields | None:
    if event == "userPromptSubmitted":
        return {"decision": "block", "reason": reason}
    if event == "postToolUse":
        return _result(reason)
    if event == "postToolUseFailure":  # an error's text cannot be replaced
        return {"additionalContext": reason}
    if event in ("agentStop", "sessionEnd"):
        return None
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def _result(text: str) -> Fields:
    return {"modifiedResult": {"resultType": "success", "textResultForLlm": text}}


def telling(payload: Fields, output: Fields | None, text: str) -> list[Fields | None] | None:
    is_shown = _event_of(_own(payload)) in ("userPromptSubmitted", "preToolUse")
    return [{"type": "progress", "message": text}, output] if is_shown else None


def telling_both(payload: Fields, output: Fields | None, text: str) -> list[Fields | None]:
    return [{"type": "progress", "message": text}, with_added(output, "additionalContext", text)]


def session_in(payload: Fields) -> str:
    """A subagent has a session of its own and names only its parent. Its calls count in the user's session."""
    payload = _own(payload)
    if not (parent := payload.get("parentAgentId")):
        return str(payload["sessionId"])
    roots = FileNotes("copilot", "root")
    root = str(roots.get(parent) or parent)
    roots.put(payload["agentId"], root)
    return root


def answer(payload: Fields, hook: Hook) -> Fields | None:
    """Nothing is "no objection". An `allow` would skip the user's own permission prompt."""
    payload = _own(payload)
    event, subagent = _event_of(payload), payload.get("agentType") or payload.get("agentId")
    if event is None:
        raise ValueError("its input is of no event that Copilot CLI is known to send")
    if event in ("postToolUse", "postToolUseFailure"):
        return _after(payload, hook, event, subagent)
    _catch_up(hook)
    if event == "preToolUse":
        return _before(payload, hook, subagent)
    if subagent:  # its prompt is not the user's, and was judged as the call that started it
        return None
    if event == "userPromptSubmitted":
        ruling = hook.prompt(payload["prompt"], payload.get("cwd"))
        return None if ruling.verdict == "allow" else stop(event, ruling.reason)
    hook.withdraw_asks(of_subagents=event == "sessionEnd")
    return None


def _is_patch(given: object) -> bool:
    return isinstance(given, str) and given.lstrip().startswith("*** Begin Patch")


def _args(given: Fields | str) -> Fields:
    """They come as an object, as JSON text, or as a bare patch."""
    if _is_patch(given):
        return {"input": given}
    try:
        return json.loads(given) if isinstance(given, str) else given
    except ValueError:
        raise ValueError("the tool's arguments are neither JSON nor a patch") from None


def _call_in(payload: Fields) -> tuple[None, str, Fields]:
    args = _args(payload["toolArgs"])
    # Under Claude Code's names a patch is an `Edit`, whose rules would find no path in it.
    is_patch = isinstance(args, dict) and payload["toolName"] == "Edit" and any(map(_is_patch, args.values()))
    return None, "apply_patch" if is_patch and not {"path", "file_path"} & set(args) else payload["toolName"], args


def _before(payload: Fields, hook: Hook, subagent: str | None) -> Fields | None:
    can_rewrite = not _is_patch(payload["toolArgs"])
    ruling = hook.before(
        *_call_in(payload), payload.get("cwd"), can_ask=True, can_rewrite=can_rewrite, subagent=subagent
    )
    if ruling.verdict == "deny":
        return stop("preToolUse", ruling.reason)
    if ruling.verdict == "allow":
        return {"modifiedArgs": ruling.changes["args"]} if ruling.changes else None
    if ruling.changes:  # once its user approves, it runs the original arguments
        _settle(hook, _args(payload["toolArgs"]), is_refused=False)
        return stop("preToolUse", f"{cannot_apply('args')} {ruling.reason}")
    return {"permissionDecision": "ask", "permissionDecisionReason": ruling.reason}


def _after(payload: Fields, hook: Hook, event: str, subagent: str | None) -> Fields | None:
    failed = event == "postToolUseFailure"
    result = payload["error"] if failed else _own(payload["toolResult"])["textResultForLlm"]
    ruling = hook.after(*_call_in(payload), result, failed or None, subagent)  # a command's status is only in its text
    if ruling.verdict != "allow":
        return stop(event, ruling.reason)
    if not ruling.changes:
        return None
    return stop(event, f"stoplog: {cannot_apply('result')}") if failed else _result(ruling.changes["result"])


def _catch_up(hook: Hook) -> None:
    """Reports what only the transcript shows: usage, and how a prompt ended whose call did not run."""
    prompts = {}
    for line in hook.catch_up(os.path.join(home(), "session-state", hook.session, "events.jsonl"), copilot_usage):
        data = line.get("data") or {}
        if line.get("type") == "permission.requested" and "toolArgs" in data["permissionRequest"]:
            prompts[data["requestId"]] = data["permissionRequest"]["toolArgs"]
        elif line.get("type") == "permission.completed" and data["requestId"] in prompts:
            outcome, is_by_user = data["result"]["kind"], data.get("decisionSource") == "human_response"
            if not outcome.startswith("approved"):  # an approval is reported with its result
                _settle(hook, _args(prompts[data["requestId"]]), is_by_user and outcome.startswith("denied"))


def _settle(hook: Hook, args: Fields, is_refused: bool) -> None:
    """Ends the ask of a call that will not run. Calls have no ids, so it is found by its arguments."""
    for note in hook.notes.starting("ask-"):
        if note.get("like") == likeness("", args) and (asked := hook.take_ask(note["id"])):
            (hook.reporter.refuse if is_refused else hook.reporter.withdraw)(asked[0])
            return
