"""The files that a Drive tool's arguments and results name."""

from collections.abc import Iterator
from typing import Any

import msgspec

from stoplog.text.prefixes import climbs, resolved

_RESULT_KEYS = (
    *("id", "file_id", "fileId", "document_id", "documentId"),
    *("spreadsheet_id", "spreadsheetId", "presentation_id", "presentationId"),
)
_ID_KEYS = (*_RESULT_KEYS, "ids", "file_ids", "fileIds", "doc_id", "docId", "file", "files", "path")
_NAME_KEYS = ("name", "title", "file_name", "fileName")


def ids_in(args: dict[str, Any]) -> list[str]:
    return _texts_at(args, _ID_KEYS)


def names_in(args: dict[str, Any]) -> list[str]:
    return _texts_at(args, _NAME_KEYS)


def _texts_at(args: dict[str, Any], keys: tuple[str, ...]) -> list[str]:
    """A path with `..` also names the file that it leads to."""
    values = (args[key] for key in keys if key in args)
    texts = [item for value in values for item in (value if type(value) is list else [value]) if _is_text(item)]
    return texts + [resolved(text) for text in texts if climbs(text)]


def _is_text(value: Any) -> bool:
    return type(value) is str and value != ""


def successes(result: Any) -> list[Any]:
    """The result and what its JSON text or text blocks hold, less failures. Empty if the call failed."""
    if type(result) is str:
        try:
            return successes(msgspec.json.decode(result))
        except (msgspec.DecodeError, RecursionError):
            return [result]
    if type(result) is dict and _is_failure(result):
        return []
    blocks = result.get("content") if type(result) is dict else result
    texts = [block["text"] for block in blocks if _is_text_block(block)] if type(blocks) is list else []
    inner = [found for text in texts for found in successes(text)]
    return [] if texts and not inner else [result, *inner]


def _is_text_block(block: Any) -> bool:
    return type(block) is dict and block.get("type", "text") == "text" and type(block.get("text")) is str


def _is_failure(result: dict[str, Any]) -> bool:
    error = result.get("error")
    return (
        result.get("is_error") is True
        or result.get("isError") is True
        or result.get("ok") is False
        or result.get("success") is False
        or not (error is None or error is False or error == "")
    )


def top_ids(result: Any) -> list[str]:
    return [result[key] for key in _RESULT_KEYS if _is_text(result.get(key))] if type(result) is dict else []


def every_id(results: list[Any]) -> Iterator[str]:
    """At any depth. It does not recurse, because JSON text inside an event has no limit on its nesting."""
    pending = list(results)
    while pending:
        value = pending.pop()
        if type(value) is dict:
            yield from top_ids(value)
            pending += value.values()
        elif type(value) is list:
            pending += value
