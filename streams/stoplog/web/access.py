"""Who may make a request, and how much of it is read."""

import logging
from asyncio import to_thread
from typing import TYPE_CHECKING, NamedTuple

from starlette.requests import ClientDisconnect, Request

from stoplog.host.files import InputError
from stoplog.host.listening import is_loopback
from stoplog.web.callers import Caller
from stoplog.web.refusals import Refused
from stoplog.web.tokens import Tokens

if TYPE_CHECKING:
    from stoplog.web.provider import Provider


log = logging.getLogger("stoplog")


class Door(NamedTuple):
    """With neither tokens nor a provider, every program of this machine is let in, under the name `owner`."""

    tokens: Tokens | None = None
    provider: "Provider | None" = None
    owner: str | None = None

    async def caller(self, request: Request) -> Caller:
        if self.tokens is None and self.provider is None:
            _refuse_other_pages(request)
            return Caller.unchecked(self.owner)
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        if self.provider is not None and secret.count(".") == 2:
            if _is_foreign(request):  # a sign-in proxy adds the token to whatever carries its cookie
                raise Refused(403, "forbidden", "Another site's page may not ask on your behalf.")
            return await to_thread(self.provider.caller, secret)
        try:
            token = self.tokens.find(secret) if self.tokens else None
        except InputError as error:
            log.error("%s", error)
            raise Refused(503, "unavailable", "The server cannot read its tokens; its log says why.") from None
        if token is None:
            raise Refused(401, "unauthorized", "Send a valid token as `Authorization: Bearer TOKEN`.")
        if token.has_expired:
            raise Refused(401, "unauthorized", "The token has expired. Ask for a new one.")
        return token.caller


def _is_foreign(request: Request) -> bool:
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


def _refuse_other_pages(request: Request) -> None:
    """A browser names the page that asks. A page whose own name has been pointed at loopback shows in `Host`."""
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if (
        _is_foreign(request)
        or not is_loopback(name)
        or request.headers.get("origin", f"http://{host}") != f"http://{host}"
    ):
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
