"""JSON Web Tokens from the company's identity provider, checked against the keys that it publishes."""

import logging
import threading
import time
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

import jwt
import msgspec

from stoplog.host.files import InputError
from stoplog.host.listening import is_loopback
from stoplog.records.limits import ID_CHARACTERS, MIB
from stoplog.web.callers import Caller
from stoplog.web.refusals import Refused
from stoplog.web.roles import Role

KEYS_KEPT = 60  # seconds. After that, a provider that is down lets nobody in

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_PATIENCE, _LEEWAY = 5, 5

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
            raise InputError(f"--grant is ROLE=VALUE, with one of the roles {', '.join(Role)}.")
        self._grants = [(Role(role), value) for role, value in pairs]
        self._keys: jwt.PyJWKClient | None = None
        self._lock, self._failed_at = threading.Lock(), float("-inf")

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
            raise Refused(401, "unauthorized", f"The token's claim `{name_claim}` does not name anyone for sure.")
        workspaces = ["*"] if workspaces_claim is None else _values(claims, workspaces_claim)
        roles = dict.fromkeys(role for role, value in self._grants if value in values)
        return Caller(names[0], tuple(roles), True, None if "*" in workspaces else tuple(workspaces))

    def _key(self, name: str | None) -> jwt.PyJWK:
        with self._lock:
            if time.monotonic() - self._failed_at > 1:  # so that requests do not queue, each for its own timeout
                try:
                    self._keys = self._keys or self._discover()
                    self._keys.get_signing_keys()
                    return self._keys.get_signing_key(name or "")
                except (OSError, HTTPException, ValueError, jwt.PyJWKClientConnectionError, jwt.PyJWKSetError) as error:
                    log.error("The identity provider's keys cannot be fetched: %s", str(error)[:200])
                    self._failed_at = time.monotonic()
        raise Refused(503, "unavailable", "The identity provider does not answer, so nobody can be let in. Try again.")

    def _discover(self) -> jwt.PyJWKClient:
        address = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
        with urllib.request.urlopen(address, timeout=_PATIENCE) as reply:
            found = msgspec.json.decode(reply.read(MIB), type=_Discovery)
        if found.issuer != self._issuer or not _is_safe(found.jwks_uri):
            raise ValueError(f"it calls itself {found.issuer}, and keeps its keys at {found.jwks_uri}")
        return jwt.PyJWKClient(found.jwks_uri, lifespan=KEYS_KEPT, timeout=_PATIENCE, cooldown_duration=5)


def _is_safe(url: str) -> bool:
    """Whoever could change the keys on their way could make any token."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))


def _values(claims: dict[str, Any], path: str) -> list[str]:
    """A name with dots in it, such as a URL, is first tried whole."""
    found: Any = claims
    for name in [path] if path in claims else path.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)]
