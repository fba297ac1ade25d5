"""A scripted OpenAI-compatible endpoint on loopback.

    with judge_server(0.9, Reply(status=500), hang) as judge:
        policy = {"judge": judge.settings(timeout="1s"), "rules": [...]}

Each request takes the next reply, and the last one repeats. A reply is a score, the text of the model's message, a
`Reply`, or a function of the request's handler, which may return one of those.
"""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: bytes = b""
    status: int = 200
    headers: tuple = ()


class Received(NamedTuple):
    path: str
    headers: dict
    body: dict


def hang(handler):
    """Says nothing until the test sets `release`, or the server stops."""
    handler.server.release.wait()


def after(seconds, score=0.9):
    def reply(handler):
        handler.server.release.wait(seconds)
        return score

    return reply


def drip(prefix):
    """Sends the prefix, then a byte at a time until the client hangs up, which sets `hung_up`."""

    def reply(handler):
        handler.wfile.write(prefix)
        try:
            while not handler.server.release.wait(0.02):
                handler.wfile.write(b"a")
        except OSError:
            handler.server.hung_up.set()

    return reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.received = Received(self.path, dict(self.headers), body)
        reply = self.server.reply_to(self.received)
        if callable(reply) and (reply := reply(self)) is None:
            return
        if not isinstance(reply, Reply):
            message = {
                "role": "assistant",
                "content": reply if isinstance(reply, str) else json.dumps({"score": reply}),
            }
            reply = Reply(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(reply.status)
            for name, value in (("Content-Length", len(reply.body)), *reply.headers):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    do_GET = do_POST  # so that a redirect that was followed is recorded

    def log_message(self, *_):
        pass


class _KeepingHandler(_Handler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle(self):
        with contextlib.suppress(ConnectionResetError):  # by a worker that was killed
            super().handle()


class ScriptedJudge(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, replies, keeps_connections=False):
        super().__init__(("127.0.0.1", 0), _KeepingHandler if keeps_connections else _Handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.asked, self.release, self.hung_up = threading.Event(), threading.Event(), threading.Event()
        self._replies, self._lock = replies, threading.Lock()

    def settings(self, **more):
        """The value of a policy's `judge`."""
        return {"base_url": self.base_url, "model": "scripted", **more}

    def reply_to(self, received):
        with self._lock:
            self.requests.append(received)
            self.asked.set()
            return self._replies[min(len(self.requests), len(self._replies)) - 1]


@contextlib.contextmanager
def judge_server(*replies, keeps_connections=False):
    with ScriptedJudge(replies, keeps_connections) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.release.set()
            server.shutdown()
