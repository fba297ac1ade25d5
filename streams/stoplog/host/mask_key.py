"""The key behind placeholders: the fleet's, or else this user's own, which is made when it is first needed."""

import fcntl
import os
import secrets
from pathlib import Path

from stoplog.host import places
from stoplog.host.atomic import write_whole
from stoplog.host.files import InputError

_SHORTEST = 32


def mask_key() -> bytes:
    """Raises `InputError`."""
    if given := os.environ.get("STOPLOG_MASK_KEY", "").strip():
        if len(given) < _SHORTEST:
            raise InputError(f"STOPLOG_MASK_KEY needs {_SHORTEST} characters. `openssl rand -hex 32` makes such a key.")
        return os.fsencode(given)
    path = Path(places.state("mask.key"))
    try:
        return _read(path) or _made(path)
    except OSError as error:
        raise InputError(f"The key cannot be kept in {path} ({error.strerror}). Set STOPLOG_MASK_KEY.") from None


def _read(path: Path) -> bytes | None:
    key = path.read_bytes().strip() if path.exists() else b""
    return key if len(key) >= _SHORTEST and key.isalnum() else None


def _made(path: Path) -> bytes:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # two senders that start together must end with one key
        if (key := _read(path)) is None:
            write_whole(path, key := secrets.token_hex(32).encode(), private=True)
        return key
    finally:
        os.close(folder)
