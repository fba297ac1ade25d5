"""Copilot CLI and Cursor also run the hooks in Claude Code's settings, and send them their own payloads."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from stoplog.client.reporter import Fields


def sender_of(payload: Fields) -> str:
    """By the payload, since a Claude Code that one of the others started has that one's environment."""
    if "conversation_id" in payload or "cursor_version" in payload:
        return "cursor"
    if "timestamp" in payload and not {"tool_use_id", "permission_mode"} & set(payload):
        return "copilot"
    return "claude-code"


def needs_no_verdict(runtime: str, payload: Fields, install: Any, options: dict[str, str]) -> bool:
    is_idle = payload.get("hook_event_name") in ("sessionEnd", "subagentStop")  # Cursor's, with nothing to report
    return is_idle or _has_own_hook(runtime, install, options)


def _has_own_hook(runtime: str, install: Any, options: dict[str, str]) -> bool:
    """Whether `setup` gave it one that asks the same engine, which would count each step twice."""
    import re

    from stoplog.hooks.setup import HookSpec
    from stoplog.host.files import InputError

    if "url" not in options and "local" not in options:
        return False
    engine = f"--url={options['url']}" if "url" in options else "--local"
    command = re.compile(rf"stoplog hook {runtime} '?{re.escape(engine)}[ '\"]")
    try:
        found = [each for managed in (False, True) for each in install.changes(HookSpec(runtime, None, 0, managed))]
    except (InputError, OSError):
        return False
    return any(each.after != each.before and command.search(each.before or "") for each in found)
