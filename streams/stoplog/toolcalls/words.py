"""The words of a value, for telling where the value came from."""

import re
from collections.abc import Iterator
from typing import Any

from stoplog.toolcalls.results import json_in

_MARKS = "_@.+-"
_WORD = re.compile(r"(?<![\w@.+-])[A-Za-z][A-Za-z0-9+]*+://|([\w@.+-]++)")  # a URL's scheme is none
_DEEPEST_JSON = 3  # in text, in JSON, in text…


def words_in(value: Any, levels: int = _DEEPEST_JSON) -> Iterator[str]:
    """Of its keys and its values. JSON in text is read as that structure, so that an escape joins no two words."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from words_in(key, 0)
            yield from words_in(child, levels)
    elif isinstance(value, list):
        for child in value:
            yield from words_in(child, levels)
    elif isinstance(value, str):
        if levels and (data := json_in(value)) is not None:
            yield from words_in(data, levels - 1)
        else:
            yield from filter(None, (word.casefold().strip(_MARKS) for word in _WORD.findall(value)))
    elif value is not None:
        yield str(int(value) if type(value) is float and value.is_integer() else value).lower().strip(_MARKS)
