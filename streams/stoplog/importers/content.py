"""A transcript's file to its JSON values."""

import json
import mmap
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import cramjam

from stoplog.host.files import InputError, event_lines, opened
from stoplog.records.limits import MIB

TRANSCRIPT_BYTES = 512 * MIB  # a transcript is read whole

_LIMIT = f"the limit for a transcript is {TRANSCRIPT_BYTES // MIB} MiB"
_ZSTD = b"\x28\xb5\x2f\xfd"


class NotJson(InputError):
    def __init__(self, message: str, is_in_document: bool = False) -> None:
        super().__init__(message)
        self.is_in_document = is_in_document  # the file starts as a JSON document of several lines


def content_of(path: Path) -> bytes:
    with opened(path) as file:
        data = file.read(TRANSCRIPT_BYTES + 1)
    if len(data) > TRANSCRIPT_BYTES:
        raise InputError(f"{path}: too_large: {_LIMIT}")
    if not data.startswith(_ZSTD):
        return data
    with mmap.mmap(-1, TRANSCRIPT_BYTES) as room:  # which takes memory only as it fills
        try:
            return room[: cramjam.zstd.decompress_into(data, room)]
        except cramjam.DecompressionError:
            raise InputError(f"{path}: the zstd data is cut short, damaged or too large: {_LIMIT}") from None


def first_lines(path: Path, count: int) -> list[bytes]:
    lines = list(islice(event_lines(path), count))
    return content_of(path).split(b"\n", count)[:count] if lines and lines[0].startswith(_ZSTD) else lines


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
