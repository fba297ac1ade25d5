"""A transcript's file to its JSON values."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from stoplog.host.files import InputError, opened, whole


class NotJson(InputError):
    def __init__(self, message: str, is_in_document: bool = False) -> None:
        super().__init__(message)
        self.is_in_document = is_in_document  # the file starts as a JSON document of several lines


def content_of(path: Path) -> bytes:
    with opened(path) as file:
        return whole(file, path)


def objects_by_line(lines: Iterable[bytes]) -> tuple[list[dict[str, Any]], list[int]]:
    """The lines that are objects, and the numbers of those that are not JSON."""
    values, torn = [], []
    for number, line in enumerate(lines, 1):
        try:
            values.append(json.loads(line.strip() or b"null"))
        except (ValueError, RecursionError):
            torn.append(number)
    return [value for value in values if isinstance(value, dict)], torn


def values_in(data: bytes, path: Path) -> list[Any]:
    """One document, or several in a row."""
    values: list[Any] = []
    try:
        text, at = data.decode("utf-8-sig"), 0
        decoder, skip_space = json.JSONDecoder(), json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
        while (at := skip_space(text, at).end()) < len(text):
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except UnicodeDecodeError as error:
        raise NotJson(f"{path}: byte {error.start} is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise NotJson(f"{path}:{error.lineno}: not valid JSON: {error.msg}", not values and error.lineno > 1) from None
    except (ValueError, RecursionError):
        raise NotJson(f"{path}: the JSON is nested too deeply, or holds a number that is too long") from None
    return values
