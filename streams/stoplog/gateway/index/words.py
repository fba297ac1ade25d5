"""What a search finds: each word that is asked for, anywhere in what people may see of an event."""

from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

_MOST_TERMS = 32
_NOT_CONTENT = frozenset({"time", "deadline", "signature", "tools", "definition", "disk", "clean", "saved"})


def folded(text: str) -> str:
    return text.lower() if text.isascii() else normalize("NFKC", text).casefold()


def terms_of(query: str) -> list[str]:
    return list(dict.fromkeys(folded(query).replace("\0", " ").split()))[:_MOST_TERMS]


def content_of(event: dict[str, Any]) -> dict[str, Any]:
    """A model request repeats its conversation, so only what follows the model's last reply counts."""
    content = {name: value for name, value in event.items() if name not in _NOT_CONTENT}
    if isinstance(messages := content.get("messages"), list):
        replies = (at for at, each in enumerate(messages) if isinstance(each, dict) and each.get("role") == "assistant")
        content["messages"] = messages[max(replies, default=0) :]
    return content


def searchable(values: Iterable[Any]) -> str:
    """Each word of these masked JSON values once."""
    texts: list[str] = []
    _gather(values, texts)
    return " ".join(dict.fromkeys(folded(" ".join(texts)).replace("\0", " ").split()))


def _gather(values: Iterable[Any], texts: list[str]) -> None:
    for value in values:
        if type(value) is str:
            texts.append(value)
        elif type(value) is dict:
            texts += value
            _gather(value.values(), texts)
        elif type(value) is list:
            _gather(value, texts)
        elif value is not None:
            texts.append(str(value))
