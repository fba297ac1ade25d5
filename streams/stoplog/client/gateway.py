"""Asking an HTTP gateway, and what each kind of reply means.

`Gateway` speaks HTTP itself, which is quickest over the local engine's socket. `PooledGateway` is for the network.
"""

from __future__ import annotations

import json
import socket
import time

from stoplog.host import places
from stoplog.records.limits import EVENT_BYTES, USAGES_AT_ONCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Fields = dict[str, Any]

OUTAGES = (502, 503, 504)  # how a proxy says that the gateway behind it is away

_SENT_AT_ONCE = 1 << 15
_LONGEST_POLL = 50.0  # seconds. Many proxies end a request after a silent minute


class NoAnswer(OSError):
    """The gateway could not be reached, or went silent. This alone is an outage, which a caller may choose to allow."""


class Refusal(Exception):
    """The gateway, or something in front of it, said no. It always denies, since it would not pass by itself."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def failure(code: str, reason: str) -> Fields:
    return {"verdict": "deny", "reason": reason, "error": {"code": code, "message": reason}}


def body_of(value: Fields) -> bytes:
    """Half a surrogate pair, as in cut output, becomes a question mark."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def polls(timeout: float) -> Iterator[float]:
    """A wait in parts, of which there is at least one."""
    while timeout > _LONGEST_POLL:
        yield _LONGEST_POLL
        timeout -= _LONGEST_POLL
    yield max(timeout, 0)


class Deadline:
    """When a caller gives up on a verdict and denies the call, which must then not count as having run."""

    def __init__(self, timeout: float) -> None:
        self._at = at = time.time() + timeout - min(1, timeout / 10)  # the rest is for the commit and the way back
        self.stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at)) + f".{int(at % 1 * 1_000):03}Z"

    def is_misread(self, error_code: str | None) -> bool:
        """Whether the worker's clock is ahead of this one. The event is then sent again, without a deadline."""
        return error_code == "late" and time.time() < self._at


class Gateway:
    """With no token, it uses the private one of `holder`, if this user runs the gateway on this machine."""

    sets_deadlines = True

    def __init__(self, url: str, token: str | None, timeout: float, holder: str = "runtime") -> None:
        self.url, self.token, self.timeout, self.holder = url, token, timeout, holder
        scheme, _, rest = url.partition("://")
        self._authority, slash, path = rest.partition("/")
        self._root = (slash + path).rstrip("/")
        host, colon, port = self._authority.rpartition(":")
        if not colon or port.endswith("]"):
            host, port = self._authority, "443" if scheme == "https" else "80"
        if scheme not in ("http", "https") or not port.isdigit() or "@" in host or not url.isprintable():
            raise ValueError("The gateway's address must be like http://127.0.0.1:8642")
        if token and not (token.isascii() and token.isprintable()):
            raise ValueError("The gateway's token must be one line of ASCII, with no line break after it")
        self.address, self.is_secure = (host.strip("[]"), int(port)), scheme == "https"

    def check(self, event: Fields) -> Fields:
        if self.sets_deadlines:
            deadline = Deadline(self.timeout)
            decision = self._decision("check", body_of({"deadline": deadline.stamp} | event), self.timeout)
            if not deadline.is_misread((decision.get("error") or {}).get("code")):
                return decision
        return self._decision("check", body_of(event), self.timeout)

    def count(self, usages: list[Fields]) -> list[Fields]:
        decisions: list[Fields] = []
        try:
            for start in range(0, len(usages), USAGES_AT_ONCE):
                body = body_of({"events": usages[start : start + USAGES_AT_ONCE]})
                decisions += self.ask("usage", body, self.timeout)["decisions"]
        except (NoAnswer, Refusal):  # the reporter sends the next one by itself, and so learns why
            pass
        return decisions

    def wait(self, decision: Fields, timeout: float) -> Fields:
        for seconds in polls(timeout):
            final = self._decision("wait", body_of({"decision": decision, "timeout": seconds}), seconds + self.timeout)
            if (final.get("error") or {}).get("code") != "timeout":
                return final
        return failure("timeout", f"Nobody answered the ask within {timeout:g} s.")

    def unanswered(self, error: NoAnswer) -> Fields:
        return failure("no_answer", f"stoplog gave no verdict: its gateway at {self.url} did not answer ({error}).")

    def _decision(self, route: str, body: bytes, timeout: float) -> Fields:
        if len(body) > EVENT_BYTES:
            return failure("too_large", "The event is past the limit of 4 MiB.")
        try:
            return self.ask(route, body, timeout)
        except NoAnswer as error:
            return self.unanswered(error)
        except Refusal as refusal:
            return failure("unavailable", f"stoplog gave no verdict. {refusal}")

    def ask(self, route: str, body: bytes | None, timeout: float) -> Fields:
        """With no body, it is a GET. Raises `NoAnswer` or `Refusal`."""
        lines = [f"{'GET' if body is None else 'POST'} {self._root}/api/v2/{route} HTTP/1.0"]
        headers = self.headers() | {"Host": self._authority, "Content-Length": len(body or b"")}
        lines += [f"{name}: {value}" for name, value in headers.items()]
        reply = bytearray()
        try:
            with self.connected(timeout) as connection:
                try:  # noqa: SIM105 (contextlib is slow to import)
                    connection.sendall("\r\n".join([*lines, "", ""]).encode() + (body or b""))
                except OSError:  # a proxy may refuse, and hang up, before it has read the body
                    pass
                while part := connection.recv(1 << 16):
                    reply += part
        except (ConnectionResetError, BrokenPipeError):
            pass
        except OSError as error:
            if not reply:
                raise trouble_of(error) from None
        if not reply:
            raise hang_up(body)
        status = reply[9:12]
        return answer_in(int(status) if status.isdigit() else 0, bytes(reply.partition(b"\r\n\r\n")[2]))

    def headers(self) -> dict[str, str]:
        token = (self.token or "").strip() or places.private_token(*self.address, self.holder)
        return {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def connected(self, timeout: float) -> socket.socket:
        host, port = self.address
        connection = socket.create_connection((host.encode(), port), timeout)  # type: ignore[arg-type]  # spares IDNA
        if not self.is_secure:
            return connection
        import ssl

        return ssl.create_default_context().wrap_socket(connection, server_hostname=host)


def answer_in(status: int, body: bytes) -> Fields:
    """What the gateway answered. Any other reply raises `Refusal`, or `NoAnswer` if it reports an outage."""
    try:
        answer = json.loads(body)
        if status == 200 and isinstance(answer, dict):
            return answer
        raise Refusal(answer["error"]["code"], str(answer["error"]["message"]))
    except (ValueError, LookupError, TypeError, RecursionError):
        if status in OUTAGES:
            raise NoAnswer(f"the proxy in front of it answered with status {status}") from None
        message = f"The reply, with status {status}, is not a gateway's. Check the address, and any proxy before it."
        raise Refusal("refused", message) from None


def hang_up(body: bytes | None) -> NoAnswer | Refusal:
    """A proxy that refuses a large request hangs up before it has read it, and its reply may then be lost."""
    if len(body or b"") > _SENT_AT_ONCE:
        return Refusal("refused", "The connection was closed during a large request. A proxy may limit their size.")
    return NoAnswer("the connection was closed")


def trouble_of(error: Exception) -> NoAnswer | Refusal:
    """A TLS handshake that one side rejects, as for a bad certificate, is no outage."""
    cause: BaseException | None = error
    while cause is not None:
        if type(cause).__name__ in ("SSLError", "SSLCertVerificationError") and "EOF" not in str(cause):
            return Refusal("refused", f"No secure connection to the gateway could be made: {cause}.")
        cause = cause.__cause__ or cause.__context__
    return NoAnswer(getattr(error, "strerror", None) or str(error) or "it timed out")
