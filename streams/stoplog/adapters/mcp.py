"""MCP: a proxy between a client on stdin and stdout, and a server that it starts.

Messages pass as the bytes that they were, so methods that are unknown here still work. Only what is judged is
held up and written anew.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import IO, Any, Unpack

from stoplog.adapters.mcp_judging import (
    Message,
    MessageGuard,
    Requests,
    Sent,
    is_answer,
    key_of,
    mapping,
    not_one_object,
    parsed,
)
from stoplog.client.adapter_options import Decider, Options, reporter_for
from stoplog.client.reporter import Reporter
from stoplog.host import children
from stoplog.host.files import InputError

__all__ = ["guard"]


def guard(command: Sequence[str], engine: Decider, **options: Unpack[Options]) -> int:
    """Runs the server until its client hangs up, and returns its exit status. The process is one session."""
    return relay(command, reporter_for(engine, options), uuid.uuid4().hex)


def relay(command: Sequence[str], reporter: Reporter, session: str, tool_prefix: str = "") -> int:
    # The server must not be able to answer its own asks.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STOPLOG_")}
    try:
        server = children.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    except OSError as error:
        raise InputError(f"{command[0]}: {error.strerror}") from None
    assert server.stdin is not None and server.stdout is not None
    proxy = _StdioProxy(MessageGuard(reporter, session, tool_prefix), _Outlet(sys.stdout.buffer), _Outlet(server.stdin))

    def read_client(to_server: IO[bytes]) -> None:
        with open(os.dup(0), "rb") as lines:  # not sys.stdin, whose lock a blocked thread would hold at exit
            for line in lines:
                proxy.from_client(line)
        proxy.finish()
        with contextlib.suppress(OSError):
            to_server.close()

    try:
        threading.Thread(target=read_client, args=(server.stdin,), daemon=True).start()
        for line in server.stdout:
            proxy.from_server(line)
        proxy.finish()
        return server.wait()
    finally:
        children.stop(server, 2)


class _Outlet:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._lock = stream, threading.Lock()

    def send(self, message: Message | bytes) -> None:
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        with self._lock, contextlib.suppress(OSError, ValueError):  # the other side has gone
            self._stream.write(line.rstrip() + b"\n")
            self._stream.flush()


class _StdioProxy:
    def __init__(self, judge: MessageGuard, client: _Outlet, server: _Outlet) -> None:
        self._judge, self._client, self._server = judge, client, server
        self._requests = Requests()
        self._held: set[str] = set()  # calls on their way to the server; cancelling takes them out
        self._questions: dict[str, Future[Message]] = {}
        self._threads: list[threading.Thread] = []

    def from_client(self, line: bytes) -> None:
        message = parsed(line)
        if message is None:
            return self._client.send(not_one_object()) if line.strip() else None
        method, id = message.get("method"), key_of(message.get("id"))
        if method == "tools/call":
            self._held.add(id)
            return self._aside(self._call, message)
        if method is None and (question := self._questions.pop(id, None)):
            return question.set_result(mapping(message.get("result")))
        if method == "notifications/cancelled":
            self._held.discard(key_of(mapping(message.get("params")).get("requestId")))
        elif method is not None and "id" in message:
            self._requests.add(id, self._judge.note(message))
        return self._server.send(line)

    def from_server(self, line: bytes) -> None:
        message = parsed(line)
        if message is None:  # it could hide a result
            return None
        if not is_answer(message):
            return self._show(line, message, None)
        if key_of(message.get("id")) in self._held:  # it answers a call that it has not been given
            return None
        sent = self._requests.answered(message.get("id"))
        return self._aside(self._show, line, message, sent) if sent and sent.call else self._show(line, message, sent)

    def finish(self) -> None:
        for thread in list(self._threads):
            thread.join(2)

    def _aside(self, work: Callable[..., None], *arguments: Any) -> None:
        thread = threading.Thread(target=work, args=arguments, daemon=True)
        thread.start()
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]

    def _call(self, request: Message) -> None:
        id = key_of(request.get("id"))
        message, sent = self._judge.admit(request, self._elicit)
        is_wanted = id in self._held and "id" in request
        if is_wanted and sent:
            self._requests.add(id, sent)
        self._held.discard(id)
        if is_wanted:
            (self._server if sent else self._client).send(message)

    def _elicit(self, question: Message) -> Message:
        answer = self._questions[question["id"]] = Future()
        self._client.send(question)
        return answer.result()

    def _show(self, line: bytes, message: Message, sent: Sent | None) -> None:
        shown = self._judge.shown(message, sent)
        self._client.send(line if shown is message else shown)
