"""The local engine as a hook reaches it, and what stands in for a gateway that cannot be reached."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import sys
import time

from stoplog.client.gateway import Gateway, NoAnswer, Refusal, failure
from stoplog.host import places
from stoplog.host.atomic import write_whole

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

    from stoplog.client.reporter import Fields

_FETCH_EVERY = 300  # seconds
_OFFLINE = {"labels": {"offline": "true"}}
_LONGEST_ADDRESS = 100  # bytes of a socket's path


class LocalEngine(Gateway):
    """It starts the engine if that is not running. `holder` names the token."""

    def __init__(self, holder: str, timeout: float, is_offline: bool = False) -> None:
        super().__init__("http://localhost", None, timeout, holder)
        self._is_offline, self._starter = is_offline, EngineStarter(is_offline)

    def ask(self, route: str, body: bytes | None, timeout: float) -> Fields:
        """A resend is safe, since an event's id makes it count once."""
        deadline, refusals = time.monotonic() + timeout, 0
        while True:
            try:
                self.token = self._read_token()
                return super().ask(route, body, max(deadline - time.monotonic(), 0.01))
            except Refusal as refusal:  # by now, the engine has replaced a token that was missing or damaged
                if refusal.code != "unauthorized" or (refusals := refusals + 1) > 1:
                    raise
            except NoAnswer:
                if time.monotonic() > deadline:
                    raise
                self._starter.start()
            time.sleep(0.02)

    def unanswered(self, error: NoAnswer) -> Fields:
        return failure(
            "no_answer", f"stoplog gave no verdict: its engine did not answer ({error}). Run `stoplog doctor`."
        )

    def connected(self, timeout: float) -> socket.socket:
        """The resident process works in the engine's folder, so its threads never have to change directory."""
        path = places.engine(self._is_offline, places.SOCKET)
        connection, near = socket.socket(socket.AF_UNIX), os.path.relpath(os.path.realpath(path))
        try:
            connection.settimeout(timeout)
            if len(os.fsencode(near)) < _LONGEST_ADDRESS:
                connection.connect(near)
            else:
                with contextlib.chdir(os.path.dirname(path)):
                    connection.connect(places.SOCKET)
        except OSError:
            connection.close()
            raise
        return connection

    def _read_token(self) -> str:
        try:
            with open(places.engine(self._is_offline, f"{self.holder}.token"), "rb") as file:
                return "".join(chr(byte) for byte in file.read(200) if 32 < byte < 127)
        except OSError:
            return ""  # the engine makes it when it is asked


class EngineStarter:
    def __init__(self, is_offline: bool) -> None:
        self._is_offline, self._started = is_offline, -1.0
        self._process: Popen[bytes] | None = None

    def start(self) -> None:
        """An engine that cannot work says why on its standard output, and ends with a status above 0."""
        if self._process is not None:
            if (status := self._process.poll()) is None or (status <= 0 and time.monotonic() - self._started < 0.5):
                return
            said, self._process = self._process.communicate()[0].decode(errors="replace").strip(), None
            if status > 0:
                raise NoAnswer(said.rpartition("\n")[2].rstrip(".") or f"it ended with status {status}")
        import subprocess

        command = [sys.executable, "-P", "-m", "stoplog.local", *["offline"] * self._is_offline]
        self._started, self._process = (
            time.monotonic(),
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            ),
        )


class WithFallback:
    """A gateway, and for when it does not answer, either `allow` or the local engine under the policy last fetched."""

    def __init__(self, gateway: Gateway, local: LocalEngine | None) -> None:
        self._gateway, self._local, self._is_offline = gateway, local, False
        gateway.sets_deadlines = False  # a call that it decides too late may have run

    def check(self, event: Fields) -> Fields:
        if not self._is_offline:
            decision = self._gateway.check(event)
            self._is_offline = (decision.get("error") or {}).get("code") == "no_answer"
            if not self._is_offline:
                if self._local is not None:
                    self._fetch_policy()
                return decision
        if self._local is None:
            return {"verdict": "allow"}
        return self._local.check(event | _OFFLINE)

    def count(self, usages: list[Fields]) -> list[Fields]:
        if not self._is_offline:
            return self._gateway.count(usages)
        return self._local.count([each | _OFFLINE for each in usages]) if self._local else []

    def wait(self, decision: Fields, timeout: float) -> Fields:
        return (self._local if self._local and self._is_offline else self._gateway).wait(decision, timeout)

    def _fetch_policy(self) -> None:
        path = places.policy(True)
        if os.path.exists(path) and 0 <= time.time() - os.stat(path).st_mtime < _FETCH_EVERY:
            return
        try:
            answer = self._gateway.ask("policy", None, self._gateway.timeout)
        except (NoAnswer, Refusal):
            return
        if "digest" in answer:
            write_whole(path, json.dumps(answer["policy"]).encode(), private=True)
