"""Codex CLI rollouts: one `{timestamp, type, payload}` a line."""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from stoplog.importers.run import Run, arguments, parsed

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell")
_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_MESSAGES = {"user_message": "request", "agent_message": "llm_response"}


def is_line(line: dict[str, Any]) -> bool:
    return isinstance(line.get("payload"), dict) and "timestamp" in line and "session" not in line


def session_of(line: dict[str, Any]) -> str | None:
    return _parent(line["payload"]) or line["payload"]["id"] if line.get("type") == "session_meta" else None


def _parent(meta: dict[str, Any]) -> str | None:
    found: Any = meta
    for key in ("source", "subagent", "thread_spawn", "parent_thread_id"):
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, str) else None


def read(lines: list[dict[str, Any]]) -> Iterator[Run]:
    meta = next((line["payload"] for line in lines if line["type"] == "session_meta"), None)
    if meta is None:
        raise ValueError("it has no session_meta line")
    run = Run(_parent(meta) or meta["id"], "codex")
    subagent = meta["id"] if _parent(meta) else None
    # A forked subagent's file starts with a copy of its parent's history. Ids come from content, so that a step
    # which several files hold is one event.
    run.subagent = None if meta.get("forked_from_id") else subagent
    run.cwd = meta.get("cwd")
    tools: dict[str, str] = {}
    seen: Counter[str] = Counter()
    total = None
    for line in lines:
        payload = line["payload"]
        kind = payload.get("type")
        run.at(line["timestamp"])
        if line["type"] == "turn_context":
            run.model, run.cwd = payload.get("model"), payload.get("cwd") or run.cwd
        elif kind == "task_started" and payload.get("turn_id", "") >= meta["id"]:  # both are UUIDs ordered by time
            run.subagent = subagent
        elif kind in _MESSAGES and not (kind == "user_message" and run.subagent):
            name = _name(run, kind, payload["message"])
            seen[name] += 1
            run.add(_MESSAGES[kind], f"{name}-{seen[name]}", text=payload["message"])
        elif kind == "token_count" and payload.get("info") and payload["info"]["total_token_usage"] != total:
            total, last = payload["info"]["total_token_usage"], payload["info"]["last_token_usage"]
            counts = last["input_tokens"], last["output_tokens"], last.get("cached_input_tokens", 0)
            run.add_usage(f"usage:{_name(run, total)}", *counts)
        elif kind in ("function_call", "custom_tool_call"):
            _add_call(run, payload, tools)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            call, output = payload["call_id"], payload["output"]
            tool = tools.get(call, "unknown")
            run.add("tool_result", f"result:{call}", tool=tool, call=call, result=output, is_error=_failed(output))
    yield run


def _name(run: Run, *content: object) -> str:
    return sha256(ascii((run.subagent, content)).encode()).hexdigest()[:20]


def _add_call(run: Run, payload: dict[str, Any], tools: dict[str, str]) -> None:
    tool, call = payload["name"], payload["call_id"]
    args = arguments(payload["arguments"]) if "arguments" in payload else {"input": payload["input"]}
    if tool in _SHELLS:
        tool, args = "shell", {"command" if key == "cmd" else key: value for key, value in args.items()}
    tools[call] = tool
    run.add_call(f"call:{call}", tool, args, call, args.get("workdir") if tool == "shell" else None)


def _failed(output: Any) -> bool | None:
    wrapped = parsed(output)
    if isinstance(wrapped, dict) and isinstance(wrapped.get("metadata"), dict) and "exit_code" in wrapped["metadata"]:
        return bool(wrapped["metadata"]["exit_code"])
    # Only the heading counts: what the command printed may hold the same words.
    status = _STATUS.search(output.partition("\nOutput:")[0]) if isinstance(output, str) else None
    return None if status is None else int(status[1]) != 0
