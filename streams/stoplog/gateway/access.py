"""Who may make a request, and how much of it is read."""

import logging
from asyncio import to_thread
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from starlette.requests import ClientDisconnect, Request

from stoplog.gateway.callers import Caller
from stoplog.gateway.refusals import Refused
from stoplog.gateway.tokens import Tokens, hash_of, private_secret
from stoplog.host.files import InputError

if TYPE_CHECKING:
    from stoplog.gateway.provider import Provider
    from stoplog.gateway.sign_in import SignIn


log = logging.getLogger("stoplog")


class Authenticator(NamedTuple):
    """It lets in nobody without a token: one in the file, one from the provider, or a private one, by its file."""

    tokens: Tokens | None = None
    provider: "Provider | None" = None
    private: Mapping[Path, Caller] = {}
    sign_in: "SignIn | None" = None  # whose cookie stands for a token

    @classmethod
    def with_private_tokens(cls, folder: Path, callers: dict[str, Caller]) -> "Authenticator":
        """For a server that one user runs. Each holder's token is in the folder, as HOLDER.token."""
        private = {folder / f"{name}.token": caller for name, caller in callers.items()}
        for path in private:
            private_secret(path)
        return cls(private=private)

    async def caller(self, request: Request) -> Caller:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        if not secret and self.sign_in is not None and (signed_in := await self.sign_in.caller(request)):
            return signed_in
        if self.provider is not None and secret.count(".") == 2:
            # A sign-in proxy adds the token to whatever carries its cookie.
            if request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
                raise Refused(403, "forbidden", "The request came from another site's page, so it is refused.")
            return await to_thread(self.provider.caller, secret)
        try:
            for path, caller in self.private.items():  # read each time, so that deleting a file replaces its token
                if hash_of(private_secret(path)) == hash_of(secret):
                    return caller
            token = self.tokens.find(secret) if self.tokens else None
        except InputError as error:
            log.error("%s", error)
            raise Refused(503, "unavailable", "The gateway cannot read its tokens. Its log says why.") from None
        if token is None:
            raise Refused(401, "unauthorized", "Send a valid token as `Authorization: Bearer TOKEN`.")
        if token.has_expired:
            raise Refused(401, "unauthorized", "The token has expired. Ask for a new one.")
        return token.caller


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
