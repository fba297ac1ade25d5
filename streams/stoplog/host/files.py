"""Users' files: reading them a line at a time, gzipped or not, and replacing them whole."""

import gzip
import io
import os
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from stoplog.records.limits import EVENT_BYTES, RECORD_BYTES

STDIN = Path("-")


class InputError(Exception):
    """A file or an option that cannot be used. The message names it and the cause."""


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:
            # Not sys.stdin: the interpreter aborts at exit if a thread still waits in that.
            file = stack.enter_context(open(os.dup(0) if path == STDIN else path, "rb"))
            if file.peek(2)[:2] == b"\x1f\x8b":
                yield stack.enter_context(io.BufferedReader(gzip.GzipFile(fileobj=file), 1 << 16))
            else:
                yield file
    except BrokenPipeError:
        raise
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip data is cut short or damaged") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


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
    """All at once. A link stays a link, and the file keeps its mode."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.part")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
