"""`stoplog hook RUNTIME`: one hook's input on stdin, and its answer on stdout, whatever goes wrong.

A runtime is a package with two modules. `events.py` has `CAN_ASK`, `session_in(payload)`, `answer(payload, hook)` and
`failure(payload, reason)`; the last two give what is printed, or None for nothing. Its `telling(payload, output, text)`
gives the lines that also show `text` to the user, or None where that step cannot. `install.py` is read by `setup.py`.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import time

from stoplog.client.reporter import APPROVAL_TIMEOUT
from stoplog.hooks import command_options, other_agents
from stoplog.hooks.core import Hook
from stoplog.hooks.notes import FileNotes
from stoplog.hooks.notices import with_notices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from stoplog.client.reporter import Fields

RUNTIMES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "cursor": "cursor",
    "gemini": "gemini",
    "opencode": "opencode",
    "copilot": "copilot",
}

_FLAGS = ("wait", "json", "local", "quiet")


def module_of(runtime: str, name: str) -> Any:
    return __import__(f"stoplog.hooks.{RUNTIMES[runtime]}.{name}", fromlist=[name])


def main(runtime: str, arguments: list[str]) -> NoReturn:
    events = module_of(runtime, "events")
    payload: Fields = {}
    try:
        # Half a surrogate pair, as in cut output, becomes a question mark.
        text = json.dumps(json.loads(sys.stdin.buffer.read()), ensure_ascii=False)
        payload = dict(json.loads(text.encode(errors="replace")))
        if runtime == "claude-code" and (sender := other_agents.sender_of(payload)) != runtime:
            runtime, events = sender, module_of(sender, "events")
            if other_agents.needs_no_verdict(sender, payload, module_of(sender, "install"), _options(arguments)):
                _end_with({})
        options = {"agent": runtime} | _options(arguments) | ({} if events.CAN_ASK else {"wait": "1"})
        late = "stoplog gave no verdict: its hook ran out of time. Run `stoplog doctor`."
        signal.signal(signal.SIGALRM, lambda *_: _end_with(events.failure(payload, late)))
        signal.alarm(_seconds_allowed(options))
        session = events.session_in(payload)
        notes = FileNotes(runtime, session)
        where = "on the console" if "url" in options or "local" not in options else "in `stoplog console`"
        hook = Hook(session, command_options.reporter_for(options), notes, f"Ask your user to approve it {where}.")
        output = events.answer(payload, hook)
        if os.urandom(1)[0] < 4:
            notes.forget_old(time.time())
        is_offline = "url" in options
        if "quiet" not in options and (options.get("offline") == "local" if is_offline else "local" in options):
            _end_with(*with_notices(output, lambda text: events.telling(payload, output, text), notes, is_offline))
    except Exception as error:
        cause = f"its input lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        if isinstance(error, OSError):
            from stoplog.host.obstacles import obstacle_in

            cause = (obstacle_in(error, error.filename) or cause).rstrip(".")
        output = events.failure(payload, f"stoplog gave no verdict: {cause}.")
    _end_with(output)


def _seconds_allowed(options: dict[str, str]) -> int:
    """A little under what `setup` gives the hook: some runtimes run the call when that runs out."""
    waiting = float(options.get("approval_timeout", APPROVAL_TIMEOUT))
    longest = command_options.longest_hook(waiting, float(options.get("timeout", command_options.TIMEOUT)))
    return round(min(max(longest, 0), 10**9)) + 2


def _end_with(*lines: Fields | None) -> NoReturn:
    signal.alarm(0)
    for line in lines:
        if line is not None:
            print(json.dumps(line), flush=True)
    os._exit(0)  # tidying the interpreter takes longer than the verdict


def _options(arguments: list[str]) -> dict[str, str]:
    """With `--local` the environment is not read, since an agent could start another with its own `STOPLOG_URL`."""
    names = () if "--local" in arguments else command_options.OPTIONS
    options = {name: value for name in names if (value := os.environ.get(f"STOPLOG_{name.upper()}"))}
    words = iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        name = flag.removeprefix("--").replace("-", "_")
        if name not in (*command_options.OPTIONS, *_FLAGS, "offline", "token_file") or not flag.startswith("--"):
            raise ValueError(f"the hook has no option {flag}")
        options[name] = value if equals else "1" if name in _FLAGS else next(words, "")
    if "token_file" in options:
        with open(options["token_file"], encoding="utf-8-sig") as file:
            options["token"] = file.read().strip()
    return options
