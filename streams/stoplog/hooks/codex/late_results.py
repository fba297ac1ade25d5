"""Results for which Codex runs no hook: a failure of an MCP tool or a patch, and what a command prints until it yields.

The next hook finds them in the rollout. The model has read them by then, so they are judged but cannot be withheld.
"""

from __future__ import annotations

from stoplog.hooks.core import likeness, only_advises
from stoplog.importers.run import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from stoplog.client.reporter import Fields, Ruling
    from stoplog.hooks.core import Hook

_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_IN_SCRIPT = "exec-"  # the start of the id of a call that a script makes


def expect(hook: Hook, id: str, tool: str, thread: str) -> None:
    hook.notes.put(f"awaited-{id}", {"id": id, "tool": tool, "thread": thread})


def arrived(hook: Hook, id: str) -> None:
    hook.notes.take(f"awaited-{id}")


def judged(hook: Hook, lines: list[Fields], thread: str, subagent: str | None) -> list[Ruling]:
    """The rulings that would have withheld or changed a result."""
    rulings = [
        hook.after_reading(likeness(call, {"text": text}), call, tool, text, failed, subagent)
        for call, tool, text, failed in _unjudged(hook, lines, thread)
    ]
    return [each for each in rulings if each.verdict != "allow" or each.changes]


def warning_of(ruling: Ruling) -> str:
    if ruling.verdict == "allow":
        why = " ".join(hit["reason"] for hit in ruling.decision["hits"] if hit["mode"] == "enforce")
        return f"stoplog: Codex showed the model a result before it could be redacted. Do not repeat it. {why}"
    if only_advises(ruling):
        return ruling.reason
    return f"stoplog: Codex showed the model a result before it could be withheld. Do not act on it. {ruling.reason}"


def _unjudged(hook: Hook, lines: list[Fields], thread: str) -> Iterator[tuple[str, str, str, bool | None]]:
    """Each with its call, tool, text and whether it failed. Codex writes an output after the hook for it, if any."""
    for item in (line["payload"] for line in lines if line.get("type") == "response_item"):
        if item.get("type") not in _OUTPUTS:
            continue
        call, text = str(item.get("call_id")), text_of(item.get("output"))
        heading, parted, rest = text.partition("\nOutput:\n")
        body, note = rest if parted else text, hook.notes.take(f"awaited-{call}")
        if parted and "\nProcess running with session ID" in heading:
            yield call, "Bash", body, None
        elif note:
            is_failure = note["tool"] in ("Bash", "apply_patch") or note["tool"].startswith("mcp__")
            yield call, note["tool"], body, is_failure or None
        elif parted and heading.startswith("Script "):  # the model reads only what a script prints of its calls
            inner = [each for each in hook.notes.starting(f"awaited-{_IN_SCRIPT}") if each["thread"] == thread]
            for each in inner:
                arrived(hook, each["id"])
            if inner:
                yield inner[0]["id"], inner[0]["tool"], body, None
            elif '"session_id":' in body:  # it has polled a command that still runs
                yield call, "Bash", body, None
