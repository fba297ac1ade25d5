"""MCP over Streamable HTTP: a reverse proxy. Every message is written anew, so each side reads just what was judged."""

import asyncio
import contextlib
import hashlib
import json
import threading
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx
from aiohttp import web

from stoplog.adapters import mcp_headers
from stoplog.adapters.mcp_judging import (
    CAPABILITIES,
    INTERNAL_ERROR,
    Message,
    MessageGuard,
    Recent,
    Requests,
    Sent,
    error,
    is_answer,
    key_of,
    mapping,
    not_one_object,
    parsed,
)
from stoplog.client.reporter import Reporter
from stoplog.host.files import InputError
from stoplog.host.http import client_options, is_web_address
from stoplog.host.listening import is_loopback, listening

T = TypeVar("T")

_MESSAGE_BYTES = 64 << 20
_INVALID_REQUEST = -32600
_EVENTS = "text/event-stream"
_SESSION = "mcp-session-id"
_NOT_FORWARDED = {"host", "origin", "connection", "keep-alive", "te", "trailer", "upgrade", "expect"}
_NOT_FORWARDED |= {"proxy-authorization", "transfer-encoding", "content-length", "content-encoding", "accept-encoding"}
# Not `Location`, which would lead the client around the proxy.
_RETURNED = (_SESSION, "mcp-protocol-version", "www-authenticate", "retry-after", "allow")


@dataclass
class _McpSession:
    """In the 2025 revisions an answer may come on another stream than its request, and a cancellation always does."""

    judge: MessageGuard
    requests: Requests = field(default_factory=Requests)
    held: set[str] = field(default_factory=set)
    questions: dict[str, Future[Message]] = field(default_factory=dict)


class Proxy:
    def __init__(self, upstream: str, reporter: Reporter, session: str | None, tool_prefix: str) -> None:
        if not is_web_address(upstream) or httpx.URL(upstream).userinfo:
            raise InputError("--upstream takes an address like https://example.com/mcp, with no password in it.")
        self._upstream = upstream
        self._judge_for: Callable[[str], MessageGuard] = lambda name: MessageGuard(
            reporter, session or name, tool_prefix
        )
        self._sessionless = self._judge_for(uuid.uuid4().hex)
        self._sessions: Recent[_McpSession] = Recent()

    def serve(self, host: str, port: int, on_ready: Callable[[str], None]) -> None:
        """Until SIGINT or SIGTERM."""
        listener = listening(host, port)
        self._is_local = is_loopback(listener.getsockname()[0])
        app = web.Application(client_max_size=_MESSAGE_BYTES)
        app.cleanup_ctx.append(self._connections)
        app.add_routes([web.route(method, "/mcp", self._respond) for method in ("POST", "GET", "DELETE")])
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/mcp"
        # A client that hangs up cancels its handler, which closes the server's stream and so cancels the call there.
        web.run_app(app, sock=listener, print=lambda _: on_ready(url), handler_cancellation=True, shutdown_timeout=0.5)

    async def _connections(self, app: web.Application) -> AsyncIterator[None]:
        async with httpx.AsyncClient(
            timeout=httpx.Timeout(None, connect=10), **client_options(self._upstream)
        ) as self._http:
            yield

    async def _respond(self, request: web.Request) -> web.StreamResponse:
        reply = _ProxyReply(request)
        is_rebound = self._is_local and not is_loopback(request.url.host or "")
        if is_rebound or request.headers.get("origin", f"http://{request.host}") != f"http://{request.host}":
            return await reply.last(error({}, _INVALID_REQUEST, "Pages of another origin may not ask."), 403)
        headers = [(name.lower(), value) for name, value in request.headers.items()]
        headers = [(name, value) for name, value in headers if name not in _NOT_FORWARDED]
        message = parsed(await request.read()) if request.method == "POST" else {}
        if message is None:
            return await reply.last(not_one_object(), 400)
        if name := mcp_headers.mismatch(headers, message):
            text = f"The header {name} does not match the body."
            return await reply.last(error(message, mcp_headers.HEADER_MISMATCH, text), 400)
        method, id, params = message.get("method"), key_of(message.get("id")), mapping(message.get("params"))
        named = None if CAPABILITIES in mapping(params.get("_meta")) else request.headers.get(_SESSION)
        # With no session, two clients may use one id at once, so each exchange keeps its own.
        session, sent = self._session(named) if named else _McpSession(self._sessionless), None
        if method == "tools/call":
            if "id" not in message:
                return await reply.last(error(message, _INVALID_REQUEST, "A tool call needs an id."), 400)
            can_elicit = bool(named) and _EVENTS in request.headers.get("accept", "")
            judged, sent = await _admitted(message, session, reply, can_elicit)
            if sent is None:
                return await reply.last(judged)
            headers, message = mcp_headers.rewritten(headers, message, judged), judged
        elif method is None and (question := session.questions.pop(id, None)):
            question.set_result(mapping(message.get("result")))
            return web.Response(status=202)
        elif method == "notifications/cancelled":
            session.held.discard(key_of(params.get("requestId")))
        elif method is not None and "id" in message:
            sent = session.judge.note(message)
        if sent:
            session.requests.add(id, sent)
        try:
            return await self._exchange(reply, headers, message, session, sent)
        except (httpx.HTTPError, MessageTooLarge, ConnectionError) as fault:  # its own words would quote the address
            text = f"stoplog got no whole answer from the MCP server ({type(fault).__name__})."
            if reply.is_streaming and (named or not sent):  # the client may resume the stream, and get the answer yet
                return reply.end()
            return await reply.last(error(message, INTERNAL_ERROR, text), 502)

    def _session(self, id: str) -> _McpSession:
        """Its id lets a reader act in it, so the log gets a digest, which is the same after a restart."""
        name = hashlib.sha256(id.encode(errors="replace")).hexdigest()[:32]
        return self._sessions.put(name, self._sessions.get(name) or _McpSession(self._judge_for(name)))

    async def _exchange(
        self,
        reply: "_ProxyReply",
        headers: mcp_headers.McpHeaders,
        request: Message,
        session: _McpSession,
        sent: Sent | None,
    ) -> web.StreamResponse:
        async def shown(message: Message, otherwise: Sent | None) -> Message:
            answers = session.requests.answered(message.get("id")) if is_answer(message) else None
            return await _aside(session.judge.shown, message, answers or otherwise)

        body = json.dumps(request).encode() if reply.method == "POST" else None
        sendable = [(name.encode(), value.encode(errors="surrogateescape")) for name, value in headers]
        # Made here and not by the client, which would add one caller's cookies to another's request.
        asking = httpx.Request(reply.method, self._upstream, content=body, headers=sendable)
        async with contextlib.aclosing(await self._http.send(asking, stream=True)) as answer:
            self._http.cookies.clear()
            status, kind = answer.status_code, answer.headers.get("content-type", "").partition(";")[0].strip().lower()
            reply.headers = {name: answer.headers[name] for name in _RETURNED if name in answer.headers}
            if request.get("method") == "initialize" and _SESSION in answer.headers:
                self._session(answer.headers[_SESSION]).judge.note(request)
            if status == 200 and kind == _EVENTS:
                await reply.start()
                async for fields, data in _events(answer.aiter_bytes()):
                    if message := parsed(data):
                        await reply.event(fields, json.dumps(await shown(message, sent)).encode())
                    else:  # a keep-alive, a place to resume from, or what could hide a result
                        await reply.event(fields, b"")
                return reply.end()
            content = bytearray()
            async for chunk in answer.aiter_bytes():
                content += chunk
                _check_size(len(content))
            is_success, is_refusal = status < 300, status >= 400
            if (message := parsed(bytes(content))) and is_answer(message) and (is_success or is_refusal):
                refusal = Sent("refusal") if is_refusal and "result" not in message else None
                return await reply.last(await shown(message, sent or refusal), status)
            if is_success and not sent:
                return web.Response(status=status, headers=reply.headers)
            text = f"The MCP server answered with status {status} and no JSON-RPC message."
            text += "" if is_success or is_refusal else " Give --upstream the address that it redirects to."
            return await reply.last(error(request, INTERNAL_ERROR, text), status if is_refusal else 502)


class _ProxyReply:
    """One JSON message, unless a stream has been started."""

    def __init__(self, request: web.Request) -> None:
        self.method, self._request = request.method, request
        self.headers: dict[str, str] = {}
        self._stream = web.StreamResponse(headers={"content-type": _EVENTS, "cache-control": "no-store"})

    @property
    def is_streaming(self) -> bool:
        return self._stream.prepared

    async def start(self) -> None:
        if not self.is_streaming:
            self._stream.headers.update(self.headers)
            await self._stream.prepare(self._request)

    async def event(self, fields: list[bytes], data: bytes) -> None:
        await self.start()
        lines = [*fields, b"data: " + data] if fields or data else [b":"]
        with contextlib.suppress(ConnectionError):  # the handler is about to be cancelled
            await self._stream.write(b"\n".join([*lines, b"", b""]))

    async def last(self, message: Message, status: int = 200) -> web.StreamResponse:
        if not self.is_streaming:
            return web.json_response(message, status=status, headers=self.headers)
        await self.event([], json.dumps(message).encode())
        return self._stream

    def end(self) -> web.StreamResponse:
        return self._stream


async def _admitted(
    call: Message, session: _McpSession, reply: _ProxyReply, can_elicit: bool
) -> tuple[Message, Sent | None]:
    loop, id = asyncio.get_running_loop(), key_of(call["id"])
    answer: Future[Message] = Future()
    asked: list[str] = []

    async def send(question: Message) -> None:
        if not answer.done():
            asked.append(question["id"])
            session.questions[question["id"]] = answer
            await reply.event([], json.dumps(question).encode())

    def elicit(question: Message) -> Message:
        asyncio.run_coroutine_threadsafe(send(question), loop)
        return answer.result()

    session.held.add(id)
    try:
        admission = await _aside(session.judge.admit, call, elicit if can_elicit else None)
        return admission if id in session.held else (error(call, INTERNAL_ERROR, "The call was cancelled."), None)
    finally:
        session.held.discard(id)
        for each in asked:
            session.questions.pop(each, None)
        if not answer.done():  # a client that hangs up has refused
            answer.set_result({})


async def _aside(work: Callable[..., T], *arguments: Any) -> T:
    """In a thread of its own: calls that wait for an approver would fill a pool, and keep the process from ending."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work(*arguments))
        except Exception as fault:
            outcome.set_exception(fault)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def _events(stream: AsyncIterator[bytes]) -> AsyncIterator[tuple[list[bytes], bytes]]:
    """Each server-sent event's data, and the lines that name it and let a client resume after it."""
    fields: list[bytes] = []
    data: list[bytes] = []
    line, size, ended_in_return = bytearray(), 0, False
    async for chunk in stream:
        pieces = (chunk.removeprefix(b"\n") if ended_in_return else chunk).splitlines(keepends=True)
        ended_in_return = chunk.endswith(b"\r")
        for piece in pieces:
            line += piece
            size += len(piece)
            _check_size(size)
            if not piece.endswith((b"\r", b"\n")):
                continue
            whole, line = bytes(line).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf"), bytearray()
            name, _, value = whole.partition(b":")
            if name == b"data":
                data.append(value)
            elif name in (b"id", b"event", b"retry"):
                fields.append(whole)
            elif not whole:
                yield fields, b"\n".join(data)
                fields, data, size = [], [], 0


class MessageTooLarge(Exception):
    pass


def _check_size(size: int) -> None:
    if size > _MESSAGE_BYTES:
        raise MessageTooLarge
