"""`stoplog hook RUNTIME`: reading one hook's input and options, and its answer when there is no verdict.

A runtime is a package with two modules. `events.py` has `CAN_ASK`, `session_in(payload)`, `answer(payload, hook)` and
`failure(payload, reason)`; the last two give what is printed, or None for nothing. Its `telling(payload, output, text)`
gives the lines that also show `text` to the user, or None where that step cannot. After a call, its
`telling_both(payload, output, text)` gives those that show it to the model too. `install.py` is read by `setup.py`.
"""

import json
import os
import time
from collections.abc import Callable
from typing import Any

from stoplog.client.gateway import NoAnswer, body_of
from stoplog.client.reporter import APPROVAL_TIMEOUT
from stoplog.hooks import command_options, other_agents
from stoplog.hooks.engines import EngineStarter
from stoplog.hooks.environment import variable
from stoplog.host.obstacles import obstacle_in

RUNTIMES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "cursor": "cursor",
    "gemini": "gemini",
    "opencode": "opencode",
    "copilot": "copilot",
}

_FLAGS = ("wait", "json", "local", "quiet", "mcp_hook")
_FILES = ("token_file", "kafka_config")


def module_of(runtime: str, name: str) -> Any:
    return __import__(f"stoplog.hooks.{RUNTIMES[runtime]}.{name}", fromlist=[name])


def read_input(runtime: str, given: bytes) -> tuple[str, dict[str, Any]]:
    """The runtime that sent it, and the payload. Half a surrogate pair, as in cut output, becomes a question mark."""
    payload = dict(json.loads(given))
    if b"\\ud" in given or b"\\uD" in given or b"\xed" in given:
        payload = json.loads(body_of(payload))
    return other_agents.sender_of(payload) if runtime == "claude-code" else runtime, payload


def printed(*lines: dict[str, Any] | None) -> bytes:
    return "".join(f"{json.dumps(line)}\n" for line in lines if line is not None).encode()


def no_verdict(runtime: str, given: bytes, error: Exception) -> bytes:
    cause = f"its input lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
    if isinstance(error, OSError) and not isinstance(error, NoAnswer):
        cause = (obstacle_in(error, error.filename) or cause).rstrip(".")
    try:
        runtime, payload = read_input(runtime, given)
    except (ValueError, TypeError, RecursionError):
        payload = {}
    return printed(module_of(runtime, "events").failure(payload, f"stoplog gave no verdict: {cause}."))


def after_failure(
    runtime: str, arguments: list[str], given: bytes, error: Exception, exchange: Callable[[float], bytes]
) -> bytes:
    """Starts the resident process, and tries again. That is safe, since each event keeps its id."""
    try:
        options = options_in(arguments)
        timeout, starter = max(float(options.get("timeout", command_options.TIMEOUT)), 1), EngineStarter(False)
        last, deadline = time.monotonic() + seconds_allowed(options) - timeout, time.monotonic() + timeout
        try:
            while not isinstance(error, TimeoutError) and time.monotonic() < min(deadline, last):
                starter.start()
                time.sleep(0.02)
                try:
                    return exchange(timeout)
                except OSError as again:
                    error = again
                if isinstance(error, ConnectionResetError):  # it ran, perhaps for long, and has ended
                    deadline = time.monotonic() + timeout
        except NoAnswer as said:
            error = said
        cause = getattr(error, "strerror", None) or str(error) or "it timed out"
        raise NoAnswer(f"its engine did not answer ({cause}). Run `stoplog doctor`")
    except Exception as final:
        return no_verdict(runtime, given, final)


def seconds_allowed(options: dict[str, str]) -> int:
    """A little under what `setup` gives the hook: some runtimes run the call when that runs out."""
    waiting = float(options.get("approval_timeout", APPROVAL_TIMEOUT))
    longest = command_options.longest_hook(waiting, float(options.get("timeout", command_options.TIMEOUT)))
    return round(min(max(longest, 0), 10**9)) + 2


def options_in(arguments: list[str], directory: str = "/") -> dict[str, str]:
    """With `--local` the environment is not read, since an agent could start another with its own `STOPLOG_URL`."""
    names = () if "--local" in arguments else command_options.OPTIONS
    options = {name: value for name in names if (value := variable(f"STOPLOG_{name.upper()}"))}
    words = iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        name = flag.removeprefix("--").replace("-", "_")
        if name not in (*command_options.OPTIONS, *_FLAGS, "offline", "token_file") or not flag.startswith("--"):
            raise ValueError(f"the hook has no option {flag}")
        options[name] = value if equals else "1" if name in _FLAGS else next(words, "")
    return options | {name: os.path.join(directory, options[name]) for name in _FILES if name in options}
