"""The resident process's end of the hooks' pipe: each step is answered on a thread of its own."""

import os
import socket
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from stoplog.client.gateway import NoAnswer
from stoplog.hooks import other_agents
from stoplog.hooks.command import module_of, no_verdict, options_in, printed, read_input, seconds_allowed
from stoplog.hooks.command_options import engine_for, reporter_for
from stoplog.hooks.core import LATE, Hook
from stoplog.hooks.environment import OF_HOOK
from stoplog.hooks.notes import FileNotes
from stoplog.hooks.notices import with_notices
from stoplog.hooks.session_points import SessionPoints
from stoplog.saving.saver import Saver

if TYPE_CHECKING:
    from stoplog.client.reporter import VerdictSource

_BEAT = 0.2  # seconds between signs of life


class HookServer:
    def __init__(self, listener: socket.socket, saver: Saver) -> None:
        self._listener, self.saver = listener, saver
        self._running: set[socket.socket] = set()
        self._latest = time.monotonic()

    @property
    def active_at(self) -> float:
        return time.monotonic() if self._running else self._latest

    def serve(self) -> None:
        while True:
            try:
                connection = self._listener.accept()[0]
            except OSError:  # too many files are open, until a step ends
                time.sleep(_BEAT)
                continue
            self._running.add(connection)
            threading.Thread(target=self._attend, args=(connection,), daemon=True).start()

    def _attend(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError):  # the hook has gone, or it was none
            try:
                connection.settimeout(60)
                step = _HookStep(b"".join(iter(lambda: connection.recv(1 << 20), b"")), self.saver)
                threading.Thread(target=step.run, daemon=True).start()
                while not step.is_done.wait(_BEAT) and time.monotonic() < step.deadline:
                    connection.sendall(b" ")
                connection.sendall(step.output() + b"\0")
            finally:
                self._running.discard(connection)
                self._latest = time.monotonic()


class _HookStep:
    def __init__(self, request: bytes, saver: Saver) -> None:
        id, directory, count, rest = request.split(b"\0", 3)
        *words, rest = rest.split(b"\0", int(count))
        variables, _, self._given = (b"\0" + rest).partition(b"\0\0")
        self._id, self._directory, self._saver = id.decode(), os.fsdecode(directory), saver
        self._runtime, *self._arguments = map(os.fsdecode, words)
        self._variables = dict(each.partition("=")[::2] for each in os.fsdecode(variables).split("\0"))
        self._output: bytes | None = None
        self.is_done, self.deadline = threading.Event(), time.monotonic() + 60

    def output(self) -> bytes:
        if self._output is None:
            return no_verdict(self._runtime, self._given, NoAnswer("its hook ran out of time. Run `stoplog doctor`"))
        return self._output

    def run(self) -> None:
        OF_HOOK.set(self._variables)
        try:
            self._output = printed(*self._answer())
        except Exception as error:
            self._output = no_verdict(self._runtime, self._given, error)
        finally:
            self.is_done.set()

    def _answer(self) -> list[dict[str, Any] | None]:
        runtime, payload = read_input(self._runtime, self._given)
        events, options = module_of(runtime, "events"), options_in(self._arguments, self._directory)
        if runtime != self._runtime and other_agents.needs_no_verdict(
            runtime, payload, module_of(runtime, "install"), options
        ):
            return [{}]
        if "token_file" in options:
            with open(options["token_file"], encoding="utf-8-sig") as file:
                options["token"] = file.read().strip()
        options = {"agent": runtime} | options | ({} if events.CAN_ASK else {"wait": "1"})
        self.deadline = time.monotonic() + seconds_allowed(options)
        session = events.session_in(payload)
        notes = FileNotes(runtime, session)
        where = "on the console" if "url" in options or "local" not in options else "in `stoplog console`"
        reporter = reporter_for(options, _CountingOnce(engine_for(options), self._id))
        points = SessionPoints(self._saver, notes, session, options["agent"], self._id)
        hook = Hook(session, reporter, notes, f"Ask your user to approve it {where}.", points, options)
        output = events.answer(payload, hook)
        if os.urandom(1)[0] < 4:
            notes.forget_old(time.time())
        if points.notice is not None:
            return list(events.telling_both(payload, output, points.notice))
        is_offline = "url" in options
        if "quiet" not in options and (options.get("offline") == "local" if is_offline else "local" in options):
            return with_notices(output, lambda text: events.telling(payload, output, text), notes, is_offline)
        return [output]


class _CountingOnce:
    """A hook sends its step again if this process dies. A prompt or a result then keeps its event's id."""

    def __init__(self, engine: "VerdictSource", id: str) -> None:
        self._engine, self._id = engine, id

    def check(self, event: dict[str, Any]) -> dict[str, Any]:
        is_the_step = event["type"] in ("request", "tool_result") and not event["id"].startswith(LATE)
        return self._engine.check(event | {"id": self._id} if is_the_step else event)

    def count(self, usages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return self._engine.count(usages)

    def wait(self, decision: dict[str, Any], timeout: float) -> dict[str, Any]:
        return self._engine.wait(decision, timeout)
