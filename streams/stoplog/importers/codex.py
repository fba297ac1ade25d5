"""Codex CLI rollouts: one `{timestamp, type, payload}` a line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from stoplog.importers.codex_scripts import calls_in
from stoplog.importers.run import ImportedRun, arguments, clock_of, parsed, text_of
from stoplog.importers.usage import codex_usage, is_older, is_ordered, older_codex_usage
from stoplog.records.clock import SECOND

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell")
_OWN_NAMESPACES = ("functions", "multi_agent_v1", "collaboration")
COPIED_USAGE = "usage that a fork copied from its parent"
_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_MESSAGES = {"user_message": "request", "agent_message": "llm_response"}
_MESSAGE_ITEMS = {"UserMessage": "user_message", "AgentMessage": "agent_message"}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
# Items that an `event_msg` repeats, or that hold nothing for a rule to judge.
_PASSED_OVER = ("message", "agent_message", "reasoning", "compaction", "ghost_snapshot", "tool_search_output")


def is_line(line: dict[str, Any]) -> bool:
    return isinstance(line.get("payload"), dict) and "timestamp" in line and "session" not in line


def session_of(line: dict[str, Any], path: Path) -> str | None:
    return _parent(line["payload"]) or line["payload"]["id"] if line.get("type") == "session_meta" else None


def _parent(meta: dict[str, Any]) -> str | None:
    found: Any = meta
    for key in ("source", "subagent", "thread_spawn", "parent_thread_id"):
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, str) else None


def read(lines: Iterable[dict[str, Any]], path: Path) -> Iterator[ImportedRun]:
    meta = next((line["payload"] for line in lines if line["type"] == "session_meta"), None)
    if meta is None:
        raise ValueError("it has no session_meta line")
    rollout = _Rollout(meta, _copied(meta, lines))
    for line in lines:
        rollout.read(line)
    if meta.get("forked_from_id") and not any(is_ordered(line["payload"].get("turn_id")) for line in lines):
        rollout.run.forked_from = meta.get("forked_from_id")
    yield rollout.run


def _copied(meta: dict[str, Any], lines: Iterable[dict[str, Any]]) -> int:
    """How many lines of a fork are its parent's. They come before its own first turn, and are written at once."""
    if not meta.get("forked_from_id"):
        return 0
    turns = [line["payload"].get("turn_id") for line in lines]
    if any(is_ordered(turn) for turn in turns):
        own = (number for number, turn in enumerate(turns) if turn and not is_older(turn, meta["id"]))
        return next(own, len(turns))
    # Without such turns the times tell, if they differ. If not, only the parent's own file can.
    began = clock_of(next(iter(lines))["timestamp"])
    return next((number for number, line in enumerate(lines) if clock_of(line["timestamp"]) > began + SECOND // 4), 0)


class _Rollout:
    def __init__(self, meta: dict[str, Any], copied: int) -> None:
        self.run = ImportedRun(_parent(meta) or meta["id"], "codex")
        self.run.cwd = meta.get("cwd")
        self.run.branch = (meta.get("git") or {}).get("branch")  # which it records only at the start
        self._subagent = meta["id"] if _parent(meta) else None
        # A fork's file may start with a copy of its parent's history. Ids come from content, so that a step which
        # several files of one session hold is one event.
        self._copied = copied
        # A fork that only points at that history still starts with its parent's running total.
        self._has_own_total = "history_base" not in meta
        self._has_usage_records = False
        self._total: str | None = None
        self._tier: str | None = None
        self._tools: dict[str, str] = {}  # by call
        self._scripted: list[tuple[Any, str]] = []  # the command and call of each that has no result yet
        self._said: Counter[tuple[str, str]] = Counter()

    def read(self, line: dict[str, Any]) -> None:
        run, payload = self.run, line["payload"]
        kind = payload.get("type")
        run.at(line["timestamp"])
        self._is_copy, self._copied = self._copied > 0, self._copied - 1
        run.subagent = None if self._is_copy else self._subagent
        if line["type"] == "turn_context":
            run.model, run.cwd = payload.get("model"), payload.get("cwd") or run.cwd
        elif line["type"] == "response_item":
            self._read_item(payload)
        elif kind in _MESSAGES:
            self._add_message(kind, payload["message"], kind)
        elif kind == "item_completed":
            item = payload["item"]
            if item["type"] in _MESSAGE_ITEMS:
                self._add_message(_MESSAGE_ITEMS[item["type"]], text_of(item["content"]), kind)
            elif item["type"] == "CommandExecution":
                self._add_execution(item)
        elif found := codex_usage(line):
            if "call" in found[0]:
                self._has_usage_records = True
                self._add_usage(found[0], found[0]["call"] or self._name(payload))
            else:
                self._tier = found[0]["tier"]
        elif not self._has_usage_records and (usage := older_codex_usage(line)):
            total = usage.pop("call")
            if total != self._total and self._has_own_total:
                self._add_usage(usage, self._name(payload["info"]["total_token_usage"]))
            self._total = total

    def _name(self, *content: object) -> str:
        return sha256(ascii((self.run.subagent, content)).encode()).hexdigest()[:20]

    def _add_usage(self, usage: dict[str, Any], name: str) -> None:
        if self._is_copy and not self._subagent:
            self.run.skipped[COPIED_USAGE] += 1
        else:
            known = {key: value for key, value in usage.items() if value is not None}
            self.run.add("usage", f"usage:{name}", **known, tier=self._tier)

    def _add_message(self, kind: str, text: str, form: str) -> None:
        """Each form is counted by itself, so a message that the file holds in both gets one id."""
        if not (kind == "user_message" and self.run.subagent):
            name = self._name(kind, text)
            self._said[form, name] += 1
            self.run.add(_MESSAGES[kind], f"{name}-{self._said[form, name]}", text=text)

    def _read_item(self, item: dict[str, Any]) -> None:
        kind = item.get("type")
        self._has_own_total |= item.get("role") not in ("user", "developer")
        if kind in _CALLS:
            tool, args, call = *_called(item), item.get("call_id") or item["id"]
            self._add_call(call, tool, args)
            if tool == "exec" and isinstance(args.get("input"), str):
                for index, inner in enumerate(calls_in(args["input"], _SHELLS), 1):
                    if command := self._add_call(f"{call}.{index}", *inner):
                        self._scripted.append((command, f"{call}.{index}"))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._add_result(item["call_id"], item["output"], _failed(item["output"]))
        elif kind not in _PASSED_OVER:
            self.run.skipped[f"{kind}, which is no call of a local tool"] += 1

    def _add_call(self, call: str, tool: str, args: dict[str, Any]) -> Any:
        """Returns the command, if it is a shell's."""
        within = command = None
        if tool in _SHELLS:
            tool, args = "shell", {"command" if key == "cmd" else key: value for key, value in args.items()}
            within, command = args.get("workdir", args.get("working_directory")), args.get("command")
        self._tools[call] = tool
        self.run.add_call(f"call:{call}", tool, args, call, within, tool == "shell" or not _is_computed(args))
        return command

    def _add_result(self, call: str, output: Any, failed: bool | None) -> None:
        tool = self._tools.get(call, "unknown")
        self._said["result", call] += 1  # a script can answer more than once
        again = f":{self._said['result', call]}" if self._said["result", call] > 1 else ""
        self.run.add("tool_result", f"result:{call}{again}", tool=tool, call=call, result=output, is_error=failed)

    def _add_execution(self, item: dict[str, Any]) -> None:
        """What ran: the result of a script's command or, if the script computed the command, the call too."""
        if item["id"] in self._tools or item.get("source") in ("user_shell", "unified_exec_interaction"):
            return
        words = item["command"]
        command = words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else words
        if written := next((each for each in reversed(self._scripted) if each[0] in (command, words)), None):
            self._scripted.remove(written)
        else:
            self._add_call(item["id"], "shell", {"command": command, "workdir": _path(item.get("cwd"))})
        status = item.get("exit_code")
        failed = None if status is None else status != 0
        self._add_result(written[1] if written else item["id"], item.get("aggregated_output") or "", failed)


def _called(item: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if item["type"] == "local_shell_call":
        return "shell", {key: value for key, value in item["action"].items() if key != "type" and value is not None}
    tool, namespace = item["name"], item.get("namespace")
    if namespace and namespace not in _OWN_NAMESPACES:
        tool = f"{namespace.removesuffix('__')}__{tool}"
    return tool, arguments(item["arguments"]) if "arguments" in item else {"input": item["input"]}


def _is_computed(value: Any) -> bool:
    if isinstance(value, dict):
        return value.keys() == {"javascript"} or any(map(_is_computed, value.values()))
    return isinstance(value, list) and any(map(_is_computed, value))


def _path(place: str | None) -> str | None:
    if place is None or not place.startswith("file://"):
        return place
    return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(place.removeprefix("file://")))


def _failed(output: Any) -> bool | None:
    wrapped = parsed(output)
    if isinstance(wrapped, dict) and isinstance(wrapped.get("metadata"), dict) and "exit_code" in wrapped["metadata"]:
        return bool(wrapped["metadata"]["exit_code"])
    # Only the heading counts: what the command printed may hold the same words.
    status = _STATUS.search(output.partition("\nOutput:")[0]) if isinstance(output, str) else None
    return None if status is None else int(status[1]) != 0
