"""Whether a tool's result reports a failure."""

import re
from typing import Any

_WORDS = ("error", "exception", "traceback", "failed", "failure", "not found", "denied", "refused")
# Each pattern starts with its literal, which `re` can scan for. One alternation of them all is many times slower.
_WHOLE_WORDS = [(word, re.compile(rf"{word}\b(?<!\w{word})").search) for word in _WORDS]
_BODY_KEYS = ("content", "output", "text")
_STATUS_KEYS = ("is_error", "exit_code", "returncode")
_LEVELS = 8


def reads_as_failure(result: Any, levels: int = _LEVELS) -> bool:
    """By its words, or by an `error` that is not empty."""
    if type(result) is str:
        lowered = result.lower()
        for word, search in _WHOLE_WORDS:
            start = lowered.find(word)
            if start >= 0 and search(lowered, start):
                return True
        return False
    if type(result) is dict:
        error = result.get("error")
        if error is not False and error not in (None, "", [], {}):  # 0 is an error, although it equals False
            return True
        result = [result[key] for key in _BODY_KEYS if key in result]
    return type(result) is list and levels > 1 and any(reads_as_failure(inner, levels - 1) for inner in result)


def failed_by_status(is_error: bool | None, result: Any) -> bool | None:
    """None if there is no flag or exit code to go by. A null code, as of a process that still runs, is none."""
    if is_error or type(result) is not dict:
        return is_error
    statuses = [status for key in _STATUS_KEYS if isinstance(status := result.get(key), int | float)]
    return any(statuses) if statuses else is_error


def was_cancelled(result: Any) -> bool:
    """Claude Code's answer to the rest of a batch, once one of its calls has failed."""
    return type(result) is str and result.startswith("<tool_use_error>Sibling tool call errored")
