"""Users' files: reading them a line at a time, however they were saved, and replacing them whole."""

import gzip
import io
import json
import mmap
import os
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from stoplog.host.atomic import write_whole
from stoplog.records.limits import EVENT_BYTES, MIB, RECORD_BYTES

STDIN = Path("-")
WHOLE_FILE_BYTES = 512 * MIB

_LIMIT = f"a JSON document, and any file in zstd or UTF-16, may hold at most {WHOLE_FILE_BYTES // MIB} MiB"


class InputError(Exception):
    """A file or an option that cannot be used. The message names it and the cause."""


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Its text as UTF-8, whether it is compressed with gzip or zstd, or saved as UTF-16."""
    try:
        # Not sys.stdin: the interpreter aborts at exit if a thread still waits in that.
        with open(os.dup(0) if path == STDIN else path, "rb") as raw:
            file: io.BufferedReader[Any] = raw
            if file.peek(4).startswith(b"\x1f\x8b"):
                file = io.BufferedReader(gzip.GzipFile(fileobj=file), 1 << 16)
            elif file.peek(4).startswith(b"\x28\xb5\x2f\xfd"):
                file = io.BufferedReader(io.BytesIO(_from_zstd(whole(file, path), path)))
            start = file.peek(4)[:4]  # a crash can leave zeros there, which are no encoding's
            if (encoding := json.detect_encoding(start)).startswith("utf-8") or start.startswith(bytes(3)):
                yield file
            else:
                yield io.BytesIO(_as_utf8(whole(file, path), encoding, path))
    except BrokenPipeError:
        raise
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip data is cut short or damaged") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def whole(file: IO[bytes], path: Path) -> bytes:
    if len(data := file.read(WHOLE_FILE_BYTES + 1)) > WHOLE_FILE_BYTES:
        raise InputError(f"{path}: too_large: {_LIMIT}")
    return data


def _from_zstd(data: bytes, path: Path) -> bytes:
    import cramjam

    with mmap.mmap(-1, WHOLE_FILE_BYTES) as room:  # which takes memory only as it fills
        try:
            return room[: cramjam.zstd.decompress_into(data, room)]
        except cramjam.DecompressionError:
            raise InputError(f"{path}: the zstd data is cut short, damaged or too large: {_LIMIT}") from None


def _as_utf8(data: bytes, encoding: str, path: Path) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it starts as {encoding.upper()} text, but byte {error.start} is not") from None


def event_lines(path: Path) -> Iterator[bytes]:
    """Each line that is not blank. One past the size limit is cut to just past it, so it is never held whole."""
    with opened(path) as file:
        while line := file.readline(RECORD_BYTES):
            if len(line) == RECORD_BYTES:
                rest = line
                while len(rest) == RECORD_BYTES and not rest.endswith(b"\n"):
                    rest = file.readline(RECORD_BYTES)
            if line := line.removeprefix(BOM_UTF8).strip():
                yield line[: EVENT_BYTES + 1]


def replace_file(path: Path, content: bytes) -> None:
    """`write_whole`, for a file that a user has named."""
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
