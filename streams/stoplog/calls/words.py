"""The words of a value, for telling where the value came from."""

import re
from itertools import repeat
from typing import Any

from stoplog.calls.results import json_in

_MARKS = "_@.+-"
_WORD = re.compile(r"(?<![\w@.+-])[A-Za-z][A-Za-z0-9+]*+://|([\w@.+-]++)")  # a URL's scheme is none
_SPACED = {code: code if _WORD.fullmatch(chr(code)) else ord(" ") for code in range(128)}
_DEEPEST_JSON = 3  # in text, in JSON, in text…


def words_in(value: Any) -> list[str]:
    """Of its keys and its values, each once. JSON in text is read as such, so that an escape joins no two words."""
    texts: list[str] = []
    _gather(value, _DEEPEST_JSON, texts)
    text = " ".join(texts)
    if text.isascii() and "://" not in text:  # the same words, several times as fast
        found = dict.fromkeys(text.lower().translate(_SPACED).split())
    else:
        found = dict.fromkeys(map(str.casefold, _WORD.findall(text)))
    return list(filter(None, dict.fromkeys(map(str.strip, found, repeat(_MARKS)))))


def _gather(value: Any, levels: int, texts: list[str]) -> None:
    if isinstance(value, str):
        if levels and ("{" in value or "[" in value) and (data := json_in(value)) is not None:
            _gather(data, levels - 1, texts)
        else:
            texts.append(value)
    elif isinstance(value, dict):
        for key, child in value.items():
            texts.append(key)
            _gather(child, levels, texts)
    elif isinstance(value, list):
        for child in value:
            _gather(child, levels, texts)
    elif value is not None:
        texts.append(str(int(value) if type(value) is float and value.is_integer() else value))
