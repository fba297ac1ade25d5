"""Reading a file without following a link, and telling from its times whether it can have changed."""

import errno
import hashlib
import os
import stat
import time
from operator import attrgetter

LARGEST_FILE = 50 << 20

FileStamp = tuple[int, ...]
stamp_of = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")

_SECOND = 10**9


def is_settled(found: os.stat_result) -> bool:
    """Whether a further change would give it another stamp. Within one tick of the disk's clock, it would not."""
    tick = _SECOND // 50 if found.st_ctime_ns % _SECOND else 2 * _SECOND
    return abs(time.time_ns() - found.st_ctime_ns) > tick


def id_of(content: bytes, length: int = 40) -> str:
    """As git names a blob. `length` is that of the repository's ids."""
    digest = hashlib.new("sha1" if length == 40 else "sha256", b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()


def content_at(path: str) -> bytes:
    """Of a file, or where a link points. Raises `OSError`, also for a file that is too large or is being written."""
    if os.path.islink(path):
        return os.fsencode(os.readlink(path))
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        before = os.fstat(file.fileno())
        if not stat.S_ISREG(before.st_mode) or before.st_size > LARGEST_FILE:
            raise OSError(errno.EFBIG, "It is too large, or no plain file", path)
        content = file.read(before.st_size + 1)
        if len(content) != before.st_size or stamp_of(os.fstat(file.fileno())) != stamp_of(before):
            raise OSError(errno.EBUSY, "It changed while it was read", path)
    return content
