"""Signing in to the console through the company's provider: the authorization code flow, with PKCE.

The session's cookie holds the provider's ID token, which is checked at each request. So gateways keep nothing, and
share a sign-in with no secret between them.
"""

import html
import logging
import re
import secrets
import time
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count, takewhile
from urllib.parse import parse_qsl, urlencode

import httpx
import msgspec
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from msgspec.structs import replace
from starlette import routing
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from stoplog.gateway.callers import Caller
from stoplog.gateway.provider import FETCH_ERRORS, Discovery, Provider, is_safe
from stoplog.gateway.refusals import Refused
from stoplog.host.http import client_options

_PAGE = re.compile(r"(#[a-z-]{0,30}(\?[\w%&=.*+~-]{0,1000})?)?", re.ASCII)
_COOKIE_CHARACTERS = 3_800  # browsers drop a cookie of more than 4 KiB
_FLOW_SECONDS = 600
_REFUSED = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Not signed in</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="stylesheet" href="../console.css">
<main><section class="card sign-in"><h1>You are not signed in</h1><p>{}</p>
<a class="button primary" href="sign-in?again=1">Try again</a></section></main>"""

log = logging.getLogger("stoplog")


class _TokenReply(msgspec.Struct):
    id_token: str = ""
    error: str = ""


class SignIn:
    def __init__(self, provider: Provider, client: str, secret: str | None, scopes: str) -> None:
        self._provider, self._client, self._secret, self._scopes = provider, client, secret, scopes
        self.console = ""  # the address at which people reach the console, with no slash at its end

    def routes(self, headers: dict[str, str]) -> list[routing.Route]:
        async def respond(step: Callable[[Request], Awaitable[Response]], request: Request) -> Response:
            try:
                response = await step(request)
            except Refused as refusal:
                response = HTMLResponse(_REFUSED.format(html.escape(refusal.message)), refusal.status)
            response.headers.update(headers | {"Referrer-Policy": "no-referrer"})
            return response

        return [
            routing.Route("/auth/sign-in", partial(respond, self._begin)),
            routing.Route("/auth/callback", partial(respond, self._finish)),
            routing.Route("/auth/sign-out", partial(respond, self._end), methods=["POST"]),
        ]

    async def caller(self, request: Request) -> Caller | None:
        """None without a session's cookie."""
        if not (token := "".join(map(request.cookies.__getitem__, self._session_cookies(request)))):
            return None
        _require_own_page(request)
        claims = await to_thread(self._provider.identity, token, self._client)
        return replace(self._provider.caller_in(claims), has_cookie=True)

    async def _begin(self, request: Request) -> Response:
        page = request.query_params.get("page", "")
        if not _PAGE.fullmatch(page) or page.startswith("#token"):
            raise Refused(400, "invalid_request", "A sign-in can return only to a page of this console.")
        flow = {name: secrets.token_urlsafe(48) for name in ("state", "nonce", "verifier")} | {"page": page}
        # After a sign-out, the provider's own session must not let the next person in as the last.
        is_anew = "again" in request.query_params or self._name("signed-out") in request.cookies
        address = prepare_grant_uri(
            (await self._endpoints()).authorization_endpoint,
            self._client,
            "code",
            self._callback,
            self._scopes,
            flow["state"],
            nonce=flow["nonce"],
            code_challenge=create_s256_code_challenge(flow["verifier"]),
            code_challenge_method="S256",
            prompt="login" if is_anew else None,
        )
        response = RedirectResponse(address, 303)
        self._set(response, self._name("flow"), urlencode(flow), _FLOW_SECONDS)
        return response

    async def _finish(self, request: Request) -> Response:
        flow, given = dict(parse_qsl(request.cookies.get(self._name("flow"), ""))), request.query_params
        is_ours = flow.keys() >= {"state", "nonce", "verifier"} and _PAGE.fullmatch(flow.get("page", ""))
        if not is_ours or not secrets.compare_digest(flow["state"].encode(), given.get("state", "").encode()):
            cause = "This sign-in was not begun in this browser, was finished already, or took over ten minutes."
            raise Refused(400, "invalid_request", f"{cause} Begin it at {self.console}.")
        if given.get("iss", self._provider.issuer) != self._provider.issuer:
            raise Refused(400, "invalid_request", "The answer came from another provider than the gateway's.")
        if "code" not in given:
            raise Refused(401, "unauthorized", f"The provider did not sign you in ({given.get('error', '')[:60]}).")
        token = await to_thread(self._exchanged, await self._endpoints(), given["code"], flow["verifier"])
        claims = await to_thread(self._provider.identity, token, self._client)
        if claims.get("nonce") != flow["nonce"]:
            raise Refused(401, "unauthorized", "The provider's token belongs to another sign-in.")
        self._provider.caller_in(claims)  # whatever is wrong with it is said here, once
        response = RedirectResponse(f"{self.console}/{flow.get('page', '')}", 303)
        starts, lasts = range(0, len(token), _COOKIE_CHARACTERS), max(int(float(claims["exp"]) - time.time()), 1)
        for name in (self._name("flow"), self._name("signed-out"), *self._session_cookies(request)[len(starts) :]):
            self._set(response, name, "", 0)
        for number, start in enumerate(starts):
            self._set(response, self._name(f"session-{number}"), token[start : start + _COOKIE_CHARACTERS], lasts)
        return response

    async def _end(self, request: Request) -> Response:
        _require_own_page(request)
        response = Response(status_code=204)
        for name in self._session_cookies(request):
            self._set(response, name, "", 0)
        self._set(response, self._name("signed-out"), "1", 365 * 86_400)
        return response

    async def _endpoints(self) -> Discovery:
        try:
            found = await to_thread(self._provider.discovered)
        except FETCH_ERRORS as error:
            log.error("The identity provider's settings cannot be fetched: %s", str(error)[:200])
            raise Refused(503, "unavailable", "The identity provider does not answer.") from None
        if not (is_safe(found.authorization_endpoint) and is_safe(found.token_endpoint)):
            raise Refused(503, "unavailable", "The identity provider offers no sign-in over https.")
        return found

    def _exchanged(self, endpoints: Discovery, code: str, verifier: str) -> str:
        is_basic = "client_secret_basic" in endpoints.token_endpoint_auth_methods_supported
        method = "none" if not self._secret else "client_secret_basic" if is_basic else "client_secret_post"
        form = prepare_token_request("authorization_code", "", self._callback, code=code, code_verifier=verifier)
        url, headers, body = ClientAuth(self._client, self._secret, method).prepare(
            "POST", endpoints.token_endpoint, {"Content-Type": "application/x-www-form-urlencoded"}, form
        )
        try:
            with httpx.Client(timeout=10, **client_options(endpoints.token_endpoint)) as http:
                tokens = msgspec.json.decode(
                    http.post(str(url), headers=headers, content=body).content, type=_TokenReply
                )
        except FETCH_ERRORS:
            raise Refused(503, "unavailable", "The identity provider does not answer.") from None
        if not tokens.id_token:
            cause = tokens.error[:60] or "it sent no ID token, for which --scopes needs `openid`"
            raise Refused(401, "unauthorized", f"The provider refused this sign-in ({cause}).")
        return tokens.id_token

    @property
    def _callback(self) -> str:
        return f"{self.console}/auth/callback"

    @property
    def _is_secure(self) -> bool:
        return self.console.lower().startswith("https:")

    def _name(self, purpose: str) -> str:
        """With that prefix, no neighbouring host can set the cookie."""
        return f"{'__Host-' * self._is_secure}stoplog-{purpose}"

    def _session_cookies(self, request: Request) -> list[str]:
        return list(takewhile(request.cookies.__contains__, (self._name(f"session-{n}") for n in count())))

    def _set(self, response: Response, name: str, value: str, seconds: int) -> None:
        """The way back from the provider is a navigation from another site, on which a strict cookie stays behind."""
        response.set_cookie(name, value, seconds, secure=self._is_secure, httponly=True, samesite="lax")


def _require_own_page(request: Request) -> None:
    """A browser lets no other origin's page add a header, unless the server agrees, which this one never does."""
    is_own = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (is_own and "stoplog-console" in request.headers):
        raise Refused(403, "forbidden", "The request did not come from the console's own page, so it is refused.")
