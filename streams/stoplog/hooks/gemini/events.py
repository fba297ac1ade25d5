"""A hook's input to events, and decisions to the hook's output."""

from __future__ import annotations

import json
import os
import re

from stoplog.client.reporter import cannot_apply
from stoplog.hooks.notices import with_message_and_context
from stoplog.importers.usage import gemini_usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stoplog.client.reporter import Fields
    from stoplog.hooks.core import Hook

# Gemini takes `ask`, but `gemini -p` then ends without a word, and a hook is not told whether anyone is there.
# An `ask` also overrides a denial by Gemini's own policy.
CAN_ASK = False
JUDGED = ("BeforeAgent", "BeforeTool", "AfterTool")
WATCHED = ("AfterAgent", "SessionEnd")  # for usage alone: a denial of `AfterAgent` would make the model try again

# A command's exit status is only in the closing lines of its result.
_FAILED = r"(?m)^Exit Code: -?[1-9]\d*(\n(Signal|Background PIDs|Process Group PGID): .*)*(\n</\w+>)?\Z"


def failure(payload: Fields, reason: str) -> Fields:
    return {} if payload.get("hook_event_name") in WATCHED else {"decision": "deny", "reason": reason}


def telling(payload: Fields, output: Fields | None, text: str) -> list[Fields | None] | None:
    is_shown = payload["hook_event_name"] in ("BeforeAgent", "BeforeTool")
    return [(output or {}) | {"systemMessage": text}] if is_shown else None


def telling_both(payload: Fields, output: Fields | None, text: str) -> list[Fields | None]:
    return [with_message_and_context(payload["hook_event_name"], output, text)]


def session_in(payload: Fields) -> str:
    return str(payload["session_id"])


def answer(payload: Fields, hook: Hook) -> Fields:
    """`{}` is "no objection"."""
    name = payload["hook_event_name"]
    if name not in JUDGED + WATCHED:
        raise ValueError(f"Gemini CLI's hook does not know the event {name}")
    if name == "AfterTool":
        return _after(payload, hook)
    _catch_up(payload, hook)
    if name == "BeforeAgent":
        ruling = hook.prompt(payload["prompt"], payload.get("cwd"))
        return {} if ruling.verdict == "allow" else failure(payload, ruling.reason)
    return _before(payload, hook) if name == "BeforeTool" else {}


def _before(payload: Fields, hook: Hook) -> Fields:
    args = payload["tool_input"]
    ruling = hook.before(None, payload["tool_name"], args, payload.get("cwd"), can_ask=CAN_ASK)
    if ruling.verdict != "allow":
        return failure(payload, ruling.reason)
    if not ruling.changes:
        return {}
    if args.keys() - ruling.changes["args"].keys():  # Gemini may merge the new arguments into the old
        return failure(payload, f"stoplog: {cannot_apply('args')}")
    return {"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": ruling.changes["args"]}}


def _after(payload: Fields, hook: Hook) -> Fields:
    tool, response = payload["tool_name"], payload["tool_response"]
    result, error = _without_media(response.get("llmContent")), response.get("error")
    failed = bool(error) or (tool == "run_shell_command" and bool(re.search(_FAILED, str(result))))
    if error and error["message"] not in str(result):  # of a failure, the model may read either
        result = {"output": result, "error": error["message"]}
    ruling = hook.after(None, tool, payload["tool_input"], result, failed)
    if ruling.verdict != "allow":
        return failure(payload, ruling.reason)
    if not ruling.changes:
        return {}
    # A denial's reason is the only thing that can take a result's place.
    shown = ruling.changes["result"]
    text = shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)
    return failure(payload, f"The call ran, and stoplog has changed its result:\n{text}")


def _without_media(content: Any) -> Any:
    """No rule reads an image, and one may be larger than an event may be."""
    if isinstance(content, list):
        return [_without_media(part) for part in content]
    if isinstance(content, dict) and "inlineData" in content:
        return content | {"inlineData": {"mimeType": content["inlineData"].get("mimeType")}}
    return content


def _catch_up(payload: Fields, hook: Hook) -> None:
    """Subagents' transcripts lie beside the session's, in a folder with its id."""
    if not (path := payload.get("transcript_path")):
        return
    hook.catch_up(path, gemini_usage, os.path.basename(path))
    folder = os.path.join(os.path.dirname(path), hook.session)
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        if name.endswith(".jsonl"):
            hook.catch_up(os.path.join(folder, name), gemini_usage, name, subagent=name.removesuffix(".jsonl"))
