"""The gateway's routes, as a command uses them."""

from abc import ABC, abstractmethod
from typing import Any
from urllib.parse import urlencode

from stoplog.client.gateway import Gateway, NoAnswer, Refusal, body_of
from stoplog.host.files import InputError

Json = dict[str, Any]

_PATIENCE, _TRIM_PATIENCE = 120.0, 3_600.0  # before a trim, the gateway reads all that would go


class Unavailable(Exception):
    """Trying again may help."""


def _texts(query: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in query.items() if value is not None}


class Api(ABC):
    """A refusal raises `InputError`. Parameters that are None are left out."""

    def get(self, route: str, /, **query: object) -> Json:
        return self._ask(route, None, _texts(query))

    def post(self, route: str, body: Json, /, **query: object) -> Json:
        given = body_of({name: value for name, value in body.items() if value is not None})
        return self._ask(route, given, _texts(query))

    @abstractmethod
    def _ask(self, route: str, body: bytes | None, query: dict[str, str]) -> Json: ...


class RemoteApi(Api):
    def __init__(self, gateway: Gateway, name: str) -> None:
        self._gateway, self._name = gateway, name

    def _ask(self, route: str, body: bytes | None, query: dict[str, str]) -> Json:
        patience = _TRIM_PATIENCE if route == "trim" else _PATIENCE
        try:
            return self._gateway.ask(f"{route}?{urlencode(query, errors='replace')}", body, patience)
        except NoAnswer as error:
            raise Unavailable(f"{self._name} did not answer: {error}.") from None
        except Refusal as refusal:
            if refusal.code == "unauthorized":
                raise InputError(f"{self._name} needs a valid token in $STOPLOG_TOKEN. {refusal}") from None
            raise (Unavailable if refusal.code == "unavailable" else InputError)(str(refusal)) from None
