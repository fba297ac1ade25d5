"""`stoplog hook claude-code`: one hook's input on stdin, and its answer on stdout, whatever goes wrong."""

from __future__ import annotations

import json
import os
import sys
import time

from stoplog.adapters import choosing
from stoplog.adapters.claude_code import events
from stoplog.adapters.claude_code.notes import FileNotes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from stoplog.adapters.reporter import Fields


def main(arguments: list[str]) -> NoReturn:
    hook: Fields = {}
    try:
        # Half a surrogate pair, as in cut output, becomes a question mark.
        text = json.dumps(json.loads(sys.stdin.buffer.read()), ensure_ascii=False)
        hook = dict(json.loads(text.encode(errors="replace")))
        notes = FileNotes(hook["session_id"])
        output = events.answer(hook, choosing.reporter_for({"agent": "claude-code"} | _options(arguments)), notes)
        if hook["hook_event_name"] == "Stop":
            notes.forget_old(time.time())
    except Exception as error:
        cause = f"its input lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        output = events.failure(hook, f"stoplog gave no verdict: {cause}.")
    print(json.dumps(output), flush=True)
    os._exit(0)  # tidying the interpreter takes longer than the verdict


def _options(arguments: list[str]) -> dict[str, str]:
    options = {name: value for name in choosing.OPTIONS if (value := os.environ.get(f"STOPLOG_{name.upper()}"))}
    words = iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        name = flag.removeprefix("--").replace("-", "_")
        if name not in (*choosing.OPTIONS, "json") or not flag.startswith("--"):
            raise ValueError(f"the hook has no option {flag}")
        options[name] = value if equals else "1" if name in ("wait", "json") else next(words, "")
    return options
