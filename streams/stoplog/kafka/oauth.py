"""OAuth tokens for Kafka, where librdkafka cannot fetch them itself. Each call may block, and raises `NoToken`."""

import shlex
import subprocess
import threading
import time
from collections.abc import Mapping
from functools import cache

COMMAND = "stoplog.oauth.command"  # the one property that is not librdkafka's
EXTENSIONS = "sasl.oauthbearer.extensions"

_PATIENCE = 10.0
_ASSUMED_LIFE = 60.0  # seconds, of a command's token


class NoToken(Exception):
    """Its words hold no secret."""


class CommandTokens:
    """From a program that prints one. A process's clients share it, and it is run again once half its life is over."""

    def __init__(self, command: str) -> None:
        self._command, self._lock = command, threading.Lock()
        self._token, self._ends = "", 0.0

    def __call__(self, config: object = None) -> tuple[str, float]:
        """The token and its end, as confluent-kafka's `oauth_cb` gives them."""
        with self._lock:
            if self._ends - time.time() < _ASSUMED_LIFE / 2:
                self._token, self._ends = self._printed(), time.time() + _ASSUMED_LIFE
            return self._token, self._ends

    def _printed(self) -> str:
        try:
            words = shlex.split(self._command)
            ran = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_PATIENCE)
        except (OSError, ValueError, IndexError, subprocess.TimeoutExpired) as error:
            raise NoToken(f"The program of {COMMAND} could not be run ({type(error).__name__}).") from None
        if ran.returncode or len(ran.stdout.split()) != 1:
            raise NoToken(f"The program of {COMMAND} must print one token; it ended with status {ran.returncode}.")
        return ran.stdout.strip()


command_tokens = cache(CommandTokens)


def oauth_extensions(properties: Mapping[str, str]) -> dict[str, str]:
    pairs = (each.strip().partition("=") for each in properties.get(EXTENSIONS, "").split(",") if each.strip())
    return {name: value for name, _, value in pairs}


def token_for(properties: Mapping[str, str]) -> str:
    """From the command, or by the client-credentials grant that librdkafka's `oidc` method makes."""
    if COMMAND in properties:
        return command_tokens(properties[COMMAND])()[0]
    client, secret, scope, url = (
        properties.get(f"sasl.oauthbearer.{name}", "")
        for name in ("client.id", "client.secret", "scope", "token.endpoint.url")
    )
    import httpx  # most callers never need it, and it is slow to load

    from stoplog.host.http import client_options

    form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
    try:
        with httpx.Client(timeout=_PATIENCE, **client_options(url, properties.get("https.ca.location"))) as http:
            reply = http.post(url, data=form, auth=(client, secret))
        if not reply.is_success:
            raise NoToken(f"The token endpoint answered with HTTP status {reply.status_code}.")
        return str(reply.json()["access_token"])
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, KeyError, TypeError) as error:
        raise NoToken(f"The token endpoint gave no token ({type(error).__name__}).") from None
