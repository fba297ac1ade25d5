"""Passing on what the local engine has to tell its user: a refused policy, damage, or work that a call removed."""

from __future__ import annotations

import os

from stoplog.host import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from stoplog.client.reporter import Fields
    from stoplog.hooks.notes import Notes

    Printed = list[Fields | None]


def with_notices(
    output: Fields | None, telling: Callable[[str], Printed | None], notes: Notes, is_offline: bool
) -> Printed:
    """The lines to print. Each notice is told once in a session, and once more whenever the engine writes it anew."""
    lines = None
    try:
        found = {
            f"{entry.name} {entry.stat().st_mtime_ns}": entry.path
            for entry in os.scandir(places.engine(is_offline, places.NOTICES))
            if not entry.name.startswith(".")
        }
        told = (notes.get("told") if found else None) or ()
        texts = [f"stoplog: {_read(path)}" for name, path in sorted(found.items()) if name not in told]
        if texts and (lines := telling("\n".join([*texts, "Run `stoplog doctor` for details."]))):
            notes.put("told", list(found))
    except OSError:  # there is none, or it is told again next time. The verdict stands
        pass
    return lines or [output]


def with_added(output: Fields | None, key: str, text: str) -> Fields:
    return (output or {}) | {key: f"{(output or {}).get(key) or ''}\n{text}".lstrip("\n")}


def with_message_and_context(event: str, output: Fields | None, text: str) -> Fields:
    """Claude Code, Codex and Gemini CLI share this form."""
    specific = {"hookEventName": event} | (output or {}).get("hookSpecificOutput", {})
    return with_added(output, "systemMessage", text) | {
        "hookSpecificOutput": with_added(specific, "additionalContext", text)
    }


def told_to_user(payload: Fields, output: Fields | None, text: str) -> Printed | None:
    """In the form of Claude Code and Codex. None at a hook whose message they do not show."""
    is_shown = payload["hook_event_name"] in ("UserPromptSubmit", "PreToolUse")
    return [with_added(output, "systemMessage", text)] if is_shown else None


def told_to_both(payload: Fields, output: Fields | None, text: str) -> Printed:
    return [with_message_and_context(payload["hook_event_name"], output, text)]


def _read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read(2_000)
