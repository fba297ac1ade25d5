"""JSON Web Tokens from the company's identity provider, checked against the keys that it publishes."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from typing import Any, TypeVar

import httpx
import jwt
import msgspec

from stoplog.gateway.callers import Caller
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role
from stoplog.host.files import InputError
from stoplog.host.http import client_options, is_web_address
from stoplog.host.listening import is_loopback
from stoplog.records.limits import ID_CHARACTERS

KEYS_KEPT = 60  # seconds. After that, a provider that is down lets nobody in
FETCH_ERRORS = (httpx.HTTPError, ValueError, msgspec.MsgspecError, jwt.PyJWTError)

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_PATIENCE, _LEEWAY = 5, 60
_VERIFIED_MARKS = ("email_verified", "xms_edov")  # the second is Microsoft Entra's
_TOO_MANY_GROUPS = (
    "You are in too many groups for the provider to list them in a token; Microsoft Entra lists at most 200. Ask its "
    "administrator to send only the groups that are assigned to this application, or to use app roles."
)

T = TypeVar("T")

log = logging.getLogger("stoplog")


class Discovery(msgspec.Struct):
    issuer: str
    jwks_uri: str
    authorization_endpoint: str = ""
    token_endpoint: str = ""
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class Provider:
    """A claim's name may be a dotted path. Each of `grants` is ROLE=VALUE: who has that value has the role.

    `clients` are the programs, besides the audience itself, that may present a token which has several audiences.
    """

    def __init__(
        self,
        issuer: str,
        audience: str,
        name_claim: str = "sub",
        roles_claim: str = "roles",
        workspaces_claim: str | None = None,
        grants: Sequence[str] = (),
        clients: Sequence[str] = (),
    ) -> None:
        if not is_safe(issuer):
            raise InputError("--issuer must be an https URL, exactly as the provider's tokens name it.")
        self.issuer, self._audience, self._clients = issuer, audience, clients
        self._claims = name_claim, roles_claim, workspaces_claim
        pairs = [grant.partition("=")[::2] for grant in grants] or [(role.value, role.value) for role in Role]
        if not all(role in list(Role) and value for role, value in pairs):
            raise InputError(f"--grant takes ROLE=VALUE, where ROLE is one of {', '.join(Role)}.")
        self._grants = [(Role(role), value) for role, value in pairs]
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._lock, self._fetched_at, self._failed_at = threading.Lock(), -math.inf, -math.inf

    def caller(self, token: str) -> Caller:
        """For a bearer token. It may block, to fetch the keys."""
        claims = self._verified(token, self._audience)
        party, is_shared = claims.get("azp"), isinstance(claims["aud"], list) and len(claims["aud"]) > 1
        if (self._clients or (is_shared and party)) and party not in (self._audience, *self._clients):
            cause = "The token was issued to another program, which its `azp` names."
            raise Refused(401, "unauthorized", f"{cause} If it may call the gateway, give `serve --trust-client NAME`.")
        return self.caller_in(claims)

    def identity(self, token: str, client: str) -> dict[str, Any]:
        """The claims of an ID token that the provider has issued to this client."""
        claims = self._verified(token, client)
        is_shared = isinstance(claims["aud"], list) and len(claims["aud"]) > 1
        if claims.get("azp", None if is_shared else client) != client:
            raise Refused(401, "unauthorized", "The token was issued to another program, which its `azp` names.")
        return claims

    def _verified(self, token: str, audience: str) -> dict[str, Any]:
        try:
            return jwt.decode(
                token,
                self._key(jwt.get_unverified_header(token).get("kid")),
                _ALGORITHMS,
                {"require": ["exp", "iss", "aud"]},
                audience=audience,
                issuer=self.issuer,
                leeway=_LEEWAY,
            )
        except jwt.PyJWTError as error:
            raise Refused(401, "unauthorized", f"The token is not accepted: {str(error)[:200].rstrip('.')}.") from None

    def caller_in(self, claims: dict[str, Any]) -> Caller:
        name_claim, roles_claim, workspaces_claim = self._claims
        names, values = _values(claims, name_claim), _values(claims, roles_claim)
        if len(names) != 1 or not 0 < len(names[0]) <= ID_CHARACTERS:
            raise Refused(401, "unauthorized", f"The token's claim `{name_claim}` is missing, or is not one name.")
        is_address = name_claim == "email" or names[0].casefold() == str(claims.get("email")).casefold()
        if is_address and any(str(claims.get(mark)).lower() in ("false", "0") for mark in _VERIFIED_MARKS):
            raise Refused(401, "unauthorized", "The provider marks your address as unverified, so it proves nothing.")
        is_cut = "groups" not in claims and (claims.get("hasgroups") or "groups" in str(claims.get("_claim_names")))
        if is_cut and "groups" in (roles_claim, workspaces_claim):
            raise Refused(403, "forbidden", _TOO_MANY_GROUPS)
        workspaces = ["*"] if workspaces_claim is None else _values(claims, workspaces_claim)
        roles = dict.fromkeys(role for role, value in self._grants if value in values)
        return Caller(names[0], tuple(roles), True, None if "*" in workspaces else tuple(workspaces))

    def _key(self, name: str | None) -> jwt.PyJWK:
        with self._lock:
            age = time.monotonic() - self._fetched_at
            is_due = age > KEYS_KEPT or (name not in self._keys and age > _PATIENCE)  # the key may be a new one
            if is_due and time.monotonic() - self._failed_at > 1:  # or requests would queue, each for its timeout
                try:
                    self._keys, self._fetched_at = self._published_keys(), time.monotonic()
                except FETCH_ERRORS as error:
                    log.error("The identity provider's keys cannot be fetched: %s", str(error)[:200])
                    self._failed_at = time.monotonic()
            if name in self._keys and time.monotonic() - self._fetched_at <= KEYS_KEPT:
                return self._keys[name]
            if self._failed_at < self._fetched_at:
                raise jwt.InvalidTokenError("the provider has not published the key that signed it")
        raise Refused(503, "unavailable", "The identity provider does not answer, so nobody can be let in. Try again.")

    def discovered(self) -> Discovery:
        """Raises one of `FETCH_ERRORS`."""
        found = self._get(f"{self.issuer.rstrip('/')}/.well-known/openid-configuration", Discovery)
        if found.issuer != self.issuer or not is_safe(found.jwks_uri):
            raise ValueError(f"it calls itself {found.issuer}, and keeps its keys at {found.jwks_uri}")
        return found

    def _published_keys(self) -> dict[str | None, jwt.PyJWK]:
        """A token need not name its key where there is only one."""
        published = jwt.PyJWKSet.from_dict(self._get(self.discovered().jwks_uri, dict[str, Any])).keys
        keys = [key for key in published if key.public_key_use in ("sig", None)]
        only: dict[str | None, jwt.PyJWK] = {None: keys[0]} if len(keys) == 1 else {}
        return only | {key.key_id: key for key in keys if key.key_id}

    def _get(self, url: str, shape: type[T]) -> T:
        with httpx.Client(timeout=_PATIENCE, **client_options(url)) as http:
            return msgspec.json.decode(http.get(url).raise_for_status().content, type=shape)


def is_safe(url: str) -> bool:
    """Whoever could change the keys on their way could make any token."""
    return is_web_address(url) and (url.lower().startswith("https:") or is_loopback(httpx.URL(url).host))


def _values(claims: dict[str, Any], path: str) -> list[str]:
    """A name with dots in it, such as a URL, is first tried whole."""
    found: Any = claims
    for name in [path] if path in claims else path.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)]
