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

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_PATIENCE, _LEEWAY = 5, 5

T = TypeVar("T")

log = logging.getLogger("stoplog")


class _Discovery(msgspec.Struct):
    issuer: str
    jwks_uri: str


class Provider:
    """A claim's name may be a dotted path. Each of `grants` is ROLE=VALUE: who has that value has the role."""

    def __init__(
        self,
        issuer: str,
        audience: str,
        name_claim: str = "sub",
        roles_claim: str = "roles",
        workspaces_claim: str | None = None,
        grants: Sequence[str] = (),
    ) -> None:
        if not _is_safe(issuer):
            raise InputError("--issuer must be an https URL, exactly as the provider's tokens name it.")
        self._issuer, self._audience = issuer, audience
        self._claims = name_claim, roles_claim, workspaces_claim
        pairs = [grant.partition("=")[::2] for grant in grants] or [(role.value, role.value) for role in Role]
        if not all(role in list(Role) and value for role, value in pairs):
            raise InputError(f"--grant takes ROLE=VALUE, where ROLE is one of {', '.join(Role)}.")
        self._grants = [(Role(role), value) for role, value in pairs]
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._lock, self._fetched_at, self._failed_at = threading.Lock(), -math.inf, -math.inf

    def caller(self, token: str) -> Caller:
        """It may block, to fetch the keys."""
        try:
            claims = jwt.decode(
                token,
                self._key(jwt.get_unverified_header(token).get("kid")),
                _ALGORITHMS,
                {"require": ["exp", "iss", "aud"]},
                audience=self._audience,
                issuer=self._issuer,
                leeway=_LEEWAY,
            )
        except jwt.PyJWTError as error:
            raise Refused(401, "unauthorized", f"The token is not accepted: {str(error)[:200].rstrip('.')}.") from None
        name_claim, roles_claim, workspaces_claim = self._claims
        names, values = _values(claims, name_claim), _values(claims, roles_claim)
        is_unverified = name_claim == "email" and claims.get("email_verified") in (False, "false")
        if len(names) != 1 or not 0 < len(names[0]) <= ID_CHARACTERS or is_unverified:
            raise Refused(
                401, "unauthorized", f"The token's claim `{name_claim}` is missing, unverified or not one name."
            )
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
                except (httpx.HTTPError, ValueError, msgspec.MsgspecError, jwt.PyJWTError) as error:
                    log.error("The identity provider's keys cannot be fetched: %s", str(error)[:200])
                    self._failed_at = time.monotonic()
            if name in self._keys and time.monotonic() - self._fetched_at <= KEYS_KEPT:
                return self._keys[name]
            if self._failed_at < self._fetched_at:
                raise jwt.InvalidTokenError("the provider has not published the key that signed it")
        raise Refused(503, "unavailable", "The identity provider does not answer, so nobody can be let in. Try again.")

    def _published_keys(self) -> dict[str | None, jwt.PyJWK]:
        found = self._get(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration", _Discovery)
        if found.issuer != self._issuer or not _is_safe(found.jwks_uri):
            raise ValueError(f"it calls itself {found.issuer}, and keeps its keys at {found.jwks_uri}")
        keys = jwt.PyJWKSet.from_dict(self._get(found.jwks_uri, dict[str, Any])).keys
        return {key.key_id: key for key in keys if key.key_id and key.public_key_use in ("sig", None)}

    def _get(self, url: str, shape: type[T]) -> T:
        with httpx.Client(timeout=_PATIENCE, **client_options(url)) as http:
            return msgspec.json.decode(http.get(url).raise_for_status().content, type=shape)


def _is_safe(url: str) -> bool:
    """Whoever could change the keys on their way could make any token."""
    return is_web_address(url) and (url.lower().startswith("https:") or is_loopback(httpx.URL(url).host))


def _values(claims: dict[str, Any], path: str) -> list[str]:
    """A name with dots in it, such as a URL, is first tried whole."""
    found: Any = claims
    for name in [path] if path in claims else path.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)]
