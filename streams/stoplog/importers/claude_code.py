"""Claude Code transcripts: one JSON object a line."""

import marshal
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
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


def read(lines: Iterable[dict[str, Any]], path: Path) -> Iterator[ImportedRun]:
    """A subagent has a run, and so a clock, of its own: `progress` lines may be written late. It reads twice."""
    actors: dict[str | None, _Actor] = defaultdict(_Actor)
    unread, is_attached = ImportedRun("", None), False
    for line in map(_unwrapped, lines):
        is_attached |= (line.get("attachment") or {}).get("type") == "queued_command"
        if line.get("type") in ("user", "assistant"):
            actors[_subagent_of(line)].note_usage(line)
    for line in _with_queued(map(_unwrapped, lines), is_attached):
        if line.get("type") in ("user", "assistant"):
            actors[_subagent_of(line)].read(line)
        elif isinstance(line.get("message"), dict):
            unread.skipped[f"message of the unknown type {line.get('type')}"] += 1
    yield from (actor.finished() for actor in actors.values())
    yield unread


def _subagent_of(line: dict[str, Any]) -> str | None:
    return (line.get("agentId") or "subagent") if line.get("isSidechain") else None


def _unwrapped(line: dict[str, Any]) -> dict[str, Any]:
    """Some versions keep a subagent's lines only inside its parent's `progress` lines."""
    match line:
        case {"type": "progress", "data": {"message": {"message": dict()} as inner} as data}:
            return {**line, **inner, "isSidechain": True, "agentId": data.get("agentId")}
    return line


def _with_queued(lines: Iterable[dict[str, Any]], is_attached: bool) -> Iterator[dict[str, Any]]:
    """What a person types during a turn gets no `user` line. It is an attachment or, in older versions, only seen
    to enter the queue and to be removed from it."""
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


class _Actor:
    """The main agent, or one subagent."""

    def __init__(self) -> None:
        self._run, self._lines = ImportedRun("", "claude-code"), 0
        self._usages: dict[str | None, bytes] = {}  # packed, since there is one for each reply of the file
        self._tools: dict[str, str] = {}  # by call
        self._early: dict[str, dict[str, Any]] = {}  # results that the file holds before their calls

    def note_usage(self, line: dict[str, Any]) -> None:
        """One reply is spread over several lines that each carry usage, and the last has the final count."""
        self._usages[line["message"].get("id")] = marshal.dumps(claude_code_usage(line))

    def read(self, line: dict[str, Any]) -> None:
        run, message, number, early = self._run, line["message"], self._lines, self._early
        self._lines += 1
        run.subagent = _subagent_of(line)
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
            packed = self._usages.pop(message.get("id"), None)
            for usage in marshal.loads(packed) if packed else ():
                run.add("usage", f"usage:{usage['call'] or name}", **usage)
            if text:
                run.add("llm_response", name, text=text)
        elif text and not _is_generated(line, text):
            run.add("request", name, text=text)
        for block in blocks:
            if block.get("type") == "tool_use":
                self._tools[block["id"]] = sys.intern(block["name"])
                run.add_call(f"call:{block['id']}", block["name"], block.get("input"), block["id"])
                if block["id"] in early:
                    _add_result(run, block["name"], early.pop(block["id"]))
            elif block.get("type") == "tool_result":
                if block["tool_use_id"] in self._tools:
                    _add_result(run, self._tools[block["tool_use_id"]], block)
                else:
                    early[block["tool_use_id"]] = block
            elif block.get("type") in ("server_tool_use", "mcp_tool_use"):
                run.skipped[f"{block['type']}, which is no call of a local tool"] += 1

    def finished(self) -> ImportedRun:
        for block in self._early.values():
            _add_result(self._run, "unknown", block)
        return self._run


def _is_generated(line: dict[str, Any], text: str) -> bool:
    """A subagent's prompt is among these: it starts no turn of the session."""
    marked = any(line.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
    return marked or text.startswith(_GENERATED)


def _add_result(run: ImportedRun, tool: str, block: dict[str, Any]) -> None:
    call, result, failed = block["tool_use_id"], block.get("content", ""), bool(block.get("is_error"))
    run.add("tool_result", f"result:{call}", tool=tool, call=call, result=result, is_error=failed)
