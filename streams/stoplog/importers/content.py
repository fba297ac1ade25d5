"""A transcript's file to its JSON values."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from stoplog.host.files import WHOLE_FILE_BYTES, InputError, opened, whole

_decode_at, _skip_space = json.JSONDecoder().raw_decode, json.decoder.WHITESPACE.match  # type: ignore[attr-defined]


class NotJson(InputError):
    def __init__(self, message: str, is_in_document: bool = False) -> None:
        super().__init__(message)
        self.is_in_document = is_in_document  # the file starts as a JSON document of several lines


class ObjectLines:
    """A file's objects, one a line. Each pass reads the file again, so none of them is held for long."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.torn: list[int] = []  # the numbers of the lines that are not JSON, as after a crash
        self._lines: int | None = None  # a running agent may add more

    def __iter__(self) -> Iterator[dict[str, Any]]:
        torn, number = [], 0
        with opened(self._path) as file:
            lines = iter(lambda: file.readline(WHOLE_FILE_BYTES // 8), b"")
            for number, line in enumerate(islice(lines, self._lines), 1):
                try:
                    yield from (value for value in values_in(line, self._path) if isinstance(value, dict))
                except NotJson:
                    torn.append(number)
        self.torn, self._lines = torn, number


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
        while (at := _skip_space(text, at).end()) < len(text):
            value, at = _decode_at(text, at)
            values.append(value)
    except UnicodeDecodeError as error:
        raise NotJson(f"{path}: byte {error.start} is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise NotJson(f"{path}:{error.lineno}: not valid JSON: {error.msg}", not values and error.lineno > 1) from None
    except (ValueError, RecursionError):
        raise NotJson(f"{path}: the JSON is nested too deeply, or holds a number that is too long") from None
    return values
