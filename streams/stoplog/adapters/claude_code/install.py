"""Adding the hook to a Claude Code settings file, and leaving all else in it as it is."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

from stoplog.adapters.claude_code.events import HOOKS
from stoplog.host.files import InputError, replace_file

_OURS = "stoplog hook claude-code"


def install(path: Path, arguments: list[str], seconds: float) -> None:
    """An earlier installation is replaced. `seconds` is the longest that the hook may take."""
    # -P: a folder named stoplog in the agent's project must not stand in for the package.
    command = shlex.join([sys.executable, "-P", "-m", *_OURS.split(), *arguments])
    # Without `onFailure`, a hook that crashes or times out lets the call through.
    ours = {"type": "command", "command": command, "timeout": round(seconds), "onFailure": "block"}
    try:
        settings = json.loads((path.read_text("utf-8-sig").strip() if path.exists() else "") or "{}")
        hooks = settings.setdefault("hooks", {})
        for name in HOOKS:
            hooks[name] = [*filter(None, map(_without_ours, hooks.get(name, []))), {"hooks": [ours]}]
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON, so it is left as it is: {error}") from None
    except (AttributeError, TypeError):
        raise InputError(f"{path}: not laid out as Claude Code's settings, so it is left as it is") from None
    replace_file(path, (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode())


def _without_ours(group: dict[str, Any]) -> dict[str, Any] | None:
    others = [hook for hook in group.get("hooks", []) if _OURS not in hook.get("command", "")]
    return group if len(others) == len(group.get("hooks", [])) else group | {"hooks": others} if others else None
