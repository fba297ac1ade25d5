"""Handing one message to one service. No error holds an address or a token, which are often secrets."""

import smtplib
import ssl
import time
from collections import OrderedDict
from collections.abc import Callable
from email.utils import make_msgid, mktime_tz, parseaddr, parsedate_tz
from typing import Any, Protocol
from urllib.parse import unquote, urlsplit

import httpx
import msgspec

from stoplog.gateway.notifying.messages import Notification, as_mail, for_slack
from stoplog.host.http import client_options
from stoplog.host.listening import is_loopback

THREADS_KEPT = 10_000

_PATIENCE = 10


class Undelivered(Exception):
    """`wait` is the time that the service asked for, in seconds."""

    def __init__(self, cause: str, may_pass: bool = True, wait: float = 0) -> None:
        super().__init__(cause)
        self.may_pass, self.wait = may_pass, wait


class Sender(Protocol):
    def send(self, message: Notification) -> None:
        """Raises `Undelivered`."""


class _Threads(OrderedDict[str, Any]):
    """How the service names the message of each held call, for the newest."""

    def note(self, message: Notification, name: Any) -> None:
        if message.type == "held":
            self[message.thread] = name
        if len(self) > THREADS_KEPT:
            self.popitem(last=False)


class Posting:
    """To a webhook. A chat service's cannot change a message, so it is not told of answers."""

    def __init__(self, url: str, form: Callable[[Notification], dict[str, Any]], tells_answers: bool = False) -> None:
        self._url, self._form, self._tells_answers = url, form, tells_answers
        self._http = httpx.Client(timeout=_PATIENCE, **client_options(url))

    def send(self, message: Notification) -> None:
        if message.type != "answered" or self._tells_answers:
            _post(self._http, self._url, self._form(message))


class SlackBot:
    """With a bot's token, the message of a held call can be replaced by that of its answer."""

    def __init__(self, api: str, token: str, channel: str) -> None:
        self._api, self._channel, self._threads = api.rstrip("/"), channel, _Threads()
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"}, timeout=_PATIENCE, **client_options(api)
        )

    def send(self, message: Notification) -> None:
        body = for_slack(message)
        if message.type != "answered":
            posted = self._call("chat.postMessage", body | {"channel": self._channel})
            self._threads.note(message, {name: posted.get(name) for name in ("channel", "ts")})
        elif message.thread in self._threads:
            self._call("chat.update", self._threads[message.thread] | {name: body[name] for name in ("text", "blocks")})

    def _call(self, method: str, body: dict[str, Any]) -> dict[str, Any]:
        """Slack reports most failures with status 200."""
        try:
            answer = msgspec.json.decode(_post(self._http, f"{self._api}/{method}", body), type=dict[str, Any])
        except msgspec.MsgspecError:
            raise Undelivered("the reply is not Slack's") from None
        if not answer.get("ok"):
            error = str(answer.get("error"))[:60]
            raise Undelivered(f"Slack says {error}", error in ("ratelimited", "internal_error", "service_unavailable"))
        return answer


class Mailing:
    """An answer comes as a reply to the mail of its call."""

    def __init__(self, server: str, sender: str, recipients: list[str], password: str | None) -> None:
        self._server, self._sender, self._recipients = urlsplit(server), sender, recipients
        self._password, self._threads = password or unquote(self._server.password or ""), _Threads()

    def send(self, message: Notification) -> None:
        id = make_msgid(domain=parseaddr(self._sender)[1].rpartition("@")[2])
        mail = as_mail(message, self._sender, self._recipients, id, self._threads.get(message.thread))
        try:
            with self._connected() as smtp:
                if self._server.scheme == "smtp" and not is_loopback(self._server.hostname or ""):
                    smtp.starttls(context=ssl.create_default_context())
                if self._server.username:
                    smtp.login(unquote(self._server.username), self._password)
                refused = smtp.send_message(mail)
        except smtplib.SMTPResponseException as error:
            raise Undelivered(f"the mail server says {error.smtp_code}", error.smtp_code < 500) from None
        except (OSError, UnicodeError) as error:
            raise Undelivered(type(error).__name__) from None
        self._threads.note(message, id)
        if refused:
            raise Undelivered(f"the mail server refused {len(refused)} of the recipients", may_pass=False)

    def _connected(self) -> smtplib.SMTP:
        host, port = self._server.hostname or "", self._server.port
        if self._server.scheme == "smtps":
            return smtplib.SMTP_SSL(host, port or 465, timeout=_PATIENCE, context=ssl.create_default_context())
        return smtplib.SMTP(host, port or 587, timeout=_PATIENCE)


def _post(http: httpx.Client, url: str, body: dict[str, Any]) -> bytes:
    """A redirect is no delivery."""
    headers = {"Content-Type": "application/json; charset=utf-8"}
    try:
        with http.stream("POST", url, content=msgspec.json.encode(body), headers=headers) as reply:
            if reply.is_success:
                return next(reply.iter_bytes(1 << 20), b"")
    except httpx.HTTPError as error:
        raise Undelivered(type(error).__name__) from None
    may_pass = reply.is_server_error or reply.status_code in (408, 429)
    raise Undelivered(f"status {reply.status_code}", may_pass, _seconds_in(reply.headers.get("retry-after", "")))


def _seconds_in(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    return mktime_tz(date) - time.time() if (date := parsedate_tz(retry_after)) else 0
