"""The HTTP gateway as an engine. It speaks HTTP itself, since importing `http.client` would double the hook's time."""

from __future__ import annotations

import json
import socket

from stoplog.adapters.reporter import denial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stoplog.adapters.reporter import Fields


class Gateway:
    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self._url, self._token, self._timeout = url, token, timeout
        self._scheme, _, rest = url.partition("://")
        self._authority, slash, path = rest.partition("/")
        self._root = (slash + path).rstrip("/")
        host, colon, port = self._authority.rpartition(":")
        if not colon or port.endswith("]"):
            host, port = self._authority, "443" if self._scheme == "https" else "80"
        if self._scheme not in ("http", "https") or not port.isdigit() or not (url + (token or "")).isprintable():
            raise ValueError("The gateway's address must be like http://127.0.0.1:8642, and its token one line")
        self._address = host.strip("[]"), int(port)

    def check(self, event: Fields) -> Fields:
        return self._post("check", event, self._timeout)

    def wait(self, decision: Fields, timeout: float) -> Fields:
        return self._post("wait", {"decision": decision, "timeout": timeout}, timeout + self._timeout)

    def _post(self, route: str, value: Fields, timeout: float) -> Fields:
        # Half a surrogate pair, as in cut output, becomes a question mark.
        body = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        if len(body) > 4 << 20:
            return denial("The event is past the limit of 4 MiB.")
        lines = [f"POST {self._root}/api/v2/{route} HTTP/1.0", f"Host: {self._authority}"]
        lines += ["Content-Type: application/json", f"Content-Length: {len(body)}"]
        lines += [f"Authorization: Bearer {self._token}"] if self._token else []
        try:
            with self._connected(timeout) as connection, connection.makefile("rb") as reply:
                connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
                status, answer = reply.readline().split()[1], json.loads(reply.read().partition(b"\r\n\r\n")[2])
            return (
                dict(answer) if status == b"200" else denial(f"stoplog gave no verdict. {answer['error']['message']}")
            )
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            return denial(f"stoplog gave no verdict: its gateway at {self._url} did not answer ({cause}).")

    def _connected(self, timeout: float) -> socket.socket:
        host, port = self._address
        connection = socket.create_connection((host.encode(), port), timeout)  # type: ignore[arg-type]  # spares IDNA
        if self._scheme == "http":
            return connection
        import ssl

        return ssl.create_default_context().wrap_socket(connection, server_hostname=host)
