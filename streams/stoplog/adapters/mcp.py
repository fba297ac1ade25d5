"""MCP: a proxy between a client on stdin and stdout, and a server that it starts.

Messages pass as the bytes that they were, so methods that are unknown here still work. Only tool calls and their
results are held up.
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

from stoplog.adapters.options import Decider, Options, reporter_for
from stoplog.adapters.reporter import Call, Reporter, Ruling
from stoplog.host import children
from stoplog.host.files import InputError

__all__ = ["guard"]

Message = dict[str, Any]

_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"  # in each request since 2026-07-28
_FORM = {"type": "object", "properties": {"approve": {"type": "boolean", "title": "Approve"}}, "required": ["approve"]}
_OPEN_ROUNDS = 1_000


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
    proxy = _Proxy(reporter, session, tool_prefix, _Outlet(sys.stdout.buffer), _Outlet(server.stdin))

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
        line = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0"} | message).encode()
        with self._lock, contextlib.suppress(OSError, ValueError):  # the other side has gone
            self._stream.write(line.rstrip() + b"\n")
            self._stream.flush()


class _Proxy:
    def __init__(self, reporter: Reporter, session: str, tool_prefix: str, client: _Outlet, server: _Outlet) -> None:
        self._reporter, self._session, self._prefix = reporter, session, tool_prefix
        self._client, self._server = client, server
        self._capabilities: Message = {}
        self._definitions: dict[str, Message] = {}
        self._listings: set[str] = set()
        self._held: set[str] = set()  # calls on their way to the server; cancelling takes them out
        self._running: dict[str, tuple[Call, Ruling]] = {}
        self._tasks: dict[str, tuple[Call, Ruling]] = {}
        self._questions: dict[str, Future[Message]] = {}
        self._rounds: dict[str, tuple[Call, Ruling, Any]] = {}  # by our `requestState`, with the server's own
        self._threads: list[threading.Thread] = []

    def from_client(self, line: bytes) -> None:
        message = _parsed(line)
        if message is None:
            if line.strip():  # a batch, or what a lenient server might take for a call
                self._client.send({"id": None, "error": {"code": -32700, "message": "Expected one JSON-RPC object."}})
            return None
        method, id, params = message.get("method"), _key(message.get("id")), _mapping(message.get("params"))
        if method == "tools/call":
            self._held.add(id)
            return self._aside(self._call, message)
        if method is None and (question := self._questions.pop(id, None)):
            return question.set_result(_mapping(message.get("result")))
        if method == "initialize":
            self._capabilities = _mapping(params.get("capabilities"))
        elif method == "tools/list":
            self._listings.add(id)
        elif method == "notifications/cancelled":
            self._held.discard(_key(params.get("requestId")))
        elif method in ("tasks/result", "tasks/get") and (task := self._tasks.get(_key(params.get("taskId")))):
            self._running[id] = task
        return self._server.send(line)

    def from_server(self, line: bytes) -> None:
        message = _parsed(line)
        if message is None:  # it could hide a result
            return None
        id = None if "method" in message else _key(message.get("id"))
        if id in self._running:
            return self._aside(self._result, message, *self._running.pop(id))
        if id in self._listings:
            self._listings.discard(id)
            tools = _mapping(message.get("result")).get("tools")
            self._definitions |= {str(_mapping(t).get("name")): t for t in (tools if isinstance(tools, list) else ())}
        if id is None or id not in self._held:  # else it answers a call that it has not been given
            self._client.send(line)
        return None

    def finish(self) -> None:
        for thread in list(self._threads):
            thread.join(2)

    def _aside(self, work: Callable[..., None], *arguments: Any) -> None:
        thread = threading.Thread(target=work, args=arguments, daemon=True)
        thread.start()
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]

    def _call(self, message: Message) -> None:
        id, params = _key(message.get("id")), _mapping(message.get("params"))
        name, args = str(params.get("name", "")), params.get("arguments") or {}
        meta = _mapping(params.get("_meta"))
        can_ask = _takes_forms(_mapping(meta.get(_CAPABILITIES, self._capabilities)))
        call, ruling, state = self._rounds.pop(str(params.get("requestState")), (None, None, None))
        if call is None or ruling is None or (call.tool, call.args) != (self._prefix + name, args):
            call = Call(
                self._session, uuid.uuid4().hex, self._prefix + name, args, definition=self._definitions.get(name)
            )
            ruling = self._reporter.call(call, can_ask=can_ask)
            if ruling.verdict == "ask" and _CAPABILITIES in meta:
                self._held.discard(id)
                asking = {"resultType": "input_required", "inputRequests": {"stoplog": _question(call, ruling)}}
                return self._client.send({"id": message.get("id"), "result": self._round(asking, call, ruling)})
            if ruling.verdict == "ask":
                ruling = self._answered(call, ruling, self._elicit(call, ruling))
        elif ruling.verdict == "ask":
            ruling = self._answered(call, ruling, _mapping(_mapping(params.pop("inputResponses", None)).get("stoplog")))
            del params["requestState"]
        else:  # the server asked for input, and this is the same call again
            params = {key: value for key, value in (params | {"requestState": state}).items() if value is not None}
        if id in self._held and "id" in message:
            if ruling.verdict == "allow":
                self._running[id] = call, ruling
                # Written anew, so that the server reads just what was judged.
                self._server.send(message | {"params": params | {"arguments": ruling.changes.get("args", args)}})
            else:
                self._client.send({"id": message["id"], "result": _failure(ruling.reason)})
        return self._held.discard(id)

    def _round(self, result: Message, call: Call, ruling: Ruling) -> Message:
        state = uuid.uuid4().hex
        self._rounds[state] = call, ruling, result.get("requestState")
        if len(self._rounds) > _OPEN_ROUNDS:
            del self._rounds[next(iter(self._rounds))]
        return result | {"requestState": state}

    def _elicit(self, call: Call, ruling: Ruling) -> Message:
        id = f"stoplog-{uuid.uuid4().hex}"
        answer = self._questions[_key(id)] = Future()
        self._client.send({"id": id} | _question(call, ruling))
        return answer.result()

    def _answered(self, call: Call, asked: Ruling, answer: Message) -> Ruling:
        if answer.get("action") == "accept" and _mapping(answer.get("content")).get("approve") is True:
            return self._reporter.grant(call, asked)
        return self._reporter.refuse(call)

    def _result(self, message: Message, call: Call, allowed: Ruling) -> None:
        result = _mapping(message.get("result"))
        if result.get("resultType") == "input_required":
            return self._client.send(message | {"result": self._round(result, call, allowed)})
        if task := _mapping(result.get("task")).get("taskId") or result.get("taskId"):
            self._tasks[_key(task)] = call, allowed
        side = "result" if "result" in message else "error"
        ruling = self._reporter.result(call, message.get(side), side == "error" or result.get("isError") is True)
        if ruling.verdict == "allow":
            return self._client.send({"id": message["id"], side: ruling.changes.get("result", message.get(side))})
        return self._client.send({"id": message["id"], "result": _failure(ruling.reason)})


def _parsed(line: bytes) -> Message | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _mapping(value: Any) -> Message:
    return value if isinstance(value, dict) else {}


def _key(id: Any) -> str:
    """Clients take the ids 1 and "1" for the same, so a result under either is judged."""
    return str(int(id) if isinstance(id, float) and id.is_integer() else id)


def _takes_forms(capabilities: Message) -> bool:
    elicitation = capabilities.get("elicitation")
    return isinstance(elicitation, dict) and (not elicitation or "form" in elicitation)


def _question(call: Call, asked: Ruling) -> Message:
    args = json.dumps(asked.changes.get("args", call.args), ensure_ascii=False)
    text = f"{asked.reason}\n{call.tool} {args}"
    return {"method": "elicitation/create", "params": {"mode": "form", "message": text, "requestedSchema": _FORM}}


def _failure(reason: str) -> Message:
    return {"resultType": "complete", "content": [{"type": "text", "text": reason}], "isError": True}
