"""Claude Code transcripts: one JSON object a line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stoplog.importers.run import ImportedRun, text_of
from stoplog.importers.usage import claude_code_usage

# `user` lines that the program wrote, not a person.
_GENERATED = ("<local-command", "<bash-stdout>", "<bash-stderr>", "<task-notification", "[Request interrupted")
_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>|^Tool loaded\.$", re.DOTALL | re.MULTILINE)


def session_of(line: dict[str, Any], path: Path) -> str | None:
    return line.get("sessionId")


def is_line(line: dict[str, Any]) -> bool:
    # Gemini CLI's log of prompts has a `sessionId` too, with text for a message.
    return ("sessionId" in line and not isinstance(line.get("message"), str)) or line.get("type") in (
        "summary",
        "file-history-snapshot",
    )


def read(lines: list[dict[str, Any]], path: Path) -> Iterator[ImportedRun]:
    """A subagent has a run, and so a clock, of its own: `progress` lines may be written late."""
    actors: dict[str | None, list[dict[str, Any]]] = {}
    unread = ImportedRun("", None)
    for line in _with_queued(list(map(_unwrapped, lines))):
        if line.get("type") in ("user", "assistant"):
            subagent = (line.get("agentId") or "subagent") if line.get("isSidechain") else None
            actors.setdefault(subagent, []).append(line)
        elif isinstance(line.get("message"), dict):
            unread.skipped[f"message of the unknown type {line.get('type')}"] += 1
    yield from (_run(subagent, own) for subagent, own in actors.items())
    yield unread


def _unwrapped(line: dict[str, Any]) -> dict[str, Any]:
    """Some versions keep a subagent's lines only inside its parent's `progress` lines."""
    match line:
        case {"type": "progress", "data": {"message": {"message": dict()} as inner} as data}:
            return {**line, **inner, "isSidechain": True, "agentId": data.get("agentId")}
    return line


def _with_queued(lines: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """What a person types during a turn gets no `user` line. It is an attachment or, in older versions, only seen
    to enter the queue and to be removed from it."""
    is_attached = any((line.get("attachment") or {}).get("type") == "queued_command" for line in lines)
    queue: list[dict[str, Any]] = []
    for line in lines:
        match line:
            case {"attachment": {"type": "queued_command", "prompt": content} as queued}:
                if queued.get("commandMode", "prompt") == "prompt":
                    yield line | {"type": "user", "message": {"content": content}, "isMeta": queued.get("isMeta")}
            case {"type": "queue-operation", "operation": "enqueue"}:
                queue += [] if text_of(line.get("content")).startswith(_GENERATED) else [line]
            case {"type": "queue-operation", "operation": "popAll"}:  # taken back to be edited
                queue.clear()
            case {"type": "queue-operation", "operation": operation} if queue:
                typed = queue.pop(0)
                if operation == "remove" and not is_attached:
                    name = f"queued:{typed.get('timestamp')}"
                    yield line | {"type": "user", "uuid": name, "message": {"content": typed.get("content")}}
            case _:
                yield line


def _run(subagent: str | None, lines: list[dict[str, Any]]) -> ImportedRun:
    # One reply is spread over several lines that each carry usage, and the last has the final count.
    usages = {line["message"].get("id"): claude_code_usage(line) for line in lines}
    calls: dict[str, dict[str, Any]] = {}
    early: dict[str, dict[str, Any]] = {}  # results that the file holds before their calls
    run = ImportedRun("", "claude-code")
    run.subagent = subagent
    for number, line in enumerate(lines):
        message = line["message"]
        run.session = line["sessionId"]
        run.cwd = line.get("cwd") or run.cwd
        run.branch = line.get("gitBranch")
        run.at(line.get("timestamp"))
        content, name = message.get("content"), line.get("uuid") or f"line-{number}"
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        text = text_of(content)
        if any(block.get("type") == "tool_result" for block in blocks):  # other text beside it was typed meanwhile
            text = _REMINDER.sub("", text).strip()
        if line["type"] == "assistant":
            if message.get("model") != "<synthetic>":
                run.model = message.get("model")
            for usage in usages.pop(message.get("id"), ()):
                run.add("usage", f"usage:{usage['call'] or name}", **usage)
            if text:
                run.add("llm_response", name, text=text)
        elif text and not _is_generated(line, text):
            run.add("request", name, text=text)
        for block in blocks:
            if block.get("type") == "tool_use":
                calls[block["id"]] = block
                run.add_call(f"call:{block['id']}", block["name"], block.get("input"), block["id"])
                if block["id"] in early:
                    _add_result(run, block, early.pop(block["id"]))
            elif block.get("type") == "tool_result":
                if block["tool_use_id"] in calls:
                    _add_result(run, calls[block["tool_use_id"]], block)
                else:
                    early[block["tool_use_id"]] = block
            elif block.get("type") in ("server_tool_use", "mcp_tool_use"):
                run.skipped[f"{block['type']}, which is no call of a local tool"] += 1
    for call, block in early.items():
        _add_result(run, {"id": call, "name": "unknown"}, block)
    return run


def _is_generated(line: dict[str, Any], text: str) -> bool:
    """A subagent's prompt is among these: it starts no turn of the session."""
    marked = any(line.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
    return marked or text.startswith(_GENERATED)


def _add_result(run: ImportedRun, call: dict[str, Any], block: dict[str, Any]) -> None:
    result, failed = block.get("content", ""), bool(block.get("is_error"))
    run.add("tool_result", f"result:{call['id']}", tool=call["name"], call=call["id"], result=result, is_error=failed)
