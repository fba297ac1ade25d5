"""Who may make a request, and how much of it is read."""

import ipaddress
import logging
from typing import Any, TypeVar

import msgspec
from starlette.requests import ClientDisconnect, Request

from stoplog.host.files import InputError
from stoplog.web.tokens import Role, Token, Tokens

T = TypeVar("T")

log = logging.getLogger("stoplog")


class Refused(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        self.status, self.code, self.message = status, code, message


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def admitted(request: Request, tokens: Tokens | None, roles: tuple[Role, ...]) -> Token | None:
    """The caller's token, or None on a server that has none. No cookie is used, so no other page can borrow one."""
    if tokens is None:
        _refuse_other_pages(request)
        return None
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    try:
        token = tokens.find(secret.strip()) if scheme.lower() == "bearer" else None
    except InputError as error:
        log.error("%s", error)
        raise Refused(503, "unavailable", "The server cannot read its tokens; its log says why.") from None
    if token is None:
        raise Refused(401, "unauthorized", "Send a valid token as `Authorization: Bearer TOKEN`.")
    if not set(roles) & set(token.roles):
        raise Refused(403, "forbidden", f"This needs a token with the role {' or '.join(roles)}.")
    return token


def _refuse_other_pages(request: Request) -> None:
    """A browser names the page that asks. A page whose own name has been pointed at loopback shows in `Host`."""
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    foreign = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if foreign or not is_loopback(name) or request.headers.get("origin", f"http://{host}") != f"http://{host}":
        raise Refused(403, "forbidden", "Without tokens, only this machine's programs and the console itself may ask.")


async def body_of(request: Request, limit: int) -> bytes:
    too_large = Refused(413, "too_large", f"The body is past the limit of {limit >> 20} MiB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
    except ClientDisconnect:
        raise Refused(400, "invalid_request", "The body is cut short.") from None
    return bytes(body)


def parsed(body: bytes, shape: type[T] | Any) -> T:
    try:
        found: T = msgspec.json.decode(body, type=shape)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise Refused(400, "invalid_request", f"The body is not what this route takes: {str(error)[:200]}") from None
    return found
