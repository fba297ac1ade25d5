"""Asking an HTTP gateway. It speaks HTTP itself, since importing `http.client` would double a hook's time."""

from __future__ import annotations

import json
import socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Fields = dict[str, Any]

_BODY_BYTES = 4 << 20


class NoAnswer(OSError):
    """The gateway could not be reached, or went silent."""


def failure(code: str, reason: str) -> Fields:
    return {"verdict": "deny", "reason": reason, "error": {"code": code, "message": reason}}


def body_of(value: Fields) -> bytes:
    """Half a surrogate pair, as in cut output, becomes a question mark."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


class Gateway:
    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self.url, self.token, self.timeout = url, token, timeout
        scheme, _, rest = url.partition("://")
        self._authority, slash, path = rest.partition("/")
        self._root = (slash + path).rstrip("/")
        host, colon, port = self._authority.rpartition(":")
        if not colon or port.endswith("]"):
            host, port = self._authority, "443" if scheme == "https" else "80"
        if scheme not in ("http", "https") or not port.isdigit() or not (url + (token or "")).isprintable():
            raise ValueError("The gateway's address must be like http://127.0.0.1:8642, and its token one line")
        self.address, self.is_secure = (host.strip("[]"), int(port)), scheme == "https"

    def check(self, event: Fields) -> Fields:
        return self._decision("check", body_of(event), self.timeout)

    def wait(self, decision: Fields, timeout: float) -> Fields:
        return self._decision("wait", body_of({"decision": decision, "timeout": timeout}), timeout + self.timeout)

    def unanswered(self, error: NoAnswer) -> Fields:
        return failure("no_answer", f"stoplog gave no verdict: its gateway at {self.url} did not answer ({error}).")

    def _decision(self, route: str, body: bytes, timeout: float) -> Fields:
        if len(body) > _BODY_BYTES:
            return failure("too_large", "The event is past the limit of 4 MiB.")
        try:
            return self.ask(route, body, timeout)
        except NoAnswer as error:
            return self.unanswered(error)

    def ask(self, route: str, body: bytes | None, timeout: float) -> Fields:
        """With no body, it is a GET. A refusal comes as a denial."""
        try:
            with self.connected(timeout) as connection, connection.makefile("rb") as reply:
                connection.sendall(self.request(route, body))
                return answer_in(reply.read())
        except OSError as error:
            raise NoAnswer(error.strerror or str(error) or type(error).__name__) from None

    def request(self, route: str, body: bytes | None) -> bytes:
        lines = [
            f"{'GET' if body is None else 'POST'} {self._root}/api/v2/{route} HTTP/1.0",
            f"Host: {self._authority}",
        ]
        lines += ["Content-Type: application/json", f"Content-Length: {len(body or b'')}"]
        lines += [f"Authorization: Bearer {self.token}"] if self.token else []
        return "\r\n".join([*lines, "", ""]).encode() + (body or b"")

    def connected(self, timeout: float) -> socket.socket:
        host, port = self.address
        connection = socket.create_connection((host.encode(), port), timeout)  # type: ignore[arg-type]  # spares IDNA
        if not self.is_secure:
            return connection
        import ssl

        return ssl.create_default_context().wrap_socket(connection, server_hostname=host)


def answer_in(reply: bytes) -> Fields:
    head, _, body = reply.partition(b"\r\n\r\n")
    try:
        answer = json.loads(body)
        if head.split(None, 2)[1] == b"200":
            return dict(answer)
        return failure("unavailable", f"stoplog gave no verdict. {answer['error']['message']}") | {"refusal": answer}
    except (ValueError, LookupError, TypeError):
        raise NoAnswer("its reply is not a gateway's" if reply else "the connection was closed") from None
