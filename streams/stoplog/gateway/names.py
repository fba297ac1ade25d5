"""Names in a log from before masking, such as a session's id, may hold a secret. Pages get a placeholder instead."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

import msgspec

from stoplog.client.masking import Masking
from stoplog.records.events import NAME_FIELDS
from stoplog.text.placeholders import MARK

_NAMES = frozenset(
    {*NAME_FIELDS, "event", "resolves", "joins", "releases", "who", "name", "principal", "value", "author", "proven"}
)
_KEPT = 10_000


class ShownNames:
    """It remembers what it has replaced, so that a page can still ask for that session."""

    def __init__(self) -> None:
        self._real: OrderedDict[str, str] = OrderedDict()

    def in_answer(self, answer: bytes, masking: Masking) -> bytes:
        if not masking.finds_any_name(answer):
            return answer
        return msgspec.json.encode(self._replaced(msgspec.json.decode(answer), masking))

    def in_query(self, query: Mapping[str, str]) -> dict[str, str]:
        return {key: self._real.get(value, value) for key, value in query.items()}

    def in_body(self, body: bytes) -> bytes:
        for shown, real in list(self._real.items()) if MARK.encode() in body else ():
            body = body.replace(msgspec.json.encode(shown), msgspec.json.encode(real))
        return body

    def _replaced(self, value: Any, masking: Masking, key: str = "") -> Any:
        if type(value) is dict:
            return {name: self._replaced(item, masking, name) for name, item in value.items()}
        if type(value) is list:
            return [self._replaced(item, masking, key) for item in value]
        if type(value) is not str or key not in _NAMES or (shown := masking.name(value)) == value:
            return value
        self._real[shown] = value
        if len(self._real) > _KEPT:
            self._real.popitem(last=False)
        return shown
