"""What a search finds: each word that is asked for, anywhere in what people may see of an event."""

from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import normalize

from stoplog.history.views.showing import masked

_MOST_TERMS = 32
_NOT_CONTENT = frozenset({"time", "deadline", "signature", "tools", "definition", "disk", "clean", "saved"})


def folded(text: str) -> str:
    return text.lower() if text.isascii() else normalize("NFKC", text).casefold()


def terms_of(query: str) -> list[str]:
    return list(dict.fromkeys(folded(query).replace("\0", " ").split()))[:_MOST_TERMS]


def searchable(event: dict[str, Any], beside: Iterable[str | None] = ()) -> str:
    """Each word once. A model request repeats its conversation, so only what follows the model's last reply counts."""
    content = {name: value for name, value in event.items() if name not in _NOT_CONTENT}
    if isinstance(messages := content.get("messages"), list):
        replies = (at for at, each in enumerate(messages) if isinstance(each, dict) and each.get("role") == "assistant")
        content["messages"] = messages[max(replies, default=0) :]
    content, names = masked([content, list(filter(None, beside))])
    text = " ".join(_texts([*content.values(), *names]))
    return " ".join(dict.fromkeys(folded(text).replace("\0", " ").split()))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _texts(child)
    elif value is not None:
        yield str(value)
