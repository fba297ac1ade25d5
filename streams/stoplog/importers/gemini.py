"""Gemini CLI's chats: a heading and then one message a line or, in older versions, one object with `messages`."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from stoplog.importers.run import ImportedRun, text_of
from stoplog.importers.usage import gemini_usage

_SHELL = "run_shell_command"
# `user` messages that the program wrote, not a person.
_GENERATED = ("<session_context>", "<hook_context>")
_LISTED = re.compile(r"^ +- (.+)$", re.MULTILINE)
# Only the closing lines count: what the command printed may hold the same words.
_FAILED = re.compile(r"^Exit Code: -?[1-9]\d*(\n(Signal|Background PIDs|Process Group PGID): .*)*(\n</\w+>)?\Z", re.M)


def is_line(line: dict[str, Any]) -> bool:
    return "sessionId" in line and "projectHash" in line


def session_of(line: dict[str, Any], path: Path) -> str | None:
    """A subagent's file does not name its parent, but lies in `chats/PARENT`."""
    folder = path.absolute().parent
    return folder.name if line.get("kind") == "subagent" and folder.parent.name == "chats" else line.get("sessionId")


def read(lines: Iterable[dict[str, Any]], path: Path) -> Iterator[ImportedRun]:
    heading, messages = next(filter(is_line, lines)), _messages(lines)
    run = ImportedRun(session_of(heading, path) or "", "gemini-cli")
    run.subagent = heading["sessionId"] if heading.get("kind") == "subagent" else None
    run.cwd = _project_root(heading, messages, path)
    for message in messages:
        run.at(message.get("timestamp"))
        text = _text(message)
        if message["type"] == "user" and text and not run.subagent and not text.startswith(_GENERATED):
            run.add("request", message["id"], text=text)
        elif message["type"] == "gemini":
            _add_reply(run, message, text)
        elif message["type"] not in ("user", "info", "warning", "error"):
            run.skipped[f"message of the unknown type {message['type']}"] += 1
    yield run


def _messages(lines: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """A message is written again whenever it grows. Rewinds and patches change only what the model is shown next."""
    found: dict[str, dict[str, Any]] = {}
    for line in lines:
        if "id" in line:
            found[line["id"]] = found.get(line["id"], {}) | {k: v for k, v in line.items() if v is not None}
        for message in line.get("$set", line).get("messages", ()):
            found.setdefault(message["id"], message)
    return list(found.values())


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    return text_of([part for part in parts if not (isinstance(part, dict) and part.get("thought"))])


def _project_root(heading: dict[str, Any], messages: list[dict[str, Any]], path: Path) -> str | None:
    """The heading has only its digest, which picks it from the directories that are named in and beside the file."""
    named = list(heading.get("directories") or ())
    named += [found for text in map(_text, messages) if text.startswith(_GENERATED) for found in _LISTED.findall(text)]
    markers = (folder / ".project_root" for folder in path.absolute().parents[1:3])
    named += [marker.read_text("utf-8", "replace").strip() for marker in markers if marker.is_file()]
    return next((each for each in named if sha256(each.encode()).hexdigest() == heading["projectHash"]), None)


def _add_reply(run: ImportedRun, message: dict[str, Any], text: str) -> None:
    run.model = message.get("model") or run.model
    for usage in gemini_usage(message):
        run.add("usage", f"usage:{message['id']}", **usage)
    if text:
        run.add("llm_response", message["id"], text=text)
    calls = message.get("toolCalls") or ()
    for call in calls:
        args = call.get("args") or {}
        within = args.get("dir_path", args.get("directory")) if call["name"] == _SHELL else None
        run.add_call(f"call:{call['id']}", call["name"], call.get("args"), call["id"], within)
    for call in calls:
        if call.get("result") is not None:
            run.at(call.get("timestamp"))
            result = _result(call["result"])
            failed = call.get("status") != "success" or (call["name"] == _SHELL and bool(_FAILED.search(str(result))))
            run.add(
                "tool_result",
                f"result:{call['id']}",
                tool=call["name"],
                call=call["id"],
                result=result,
                is_error=failed,
            )


def _result(parts: Any) -> Any:
    match parts:
        case [{"functionResponse": {"response": response}}] if len(response) == 1:
            return response.get("output", response.get("error", response))
    return parts
