"""The one way to replace a file. A hook loads this, so it imports next to nothing."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def write_whole(
    path: str | os.PathLike[str], content: bytes | Iterable[bytes], *, private: bool = False, syncs: bool = True
) -> None:
    """After a crash the file has its old content or its new one. A link stays a link.

    A `private` file, and a folder that is made for it, are for their user alone. Any other file keeps its mode.
    """
    folder, name = os.path.split(target := os.path.realpath(path))
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.part")
    if private:
        os.makedirs(folder, 0o700, exist_ok=True)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666), "wb") as file:
            if not private and os.path.exists(target):
                os.fchmod(file.fileno(), os.stat(target).st_mode)
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            if syncs:
                os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if os.path.exists(draft):
            os.remove(draft)
    if syncs:
        sync(folder)


def sync(path: str | os.PathLike[str]) -> None:
    """Waits until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
