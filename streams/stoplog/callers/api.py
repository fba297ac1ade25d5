"""The gateway's routes, as a command uses them."""

from abc import ABC, abstractmethod
from typing import Any
from urllib.parse import urlencode

from stoplog.callers.gateway import Gateway, NoAnswer, body_of
from stoplog.host.files import InputError

Json = dict[str, Any]

_PATIENCE = 120.0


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
        try:
            answer = self._gateway.ask(f"{route}?{urlencode(query, errors='replace')}", body, _PATIENCE)
        except NoAnswer as error:
            raise Unavailable(f"{self._name} did not answer: {error}.") from None
        if "refusal" not in answer:
            return answer
        refusal = answer["refusal"]["error"]
        if refusal.get("code") == "unauthorized":
            raise InputError(f"{self._name} wants a valid token in $STOPLOG_TOKEN. {refusal['message']}")
        raise (Unavailable if refusal.get("code") == "unavailable" else InputError)(refusal["message"])
